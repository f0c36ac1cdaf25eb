//! The graph's own page: seed, batch size, variables and outputs.

use super::literal::Field;
use super::problems_at;
use super::value::{field_width, label};
use crate::action::{Action, Actions, PathTarget};
use crate::widgets::style_menu;
use crate::widgets::{self, NumberField, TextField};
use eframe::egui::{Popup, ScrollArea, Ui};
use lucide_icons::Icon;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::Value;
use pasteup_compiler::schema::Arity;
use pasteup_document::wiring::Socket;
use pasteup_document::{Document, Edit, argument_using, path_argument_using, unused_name};
use pasteup_ir::error::Place;

const NAME_WIDTH: f32 = 96.0;

pub fn show(ui: &mut Ui, document: &Document, actions: &mut Actions) {
    let graph = document.graph();
    let field_problems = |ui: &mut Ui, name: &str| {
        problems_at(ui, document, |place| matches!(place, Place::Field(field) if field == name));
    };
    ui.spacing_mut().item_spacing.x = 4.0;
    ui.add_space(4.0);
    seed_and_batch_size(ui, document, actions);
    field_problems(ui, "batch_size");

    widgets::section(ui, "Variables");
    widgets::note(ui, "Values that a run can change with --set NAME=VALUE.");
    for (name, value) in &graph.variables {
        ui.push_id(("variable", name), |ui| {
            ui.horizontal_top(|ui| variable(ui, document, name, value, actions))
        });
    }
    field_problems(ui, "variables");
    if widgets::labelled_button(ui, Icon::Plus, "Add variable").clicked() {
        let name = unused_name("variable", |name| graph.variables.contains_key(name));
        actions.edit(Edit::SetVariable { name, value: Value::Int(1) });
    }

    widgets::section(ui, "Outputs");
    widgets::note(ui, "What each batch holds.");
    for (name, wire) in &graph.outputs {
        ui.push_id(("output", name), |ui| {
            ui.horizontal(|ui| output(ui, document, name, wire, actions))
        });
        problems_at(ui, document, |place| matches!(place, Place::Output(output) if output == name));
    }
    let add = ui.add_enabled_ui(!graph.nodes.is_empty(), |ui| {
        widgets::labelled_button(ui, Icon::Plus, "Add output")
    });
    Popup::menu(&add.inner).show(|ui| {
        style_menu(ui);
        ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
            for wire in document.wires_for(&Socket::NewOutput) {
                if ui.button(wire.as_str()).clicked() {
                    actions.edit(Edit::Connect { wire, socket: Socket::NewOutput });
                }
            }
        });
    });
}

fn seed_and_batch_size(ui: &mut Ui, document: &Document, actions: &mut Actions) {
    let graph = document.graph();
    ui.horizontal(|ui| {
        label(ui, NAME_WIDTH, "Seed", 0, false).on_hover_text("Decides every draw and shuffle.");
        // As text, because a slider's float cannot hold every seed.
        match TextField::new("Seed")
            .show(ui, field_width(ui), &graph.seed.to_string())
            .map(|text| text.parse())
        {
            Some(Ok(seed)) => actions.edit(Edit::SetSeed(seed)),
            Some(Err(_)) => {
                actions.push(Action::Refuse("A seed is a whole number from 0 up.".into()))
            }
            None => {}
        }
        if widgets::icon_button(ui, Icon::Dices, "Try the next seed").clicked() {
            actions.edit(Edit::SetSeed(graph.seed.wrapping_add(1)));
        }
    });
    ui.horizontal(|ui| {
        label(ui, NAME_WIDTH, "Batch size", 0, false)
            .on_hover_text("The number of samples in a batch.");
        let (range, slider) = ((1.0, 65536.0), Some((1.0, 512.0)));
        let field = NumberField {
            name: "Batch size",
            prefix: "",
            whole: true,
            range,
            slider,
            dimmed: false,
        };
        if let Some(size) = field.show(ui, field_width(ui), graph.batch_size as f64) {
            actions.edit(Edit::SetBatchSize(size as usize));
        }
    });
}

fn variable(ui: &mut Ui, document: &Document, name: &str, value: &Value, actions: &mut Actions) {
    if let Some(to) = TextField::new(&format!("Name of variable {name}")).show(ui, NAME_WIDTH, name)
    {
        actions.edit(Edit::RenameVariable { from: name.to_owned(), to });
    }
    variable_field(ui, document, name, value, actions);
    if widgets::icon_button(ui, Icon::Trash, &format!("Remove variable {name}")).clicked() {
        actions.edit(Edit::RemoveVariable(name.to_owned()));
    }
}

pub fn variable_field(
    ui: &mut Ui,
    document: &Document,
    name: &str,
    value: &Value,
    actions: &mut Actions,
) {
    let field = Field { name: &format!("variable {name}"), width: field_width(ui), dimmed: false };
    let edited = match (value, path_argument_using(document.graph(), name)) {
        (Value::Text(_), Some(argument)) => {
            let is_file = argument.names_file;
            let (typed, browse) = field.path(ui, Some(value), is_file);
            if browse {
                actions
                    .push(Action::Browse(PathTarget::Variable { name: name.to_owned(), is_file }));
            }
            typed
        }
        _ => match argument_using(document.graph(), name) {
            Some(argument) if argument.arity == Arity::One => {
                field.literal(ui, argument, Some(value), actions)
            }
            _ => field.ron(ui, Some(value), actions),
        },
    };
    if let Some(value) = edited {
        actions.edit(Edit::SetVariable { name: name.to_owned(), value });
    }
}

fn output(ui: &mut Ui, document: &Document, name: &str, wire: &PortRef, actions: &mut Actions) {
    let socket = || Socket::Output(name.to_owned());
    if let Some(to) = TextField::new(&format!("Name of output {name}")).show(ui, NAME_WIDTH, name) {
        actions.edit(Edit::RenameOutput { from: name.to_owned(), to });
    }
    let field = Field { name: &format!("output {name}"), width: field_width(ui), dimmed: false };
    if let Some(wire) = field.wire_choice(ui, wire.as_str(), || document.wires_for(&socket())) {
        actions.edit(Edit::Connect { wire, socket: socket() });
    }
    if widgets::icon_button(ui, Icon::Trash, &format!("Remove output {name}")).clicked() {
        actions.edit(Edit::Disconnect { wire: wire.to_owned(), socket: socket() });
    }
}
