//! Placeholder nodes for unknown operators. Their arguments are kept verbatim, to be saved again.

use super::pieces::{Entries, Fields, Items, Piece};
use super::{Reader, split_call};
use crate::graph::{Node, UNNAMED, Value};
use crate::ops;

impl<'a> Reader<'a> {
    /// Parses a node of an unknown operator. `None` for a known one, whose arguments must parse
    /// normally.
    pub(super) fn placeholder(&self, operator: &str, body: &'a str) -> Option<Node> {
        if ops::schema(operator).is_some() || operator == ops::FEED.schema.name {
            return None;
        }
        let inside = body.strip_prefix('(')?.strip_suffix(')')?;
        let is_plain = |&(name, _): &(&str, &str)| split_call(name).0 == name;
        let node = Node::new(operator);
        Some(match self.fields(body).ok().filter(|fields| fields.iter().all(is_plain)) {
            Some(fields) => fields
                .into_iter()
                .fold(node, |node, (name, piece)| node.with(name, self.kept(piece))),
            None => node.with(UNNAMED, self.foreign(inside, body)),
        })
    }

    /// Parses an argument as an ordinary value if that round-trips, and otherwise keeps it
    /// verbatim.
    fn kept(&self, piece: &'a str) -> Value {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let ordinary = self.value(piece).ok();
        let ordinary = ordinary.filter(|value| squeezed(&value.to_string()) == squeezed(piece));
        ordinary.unwrap_or_else(|| self.foreign(piece, piece))
    }

    /// Keeps `text` verbatim, but splits out the wires and variables in `piece` so that renames
    /// reach them.
    fn foreign(&self, text: &'a str, piece: &'a str) -> Value {
        let between = |from: usize, to: usize| {
            self.verbatim.borrow_mut().push(from..to);
            Value::name(self.text.get(from..to).unwrap_or(""))
        };
        let (mut parts, mut pending, mut done) = (Vec::new(), vec![piece], self.span(text).start);
        while let Some(piece) = pending.pop() {
            let is_reference = matches!(split_call(piece).0, "From" | "Var");
            match is_reference.then(|| self.value(piece)) {
                Some(Ok(reference @ (Value::Wire(_) | Value::Var(_)))) => {
                    parts.extend([between(done, self.span(piece).start), reference]);
                    done = self.span(piece).end;
                }
                _ => pending.extend(inner_pieces(piece).into_iter().rev().map(|inner| inner.0)),
            }
        }
        parts.push(between(done, self.span(text).end));
        Value::Foreign(parts)
    }
}

/// What a list, a map, a struct or a tuple holds.
fn inner_pieces(piece: &str) -> Vec<Piece<'_>> {
    let body = split_call(piece).1;
    let pieces = match body.chars().next() {
        Some('[') => ron::from_str(body),
        Some('{') => ron::from_str(body)
            .map(|Entries(entries)| entries.into_iter().flat_map(<[_; 2]>::from).collect()),
        Some('(') => ron::from_str(body)
            .map(|Fields(fields)| fields.into_iter().map(|(_, value)| value).collect())
            .or_else(|_| ron::from_str(body).map(|Items(items)| items)),
        _ => return Vec::new(),
    };
    pieces.unwrap_or_default()
}
