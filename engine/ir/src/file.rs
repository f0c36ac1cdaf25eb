//! A file's bytes: on the heap, in a back end's pinned memory, or only in part.

use crate::sparse_file::{FileView, SparseFile};
use std::any::Any;
use std::fmt;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};

/// Memory that a device can copy from directly. Its back end recovers the type by downcasting.
pub trait PinnedBytes: Any + Send + Sync + AsRef<[u8]> {}

pub trait StagingAllocator: Send + Sync {
    /// Reads a file's `len` bytes into pinned memory. `None` if ordinary memory would do as well.
    fn read(
        &self,
        path: &Path,
        file: &mut dyn Read,
        len: usize,
    ) -> Option<io::Result<Box<dyn PinnedBytes>>>;
}

pub enum Bytes {
    Owned(Vec<u8>),
    Pinned(Box<dyn PinnedBytes>),
    /// A large TIFF or npy file. It dereferences to its start alone; [`FileView`] reaches the rest.
    Sparse(SparseFile),
}

impl Bytes {
    pub fn sparse(&self) -> Option<&SparseFile> {
        if let Self::Sparse(file) = self { Some(file) } else { None }
    }

    pub fn pinned<T: PinnedBytes>(&self) -> Option<&T> {
        match self {
            Self::Owned(_) | Self::Sparse(_) => None,
            Self::Pinned(pinned) => (&**pinned as &dyn Any).downcast_ref(),
        }
    }
}

impl<'a> From<&'a Bytes> for FileView<'a> {
    fn from(bytes: &'a Bytes) -> Self {
        bytes.sparse().map_or_else(|| Self::Whole(bytes), Self::Sparse)
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Owned(bytes)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Owned(bytes) => bytes,
            Self::Pinned(pinned) => (**pinned).as_ref(),
            Self::Sparse(file) => file.from_offset(0),
        }
    }
}

/// A file that has been read.
pub struct File {
    /// The path as shown in messages.
    pub path: PathBuf,
    pub bytes: Bytes,
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "File({:?}, {} bytes)", self.path, self.bytes.len())
    }
}

pub fn has_suffix(path: &Path, suffixes: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| suffixes.iter().any(|suffix| own.eq_ignore_ascii_case(suffix)))
}
