//! Arguments after checking: variables replaced, wires resolved, names turned into numbers.

mod draw;
mod expr;
mod numbers;
mod probes;

pub use draw::{Draw, DrawForm, DrawLog, Draws, Forced, format_number};
pub use expr::{Distribution, Expr, RngCounter};
pub use numbers::{Numbers, conform_shape, in_order};
pub use probes::Probing;

use crate::schema::{Kind, MAIN_INPUTS, Param};
use std::path::{Path, PathBuf};

/// The index of a port among those of all checked nodes.
pub type PortId = usize;

#[derive(Clone, Debug)]
pub enum Argument {
    Inputs(Vec<PortId>),
    Path(PathBuf),
    Paths(Vec<PathBuf>),
    Text(String),
    Texts(Vec<String>),
    /// Numbers, flags and choices. A choice is stored as its index among the names.
    Numbers(Expr),
}

#[derive(Clone, Debug)]
pub struct Bound {
    pub param: &'static Param,
    pub argument: Argument,
    /// Whether the graph sets it, rather than the default.
    pub given: bool,
}

/// A node's arguments, defaults included.
#[derive(Clone, Debug, Default)]
pub struct Arguments(pub Vec<Bound>);

impl Arguments {
    pub fn get(&self, name: &str) -> Option<&Bound> {
        self.0.iter().find(|bound| bound.param.name == name)
    }

    pub fn given(&self, name: &str) -> bool {
        self.get(name).is_some_and(|bound| bound.given)
    }

    pub fn inputs(&self, name: &str) -> &[PortId] {
        match self.get(name).map(|bound| &bound.argument) {
            Some(Argument::Inputs(ports)) => ports,
            _ => &[],
        }
    }

    /// The wire that a sample passes through on when the node leaves it alone.
    pub fn main_input(&self) -> Option<PortId> {
        let first = |name| self.inputs(name).first().copied();
        MAIN_INPUTS.into_iter().find_map(first)
    }

    /// The ports that the node's pixels or files come from.
    pub fn all_inputs(&self) -> impl Iterator<Item = PortId> {
        self.0.iter().flat_map(|bound| self.inputs(bound.param.name)).copied()
    }

    /// The ports that numeric arguments come from.
    pub fn wires(&self) -> impl Iterator<Item = PortId> {
        self.0.iter().filter_map(|bound| self.expr(bound.param.name)).flat_map(Expr::wires)
    }

    pub fn path(&self, name: &str) -> Option<&Path> {
        match &self.get(name)?.argument {
            Argument::Path(path) => Some(path),
            _ => None,
        }
    }

    pub fn paths(&self, name: &str) -> &[PathBuf] {
        match self.get(name).map(|bound| &bound.argument) {
            Some(Argument::Paths(paths)) => paths,
            _ => &[],
        }
    }

    /// A list of strings, or a single one as a list.
    pub fn texts(&self, name: &str) -> &[String] {
        match self.get(name).map(|bound| &bound.argument) {
            Some(Argument::Texts(texts)) => texts,
            Some(Argument::Text(text)) => std::slice::from_ref(text),
            _ => &[],
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        match &self.get(name)?.argument {
            Argument::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        match &self.get(name)?.argument {
            Argument::Numbers(expr) => Some(expr),
            _ => None,
        }
    }

    /// An argument's values, if they are the same for all samples.
    pub fn constant(&self, name: &str) -> Option<&[f64]> {
        match self.expr(name)? {
            Expr::Constant(numbers) => Some(&numbers.values),
            _ => None,
        }
    }

    /// Whether a flag is on for all samples.
    pub fn is_true(&self, name: &str) -> bool {
        self.constant(name) == Some(&[1.0])
    }

    /// Whether `probability` may be below 1.
    pub fn skips_some(&self) -> bool {
        self.given("probability") && self.constant("probability") != Some(&[1.0])
    }

    /// The name that a choice has for all samples.
    pub fn constant_choice(&self, name: &str) -> Option<&'static str> {
        self.choice_at(name, *self.constant(name)?.first()?)
    }

    pub fn choice_at(&self, name: &str, index: f64) -> Option<&'static str> {
        match self.get(name)?.param.kind {
            Kind::Choice(names) | Kind::Text(names) => names.get(index as usize).copied(),
            _ => None,
        }
    }

    pub fn dtype(&self) -> Option<pasteup_ir::tensor::DType> {
        pasteup_ir::tensor::DType::from_name(self.constant_choice("dtype")?)
    }
}
