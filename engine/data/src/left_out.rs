//! Files in a folder of images that are not samples, though the user may expect them to be.

use super::Storage;
use super::files::{IMAGE_SUFFIXES, unreadable};
use super::labels::LabelError;
use pasteup_ir::error::Error;
use pasteup_ir::file::has_suffix;
use pasteup_ir::primitive::header::Format;
use std::path::{Path, PathBuf};

/// Suffixes of files that are neither images nor folders. Label files come in thousands, so they
/// are not opened to check.
const DOCUMENT_SUFFIXES: &[&str] = &[
    "txt", "json", "jsonl", "xml", "csv", "tsv", "npy", "npz", "yaml", "yml", "md", "pdf", "ron",
    "py", "db", "ini", "log", "cache", "mat", "pkl", "pt", "pth", "tar", "tgz", "gz", "zip",
];

/// Suffixes of image formats that pasteup can't decode.
const OTHER_SUFFIXES: &[&str] = &["avif", "exr", "heic", "heif", "jp2", "jxl"];

/// How many leading bytes are read to identify a file's format.
const START_BYTES: usize = 32;

/// Whether a path has a known file suffix. Any dot won't do, as class folders such as `009.bear`
/// have one.
pub fn is_named_as_file(path: &Path) -> bool {
    [IMAGE_SUFFIXES, DOCUMENT_SUFFIXES, OTHER_SUFFIXES].iter().any(|known| has_suffix(path, known))
}

/// A label error, if the file's suffix is that of an image format that pasteup can't decode.
pub fn of_other_format(file: &Path) -> Option<LabelError> {
    let cause =
        "pasteup can't read images of this format; convert it to PNG or JPEG, or move it away";
    has_suffix(file, OTHER_SUFFIXES).then(|| LabelError::of(file, Error::failed(cause)))
}

#[derive(Default)]
pub struct LeftOut {
    other_formats: Vec<PathBuf>,
    unreadable: Vec<LabelError>,
}

impl LeftOut {
    /// Whether a file is an image, by its suffix or else its first bytes. Records unsupported and
    /// unreadable files.
    pub async fn is_image(&mut self, storage: &dyn Storage, root: &Path, file: &Path) -> bool {
        if has_suffix(file, IMAGE_SUFFIXES) || has_suffix(file, DOCUMENT_SUFFIXES) {
            return has_suffix(file, IMAGE_SUFFIXES);
        }
        let file = root.join(file);
        match storage.read(&file, START_BYTES).await {
            Ok(start) if Format::of(&start).is_ok() => {
                return true;
            }
            Ok(_) if has_suffix(&file, OTHER_SUFFIXES) => self.other_formats.push(file),
            Ok(_) => {}
            Err(cause) => {
                let error = format!("{}; fix or remove it", unreadable(&file, &cause, START_BYTES));
                self.unreadable.push(LabelError::new(file, Error::failed(error)));
            }
        }
        false
    }

    /// The recorded files as label errors: each may be a missing sample, so a run stops unless it
    /// skips bad files.
    pub fn into_label_errors(self) -> Vec<LabelError> {
        let other_formats = self.other_formats.iter().filter_map(|file| of_other_format(file));
        other_formats.chain(self.unreadable).collect()
    }
}
