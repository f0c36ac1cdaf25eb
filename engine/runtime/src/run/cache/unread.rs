//! Leaving a file unread when all that is made of it is cached. Planning needs only its header.

use super::keys::{DecodedFile, digest};
use pasteup_data::windows::version_of;
use pasteup_data::{Listed, Stamp, Storage};
use pasteup_ir::file::{Bytes, StagingAllocator};
use pasteup_ir::parallel::{Pending, lock};
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::Primitive;
use pasteup_ir::sparse_file::{KnownFile, SparseFile};
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::Mutex;
use xxhash_rust::xxh3::xxh3_128;

#[derive(Default)]
pub struct KnownFiles {
    /// By a hash of the path, what a file held at a version.
    read: Mutex<HashMap<u128, (u64, KnownFile)>>,
    /// The digests of the files whose latest batch had all of their results from a cache.
    cached: Mutex<HashSet<u128>>,
}

impl KnownFiles {
    pub fn over<'a>(&'a self, storage: &'a dyn Storage) -> Skipping<'a> {
        Skipping { files: self, storage }
    }

    /// Records which `files` a plan no longer decodes.
    pub fn record(&self, files: Vec<DecodedFile>, plan: &Plan) {
        let is_needed = plan.needed();
        let mut cached = lock(&self.cached);
        for DecodedFile { job, digest } in files {
            match is_needed[job] && matches!(plan.jobs[job].work, Primitive::Decode(_)) {
                true => cached.remove(&digest),
                false => cached.insert(digest),
            };
        }
    }
}

pub struct Skipping<'a> {
    files: &'a KnownFiles,
    storage: &'a dyn Storage,
}

impl Storage for Skipping<'_> {
    fn read_staged<'a>(
        &'a self,
        file: &'a Path,
        limit: usize,
        allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        Box::pin(async move {
            let stamp = self.storage.stamp(file).await.filter(Stamp::is_settled);
            let (path, version) = (digest(file), version_of(stamp));
            let known = lock(&self.files.read).get(&path).copied().filter(|&(at, _)| at == version);
            if let Some((_, known)) = known
                && lock(&self.files.cached).contains(&known.digest)
            {
                let mut unread = SparseFile::of_version(version);
                unread.known = Some(known);
                return Ok(Bytes::Sparse(unread));
            }
            let bytes = self.storage.read_staged(file, limit, allocator).await?;
            if known.is_none()
                && stamp.is_some()
                && let Ok(header) = pasteup_codec::probe(&bytes)
            {
                let known = KnownFile { header, digest: xxh3_128(&bytes) };
                lock(&self.files.read).insert(path, (version, known));
            }
            Ok(bytes)
        })
    }

    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        self.storage.list(folder)
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        self.storage.read(file, limit)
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

    fn read_part_staged<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
        name: &'a Path,
        allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        self.storage.read_part_staged(file, start, len, name, allocator)
    }
}
