//! WGSL has one scope for a whole module, so pasteup's names get a prefix to avoid the user's.

use std::collections::HashSet;

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The text without its comments, and with `prefix` before each name that its module scope has.
pub fn prefixed(text: &str, prefix: &str) -> String {
    let lines = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    let text = lines.collect::<Vec<_>>().join("\n");
    let words: Vec<&str> = text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).collect();
    let declared = |pair: &[&str]| {
        ["fn", "const", "alias", "struct", "private", "read", "read_write"].contains(&pair[0])
    };
    let names: HashSet<&str> =
        words.windows(2).filter(|pair| declared(pair)).map(|pair| pair[1]).collect();
    let pieces = text.split_inclusive(|c| !is_in_word(c));
    let is_named = |piece: &str| names.contains(piece.trim_end_matches(|c| !is_in_word(c)));
    pieces.flat_map(|piece| [if is_named(piece) { prefix } else { "" }, piece]).collect()
}
