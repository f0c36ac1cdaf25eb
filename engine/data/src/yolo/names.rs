//! The files in which labelling tools leave the class names when they write no `data.yaml`.

use super::pairing::labels_folder;
use super::settings::Settings;
use crate::Storage;
use crate::files::{first_file, read_at_most};
use crate::labels::{MAX_LABEL_FILE_BYTES, lines};
use crate::lenient::Whole;
use crate::text::text_of;
use pasteup_ir::annotation::Category;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::file::has_suffix;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Label Studio's `notes.json`. Unlike its `classes.txt`, it has the ids, which may have gaps.
#[derive(Deserialize)]
struct Notes {
    categories: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    id: Whole,
    name: String,
}

/// Finds the class names file of the data set in `folder`, or else beside a split's `images` or
/// their label files.
pub async fn names_file(storage: &dyn Storage, folder: &Path, images: &Path) -> Option<PathBuf> {
    let notes = folder.join("notes.json");
    if classes_in(storage, &notes).await.is_ok_and(|classes| !classes.is_empty()) {
        return Some(notes);
    }
    let mut folders = vec![folder.to_owned(), folder.join("labels"), folder.join("images")];
    folders.extend(labels_folder(storage, images).await.ok().flatten());
    folders.push(images.to_owned());
    let names = ["classes.txt", "obj.names", "_darknet.labels"];
    first_file(storage, folders.iter().flat_map(|own| names.map(|name| own.join(name)))).await
}

/// The classes in a names file or a `data.yaml`, in ascending order of id.
pub async fn classes_in(storage: &dyn Storage, file: &Path) -> Result<Vec<Category>> {
    let bytes = read_at_most(storage, file.to_owned(), MAX_LABEL_FILE_BYTES).await?.bytes;
    let classes = text_of(&bytes).and_then(|text| {
        if has_suffix(file, &["yaml", "yml"]) {
            return Settings::classes_in_yaml(&text);
        }
        let names: BTreeMap<i64, String> = if has_suffix(file, &["json"]) {
            let notes: Notes =
                serde_json::from_str(&text).map_err(|cause| Error::failed(cause.to_string()))?;
            notes.categories.into_iter().map(|own| (own.id.0, own.name)).collect()
        } else {
            (0..).zip(lines(&text).map(|(_, name)| name.to_owned())).collect()
        };
        Ok(names.into_iter().map(|(id, name)| Category { id, name }).collect())
    });
    classes.map_err(|error| error.in_file(file))
}
