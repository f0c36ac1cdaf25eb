//! The Files view: the data set as a virtualised list, which requests only the rows near the
//! visible ones.

use super::Viewer;
use super::panel::paint_blank;
use super::samples::Samples;
use crate::background::LatestReply;
use crate::preview::queries::{Page, Thumbnails};
use crate::preview::{Gallery, Source, failure, hint, inside, paint_numbers};
use crate::{theme, widgets};
use eframe::egui::{
    Align2, Context, Key, Margin, Rect, RichText, Role, ScrollArea, Sense, TextEdit, Ui, Vec2, vec2,
};
use lucide_icons::Icon;
use pasteup_compiler::graph::PortRef;
use pasteup_ir::error::{Error, Result};
use pasteup_runtime::preview::{Anchor, BrowseRequest, FileList, FileRow, Pick, PickRequest, Tap};
use std::ops::Range;
use std::sync::Arc;

const ROW: f32 = 34.0;
/// How many rows are asked for at a time.
const CHUNK: usize = 128;
const THUMBNAIL_SIDE: usize = 96;

type Listing = (Source, BrowseRequest);

async fn list(_: &Context, (source, request): &Listing) -> Result<FileList> {
    source.in_background(request.clone()).await
}

async fn thumbnails(
    ctx: &Context,
    (source, request): &(Source, PickRequest),
) -> Result<Arc<Gallery>> {
    let query = Thumbnails(Page { request: request.clone(), side: THUMBNAIL_SIDE });
    Ok(Gallery::new(ctx, source.in_background(query).await?))
}

pub struct Files {
    search: String,
    pub wants_focus: bool,
    /// Enter was pressed, so the first match is to be shown as soon as it is known.
    takes_first: bool,
    in_sight: Range<usize>,
    list: LatestReply<Listing, FileList>,
    thumbnails: LatestReply<(Source, PickRequest), Arc<Gallery>>,
}

impl Default for Files {
    fn default() -> Self {
        let (list, thumbnails) = (LatestReply::new(list), LatestReply::new(thumbnails));
        Self {
            search: String::new(),
            wants_focus: false,
            takes_first: false,
            in_sight: 0..0,
            list,
            thumbnails,
        }
    }
}

impl Viewer {
    pub(super) fn show_files(
        &mut self,
        ui: &mut Ui,
        wire: &PortRef,
        outcome: Option<&Result<Samples, Error>>,
    ) {
        let all = ui.max_rect();
        let edge = all.right() - (all.height() * 1.34).min(all.width() * 0.45).round();
        let shown = self
            .cursor
            .pinned
            .as_ref()
            .or(self.shown_sample().map(|sample| &sample.source))
            .cloned();
        let list = &mut inside(ui, "list", all.with_max_x(edge - 10.0));
        let is_idle = self.is_idle();
        if let Some(name) = self.files.show(list, (&self.source, wire), shown.as_deref(), is_idle) {
            self.cursor.pinned = Some(name);
        }

        let side = &mut inside(ui, "sample", all.with_min_x(edge));
        paint_blank(side);
        match outcome {
            Some(Ok(Samples { gallery, .. })) => match (gallery.sample(0), gallery.texture(0)) {
                (_, Some(_)) => gallery.paint(side, side.max_rect(), 0, self.is_annotated),
                (Some(sample), None) => paint_numbers(side, side.max_rect(), sample),
                (None, None) => hint(side, self.no_sample_text()),
            },
            Some(Err(error)) => failure(side, error),
            None => {}
        }
    }
}

impl Files {
    pub fn wait(&mut self) {
        self.list.receive(true);
        self.thumbnails.receive(true);
    }

