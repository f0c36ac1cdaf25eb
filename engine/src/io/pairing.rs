//! Files go together when their relative paths are the same but for the suffix.

use super::Entry;
use crate::error::{Result, fail};
use std::collections::HashMap;
use std::path::Path;

/// For each entry, the index of its partner among `others`, which lie under `root`.
pub fn pair(entries: &[Entry], others: &[Entry], root: &Path) -> Result<Vec<usize>> {
    partners(entries, others, root).into_iter().collect()
}

/// The same, with an outcome for each entry.
pub fn partners(entries: &[Entry], others: &[Entry], root: &Path) -> Vec<Result<usize>> {
    let mut by_stem: HashMap<_, Vec<(usize, &Path)>> = HashMap::new();
    for (index, other) in others.iter().enumerate() {
        by_stem.entry(other.stem()).or_default().push((index, &other.path));
    }
    let partner = |entry: &Entry| {
        let stem = entry.stem();
        match by_stem.get(&stem).map(Vec::as_slice) {
            Some(&[(index, _)]) => Ok(index),
            Some([(_, first), (_, second), ..]) => {
                fail!(
                    "{} has two partners in {}, {} and {}; remove one",
                    entry.source(),
                    root.display(),
                    first.display(),
                    second.display()
                )
            }
            _ => fail!(
                "{} has no partner {}.*; add it, or remove the image",
                entry.source(),
                root.join(stem).display()
            ),
        }
    };
    entries.iter().map(partner).collect()
}
