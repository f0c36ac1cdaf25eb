//! The rows that edit one argument. A list or a draw unfolds into a row for each of its parts.

use super::draws;
use super::literal::{self, Field};
use super::settings::variable_field;
use crate::action::{Action, Actions, PathTarget};
use crate::{theme, widgets};
use eframe::egui::{Align2, Id, Response, RichText, Role, Sense, Ui, UiBuilder, vec2};
use lucide_icons::Icon;
use pasteup_compiler::graph::Value;
use pasteup_compiler::schema::{Arity, DRAWS, Kind, Param};
use pasteup_document::wiring::Socket;
use pasteup_document::{Document, Edit};
use pasteup_ir::primitive::kernel::Language;

const CHEVRON_WIDTH: f32 = 14.0;
const LABEL_SIZE: f32 = 12.5;
const INDENT: f32 = 10.0;
/// The most numbers that share one row.
const INLINE_ITEMS: usize = 3;
/// Longer lists are edited as text only.
const UNFOLDED_ITEMS: usize = 64;

/// A value's replacement; `None` removes it.
pub struct Change {
    pub value: Option<Value>,
    /// An edit that must accompany the value, such as defining its new variable.
    pub along: Option<Edit>,
}

impl From<Value> for Change {
    fn from(value: Value) -> Self {
        Self { value: Some(value), along: None }
    }
}

/// An argument, or a part of one.
pub struct Slot<'a> {
    pub label: &'a str,
    /// The labels from the argument down to here.
    pub path: String,
    /// The argument's schema, narrowed to this part.
    pub param: Param,
    pub value: Option<&'a Value>,
    pub is_default: bool,
    pub depth: usize,
    pub is_removable: bool,
}

/// A slot's display state: as RON text or as controls, and folded or not.
#[derive(Clone, Copy, Default)]
pub struct View {
    pub as_text: bool,
    pub is_unfolded: bool,
}

pub struct ArgumentEditor<'a> {
    pub document: &'a Document,
    pub node: &'a str,
    pub param: &'static Param,
    pub label_width: f32,
    pub actions: &'a mut Actions,
}

/// The width of a column that holds the names of all these arguments.
pub fn label_width<'a>(ui: &Ui, params: impl Iterator<Item = &'a Param>) -> f32 {
    let width = |param: &Param| {
        let name = widgets::line(
            ui.painter(),
            param.name,
            theme::regular(LABEL_SIZE),
            theme::colors().text,
            f32::INFINITY,
        );
        name.size().x + if param.arity == Arity::One { 4.0 } else { CHEVRON_WIDTH + 2.0 }
    };
    params.map(width).fold(96.0, f32::max).min(ui.available_width() * 0.45).ceil()
}

/// A row's label, `width` wide so that the fields after it line up.
pub fn label(ui: &mut Ui, width: f32, text: &str, depth: usize, is_dimmed: bool) -> Response {
    let (mut rect, response) = ui.allocate_exact_size(vec2(width, theme::ROW), Sense::hover());
    rect.min.x += depth.min(5) as f32 * INDENT;
    let color = if is_dimmed { theme::colors().muted } else { theme::colors().text };
    widgets::paint_line(
        ui.painter(),
        rect,
        Align2::LEFT_CENTER,
        text,
        theme::regular(LABEL_SIZE),
        color,
    );
    response
}

/// The width of a field that leaves space for one button after it.
pub fn field_width(ui: &Ui) -> f32 {
    (ui.available_width() - theme::ROW - ui.spacing().item_spacing.x).max(theme::ROW)
}

