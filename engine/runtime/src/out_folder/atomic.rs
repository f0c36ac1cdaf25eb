//! Writing so that neither a kill nor a full disk leaves half of a file, or half of a line.

use super::claim::cannot;
use crate::out_folder::checksum::{Checksum, ChecksumWriter};
use pasteup_ir::error::Result;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// The suffix of a hidden temporary file that is still being written.
pub const TEMP_SUFFIX: &str = ".part";

pub type Writer = ChecksumWriter<File>;

/// A fully written temporary file. `finish` renames it into place; dropping it deletes it.
pub struct TempFile {
    path: PathBuf,
    part: TempPath,
    pub checksum: Checksum,
}

impl TempFile {
    /// Writes the temporary file. Its name is fixed, so it overwrites one left by a killed run.
    pub fn write(path: PathBuf, fill: impl FnOnce(&mut Writer) -> io::Result<()>) -> Result<Self> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let part = path.with_file_name(format!(".{name}{TEMP_SUFFIX}"));
        let file = File::create(&part).map_err(|cause| cannot("write", &path, cause))?;
        let part = TempPath::try_from_path(part).map_err(|cause| cannot("write", &path, cause))?;
        let mut file = ChecksumWriter::new(file);
        fill(&mut file).map_err(|cause| cannot("write", &path, cause))?;
        Ok(Self { path, part, checksum: file.checksum })
    }

    pub fn finish(self) -> Result<()> {
        self.part.persist(&self.path).map_err(|failed| cannot("write", &self.path, failed.error))
    }
}

/// Writes a file atomically, through a temporary file and a rename.
pub fn write(path: &Path, fill: impl FnOnce(&mut Writer) -> io::Result<()>) -> Result<()> {
    TempFile::write(path.to_owned(), fill)?.finish()
}

/// A file that grows by whole lines. It is made when it is first written to.
pub struct Lines {
    path: PathBuf,
    file: Option<File>,
    kept: Checksum,
}

impl Lines {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, kept: Checksum::default() }
    }

    pub fn checksum(&self) -> Checksum {
        self.kept
    }

    /// Passes the file's complete lines to `keeps` until that returns `false`. The next `add`
    /// truncates the file after the last line kept.
    pub fn reopen(path: PathBuf, mut keeps: impl FnMut(&str) -> bool) -> Result<Self> {
        let mut lines = Self::new(path);
        if !lines.path.exists() {
            return Ok(lines);
        }
        let mut read = || {
            let (mut reader, mut line) = (BufReader::new(File::open(&lines.path)?), Vec::new());
            while reader.read_until(b'\n', &mut line)? > 0
                && line
                    .strip_suffix(b"\n")
                    .and_then(|text| str::from_utf8(text).ok())
                    .is_some_and(&mut keeps)
            {
                lines.kept = lines.kept.then(&line);
                line.clear();
            }
            Ok(())
        };
        read().map_err(|cause| cannot("read", &lines.path, cause))?;
        Ok(lines)
    }

    /// Appends `text`, which must be empty or end in a newline.
    pub fn add(&mut self, text: &str) -> Result<()> {
        let mut append = || {
            let file = match &mut self.file {
                Some(file) => file,
                None => {
                    File::options()
                        .write(true)
                        .create(true)
                        .truncate(false)
                        .open(&self.path)?
                        .set_len(self.kept.len)?;
                    self.file.insert(File::options().append(true).open(&self.path)?)
                }
            };
            file.write_all(text.as_bytes()).inspect_err(|_| drop(file.set_len(self.kept.len)))
        };
        append().map_err(|cause| cannot("write", &self.path, cause))?;
        self.kept = self.kept.then(text.as_bytes());
        Ok(())
    }
}
