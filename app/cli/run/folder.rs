//! The folder that a run writes to. It never holds the results of two runs.

use super::record::{RECORD, Record, Stage};
use super::sink::{JOURNAL, SKIPPED};
use super::whole::UNFINISHED;
use crate::output::INDEX;
use crate::output::labels::{COCO, ROWS, Summary, YOLO};
use crate::{Error, Options, Pipeline, Result};
use std::fs::{self, DirEntry, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// In the name of a dumped value, it is followed by the number of a partner from the data set.
pub const PARTNER: &str = "-partner";

pub struct Folder {
    flag: &'static str,
    path: PathBuf,
    overwrite: bool,
    summary: Option<Summary>,
    earlier_files: Vec<PathBuf>,
    earlier_folders: Vec<PathBuf>,
}

pub fn cannot(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::failed(format!("cannot {verb} {}: {cause}", path.display()))
}

impl Folder {
    /// Checks that a run may write to the folder that `flag` names. It changes nothing. `summary` is
    /// the file that the run will write at the top, besides the index.
    pub fn claim(
        flag: &'static str,
        path: &Path,
        overwrite: bool,
        summary: Option<Summary>,
    ) -> Result<Self> {
        let (earlier_files, earlier_folders) = (Vec::new(), Vec::new());
        let mut folder = Self {
            flag,
            path: path.to_owned(),
            overwrite,
            summary,
            earlier_files,
            earlier_folders,
        };
        let refuse = |why: &str| Err(Error::invalid(format!("{flag} {} {why}", path.display())));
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
        let extras = [SKIPPED, JOURNAL].map(|name| path.join(name));
        folder.earlier_files.extend(extras.into_iter().filter(|file| file.is_file()));
        let foreign = |file: &Path| {
            refuse(&format!(
                "holds {}, which no run wrote; move it, or name another folder",
                file.display()
            ))
        };
        for Summary { name, signature } in [COCO, YOLO] {
            let file = path.join(name);
            if starts_with(&file, signature) {
                folder.earlier_files.push(file);
            } else if summary.is_some_and(|own| own.name == name) && file.symlink_metadata().is_ok()
            {
                return foreign(&file);
            }
        }
        // A run that is still clearing has yet to remove the folders of the one before it.
        let record = Record::read(path).ok().flatten().filter(|own| own.stage != Stage::Clearing);
        for output in entries.iter().filter(|entry| entry.path().is_dir()) {
            let is_unrecorded = record
                .as_ref()
                .is_some_and(|own| !own.folders.iter().any(|name| output.file_name() == **name));
            let files = visible_entries(&output.path())?;
            let is_link = output.path().is_symlink();
            let has_rows = output.file_name() == ROWS;
            let stray = files.iter().find(|file| is_unrecorded || !is_sample(file, has_rows));
            if let Some(stray) = stray.or(is_link.then_some(output)) {
                return foreign(&stray.path());
            }
            folder.earlier_files.extend(files.iter().map(DirEntry::path));
            folder.earlier_files.extend(unfinished(&output.path()));
            folder.earlier_folders.push(output.path());
        }
        Ok(folder)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Another run may have written there while this one was starting.
    pub fn claim_again(self) -> Result<Self> {
        Self::claim(self.flag, &self.path, self.overwrite, self.summary)
    }

    /// Refuses to overwrite the run's own data.
    pub fn spare_data_of(&self, pipeline: &Pipeline) -> Result<()> {
        if !self.earlier_files.is_empty() && pipeline.reads_from(&self.path) {
            return Err(Error::invalid(format!(
                "{} {} holds the files that this run reads; name another folder",
                self.flag,
                self.path.display()
            )));
        }
        Ok(())
    }

    /// Removes the earlier run's samples, and gives the path of the folder, which now exists.
    /// The new run's `record` comes first, so that a kill on the way can be resumed from.
    pub fn clear(self, record: Option<&mut Record>) -> Result<PathBuf> {
        fs::create_dir_all(&self.path).map_err(|cause| cannot("create", &self.path, cause))?;
        match record {
            Some(record) => record.write(&self.path, Stage::Clearing)?,
            None => drop(fs::remove_file(self.path.join(RECORD))),
        }
        for file in &self.earlier_files {
            fs::remove_file(file).map_err(|cause| cannot("remove", file, cause))?;
        }
        for folder in &self.earlier_folders {
            // One that still holds hidden files stays.
            let _ = fs::remove_dir(folder);
        }
        Ok(self.path)
    }
}

/// What a killed run was writing in a folder.
fn unfinished(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_part = |entry: &DirEntry| {
        let name = entry.file_name();
        let name = name.to_str().and_then(|name| name.strip_prefix('.')?.strip_suffix(UNFINISHED));
        name.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_digit()))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter(is_part).map(|entry| entry.path())
}

/// File managers leave hidden files behind, which can't be taken for results.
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

fn starts_with(path: &Path, signature: &str) -> bool {
    let mut start = vec![0; signature.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == signature.as_bytes()
}

fn is_sample(file: &DirEntry, may_be_rows: bool) -> bool {
    let name = file.file_name();
    let Some((number, suffix)) = name.to_str().and_then(|name| name.split_once('.')) else {
        return false;
    };
    let number = number.split_once(PARTNER).map_or(number, |(number, _)| number);
    (matches!(suffix, "npy" | "png") || may_be_rows && suffix == "txt")
        && number.len() >= 6
        && number.bytes().all(|byte| byte.is_ascii_digit())
        && file.file_type().is_ok_and(|kind| kind.is_file())
}
