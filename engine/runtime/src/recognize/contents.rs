//! Lists folders through a [`Storage`].

use pasteup_data::splits::training_split;
use pasteup_data::{IMAGE_SUFFIXES, Storage, visible};
use pasteup_ir::file::has_suffix;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

/// Fails for a path that is neither a folder nor a file that can be read.
pub async fn is_folder(storage: &dyn Storage, path: &Path) -> io::Result<bool> {
    match storage.read(path, 0).await {
        Ok(_) => Ok(false),
        Err(cause) => storage.list(path).await.map(|_| true).or(Err(cause)),
    }
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

pub fn is_called(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

/// Whether at least half of a folder's files are images. One may be a `Thumbs.db`.
pub async fn holds_images(storage: &dyn Storage, folder: &Path, levels: usize) -> bool {
    let inside = Contents::of(storage, folder).await;
    match (inside.files.first(), inside.folders.first()) {
        (Some(_), _) => 2 * inside.files(IMAGE_SUFFIXES).count() >= inside.files.len(),
        (None, Some(first)) if levels > 0 => {
            Box::pin(holds_images(storage, first, levels - 1)).await
        }
        _ => false,
    }
}

/// What is directly in a folder, in order and as the readers see it.
#[derive(Default)]
pub struct Contents {
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
}

impl Contents {
    pub async fn of(storage: &dyn Storage, folder: &Path) -> Self {
        let mut contents = Self::default();
        for item in visible(storage, folder).await.unwrap_or_default() {
            let kind = if item.is_folder { &mut contents.folders } else { &mut contents.files };
            kind.push(folder.join(item.name));
        }
        contents
    }

    /// The contents of the subfolder `name`; empty if there is none.
    pub async fn inner(&self, storage: &dyn Storage, name: &str) -> Self {
        match self.folder(&[name]) {
            Some(folder) => Self::of(storage, folder).await,
            None => Self::default(),
        }
    }

    pub fn folder(&self, names: &[&str]) -> Option<&PathBuf> {
        self.folders.iter().find(|folder| is_called(folder, names))
    }

    /// The split to train on, if the folders are splits.
    pub fn training(&self) -> Option<&PathBuf> {
        training_split(&self.folders)
    }

    pub fn files<'a>(&'a self, suffixes: &'a [&str]) -> impl Iterator<Item = &'a PathBuf> {
        self.files.iter().filter(|file| has_suffix(file, suffixes))
    }

    /// Whether an image has a file of the same stem with this suffix.
    pub fn has_beside_an_image(&self, suffix: &str) -> bool {
        let suffixes = [suffix];
        let stems: HashSet<_> = self.files(&suffixes).map(|file| file.file_stem()).collect();
        self.files(IMAGE_SUFFIXES).any(|image| stems.contains(&image.file_stem()))
    }

    pub fn has(&self, suffixes: &[&str]) -> bool {
        self.files(suffixes).next().is_some()
    }
}
