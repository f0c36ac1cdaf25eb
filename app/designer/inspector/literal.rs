//! The input widget for each kind of literal, and the starter values of unset arguments.

use crate::action::{Action, Actions};
use crate::theme;
use crate::widgets::{self, NumberField, TextField};
use eframe::egui::{Button, RichText, Ui, vec2};
use lucide_icons::Icon;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::Value;
use pasteup_compiler::schema::{Arity, Kind, Param};

/// An input field. Each method shows one kind of widget, and returns the new value after an edit.
pub struct Field<'a> {
    pub name: &'a str,
    pub width: f32,
    pub dimmed: bool,
}

impl Field<'_> {
    pub fn literal(
        &self,
        ui: &mut Ui,
        param: &Param,
        value: Option<&Value>,
        actions: &mut Actions,
    ) -> Option<Value> {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        match (param.kind, value) {
            (Kind::Choice(names), Some(Value::Name(name))) => {
                self.choice(ui, name, || owned(names)).map(Value::Name)
            }
            (Kind::Choice(names), None) => {
                self.choice(ui, "not set", || owned(names)).map(Value::Name)
            }
            (Kind::Text(texts), Some(Value::Text(text))) if !texts.is_empty() => {
                self.choice(ui, text, || owned(texts)).map(Value::Text)
            }
            (Kind::Text(texts), None) if !texts.is_empty() => {
                self.choice(ui, "not set", || owned(texts)).map(Value::Text)
            }
            (Kind::Bool, Some(on @ (Value::Bool(_) | Value::Int(0 | 1)))) => {
                self.switch(ui, matches!(on, Value::Bool(true) | Value::Int(1)))
            }
            (Kind::Int | Kind::Float, Some(number)) if is_number(number) => {
                self.number(ui, param, "", number)
            }
            (_, None) => {
                let text =
                    RichText::new(if param.required { "click to set" } else { "not set" }).weak();
                let button = ui.add(Button::new(text).min_size(vec2(self.width, theme::ROW)));
                button.accessible_name(self.name).clicked().then(|| starter(param))
            }
            _ => self.ron(ui, value, actions),
        }
    }

    pub fn switch(&self, ui: &mut Ui, on: bool) -> Option<Value> {
        let flipped = widgets::switch(ui, self.name, on, self.dimmed);
        ui.add_space(self.width - 30.0);
        flipped.map(Value::Bool)
    }

    fn number(&self, ui: &mut Ui, param: &Param, prefix: &str, value: &Value) -> Option<Value> {
        let whole = param.kind == Kind::Int;
        let (name, dimmed) = (self.name, self.dimmed);
        let field =
            NumberField { name, prefix, whole, range: param.range, slider: param.slider, dimmed };
        field.show(ui, self.width, as_number(value)?).map(number)
    }

    /// A few numbers side by side.
    pub fn numbers(&self, ui: &mut Ui, param: &Param, items: &[Value]) -> Option<Value> {
        let gap = ui.spacing().item_spacing.x;
        let width = (self.width + gap) / items.len() as f32 - gap;
        let mut edited = items.to_vec();
        for (index, item) in edited.iter_mut().enumerate() {
            let meaning = match param.arity {
                Arity::Pair(names) | Arity::Pairs(names) => names.get(index).copied(),
                _ => None,
            };
            let name = format!(
                "{} {}",
                self.name,
                meaning.map_or_else(|| index.to_string(), str::to_owned)
            );
            let field = Field { name: &name, width, dimmed: self.dimmed };
            if let Some(new) = field.number(ui, param, meaning.unwrap_or(""), item) {
                *item = new;
            }
        }
        (edited != items).then_some(Value::List(edited))
    }

    pub fn choice(
        &self,
        ui: &mut Ui,
        current: &str,
        options: impl FnOnce() -> Vec<String>,
    ) -> Option<String> {
        let color = if self.dimmed { theme::colors().faint } else { theme::colors().text };
        widgets::drop_down(ui, self.name, self.width, (current, color), options)
    }

    pub fn wire_choice(
        &self,
        ui: &mut Ui,
        current: &str,
        wires: impl FnOnce() -> Vec<PortRef>,
    ) -> Option<PortRef> {
        self.choice(ui, current, || wires().iter().map(PortRef::to_string).collect())
            .map(PortRef::from)
    }

    /// A path field with a browse button. Returns the typed path, and whether the button was
    /// clicked.
    pub fn path(&self, ui: &mut Ui, value: Option<&Value>, is_file: bool) -> (Option<Value>, bool) {
        let text = if let Some(Value::Text(text)) = value { text.as_str() } else { "" };
        let field = TextField { hint: "not set", dimmed: self.dimmed, ..TextField::new(self.name) };
        let typed = field.show(ui, self.width - theme::ROW - ui.spacing().item_spacing.x, text);
        let (icon, noun) =
            if is_file { (Icon::File, "file") } else { (Icon::FolderOpen, "folder") };
        let browse = widgets::icon_button(ui, icon, &format!("Choose a {noun} for {}", self.name));
        (typed.map(Value::Text), browse.clicked())
    }

    /// The button that opens a kernel's source. Returns starter code if there was none, and whether
    /// it was clicked.
    pub fn source(
        &self,
        ui: &mut Ui,
        value: Option<&Value>,
        argument: &str,
    ) -> (Option<Value>, bool) {
        let text = match value {
            Some(Value::Text(source)) => {
                RichText::new(format!("Edit {}", widgets::counted(source.lines().count(), "line")))
            }
            _ => RichText::new("click to add").weak(),
        };
        let button = ui.add(Button::new(text).min_size(vec2(self.width, theme::ROW)));
        let is_pressed = button.accessible_name(self.name).clicked();
        let starters = pasteup_compiler::ops::schemas().flat_map(|schema| schema.starter);
        let mut wanted =
            starters.filter(|(name, _)| is_pressed && value.is_none() && *name == argument);
        (wanted.next().and_then(|(_, ron)| ron.parse().ok()), is_pressed)
    }

    pub fn ron(&self, ui: &mut Ui, value: Option<&Value>, actions: &mut Actions) -> Option<Value> {
        let (font, dimmed) = (theme::regular(12.5), self.dimmed);
        let field =
            TextField { font, dimmed, hint: "not set", wraps: true, ..TextField::new(self.name) };
        let typed = field.show(ui, self.width, &value.map(Value::to_string).unwrap_or_default())?;
        let refuse = |error: pasteup_ir::error::Error| {
            let cause = error.to_string();
            let cause = cause.lines().next().unwrap_or_default();
            actions.push(Action::Refuse(format!(
                "{} is unchanged: cannot read “{typed}”: {cause}",
                self.name
            )));
        };
        typed.parse().map_err(refuse).ok()
    }
}

