//! A graph to RON text: one line a node and one a position, so that an edit is a small diff.

use super::{FORMAT_VERSION, Graph, Node, Value};
use indexmap::IndexMap;
use std::fmt::{self, Display, Formatter};

/// Rust's escapes are RON's.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

fn with_commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => Quoted(text).fmt(f),
            Self::Name(name) => f.write_str(name),
            Self::List(items) => write!(f, "[{}]", with_commas(items)),
            Self::Var(name) => write!(f, "Var({})", Quoted(name)),
            Self::Wire(wire) => write!(f, "From({})", Quoted(wire)),
            Self::Draw(name, items) => write!(f, "{name}({})", with_commas(items)),
        }
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let arguments = self.arguments.iter().map(|(name, value)| format!("{name}: {value}"));
        write!(f, "{}({})", self.operator, with_commas(arguments))
    }
}

fn write_map<T>(
    f: &mut Formatter<'_>,
    indent: &str,
    field: &str,
    map: &IndexMap<String, T>,
    show: impl Fn(&T) -> String,
) -> fmt::Result {
    writeln!(f, "{indent}{field}: {{")?;
    for (key, value) in map {
        writeln!(f, "{indent}    {}: {},", Quoted(key), show(value))?;
    }
    writeln!(f, "{indent}}},")
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "Graph(\n    version: {FORMAT_VERSION},")?;
        writeln!(f, "    seed: {},\n    batch_size: {},", self.seed, self.batch_size)?;
        if !self.variables.is_empty() {
            write_map(f, "    ", "variables", &self.variables, Value::to_string)?;
        }
        write_map(f, "    ", "nodes", &self.nodes, Node::to_string)?;
        write_map(f, "    ", "outputs", &self.outputs, |wire| Quoted(wire).to_string())?;
        if !self.layout.positions.is_empty() {
            writeln!(f, "    layout: (")?;
            write_map(f, "        ", "positions", &self.layout.positions, |[x, y]| {
                format!("({x}, {y})")
            })?;
            writeln!(f, "    ),")?;
        }
        writeln!(f, ")")
    }
}
