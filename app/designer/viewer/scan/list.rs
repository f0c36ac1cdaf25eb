//! The list of a scan's findings, with the chosen one's details beside it.

use super::report::Report;
use super::thumbnail::{self, ImageRequest};
use crate::preview::{hint, inside};
use crate::{theme, widgets};
use eframe::egui::{
    Align2, Color32, Label, Rect, RichText, Role, ScrollArea, Sense, Ui, WidgetInfo, vec2,
};
use lucide_icons::Icon;
use pasteup_runtime::scan::{Finding, Verdict};
use std::path::PathBuf;

const ROW: f32 = 54.0;
const THUMBNAIL: [f32; 2] = [64.0, 48.0];
const GAP: f32 = 10.0;
/// The height of the text under the chosen finding's image.
const CAPTION: f32 = 88.0;

fn look(verdict: Verdict) -> (Color32, Icon, &'static str) {
    match verdict {
        Verdict::Broken => (theme::colors().error, Icon::CircleAlert, "Broken"),
        Verdict::Suspect => (theme::colors().warning, Icon::TriangleAlert, "Suspect"),
    }
}

/// The sample's name, or else the file with its folder.
fn short_name(Finding { file, source, .. }: &Finding) -> String {
    source.clone().filter(|source| file.ends_with(source)).unwrap_or_else(|| {
        let last = file.iter().skip(file.iter().count().saturating_sub(2));
        last.collect::<PathBuf>().display().to_string()
    })
}

#[derive(Default)]
pub struct List {
    only: Option<Verdict>,
    /// The chosen row's index in the list as filtered by `only`.
    chosen: usize,
    scrolls_to_chosen: bool,
}

impl List {
    pub fn chosen<'a>(&self, report: &'a Report) -> Option<&'a Finding> {
        report.row(self.only, self.chosen)
    }

    pub fn step(&mut self, report: &Report, by: isize) {
        let last = report.count(self.only).saturating_sub(1);
        (self.chosen, self.scrolls_to_chosen) =
            (self.chosen.saturating_add_signed(by).min(last), true);
    }

    /// Shows the list and the chosen finding. Returns whether a row was clicked.
    pub fn show(&mut self, ui: &mut Ui, report: &mut Report) -> bool {
        let all = ui.max_rect();
        let edge = all.right() - (all.width() * 0.42).round();
        let list = &mut inside(ui, "list", all.with_max_x(edge - GAP));
        list.horizontal(|ui| self.tabs(ui, report));
        let (mut in_sight, is_clicked) = self.rows(list, report);
        if let Some(finding) = self.chosen(report) {
            show_in_full(&mut inside(ui, "finding", all.with_min_x(edge)), report, finding);
            in_sight
                .splice(..0, finding.sample.map(|sample| ImageRequest { sample, is_large: true }));
        }
        report.want(in_sight);
        is_clicked
    }

    fn tabs(&mut self, ui: &mut Ui, report: &Report) {
        ui.spacing_mut().item_spacing.x = 2.0;
        for (only, word, help) in [
            (None, "All", "Every finding, in the order of the data set."),
            (Some(Verdict::Broken), "broken", "A run stops at these."),
            (
                Some(Verdict::Suspect),
                "suspect",
                "A run takes these, but probably not as you meant.",
            ),
        ] {
            let label = only.map_or(word.to_owned(), |_| format!("{} {word}", report.count(only)));
            if widgets::tab(ui, self.only == only, &label).on_hover_text(help).clicked() {
                *self = Self { only, chosen: 0, scrolls_to_chosen: true };
                ui.ctx().request_repaint();
            }
        }
    }

    /// Shows the rows. Returns the visible rows' thumbnail requests, and whether a row was clicked.
    fn rows(&mut self, ui: &mut Ui, report: &Report) -> (Vec<ImageRequest>, bool) {
        let (mut in_sight, mut is_clicked) = (Vec::new(), false);
        if report.count(self.only) == 0 {
            hint(ui, "None found.");
            return (in_sight, is_clicked);
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let area = ScrollArea::vertical().auto_shrink(false).animated(false);
        area.show_rows(ui, ROW, report.count(self.only), |ui, rows| {
            if std::mem::take(&mut self.scrolls_to_chosen) {
                let down = (self.chosen as f32 - rows.start as f32) * ROW;
                let corner = ui.max_rect().min + vec2(0.0, down);
                ui.scroll_to_rect(Rect::from_min_size(corner, vec2(1.0, ROW)), None);
            }
            for (row, finding) in rows.filter_map(|row| Some((row, report.row(self.only, row)?))) {
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW));
                if show_row(ui, (row, rect), report, finding, row == self.chosen) {
                    (self.chosen, is_clicked) = (row, true);
                    ui.ctx().request_repaint();
                }
                in_sight
                    .extend(finding.sample.map(|sample| ImageRequest { sample, is_large: false }));
            }
        });
        (in_sight, is_clicked)
    }
}

