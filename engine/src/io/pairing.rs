//! Files go together when their relative paths are the same but for the suffix.

use super::dataset::{Dataset, Entry, Flaw};
use crate::error::{Result, fail};
use std::collections::HashMap;
use std::path::Path;

/// For each entry, the index of its partner among `others`, which lie under `root`.
pub fn pair(entries: &[Entry], others: &[Entry], root: &Path) -> Result<Vec<usize>> {
    partners(entries, others, root).into_iter().collect()
}

/// The same, but an entry that has no single partner is spoiled.
pub fn pair_or_spoil(dataset: &mut Dataset, others: &[Entry], root: &Path) -> Vec<Option<usize>> {
    let partners = partners(&dataset.entries, others, root);
    let take = |(entry, partner): (&mut Entry, Result<usize>)| {
        entry.is_spoiled |= partner.is_err();
        let flaw = |error| Flaw::new(dataset.root.join(&entry.path), error);
        partner.map_err(|error| dataset.flaws.push(flaw(error))).ok()
    };
    dataset.entries.iter_mut().zip(partners).map(take).collect()
}

fn partners(entries: &[Entry], others: &[Entry], root: &Path) -> Vec<Result<usize>> {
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
