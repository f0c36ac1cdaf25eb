//! The controls above and below the open view.

use super::Viewer;
use super::subject::Subject;
use crate::command::View;
use crate::preview::{Gallery, Grid};
use crate::theme;
use crate::widgets::{self, split_bar};
use eframe::egui::{Button, Label, Rect, Response, RichText, Ui};
use lucide_icons::Icon;
use pasteup_runtime::preview::Place;

fn small(ui: &mut Ui, text: &str) -> Response {
    ui.add(Label::new(RichText::new(text).size(12.0).color(theme::colors().faint)).truncate())
}

impl Viewer {
    pub(super) fn bar(&mut self, ui: &mut Ui, subject: &Subject<'_>, gallery: Option<&Gallery>) {
        let heading = |viewer: &mut Self, ui: &mut Ui| {
            if viewer.view == View::Scan {
                ui.label(RichText::new("Data set").font(theme::strong(13.0)));
                return;
            }
            ui.label(RichText::new("Preview").font(theme::strong(13.0)));
            if !subject.name.is_empty() {
                let room = (ui.available_width() - 110.0).max(40.0);
                ui.label(widgets::line(
                    ui.painter(),
                    subject.name,
                    theme::regular(13.0),
                    theme::colors().muted,
                    room,
                ));
            }
            subject.show_choices(ui, &mut viewer.picked_wire);
            if viewer.samples.worker.is_busy() && ui.available_width() > 70.0 {
                ui.label(RichText::new("updating…").small().color(theme::colors().accent));
            }
        };
        split_bar(ui, self, |viewer, ui| viewer.controls(ui, gallery), heading);
    }

    /// The top bar's controls, laid out from the right.
    fn controls(&mut self, ui: &mut Ui, gallery: Option<&Gallery>) {
        let (icon, label) = match self.is_maximised {
            true => (Icon::Minimize2, "Show the graph again"),
            false => (Icon::Maximize2, "Give the preview the graph's room"),
        };
        if widgets::icon_button(ui, icon, label).clicked() {
            self.is_maximised ^= true;
            ui.ctx().request_repaint();
        }
        if widgets::icon_button(ui, Icon::RefreshCw, "Reload the files").clicked() {
            self.reload();
            ui.ctx().request_repaint();
        }
        if self.view != View::Scan
            && let Some(epoch) =
                widgets::counter(ui, "Epoch", self.cursor.place.epoch.into(), u32::MAX.into())
        {
            self.go_to_epoch(epoch as u32);
        }
        if self.view == View::Statistics {
            return;
        }
        match &self.cursor.pinned {
            Some(file) => {
                let name = file.rsplit('/').next().unwrap_or(file);
                let name = widgets::line(
                    ui.painter(),
                    name,
                    theme::regular(12.0),
                    theme::colors().text,
                    110.0,
                );
                let button =
                    Button::new((widgets::icon(Icon::Pin).color(theme::colors().text), name))
                        .selected(true);
                let response = ui.add(button).accessible_name(format!("Unpin {file}"));
                if response
                    .on_hover_text(format!("{file} is pinned. Click to let it go."))
                    .clicked()
                {
                    self.toggle_pin();
                }
            }
            None => {
                if widgets::icon_clicked(ui, self.can_pin(), Icon::Pin, "Pin the sample on show") {
                    self.toggle_pin();
                }
            }
        }
        if self.offers_draws() {
            let is_on = &mut self.lists_draws[usize::from(self.view.is_grid())];
            *is_on ^= widgets::toggle(
                ui,
                *is_on,
                "Draws",
                "The random values behind the sample on show.",
            );
        }
        if gallery.is_some_and(Gallery::has_annotations) && self.view != View::Scan {
            self.is_annotated ^= widgets::annotations_toggle(ui, self.is_annotated);
        }
    }

    /// Changes the epoch. The Variations view keeps following its file, and other views keep the
    /// sample number.
    fn go_to_epoch(&mut self, epoch: u32) {
        if self.view == View::Variations {
            self.cursor.followed.get_or_insert(self.cursor.place);
        } else {
            self.cursor.followed = None;
        }
        self.cursor.place.epoch = epoch;
    }

    /// Steps by `by` samples, or by epochs in the Variations view.
    pub(super) fn step(&mut self, by: isize) {
        let Place { epoch, number } = self.cursor.place;
        if self.view == View::Variations {
            return self.go_to_epoch(epoch.saturating_add_signed(by as i32));
        }
        self.cursor.go_to(Place {
            epoch,
            number: number.saturating_add_signed(by).min(self.epoch_len() - 1),
        });
    }

