//! Writing so that neither a kill nor a full disk leaves half of a file, or half of a line.

use super::folder::cannot;
use crate::Result;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

/// What ends the name of a hidden file that is still being written.
pub const UNFINISHED: &str = ".part";

/// The file gets its name once it is complete. Writing it again takes up what a kill has left.
pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let part = path.with_file_name(format!(".{name}{UNFINISHED}"));
    let written = File::create(&part).and_then(|mut file| fill(&mut file));
    written.and_then(|()| fs::rename(&part, path)).map_err(|cause| {
        let _ = fs::remove_file(&part);
        cannot("write", path, cause)
    })
}

/// A file that grows by whole lines. It is made when it is first written to.
pub struct Lines {
    path: PathBuf,
    file: Option<File>,
    len: u64,
}

impl Lines {
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, len: 0 }
    }

    /// Gives each complete line that the file has to `keeps`, and goes on after the last that is kept.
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
                lines.len += line.len() as u64;
                line.clear();
            }
            Ok(())
        };
        read().map_err(|cause| cannot("read", &lines.path, cause))?;
        Ok(lines)
    }

    /// `text` is empty, or ends a line.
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
                        .set_len(self.len)?;
                    self.file.insert(File::options().append(true).open(&self.path)?)
                }
            };
            file.write_all(text.as_bytes()).inspect_err(|_| drop(file.set_len(self.len)))
        };
        append().map_err(|cause| cannot("write", &self.path, cause))?;
        self.len += text.len() as u64;
        Ok(())
    }
}
