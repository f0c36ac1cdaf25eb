//! The dialog that shows how to run the saved graph.

use super::snippets::{Call, Language, program};
use super::{Dialog, Runner, show_cautions};
use crate::widgets::{self, button_row};
use crate::{IN_BROWSER, theme};
use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{Align, Context, FontId, Label, Layout, RichText, ScrollArea, Ui};
use lucide_icons::Icon;
use pasteup_document::Document;
use std::ops::RangeInclusive;

/// The dialog's height without its box of code.
const HEIGHT_OF_THE_REST: f32 = 470.0;

#[rustfmt::skip]
const LANGUAGES: [(Language, &str, &str); 2] = [
    (Language::Python, "Python", "It needs PyTorch and the package pasteup-vision, and takes the place of a DataLoader."),
    (Language::Rust, "Rust", "It needs the crate pasteup, where default-features = false leaves the designer out."),
];

pub struct Export {
    language: Language,
    program: String,
    copied: Option<Language>,
}

impl Default for Export {
    fn default() -> Self {
        Self { language: Language::Python, program: program(), copied: None }
    }
}

impl Runner {
    pub(super) fn show_export_dialog(
        &self,
        ctx: &Context,
        document: &Document,
        mut export: Export,
    ) -> Dialog {
        let Some(file) = document.file() else { return Dialog::Closed };
        let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let dialog = widgets::wide_dialog(ctx, "Export the pipeline", 720.0, |ui| {
            let saved = match IN_BROWSER {
                false => format!("Saved as {}", file.display()),
                true => format!("Downloaded as {}. Put it beside your data.", file.display()),
            };
            widgets::message(ui, (theme::colors().good, Icon::CircleCheck), &saved);
            let can_run = show_cautions(ui, document);
            list_outputs(ui, document);
            let (graph, settings) = (document.graph(), &self.settings);
            let call = Call { program: &export.program, file: &file, graph, settings };
            let [command, code] =
                [Language::Shell, export.language].map(|language| call.in_language(language));
            export.show_command(ui, &command);
            export.show_code(ui, &code);
            button_row(ui, |ui| {
                let is_done = widgets::primary_button(ui, "Done").clicked();
                let run = |ui: &mut Ui| widgets::labelled_button(ui, Icon::Play, "Run it here…");
                let runs = ui.add_enabled_ui(can_run, run).inner.clicked();
                runs.then_some(Dialog::Run).or(is_done.then_some(Dialog::Closed))
            })
        });
        let dismissed = dialog.should_close().then_some(Dialog::Closed);
        dialog.inner.or(dismissed).unwrap_or(Dialog::Export(export))
    }
}

impl Export {
    fn show_command(&mut self, ui: &mut Ui, command: &str) {
        ui.horizontal(|ui| {
            ui.label(RichText::new("Command").font(theme::strong(13.0)));
            let help = "It needs no display, and has the settings of the Run dialog.";
            self.offer_copy(ui, (Language::Shell, "the command", help), command);
        });
        code_box(ui, Language::Shell, command, 0.0..=60.0);
    }

    fn show_code(&mut self, ui: &mut Ui, code: &str) {
        let shown = self.language;
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (language, label, help) in LANGUAGES {
                if widgets::toggle(ui, language == shown, label, help) {
                    self.language = language;
                }
            }
            ui.add_space(4.0);
            if let Some((_, _, help)) = LANGUAGES.iter().find(|(language, ..)| *language == shown) {
                self.offer_copy(ui, (shown, "the code", help), code);
            }
        });
        let height = (ui.ctx().content_rect().height() - HEIGHT_OF_THE_REST).clamp(40.0, 200.0);
        code_box(ui, shown, code, height..=height);
    }

    /// Fills the rest of a row with a help text and a Copy button.
    fn offer_copy(
        &mut self,
        ui: &mut Ui,
        (language, what, help): (Language, &str, &str),
        text: &str,
    ) {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let is_copied = self.copied == Some(language);
            let (icon, label) =
                if is_copied { (Icon::Check, "Copied") } else { (Icon::Copy, "Copy") };
            if widgets::labelled_button(ui, icon, label)
                .accessible_name(format!("Copy {what}"))
                .clicked()
            {
                ui.ctx().copy_text(text.to_owned());
                self.copied = Some(language);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(RichText::new(help).size(12.0).weak()).truncate());
            });
        });
    }
}

fn code_box(ui: &mut Ui, language: Language, code: &str, heights: RangeInclusive<f32>) {
    ui.add_space(-4.0);
    widgets::well().inner_margin(10).show(ui, |ui| {
        ui.set_min_height(*heights.start());
        let area = ScrollArea::vertical().id_salt(language as u8).auto_shrink([false, true]);
        area.max_height(*heights.end()).min_scrolled_height(*heights.end()).show(ui, |ui| {
            let code = RichText::new(code.trim_end()).font(FontId::monospace(12.0));
            ui.add(Label::new(code).wrap().selectable(true));
        });
    });
}

fn list_outputs(ui: &mut Ui, document: &Document) {
    let (graph, muted) = (document.graph(), theme::colors().muted);
    let mut job = LayoutJob::default();
    let mut add = |text: &str, font, color| job.append(text, 0.0, TextFormat::simple(font, color));
    add(&format!("Batches of {}, with", graph.batch_size), theme::regular(12.5), muted);
    for (name, wire) in &graph.outputs {
        let carried = document.checked().wire_type(wire).map(ToString::to_string);
        add(&format!("   {name}"), theme::strong(12.5), theme::colors().text);
        let carried = format!(" {}", carried.unwrap_or_default()).replace(' ', "\u{a0}");
        add(&carried, theme::regular(12.5), muted);
    }
    job.wrap.max_rows = 3;
    ui.add(Label::new(job).wrap());
}
