//! The `Sink` that writes a run's files to a folder on disk.

use super::atomic::Lines;
use super::claim::{Folder, cannot};
use super::earlier_run::EarlierRun;
use super::manifest::Manifest;
use super::record::{Record, Stage};
use crate::output::{Format, INDEX, Sink};
use crate::run::Skipped;
use pasteup_codec::npy;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::{self, Escape};
use pasteup_ir::tensor::Tensor;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The file with one line for each file that was skipped.
pub const SKIPPED: &str = "skipped.jsonl";
/// The journal of the label file's contents, one line a sample, kept until the run finishes.
pub const JOURNAL: &str = ".pasteup-labels";

#[derive(Deserialize)]
pub struct IndexLine {
    pub n: u64,
    epoch: u32,
    batch: u64,
}

#[derive(Serialize, Deserialize)]
struct SkippedLine {
    source: String,
    message: String,
}

/// A run's progress, with the append-only files that record it.
pub struct Place {
    /// The next batch's epoch and number in it, and the number of its first sample.
    pub batch: (u32, u64),
    pub sample: u64,
    index: Lines,
    journal: Lines,
    kept: Vec<String>,
    skipped: Lines,
    listed: HashSet<String>,
}

impl Place {
    fn start(folder: &Path) -> Self {
        let [index, journal, skipped] =
            [INDEX, JOURNAL, SKIPPED].map(|name| Lines::new(folder.join(name)));
        Self {
            batch: (0, 0),
            sample: 0,
            index,
            journal,
            kept: Vec::new(),
            skipped,
            listed: HashSet::new(),
        }
    }

    /// Where a stopped run resumes. Its last batch may lack some lines, so that batch is repeated.
    fn of_stopped(folder: &Path, format: Format) -> Result<Self> {
        let (mut batch, mut sample, mut count) = ((0, 0), 0, 0);
        Lines::reopen(folder.join(INDEX), |line| {
            let line = serde_json::from_str::<IndexLine>(line).ok().filter(|line| line.n == count);
            if let Some(line) = line.as_ref().filter(|line| (line.epoch, line.batch) != batch) {
                (batch, sample) = ((line.epoch, line.batch), line.n);
            }
            count += 1;
            line.is_some()
        })?;
        let (mut kept, mut listed, mut before) = (Vec::new(), HashSet::new(), 0..sample);
        let index = Lines::reopen(folder.join(INDEX), |_| before.next().is_some())?;
        let journal = Lines::reopen(folder.join(JOURNAL), |line| {
            // A loss of power leaves blocks of zeros.
            let is_wanted = (kept.len() as u64) < sample && !line.contains('\0');
            kept.extend(is_wanted.then(|| line.to_owned()));
            is_wanted
        })?;
        if format == Format::Coco && kept.len() as u64 != sample {
            let path = folder.join(JOURNAL);
            let advice = "pass --overwrite to start again";
            return Err(Error::invalid(format!("{} has lost labels; {advice}", path.escaped())));
        }
        let skipped = Lines::reopen(folder.join(SKIPPED), |line| {
            serde_json::from_str(line).map(|line: SkippedLine| listed.insert(line.key())).is_ok()
        })?;
        Ok(Self { batch, sample, index, journal, kept, skipped, listed })
    }
}

impl SkippedLine {
    fn key(&self) -> String {
        crate::run::skipped_key(&self.source, &self.message)
    }
}

/// Keeps other runs out of the folder while it is held. Some systems can't lock one.
pub(super) fn lock(folder: &Path) -> Result<Option<File>> {
    fs::create_dir_all(folder).map_err(|cause| cannot("create", folder, cause))?;
    let Ok(handle) = File::open(folder) else { return Ok(None) };
    match handle.try_lock() {
        Err(TryLockError::WouldBlock) => Err(Error::invalid(format!(
            "another run is writing to {}; give each run, and each shard, its own folder",
            folder.escaped()
        ))),
        _ => Ok(Some(handle)),
    }
}

/// How to open the output folder: clear it, or resume a stopped run in it.
pub enum Opening {
    Fresh(Box<Folder>),
    Resume(Box<Resumption>),
}

pub struct Resumption {
    pub folder: PathBuf,
    pub place: Place,
    earlier: EarlierRun,
    label_file: Option<&'static str>,
}

