//! The samples that a reader goes through.

use super::storage::{Listed, Storage};
use super::{File, Labels};
use crate::annotation::Vocabulary;
use crate::error::{Error, Result, fail};
use crate::tensor::MAX_SAMPLE_BYTES;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file with one of these is a sample even if it is broken, so that the run names it.
pub const IMAGE_SUFFIXES: &[&str] =
    &["jpg", "jpeg", "jpe", "jfif", "png", "bmp", "tif", "tiff", "webp"];

#[derive(Clone, Debug)]
pub struct Entry {
    /// Relative to the data set's root.
    pub path: Box<Path>,
    /// The class of the whole picture.
    pub label: i32,
    /// Its objects, in a data set that has them.
    pub labels: Option<Arc<Labels>>,
    /// The whole path of its semantic mask.
    pub mask: Option<Box<Path>>,
}

/// Never empty.
#[derive(Debug)]
pub struct Dataset {
    pub root: PathBuf,
    pub entries: Vec<Entry>,
    /// The file that names the entries, unless they were found in the folder.
    pub list: Option<PathBuf>,
    pub vocabulary: Arc<Vocabulary>,
    /// What the user should know about what was left out.
    pub notes: Vec<String>,
}

impl Dataset {
    pub fn new(root: &Path, entries: Vec<Entry>, vocabulary: Vocabulary) -> Self {
        Self {
            root: root.to_owned(),
            entries,
            vocabulary: Arc::new(vocabulary),
            list: None,
            notes: Vec::new(),
        }
    }

    pub async fn read(
        &self,
        storage: &dyn Storage,
        entry: &Entry,
        with_mask: bool,
    ) -> Result<Loaded> {
        let read = async |path| {
            read_file(storage, path).await.map(Arc::new).map_err(|error| match &self.list {
                Some(list) => Error::failed(format!(
                    "{error}; check its line in {}, which should be a path, a space and a whole number, \
                     with no quotes",
                    list.display()
                )),
                None => Error::failed(format!("{error}; mend or remove it")),
            })
        };
        let file = read(self.root.join(&entry.path)).await?;
        let mask = match entry.mask.as_deref().filter(|_| with_mask) {
            Some(path) => Some(read(path.to_owned()).await?),
            None => None,
        };
        Ok(Loaded { file, mask })
    }
}

/// The files of one sample.
pub struct Loaded {
    pub file: Arc<File>,
    pub mask: Option<Arc<File>>,
}

impl Entry {
    pub fn new(path: impl Into<Box<Path>>, label: i32) -> Self {
        Self { path: path.into(), label, labels: None, mask: None }
    }

    /// The path with forward slashes on every system.
    pub fn source(&self) -> String {
        self.path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

pub async fn read_file(storage: &dyn Storage, path: PathBuf) -> Result<File> {
    match storage.read_lent(&path, MAX_SAMPLE_BYTES + 1).await {
        Ok(bytes) if bytes.len() <= MAX_SAMPLE_BYTES => Ok(File { path, bytes }),
        Ok(_) => fail!("{} is past the limit of 2 GiB a file", path.display()),
        Err(cause) => fail!("cannot read {}: {cause}", path.display()),
    }
}

pub async fn exists(storage: &dyn Storage, file: &Path) -> bool {
    storage.read(file, 0).await.is_ok()
}

/// The first of these that exists.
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

/// A folder's contents in sorted order, without what operating systems and archivers leave behind.
pub async fn visible(storage: &dyn Storage, folder: &Path) -> Result<Vec<Listed>> {
    let mut listed = storage.list(folder).await.map_err(|cause| {
        Error::failed(format!(
            "cannot list the folder {}: {cause}; check the path",
            folder.display()
        ))
    })?;
    listed
        .retain(|item| !item.name.as_encoded_bytes().starts_with(b".") && item.name != "__MACOSX");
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

/// Those of [`files_under`] a folder that are named as images.
pub async fn images_under(storage: &dyn Storage, root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_under(storage, root, Path::new("")).await?;
    files.retain(|file| has_suffix(file, IMAGE_SUFFIXES));
    Ok(files)
}

pub fn has_suffix(path: &Path, suffixes: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| suffixes.iter().any(|suffix| own.eq_ignore_ascii_case(suffix)))
}
