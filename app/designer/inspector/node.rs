//! A node's page, generated from its operator's schema.

use super::problems_at;
use super::value::{ArgumentEditor, Change, label_width};
use crate::action::Actions;
use crate::theme;
use crate::widgets::{self, TextField};
use eframe::egui::{Button, Label, RichText, Ui};
use lucide_icons::Icon;
use pasteup_compiler::graph::Node;
use pasteup_compiler::ops;
use pasteup_compiler::schema::{BYPASS, Param, Schema};
use pasteup_document::{Document, Edit};
use pasteup_ir::error::Place;

pub fn show(ui: &mut Ui, document: &Document, id: &str, renaming: bool, actions: &mut Actions) {
    let Some(node) = document.graph().nodes.get(id) else { return };
    let schema = ops::schema(&node.operator);
    heading(ui, id, node, schema, renaming, actions);
    if document.is_bypassed(id) {
        let text = "Bypassed: it hands on its input, and its arguments have no effect.";
        widgets::message(ui, (theme::colors().warning, Icon::RedoDot), text);
    }
    problems_at(ui, document, |place| matches!(place, Place::Node(node) if node == id));
    ui.separator();

    let concerns =
        |name: &str, place: &Place| place.node() == Some(id) && place.argument() == Some(name);
    let is_folded = |param: &&Param| {
        let has_problem =
            document.problems().iter().any(|problem| concerns(param.name, &problem.place));
        param.advanced && !node.arguments.contains_key(param.name) && !has_problem
    };
    let offers_bypass = document.can_bypass(id) || node.arguments.contains_key(BYPASS.name);
    let params = || {
        let all = schema.into_iter().flat_map(Schema::params);
        all.filter(|param| offers_bypass || param.name != BYPASS.name)
    };
    let label_width = label_width(ui, params());
    let mut argument = |ui: &mut Ui, param: &'static Param| {
        let mut editor =
            ArgumentEditor { document, node: id, param, label_width, actions: &mut *actions };
        let edit =
            editor.show(ui, node.arguments.get(param.name)).map(|Change { value, along }| {
                let set =
                    Edit::SetArgument { node: id.to_owned(), name: param.name.to_owned(), value };
                Edit::Several(along.into_iter().chain([set]).collect())
            });
        edit.into_iter().for_each(|edit| actions.edit(edit));
        problems_at(ui, document, |place| concerns(param.name, place));
    };

    params().filter(|param| !param.advanced).for_each(|param| argument(ui, param));
    if schema.is_some() {
        // An advanced argument that is set is always shown, in schema order so that it doesn't move
        // while dragged.
        let is_open = advanced_toggle(ui);
        let shown = params().filter(|param| param.advanced && (is_open || !is_folded(param)));
        shown.for_each(|param| argument(ui, param));
    }

    let unknown =
        node.arguments.iter().filter(|(name, _)| params().all(|param| param.name != *name));
    for (name, value) in unknown {
        ui.horizontal(|ui| {
            if widgets::icon_button(ui, Icon::Trash, &format!("Remove {name}")).clicked() {
                actions.edit(Edit::SetArgument {
                    node: id.to_owned(),
                    name: name.clone(),
                    value: None,
                });
            }
            let text = if name.is_empty() { value.to_string() } else { format!("{name}: {value}") };
            ui.add(Label::new(RichText::new(text).monospace()).truncate());
        });
        problems_at(ui, document, |place| concerns(name, place));
    }
}

fn heading(
    ui: &mut Ui,
    id: &str,
    node: &Node,
    schema: Option<&Schema>,
    renaming: bool,
    actions: &mut Actions,
) {
    let field = TextField {
        font: theme::strong(15.0),
        take_focus: renaming,
        ..TextField::new("Node name")
    };
    if let Some(to) = field.show(ui, ui.available_width(), id) {
        actions.edit(Edit::RenameNode { from: id.to_owned(), to });
    }
    let Some(schema) = schema else {
        ui.horizontal(|ui| {
            ui.label(widgets::icon(Icon::Puzzle));
            ui.label(RichText::new(&node.operator).font(theme::strong(13.0)));
        });
        let text = "This version of pasteup has no such operator. The node is saved as it is. Bypass it to run the rest.";
        return widgets::note(ui, text);
    };
    let (color, icon) = theme::category_look(schema.category);
    ui.horizontal(|ui| {
        ui.label(widgets::icon(icon).color(color));
        ui.label(RichText::new(schema.name).font(theme::strong(13.0)).color(color));
        if !schema.details.is_empty() {
            ui.label(widgets::icon(Icon::Info).size(12.0)).on_hover_text(schema.details);
        }
    });
    widgets::note(ui, schema.summary);
}

fn advanced_toggle(ui: &mut Ui) -> bool {
    let id = ui.make_persistent_id("advanced");
    let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let chevron = widgets::icon(if is_open { Icon::ChevronDown } else { Icon::ChevronRight });
    ui.add_space(4.0);
    let toggle =
        Button::new((chevron, RichText::new("Advanced").font(theme::strong(12.5)))).frame(false);
    is_open ^= ui.add(toggle).accessible_name("Advanced").clicked();
    ui.data_mut(|data| data.insert_temp(id, is_open));
    is_open
}
