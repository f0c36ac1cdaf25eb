//! Reading files and going through folders, with errors that name them.

use crate::storage::{Listed, Storage};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use pasteup_ir::file::{File, StagingAllocator, has_suffix};
use pasteup_ir::tensor::MAX_SAMPLE_BYTES;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// A file with one of these suffixes is a sample even if it is broken, so that the run reports it.
pub const IMAGE_SUFFIXES: &[&str] = &[
    "jpg", "jpeg", "jpe", "jfif", "png", "bmp", "gif", "tif", "tiff", "webp", "pbm", "pgm", "ppm",
    "pnm",
];

pub fn unreadable(file: &Path, cause: &io::Error, limit: usize) -> Error {
    let file = file.escaped();
    Error::failed(match (cause.kind(), limit.div_ceil(1 << 20)) {
        (ErrorKind::FileTooLarge, 2048) => format!("{file} is past the limit of 2 GiB a file"),
        (ErrorKind::FileTooLarge, mebibytes) => {
            format!("{file} is past the limit of {mebibytes} MiB for such a file; fix or remove it")
        }
        _ => format!("cannot read {file}: {cause}"),
    })
}

pub async fn read_file(storage: &dyn Storage, path: PathBuf) -> Result<File> {
    read_at_most(storage, path, MAX_SAMPLE_BYTES).await
}

pub async fn read_at_most(storage: &dyn Storage, path: PathBuf, limit: usize) -> Result<File> {
    read_staged(storage, path, limit, None).await
}

pub(crate) async fn read_staged(
    storage: &dyn Storage,
    path: PathBuf,
    limit: usize,
    staging_allocator: Option<&dyn StagingAllocator>,
) -> Result<File> {
    match storage.read_staged(&path, limit, staging_allocator).await {
        Ok(bytes) => Ok(File { path, bytes }),
        Err(cause) => Err(unreadable(&path, &cause, limit)),
    }
}

pub async fn exists(storage: &dyn Storage, file: &Path) -> bool {
    storage.read(file, 0).await.is_ok()
}

/// The first of `files` that exists.
pub async fn first_file(
    storage: &dyn Storage,
    files: impl IntoIterator<Item = PathBuf>,
) -> Option<PathBuf> {
    for file in files {
        if exists(storage, &file).await {
            return Some(file);
        }
    }
    None
}

pub async fn is_folder(storage: &dyn Storage, folder: &Path) -> bool {
    storage.list(folder).await.is_ok()
}

/// Whether a name is a dotfile's, or that of clutter that operating systems and archivers leave.
pub fn is_hidden(name: &OsStr) -> bool {
    const CLUTTER: [&str; 5] =
        ["__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found", "@eaDir"];
    name.as_encoded_bytes().starts_with(b".")
        || CLUTTER.iter().any(|clutter| name.eq_ignore_ascii_case(clutter))
}

/// A folder's contents in sorted order, without those that are hidden.
pub async fn visible(storage: &dyn Storage, folder: &Path) -> Result<Vec<Listed>> {
    let mut listed = storage.list(folder).await.map_err(|cause| {
        Error::failed(format!(
            "cannot list the folder {}: {cause}; check the path",
            folder.escaped()
        ))
    })?;
    listed.retain(|item| !is_hidden(&item.name));
    listed.sort_unstable();
    Ok(listed)
}

/// The files at any depth under `root/folder`, relative to `root`, in sorted order.
pub async fn files_under(
    storage: &dyn Storage,
    root: &Path,
    folder: &Path,
) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut pending = vec![(folder.to_owned(), true)];
    while let Some((path, is_folder)) = pending.pop() {
        if is_folder {
            let whole: PathBuf = root.join(&path).components().collect();
            let inside = visible(storage, &whole).await?;
            pending.extend(
                inside.into_iter().rev().map(|item| (path.join(item.name), item.is_folder)),
            );
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

/// The [`files_under`] a folder that have an image suffix.
pub async fn images_under(storage: &dyn Storage, root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_under(storage, root, Path::new("")).await?;
    files.retain(|file| has_suffix(file, IMAGE_SUFFIXES));
    Ok(files)
}
