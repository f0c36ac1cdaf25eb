//! The values of the step in focus: the batch, one sample, or what was drawn for it.

use super::messages::{Request, ValueQuery, is_image};
use super::panel::FOOTNOTE;
use super::questions::{Target, ValueDialog};
use super::session::Session;
use super::worker::ValuePreview;
use crate::preview::{Gallery, Grid, Loupe, TileEvent, TileOptions, hint, inside};
use crate::{theme, widgets};
use eframe::egui::{Align, Button, Label, Layout, Popup, RichText, Ui};
use lucide_icons::Icon;

/// Below this height the grid uses smaller tiles, as one row of large ones would show little of the
/// batch.
const LOW: f32 = 310.0;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Page {
    #[default]
    Batch,
    Sample,
    Draws,
}

#[derive(Default)]
pub struct ValueView {
    /// The selected sample's index in the batch.
    pub sample: usize,
    /// Whether a replacement is for every sample.
    pub changes_all: bool,
    page: Page,
    hides_annotations: bool,
    loupe: Loupe,
    asked: Option<ValueQuery>,
}

impl ValueView {
    pub fn is_one_sample(&self) -> bool {
        self.page == Page::Sample
    }

    /// Keeps the page and the sample for a new session, but forgets the last request.
    pub fn reset(self) -> Self {
        Self { asked: None, ..self }
    }
}

impl Session {
    pub fn show_value(&mut self, ui: &mut Ui) {
        let summary = self.summary().cloned();
        let wire = summary
            .as_ref()
            .filter(|summary| !summary.is_file())
            .map(|summary| summary.wire.clone());
        let (all, sample) = (ui.available_rect_before_wrap(), self.view.sample);
        let (room, foot) = all.split_top_bottom_at_y(all.bottom() - FOOTNOTE);
        let is_list = summary.as_ref().is_some_and(|all| !is_image(all) && all.shape != "scalar");
        let grid = Grid::filling(room.shrink(2.0), i32::from(room.height() < LOW && !is_list));
        let each = if self.view.page == Page::Batch { grid.capacity().max(1) } else { 1 };
        let first = sample - sample % each;
        let (node, version) = (self.focus.node.clone(), self.status.version);
        let look = ValueQuery { node, wire, samples: first..first + each, sample, version };
        // Send one request at a time, so that none is computed for a stale view.
        if !self.is_busy() && self.view.asked.as_ref() != Some(&look) {
            self.view.asked = Some(look.clone());
            self.ask(Request::ValueQuery(look.clone()));
        }

        let is_of_focus =
            |seen: &&ValuePreview| (&seen.look.node, &seen.look.wire) == (&look.node, &look.wire);
        let gallery = self.seen.as_ref().filter(is_of_focus).map(|seen| seen.gallery.clone());
        if let Some(gallery) = gallery.as_ref().filter(|_| self.view.page != Page::Draws) {
            self.footer(&mut inside(ui, "footer", foot), gallery, first);
        }
        let is_annotated = !self.view.hides_annotations;
        match (self.view.page, &summary, gallery) {
            (Page::Draws, ..) => self.show_draws(ui),
            (_, None, _) => hint(ui, "It has not run yet, but you can see and change its draws."),
            (_, Some(summary), _) if summary.is_file() => {
                let file = self.status.sources.get(sample).map_or("", String::as_str);
                hint(ui, &format!("{file}\nA file has no pixels until it is decoded."))
            }
            (Page::Batch, _, None) => grid.show_blanks(ui),
            (Page::Sample, _, None) => {}
            (.., Some(gallery)) if gallery.preview.samples.is_empty() => {
                hint(ui, "Not computed: no output needs it, as on a branch not taken.");
            }
            (Page::Batch, _, Some(gallery)) => {
                let own = gallery.preview.samples.iter().find(|one| one.number == sample);
                let marks = TileOptions {
                    selected: own.map(|own| own.place()),
                    is_annotated,
                    ..TileOptions::default()
                };
                let event = grid.show(ui, &gallery, &marks);
                if let Some(TileEvent::Select(index) | TileEvent::Open(index)) = event {
                    self.view.sample = gallery.sample(index).map_or(sample, |one| one.number);
                }
                if matches!(event, Some(TileEvent::Open(_))) {
                    self.view.page = Page::Sample;
                }
            }
            (Page::Sample, _, Some(gallery)) => {
                let index = gallery.preview.samples.iter().position(|one| one.number == sample);
                self.view.loupe.show(
                    &mut inside(ui, "loupe", room),
                    &gallery,
                    index.unwrap_or(0),
                    is_annotated,
                );
            }
        }
    }

