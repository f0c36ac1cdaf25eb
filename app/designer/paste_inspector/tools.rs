//! The buttons under a MultiPaste's list of pastes.

use super::arguments;
use super::editing::{Editor, PasteEdit, Subject};
use crate::action::Actions;
use crate::widgets;
use eframe::egui::{Align, Layout, Ui};
use lucide_icons::Icon;
use pasteup_compiler::graph::Value;

impl Editor {
    pub(super) fn tools(&mut self, ui: &mut Ui, subject: Subject<'_>, actions: &mut Actions) {
        if !subject.is_literal {
            let why = "Draws, wires or variables place these pastes. To drag them, freeze them as they are here.";
            widgets::note(ui, why);
            let freeze = widgets::labelled_button(ui, Icon::Pin, "Freeze this layout");
            if freeze.clicked() && subject.is_current {
                actions.edit(arguments::freeze(subject.id, subject.node, subject.view));
            }
            return;
        }
        ui.horizontal(|ui| {
            if widgets::labelled_button(ui, Icon::Plus, "Add")
                .accessible_name("Add a paste")
                .clicked()
            {
                self.step(PasteEdit::Add, subject, actions);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (step, icon, label) in [
                    (PasteEdit::Delete, Icon::Trash, "Delete the paste"),
                    (PasteEdit::Reorder(1), Icon::ArrowDown, "Paste later, on top"),
                    (PasteEdit::Reorder(-1), Icon::ArrowUp, "Paste earlier, beneath"),
                ] {
                    if widgets::icon_clicked(ui, self.can(step, subject.view), icon, label) {
                        self.step(step, subject, actions);
                    }
                }
                self.source_field(ui, subject, actions);
            });
        });
    }

    /// A field for the selected paste's entry in `in_ids`, shown if that is a literal number.
    fn source_field(&self, ui: &mut Ui, subject: Subject<'_>, actions: &mut Actions) -> Option<()> {
        let mut ids = arguments::source_rows(
            subject.node.arguments.get("in_ids")?,
            subject.view.patches.len(),
        )?;
        let Value::Int(id) = ids.get_mut(self.selected?)? else { return None };
        let last = subject.batch_size.saturating_sub(1);
        *id = widgets::counter(ui, "Source", *id as f64, last as f64)? as i64;
        actions.edit(arguments::set(subject.id, "in_ids", Some(ids.into())));
        Some(())
    }
}
