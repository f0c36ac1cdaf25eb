//! Recovers the comments that `ron` discards, and attaches each to its item.

use crate::graph::comments::Comments;
use std::mem::take;
use std::ops::Range;

/// Collects the comments of valid RON, except those that start in one of the sorted `verbatim`
/// ranges. The top-level value is item "0" of the result.
pub fn of(text: &str, verbatim: &[Range<usize>]) -> Comments {
    let (mut outer, mut level) = (Vec::new(), Level { is_on_new_line: true, ..Level::default() });
    let mut rest = if text.contains("//") || text.contains("/*") { text } else { "" };
    while let Some(start) = rest.find(|c: char| !c.is_whitespace()) {
        let (space, at) = (&rest[..start], text.len() - rest.len() + start);
        let (token, after) = rest[start..].split_at(token_len(&rest[start..]));
        rest = after;
        let line_breaks = space.matches('\n').count();
        level.is_on_new_line |= line_breaks > 0;
        if token.starts_with('/') {
            let range = verbatim.get(verbatim.partition_point(|range| range.end <= at));
            if !range.is_some_and(|range| range.contains(&at)) {
                let next = rest.trim_start_matches([' ', '\t', '\r']);
                let ends_line = next.is_empty() || next.starts_with(['\n', ')', ']', '}', '/']);
                level.comment(
                    token.replace("\r\n", "\n").trim_end().into(),
                    line_breaks,
                    ends_line,
                );
            }
            continue;
        }
        match token {
            "," => level.has_comma = true,
            ")" | "]" | "}" => {
                let closed = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                let Comments { opening, inner, closing, .. } = closed.finish();
                level.item.opening.extend(opening);
                level.item.inner.extend(inner);
                level.item.closing.extend(closing);
            }
            _ => level.token(token, line_breaks),
        }
        level.is_on_new_line = false;
        if matches!(token, "(" | "[" | "{") {
            outer.push(take(&mut level));
        }
    }
    level.finish()
}

/// The scanner's state for one level of brackets.
#[derive(Default)]
struct Level<'a> {
    done: Comments,
    /// How many items have begun.
    count: usize,
    /// The latest item's comments, its first token, and whether that is its name.
    item: Comments,
    first: &'a str,
    is_named: bool,
    has_comma: bool,
    /// Whether a line has ended since the last token that is no comment.
    is_on_new_line: bool,
    /// Comments that will go above the next token's item.
    waiting: Vec<String>,
}

impl<'a> Level<'a> {
    fn comment(&mut self, comment: String, line_breaks: usize, ends_line: bool) {
        let is_in_item = self.count > 0 && !self.has_comma;
        let line = if self.count == 0 { &mut self.done.opening } else { &mut self.item.behind };
        let has_room = !line.last().is_some_and(|last| last.starts_with("//"));
        if !self.is_on_new_line && (ends_line || is_in_item) && has_room && self.waiting.is_empty()
        {
            line.push(comment);
        } else {
            let has_gap = line_breaks > 1 && (self.has_comma || !self.waiting.is_empty());
            self.waiting.extend(has_gap.then(String::new).into_iter().chain([comment]));
        }
    }

    fn token(&mut self, token: &'a str, line_breaks: usize) {
        if self.count == 0 || self.has_comma {
            self.end_item();
            (self.count, self.first) = (self.count + 1, token);
            (self.is_named, self.has_comma) = (false, false);
            self.waiting.extend((line_breaks > 1 && !self.waiting.is_empty()).then(String::new));
        }
        self.is_named |= token == ":";
        self.item.above.append(&mut self.waiting);
    }

    fn end_item(&mut self) {
        if !self.item.is_empty() {
            let key = match self.is_named {
                true => ron::from_str(self.first).unwrap_or_else(|_| self.first.to_owned()),
                false => (self.count - 1).to_string(),
            };
            self.done.inner.insert(key, take(&mut self.item));
        }
    }

    fn finish(mut self) -> Comments {
        self.end_item();
        Comments { closing: self.waiting, ..self.done }
    }
}

/// The length of the comment, string, word or sign that `text` starts with.
pub(super) fn token_len(text: &str) -> usize {
    let unprefixed = text.strip_prefix("br").or(text.strip_prefix('r')).unwrap_or("");
    let body = unprefixed.trim_start_matches('#');
    let end = if let Some(inside) = body.strip_prefix('"') {
        let fence = format!("\"{}", &unprefixed[..unprefixed.len() - body.len()]);
        inside.find(&fence).map(|at| text.len() - inside.len() + at + fence.len())
    } else if text.starts_with("//") {
        text.find('\n')
    } else if text.starts_with("/*") {
        block_comment_len(text.as_bytes())
    } else if let [quote @ (b'"' | b'\''), inside @ ..] = text.as_bytes() {
        let mut is_escaped = false;
        let closes = |byte: &u8| {
            let closes = byte == quote && !is_escaped;
            is_escaped = *byte == b'\\' && !is_escaped;
            closes
        };
        inside.iter().position(closes).map(|at| at + 2)
    } else {
        let end = text.find(|c: char| !(c.is_alphanumeric() || c == '_'));
        end.map(|end| text.ceil_char_boundary(end.max(1)))
    };
    end.unwrap_or(text.len())
}

/// RON's block comments nest.
fn block_comment_len(text: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (0, 0);
    loop {
        match text.get(at..at + 2)? {
            b"/*" => (depth, at) = (depth + 1, at + 2),
            b"*/" if depth == 1 => return Some(at + 2),
            b"*/" => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}
