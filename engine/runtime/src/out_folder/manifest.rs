//! The list of the files that a run has written, so that a later run can distinguish them from the
//! user's.
//!
//! A line is added before its file is renamed into place or appended to, so a kill leaves no file
//! unlisted. Lines have no timestamps, so a copied folder is recognised, and a resumed run's
//! manifest equals an uninterrupted one's.

use super::atomic::{self, Lines, TempFile};
use super::claim::{cannot, sample_number};
use super::sink::SKIPPED;
use crate::out_folder::checksum::Checksum;
use crate::output::INDEX;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use rayon::prelude::*;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

pub const MANIFEST: &str = ".pasteup-files";

/// A file's path from the run's folder, with forward slashes, and the checksum of one version of
/// it.
pub type Entry = (String, Checksum);

/// The name of a file in a manifest.
pub fn name_of(file: &Path) -> String {
    file.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

fn line((name, Checksum { crc, len }): &Entry) -> String {
    format!("{crc:08x} {len} {name}\n")
}

fn parse(line: &str) -> Option<Entry> {
    let (crc, rest) = line.split_once(' ')?;
    let (len, name) = rest.split_once(' ')?;
    let checksum = Checksum { crc: u32::from_str_radix(crc, 16).ok()?, len: len.parse().ok()? };
    Some((name.to_owned(), checksum))
}

/// The entries of a folder's manifest, in order.
pub fn read(folder: &Path) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    Lines::reopen(folder.join(MANIFEST), |line| {
        parse(line).map(|own| entries.push(own)).is_some()
    })?;
    Ok(entries)
}

pub fn replace(folder: &Path, entries: &[Entry]) -> Result<()> {
    let text: String = entries.iter().map(line).collect();
    atomic::write(&folder.join(MANIFEST), |file| file.write_all(text.as_bytes()))
}

/// By file name, the checksums of every version that a run has written.
#[derive(Default)]
pub struct Written(HashMap<String, Vec<Checksum>>);

impl FromIterator<Entry> for Written {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut written = Self::default();
        for (name, checksum) in entries {
            written.0.entry(name).or_default().push(checksum);
        }
        written
    }
}

impl Written {
    pub fn lists(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The content that the file was given last.
    pub fn last(&self, name: &str) -> Option<Checksum> {
        self.0.get(name)?.last().copied()
    }

    fn has(&self, (name, checksum): &Entry) -> bool {
        self.0.get(name).is_some_and(|contents| contents.contains(checksum))
    }

    /// Refuses a file that is the user's, as no run wrote it or as it has been edited. A run that
    /// has not finished may have been killed while it added lines to its index.
    pub fn verify(&self, folder: &Path, name: &str, has_finished: bool) -> Result<()> {
        let path = folder.join(name);
        let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
        let refuse = |why: &str| {
            let (folder, path) = (folder.escaped(), path.escaped());
            Err(Error::invalid(format!(
                "{folder} holds {path}, which {why}; move it, or name another folder"
            )))
        };
        let Some(contents) = self.0.get(name).filter(|_| metadata.is_file()) else {
            return refuse("no run wrote");
        };
        let lens = || contents.iter().map(|content| content.len);
        let (len, longest) = (metadata.len(), lens().max().unwrap_or(0));
        let compared = match [INDEX, SKIPPED].contains(&name) {
            true if has_finished => Some(len).filter(|_| len == longest),
            true if len <= longest => lens().filter(|&own| own <= len).max().or(Some(0)),
            _ => lens().find(|&own| own == len),
        };
        let checksum = |len| File::open(&path).and_then(|file| Checksum::read(file.take(len)));
        match compared.map(checksum).transpose().map_err(|cause| cannot("read", &path, cause))? {
            Some(checksum) if checksum.len == 0 || contents.contains(&checksum) => Ok(()),
            _ => refuse("has been changed, so no run wrote it as it is"),
        }
    }
}

/// Writes a run's files, and lists them.
pub struct Manifest {
    folder: PathBuf,
    lines: Lines,
    /// The entries that a stopped run already listed for the batches that this run repeats.
    repeated: Written,
}

impl Manifest {
    /// Empties the folder's manifest and index.
    pub fn start(folder: &Path) -> Result<Self> {
        // Emptying the index first ensures that the manifest always lists its current contents.
        atomic::write(&folder.join(INDEX), |_| Ok(()))?;
        replace(folder, &[(INDEX.to_owned(), Checksum::default())])?;
        Self::resume(folder, 0, None)
    }

    /// Reopens the manifest to resume at sample number `sample`. The stopped run's label file is
    /// removed, as it lacks the remaining samples.
    pub fn resume(folder: &Path, sample: u64, label_file: Option<&str>) -> Result<Self> {
        if let Some(path) = label_file.map(|name| folder.join(name)).filter(|path| path.exists()) {
            fs::remove_file(&path).map_err(|cause| cannot("remove", &path, cause))?;
        }
        let mut repeated = Vec::new();
        let lines = Lines::reopen(folder.join(MANIFEST), |line| {
            let Some(entry) = parse(line).filter(|(name, _)| Some(&**name) != label_file) else {
                return false;
            };
            if !repeated.is_empty() || sample_number(entry.0.as_ref()) >= Some(sample) {
                repeated.push(entry);
            }
            true
        })?;
        Ok(Self { folder: folder.to_owned(), lines, repeated: repeated.into_iter().collect() })
    }

    fn list(&mut self, entries: &[Entry]) -> Result<()> {
        let new = entries.iter().filter(|entry| !self.repeated.has(entry));
        self.lines.add(&new.map(line).collect::<String>())
    }

    /// Writes files in parallel on the current thread pool. `fill` writes each from its item.
    pub fn write<T: Sync>(
        &mut self,
        files: &[(PathBuf, T)],
        fill: impl Fn(&T, &mut atomic::Writer) -> io::Result<()> + Sync,
    ) -> Result<()> {
        let prepare = |(file, item): &(PathBuf, T)| {
            let name = name_of(file);
            self.repeated.verify(&self.folder, &name, false)?;
            let part = TempFile::write(self.folder.join(file), |file| fill(item, file))?;
            Ok(((name, part.checksum), part))
        };
        // Collect all results, so that the error reported is always the first file's.
        let parts: Vec<Result<_>> = files.par_iter().map(prepare).collect();
        let (entries, parts): (Vec<_>, Vec<_>) = parts.into_iter().collect::<Result<_>>()?;
        self.list(&entries)?;
        parts.into_iter().try_for_each(TempFile::finish)
    }

    /// Appends `text` to `lines`, the file called `name`, after listing its new checksum.
    pub fn append(&mut self, name: &str, lines: &mut Lines, text: &str) -> Result<()> {
        if !text.is_empty() {
            self.list(&[(name.to_owned(), lines.checksum().then(text.as_bytes()))])?;
        }
        lines.add(text)
    }
}
