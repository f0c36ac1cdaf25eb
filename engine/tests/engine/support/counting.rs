//! A disk that counts the bytes that are read from it.

use pasteup_data::{Disk, Listed, Stamp, Storage};
use pasteup_ir::file::{Bytes, StagingAllocator};
use pasteup_ir::parallel::Pending;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[derive(Default)]
pub struct Counting {
    disk: Disk,
    bytes: AtomicUsize,
}

impl Counting {
    pub fn bytes(&self) -> usize {
        self.bytes.load(SeqCst)
    }
}

impl Storage for Counting {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        self.disk.list(folder)
    }

    fn stamp<'a>(&'a self, file: &'a Path) -> Pending<'a, Option<Stamp>> {
        self.disk.stamp(file)
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        self.read_part(file, 0, limit)
    }

    fn read_staged<'a>(
        &'a self,
        file: &'a Path,
        limit: usize,
        _: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        Box::pin(async move {
            let bytes = self.disk.read_staged(file, limit, None).await?;
            self.bytes.fetch_add(bytes.len(), SeqCst);
            Ok(bytes)
        })
    }

    fn read_part<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
    ) -> Pending<'a, io::Result<Vec<u8>>> {
        Box::pin(async move {
            let bytes = self.disk.read_part(file, start, len).await?;
            self.bytes.fetch_add(bytes.len(), SeqCst);
            Ok(bytes)
        })
    }
}
