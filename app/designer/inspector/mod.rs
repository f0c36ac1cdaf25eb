//! The side panel: the selected node's arguments or the graph's settings, and the problems.

mod literal;
mod node;
mod settings;
mod source_menu;
mod value;

use super::action::{Action, Actions, Selection, selected_node};
use super::document::{Document, OUTPUTS};
use super::{theme, widgets};
use eframe::egui::{CursorIcon, Frame, Margin, Panel, RichText, ScrollArea, Sense, Ui};
use pasteup_engine::error::Place;

const MARGIN: Margin = Margin::symmetric(14, 8);

#[derive(Default)]
pub struct Inspector {
    /// The node over which the user chose to see the graph's settings.
    settings_over: Option<String>,
    renaming: bool,
}

impl Inspector {
    pub fn begin_rename(&mut self) {
        self.settings_over = None;
        self.renaming = true;
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selection: &Selection,
        actions: &mut Actions,
    ) {
        ui.take_available_space();
        let selected = selected_node(selection);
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
                    widgets::tab(ui, shown.is_some(), "Node")
                });
                if tab.inner.on_disabled_hover_text("Select a node on the canvas").clicked() {
                    self.settings_over = None;
                }
            });
        });
        if !document.problems().is_empty() {
            Panel::bottom("problems").frame(Frame::new().inner_margin(MARGIN)).show(ui, |ui| {
                problems(ui, document, actions);
            });
        }
        ScrollArea::vertical().id_salt(shown).auto_shrink(false).show(ui, |ui| {
            Frame::new().inner_margin(MARGIN).show(ui, |ui| {
                ui.push_id(shown, |ui| match shown {
                    Some(id) => {
                        node::show(ui, document, id, std::mem::take(&mut self.renaming), actions)
                    }
                    None => settings::show(ui, document, actions),
                });
            });
        });
    }
}

fn problems(ui: &mut Ui, document: &Document, actions: &mut Actions) {
    ui.label(RichText::new("Problems").font(theme::strong(12.5)));
    ScrollArea::vertical()
        .max_height(130.0)
        .min_scrolled_height(130.0)
        .auto_shrink([false, true])
        .show(ui, |ui| {
            for problem in document.problems() {
                let text = widgets::message(ui, theme::problem_look(problem), &problem.to_string());
                if text.interact(Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand).clicked() {
                    actions
                        .push(Action::Reveal(problem.place.node().unwrap_or(OUTPUTS).to_owned()));
                }
            }
        });
}

/// Shows the problems of one part of the graph, under its field.
fn problems_at(ui: &mut Ui, document: &Document, is_here: impl Fn(&Place) -> bool) {
    for problem in document.problems().iter().filter(|problem| is_here(&problem.place)) {
        widgets::message(ui, theme::problem_look(problem), &problem.message);
    }
}
