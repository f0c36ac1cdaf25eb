//! The one way that readers reach files.
//!
//! It is asynchronous because a browser's files are. On disk, every future is ready at once.

use super::builtin::{self, Scenes};
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::pin::Pin;

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub name: OsString,
    pub is_folder: bool,
}

pub trait Storage: Send + Sync {
    /// What is directly in a folder, in any order. Following folders never goes round in a loop.
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>>;

    /// A file's bytes, or only its first `limit`.
    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>>;
}

/// The file system, and the paths that start with `builtin:`.
#[derive(Default)]
pub struct Disk {
    scenes: Scenes,
}

impl Storage for Disk {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        if builtin::owns(folder) {
            return self.scenes.list(folder);
        }
        Box::pin(async move { list_folder(folder) })
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        if builtin::owns(file) {
            return self.scenes.read(file, limit);
        }
        Box::pin(async move {
            // Opening a pipe would wait for its writer.
            let metadata = std::fs::metadata(file)?;
            if !metadata.is_file() {
                return Err(io::Error::other("it is a folder, a pipe or a device, not a file"));
            }
            let (file, size) = (std::fs::File::open(file)?, metadata.len().min(limit as u64));
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size as usize)?;
            file.take(size).read_to_end(&mut bytes)?;
            Ok(bytes)
        })
    }
}

fn list_folder(folder: &Path) -> io::Result<Vec<Listed>> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut listed = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let mut kind = entry.file_type()?;
        // A broken link stays listed, so that reading it names it.
        if kind.is_symlink()
            && let Ok(target) = std::fs::metadata(entry.path())
        {
            kind = target.file_type();
            if kind.is_dir() && leads_back(&entry.path()) {
                continue;
            }
        }
        if kind.is_dir() || kind.is_file() || kind.is_symlink() {
            listed.push(Listed { name: entry.file_name(), is_folder: kind.is_dir() });
        }
    }
    Ok(listed)
}

/// Whether a link points at a folder that holds the way to it.
fn leads_back(link: &Path) -> bool {
    link.canonicalize().is_ok_and(|target| {
        let mut way = link.ancestors().skip(1).filter_map(|folder| folder.canonicalize().ok());
        way.any(|folder| folder.starts_with(&target))
    })
}
