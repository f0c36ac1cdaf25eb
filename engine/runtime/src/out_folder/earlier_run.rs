//! Which files in a folder are those of an earlier run.

use super::atomic::Lines;
use super::claim::{cannot, sample_number, visible_entries};
use super::dump;
use super::manifest::{self, Entry, MANIFEST, Written, name_of};
use super::record::{RECORD, Record, Stage};
use super::sink::{IndexLine, SKIPPED};
use crate::out_folder::checksum::Checksum;
use crate::output::INDEX;
use crate::output::labels::{COCO, ROWS, YOLO};
use pasteup_ir::error::Result;
use rayon::prelude::*;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

/// The coarsest resolution of modification times among file systems.
const TIME_STEP: Duration = Duration::from_secs(2);

pub struct EarlierRun {
    pub written: Written,
    pub record: Option<Record>,
    /// The manifest entries inferred for a run that has no manifest.
    inferred: Option<Vec<Entry>>,
}

impl EarlierRun {
    pub fn of(folder: &Path) -> Result<Self> {
        // A run that is still clearing has yet to remove the files of the one before it.
        let record = Record::read(folder).ok().flatten().filter(|own| own.stage != Stage::Clearing);
        let is_listed = folder.join(MANIFEST).exists();
        let inferred = (!is_listed).then(|| infer(folder, record.as_ref())).transpose()?;
        let entries = inferred.clone().map_or_else(|| manifest::read(folder), Ok)?;
        Ok(Self { written: entries.into_iter().collect(), record, inferred })
    }

    /// Fails at the first of these files that the user created or edited.
    pub fn verify(&self, folder: &Path, names: &[String]) -> Result<()> {
        let has_finished = self.record.as_ref().is_some_and(|own| own.stage == Stage::Finished);
        let refusal = |name: &String| self.written.verify(folder, name, has_finished).err();
        names.par_iter().find_map_first(refusal).map_or(Ok(()), Err)
    }

    /// Gives the run a manifest if it has none, before a change to the folder invalidates the evidence.
    pub fn keep_manifest(&self, folder: &Path) -> Result<()> {
        self.inferred.iter().try_for_each(|entries| manifest::replace(folder, entries))
    }
}

/// Infers the manifest of a run that has none: one of release 0.1, or a copy without hidden files.
/// Its files are named after its sample numbers, lie in folders like those of its outputs, and are
/// no newer than the last file that it wrote.
fn infer(folder: &Path, record: Option<&Record>) -> Result<Vec<Entry>> {
    let (mut first, mut end) = (None, 0);
    Lines::reopen(folder.join(INDEX), |line| {
        let Ok(IndexLine { n, .. }) = serde_json::from_str(line) else { return false };
        (first, end) = (first.or(Some(n)), n.saturating_add(1));
        true
    })?;
    let stopped = record.filter(|own| own.stage == Stage::Writing);
    // A batch's files come before its lines in the index.
    let numbers = first.unwrap_or(0)..end.saturating_add(stopped.map_or(0, Record::batch_size));
    let time = |name: &str| folder.join(name).metadata().and_then(|own| own.modified()).ok();
    let last = time(INDEX).max(time(RECORD)).and_then(|time| time.checked_add(TIME_STEP));

    let mut samples = Vec::new();
    for inner in visible_entries(folder)?.into_iter().filter(|entry| entry.path().is_dir()) {
        let inner = inner.file_name();
        if record.is_some_and(|own| !own.folders.iter().any(|name| inner == **name)) {
            continue;
        }
        let mut own = Vec::new();
        for file in visible_entries(&folder.join(&inner))? {
            let file = Path::new(&inner).join(file.file_name());
            let is_sample = file.extension().is_some_and(|suffix| {
                suffix == "npy" || suffix == "png" || suffix == "txt" && inner == ROWS
            });
            let number = sample_number(&file).filter(|n| is_sample && numbers.contains(n));
            own.extend(number.map(|number| (number, name_of(&file))));
        }
        // An output's files have one suffix.
        let are_images =
            2 * own.iter().filter(|(_, name)| name.ends_with(".png")).count() > own.len();
        own.retain(|(_, name)| name.ends_with(".png") == are_images);
        // Only in a dump may samples have no value.
        let is_whole = own.len() as u64 >= numbers.end.saturating_sub(numbers.start);
        if record.is_some() || is_whole || dump::is_folder_name(&inner.to_string_lossy()) {
            samples.append(&mut own);
        }
    }
    samples.sort_unstable();
    let summaries = [COCO, YOLO].into_iter();
    let summaries = summaries.filter(|own| starts_with(&folder.join(own.name), own.signature));
    let names = samples.into_iter().map(|(_, name)| name).chain([INDEX, SKIPPED].map(String::from));
    let names = names.chain(summaries.map(|own| own.name.to_owned()));

    let is_old = |name: &String| stopped.is_some() || time(name) <= last;
    let entry = |name: String| {
        let path = folder.join(&name);
        let checksum = File::open(&path).and_then(Checksum::read);
        Ok((name, checksum.map_err(|cause| cannot("read", &path, cause))?))
    };
    names.filter(|name| folder.join(name).is_file()).filter(is_old).map(entry).collect()
}

fn starts_with(path: &Path, signature: &str) -> bool {
    let mut start = vec![0; signature.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == signature.as_bytes()
}
