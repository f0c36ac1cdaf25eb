//! The disk, with the files that were read lately kept in memory for as long as they don't change.

use super::lock;
use super::recent::Recent;
use crate::io::{Disk, Listed, Pending, Stamp, Storage};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// A file that is younger may be written again within the same tick of its file system's clock.
const SETTLED: Duration = Duration::from_secs(2);

type Bytes = Arc<Vec<u8>>;

pub struct KeptFiles {
    /// It keeps the built-in scenes itself.
    disk: Disk,
    kept: Mutex<Recent<(PathBuf, Stamp), Bytes>>,
}

impl KeptFiles {
    pub fn new(most_bytes: usize) -> Self {
        Self { disk: Disk::default(), kept: Mutex::new(Recent::new(most_bytes)) }
    }
}

/// That of a file of at most `limit` bytes that has settled.
fn settled_stamp(file: &Path, limit: usize) -> Option<Stamp> {
    Stamp::on_disk(file).filter(|stamp| {
        let age = stamp.modified.and_then(|written| written.elapsed().ok());
        stamp.len <= limit as u64 && age > Some(SETTLED)
    })
}

impl Storage for KeptFiles {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        self.disk.list(folder)
    }

    fn stamp<'a>(&'a self, file: &'a Path) -> Pending<'a, Option<Stamp>> {
        self.disk.stamp(file)
    }

    fn read_part<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
    ) -> Pending<'a, io::Result<Vec<u8>>> {
        self.disk.read_part(file, start, len)
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        let Some(stamp) = settled_stamp(file, limit) else {
            return self.disk.read(file, limit);
        };
        Box::pin(async move {
            let key = (file.to_owned(), stamp);
            let kept = lock(&self.kept).get(&key);
            if let Some(bytes) = kept {
                return Ok(bytes.to_vec());
            }
            let bytes = self.disk.read(file, limit).await?;
            let weight = bytes.len() + super::cache::OVERHEAD;
            if weight <= lock(&self.kept).limit() / 4 {
                let copy = Arc::new(bytes.clone());
                lock(&self.kept).put(key, copy, weight);
            }
            Ok(bytes)
        })
    }
}
