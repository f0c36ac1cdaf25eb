//! Turns an argument as the file has it into one that can be evaluated.

use super::{BindError, Checker};
use crate::argument::{Argument, Distribution, Expr, Numbers, PortId, conform_shape};
use crate::graph::PortRef;
use crate::graph::Value;
use crate::paths::paths_in;
use crate::schema::{Arity, Carries, DRAWS, Kind, Param};
use pasteup_data::path::resolve;
use pasteup_ir::error::suggestion;
use pasteup_ir::escape::Escape;
use pasteup_ir::random::Key;
use pasteup_ir::tensor::count;
use std::path::{Path, PathBuf};

macro_rules! refuse {
    ($($format:tt)*) => {
        return Err(BindError::Because(format!($($format)*)))
    };
}

pub struct Binder<'a> {
    pub checker: &'a Checker<'a>,
    pub param: &'static Param,
    /// Collects the ports that wires come from.
    pub upstream: &'a mut Vec<usize>,
}

impl<'a> Binder<'a> {
    pub fn bind(&mut self, value: &'a Value, key: Key) -> Result<Argument, BindError> {
        match self.param.kind {
            Kind::Input(carries) => self.inputs(value, carries).map(Argument::Inputs),
            Kind::Path if self.param.arity == Arity::List => {
                let mut paths = Vec::new();
                for item in self.items(value)? {
                    let is_overridden = self.is_overridden(value) || self.is_overridden(item);
                    let parts = paths_in(self.path_text(item)?, self.param);
                    paths.extend(parts.map(|part| self.path(part, is_overridden)));
                }
                Ok(Argument::Paths(paths))
            }
            Kind::Path => Ok(Argument::Path(
                self.path(Path::new(self.path_text(value)?), self.is_overridden(value)),
            )),
            Kind::Text([]) if self.param.arity == Arity::List => {
                let text = |item| self.text(item);
                self.items(value)?.iter().map(text).collect::<Result<_, _>>().map(Argument::Texts)
            }
            Kind::Text([]) => self.text(value).map(Argument::Text),
            kind => {
                let expr = self.expr(value, kind, key)?;
                self.conform(expr).map(Argument::Numbers)
            }
        }
    }

