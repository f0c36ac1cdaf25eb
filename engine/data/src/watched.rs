//! Noticing that a file changes after a reader has taken labels or offsets from it.

use super::storage::{Stamp, Storage};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::Escape;
use std::path::Path;
use std::sync::Arc;

#[derive(Debug)]
pub struct WatchedFile {
    path: Box<Path>,
    stamp: Stamp,
}

impl WatchedFile {
    /// Records a file's stamp; call it before reading the file. `None` if the storage has no stamp
    /// for it.
    pub async fn new(storage: &dyn Storage, path: &Path) -> Option<Arc<Self>> {
        Some(Arc::new(Self { path: path.into(), stamp: storage.stamp(path).await? }))
    }

    /// Fails if the file has changed. A deleted file doesn't count as changed.
    pub async fn refuse_change(&self, storage: &dyn Storage) -> Result<()> {
        // A backup that links the file must not stop the run.
        let differs = |now| Stamp { changed: self.stamp.changed, ..now } != self.stamp;
        if storage.stamp(&self.path).await.is_some_and(differs) {
            fail!(
                "{} has changed since its labels were read, so they may not fit the images any \
                 more; start again, or in the designer reload the files",
                self.path.escaped()
            );
        }
        Ok(())
    }
}
