//! Reading large TIFF and npy files in parts, so that a crop costs what it covers.

use crate::files::unreadable;
use crate::storage::{Stamp, Storage};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::file::{Bytes, File, StagingAllocator, has_suffix};
use pasteup_ir::primitive::Decode;
use pasteup_ir::sparse_file::SparseFile;
use pasteup_ir::tensor::MAX_SAMPLE_BYTES;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const SUFFIXES: &[&str] = &["tif", "tiff", "btf", "tf8", "svs", "npy"];
/// A smaller file takes one read.
const MIN_SPARSE_BYTES: usize = 4 << 20;

/// Reads a sample's file: whole, or only its header if [`with_window`] can read the rest later.
pub(crate) async fn read_sample(
    storage: &dyn Storage,
    path: PathBuf,
    staging_allocator: Option<&dyn StagingAllocator>,
) -> Result<File> {
    if has_suffix(&path, SUFFIXES) {
        match storage.read_staged(&path, MIN_SPARSE_BYTES, staging_allocator).await {
            Ok(bytes) => return Ok(File { path, bytes }),
            Err(cause) if cause.kind() == ErrorKind::FileTooLarge => {}
            Err(cause) => return Err(unreadable(&path, &cause, MIN_SPARSE_BYTES)),
        }
        let mut file = SparseFile::of_version(version(storage, &path).await);
        let has_windows =
            pasteup_codec::windows::read_header(&mut file, &reader(storage, &path)).await;
        if has_windows.map_err(|error| error.in_file(&path))? {
            return Ok(File { path, bytes: Bytes::Sparse(file) });
        }
    }
    crate::files::read_staged(storage, path, MAX_SAMPLE_BYTES, staging_allocator).await
}

/// The job with the bytes that its window needs. Errors don't name the file.
pub async fn with_window(storage: &dyn Storage, job: &Decode) -> Result<Decode> {
    let File { path, bytes } = &*job.file;
    let Some(file) = bytes.sparse() else { return Ok(job.clone()) };
    let bytes = if file.known.is_some() {
        reader(storage, path)(0, MAX_SAMPLE_BYTES).await?.into()
    } else {
        let mut file = file.clone();
        file.fetch(pasteup_codec::windows::ranges(job)?, &reader(storage, path)).await?;
        Bytes::Sparse(file)
    };
    if version(storage, path).await != file.version {
        fail!("it changed while it was being read; write new versions under new names");
    }
    let file = Arc::new(File { path: path.clone(), bytes });
    Ok(Decode { file, ..job.clone() })
}

fn reader(storage: &dyn Storage, path: &Path) -> impl AsyncFn(u64, usize) -> Result<Vec<u8>> {
    async move |start, len| {
        storage.read_part(path, start, len).await.or_else(|cause| fail!("cannot read it: {cause}"))
    }
}

async fn version(storage: &dyn Storage, path: &Path) -> u64 {
    version_of(storage.stamp(path).await)
}

/// A file's [`SparseFile::version`].
pub fn version_of(stamp: Option<Stamp>) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(stamp)
}
