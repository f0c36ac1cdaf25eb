//! The one way that readers reach files.
//!
//! It is asynchronous because a browser's files are. On disk, every future is ready at once.

use pasteup_ir::file::{Bytes, StagingAllocator};
use pasteup_ir::parallel::Pending;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub name: OsString,
    pub is_folder: bool,
}

pub trait Storage: Send + Sync {
    /// A folder's direct entries, in any order. Recursing into the listed folders never cycles.
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>>;

    /// A file's bytes, or only its first `limit`.
    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>>;

    /// A stamp that changes when the file does. `None` if it is missing, or can't change unnoticed.
    fn stamp<'a>(&'a self, _file: &'a Path) -> Pending<'a, Option<Stamp>> {
        Box::pin(async { None })
    }

    /// Reads a whole file, into the staging allocator's memory if that has some for it, such as pinned memory.
    /// A file of more than `limit` bytes is `FileTooLarge`.
    fn read_staged<'a>(
        &'a self,
        file: &'a Path,
        limit: usize,
        _staging_allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        Box::pin(async move {
            let bytes = self.read(file, limit.saturating_add(1)).await?;
            within(bytes.len(), limit).map(|_| bytes.into())
        })
    }

    /// `len` bytes from `start` on, or as many as the file has there.
    fn read_part<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
    ) -> Pending<'a, io::Result<Vec<u8>>> {
        Box::pin(async move {
            let start = usize::try_from(start).map_err(io::Error::other)?;
            let mut bytes = self.read(file, start.saturating_add(len)).await?;
            bytes.drain(..start.min(bytes.len()));
            Ok(bytes)
        })
    }

    /// Reads part of a file, into the staging allocator's memory if that has some for it.
    /// `name` is what the part would be called as a file of its own.
    fn read_part_staged<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
        _name: &'a Path,
        _staging_allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        Box::pin(async move { self.read_part(file, start, len).await.map(Bytes::from) })
    }
}

impl std::fmt::Debug for dyn Storage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Storage")
    }
}

pub(crate) fn within(len: usize, limit: usize) -> io::Result<usize> {
    if len > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(len) }
}

/// Identifies a version of a file. Unlike an inode number, it survives a remount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub len: u64,
    pub modified: Option<SystemTime>,
    /// Distinguishes a copy that was given the original's modification time.
    pub created: Option<SystemTime>,
    /// Unix's `ctime`, in seconds and nanoseconds. It tells of an overwrite that kept the other times,
    /// but also of a new link or permission.
    pub changed: Option<[i64; 2]>,
}

impl Stamp {
    /// Whether the file is old enough that writing it again would change its stamp.
    pub fn is_settled(&self) -> bool {
        const COARSEST_CLOCK: Duration = Duration::from_secs(2);
        self.modified.and_then(|written| written.elapsed().ok()) > Some(COARSEST_CLOCK)
    }
}
