//! RON text to a graph.
//!
//! `ron` splits the text one level at a time into borrowed pieces. Each piece is a slice of the
//! file, so its address gives its line and column.

mod canvas_positions;
mod comments;
pub(crate) mod count;
mod pieces;
mod placeholder;

use super::graph::source::Source;
use super::graph::{FORMAT_VERSION, GRAPH_ITEM, Graph, Node, PortRef, Value, too_deep};
use indexmap::IndexMap;
use pasteup_data::lenient::Whole;
use pasteup_ir::error::{Error, Place, suggestion};
use pieces::{Entries, Fields, Items, Piece};
use serde::de::Deserialize;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

const FIELDS: [&str; 7] =
    ["version", "seed", "batch_size", "variables", "nodes", "outputs", "layout"];

/// A parse error without its quoted line. Finding that is slow, and many errors are discarded while
/// trying alternative forms.
struct ParseError {
    message: String,
    span: Range<usize>,
}

type Result<T, E = ParseError> = std::result::Result<T, E>;

impl ParseError {
    fn quoted(self, name: &str, text: &str) -> Error {
        let source = Source::new(name, text.to_owned(), HashMap::new());
        Error::invalid(self.message + &source.quote(self.span))
    }
}

pub fn graph(text: &str, name: &str) -> Result<Graph, Error> {
    // RON ends a comment only at a line feed, and old Macs end a line with a carriage return alone.
    let lines =
        text.trim_start_matches('\u{feff}').split("\r\n").map(|own| own.replace('\r', "\n"));
    let text = Vec::from_iter(lines).join("\r\n");
    let mut reader = Reader { text: &text, ..Reader::default() };
    let graph = reader.graph().map_err(|mistake| mistake.quoted(name, &text))?;
    let Reader { spans, verbatim, .. } = reader;

    let mut comments = comments::of(&text, &verbatim.into_inner());
    for (name, value) in &graph.variables {
        comments
            .at(&[GRAPH_ITEM, "variables", name])
            .into_iter()
            .for_each(|own| own.remember(value));
    }
    for (id, node) in &graph.nodes {
        for (name, value) in &node.arguments {
            let argument = comments.at(&[GRAPH_ITEM, "nodes", id, name]);
            argument.into_iter().for_each(|own| own.remember(value));
        }
    }
    let source = Source::new(name, text, spans);
    Ok(Graph { source: Some(source.into()), comments: comments.into(), ..graph })
}

pub fn lone_value(text: &str) -> Result<Value, Error> {
    let reader = Reader { text, ..Reader::default() };
    let value = reader.parse(text).and_then(|Piece(piece)| reader.value(piece));
    value.map_err(|mistake| mistake.quoted("value", text))
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    spans: HashMap<Place, Range<usize>>,
    /// The ranges that placeholder nodes keep verbatim, comments included.
    verbatim: RefCell<Vec<Range<usize>>>,
}

impl<'a> Reader<'a> {
    fn graph(&mut self) -> Result<Graph> {
        if self.text.trim().is_empty() {
            return Err(self.error(self.text, "the file is empty; a graph starts with `Graph(`"));
        }
        let whole = self.parse::<Piece>(self.text)?.0;
        let (head, body) = split_call(whole);
        if !matches!(head, "Graph" | "") || !body.starts_with('(') {
            return Err(self.error(whole, "a graph starts with `Graph(`"));
        }
        let fields = self.fields(body)?;
        let required = |name: &str| {
            let found = fields.iter().find(|(field, _)| *field == name).map(|&(_, piece)| piece);
            found.ok_or_else(|| self.error(head, format!("the graph lacks its `{name}` field")))
        };
        // A later format may have fields that this one lacks, so the version goes first.
        let version = required("version")?;
        if self.whole_number("version", version).ok() != Some(FORMAT_VERSION) {
            let cause =
                format!("this pasteup reads graphs of version {FORMAT_VERSION}, not {version}");
            return Err(self.error(version, cause + "; a newer version needs a newer pasteup"));
        }
        self.reject_unknown(&fields, &FIELDS, "a graph")?;
        required("nodes").and(required("outputs"))?;

        let mut graph = Graph::default();
        for (field, piece) in fields {
            self.mark(Place::Field(field.to_owned()), piece);
            match field {
                "seed" => graph.seed = self.whole_number(field, piece)?,
                "batch_size" => graph.batch_size = self.whole_number(field, piece)?,
                "variables" => {
                    graph.variables = self.map(piece, "variable", |r, _, p| r.value(p))?
                }
                "nodes" => graph.nodes = self.map(piece, "node", Self::node)?,
                "outputs" => graph.outputs = self.map(piece, "output", Self::output)?,
                "layout" => graph.layout = self.layout(piece)?,
                _ => {}
            }
        }
        Ok(graph)
    }

