//! A graph to RON text: one line a node and one a position, so that an edit is a small diff.

use super::{CanvasLayout, FORMAT_VERSION, Graph, Node, Remark, UNNAMED, Value};
use indexmap::IndexMap;
use std::fmt::{self, Display, Formatter};

/// Rust's escapes are RON's.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// Source code as a raw string, in which it reads and diffs as code.
fn as_lines(value: &Value) -> Option<String> {
    let Value::Text(text) = value else { return None };
    let is_plain = text.chars().all(|c| !c.is_control() || c == '\n' || c == '\t');
    let fence =
        (1..=8).map(|len| "#".repeat(len)).find(|fence| !text.contains(&format!("\"{fence}")));
    fence
        .filter(|_| is_plain && text.contains('\n'))
        .map(|fence| format!("r{fence}\"{text}\"{fence}"))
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
            Self::Foreign(parts) => parts.iter().try_for_each(|part| part.fmt(f)),
        }
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let arguments = self.arguments.iter().map(|(name, value)| match name.as_str() {
            UNNAMED => value.to_string(),
            _ => format!("{name}: {}", as_lines(value).unwrap_or_else(|| value.to_string())),
        });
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
        if self.layout != CanvasLayout::default() {
            write_layout(f, &self.layout)?;
        }
        writeln!(f, ")")
    }
}

fn write_layout(f: &mut Formatter<'_>, layout: &CanvasLayout) -> fmt::Result {
    let pair = |[x, y]: &[f32; 2]| format!("({x}, {y})");
    let remark = |Remark { text, position, size, color }: &Remark| {
        let (text, position, size) = (Quoted(text), pair(position), pair(size));
        format!("(text: {text}, position: {position}, size: {size}, color: {color})")
    };
    writeln!(f, "    layout: (")?;
    write_map(f, "        ", "positions", &layout.positions, pair)?;
    for (field, remarks) in [("frames", &layout.frames), ("notes", &layout.notes)] {
        if !remarks.is_empty() {
            write_map(f, "        ", field, remarks, remark)?;
        }
    }
    writeln!(f, "    ),")
}
