//! The bars above and below the layout.

use super::PasteInspector;
use crate::theme;
use crate::widgets::{self, counter, icon_clicked, toggle};
use eframe::egui::{Align, Label, Layout, RichText, Slider, Ui};
use lucide_icons::Icon;
use pasteup_overlay::view::View;

impl PasteInspector {
    pub(super) fn heading(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            self.is_closed |=
                widgets::icon_button(ui, Icon::ArrowLeft, "Back to the graph").clicked();
            widgets::split_bar(ui, self, Self::sample_picker, |own, ui| {
                ui.label(RichText::new("Layout").font(theme::strong(13.0)));
                let node = RichText::new(&own.at.node).color(theme::colors().muted);
                ui.add(Label::new(node).truncate());
                let is_busy = own.worker.is_busy() || own.coverage.worker.is_busy();
                if is_busy && own.editor.gesture.is_none() {
                    ui.label(RichText::new("  updating…").small().color(theme::colors().accent));
                }
            });
        });
        if self.is_closed {
            ui.ctx().request_repaint();
        }
    }

    /// The controls that choose the epoch and the sample, laid out from the right.
    fn sample_picker(&mut self, ui: &mut Ui) {
        let reroll = widgets::labelled_button(ui, Icon::Dices, "Re-roll");
        if reroll.on_hover_text("Go to the next epoch, which has other draws.").clicked() {
            self.at.epoch = self.at.epoch.wrapping_add(1);
        }
        if let Some(epoch) = counter(ui, "Epoch", self.at.epoch.into(), u32::MAX.into()) {
            self.at.epoch = epoch as u32;
        }
        ui.add_space(10.0);
        let len = self.current().map_or(u32::MAX as usize, |shown| shown.preview.epoch_len);
        let (sample, last) = (self.at.sample, len.saturating_sub(1));
        if icon_clicked(ui, sample < last, Icon::ChevronRight, "Next sample") {
            self.step_sample(1);
        }
        if let Some(sample) = counter(ui, "Sample", sample as f64, last as f64) {
            self.at.sample = sample as usize;
        }
        if icon_clicked(ui, sample > 0, Icon::ChevronLeft, "Previous sample") {
            self.step_sample(-1);
        }
    }

    pub(super) fn controls(&mut self, ui: &mut Ui, view: Option<&View>) {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let help = "Where pastes land, and how many instances are lost, over many samples.";
                self.shows_coverage ^= toggle(ui, self.shows_coverage, "Coverage", help);
                ui.add_enabled_ui(!self.shows_coverage, |ui| {
                    let help = "The grid that the kernels read: each cell has one source.";
                    self.look.cells ^= toggle(ui, self.look.cells, "Cells", help);
                    self.look.annotations ^= widgets::annotations_toggle(ui, self.look.annotations);
                    if let Some(view) = view {
                        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                            ui.shrink_clip_rect(ui.max_rect().expand(2.0));
                            self.replay(ui, view.patches.len());
                        });
                    }
                });
            });
        });
    }

    fn replay(&mut self, ui: &mut Ui, pastes: usize) {
        ui.label(RichText::new("Replay").color(theme::colors().muted));
        ui.spacing_mut().slider_width = (ui.available_width() - 110.0).clamp(40.0, 260.0);
        ui.spacing_mut().slider_rail_height = 4.0;
        ui.spacing_mut().interact_size.y = 16.0;
        let mut made = self.replayed.unwrap_or(pastes);
        let slider = Slider::new(&mut made, 0..=pastes).show_value(false).trailing_fill(true);
        if ui.add(slider).accessible_name("Replay the pastes").changed() {
            self.replayed = Some(made);
        }
        let count = format!("{made} of {}", widgets::counted(pastes, "paste"));
        ui.label(RichText::new(count).size(12.0).color(theme::colors().faint));
    }
}
