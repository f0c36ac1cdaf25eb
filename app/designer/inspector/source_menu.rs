//! The menu that switches a value between a literal, a draw, a variable and a wire.

use super::value::{ArgumentEditor, Change, Slot, View};
use super::{draws, literal};
use crate::action::{Action, Placement};
use crate::widgets::{style_menu, submenu};
use crate::{theme, widgets};
use eframe::egui::{Id, Popup, ScrollArea, Ui};
use lucide_icons::Icon;
use pasteup_compiler::graph::Value;
use pasteup_compiler::schema::{Arity, Kind};
use pasteup_document::{Edit, unused_name, wiring};

/// A newly made draw and the literal that it replaced, which can't always be recovered from the
/// draw.
#[derive(Clone)]
struct Replaced {
    draw: Value,
    fixed: Value,
}

impl ArgumentEditor<'_> {
    pub(super) fn source_menu(
        &mut self,
        ui: &mut Ui,
        slot: &Slot<'_>,
        view: &mut View,
    ) -> Option<Change> {
        let (icon, color) = match slot.value {
            Some(Value::Draw(..)) => (Icon::Dices, theme::colors().good),
            Some(Value::Var(_)) => (Icon::Variable, theme::colors().warning),
            Some(Value::Wire(wire)) => {
                (Icon::Cable, theme::wire_color(self.document.carried(wire)))
            }
            _ if slot.is_default => (Icon::Ellipsis, theme::colors().faint),
            _ => (Icon::Ellipsis, theme::colors().text),
        };
        let button =
            widgets::tinted_icon_button(ui, icon, color, &format!("Options for {}", slot.path));
        Popup::menu(&button).show(|ui| self.entries(ui, slot, view))?.inner
    }

    fn entries(&mut self, ui: &mut Ui, slot: &Slot<'_>, view: &mut View) -> Option<Change> {
        style_menu(ui);
        let entry = |ui: &mut Ui, icon: Icon, label: &str| {
            widgets::labelled_button(ui, icon, label).clicked()
        };
        let is_input = matches!(slot.param.kind, Kind::Input(_));
        let mut change = None;

        if !is_input {
            if entry(ui, Icon::Hash, "Fixed value") {
                change = Some(self.as_literal(ui, slot).into());
            }
            if !slot.param.fixed {
                submenu(ui, Icon::Dices, "Random draw", |ui| {
                    for draw in draws::offered(&slot.param) {
                        if ui.button(draw.name).on_hover_text(draw.summary).clicked() {
                            let drawn = self.as_draw(ui, slot, draw.name);
                            view.is_unfolded |= matches!(drawn, Value::List(_));
                            change = Some(drawn.into());
                        }
                    }
                });
            }
            submenu(ui, Icon::Variable, "Variable", |ui| {
                change = self.variables(ui, slot).or(change.take())
            });
        }
        if wiring::wanted(&slot.param).is_some() {
            submenu(ui, Icon::Cable, "Wire", |ui| change = self.wires(ui, slot).or(change.take()));
        }

        ui.separator();
        if slot.param.arity != Arity::One
            && !matches!(slot.value, Some(Value::List(_)))
            && entry(ui, Icon::List, "Make a list")
        {
            let count =
                if matches!(slot.param.arity, Arity::Pair(_) | Arity::Pairs(_)) { 2 } else { 1 };
            let listed = slot.value.map(|value| Value::List(vec![value.clone(); count]));
            change = Some(listed.unwrap_or_else(|| literal::starter(&slot.param)).into());
            view.is_unfolded = true;
        }
        view.as_text ^=
            entry(ui, Icon::Code, if view.as_text { "Edit with controls" } else { "Edit as RON" });
        let (icon, label) = match slot.depth {
            0 if is_input => (Icon::Unplug, "Unplug"),
            0 => (Icon::RotateCcw, "Reset to default"),
            _ => (Icon::Trash, "Remove item"),
        };
        if ui.add_enabled_ui(slot.is_removable, |ui| entry(ui, icon, label)).inner {
            change = Some(Change { value: None, along: None });
        }
        change
    }

    /// The slot's value, or its variable's.
    fn held(&self, slot: &Slot<'_>) -> Value {
        let held = match slot.value {
            Some(Value::Var(name)) => self.document.graph().variables.get(name),
            other => other,
        };
        held.cloned().unwrap_or_else(|| literal::starter(&slot.param))
    }

    fn replaced_id(&self, slot: &Slot<'_>) -> Id {
        Id::unique(("replaced by a draw", self.node, &slot.path))
    }

    /// The value from which the slot's draw was made, unless that draw has been edited since.
    fn before_draw(&self, ui: &Ui, slot: &Slot<'_>) -> Option<Value> {
        let replaced: Replaced = ui.data(|data| data.get_temp(self.replaced_id(slot)))?;
        (replaced.draw == self.held(slot)).then_some(replaced.fixed)
    }

    /// The slot's value as a literal: the one from before its draw, or else a typical one.
    fn as_literal(&self, ui: &Ui, slot: &Slot<'_>) -> Value {
        self.before_draw(ui, slot).unwrap_or_else(|| draws::typical(&self.held(slot), &slot.param))
    }

    /// Makes the draw `name` around the slot's value, and remembers the literal that it replaces.
    pub(super) fn as_draw(&self, ui: &Ui, slot: &Slot<'_>, name: &str) -> Value {
        let before = self.before_draw(ui, slot).filter(|_| !draws::is_wrapper(name));
        let draw = draws::around(name, &slot.param, &before.unwrap_or_else(|| self.held(slot)));
        let replaced = Replaced { draw: draw.clone(), fixed: self.as_literal(ui, slot) };
        ui.data_mut(|data| data.insert_temp(self.replaced_id(slot), replaced));
        draw
    }

    fn variables(&self, ui: &mut Ui, slot: &Slot<'_>) -> Option<Change> {
        let variables = &self.document.graph().variables;
        let mut change = None;
        for name in variables.keys() {
            if ui.button(name).clicked() {
                change = Some(Value::var(name).into());
            }
        }
        if widgets::labelled_button(ui, Icon::Plus, "New variable from this value").clicked() {
            let name =
                unused_name(&slot.path.replace(' ', "_"), |name| variables.contains_key(name));
            let value = Some(Value::var(&name));
            // A variable can hold a draw, but no wire and no other variable.
            let is_reference = |part: &Value| matches!(part, Value::Wire(_) | Value::Var(_));
            let held = slot.value.filter(|value| !value.walk().any(is_reference)).cloned();
            let held = held.unwrap_or_else(|| self.as_literal(ui, slot));
            change = Some(Change { value, along: Some(Edit::SetVariable { name, value: held }) });
        }
        change
    }

    fn wires(&mut self, ui: &mut Ui, slot: &Slot<'_>) -> Option<Change> {
        let wires = self.document.wires_for(&self.socket());
        if slot.depth == 0 && widgets::labelled_button(ui, Icon::Plus, "From a new node…").clicked()
        {
            let placement = Placement { socket: Some(self.socket()), ..Placement::default() };
            self.actions.push(Action::OfferNodes(placement));
        }
        if wires.is_empty() {
            widgets::note(ui, "No node gives what this argument takes.");
        }
        let list = ScrollArea::vertical().max_height(320.0);
        let clicked = list.show(ui, |ui| {
            wires.into_iter().filter(|wire| ui.button(wire.as_str()).clicked()).collect::<Vec<_>>()
        });
        clicked.inner.into_iter().next().map(|wire| Value::Wire(wire).into())
    }
}
