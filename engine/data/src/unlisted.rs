//! Hides a run's output folders from its readers, which must not take them for data.

use super::files::is_hidden;
use super::{Listed, Stamp, Storage};
use pasteup_ir::file::{Bytes, StagingAllocator};
use pasteup_ir::parallel::Pending;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

/// The file by which a run's folder is known.
pub const RUN_RECORD: &str = ".pasteup-run.json";

/// A storage whose listings lack some folders of the file system.
pub struct HidingStorage<'a> {
    storage: &'a dyn Storage,
    unlisted: Vec<HiddenFolder>,
}

struct HiddenFolder {
    /// An absolute path with symbolic links resolved. The folder need not exist yet.
    folder: PathBuf,
    /// Whether a reader has listed a folder that holds it, and no hidden one is in between.
    is_below_a_listing: AtomicBool,
}

impl<'a> HidingStorage<'a> {
    /// Hides `folders`, whose paths must be absolute, with symbolic links resolved.
    pub fn new(storage: &'a dyn Storage, folders: &[PathBuf]) -> Self {
        let unlisted = |folder: &PathBuf| HiddenFolder {
            folder: folder.clone(),
            is_below_a_listing: false.into(),
        };
        Self { storage, unlisted: folders.iter().map(unlisted).collect() }
    }

    /// The hidden folders that the listings so far would have reached.
    pub fn hidden_inside_listings(&self) -> impl Iterator<Item = &Path> {
        let in_sight =
            self.unlisted.iter().filter(|own| own.is_below_a_listing.load(Ordering::Relaxed));
        in_sight.map(|own| own.folder.as_path())
    }
}

impl Storage for HidingStorage<'_> {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        Box::pin(async move {
            let mut listed = self.storage.list(folder).await?;
            remove_unlisted(&self.unlisted, folder, &mut listed);
            Ok(listed)
        })
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        self.storage.read(file, limit)
    }

    fn stamp<'a>(&'a self, file: &'a Path) -> Pending<'a, Option<Stamp>> {
        self.storage.stamp(file)
    }

    fn read_staged<'a>(
        &'a self,
        file: &'a Path,
        limit: usize,
        staging_allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        self.storage.read_staged(file, limit, staging_allocator)
    }

    fn read_part<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
    ) -> Pending<'a, io::Result<Vec<u8>>> {
        self.storage.read_part(file, start, len)
    }
}

/// Takes the unlisted folders out of what `folder` holds.
fn remove_unlisted(unlisted: &[HiddenFolder], folder: &Path, listed: &mut Vec<Listed>) {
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

/// Whether a folder is hidden, or holds only the path to a hidden one, as the run may have created
/// it.
fn covers(unlisted: &[HiddenFolder], folder: &Path) -> bool {
    let Ok(folder) = folder.canonicalize() else { return false };
    let has_nothing_else = |entries: std::fs::ReadDir| {
        let mut entries = entries.flatten();
        entries.all(|entry| is_hidden(&entry.file_name()) || covers_inner(unlisted, &entry))
    };
    unlisted.iter().any(|own| own.folder == folder)
        || unlisted.iter().any(|own| own.folder.starts_with(&folder))
            && folder.read_dir().is_ok_and(has_nothing_else)
}

/// [`covers`] for a folder's entry. Symbolic links are not followed, as one may form a cycle.
fn covers_inner(unlisted: &[HiddenFolder], entry: &std::fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir()) && covers(unlisted, &entry.path())
}
