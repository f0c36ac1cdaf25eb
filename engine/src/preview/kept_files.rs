//! The disk, with the files that were read lately kept in memory for as long as they don't change.

use super::lock;
use super::recent::Recent;
use crate::io::{Disk, Listed, Pending, Storage};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

/// A file that is younger may be written again within the same tick of its file system's clock.
const SETTLED: Duration = Duration::from_secs(2);

/// A file's length, and when it was last written.
type Stamp = (u64, SystemTime);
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

fn stamp(file: &Path) -> Option<Stamp> {
    let metadata = std::fs::metadata(file).ok()?;
    let written = metadata.modified().ok()?;
    (written.elapsed().ok()? > SETTLED).then_some((metadata.len(), written))
}

impl Storage for KeptFiles {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        self.disk.list(folder)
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
        let Some(stamp) = stamp(file).filter(|&(len, _)| len <= limit as u64) else {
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