/// Shows one finding's row. Returns whether it was clicked.
fn show_row(
    ui: &Ui,
    (row, rect): (usize, Rect),
    report: &Report,
    finding: &Finding,
    is_chosen: bool,
) -> bool {
    let (painter, colors, (ink, icon, word)) =
        (ui.painter(), theme::colors(), look(finding.verdict));
    let response = ui.interact(rect, ui.make_persistent_id(row), Sense::click());
    response.widget_info(|| {
        let label = format!("{word}: {}: {}", finding.file.display(), finding.cause);
        WidgetInfo::selected(Role::Button, true, is_chosen, label)
    });
    if is_chosen || response.hovered() || response.has_focus() {
        let fill = if is_chosen { colors.accent_fill.gamma_multiply(0.45) } else { colors.field };
        painter.rect_filled(rect.shrink(1.0), theme::RADIUS, fill);
    }
    let thumbnail = Align2::LEFT_CENTER.align_size_within_rect(THUMBNAIL.into(), rect.shrink(3.0));
    paint_image(ui, thumbnail, report, finding, false);

    let text = rect.with_min_x(thumbnail.right() + GAP).with_max_x(rect.right() - 14.0);
    let (title, cause) = text.shrink2(vec2(0.0, 8.0)).split_top_bottom_at_fraction(0.5);
    let (symbol, title) = title.split_left_right_at_x(title.left() + 18.0);
    widgets::paint_icon(painter, symbol.with_max_x(symbol.right() - 5.0), icon, 13.0, ink);
    let line = |rect, align, text: &str, size, ink| {
        widgets::paint_line(painter, rect, align, text, theme::regular(size), ink)
    };
    let taken = if title.width() > 220.0 {
        line(title, Align2::RIGHT_CENTER, word, 11.5, ink) + GAP
    } else {
        0.0
    };
    let title = title.with_max_x(title.right() - taken);
    line(title, Align2::LEFT_CENTER, &short_name(finding), 12.5, colors.text);
    line(cause, Align2::LEFT_CENTER, &finding.cause, 12.0, colors.muted);
    response.clicked()
}

/// Paints the sample's image, or an icon for why there is none. Returns its accessible name.
fn paint_image(
    ui: &Ui,
    room: Rect,
    report: &Report,
    finding: &Finding,
    is_large: bool,
) -> &'static str {
    let (painter, colors) = (ui.painter(), theme::colors());
    painter.rect_filled(room, theme::RADIUS, colors.canvas);
    // The thumbnail stands in until the large image has come.
    let image = finding.sample.map(|sample| {
        let kept = |is_large| report.images.get(&ImageRequest { sample, is_large });
        (kept(is_large).or_else(|| kept(false)), report.vocabularies.get(sample.reader))
    });
    let (icon, ink, words) = match image {
        Some((Some(Some(still)), Some(vocabulary))) if !still.named_bitmaps.is_empty() => {
            thumbnail::paint(still, painter, room, vocabulary, finding.object);
            return "The sample with its labels";
        }
        Some((Some(Some(_)), _)) => (Icon::Brackets, colors.faint, "This array is no image"),
        Some((Some(None), _)) => (Icon::ImageOff, colors.error, "The file can't be read"),
        Some((None, _)) => return "The image is on its way",
        None => (Icon::FileText, colors.faint, "Found while listing the data set"),
    };
    if is_large && room.height() >= 72.0 {
        widgets::paint_icon(painter, room.translate(vec2(0.0, -12.0)), icon, 28.0, ink);
        let line = room.shrink(6.0).translate(vec2(0.0, 20.0));
        widgets::paint_line(
            painter,
            line,
            Align2::CENTER_CENTER,
            words,
            theme::regular(12.0),
            colors.faint,
        );
    } else {
        widgets::paint_icon(painter, room, icon, 18.0, ink);
    }
    words
}

fn show_in_full(ui: &mut Ui, report: &Report, finding: &Finding) {
    let (all, colors) = (ui.max_rect(), theme::colors());
    let (image, words) = if all.width() > 2.0 * all.height() {
        let edge = all.left() + (all.height() * 1.34).min(all.width() * 0.55).round();
        (all.with_max_x(edge), all.with_min_x(edge + GAP))
    } else {
        let edge = all.bottom() - CAPTION.min(all.height() / 2.0).round();
        (all.with_max_y(edge), all.with_min_y(edge + 4.0))
    };
    let shown = paint_image(ui, image, report, finding, true);
    let response = ui.interact(image, ui.make_persistent_id("picture"), Sense::hover());
    widgets::name(&response, Role::Image, shown);

    let (ui, path) = (&mut inside(ui, "words", words), finding.file.display().to_string());
    ui.spacing_mut().item_spacing.y = 2.0;
    let name = RichText::new(short_name(finding)).font(theme::strong(12.5));
    let title = words.with_max_y(words.top() + theme::ROW);
    ui.advance_cursor_after_rect(title);
    widgets::split_bar(
        &mut inside(ui, "title", title),
        &mut (),
        |_, ui| {
            if widgets::icon_button(ui, Icon::Copy, "Copy the file's path").clicked() {
                ui.ctx().copy_text(path.clone());
            }
        },
        |_, ui| drop(ui.add(Label::new(name).truncate())),
    );
    ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        for (text, size, ink) in [(&finding.cause, 12.0, colors.text), (&path, 11.0, colors.faint)]
        {
            ui.add(Label::new(RichText::new(text).size(size).color(ink)).wrap().selectable(true));
        }
    });
}
