//! The file system, and the built-in data, as a [`Storage`].

use super::builtin::Scenes;
use super::left_out::is_named_as_file;
use super::path::is_builtin;
use super::storage::{Listed, Stamp, Storage, within};
use pasteup_ir::file::{Bytes, StagingAllocator};
use pasteup_ir::parallel::Pending;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// The file system, and the paths that start with `builtin:`.
#[derive(Default)]
pub struct Disk {
    scenes: Scenes,
}

impl Storage for Disk {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        if is_builtin(folder) {
            return self.scenes.list(folder);
        }
        Box::pin(async move { list_folder(folder) })
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        self.read_part(file, 0, limit)
    }

    fn stamp<'a>(&'a self, file: &'a Path) -> Pending<'a, Option<Stamp>> {
        Box::pin(async move {
            let metadata = file.metadata().ok()?;
            let (modified, created) = (metadata.modified().ok(), metadata.created().ok());
            #[cfg(unix)]
            let changed = Some([MetadataExt::ctime(&metadata), MetadataExt::ctime_nsec(&metadata)]);
            #[cfg(not(unix))]
            let changed = None;
            Some(Stamp { len: metadata.len(), modified, created, changed })
        })
    }

    fn read_staged<'a>(
        &'a self,
        path: &'a Path,
        limit: usize,
        staging_allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        if is_builtin(path) {
            return self.scenes.read_staged(path, limit, staging_allocator);
        }
        Box::pin(async move {
            let (file, len) = open(path, 0, usize::MAX)?;
            read_into(staging_allocator, file, within(len, limit)?, path)
        })
    }

    fn read_part_staged<'a>(
        &'a self,
        path: &'a Path,
        start: u64,
        len: usize,
        name: &'a Path,
        staging_allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        if is_builtin(path) {
            return self.scenes.read_part_staged(path, start, len, name, staging_allocator);
        }
        Box::pin(async move {
            let (file, len) = open(path, start, len)?;
            read_into(staging_allocator, file, len, name)
        })
    }

    fn read_part<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
    ) -> Pending<'a, io::Result<Vec<u8>>> {
        if is_builtin(file) {
            return self.scenes.read_part(file, start, len);
        }
        Box::pin(async move {
            let (file, len) = open(file, start, len)?;
            read_owned(file, len)
        })
    }
}

fn read_into(
    staging_allocator: Option<&dyn StagingAllocator>,
    mut file: File,
    len: usize,
    name: &Path,
) -> io::Result<Bytes> {
    match staging_allocator
        .and_then(|staging_allocator| staging_allocator.read(name, &mut file, len))
    {
        Some(pinned) => pinned.map(Bytes::Pinned),
        None => read_owned(file, len).map(Bytes::from),
    }
}

/// Opens a file and seeks to `start`. Returns it with the number of bytes to read, at most `limit`.
fn open(path: &Path, start: u64, limit: usize) -> io::Result<(File, usize)> {
    let mut options = File::options();
    // Without `O_NONBLOCK`, opening a pipe waits for a writer. A `stat` first would walk the path
    // twice.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    let mut file = options.read(true).open(path).map_err(|cause| {
        // A broken link must not pass for an optional file's absence, such as a background's
        // labels.
        name_broken_link(path, cause)
    })?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is a folder, a pipe or a device, not a file"));
    }
    if start > 0 {
        file.seek(SeekFrom::Start(start.min(metadata.len())))?;
    }
    Ok((file, metadata.len().saturating_sub(start).min(limit as u64) as usize))
}

fn name_broken_link(path: &Path, cause: io::Error) -> io::Error {
    if cause.kind() == io::ErrorKind::NotFound && path.is_symlink() {
        return io::Error::other("it is a link to something that is not there");
    }
    cause
}

fn read_owned(mut file: File, len: usize) -> io::Result<Vec<u8>> {
    // Unlike `read_to_end`, this takes one system call.
    let mut bytes = bytemuck::try_zeroed_vec(len).map_err(|()| io::ErrorKind::OutOfMemory)?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn list_folder(folder: &Path) -> io::Result<Vec<Listed>> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut listed = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(|cause| name_broken_link(folder, cause))? {
        let entry = entry?;
        let kind = entry.file_type()?;
        let is_folder =
            if kind.is_symlink() { links_to_folder(&entry.path()) } else { is_folder(kind) };
        listed.extend(is_folder.map(|is_folder| Listed { name: entry.file_name(), is_folder }));
    }
    Ok(listed)
}

/// `None` for what is neither a folder nor a file.
fn is_folder(kind: std::fs::FileType) -> Option<bool> {
    (kind.is_dir() || kind.is_file()).then(|| kind.is_dir())
}

/// Whether a symbolic link leads to a folder; `None` to skip it. A broken link stays listed, so
/// that reading it reports it: it may be a class folder on a drive that is not mounted.
fn links_to_folder(link: &Path) -> Option<bool> {
    match std::fs::metadata(link) {
        Ok(target) if target.is_dir() && is_cyclic_link(link) => None,
        Ok(target) => is_folder(target.file_type()),
        Err(_) if is_named_as_file(link) => Some(false),
        Err(_) if link.read_link().is_ok_and(|to| link.with_file_name(to) == link) => None,
        Err(_) => Some(true),
    }
}

/// Whether a symbolic link points at one of its own ancestors, which would make a cycle.
fn is_cyclic_link(link: &Path) -> bool {
    link.canonicalize().is_ok_and(|target| {
        let mut way = link.ancestors().skip(1).filter_map(|folder| folder.canonicalize().ok());
        way.any(|folder| folder.starts_with(&target))
    })
}
