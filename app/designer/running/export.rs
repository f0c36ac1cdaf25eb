//! The dialog that shows how to run the saved graph.

use super::Sheet;
use super::snippets::{Call, Language, program};
use crate::designer::app::Designer;
use crate::designer::theme;
use crate::designer::widgets::{self, button_row};
use eframe::egui::{Align, Context, FontId, Grid, Label, Layout, RichText, ScrollArea, Ui};
use lucide_icons::Icon;

const CODE_HEIGHT: f32 = 232.0;

#[rustfmt::skip]
const LANGUAGES: [(Language, &str, &str); 3] = [
    (Language::Shell, "Command", "It needs no display. The folder, format and length are those of the Run dialog."),
    (Language::Python, "Python", "It runs the command, and reads the arrays with NumPy."),
    (Language::Rust, "Rust", "It needs the crate `pasteup`, for which `default-features = false` leaves the designer out."),
];

pub struct Export {
    language: Language,
    program: String,
    copied: Option<Language>,
}

impl Export {
    pub fn new(language: Language) -> Self {
        Self { language, program: program(), copied: None }
    }
}

impl Designer {
    pub(super) fn show_export_sheet(&self, ctx: &Context, mut export: Export) -> Sheet {
        let Some(file) = self.document.file() else { return Sheet::Closed };
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let sheet = widgets::wide_dialog(ctx, "Export the pipeline", 720.0, |ui| {
            let saved = format!("Saved as {}", file.display());
            widgets::message(ui, (theme::colors().good, Icon::CircleCheck), &saved);
            let can_run = self.show_cautions(ui);
            self.list_outputs(ui);
            let (graph, settings) = (self.graph(), &self.runner.settings);
            let call = Call { program: &export.program, file: &file, graph, settings };
            let code = call.in_language(export.language);
            export.show_code(ui, code);
            button_row(ui, |ui| {
                let is_done = widgets::primary_button(ui, "Done").clicked();
                let run = |ui: &mut Ui| widgets::labelled_button(ui, Icon::Play, "Run it here…");
                let runs = ui.add_enabled_ui(can_run, run).inner.clicked();
                runs.then_some(Sheet::Run).or(is_done.then_some(Sheet::Closed))
            })
        });
        let dismissed = sheet.should_close().then_some(Sheet::Closed);
        sheet.inner.or(dismissed).unwrap_or(Sheet::Export(export))
    }

    fn list_outputs(&self, ui: &mut Ui) {
        let graph = self.graph();
        let heading = format!("Each sample, in batches of {}, has", graph.batch_size);
        ui.label(RichText::new(heading).color(theme::colors().muted));
        ui.add_space(-6.0);
        ScrollArea::vertical().id_salt("outputs").max_height(84.0).min_scrolled_height(84.0).show(
            ui,
            |ui| {
                Grid::new("outputs").min_row_height(17.0).spacing([18.0, 2.0]).show(ui, |ui| {
                    for (name, wire) in &graph.outputs {
                        let carried =
                            self.document.checked().wire_type(wire).map(ToString::to_string);
                        ui.label(RichText::new(name).font(theme::strong(12.5)));
                        ui.label(
                            RichText::new(carried.unwrap_or_default())
                                .size(12.5)
                                .color(theme::colors().muted),
                        );
                        ui.end_row();
                    }
                });
            },
        );
    }
}

impl Export {
    fn show_code(&mut self, ui: &mut Ui, code: String) {
        let shown = self.language;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (language, label, help) in LANGUAGES {
                if widgets::toggle(ui, language == shown, label, help) {
                    self.language = language;
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let is_copied = self.copied == Some(shown);
                let (icon, label) =
                    if is_copied { (Icon::Check, "Copied") } else { (Icon::Copy, "Copy") };
                if widgets::labelled_button(ui, icon, label).clicked() {
                    ui.ctx().copy_text(code.clone());
                    self.copied = Some(shown);
                }
            });
        });
        ui.add_space(-4.0);
        let height = CODE_HEIGHT.min(ui.ctx().content_rect().height() - 380.0).max(80.0);
        widgets::well().show(ui, |ui| {
            let area = ScrollArea::vertical().id_salt(shown as u8).auto_shrink(false);
            area.max_height(height).min_scrolled_height(height).show(ui, |ui| {
                let code = RichText::new(code.trim_end()).font(FontId::monospace(12.0));
                ui.add(Label::new(code).wrap().selectable(true));
            });
        });
        let help =
            LANGUAGES.iter().find(|(language, ..)| *language == shown).map_or("", |row| row.2);
        widgets::note(ui, help);
    }
}
