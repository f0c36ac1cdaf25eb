//! The text that a graph came from, kept to point at mistakes.

use crate::error::Place;
use std::collections::HashMap;
use std::ops::Range;

/// How many characters of a long line are shown on each side of a mistake.
const CONTEXT: usize = 48;

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    pub spans: HashMap<Place, Range<usize>>,
}

impl Source {
    /// Quotes a place, or its node if the place is an argument that the file leaves out.
    pub fn quote_place(&self, place: &Place) -> Option<String> {
        let node = || self.spans.get(&Place::Node(place.node()?.to_owned()));
        self.spans.get(place).or_else(node).map(|span| quote(&self.name, &self.text, span.clone()))
    }
}

/// The lines that follow a message: `name:line:column`, then the text with `span` underlined.
pub fn quote(name: &str, text: &str, span: Range<usize>) -> String {
    let (before, after) = text.split_at_checked(span.start).unwrap_or((text, ""));
    let line = 1 + before.matches('\n').count();
    let visible = |c: char| if c.is_control() { ' ' } else { c };
    let left: Vec<char> = before.rsplit('\n').next().unwrap_or("").chars().map(visible).collect();
    let right = after.lines().next().unwrap_or("");
    let marked =
        right.char_indices().take_while(|&(at, _)| at < span.len()).count().clamp(1, CONTEXT);

    let skipped = left.len().saturating_sub(CONTEXT);
    let mut shown: String = if skipped > 0 { "…".into() } else { String::new() };
    shown.extend(&left[skipped..]);
    let underline = " ".repeat(shown.chars().count()) + &"^".repeat(marked);
    shown.extend(right.chars().take(marked + CONTEXT).map(visible));
    if right.chars().nth(marked + CONTEXT).is_some() {
        shown.push('…');
    }
    format!("\n  --> {name}:{line}:{}\n   | {shown}\n   | {underline}", left.len() + 1)
}
