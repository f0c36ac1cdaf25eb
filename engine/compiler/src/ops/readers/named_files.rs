//! The arguments with which a reader is given its files by name, rather than finding them.

use super::class_list;
use crate::argument::Arguments;
use crate::ops::{CheckContext, CheckError};
use crate::schema::{Arity, Param};
use pasteup_data::classes::ClassSource;
use pasteup_data::pattern::Filter;
use pasteup_data::{Dataset, Entry, Storage, list};
use pasteup_ir::error::Result;
use std::path::Path;

pub const FILES: Param = Param::text("files", &[])
    .about("The files to read, in this order. Their paths start at `file_root`.")
    .arity(Arity::List)
    .advanced();

/// Checks the arguments that name files. `filters` are the arguments that hold patterns.
pub fn check(cx: &CheckContext<'_>, filters: &[&'static str]) -> Result<(), CheckError> {
    cx.needs_one_of(&["file_root", "file_list", "files"])?;
    cx.exclusive(&[&["file_list"], &["files"]])?;
    let files = cx.args.texts("files").len();
    if files == 0 && cx.args.given("files") {
        return CheckError::argument("files", "the list is empty; name a file, or remove it");
    }
    if let Some(labels) = cx.args.constant("labels").filter(|labels| labels.len() != files) {
        let count = labels.len();
        return CheckError::argument(
            "labels",
            format!("it has {count} labels for {files} `files`; give one for each"),
        );
    }
    filters.iter().try_for_each(|name| {
        Filter::new(cx.args.texts(name), true)
            .map(drop)
            .or_else(|why| CheckError::argument(name, why))
    })
}

pub fn root(args: &Arguments) -> &Path {
    let list = args.path("file_list").filter(|_| !args.given("file_root"));
    list.and_then(Path::parent).or(args.path("file_root")).unwrap_or(Path::new(""))
}

/// Opens `file_list` or `files`. `None` if neither is given, so that the reader lists [`root`].
pub async fn open(args: &Arguments, storage: &dyn Storage) -> Result<Option<Dataset>> {
    if let Some(file) = args.path("file_list") {
        return list::open(storage, file, root(args)).await.map(Some);
    }
    let labels = args.constant("labels").unwrap_or_default();
    let entry = |(index, file): (usize, &String)| {
        Entry::new(Path::new(file), labels.get(index).map_or(index as i32, |&label| label as i32))
    };
    let entries: Vec<Entry> = args.texts("files").iter().enumerate().map(entry).collect();
    Ok((!entries.is_empty()).then(|| Dataset::of_numbered_classes(root(args), entries)))
}

/// Names the classes of a data set from [`open`], or gives it as many as the training list has.
pub async fn with_classes(
    dataset: Dataset,
    args: &Arguments,
    storage: &dyn Storage,
) -> Result<Dataset> {
    // Errors in the other list are ignored, as no label depends on it.
    let classes_in = async |file: &Path| {
        let other = list::open(storage, file, root(args)).await;
        Ok(other.map(|other| other.vocabulary.categories.clone()).unwrap_or_default())
    };
    let file = args.path("file_list").unwrap_or(Path::new(""));
    class_list::numbered(args, storage, dataset, ClassSource::Numbers, file, classes_in).await
}