    /// The epoch's length. After an error it is unknown, and stepping is the way past a bad file.
    fn epoch_len(&self) -> usize {
        self.samples
            .answer()
            .map_or(usize::MAX, |(_, samples)| samples.gallery.preview.epoch_len.max(1))
    }

    pub(super) fn footer(
        &mut self,
        ui: &mut Ui,
        stage: Rect,
        batch_size: usize,
        gallery: Option<&Gallery>,
    ) {
        let grid = |more_rows| Grid::filling(stage.shrink(2.0), more_rows);
        let tiles = grid(self.more_rows).capacity();
        let controls = |viewer: &mut Self, ui: &mut Ui| {
            viewer.pager(ui, tiles);
            if viewer.view.is_grid() {
                let rows = grid(viewer.more_rows).rows();
                for (by, icon, label) in
                    [(-1, Icon::Grid2x2, "Larger tiles"), (1, Icon::Grid3x3, "Smaller tiles")]
                {
                    if widgets::icon_clicked(
                        ui,
                        grid(viewer.more_rows + by).rows() != rows,
                        icon,
                        label,
                    ) {
                        viewer.more_rows += by;
                    }
                }
                // The panel may have shrunk since the rows were added.
                viewer.more_rows = viewer.more_rows.clamp(
                    1 - grid(0).rows() as i32,
                    (grid(i32::MAX).rows() - grid(0).rows()) as i32,
                );
            }
        };
        split_bar(ui, self, controls, |viewer, ui| {
            if viewer.view == View::Compare {
                viewer.compare.controls(ui);
            }
            let levels = gallery.and_then(Gallery::levels_note);
            let text = viewer.description(tiles, batch_size);
            let parts = [Some(text.as_str()), levels.map(|(note, _)| note)];
            let response =
                small(ui, &parts.into_iter().flatten().collect::<Vec<_>>().join("  ·  "));
            if let Some((_, help)) = levels {
                response.on_hover_text(help);
            }
        });
    }

    fn description(&self, tiles: usize, batch_size: usize) -> String {
        let (sample, batch) = (self.shown_sample(), |number: usize| number / batch_size.max(1));
        let name = sample.map(|sample| sample.source.as_str()).filter(|name| !name.is_empty());
        if self.samples.answer().is_some_and(|(question, samples)| samples.is_cut_short(question)) {
            return "These samples are too large to hold so many; choose larger tiles".to_owned();
        }
        match self.view {
            View::Batch => {
                let numbers = self.cursor.numbers(tiles);
                match [numbers.start, numbers.end.min(self.epoch_len()).max(numbers.start + 1) - 1]
                    .map(batch)
                {
                    [first, last] if first == last => format!("Batch {first}"),
                    [first, last] => format!("Batches {first}–{last}"),
                }
            }
            View::Variations => {
                format!("What a run makes of {} in each epoch", name.unwrap_or("this sample"))
            }
            _ => {
                let info =
                    sample.filter(|_| self.view != View::Compare).map(|one| one.info.to_string());
                [name, info.as_deref()].into_iter().flatten().collect::<Vec<_>>().join("  ·  ")
            }
        }
    }

    /// The previous and next buttons around the shown range, laid out from the right.
    fn pager(&mut self, ui: &mut Ui, tiles: usize) {
        let (len, number) = (self.epoch_len(), self.cursor.place.number);
        let of_all = if len == usize::MAX { String::new() } else { format!(" of {len}") };
        let (range, at, end, noun) = match self.view {
            View::Batch => (self.cursor.numbers(tiles), number, len, "samples"),
            View::Variations => (
                self.cursor.epochs(tiles),
                self.cursor.place.epoch as usize,
                u32::MAX as usize,
                "epochs",
            ),
            _ if self.cursor.pinned.is_some() => {
                if let Some(sample) = self.shown_sample() {
                    small(ui, &format!("Sample {}{of_all}", sample.number));
                }
                return;
            }
            _ => (number..number + 1, number, len, "sample"),
        };
        if widgets::icon_clicked(ui, range.end < end, Icon::ChevronRight, &format!("Next {noun}")) {
            self.step((range.end - at) as isize);
        }
        let (first, last) = (range.start, range.end.min(end).max(range.start + 1) - 1);
        let text = match self.view {
            View::Batch => format!("Samples {first}–{last}{of_all}"),
            View::Variations => format!("Epochs {first}–{last}"),
            _ => format!(
                "Sample {}{of_all}",
                self.shown_sample().map_or(first, |sample| sample.number)
            ),
        };
        ui.label(RichText::new(text).size(12.0).color(theme::colors().muted));
        if widgets::icon_clicked(ui, first > 0, Icon::ChevronLeft, &format!("Previous {noun}")) {
            self.step(-((at - first + range.len()) as isize));
        }
    }
}
