//! The viewer's panel: a bar on top, the views down the side, and a footer under the one that is open.

use super::samples::{Samples, SamplesRequest};
use super::subject::Subject;
use super::{Viewer, draws, scan};
use crate::action::{Action, Actions, Opening, Selection, selected_node};
use crate::command::View;
use crate::preview::{Gallery, Grid, TileEvent, TileOptions, failure_with, hint, inside};
use crate::{paste_inspector, theme, widgets};
use eframe::egui::{Align2, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use pasteup_compiler::graph::PortRef;
use pasteup_document::Document;
use pasteup_ir::error::{Error, Hint};
use pasteup_runtime::preview::{Place, PreviewSample};

const RAIL: f32 = 104.0;
/// In a narrower panel the rail has only icons.
const LABELLED_WIDTH: f32 = 720.0;
/// Below this width the list of draws is hidden, to leave space for the image.
const ROOMY_WIDTH: f32 = 600.0;
const GAP: f32 = 12.0;
/// The texture size limit for a sample that is shown alone. Zooming in renders finer detail.
const LARGE_SIDE: usize = 1024;

impl Viewer {
    pub(super) fn show_panel(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selection: &Selection,
        actions: &mut Actions,
    ) {
        let all = ui.available_rect_before_wrap();
        ui.take_available_space();
        self.is_hovered = ui.rect_contains_pointer(all);
        self.is_roomy = all.width() >= ROOMY_WIDTH;
        let before = (self.cursor.clone(), self.view, self.more_rows);

        let subject = Subject::of(document, selection);
        let (bar, below) =
            (all.with_max_y(all.top() + theme::ROW), all.with_min_y(all.top() + theme::ROW + 8.0));
        let rail =
            below.with_max_x(all.left() + if all.width() < LABELLED_WIDTH { 28.0 } else { RAIL });
        self.rail(&mut inside(ui, "views", rail));
        let content = below.with_min_x(rail.right() + GAP);
        let footer = content.with_min_y(content.bottom() - theme::ROW);
        let mut stage = content.with_max_y(footer.top() - 4.0);
        let draws = (self.offers_draws() && self.lists_draws[usize::from(self.view.is_grid())])
            .then(|| {
                let draws = stage
                    .with_min_x(stage.right() - (stage.width() * 0.24).clamp(150.0, 280.0).round());
                stage.max.x = draws.left() - GAP;
                draws
            });
        let grid = Grid::filling(stage.shrink(2.0), self.more_rows);

        let shown = subject.shown(&self.picked_wire);
        self.has_subject = shown.is_some();
        let Some((_, wire)) = shown else {
            self.samples.reply = None;
            self.bar(&mut inside(ui, "bar", bar), &subject, None);
            let text = match selected_node(selection) {
                Some(_) => "This node's operator is unknown, so there is nothing to show.",
                None => "Select a node to see what it gives.",
            };
            return hint(&mut inside(ui, "stage", content), text);
        };
        self.ask(ui, wire, grid);
        // Ignore a reply for another wire or view.
        let reply = self.samples.reply.as_ref();
        let reply =
            reply.filter(|reply| reply.question.wire == *wire && reply.question.view == self.view);
        let outcome = reply.map(|reply| reply.outcome.clone());
        let samples = outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
        let gallery = samples.map(|samples| &*samples.gallery);
        self.bar(&mut inside(ui, "bar", bar), &subject, gallery);
        let footer = &mut inside(ui, "footer", footer);
        match self.view {
            View::Statistics => self.statistics.footer(footer),
            View::Scan => self.scanner.footer(footer, actions),
            _ => self.footer(footer, stage, document.graph().batch_size, gallery),
        }

        if let Some(room) = draws {
            let sample = gallery.and_then(|gallery| gallery.sample(self.shown_index(gallery)?));
            draws::show(&mut inside(ui, "draws", room), sample, actions);
        }

        let stage = &mut inside(ui, "stage", stage);
        match (self.view, &outcome) {
            (View::Statistics, _) => {
                let is_idle = self.is_idle() && ui.ctx().dragged_id().is_none();
                self.statistics.show(stage, &self.source, (wire, self.cursor.place.epoch), is_idle);
            }
            (View::Files, _) => self.show_files(stage, wire, outcome.as_ref()),
            (View::Scan, _) => {
                if let Some(name) = self.scanner.show(stage, actions) {
                    self.cursor.pinned = Some(name);
                }
            }
            (_, Some(Err(error))) => show_failure(stage, error, actions),
            (View::Batch | View::Variations, None) => grid.show_blanks(stage),
            (View::Batch | View::Variations, Some(Ok(Samples { gallery, .. }))) => {
                let node = wire.node(document.graph());
                let has_layout = paste_inspector::is_shown_for(document.graph(), node);
                if let Some(Place { epoch, number }) =
                    self.show_tiles(stage, grid, gallery, has_layout)
                {
                    let opening = Opening { node: node.to_owned(), epoch, sample: number };
                    actions.push(Action::InspectLayout(opening));
                }
            }
            (_, None) => paint_blank(stage),
            (_, Some(Ok(samples))) if samples.gallery.sample(0).is_none() => {
                hint(stage, self.no_sample_text())
            }
            (View::Compare, Some(Ok(samples))) => {
                self.compare.show(stage, samples, self.is_annotated)
            }
            (View::Pixels, Some(Ok(samples))) => {
                self.loupe.show(stage, &samples.gallery, 0, self.is_annotated)
            }
        }
        if before != (self.cursor.clone(), self.view, self.more_rows) {
            ui.ctx().request_repaint();
        }
    }

    pub(super) fn offers_draws(&self) -> bool {
        self.is_roomy && !matches!(self.view, View::Files | View::Statistics | View::Scan)
    }

    /// Why there is no sample to show.
    pub(super) fn no_sample_text(&self) -> &'static str {
        if self.cursor.pinned.is_some() { "The pinned file is not in this data set." } else { "" }
    }

    fn ask(&mut self, ui: &Ui, wire: &PortRef, grid: Grid) {
        // Round the texture size up, so that resizing the panel doesn't send a request every frame.
        let tile =
            ((2.0 * grid.side() * ui.pixels_per_point()) as usize).next_multiple_of(128).max(384);
        let question = SamplesRequest {
            source: self.source.clone(),
            view: self.view,
            wire: wire.to_owned(),
            picks: self.cursor.picks(self.view, grid.capacity()),
            before: (self.view == View::Compare).then_some(self.compare.tap),
            side: if self.view.is_grid() { tile.min(LARGE_SIDE) } else { LARGE_SIDE },
        };
        self.samples.follow(ui.ctx(), question);
        let Some((question, Samples { gallery, .. })) = self.samples.answer() else { return };
        self.backends.ran_on = Some(gallery.preview.ran_on);
        if self.samples.worker.latest() != Some(question) {
            return;
        }
        // Go back to sample 0 if a new data set has too few samples.
        if self.cursor.followed.unwrap_or(self.cursor.place).number >= gallery.preview.epoch_len {
            self.cursor.go_to(Place { number: 0, ..self.cursor.place });
        } else if self.cursor.followed.is_some()
            && let Some(sample) = self.shown_sample()
        {
            self.cursor.go_to(sample.place());
        }
    }

    /// The index of the sample on show, among those of a gallery.
    pub(super) fn shown_index(&self, gallery: &Gallery) -> Option<usize> {
        let mut places = gallery.preview.places.iter().flatten();
        let place = match self.view {
            View::Batch if self.cursor.pinned.is_none() => self.cursor.place,
            View::Variations => *places.find(|place| place.epoch == self.cursor.place.epoch)?,
            _ => (*gallery.preview.places.first()?)?,
        };
        gallery.preview.samples.iter().position(|sample| sample.place() == place)
    }

    pub(super) fn shown_sample(&self) -> Option<&PreviewSample> {
        let (_, Samples { gallery, .. }) = self.samples.answer()?;
        gallery.sample(self.shown_index(gallery)?)
    }

    /// Shows the grid. Returns the sample to open in the paste inspector, if the user asked for
    /// that.
    fn show_tiles(
        &mut self,
        ui: &mut Ui,
        grid: Grid,
        gallery: &Gallery,
        has_layout: bool,
    ) -> Option<Place> {
        let are_variations = self.view == View::Variations;
        let marks = TileOptions {
            is_annotated: self.is_annotated,
            selected: self.shown_sample().map(PreviewSample::place),
            starts_pinned: self.cursor.pinned.is_some() && !are_variations,
            are_variations,
            offers_pin: !are_variations
                && gallery.sample(0).is_some_and(|one| !one.source.is_empty()),
            offers_layout: has_layout,
        };
        if are_variations && gallery.sample(0).is_none() {
            hint(ui, self.no_sample_text());
        }
        let event = grid.show(ui, gallery, &marks)?;
        let (TileEvent::Select(index)
        | TileEvent::Open(index)
        | TileEvent::Pin(index)
        | TileEvent::InspectLayout(index)) = event
        else {
            self.cursor.pinned = None;
            return None;
        };
        let sample = gallery.sample(index)?;
        let is_pinned = self.cursor.pinned.as_ref() == Some(&sample.source);
        match event {
            TileEvent::InspectLayout(_) => return Some(sample.place()),
            TileEvent::Pin(_) => self.cursor.pinned = Some(sample.source.clone()),
            _ if is_pinned => self.cursor.place.epoch = sample.epoch,
            // A stray click must not take the pin off.
            TileEvent::Select(_) if self.cursor.pinned.is_some() => {}
            _ => {
                self.cursor.pinned = None;
                self.cursor.go_to(sample.place());
            }
        }
        if matches!(event, TileEvent::Open(_)) {
            self.view = View::Pixels;
        }
        None
    }

    fn rail(&mut self, ui: &mut Ui) {
        let (room, colors) = (ui.max_rect(), theme::colors());
        let pitch = (room.height() / View::ALL.len() as f32).min(28.0).floor();
        for (row, view) in View::ALL.into_iter().enumerate() {
            let (name, icon, help) = view.look();
            let rect = Rect::from_min_size(
                room.min + vec2(0.0, row as f32 * pitch),
                vec2(room.width(), pitch - 2.0),
            );
            let response = ui.interact(rect, ui.make_persistent_id(name), Sense::click());
            let is_open = view == self.view;
            response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_open, name));
            let is_lit = is_open || response.hovered() || response.has_focus();
            if is_lit {
                ui.painter().rect_filled(
                    rect,
                    theme::RADIUS,
                    if is_open { colors.field } else { colors.hover },
                );
            }
            let ink = if is_lit { colors.text } else { colors.muted };
            let (symbol, label) = rect.split_left_right_at_x(rect.left() + 28.0);
            widgets::paint_icon(
                ui.painter(),
                symbol,
                icon,
                14.0,
                if is_open { colors.accent } else { ink },
            );
            if label.width() > 1.0 {
                widgets::paint_line(
                    ui.painter(),
                    label,
                    Align2::LEFT_CENTER,
                    name,
                    theme::regular(13.0),
                    ink,
                );
            }
            if response.on_hover_text(format!("{help} ({})", row + 1)).clicked() {
                self.open(view);
            }
        }
    }
}

/// An error that advises a scan gets a button for it.
fn show_failure(ui: &mut Ui, error: &Error, actions: &mut Actions) {
    failure_with(ui, error, |ui| {
        if error.hint() == Some(Hint::Scan)
            && widgets::labelled_button(ui, scan::START.icon(), scan::START.label()).clicked()
        {
            actions.command(scan::START);
        }
    });
}

pub fn paint_blank(ui: &Ui) {
    ui.painter().rect_filled(ui.max_rect(), theme::RADIUS, theme::colors().canvas);
}