    /// The footer: the range of samples shown, a note on their display levels, and the annotations
    /// toggle.
    fn footer(&mut self, ui: &mut Ui, gallery: &Gallery, first: usize) {
        let (shown, all) = (gallery.preview.places.len(), self.status.sources.len());
        let span = (1 < shown && shown < all)
            .then(|| format!("{first} to {} of {all}", first + shown - 1));
        let remarks: Vec<&str> =
            span.as_deref().into_iter().chain(gallery.levels_note().map(|note| note.0)).collect();
        ui.spacing_mut().interact_size.y = 0.0;
        ui.with_layout(Layout::right_to_left(Align::Max), |ui| {
            let label =
                if self.view.hides_annotations { "Show annotations" } else { "Hide annotations" };
            if gallery.has_annotations() && ui.link(RichText::new(label).size(11.5)).clicked() {
                self.view.hides_annotations ^= true;
            }
            let remarks =
                RichText::new(remarks.join("  ·  ")).size(11.5).color(theme::colors().faint);
            ui.with_layout(Layout::left_to_right(Align::Max), |ui| {
                ui.add(Label::new(remarks).truncate())
            });
        });
    }

    pub fn value_tools(&mut self, ui: &mut Ui, names_source: bool) {
        ui.spacing_mut().item_spacing.x = 3.0;
        for (page, label, name) in [
            (Page::Batch, "Batch", "Show the batch"),
            (Page::Sample, "Sample", "Show one sample"),
            (Page::Draws, "Draws", "Show the draws"),
        ] {
            if widgets::tab(ui, self.view.page == page, label).accessible_name(name).clicked() {
                self.view.page = page;
            }
        }
        let (sample, last) = (&mut self.view.sample, self.status.sources.len().saturating_sub(1));
        if widgets::icon_clicked(ui, *sample > 0, Icon::ChevronLeft, "Previous sample") {
            *sample -= 1;
        }
        if let Some(chosen) = widgets::counter(ui, "Sample", *sample as f64, last as f64) {
            *sample = (chosen as usize).min(last);
        }
        if widgets::icon_clicked(ui, *sample < last, Icon::ChevronRight, "Next sample") {
            *sample += 1;
        }
        if names_source && ui.available_width() >= 60.0 {
            self.show_source(ui);
        }
    }

    pub fn show_source(&self, ui: &mut Ui) {
        let source = self.status.sources.get(self.view.sample).map_or("", String::as_str);
        ui.add(
            Label::new(RichText::new(source).size(12.0).color(theme::colors().faint)).truncate(),
        );
    }

    /// The Save and Replace buttons for the shown value, laid out from the right.
    pub fn value_buttons(&mut self, ui: &mut Ui) {
        let target = self.summary().map(|summary| Target {
            wire: summary.wire.clone(),
            sample: self.view.sample,
            is_file: summary.is_file(),
            is_image: is_image(summary),
        });
        let is_roomy = ui.available_width() >= 240.0;
        let mut button = |enabled, icon, label: &str| {
            let name = format!("{label} this value");
            let add = |ui: &mut Ui| match is_roomy {
                true => widgets::labelled_button(ui, icon, label)
                    .accessible_name(&name)
                    .on_hover_text(&name),
                false => widgets::icon_button(ui, icon, &name),
            };
            ui.add_enabled_ui(enabled, add).inner
        };
        let save =
            button(target.as_ref().is_some_and(|target| !target.is_file), Icon::Download, "Save");
        let replace = button(target.is_some(), Icon::Replace, "Replace");
        let Some(target) = target else { return };
        Popup::menu(&save).show(|ui| {
            for (label, suffix, enabled) in
                [("As PNG…", "png", target.is_image), ("As npy…", "npy", true)]
            {
                if ui.add_enabled(enabled, Button::new(label)).clicked() {
                    self.question = Some(ValueDialog::destination(target.clone(), suffix));
                }
            }
        });
        if replace.clicked() {
            (self.question, self.outcome) = (Some(ValueDialog::replacement(target)), None);
        }
    }
}