impl ArgumentEditor<'_> {
    pub fn show(&mut self, ui: &mut Ui, set: Option<&Value>) -> Option<Change> {
        let default: Option<Value> = self.param.default.and_then(|ron| ron.parse().ok());
        let slot = Slot {
            label: self.param.name,
            path: self.param.name.to_owned(),
            param: *self.param,
            value: set.or(default.as_ref()),
            is_default: set.is_none(),
            depth: 0,
            is_removable: set.is_some(),
        };
        self.rows(ui, &slot)
    }

    pub(super) fn socket(&self) -> Socket {
        Socket::argument(self.node, self.param.name)
    }

    fn rows(&mut self, ui: &mut Ui, slot: &Slot<'_>) -> Option<Change> {
        let id = Id::unique(("argument", self.node, &slot.path));
        let mut view: View = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        let row = ui.scope_builder(UiBuilder::new().scope_id(id), |ui| {
            ui.horizontal_top(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                self.label(ui, slot, &mut view);
                let edited = self.field(ui, slot, view);
                self.source_menu(ui, slot, &mut view).or(edited.map(Change::from))
            })
        });
        ui.data_mut(|data| data.insert_temp(id, view));
        let parts = match slot.value {
            _ if view.as_text => None,
            Some(Value::Var(name)) => {
                self.variable_row(ui, slot, name);
                None
            }
            Some(Value::Draw(name, items)) => self.draw_rows(ui, slot, name, items),
            Some(Value::List(items)) if view.is_unfolded && items.len() <= UNFOLDED_ITEMS => {
                self.item_rows(ui, slot, items)
            }
            _ => None,
        };
        row.inner.inner.or(parts)
    }

    fn label(&self, ui: &mut Ui, slot: &Slot<'_>, view: &mut View) {
        let response =
            label(ui, self.label_width, slot.label, slot.depth, slot.is_default || slot.depth > 0);
        if matches!(slot.value, Some(Value::List(items)) if items.len() <= UNFOLDED_ITEMS)
            && !view.as_text
        {
            let place = response.rect.with_min_x(response.rect.right() - CHEVRON_WIDTH);
            let toggle = ui.interact(response.rect, response.id.with("unfold"), Sense::click());
            widgets::name(&toggle, Role::Button, &format!("Unfold {}", slot.path));
            let icon = if view.is_unfolded { Icon::ChevronDown } else { Icon::ChevronRight };
            let color = if toggle.hovered() { theme::colors().text } else { theme::colors().faint };
            ui.painter().rect_filled(place, 0, theme::colors().panel);
            widgets::paint_icon(ui.painter(), place, icon, 13.0, color);
            view.is_unfolded ^= toggle.clicked();
            toggle.on_hover_ui(|ui| self.tooltip(ui));
        } else {
            response.on_hover_ui(|ui| self.tooltip(ui));
        }
    }

    fn tooltip(&self, ui: &mut Ui) {
        ui.label(RichText::new(self.param.name).font(theme::strong(13.0)));
        ui.label(self.param.summary);
        if let Some(default) = self.param.default {
            widgets::note(ui, &format!("Default: {default}"));
        }
    }

    fn field(&mut self, ui: &mut Ui, slot: &Slot<'_>, view: View) -> Option<Value> {
        let field = Field { name: &slot.path, width: field_width(ui), dimmed: slot.is_default };
        let wires = || self.document.wires_for(&self.socket());
        match (slot.value, slot.param.kind) {
            _ if view.as_text => field.ron(ui, slot.value, self.actions),
            (Some(Value::Wire(wire)), _) => {
                field.wire_choice(ui, wire.as_str(), wires).map(Value::Wire)
            }
            (None, Kind::Input(_)) => field.wire_choice(ui, "not wired", wires).map(Value::Wire),
            (Some(Value::Var(name)), _) => {
                let names = || self.document.graph().variables.keys().cloned().collect();
                field.choice(ui, name, names).map(Value::Var)
            }
            (Some(Value::Draw(name, _)), _) => {
                let names =
                    || draws::offered(&slot.param).map(|draw| draw.name.to_owned()).collect();
                let chosen = field.choice(ui, name, names).filter(|chosen| chosen != name);
                chosen.map(|name| self.as_draw(ui, slot, &name))
            }
            (Some(Value::List(items)), Kind::Int | Kind::Float)
                if (1..=INLINE_ITEMS).contains(&items.len())
                    && items.iter().all(literal::is_number) =>
            {
                field.numbers(ui, &slot.param, items)
            }
            (None | Some(Value::Text(_)), _) if self.param.is_source => {
                let (added, is_wanted) = field.source(ui, slot.value, self.param.name);
                let named = Language::ALL.into_iter().find(|it| it.argument() == self.param.name);
                if let Some(language) = named.filter(|_| is_wanted) {
                    self.actions.push(Action::EditCode(language));
                }
                added
            }
            (None | Some(Value::Text(_)), Kind::Path) if slot.depth == 0 => {
                let is_file = self.param.names_file;
                let target = PathTarget::Argument {
                    node: self.node.to_owned(),
                    name: self.param.name.to_owned(),
                    is_file,
                };
                let (typed, browse) = field.path(ui, slot.value, is_file);
                if browse {
                    self.actions.push(Action::Browse(target));
                }
                typed
            }
            _ => field.literal(ui, &slot.param, slot.value, self.actions),
        }
    }

    /// A row that edits the variable's value, so that a reader's folder can be changed where it is
    /// used.
    fn variable_row(&mut self, ui: &mut Ui, slot: &Slot<'_>, name: &str) {
        let Some(value) = self.document.graph().variables.get(name) else { return };
        ui.push_id(&slot.path, |ui| {
            ui.horizontal_top(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                label(ui, self.label_width, "value", slot.depth + 1, true);
                variable_field(ui, self.document, name, value, self.actions);
            });
        });
    }

    /// Shows the rows of one item of a list or a draw. After an edit, returns all items with that
    /// one changed.
    fn part_rows(
        &mut self,
        ui: &mut Ui,
        whole: &Slot<'_>,
        items: &[Value],
        index: usize,
        label: &str,
        param: Param,
    ) -> Option<(Vec<Value>, Option<Edit>)> {
        let is_list = matches!(whole.value, Some(Value::List(_)));
        let slot = Slot {
            label,
            path: format!("{} {label}", whole.path),
            param,
            value: items.get(index),
            is_default: whole.is_default,
            depth: whole.depth + 1,
            is_removable: is_list && !matches!(whole.param.arity, Arity::Pair(_)),
        };
        let Change { value, along } = self.rows(ui, &slot)?;
        let mut items = items.to_vec();
        items.splice(index..=index, value);
        Some((items, along))
    }

    fn draw_rows(
        &mut self,
        ui: &mut Ui,
        slot: &Slot<'_>,
        name: &str,
        items: &[Value],
    ) -> Option<Change> {
        let labels =
            DRAWS.iter().find(|draw| draw.name == name).map_or(&[][..], |draw| draw.params);
        let mut change = None;
        for (index, label) in labels.iter().enumerate().take(items.len()) {
            let param = draws::draw_param(name, label, &slot.param);
            if let Some((items, along)) = self.part_rows(ui, slot, items, index, label, param) {
                change = Some(Change { value: Some(Value::Draw(name.to_owned(), items)), along });
            }
        }
        change
    }

    fn item_rows(&mut self, ui: &mut Ui, slot: &Slot<'_>, items: &[Value]) -> Option<Change> {
        let mut param = slot.param;
        let (names, arity) = match slot.param.arity {
            Arity::Pair(names) => (Some(names), Arity::One),
            Arity::Pairs(names) if items.iter().all(|item| item.children().is_empty()) => {
                (Some(names), Arity::One)
            }
            Arity::Pairs(names) => (None, Arity::Pair(names)),
            Arity::Any => (None, Arity::Any),
            Arity::One | Arity::List => (None, Arity::One),
        };
        param.arity = arity;
        let mut change = None;
        for index in 0..items.len() {
            let name = names.and_then(|names| names.get(index).copied());
            let label = name.map_or_else(|| format!("item {index}"), str::to_owned);
            if let Some((items, along)) = self.part_rows(ui, slot, items, index, &label, param) {
                change = Some(Change { value: Some(Value::List(items)), along });
            }
        }
        if names.is_none() {
            ui.horizontal(|ui| {
                ui.add_space(self.label_width + 4.0);
                if widgets::labelled_button(ui, Icon::Plus, "Add item").clicked() {
                    let item = items.last().cloned().unwrap_or_else(|| literal::starter(&param));
                    change = Some(Value::List([items, &[item]].concat()).into());
                }
            });
        }
        change
    }
}
