//! Whether a run's files are all there and undamaged, so that `--resume` may build on them.

use super::atomic::Lines;
use super::claim::{sample_number, visible_entries};
use super::manifest::{self, Written, name_of};
use crate::out_folder::checksum::Checksum;
use crate::output::INDEX;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use rayon::prelude::*;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Refuses a run that lacks a sample of its index in one of its `inner` folders, or in which such a
/// file, or the finished `label_file`, is damaged. The samples from `rewritten_from` on may be.
pub fn check(
    folder: &Path,
    inner: &[String],
    label_file: Option<&str>,
    rewritten_from: u64,
) -> Result<()> {
    let mut indexed = 0;
    Lines::reopen(folder.join(INDEX), |_| {
        indexed += 1;
        true
    })?;
    let mut files = Vec::from_iter(label_file.map(PathBuf::from));
    files.retain(|file| folder.join(file).exists());
    // A stopped run's index is checked as it is reopened.
    files.extend((rewritten_from == u64::MAX).then(|| INDEX.into()));
    for name in inner {
        // A kill leaves files that the index doesn't list yet, so counting them all would hide a gap.
        let mut numbers = HashSet::new();
        for entry in visible_entries(&folder.join(name)).unwrap_or_default() {
            let file = Path::new(name).join(entry.file_name());
            if let Some(number) = sample_number(&file).filter(|&number| number < indexed) {
                numbers.insert(number);
                files.extend((number < rewritten_from).then_some(file));
            }
        }
        if (numbers.len() as u64) < indexed {
            return Err(has_lost_files(&folder.join(name)));
        }
    }
    let written = Written::from_iter(manifest::read(folder)?);
    match files.par_iter().find_first(|file| is_damaged(folder, file, &written)) {
        Some(file) => Err(Error::invalid(format!(
            "{} is not as the run wrote it, but changed or cut short, as after a loss of power; restore it, or delete {} and start again",
            folder.join(file).escaped(),
            folder.escaped()
        ))),
        None => Ok(()),
    }
}

/// A loss of power leaves a file short, or with blocks of zeros. Other changes to labels are the user's corrections.
fn is_damaged(folder: &Path, file: &Path, written: &Written) -> bool {
    let (name, Ok(bytes)) = (name_of(file), fs::read(folder.join(file))) else { return true };
    let is_binary = name.ends_with(".png") || name.ends_with(".npy");
    // A run of release 0.1 has no checksums. Neither binary format's signature starts with a zero.
    let Some(last) = written.last(&name) else {
        return if is_binary {
            bytes.first().is_none_or(|&first| first == 0)
        } else {
            bytes.contains(&0)
        };
    };
    let is_cut = (bytes.len() as u64) < last.len && (name == INDEX || !bytes.ends_with(b"\n"));
    Checksum::default().then(&bytes) != last && (is_binary || is_cut || bytes.contains(&0))
}

pub fn has_lost_files(folder: &Path) -> Error {
    Error::invalid(format!(
        "{} has lost some of the run's files; pass --overwrite to start again",
        folder.escaped()
    ))
}
