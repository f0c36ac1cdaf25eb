//! The focused node's random draws for one sample, as editable fields.

use super::messages::Request;
use super::session::Session;
use crate::preview::hint;
use crate::theme;
use crate::widgets::{self, TextField};
use eframe::egui::{Align2, Label, RichText, Role, ScrollArea, Sense, Ui, vec2};
use pasteup_runtime::debug::{Draw, DrawForm, format_number};

const NAME_WIDTH: f32 = 112.0;
const MEANING_WIDTH: f32 = 54.0;
const FIELD_WIDTH: f32 = 58.0;

/// An edited draw that the worker has yet to apply, or has rejected. Further edits build on it, as
/// a crop window may be valid only once all its numbers are typed.
pub struct TypedDraw {
    node: String,
    sample: usize,
    draw: Draw,
}

/// The toggle for whether a change applies to one sample or to the whole batch.
pub fn scope(ui: &mut Ui, sample: usize, changes_all: &mut bool) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for (is_all, label, help) in [
            (false, format!("Sample {sample} only"), "The other samples keep theirs."),
            (true, "All samples".to_owned(), "Every sample of this batch."),
        ] {
            if widgets::toggle(ui, *changes_all == is_all, &label, help) {
                *changes_all = is_all;
            }
        }
    });
}

impl Session {
    pub fn show_draws(&mut self, ui: &mut Ui) {
        let (node, sample) = (self.focus.node.clone(), self.view.sample);
        let Some(seen) = self
            .seen
            .as_ref()
            .filter(|seen| (&seen.look.node, seen.look.sample) == (&node, sample))
        else {
            return;
        };
        if seen.draws.is_empty() {
            return hint(ui, "Nothing is listed as drawn here for this sample.");
        }
        let is_settled = !self.is_busy()
            && seen.look.version == self.status.version
            && !matches!(self.outcome, Some(Err(_)));
        self.typed.take_if(|typed| is_settled || (&typed.node, typed.sample) != (&node, sample));
        let (typed, mut change) = (self.typed.as_ref().map(|typed| &typed.draw), None);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for draw in &seen.draws {
                let draw = typed.filter(|typed| typed.name == draw.name).unwrap_or(draw);
                let edited = ui.push_id((&node, sample, &draw.name), |ui| {
                    ui.horizontal_top(|ui| fields(ui, draw)).inner
                });
                change = edited.inner.map(|values| (draw.clone(), values)).or(change.take());
            }
            if seen.draws.iter().any(|draw| !matches!(draw.form, DrawForm::Told(_))) {
                ui.add_space(4.0);
                ui.horizontal(|ui| {
                    name(ui, "A change is for");
                    scope(ui, sample, &mut self.view.changes_all);
                });
            }
        });
        match change {
            Some((mut draw, Ok(values))) => {
                let name = draw.name.clone();
                draw.values.clone_from(&values);
                self.typed = Some(TypedDraw { node: node.clone(), sample, draw });
                let sample = (!self.view.changes_all).then_some(sample);
                self.ask(Request::Redraw { node, sample, name, values });
            }
            Some((Draw { name, .. }, Err(text))) => {
                self.outcome = Some(Err(format!("`{name}` takes numbers, not {text:?}")))
            }
            None => {}
        }
    }
}

fn name(ui: &mut Ui, text: &str) {
    let (rect, response) = ui.allocate_exact_size(vec2(NAME_WIDTH, theme::ROW), Sense::hover());
    widgets::paint_line(
        ui.painter(),
        rect,
        Align2::LEFT_CENTER,
        text,
        theme::regular(12.5),
        theme::colors().muted,
    );
    widgets::name(&response, Role::Label, text);
}

/// The small label before one number of a draw.
fn meaning(ui: &mut Ui, text: &str) {
    let (rect, _) = ui.allocate_exact_size(vec2(MEANING_WIDTH, theme::ROW), Sense::hover());
    let (font, color) = (theme::regular(11.0), theme::colors().faint);
    widgets::paint_line(ui.painter(), rect, Align2::RIGHT_CENTER, text, font, color);
}

/// Shows a draw's fields. After an edit, returns the new values, or the text that isn't a number.
fn fields(ui: &mut Ui, draw: &Draw) -> Option<Result<Vec<f64>, String>> {
    name(ui, &draw.name);
    let (label, room) = (format!("Drawn {}", draw.name), ui.available_width() - 6.0);
    let number = |text: &str| text.trim().parse::<f64>().map_err(|_| text.trim().to_owned());
    match &draw.form {
        DrawForm::Told(words) => {
            ui.vertical(|ui| {
                ui.add_space(4.0);
                ui.add(Label::new(RichText::new(words).size(12.5)).wrap());
            });
            None
        }
        DrawForm::Choice(options) => {
            let current = draw.to_string();
            let chosen = widgets::drop_down(
                ui,
                &label,
                room.min(140.0),
                (&current, theme::colors().text),
                || options.clone(),
            )?;
            Some(Ok(vec![options.iter().position(|option| *option == chosen)? as f64]))
        }
        DrawForm::Named(names) => {
            let numbered: Vec<_> = names.iter().zip(&draw.values).enumerate().collect();
            let each_row = ((room / (MEANING_WIDTH + FIELD_WIDTH + 8.0)) as usize).max(1);
            // Balance the rows: four fields go two and two, not three and one.
            let each_row = numbered.len().div_ceil(numbered.len().div_ceil(each_row).max(1)).max(1);
            let mut edited = None;
            ui.vertical(|ui| {
                for row in numbered.chunks(each_row) {
                    ui.horizontal(|ui| {
                        ui.spacing_mut().item_spacing.x = 4.0;
                        for &(at, (name, &value)) in row {
                            meaning(ui, name);
                            let field = format!("{label} {name}");
                            let text =
                                TextField::new(&field).show(ui, FIELD_WIDTH, &format_number(value));
                            edited = text.map(|text| (at, text)).or(edited.take());
                        }
                    });
                }
            });
            let (at, text) = edited?;
            let with = |new| {
                draw.values
                    .iter()
                    .enumerate()
                    .map(|(own, &old)| if own == at { new } else { old })
                    .collect()
            };
            Some(number(&text).map(with))
        }
        DrawForm::Numbers => {
            let all: Vec<String> = draw.values.iter().map(|&value| format_number(value)).collect();
            let width = if all.len() == 1 { room.min(140.0) } else { room };
            let text = TextField::new(&label).show(ui, width, &all.join(", "))?;
            // The field shows rounded numbers, so an unedited one keeps its exact value.
            let exact = |(at, word): (usize, &str)| match all.get(at) {
                Some(shown) if shown == word.trim() => Ok(draw.values[at]),
                _ => number(word),
            };
            Some(text.trim_matches(['[', ']']).split(',').enumerate().map(exact).collect())
        }
    }
}