    fn node(&mut self, id: &str, piece: &'a str) -> Result<Node> {
        let (operator, body) = split_call(piece);
        if operator.is_empty() {
            let cause =
                format!("node {id:?} must be an operator, such as Flip(input: From(\"photo\"))");
            return Err(self.error(piece, cause));
        }
        self.mark(Place::Node(id.to_owned()), operator);
        if let Some(node) = self.placeholder(operator, body) {
            return Ok(node);
        }
        let mut node = Node::new(operator);
        for (name, piece) in if body.is_empty() { Vec::new() } else { self.fields(body)? } {
            self.mark(Place::Argument(id.to_owned(), name.to_owned()), name);
            self.mark(Place::Value(id.to_owned(), name.to_owned()), piece);
            node.arguments.insert(name.to_owned(), self.value(piece)?);
        }
        Ok(node)
    }

    fn output(&mut self, name: &str, piece: &'a str) -> Result<PortRef> {
        self.mark(Place::Output(name.to_owned()), piece);
        match self.value(piece)? {
            Value::Text(wire) => Ok(wire.into()),
            Value::Wire(wire) => Ok(wire),
            _ => {
                Err(self.error(piece, format!("output {name:?} must be \"node\" or \"node.port\"")))
            }
        }
    }

    fn value(&self, piece: &'a str) -> Result<Value> {
        let values = |items: Vec<Piece<'a>>| {
            items.iter().map(|item| self.value(item.0)).collect::<Result<Vec<_>>>()
        };
        if piece.starts_with('[') {
            return values(self.parse(piece)?).map(Value::List);
        }
        if piece.ends_with('"') || piece.ends_with('#') {
            return self.parse(piece).map(Value::Text);
        }
        if piece.starts_with(['(', '{', '\'']) {
            let cause = "this is not a value; a list is written [1, 2], and a string \"like this\"";
            return Err(self.error(piece, cause));
        }
        match split_call(piece) {
            ("true" | "false", "") => Ok(Value::Bool(piece == "true")),
            ("" | "inf" | "NaN", _) => {
                self.parse(piece).map(Value::Int).or_else(|_| self.parse(piece).map(Value::Float))
            }
            (name, "") => Ok(Value::Name(name.to_owned())),
            (name, body) => {
                let by_position =
                    || format!("`{name}(..)` takes its values in order, without names");
                let Items(items) = self.parse(body).map_err(|_| self.error(body, by_position()))?;
                let items: Vec<Value> = values(items)?;
                match (name, items.as_slice()) {
                    ("From", [Value::Text(wire)]) => Ok(Value::wire(wire)),
                    ("Var", [Value::Text(variable)]) => Ok(Value::var(variable)),
                    ("From" | "Var", _) => Err(self.error(
                        piece,
                        format!("`{name}` takes one name in quotes: {name}(\"name\")"),
                    )),
                    _ => Ok(Value::Draw(name.to_owned(), items)),
                }
            }
        }
    }

    fn whole_number<T>(&self, field: &str, piece: &'a str) -> Result<T>
    where
        T: Deserialize<'a> + TryFrom<i64>,
    {
        let respelt = || T::try_from(self.parse::<Whole>(piece).ok()?.0).ok();
        let cause = || format!("`{field}` must be a whole number, and not negative");
        self.parse(piece).ok().or_else(respelt).ok_or_else(|| self.error(piece, cause()))
    }

    /// Parses a struct's body: `(name: value, ..)`.
    fn fields(&self, piece: &'a str) -> Result<Vec<(&'a str, &'a str)>> {
        let by_name = "arguments in brackets go by name here, as in (name: value)";
        let Fields(fields) = self.parse(piece).map_err(|_| self.error(piece, by_name))?;
        let mut seen = HashSet::new();
        match fields.iter().find(|(name, _)| !seen.insert(name.0)) {
            Some((name, _)) => {
                Err(self.error(name.0, format!("`{}` is given twice; remove one", name.0)))
            }
            None => Ok(fields.iter().map(|(name, piece)| (name.0, piece.0)).collect()),
        }
    }

    fn reject_unknown(
        &self,
        fields: &[(&'a str, &'a str)],
        known: &[&str],
        owner: &str,
    ) -> Result<()> {
        fields.iter().find(|(name, _)| !known.contains(name)).map_or(Ok(()), |(name, _)| {
            let hint = suggestion(name, known.iter().copied());
            Err(self.error(name, format!("{owner} has no field `{name}`{hint}")))
        })
    }

    /// Parses a map: `{"key": value, ..}`.
    fn map<T>(
        &mut self,
        piece: &'a str,
        what: &str,
        read: impl Fn(&mut Self, &str, &'a str) -> Result<T>,
    ) -> Result<IndexMap<String, T>> {
        let in_braces = || format!("{what}s are listed in braces, as in {{\"name\": ..}}");
        let Entries(entries) = self.parse(piece).map_err(|_| self.error(piece, in_braces()))?;
        let mut map = IndexMap::new();
        for (Piece(key), Piece(piece)) in entries {
            let in_quotes = || format!("the name of each {what} goes in quotes");
            let name: String = self.parse(key).map_err(|_| self.error(key, in_quotes()))?;
            if map.contains_key(&name) {
                return Err(self.error(key, format!("two {what}s are called {name:?}; rename one")));
            }
            let value = read(self, &name, piece)?;
            map.insert(name, value);
        }
        Ok(map)
    }

    fn parse<T: Deserialize<'a>>(&self, piece: &'a str) -> Result<T> {
        ron::from_str(piece).map_err(|error| {
            let ron::error::Position { line, col } = error.span.end;
            let line_start: usize =
                piece.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
            let rest = &piece[line_start..];
            let at =
                rest.char_indices().nth(col.saturating_sub(1)).map_or(rest.len(), |(at, _)| at);
            let cause = match error.code {
                ron::Error::ExceededRecursionLimit => too_deep(),
                code => format!("this is not valid RON: {code}"),
            };
            self.error(&rest[at..at], cause)
        })
    }

    fn span(&self, piece: &str) -> Range<usize> {
        let start = piece.as_ptr().addr().saturating_sub(self.text.as_ptr().addr());
        start..start + piece.len()
    }

    fn mark(&mut self, place: Place, piece: &str) {
        self.spans.insert(place, self.span(piece));
    }

    fn error(&self, piece: &str, message: impl Into<String>) -> ParseError {
        ParseError { message: message.into(), span: self.span(piece) }
    }
}

/// Splits `Name(..)` after the name. Either part may be empty.
fn split_call(piece: &str) -> (&str, &str) {
    let is_name = piece.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let end = piece.find(|c: char| !(c.is_alphanumeric() || c == '_')).unwrap_or(piece.len());
    let (name, body) = piece.split_at(if is_name { end } else { 0 });
    (name, body.trim_start())
}

impl Graph {
    /// Parses a graph whose messages call it `name`.
    pub fn parse_named(text: &str, name: &str) -> Result<Self, Error> {
        graph(text, name)
    }
}

impl std::str::FromStr for Graph {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse_named(text, "graph")
    }
}

impl std::str::FromStr for Value {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        lone_value(text)
    }
}
