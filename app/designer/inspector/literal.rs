//! The field for each kind of value, and the values that a fresh field starts from.

use crate::designer::action::{Action, Actions};
use crate::designer::theme;
use crate::designer::widgets::{self, NumberField, TextField};
use eframe::egui::{Button, RichText, Ui, vec2};
use lucide_icons::Icon;
use pasteup_engine::graph::Value;
use pasteup_engine::schema::{Arity, Kind, Param};

const ANY_NUMBER: (f64, f64) = (f32::MIN as f64, f32::MAX as f64);

/// Each method returns the new value when the user gives one.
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

    /// Also says whether the user wants to browse.
    pub fn path(&self, ui: &mut Ui, value: Option<&Value>, is_file: bool) -> (Option<Value>, bool) {
        let text = if let Some(Value::Text(text)) = value { text.as_str() } else { "" };
        let field = TextField { hint: "not set", dimmed: self.dimmed, ..TextField::new(self.name) };
        let typed = field.show(ui, self.width - theme::ROW - ui.spacing().item_spacing.x, text);
        let (icon, noun) =
            if is_file { (Icon::File, "file") } else { (Icon::FolderOpen, "folder") };
        let browse = widgets::icon_button(ui, icon, &format!("Choose a {noun} for {}", self.name));
        (typed.map(Value::Text), browse.clicked())
    }

    /// A button for source code, which adds some if there is none. Also says whether it was pressed.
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
        let starters = pasteup_engine::ops::schemas().flat_map(|schema| schema.starter);
        let mut wanted =
            starters.filter(|(name, _)| is_pressed && value.is_none() && *name == argument);
        (wanted.next().and_then(|(_, ron)| ron.parse().ok()), is_pressed)
    }

    pub fn ron(&self, ui: &mut Ui, value: Option<&Value>, actions: &mut Actions) -> Option<Value> {
        let (font, dimmed) = (theme::regular(12.5), self.dimmed);
        let field =
            TextField { font, dimmed, hint: "not set", wraps: true, ..TextField::new(self.name) };
        let typed = field.show(ui, self.width, &value.map(Value::to_string).unwrap_or_default())?;
        let refuse = |error: pasteup_engine::error::Error| {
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

fn as_number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) if number.is_finite() => Some(number),
        _ => None,
    }
}

pub fn is_number(value: &Value) -> bool {
    as_number(value).is_some()
}

/// Whole numbers are written without a point; they do for floats too.
fn number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 1e15 {
        Value::Int(number as i64)
    } else {
        Value::Float(number)
    }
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

/// A literal amid what a draw gives.
pub fn typical(value: &Value, param: &Param) -> Option<Value> {
    let Value::Draw(name, items) = value else {
        let is_literal = !value
            .walk()
            .any(|part| matches!(part, Value::Wire(_) | Value::Draw(..) | Value::Var(_)));
        return is_literal.then(|| value.clone());
    };
    let middle = match (name.as_str(), items.as_slice()) {
        ("Uniform" | "Integer", [low, high]) => (as_number(low)? + as_number(high)?) / 2.0,
        ("Normal", [mean, _]) => as_number(mean)?,
        ("PerBatch", [draw]) => return typical(draw, param),
        ("Choice", [options]) => return typical(options.children().first()?, param),
        ("Schedule", [steps]) => {
            return typical(steps.children().first()?.children().last()?, param);
        }
        _ => return None,
    };
    match param.kind {
        Kind::Int => Some(number(middle.round())),
        Kind::Float => Some(number((middle * 1e6).round() / 1e6)),
        _ => None,
    }
}

/// A draw around the value that it replaces.
pub fn starter_draw(name: &str, param: &Param, replaced: Option<&Value>) -> Value {
    let mut single = *param;
    single.arity = Arity::One;
    let fallback = starter(&single);
    let is_plain =
        |value: &&Value| is_number(value) || matches!(value, Value::Bool(_) | Value::Name(_));
    let plain = replaced.and_then(|value| value.walk().find(is_plain)).unwrap_or(&fallback);

    let center = as_number(plain).unwrap_or(0.0);
    let spread = if center == 0.0 { 1.0 } else { center.abs() / 4.0 };
    let tidy = |value: f64| (value * 1000.0).round() / 1000.0;
    let (low, high) = match param.kind {
        Kind::Bool => (0.0, 1.0),
        _ => (tidy(center - spread).max(param.range.0), tidy(center + spread).min(param.range.1)),
    };
    let items = match name {
        "Uniform" => vec![number(low), number(high)],
        "Integer" => vec![number(low.ceil()), number(high.floor().max(low.ceil()))],
        "Normal" => vec![number(center), number(tidy(spread / 2.0))],
        "Beta" => vec![1.into(), 1.into()],
        "Coin" => vec![0.5.into()],
        "Choice" => vec![match param.kind {
            Kind::Choice(names) => {
                Value::List(names.iter().map(|name| Value::name(name)).collect())
            }
            _ => [number(low), number(high)].into(),
        }],
        "PerBatch" => vec![match (replaced, param.kind) {
            (Some(draw @ Value::Draw(..)), _) => draw.clone(),
            (_, Kind::Float) => starter_draw("Uniform", param, replaced),
            _ => starter_draw("Choice", param, replaced),
        }],
        _ => vec![[[0.into(), plain.clone()]].into()],
    };
    Value::Draw(name.to_owned(), items)
}

/// What a draw's parameter may be, given the argument that the draw stands in for.
pub fn draw_param(draw: &str, label: &str, argument: &Param) -> Param {
    let mut param = *argument;
    (param.default, param.arity) = (None, Arity::One);
    match label {
        "low" | "high" | "mean" => {
            param.kind = if draw == "Integer" { Kind::Int } else { Kind::Float }
        }
        "p" => {
            (param.kind, param.range, param.slider) = (Kind::Float, (0.0, 1.0), Some((0.0, 1.0)))
        }
        "options" => param.arity = Arity::List,
        "draw" => {}
        "steps" => {
            (param.arity, param.range, param.slider) =
                (Arity::Pairs(["epoch", "value"]), ANY_NUMBER, None);
        }
        _ => (param.kind, param.range, param.slider) = (Kind::Float, (0.0, ANY_NUMBER.1), None),
    }
    param
}
