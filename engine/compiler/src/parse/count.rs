//! Counting a file's nodes without parsing them, which is many times faster.

use super::comments::token_len;

/// The number of entries in the graph's `nodes`. For invalid RON it means nothing.
pub fn nodes(text: &str) -> usize {
    let (mut rest, mut depth, mut is_in_nodes, mut count) = (text.trim_start(), 0_isize, false, 0);
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_len(rest));
        match (token, depth) {
            ("(" | "[" | "{", _) => depth += 1,
            (")" | "]" | "}", _) => depth -= 1,
            ("nodes" | ",", 1) => is_in_nodes = token == "nodes",
            (":", 2) if is_in_nodes => count += 1,
            _ => {}
        }
        rest = after.trim_start();
    }
    count
}
