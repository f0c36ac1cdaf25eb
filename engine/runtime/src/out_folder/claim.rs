//! The folder that a run writes to. It never holds the results of two runs.

use super::atomic::TEMP_SUFFIX;
use super::earlier_run::EarlierRun;
use super::manifest::{Manifest, name_of};
use super::record::{RECORD, Record, Stage};
use super::sink::{SKIPPED, remove_journal};
use crate::output::INDEX;
use crate::output::labels::{COCO, LabelFile, YOLO};
use crate::run::{Options, Pipeline};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::paths;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use std::fs::{self, DirEntry, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// In a dumped value's file name, precedes the number of a partner sample from the data set.
pub const PARTNER: &str = "-partner";

pub struct Folder {
    flag: &'static str,
    path: PathBuf,
    overwrite: bool,
    summary: Option<LabelFile>,
    earlier: Option<EarlierRun>,
    /// The earlier run's files, by their names in the manifest, and folders, which `clear` removes.
    earlier_files: Vec<String>,
    earlier_folders: Vec<PathBuf>,
}

pub fn cannot(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::failed(format!("cannot {verb} {}: {cause}", path.escaped()))
}

impl Folder {
    /// Checks that a run may write to the folder that `flag` names. It changes nothing. `summary` is
    /// the file that the run will write at the top, besides the index.
    pub fn claim(
        flag: &'static str,
        path: &Path,
        overwrite: bool,
        summary: Option<LabelFile>,
    ) -> Result<Self> {
        let (earlier_files, earlier_folders) = (Vec::new(), Vec::new());
        let mut folder = Self {
            flag,
            path: path.to_owned(),
            overwrite,
            summary,
            earlier: None,
            earlier_files,
            earlier_folders,
        };
        let refuse = |why: &str| Err(Error::invalid(format!("{flag} {} {why}", path.escaped())));
        if path.is_file() {
            return refuse("is a file; name a new or empty folder");
        }
        let entries = if path.exists() { visible_entries(path)? } else { Vec::new() };
        if entries.is_empty() {
            return Ok(folder);
        }
        if !holds_run(path) {
            return refuse(
                "is not empty, and holds no earlier run for --overwrite to replace; \
                 name a new or empty folder",
            );
        }
        if !overwrite {
            return refuse(
                "is not empty; pass --overwrite to replace the earlier run, or --resume to go on with it",
            );
        }
        let earlier = EarlierRun::of(path)?;
        let is_replaced = |name: &&str| {
            earlier.written.lists(name) || summary.is_some_and(|own| own.name == *name)
        };
        let summaries = [COCO.name, YOLO.name].into_iter().filter(is_replaced);
        folder.earlier_files.extend([INDEX, SKIPPED].into_iter().chain(summaries).map(Into::into));
        for inner in entries.iter().filter(|entry| entry.path().is_dir()) {
            let name = PathBuf::from(inner.file_name());
            if inner.path().is_symlink() {
                folder.earlier_files.push(name_of(&name));
                continue;
            }
            let files = visible_entries(&inner.path())?;
            let mut recorded = earlier.record.iter().flat_map(|record| &record.folders);
            if !files.is_empty() || recorded.any(|own| name == Path::new(own)) {
                folder.earlier_folders.push(inner.path());
            }
            let names = files.iter().map(|file| name_of(&name.join(file.file_name())));
            folder.earlier_files.extend(names);
        }
        // Check unlisted files first: they refuse the folder without any file being read.
        folder.earlier_files.sort_by_key(|name| earlier.written.lists(name));
        earlier.verify(path, &folder.earlier_files)?;
        Ok(Self { earlier: Some(earlier), ..folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Repeats the check, since another run may have written there while this one was starting.
    pub fn claim_again(self) -> Result<Self> {
        Self::claim(self.flag, &self.path, self.overwrite, self.summary)
    }

    /// Refuses to overwrite the run's own data.
    pub fn refuse_overwriting_inputs(
        &self,
        graph: &Graph,
        options: &Options,
        pipeline: &Pipeline,
    ) -> Result<()> {
        let Some(folder) = self.earlier.as_ref().and_then(|_| resolved(&self.path)) else {
            return Ok(());
        };
        let is_cleared = |path: PathBuf| {
            path.strip_prefix(&folder)
                .is_ok_and(|inner| path.is_dir() || self.earlier_files.contains(&name_of(inner)))
        };
        let named = paths::all(graph, &options.overrides().variables);
        if named.iter().filter_map(|path| resolved(path)).any(is_cleared)
            || pipeline.reads_from(&folder)
        {
            return Err(Error::invalid(format!(
                "{} {} holds the files that this run reads; name another folder",
                self.flag,
                self.path.escaped()
            )));
        }
        Ok(())
    }

    /// Removes the earlier run's files, and starts an empty index. The new run's `record` is
    /// written first, so that a run killed while clearing can be resumed.
    pub fn clear(self, record: Option<&mut Record>) -> Result<Manifest> {
        fs::create_dir_all(&self.path).map_err(|cause| cannot("create", &self.path, cause))?;
        self.earlier.iter().try_for_each(|earlier| earlier.keep_manifest(&self.path))?;
        match record {
            Some(record) => record.write(&self.path, Stage::Clearing)?,
            None => drop(fs::remove_file(self.path.join(RECORD))),
        }
        remove_journal(&self.path);
        let files = self.earlier_files.iter().filter(|name| *name != INDEX);
        let parts = self.earlier_folders.iter().flat_map(|folder| unfinished(folder));
        for file in files.map(|name| self.path.join(name)).chain(parts) {
            match fs::remove_file(&file) {
                Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
                    return Err(cannot("remove", &file, cause));
                }
                _ => {}
            }
        }
        for folder in &self.earlier_folders {
            // This fails, harmlessly, for a folder that still holds hidden files.
            let _ = fs::remove_dir(folder);
        }
        Manifest::start(&self.path)
    }
}

/// The temporary files that a killed run left in a folder.
fn unfinished(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_part = |entry: &DirEntry| {
        let name = entry.file_name();
        let name = name.to_str().and_then(|name| name.strip_prefix('.')?.strip_suffix(TEMP_SUFFIX));
        name.is_some_and(|name| sample_number(name.as_ref()).is_some())
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter(is_part).map(|entry| entry.path())
}

/// A folder's entries without the hidden files, such as those that file managers leave.
pub fn visible_entries(folder: &Path) -> Result<Vec<DirEntry>> {
    let entries: io::Result<Vec<DirEntry>> = fs::read_dir(folder).and_then(Iterator::collect);
    let mut entries = entries.map_err(|cause| cannot("list", folder, cause))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(entries)
}

/// The absolute path without links. It need not exist.
fn resolved(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let resolve =
        |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolve)
}

/// Whether one folder is the other, or inside it.
pub fn overlap(a: &Path, b: &Path) -> bool {
    resolved(a).zip(resolved(b)).is_some_and(|(a, b)| a.starts_with(&b) || b.starts_with(&a))
}

/// Keeps a run from reading as data what it has written to `folder`.
pub fn unlist(options: Options, folder: Option<&Path>) -> Options {
    folder.and_then(resolved).into_iter().fold(options, Options::unlist)
}

/// Whether the folder has a run's index. That of a run that was stopped early may be empty.
pub fn holds_run(folder: &Path) -> bool {
    let Ok(file) = File::open(folder.join(INDEX)) else { return false };
    let first_line = BufReader::new(file.take(1 << 16)).lines().next();
    let is_ours = |line: String| {
        let rest = line.strip_prefix(r#"{"n": "#).unwrap_or_default();
        rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(r#", "epoch": "#)
    };
    first_line.is_none_or(|line| line.is_ok_and(is_ours))
}

/// The number of the sample that a file is named after.
pub fn sample_number(file: &Path) -> Option<u64> {
    let stem = file.file_stem()?.to_str()?;
    let digits = stem.split_once(PARTNER).map_or(stem, |(digits, _)| digits);
    digits.parse().ok().filter(|number| format!("{number:06}") == digits)
}
