//! The folder that a run writes to. It never holds the results of two runs.

use super::labels::{COCO, ROWS, Summary, YOLO};
use crate::{Error, Result};
use std::fs::{self, DirEntry, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// The file with one line for each sample.
pub const INDEX: &str = "samples.jsonl";

pub struct Folder {
    path: PathBuf,
    earlier_files: Vec<PathBuf>,
    earlier_folders: Vec<PathBuf>,
}

pub fn cannot(verb: &str, path: &Path, cause: io::Error) -> Error {
    Error::failed(format!("cannot {verb} {}: {cause}", path.display()))
}

impl Folder {
    /// Checks that a run may write here. It changes nothing. `summary` is the file that
    /// the run will write at the top, besides the index.
    pub fn claim(path: &Path, overwrite: bool, summary: Option<Summary>) -> Result<Self> {
        let mut folder =
            Self { path: path.to_owned(), earlier_files: Vec::new(), earlier_folders: Vec::new() };
        let refuse = |why: &str| Err(Error::invalid(format!("--out {} {why}", path.display())));
        if path.is_file() {
            return refuse("is a file; name a new or empty folder");
        }
        let entries = if path.exists() { visible_entries(path)? } else { Vec::new() };
        if entries.is_empty() {
            return Ok(folder);
        }
        if !is_index(&path.join(INDEX)) {
            return refuse(
                "is not empty, and holds no earlier run for --overwrite to replace; \
                 name a new or empty folder",
            );
        }
        if !overwrite {
            return refuse("is not empty; pass --overwrite to replace the earlier run");
        }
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
        for output in entries.iter().filter(|entry| entry.path().is_dir()) {
            let files = visible_entries(&output.path())?;
            let is_link = output.path().is_symlink();
            let has_rows = output.file_name() == ROWS;
            let stray = files.iter().find(|file| !is_sample(file, has_rows));
            if let Some(stray) = stray.or(is_link.then_some(output)) {
                return foreign(&stray.path());
            }
            folder.earlier_files.extend(files.iter().map(DirEntry::path));
            folder.earlier_folders.push(output.path());
        }
        Ok(folder)
    }

    /// Removes the earlier run's samples, and gives the path of the folder, which now exists.
    pub fn clear(self) -> Result<PathBuf> {
        for file in &self.earlier_files {
            fs::remove_file(file).map_err(|cause| cannot("remove", file, cause))?;
        }
        for folder in &self.earlier_folders {
            // One that still holds hidden files stays.
            let _ = fs::remove_dir(folder);
        }
        fs::create_dir_all(&self.path).map_err(|cause| cannot("create", &self.path, cause))?;
        Ok(self.path)
    }
}

/// File managers leave hidden files behind, which can't be taken for results.
fn visible_entries(folder: &Path) -> Result<Vec<DirEntry>> {
    let entries: io::Result<Vec<DirEntry>> = fs::read_dir(folder).and_then(Iterator::collect);
    let mut entries = entries.map_err(|cause| cannot("list", folder, cause))?;
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(entries)
}

/// The index of a run that was stopped early may be empty.
fn is_index(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let first_line = BufReader::new(file.take(1 << 16)).lines().next();
    first_line.is_none_or(|line| line.is_ok_and(|line| line.starts_with(r#"{"n": 0, "epoch": "#)))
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
    (matches!(suffix, "npy" | "png") || may_be_rows && suffix == "txt")
        && number.len() >= 6
        && number.bytes().all(|byte| byte.is_ascii_digit())
        && file.file_type().is_ok_and(|kind| kind.is_file())
}