impl Resumption {
    /// Prepares to resume a stopped run. Fails if the user has edited a file that resuming would
    /// change.
    pub fn of_stopped(folder: &Path, format: Format) -> Result<Self> {
        let (earlier, label_file) = (EarlierRun::of(folder)?, format.summary().map(|own| own.name));
        let changed = [INDEX, SKIPPED].into_iter().chain(label_file).map(String::from);
        earlier.verify(folder, &Vec::from_iter(changed))?;
        let place = Place::of_stopped(folder, format)?;
        Ok(Self { folder: folder.to_owned(), place, earlier, label_file })
    }
}

pub struct FolderSink {
    folder: PathBuf,
    /// `None` for a run in debug mode, which can't be resumed.
    record: Option<Record>,
    place: Place,
    manifest: Manifest,
    threads: rayon::ThreadPool,
    _lock: Option<File>,
}

impl FolderSink {
    /// Locks the folder, clears or resumes it, and creates the `inner` subfolders.
    pub fn open(
        opening: Opening,
        mut record: Option<Record>,
        inner: &[&str],
        threads: usize,
    ) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let threads = threads.map_err(|cause| {
            Error::failed(format!("cannot start a thread: {cause}; ask for fewer"))
        })?;
        let folder = match &opening {
            Opening::Fresh(folder) => folder.path().to_owned(),
            Opening::Resume(stopped) => stopped.folder.clone(),
        };
        let _lock = lock(&folder)?;
        if let Some(record) = &mut record {
            record.folders = inner.iter().map(|&name| name.to_owned()).collect();
        }
        let (manifest, mut place) = match opening {
            Opening::Resume(stopped) => {
                let Resumption { place, earlier, label_file, .. } = *stopped;
                earlier.keep_manifest(&folder)?;
                (Manifest::resume(&folder, place.sample, label_file)?, place)
            }
            Opening::Fresh(anew) => {
                (anew.claim_again()?.clear(record.as_mut())?, Place::start(&folder))
            }
        };
        place.index.add("")?;
        record.iter_mut().try_for_each(|record| record.write(&folder, Stage::Writing))?;
        for path in inner.iter().map(|name| folder.join(name)) {
            fs::create_dir_all(&path).map_err(|cause| cannot("create", &path, cause))?;
        }
        Ok(Self { folder, record, place, manifest, threads, _lock })
    }

    /// Marks the run as finished in its record.
    pub fn close(mut self) -> Result<()> {
        self.record
            .iter_mut()
            .try_for_each(|record| record.write(&self.folder, Stage::Finished))?;
        drop(self.place);
        remove_journal(&self.folder);
        Ok(())
    }
}

/// Removes the label journal, which only a stopped run needs.
pub fn remove_journal(folder: &Path) {
    // Most formats have no journal.
    let _ = fs::remove_file(folder.join(JOURNAL));
}

impl Sink for FolderSink {
    fn write(&mut self, file: &Path, bytes: &[u8]) -> Result<()> {
        self.manifest.write(&[(file.to_owned(), bytes)], |bytes, file| file.write_all(bytes))
    }

    fn write_tensors(&mut self, files: &[(PathBuf, &Tensor)], format: Format) -> Result<()> {
        self.threads.install(|| write_tensors(&mut self.manifest, files, format))
    }

    fn add_to_index(&mut self, lines: &str) -> Result<()> {
        self.manifest.append(INDEX, &mut self.place.index, lines)
    }

    fn list_skipped(&mut self, Skipped { source, message, .. }: &Skipped) -> Result<()> {
        let line = SkippedLine { source: source.clone(), message: message.clone() };
        if self.place.listed.insert(line.key()) {
            let line = escape::json(serde_json::json!(line)) + "\n";
            self.manifest.append(SKIPPED, &mut self.place.skipped, &line)?;
        }
        Ok(())
    }

    fn journal_labels(&mut self, line: &str) -> Result<()> {
        self.place.journal.add(&format!("{line}\n"))
    }

    fn journaled_labels(&mut self) -> Vec<String> {
        std::mem::take(&mut self.place.kept)
    }
}

/// Writes each tensor to its path plus `.png` or `.npy`, as the format decides.
pub fn write_tensors(
    manifest: &mut Manifest,
    files: &[(PathBuf, &Tensor)],
    format: Format,
) -> Result<()> {
    let suffix = |tensor| if format.writes_as_png(tensor) { "png" } else { "npy" };
    let files = files.iter().map(|&(ref stem, own)| (stem.with_extension(suffix(own)), own));
    manifest.write(&Vec::from_iter(files), |tensor, file| match format.writes_as_png(tensor) {
        true => file.write_all(&pasteup_codec::encode_png(tensor).map_err(io::Error::other)?),
        false => npy::write(tensor, file).map_err(io::Error::other),
    })
}
