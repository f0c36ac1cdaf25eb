//! The readers' arguments that list a data set's classes.

use crate::argument::Arguments;
use crate::ops::{CheckContext, CheckError};
use crate::schema::{Arity, Param};
use pasteup_data::classes::{ClassList, ClassSource, follow_training};
use pasteup_data::{Dataset, Storage};
use pasteup_ir::annotation::Category;
use pasteup_ir::error::Result;
use std::path::Path;

pub const PARAMS: &[Param] = &[
    Param::text("classes", &[])
        .about(
            "The names of the classes, in the order of their numbers. Another class in the data is \
             an error. Without it, a split is numbered like the training split beside it.",
        )
        .arity(Arity::List)
        .advanced(),
    Param::file("classes_file").about("A text file with those names, one on each line.").advanced(),
];

pub fn check(cx: &CheckContext<'_>) -> Result<(), CheckError> {
    if cx.args.given("classes") && cx.args.texts("classes").is_empty() {
        return CheckError::argument(
            "classes",
            "the list is empty; name the classes, or remove it",
        );
    }
    cx.exclusive(&[&["classes"], &["classes_file"]])
}

pub async fn given(args: &Arguments, storage: &dyn Storage) -> Result<Option<ClassList>> {
    if let Some(path) = args.path("classes_file") {
        return ClassList::read(storage, path).await.map(Some);
    }
    let names = args.texts("classes").to_vec();
    Ok((!names.is_empty()).then(|| ClassList { names, source: "`classes`".to_owned() }))
}

/// Numbers a data set's classes as the arguments list them, or else by [`follow_training`].
pub async fn numbered(
    args: &Arguments,
    storage: &dyn Storage,
    mut dataset: Dataset,
    known: ClassSource,
    path: &Path,
    classes_in: impl AsyncFn(&Path) -> Result<Vec<Category>>,
) -> Result<Dataset> {
    match given(args, storage).await? {
        Some(list) => list.apply(&mut dataset, known)?,
        None => follow_training(storage, &mut dataset, known, path, classes_in).await?,
    }
    Ok(dataset)
}
