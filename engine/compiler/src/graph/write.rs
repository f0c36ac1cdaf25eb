//! Writes a graph as RON, with one line per node and per position, so that an edit is a small diff.
//! Brackets that hold a comment get one line per item.

use super::comments::Comments;
use super::{CanvasLayout, CanvasNote, FORMAT_VERSION, GRAPH_ITEM, Graph, Node, UNNAMED, Value};
use indexmap::IndexMap;
use pasteup_ir::escape::is_unprintable;
use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};

/// A string in quotes. `Debug` escapes it validly for RON.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// Writes multi-line text as a raw string, so that source code stays readable and diffable.
fn as_lines(value: &Value) -> Option<String> {
    let Value::Text(text) = value else { return None };
    let is_plain = text.chars().all(|c| !is_unprintable(c) || c == '\n' || c == '\t');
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
            Self::Wire(wire) => write!(f, "From({})", Quoted(wire.as_str())),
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

/// An item of a graph, which may have comments.
struct Item<'a> {
    /// Its key among [`Comments::inner`], if it was read from a file.
    key: Option<String>,
    /// What comes before its value, such as `seed: `.
    label: String,
    body: Body<'a>,
}

enum Body<'a> {
    Text(String),
    Value(&'a Value),
    Node(&'a Node),
    /// A bracket that follows the label, and the items in it.
    Lines(char, Vec<Item<'a>>),
}

fn field<'a>(name: &str, body: Body<'a>) -> Item<'a> {
    Item { key: Some(name.to_owned()), label: format!("{name}: "), body }
}

fn map<'a, T>(
    name: &str,
    map: &'a IndexMap<String, T>,
    body: impl Fn(&'a T) -> Body<'a>,
) -> Item<'a> {
    let entry = |(key, value): (&String, &'a T)| Item {
        key: Some(key.clone()),
        label: format!("{}: ", Quoted(key)),
        body: body(value),
    };
    field(name, Body::Lines('{', map.iter().map(entry).collect()))
}

impl<'a> Body<'a> {
    /// `Ok` with the head, opening bracket and items, if the items take a line each. Otherwise
    /// `Err` with the whole body as text.
    fn broken(self, comments: &Comments) -> Result<(&'a str, char, Vec<Item<'a>>), String> {
        let by_position = |items: &'a [Value]| {
            let item = |(value, former): (&'a Value, Option<usize>)| Item {
                key: former.map(|at| at.to_string()),
                label: String::new(),
                body: Body::Value(value),
            };
            items.iter().zip(comments.former_positions(items)).map(item).collect()
        };
        let argument = |(name, value): (&String, &'a Value)| {
            field(name, as_lines(value).map_or(Body::Value(value), Body::Text))
        };
        match (self, comments.has_any_inside()) {
            (Self::Lines(bracket, items), _) => Ok(("", bracket, items)),
            (Self::Value(Value::List(items)), true) => Ok(("", '[', by_position(items))),
            (Self::Value(Value::Draw(name, items)), true) => Ok((name, '(', by_position(items))),
            (Self::Node(node), true) if !node.arguments.contains_key(UNNAMED) => {
                Ok((&node.operator, '(', node.arguments.iter().map(argument).collect()))
            }
            (Self::Text(text), _) => Err(text),
            (Self::Value(value), _) => Err(value.to_string()),
            (Self::Node(node), _) => Err(node.to_string()),
        }
    }
}

fn write_lines<'a>(
    f: &mut Formatter<'_>,
    indent: &str,
    comments: impl IntoIterator<Item = &'a String>,
) -> fmt::Result {
    let write = |line: &String| match line.as_str() {
        "" => writeln!(f),
        _ => writeln!(f, "{indent}{line}"),
    };
    comments.into_iter().try_for_each(write)
}

fn end_line(f: &mut Formatter<'_>, comments: &[String]) -> fmt::Result {
    comments.iter().try_for_each(|comment| write!(f, " {comment}"))?;
    writeln!(f)
}

/// The comments of a removed item, without their blank lines.
fn displaced(comments: Vec<&String>) -> impl Iterator<Item = &String> {
    comments.into_iter().filter(|comment| !comment.is_empty())
}

/// Writes an item's lines. `outer` has the comments of the brackets that it is in.
fn write_item(
    f: &mut Formatter<'_>,
    indent: &str,
    item: Item<'_>,
    outer: &Comments,
) -> fmt::Result {
    let (Item { key, label, body }, none) = (item, Comments::default());
    let comments = key.and_then(|key| outer.inner.get(&key)).unwrap_or(&none);
    write_lines(f, indent, &comments.above)?;
    match body.broken(comments) {
        Err(text) => {
            write_lines(f, indent, displaced(comments.inside()))?;
            write!(f, "{indent}{label}{text}")?;
        }
        Ok((head, bracket, items)) => {
            write!(f, "{indent}{label}{head}{bracket}")?;
            end_line(f, &comments.opening)?;
            let deeper = format!("{indent}    ");
            let kept: HashSet<_> = items.iter().filter_map(|item| item.key.clone()).collect();
            items.into_iter().try_for_each(|item| write_item(f, &deeper, item, comments))?;
            let removed = comments.inner.iter().filter(|(key, _)| !kept.contains(*key));
            write_lines(f, &deeper, removed.flat_map(|(_, own)| displaced(own.all())))?;
            write_lines(f, &deeper, &comments.closing)?;
            let closing = match bracket {
                '(' => ')',
                '[' => ']',
                _ => '}',
            };
            write!(f, "{indent}{closing}")?;
        }
    }
    f.write_str(if indent.is_empty() { "" } else { "," })?;
    end_line(f, &comments.behind)
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut fields = vec![
            field("version", Body::Text(FORMAT_VERSION.to_string())),
            field("seed", Body::Text(self.seed.to_string())),
            field("batch_size", Body::Text(self.batch_size.to_string())),
        ];
        if !self.variables.is_empty() {
            fields.push(map("variables", &self.variables, Body::Value));
        }
        fields.push(map("nodes", &self.nodes, Body::Node));
        fields.push(map("outputs", &self.outputs, |wire| {
            Body::Text(Quoted(wire.as_str()).to_string())
        }));
        if self.layout != CanvasLayout::default() {
            fields.push(layout(&self.layout));
        }
        let (key, body) = (Some(GRAPH_ITEM.to_owned()), Body::Lines('(', fields));
        write_item(f, "", Item { key, label: "Graph".to_owned(), body }, &self.comments)?;
        write_lines(f, "", &self.comments.closing)
    }
}

fn layout(layout: &CanvasLayout) -> Item<'_> {
    let pair = |[x, y]: &[f32; 2]| format!("({x}, {y})");
    let remark = |CanvasNote { text, position, size, color }: &CanvasNote| {
        let (text, position, size) = (Quoted(text), pair(position), pair(size));
        Body::Text(format!("(text: {text}, position: {position}, size: {size}, color: {color})"))
    };
    let mut fields = vec![map("positions", &layout.positions, |own| Body::Text(pair(own)))];
    for (name, remarks) in [("frames", &layout.frames), ("notes", &layout.sticky_notes)] {
        fields.extend((!remarks.is_empty()).then(|| map(name, remarks, remark)));
    }
    field("layout", Body::Lines('(', fields))
}