pub fn as_number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) if number.is_finite() => Some(number),
        _ => None,
    }
}

pub fn is_number(value: &Value) -> bool {
    as_number(value).is_some()
}

/// A number as a value. Whole numbers become integers, which float arguments accept too.
pub fn number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 1e15 {
        Value::Int(number as i64)
    } else {
        Value::Float(number)
    }
}

/// Rounds to `digits` significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// A number as a value, rounded to 7 digits to hide floating-point noise.
pub fn tidy(value: f64) -> Value {
    number(rounded(value, 7))
}

/// A valid literal for an argument that has none yet.
pub fn starter(param: &Param) -> Value {
    if let (Some(Ok(default)), Arity::One) = (param.default.map(str::parse::<Value>), param.arity)
        && default.children().is_empty()
    {
        return default;
    }
    let one = match param.kind {
        Kind::Bool => Value::Bool(true),
        Kind::Choice(names) => Value::name(names.first().unwrap_or(&"")),
        Kind::Text(texts) => Value::from(*texts.first().unwrap_or(&"")),
        Kind::Path => Value::from("."),
        Kind::Input(_) => return Value::List(Vec::new()),
        Kind::Int | Kind::Float => {
            let guess = param.slider.map_or(0.0, |(low, high)| low + (high - low) / 4.0);
            let guess = if param.kind == Kind::Int || guess > 8.0 { guess.floor() } else { guess };
            number(guess.max(param.range.0).min(param.range.1))
        }
    };
    match param.arity {
        Arity::One | Arity::Any => one,
        Arity::List => [one].into(),
        Arity::Pair(_) => [one.clone(), one].into(),
        Arity::Pairs(_) => [[one.clone(), one]].into(),
    }
}
