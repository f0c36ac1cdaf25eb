//! A graph's source text, kept for quoting in error messages.

use pasteup_ir::error::Place;
use pasteup_ir::escape::is_unprintable;
use std::collections::HashMap;
use std::ops::Range;

/// How many characters of a long line are shown on each side of a mistake.
const CONTEXT: usize = 48;

#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    spans: HashMap<Place, Range<usize>>,
    /// Where each line but the first starts.
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(name: &str, text: String, spans: HashMap<Place, Range<usize>>) -> Self {
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        Self { name: name.to_owned(), text, spans, line_starts }
    }

    /// Quotes a place, or its node if the place is an argument that the file leaves out.
    pub fn quote_place(&self, place: &Place) -> Option<String> {
        let node = || self.spans.get(&Place::Node(place.node()?.to_owned()));
        self.spans.get(place).or_else(node).map(|span| self.quote(span.clone()))
    }

    /// The lines that follow a message: `name:line:column`, then the text with `span` underlined.
    pub fn quote(&self, span: Range<usize>) -> String {
        let (before, after) = self.text.split_at_checked(span.start).unwrap_or((&self.text, ""));
        let earlier =
            &self.line_starts[..self.line_starts.partition_point(|&at| at <= before.len())];
        let left = &before[earlier.last().copied().unwrap_or(0)..];
        let (line, column) = (earlier.len() + 1, left.chars().count() + 1);
        let right = after[..after.floor_char_boundary(16 * CONTEXT)].lines().next().unwrap_or("");
        let marked =
            right.char_indices().take_while(|&(at, _)| at < span.len()).count().clamp(1, CONTEXT);

        let visible = |c: char| if is_unprintable(c) { ' ' } else { c };
        let start = left.char_indices().nth_back(CONTEXT - 1).map_or(0, |(at, _)| at);
        let mut shown: String = if start > 0 { "…".into() } else { String::new() };
        shown.extend(left[start..].chars().map(visible));
        let underline = " ".repeat(shown.chars().count()) + &"^".repeat(marked);
        shown.extend(right.chars().take(marked + CONTEXT).map(visible));
        if right.chars().nth(marked + CONTEXT).is_some() {
            shown.push('…');
        }
        format!("\n  --> {}:{line}:{column}\n   | {shown}\n   | {underline}", self.name)
    }
}
