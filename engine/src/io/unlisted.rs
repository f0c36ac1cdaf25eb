//! A run's own results, which its readers must not take for data.

use super::Listed;
use super::dataset::is_hidden;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) struct Unlisted {
    /// Absolute, and without links. It need not exist yet.
    pub folder: PathBuf,
    is_below_a_listing: AtomicBool,
}

impl Unlisted {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, is_below_a_listing: AtomicBool::new(false) }
    }

    /// Whether a reader has listed a folder that holds it, and no hidden one is in between.
    pub fn is_in_sight(&self) -> bool {
        self.is_below_a_listing.load(Ordering::Relaxed)
    }
}

/// Takes the unlisted folders out of what `folder` holds.
pub(super) fn sift(unlisted: &[Unlisted], folder: &Path, listed: &mut Vec<Listed>) {
    if unlisted.is_empty() {
        return;
    }
    let Ok(folder) = Path::new(".").join(folder).canonicalize() else { return };
    for own in unlisted {
        if let Ok(way) = own.folder.strip_prefix(&folder)
            && !way.iter().any(is_hidden)
        {
            own.is_below_a_listing.store(true, Ordering::Relaxed);
        }
    }
    listed.retain(|item| !(item.is_folder && covers(unlisted, &folder.join(&item.name))));
}

/// A folder that holds nothing but the way to one counts too, as the run may have made it.
fn covers(unlisted: &[Unlisted], folder: &Path) -> bool {
    let Ok(folder) = folder.canonicalize() else { return false };
    let has_nothing_else = |entries: std::fs::ReadDir| {
        let mut entries = entries.flatten();
        entries.all(|entry| is_hidden(&entry.file_name()) || covers_inner(unlisted, &entry))
    };
    unlisted.iter().any(|own| own.folder == folder)
        || unlisted.iter().any(|own| own.folder.starts_with(&folder))
            && folder.read_dir().is_ok_and(has_nothing_else)
}

/// Links are not followed, as one may lead back up.
fn covers_inner(unlisted: &[Unlisted], entry: &std::fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir()) && covers(unlisted, &entry.path())
}
