//! Files in a folder of images that are no samples, but that their owner may take for some.

use super::Storage;
use super::dataset::{IMAGE_SUFFIXES, has_suffix, unreadable};
use crate::error::Error;
use std::path::{Path, PathBuf};

/// These come in thousands beside images, so they are not opened to look.
const LABEL_SUFFIXES: &[&str] = &["txt", "json", "xml", "csv", "npy", "yaml", "yml"];

/// Pictures that no decoder here takes.
const OTHER_SUFFIXES: &[&str] =
    &["avif", "exr", "gif", "heic", "heif", "jp2", "jxl", "pbm", "pgm", "pnm", "ppm"];

/// Enough to tell a format by.
const START_BYTES: usize = 32;

#[derive(Default)]
pub struct LeftOut {
    other_formats: Vec<PathBuf>,
    /// A link to a folder on a drive that is not mounted is one.
    unreadable: Vec<Error>,
}

impl LeftOut {
    /// By its suffix, or else by its first bytes.
    pub async fn is_image(&mut self, storage: &dyn Storage, root: &Path, file: &Path) -> bool {
        if has_suffix(file, IMAGE_SUFFIXES) || has_suffix(file, LABEL_SUFFIXES) {
            return has_suffix(file, IMAGE_SUFFIXES);
        }
        let file = root.join(file);
        match storage.read(&file, START_BYTES).await {
            Ok(start) if image::guess_format(&start).is_ok_and(|own| own.reading_enabled()) => {
                return true;
            }
            Ok(_) if has_suffix(&file, OTHER_SUFFIXES) => self.other_formats.push(file),
            Ok(_) => {}
            Err(cause) => self.unreadable.push(unreadable(&file, &cause, START_BYTES)),
        }
        false
    }

    pub fn add(&mut self, more: Self) {
        self.other_formats.extend(more.other_formats);
        self.unreadable.extend(more.unreadable);
    }

    pub fn notes(&self) -> Vec<String> {
        let other_formats = self.other_formats.first().map(|first| {
            format!(
                "{} pictures, such as {}, are of formats that pasteup can't read, and are left out; \
                 convert them to PNG or JPEG",
                self.other_formats.len(),
                first.display()
            )
        });
        let unreadable = self.unreadable.first().map(|first| match self.unreadable.len() - 1 {
            0 => format!("{first}; it is left out, so mend it if it is a class folder or holds images"),
            more => format!(
                "{first}; it and {more} more are left out, so mend those that are class folders or hold images"
            ),
        });
        other_formats.into_iter().chain(unreadable).collect()
    }
}
