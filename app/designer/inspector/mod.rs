//! The side panel: the selected node's arguments or the graph's settings, and the problems.

mod draws;
mod literal;
mod node;
mod problems;
mod remark;
mod settings;
mod source_menu;
mod value;

pub use literal::{as_number, tidy};

use super::action::{Actions, Selection};
use super::{theme, widgets};
use eframe::egui::{Frame, Margin, Panel, ScrollArea, Ui};
use pasteup_document::{Document, OUTPUTS, remark};
use pasteup_ir::error::Place;
use problems::ProblemList;

const MARGIN: Margin = Margin::symmetric(14, 8);

#[derive(Default)]
pub struct Inspector {
    /// The item that was selected when the user opened the Graph tab. Selecting another leaves the
    /// tab.
    settings_over: Option<String>,
    renaming: bool,
    problems: ProblemList,
}

impl Inspector {
    pub fn begin_rename(&mut self) {
        self.settings_over = None;
        self.renaming = true;
    }

    /// Opens the list of problems, and returns the key of the card with the next problem.
    pub fn next_problem(&mut self, document: &Document, selection: &Selection) -> Option<String> {
        self.settings_over = None;
        self.problems.next(document, selection)
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selection: &Selection,
        actions: &mut Actions,
    ) {
        ui.take_available_space();
        let selected = selection.last().filter(|key| *key != OUTPUTS);
        let kind = selected.and_then(|key| remark(document.graph(), key)).map(|(kind, _)| kind);
        if self.settings_over.as_ref() != selected {
            self.settings_over = None;
        }
        let shown = selected.filter(|_| self.settings_over.is_none());

        Panel::top("inspector tabs").frame(Frame::new().inner_margin(MARGIN)).show(ui, |ui| {
            ui.horizontal(|ui| {
                if widgets::tab(ui, shown.is_none(), "Graph").clicked() {
                    self.settings_over = selected.cloned();
                }
                let tab = ui.add_enabled_ui(selected.is_some(), |ui| {
                    widgets::tab(ui, shown.is_some(), kind.map_or("Node", |kind| kind.noun()))
                });
                if tab.inner.on_disabled_hover_text("Select a node on the canvas").clicked() {
                    self.settings_over = None;
                }
            });
        });
        if !document.problems().is_empty() {
            Panel::bottom("problems").frame(Frame::new().inner_margin(MARGIN)).show(ui, |ui| {
                self.problems.show(ui, document, selection, actions);
            });
        }
        ScrollArea::vertical().id_salt(shown).auto_shrink(false).show(ui, |ui| {
            Frame::new().inner_margin(MARGIN).show(ui, |ui| {
                let renaming = std::mem::take(&mut self.renaming);
                ui.push_id(shown, |ui| match shown {
                    Some(key) if kind.is_some() => {
                        remark::show(ui, document, key, renaming, actions)
                    }
                    Some(id) => node::show(ui, document, id, renaming, actions),
                    None => settings::show(ui, document, actions),
                });
            });
        });
    }
}

/// Shows the problems of one part of the graph, under its field.
fn problems_at(ui: &mut Ui, document: &Document, is_here: impl Fn(&Place) -> bool) {
    for problem in document.problems().iter().filter(|problem| is_here(&problem.place)) {
        widgets::message(ui, theme::problem_look(problem), &problem.message);
    }
}
