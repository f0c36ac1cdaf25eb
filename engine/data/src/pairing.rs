//! Pairs the files of two folders whose relative paths match apart from the suffix.

use super::dataset::{Dataset, Entry};
use super::labels::LabelError;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::Escape;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// What an image's partner is called.
#[derive(Clone, Copy)]
pub enum Naming<'a> {
    Same,
    /// Like `Same`, but error messages suggest `mask_name`.
    Mask,
    /// The end of the image's stem, and what replaces it.
    MaskName {
        image: &'a str,
        mask: &'a str,
    },
}

impl Naming<'_> {
    /// `None` if the image's stem lacks the end to replace.
    pub fn partner_stem(self, entry: &Entry) -> Option<PathBuf> {
        let stem = entry.stem();
        let Self::MaskName { image, mask } = self else { return Some(stem) };
        let start = stem.file_name()?.to_str()?.strip_suffix(image)?;
        Some(stem.with_file_name(format!("{start}{mask}")))
    }

    fn way_out(self) -> &'static str {
        match self {
            Self::Same => "add it, or remove the image",
            Self::Mask | Self::MaskName { .. } => {
                "add it, remove the image, or say how masks are named in `mask_name`"
            }
        }
    }
}

/// For each entry, the index of its partner among `others`, which lie under `root`.
pub fn pair(entries: &[Entry], others: &[Entry], root: &Path) -> Result<Vec<usize>> {
    partners(entries, others, root, Naming::Same).into_iter().collect()
}

/// Like [`pair`], but marks an entry invalid, instead of failing, if it has no unique partner.
pub fn pair_or_invalidate(
    dataset: &mut Dataset,
    others: &[Entry],
    root: &Path,
    naming: Naming<'_>,
) -> Vec<Option<usize>> {
    let partners = partners(&dataset.entries, others, root, naming);
    let take = |(entry, partner): (&mut Entry, Result<usize>)| {
        entry.is_invalid |= partner.is_err();
        let label_error = |error| LabelError::new(dataset.root.join(&entry.path), error);
        partner.map_err(|error| dataset.label_errors.push(label_error(error))).ok()
    };
    dataset.entries.iter_mut().zip(partners).map(take).collect()
}

fn partners(
    entries: &[Entry],
    others: &[Entry],
    root: &Path,
    naming: Naming<'_>,
) -> Vec<Result<usize>> {
    let mut by_stem: HashMap<_, Vec<(usize, &Path)>> = HashMap::new();
    for (index, other) in others.iter().enumerate() {
        by_stem.entry(other.stem()).or_default().push((index, &other.path));
    }
    let partner = |entry: &Entry| {
        let name = entry.path.escaped();
        let Some(stem) = naming.partner_stem(entry) else {
            fail!(
                "the stem of {name} doesn't end as `mask_name` says; fix that, or remove the image"
            )
        };
        match by_stem.get(&stem).map(Vec::as_slice) {
            Some(&[(index, _)]) => Ok(index),
            Some([(_, first), (_, second), ..]) => fail!(
                "{name} has two partners in {}, {} and {}; remove one",
                root.escaped(),
                first.escaped(),
                second.escaped()
            ),
            _ => {
                fail!("{name} has no partner {}.*; {}", root.join(stem).escaped(), naming.way_out())
            }
        }
    };
    entries.iter().map(partner).collect()
}