    /// Shows the list. Returns the file that the user picked.
    fn show(
        &mut self,
        ui: &mut Ui,
        (source, wire): (&Source, &PortRef),
        shown: Option<&str>,
        is_idle: bool,
    ) -> Option<String> {
        let is_new_search = ui.horizontal(|ui| self.search_bar(ui)).inner;
        let rows = if is_new_search { 0..0 } else { self.in_sight.clone() };
        let rows = (rows.start / CHUNK).saturating_sub(1) * CHUNK..(rows.end / CHUNK + 2) * CHUNK;
        let request = BrowseRequest { wire: wire.clone(), search: self.search.clone(), rows };
        // The preview lists the data set too, so waiting for it avoids listing twice.
        if is_idle {
            self.list.worker.ask(ui.ctx(), (source.clone(), request));
        }
        self.list.receive(false);
        self.thumbnails.receive(false);

        let (asked, list) =
            match self.list.reply.as_ref().map(|reply| (&reply.question.1, &reply.outcome)) {
                Some((asked, Ok(list))) => (asked, list),
                Some((_, Err(error))) => {
                    failure(ui, error);
                    return None;
                }
                None => {
                    hint(ui, "Listing the files…");
                    return None;
                }
            };
        let mut picked = None;
        if asked.search == self.search && std::mem::take(&mut self.takes_first) {
            picked = list.rows.first().map(|row| row.name.clone());
        }
        if list.matching == 0 {
            hint(ui, "No file's name has these words.");
            return None;
        }

        let row = |number: usize| list.rows.get(number.checked_sub(asked.rows.start)?);
        let gallery = self.thumbnails.answer().map(|(_, gallery)| &**gallery);
        let mut area = ScrollArea::vertical().auto_shrink(false);
        if is_new_search {
            area = area.vertical_scroll_offset(0.0);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let shown_rows = area.show_rows(ui, ROW, list.matching, |ui, rows| {
            for number in rows.clone() {
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW));
                if let Some(row) = row(number)
                    .filter(|row| show_row(ui, rect, row, gallery, shown == Some(&row.name)))
                {
                    picked = Some(row.name.clone());
                }
            }
            rows
        });
        let in_sight = shown_rows.inner;
        let pick = |row: &FileRow| Pick { anchor: Anchor::Listed(row.entry), epoch: 0 };
        let picks: Vec<_> = in_sight.clone().filter_map(row).map(pick).collect();
        if is_idle && !picks.is_empty() && !self.list.worker.is_busy() {
            let request =
                PickRequest { wire: wire.clone(), tap: Tap::Original, picks, layouts: false };
            self.thumbnails.worker.ask(ui.ctx(), (source.clone(), request));
        }
        if std::mem::replace(&mut self.in_sight, in_sight) != self.in_sight {
            ui.ctx().request_repaint();
        }
        picked
    }

    /// Shows the search field. Returns whether its text changed.
    fn search_bar(&mut self, ui: &mut Ui) -> bool {
        let count = self.list.answer().map(|(_, list)| match list.matching == list.total {
            true => widgets::counted(list.total, "file"),
            false => format!("{} of {}", list.matching, widgets::counted(list.total, "file")),
        });
        let field = TextEdit::singleline(&mut self.search)
            .hint_text("Find a file by name")
            .margin(Margin::symmetric(7, 4))
            .desired_width((ui.available_width() - 170.0).clamp(80.0, 320.0));
        ui.label(widgets::icon(Icon::Search));
        let response = ui.add(field).accessible_name("Find a file");
        if std::mem::take(&mut self.wants_focus) {
            response.request_focus();
        }
        self.takes_first |=
            response.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        if let Some(count) = count {
            ui.label(RichText::new(count).size(12.0).color(theme::colors().faint));
        }
        response.changed()
    }
}

/// Shows one file's row. Returns whether it was clicked.
fn show_row(ui: &Ui, rect: Rect, row: &FileRow, gallery: Option<&Gallery>, is_shown: bool) -> bool {
    let response = ui.interact(rect, ui.make_persistent_id(row.entry), Sense::click());
    widgets::name(&response, Role::Button, &format!("File {}", row.name));
    let (painter, colors) = (ui.painter(), theme::colors());
    if is_shown || response.hovered() || response.has_focus() {
        painter.rect_filled(
            rect.shrink(1.0),
            theme::RADIUS,
            if is_shown { colors.accent_fill } else { colors.field },
        );
    }
    let thumbnail =
        Rect::from_center_size(rect.left_center() + vec2(22.0, 0.0), Vec2::new(36.0, ROW - 6.0));
    let index = gallery
        .and_then(|gallery| gallery.preview.samples.iter().position(|one| one.source == row.name));
    let is_broken = gallery
        .is_some_and(|gallery| gallery.preview.failures.iter().any(|one| one.source == row.name));
    match gallery.zip(index).filter(|(gallery, index)| gallery.texture(*index).is_some()) {
        Some((gallery, index)) => gallery.paint(ui, thumbnail, index, false),
        None if is_broken => {
            widgets::paint_icon(painter, thumbnail, Icon::CircleAlert, 14.0, colors.error)
        }
        None => widgets::paint_icon(painter, thumbnail, Icon::Image, 14.0, colors.faint),
    }
    let text = rect.with_min_x(rect.left() + 48.0).with_max_x(rect.right() - 14.0);
    let remark = row.class.clone().or(row.instances.map(|count| widgets::counted(count, "object")));
    let remark = remark.filter(|_| text.width() > 300.0).unwrap_or_default();
    let (font, ink) = (theme::regular(12.0), if is_shown { colors.text } else { colors.faint });
    let taken = widgets::paint_line(
        painter,
        text.with_min_x(text.center().x + 20.0),
        Align2::RIGHT_CENTER,
        &remark,
        font,
        ink,
    );
    let name = text.with_max_x(text.right() - taken - 10.0);
    widgets::paint_line(
        painter,
        name,
        Align2::LEFT_CENTER,
        &row.name,
        theme::regular(12.5),
        colors.text,
    );
    response.clicked()
}
