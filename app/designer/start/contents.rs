//! Looking into folders, on the disk or in a browser.

use crate::service::storage;
use pasteup_data::splits::training_split;
use pasteup_data::{IMAGE_SUFFIXES, visible};
use pasteup_ir::file::has_suffix;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

/// An error for what is neither a folder nor a file that can be read.
pub async fn is_folder(path: &Path) -> io::Result<bool> {
    match storage().read(path, 0).await {
        Ok(_) => Ok(false),
        Err(cause) => storage().list(path).await.map(|_| true).or(Err(cause)),
    }
}

pub fn is_called(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

/// Judged by half of its files, as one may be a `Thumbs.db`.
pub async fn holds_images(folder: &Path, levels: usize) -> bool {
    let inside = Contents::of(folder).await;
    match (inside.files.first(), inside.folders.first()) {
        (Some(_), _) => 2 * inside.files(IMAGE_SUFFIXES).count() >= inside.files.len(),
        (None, Some(first)) if levels > 0 => Box::pin(holds_images(first, levels - 1)).await,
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
    pub async fn of(folder: &Path) -> Self {
        let mut contents = Self::default();
        for item in visible(&*storage(), folder).await.unwrap_or_default() {
            let kind = if item.is_folder { &mut contents.folders } else { &mut contents.files };
            kind.push(folder.join(item.name));
        }
        contents
    }

    /// Those of the folder in it that has this name, if there is one.
    pub async fn inner(&self, name: &str) -> Self {
        match self.folder(&[name]) {
            Some(folder) => Self::of(folder).await,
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
