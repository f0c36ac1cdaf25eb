//! Text files with a path and a number on each line.

use super::files::{exists, read_file};
use super::labels::{lines, number_in, whole_label};
use super::watched::WatchedFile;
use super::{Dataset, Entry, Storage};
use crate::text::text_of;
use pasteup_ir::error::{Result, fail};
use std::path::Path;

/// A line's path, which may hold spaces, and the number that ends it, if one does.
pub fn split_line(line: &str) -> Option<(&str, f64)> {
    let (path, number) = line.rsplit_once(char::is_whitespace)?;
    Some((path.trim_end(), number_in(number)?))
}

/// Reads a list file, whose paths are relative to `root`.
pub async fn open(storage: &dyn Storage, list: &Path, root: &Path) -> Result<Dataset> {
    let watched = WatchedFile::new(storage, list).await;
    let file = read_file(storage, list.to_owned()).await?;
    let mut entries =
        text_of(&file.bytes).and_then(|text| parse(&text)).map_err(|error| error.in_file(list))?;
    // Windows writes backslashes, but elsewhere a name may hold one.
    let has_backslash = |entry: &&Entry| entry.path.as_os_str().as_encoded_bytes().contains(&b'\\');
    if let Some(entry) = entries.iter().find(has_backslash)
        && !exists(storage, &root.join(&entry.path)).await
    {
        for Entry { path, .. } in &mut entries {
            *path = Path::new(&path.to_string_lossy().replace('\\', "/")).into();
        }
    }
    entries.iter_mut().for_each(|entry| entry.labels_from.clone_from(&watched));
    Ok(Dataset { list: Some(list.to_owned()), ..Dataset::of_numbered_classes(root, entries) })
}

/// Either every line ends in a label, or none does and all labels are 0.
fn parse(text: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut labelled = None;
    for (number, line) in lines(text) {
        let split = split_line(line);
        if *labelled.get_or_insert(split.is_some()) != split.is_some() {
            fail!(
                "line {number}: some lines end in a label and some don't; write each as `path label`, \
                 with no header or comments"
            );
        }
        let (path, label) = split.unwrap_or((line, 0.0));
        let label = whole_label(label).map_err(|error| error.about(format!("line {number}")))?;
        entries.push(Entry::new(Path::new(path), label));
    }
    if entries.is_empty() {
        fail!("the list is empty; write a path and a label on each line");
    }
    Ok(entries)
}
