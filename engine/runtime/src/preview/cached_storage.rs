//! A `Storage` wrapper that caches recently read files in memory until they change.

use super::lock;
use super::lru_cache::LruCache;
use pasteup_data::{Listed, Stamp, Storage};
use pasteup_ir::parallel::Pending;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

type Bytes = Arc<Vec<u8>>;

pub struct CachedStorage {
    storage: Arc<dyn Storage>,
    kept: Mutex<LruCache<(PathBuf, Stamp), Bytes>>,
}

impl CachedStorage {
    pub fn new(storage: Arc<dyn Storage>, max_bytes: usize) -> Self {
        Self { storage, kept: Mutex::new(LruCache::new(max_bytes)) }
    }
}

impl Storage for CachedStorage {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        self.storage.list(folder)
    }

    fn stamp<'a>(&'a self, file: &'a Path) -> Pending<'a, Option<Stamp>> {
        self.storage.stamp(file)
    }

    fn read_part<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
    ) -> Pending<'a, io::Result<Vec<u8>>> {
        self.storage.read_part(file, start, len)
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        Box::pin(async move {
            let Some(stamp) = self
                .stamp(file)
                .await
                .filter(|stamp| stamp.len <= limit as u64 && stamp.is_settled())
            else {
                return self.storage.read(file, limit).await;
            };
            let key = (file.to_owned(), stamp);
            let kept = lock(&self.kept).get(&key);
            if let Some(bytes) = kept {
                return Ok(bytes.to_vec());
            }
            let bytes = self.storage.read(file, limit).await?;
            let weight = bytes.len() + super::cache::OVERHEAD;
            if weight <= lock(&self.kept).limit() / 4 {
                let copy = Arc::new(bytes.clone());
                lock(&self.kept).put(key, copy, weight);
            }
            Ok(bytes)
        })
    }
}
