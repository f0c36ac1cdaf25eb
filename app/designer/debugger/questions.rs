//! The dialogs that replace a value and that save one.

use super::messages::{ReplacementSource, Request};
use super::session::Session;
use crate::files::{Answer, PathRequest, Picker};
use crate::theme;
use crate::widgets::{self, button_row, dialog};
use eframe::egui::{Context, Key, Margin, TextEdit, Ui};
use lucide_icons::Icon;

const SUFFIXES: &[&str] =
    &["npy", "png", "jpg", "jpeg", "bmp", "gif", "tif", "tiff", "webp", "pbm", "pgm", "ppm"];

/// The value that a dialog replaces or saves.
#[derive(Clone)]
pub struct Target {
    pub wire: String,
    pub sample: usize,
    pub is_file: bool,
    pub is_image: bool,
}

enum Purpose {
    /// `is_sent` is set once the worker has the replacement. The dialog stays open if the worker
    /// rejects it.
    Replace {
        formula: String,
        is_sent: bool,
        takes_focus: bool,
    },
    Save,
}

pub struct ValueDialog {
    target: Target,
    purpose: Purpose,
    /// The path to ask for in the next frame.
    wanted: Option<PathRequest>,
    picker: Option<Picker>,
}

impl ValueDialog {
    pub fn replacement(target: Target) -> Self {
        let purpose =
            Purpose::Replace { formula: String::new(), is_sent: false, takes_focus: true };
        Self { target, purpose, wanted: None, picker: None }
    }

    pub fn destination(target: Target, suffix: &str) -> Self {
        let stem = target.wire.replace(|c: char| !c.is_alphanumeric(), "_");
        let wanted = PathRequest::destination(
            "Save the value",
            &format!("{stem}-{}.{suffix}", target.sample),
        );
        Self { target, purpose: Purpose::Save, wanted: Some(wanted), picker: None }
    }
}

impl Session {
    pub fn show_question(&mut self, ctx: &Context, pick: impl FnOnce(PathRequest) -> Picker) {
        let Some(mut question) = self.question.take() else { return };
        question.picker = question.wanted.take().map(pick).or(question.picker);
        let answer = question.picker.as_mut().map(|picker| picker.show(ctx));
        let ValueDialog { target, purpose, wanted, picker } = &mut question;
        picker.take_if(|_| !matches!(answer, Some(Answer::Pending)));
        let (wire, sample) = (target.wire.clone(), target.sample);
        let stays = match (purpose, answer) {
            (_, Some(Answer::Pending)) => true,
            (Purpose::Save, Some(Answer::Picked(file))) => {
                self.ask(Request::Save { wire, sample, file });
                false
            }
            (Purpose::Save, _) => false,
            (Purpose::Replace { is_sent: true, .. }, None)
                if !self.is_changing() && self.outcome.is_none() =>
            {
                false
            }
            (Purpose::Replace { formula, is_sent, takes_focus }, answer) => {
                let form = dialog(ctx, &format!("Replace {wire}"), |ui| {
                    self.replacement_form(ui, target, formula, std::mem::take(takes_focus))
                });
                let with = match (answer, &form.inner) {
                    (Some(Answer::Picked(file)), _) => Some(ReplacementSource::File(file)),
                    (_, Some(Choice::Formula)) => Some(ReplacementSource::Formula(formula.clone())),
                    _ => None,
                };
                if let Some(with) = with {
                    self.ask(Request::Replace {
                        wire,
                        sample: (!self.view.changes_all).then_some(sample),
                        with,
                    });
                    *is_sent = true;
                }
                if form.inner == Some(Choice::File) {
                    *wanted = Some(PathRequest::file("Replace with a file", SUFFIXES));
                }
                let is_cancelled = form.inner == Some(Choice::Cancel) || form.should_close();
                self.outcome.take_if(|_| is_cancelled);
                !is_cancelled
            }
        };
        if !stays || question.wanted.is_some() {
            ctx.request_repaint();
        }
        self.question = stays.then_some(question);
    }

    fn replacement_form(
        &mut self,
        ui: &mut Ui,
        target: &Target,
        formula: &mut String,
        takes_focus: bool,
    ) -> Option<Choice> {
        super::draws::scope(ui, target.sample, &mut self.view.changes_all);
        let mut is_entered = false;
        if !target.is_file {
            let field =
                TextEdit::singleline(formula).hint_text("255 - a").margin(Margin::symmetric(7, 4));
            let row = ui.horizontal(|ui| {
                ui.label("Formula");
                ui.add(field.desired_width(f32::INFINITY)).accessible_name("Formula")
            });
            let field = row.inner;
            is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if takes_focus || is_entered {
                field.request_focus();
            }
        }
        widgets::note(
            ui,
            match (target.is_file, target.is_image) {
                (true, _) => "Choose another image to take this file's place. Its labels stay.",
                (_, true) => {
                    "Write a formula in which “a” is the value, or choose an image or an npy file. The type and the annotations stay."
                }
                _ => {
                    "Write a formula in which “a” is the value, or choose an npy file. The type stays."
                }
            },
        );
        widgets::note(ui, "The batch then goes on from this node. The graph is not changed.");
        if let Some(Err(refusal)) = &self.outcome {
            widgets::message(ui, (theme::colors().error, Icon::CircleAlert), refusal);
        }
        let can_apply = !formula.trim().is_empty() && !self.is_changing();
        button_row(ui, |ui| {
            let apply = |ui: &mut Ui| widgets::primary_button(ui, "Apply the formula").clicked();
            let is_applied = !target.is_file && ui.add_enabled_ui(can_apply, apply).inner;
            let wants_file =
                widgets::labelled_button(ui, Icon::FolderOpen, "Choose a file…").clicked();
            let choices = [
                (is_applied || is_entered && can_apply, Choice::Formula),
                (wants_file, Choice::File),
                (ui.button("Cancel").clicked(), Choice::Cancel),
            ];
            choices.into_iter().find_map(|(is_made, choice)| is_made.then_some(choice))
        })
    }
}

#[derive(PartialEq, Eq)]
enum Choice {
    Formula,
    File,
    Cancel,
}