    /// The value itself, or the variable's if it names one.
    fn look_up(&self, value: &'a Value) -> Result<&'a Value, BindError> {
        let Value::Var(name) = value else { return Ok(value) };
        let declared = &self.checker.graph.variables;
        let Some(value) = self.checker.overrides.variables.get(name).or(declared.get(name)) else {
            let hint = self.checker.hint(name, declared.keys());
            let name = name.escaped();
            refuse!(
                "the variable `{name}` has no value: declare it in `variables`, or pass --set {name}=VALUE{hint}"
            );
        };
        if value.walk().any(|inner| matches!(inner, Value::Var(_) | Value::Wire(_))) {
            refuse!(
                "the variable `{}` holds a wire or a variable; it may hold only literals and draws",
                name.escaped()
            );
        }
        Ok(value)
    }

    fn wire(&mut self, wire: &PortRef) -> Result<PortId, BindError> {
        let port = self.checker.resolve(wire)?;
        self.upstream.push(port);
        Ok(port)
    }

    fn inputs(&mut self, value: &Value, wanted: Carries) -> Result<Vec<PortId>, BindError> {
        let wires = match value {
            Value::List(items) if self.param.arity == Arity::List && !items.is_empty() => items,
            single => std::slice::from_ref(single),
        };
        let port = |value: &Value| {
            let wire = match value {
                Value::Wire(wire) => wire,
                Value::Text(id) | Value::Name(id) => refuse!("expected a wire; write From({id:?})"),
                _ => refuse!("expected a wire, such as From(\"node\"), not {value}"),
            };
            let port = self.wire(wire)?;
            let carried = &self.checker.checked.types[port];
            match (wanted, carried.carries()) {
                (Carries::Anything, _) | (Carries::File, Carries::File) => Ok(port),
                (Carries::File, _) => {
                    refuse!("it needs a reader's file, but {wire:?} is already {carried}")
                }
                (_, Carries::File) => {
                    refuse!("{wire:?} is a file, not an image; put a Decode node between them")
                }
                (Carries::Image, Carries::Numbers) => {
                    refuse!("it needs an image, but {wire:?} is {carried}")
                }
                _ => Ok(port),
            }
        };
        wires.iter().map(port).collect()
    }

    /// A list's items. A single value counts as a list of one.
    fn items(&self, value: &'a Value) -> Result<&'a [Value], BindError> {
        Ok(match self.look_up(value)? {
            Value::List(items) => items,
            single => std::slice::from_ref(single),
        })
    }

    fn text(&self, value: &'a Value) -> Result<String, BindError> {
        match self.look_up(value)? {
            Value::Text(text) => Ok(text.clone()),
            other => refuse!("expected a name in quotes, not {other}"),
        }
    }

    fn is_overridden(&self, value: &Value) -> bool {
        matches!(value, Value::Var(name) if self.checker.overrides.variables.contains_key(name))
    }

    fn path_text(&self, value: &'a Value) -> Result<&'a str, BindError> {
        match self.look_up(value)? {
            Value::Text(text) if text.is_empty() => {
                refuse!("the path is empty; write \".\" for this folder")
            }
            Value::Text(text) => Ok(text),
            other => refuse!("expected a path in quotes, not {other}"),
        }
    }

    /// Resolves a path against the graph's folder, or the working directory if it is an override.
    fn path(&self, path: &Path, is_overridden: bool) -> PathBuf {
        let folder = if is_overridden { Path::new("") } else { &self.checker.graph.folder };
        resolve(folder, path)
    }

    fn expr(&mut self, value: &'a Value, kind: Kind, key: Key) -> Result<Expr, BindError> {
        let constant = |number: f64| Ok(Expr::Constant(Numbers::scalar(number)));
        let value = self.look_up(value)?;
        match (value, kind) {
            (Value::Draw(..) | Value::Wire(_), _) if self.param.fixed => {
                refuse!(
                    "it is the same for all samples, so it can't take {value}; give a literal or a variable"
                )
            }
            (Value::Draw(name, params), _) => self.draw(name, params, kind, key),
            (Value::Name(name) | Value::Text(name), Kind::Choice(names) | Kind::Text(names)) => {
                match names.iter().position(|known| known == name) {
                    Some(index) => constant(index as f64),
                    None => refuse!(
                        "`{name}` is not one of its choices{}",
                        suggestion(name, names.iter().copied())
                    ),
                }
            }
            (Value::List(items), Kind::Choice(_) | Kind::Text(_))
                if self.param.arity == Arity::List =>
            {
                list(self.each(items, kind, key)?)
            }
            (_, Kind::Choice(names)) => {
                refuse!("expected one of {}, not {value}", names.join(", "))
            }
            (_, Kind::Text(names)) => refuse!("expected one of {names:?}, not {value}"),
            (Value::Wire(wire), _) => {
                let port = self.wire(wire)?;
                let carried = &self.checker.checked.types[port];
                if !carried.early && carried.carries() != Carries::Numbers {
                    refuse!(
                        "it needs numbers, but {wire:?} is {carried}; wire a random node, a label, a statistic or SampleInfo"
                    );
                }
                Ok(Expr::Wire(port, carried.fixed_shape()))
            }
            (Value::List(items), _) => list(self.each(items, kind, key)?),
            (&Value::Bool(flag), Kind::Bool) => constant(f64::from(flag)),
            (&Value::Int(number @ 0..=1), Kind::Bool)
            | (&Value::Int(number), Kind::Int | Kind::Float) => constant(Numbers::exact(number)?),
            (Value::Text(text), Kind::Int | Kind::Float)
                if let Ok(number) = text.trim().parse::<f64>()
                    && (kind == Kind::Float || number.fract() == 0.0) =>
            {
                constant(text.trim().parse().map_or(Ok(number), Numbers::exact)?)
            }
            (_, Kind::Bool) => refuse!("expected true or false, not {value}"),
            (&Value::Float(number), _) if kind == Kind::Float || number.fract() == 0.0 => {
                constant(number)
            }
            (_, Kind::Int) => refuse!("expected a whole number, not {value}"),
            _ => refuse!("expected a number, not {value}"),
        }
    }

    fn each(&mut self, values: &'a [Value], kind: Kind, key: Key) -> Result<Vec<Expr>, BindError> {
        (0..).zip(values).map(|(index, value)| self.expr(value, kind, key.index(index))).collect()
    }

    fn draw(
        &mut self,
        name: &str,
        params: &'a [Value],
        kind: Kind,
        key: Key,
    ) -> Result<Expr, BindError> {
        let Some(schema) = DRAWS.iter().find(|draw| draw.name == name) else {
            let known = DRAWS.iter().map(|draw| draw.name).chain(["From", "Var"]);
            refuse!("there is no draw `{name}`{}", suggestion(name, known));
        };
        if params.len() != schema.params.len() {
            refuse!("write it as {name}({})", schema.params.join(", "));
        }
        let distribution = match (name, self.look_up(&params[0])?) {
            ("Choice", Value::List(options)) if !options.is_empty() => {
                return Ok(Expr::Choice(self.each(options, kind, key)?, key));
            }
            ("Choice", _) => {
                refuse!("Choice takes a list of at least one item, as in Choice([1, 2])")
            }
            ("Schedule", steps) => return self.schedule(steps, kind, key),
            ("PerBatch", draw) if draw.walk().any(|value| matches!(value, Value::Wire(_))) => {
                refuse!("PerBatch can't hold a wire, whose value differs from sample to sample")
            }
            ("PerBatch", draw) => return Ok(Expr::PerBatch(Box::new(self.expr(draw, kind, key)?))),
            _ if matches!(kind, Kind::Choice(_)) => {
                refuse!("{name} draws numbers; use Choice([..]) for names")
            }
            ("Uniform", _) => Distribution::Uniform,
            ("Integer", _) => Distribution::Integer,
            ("Normal", _) => Distribution::Normal,
            ("Beta", _) => Distribution::Beta,
            _ => Distribution::Coin,
        };
        let params = self.each(params, Kind::Float, key)?;
        if params.iter().flat_map(Expr::shapes).any(|shape| count(&shape) != 1) {
            refuse!("{name} takes single numbers, not lists");
        }
        if let Some(values) = params.iter().map(single).collect::<Option<Vec<f64>>>() {
            distribution.validate([values[0], values.get(1).copied().unwrap_or_default()])?;
        }
        Ok(Expr::Draw(distribution, params, key))
    }

    fn schedule(&mut self, steps: &'a Value, kind: Kind, key: Key) -> Result<Expr, BindError> {
        const FORM: &str = "Schedule takes [epoch, value] steps with rising epochs, as in Schedule([[0, 1], [90, 0]])";
        let mut bound: Vec<(f64, Expr)> = Vec::new();
        let Value::List(steps) = steps else { refuse!("{FORM}") };
        for step in steps {
            let (Value::List(_), [epoch, value]) = (step, step.children()) else {
                refuse!("{FORM}")
            };
            let epoch = single(&self.expr(epoch, Kind::Int, key)?);
            match epoch.filter(|&epoch| bound.last().is_none_or(|&(before, _)| before < epoch)) {
                Some(epoch) => bound.push((epoch, self.expr(value, kind, key)?)),
                None => refuse!("{FORM}"),
            }
        }
        if bound.is_empty() {
            refuse!("{FORM}");
        }
        Ok(Expr::Schedule(bound))
    }

    /// Checks the argument's shape and range, as far as they are known before the run.
    fn conform(&self, mut expr: Expr) -> Result<Expr, BindError> {
        let param = self.param;
        if let Expr::Constant(numbers) = &mut expr {
            numbers.conform(param)?;
            return Ok(expr);
        }
        expr.shapes().iter().try_for_each(|shape| conform_shape(shape, param.arity))?;
        for extreme in expr.extremes() {
            let reached = Numbers::scalar(extreme).conform(&Param {
                arity: Arity::One,
                is_odd: false,
                ..*param
            });
            reached.map_err(|error| error.about("it can draw a value out of range"))?;
        }
        Ok(expr)
    }
}

fn single(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Constant(numbers) if numbers.values.len() == 1 => Some(numbers.values[0]),
        _ => None,
    }
}

/// A list, folded to a constant if its items are.
fn list(items: Vec<Expr>) -> Result<Expr, BindError> {
    let constant = |item: &Expr| match item {
        Expr::Constant(numbers) => Some(Ok(numbers.clone())),
        _ => None,
    };
    if let Some(constants) = items.iter().map(constant).collect::<Option<Vec<_>>>() {
        return Ok(Expr::Constant(Numbers::stack(constants.into_iter())?));
    }
    // Stacking only the shapes finds a ragged list now rather than in the run.
    let shapes = items.iter().filter_map(|item| item.shapes().pop());
    Numbers::stack(shapes.map(|shape| Ok(Numbers { shape, ..Numbers::default() })))?;
    Ok(Expr::List(items))
}
