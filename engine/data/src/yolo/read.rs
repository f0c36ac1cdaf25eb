//! Reads a YOLO data set.

use super::folders::{Layout, is_list};
use super::kinds::Dialect;
use super::pairing::{self, Pairing};
use super::rows::{self, Objects, Row};
use super::{names, settings};
use crate::files::read_at_most;
use crate::labels::{Field, FieldError, LabelError, MAX_LABEL_FILE_BYTES};
use crate::left_out::LeftOut;
use crate::parallel_open::read_each_in_parallel;
use crate::watched::WatchedFile;
use crate::{Dataset, Entry, Labels, Storage, Units};
use pasteup_ir::annotation::{Category, Vocabulary};
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::Escape;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Returns the data set, and the file that names its classes, if any. `extra_columns` is how many
/// numbers end each row that are not its geometry.
pub async fn open(
    storage: &dyn Storage,
    path: &Path,
    split: &str,
    extra_columns: Option<usize>,
) -> Result<(Dataset, Option<PathBuf>)> {
    let layout = Layout::find(storage, path, split).await?;
    let settings_file = layout.file.as_deref().unwrap_or(path);
    let (categories, names_file) = classes(storage, &layout, settings_file).await?;
    let mut vocabulary = Vocabulary { categories, ..Vocabulary::default() };
    let mut field_errors = Vec::new();
    let mut defer = |error| {
        field_errors
            .push(FieldError::of_data_set(Field::Keypoints, LabelError::of(settings_file, error)));
    };
    let pose = layout.settings.pose().map_err(&mut defer).unwrap_or_default();
    if let Some(pose) = pose {
        vocabulary.keypoints = layout.settings.keypoint_names(pose.count);
        vocabulary.mirrored_keypoints =
            layout.settings.twins(pose.count).map_err(defer).unwrap_or_default();
    }

    let mut left_out = LeftOut::default();
    let images = layout.images(storage, &mut left_out).await?;
    let mut label_errors = left_out.into_label_errors();
    let Some(first) = images.first() else {
        label_errors.first().map_or(Ok(()), |first| Err(first.error.clone()))?;
        fail!("{} has no images for `{split}`; check its folders", path.escaped());
    };
    let Pairing { files, errors } = pairing::pair(storage, &images, &layout.folder).await?;
    field_errors.extend(errors);
    let notes = Vec::from_iter(files.iter().all(Option::is_none).then(|| {
        let example = pairing::usual_place(first);
        format!("no image has a label file, such as {}, so all are background", example.escaped())
    }));
    let read = async |file: &Option<PathBuf>| match file {
        Some(file) => Ok((WatchedFile::new(storage, file).await, rows_of(storage, file).await)),
        None => Ok((None, Ok(Vec::new()))),
    };
    let (mut watched, sheets): (Vec<_>, Vec<_>) =
        read_each_in_parallel(files.iter().collect(), read).await?.into_iter().unzip();
    let sound = sheets.iter().flatten().map(Vec::as_slice);
    // Only boxes can be read without a valid `kpt_shape`.
    if sound.clone().flatten().any(|row| row.values().len() > 5) {
        layout.settings.pose().map_err(|error| error.in_file(settings_file))?;
    }
    let dialect = Dialect::of(sound, pose, extra_columns);
    let convert = async |(rows, file): (Result<Vec<Row>>, &Option<PathBuf>)| {
        let about_file = |error: Error| error.in_file(file.as_deref().unwrap_or(path));
        Ok(rows.and_then(|rows| rows::objects(&rows, &dialect, &vocabulary).map_err(about_file)))
    };
    let objects = read_each_in_parallel(sheets.into_iter().zip(&files).collect(), convert).await?;

    let (root, mut entries) = (root(&layout, &images), Vec::with_capacity(images.len()));
    for (place, ((image, file), objects)) in images.iter().zip(&files).zip(objects).enumerate() {
        let (file, is_invalid) = (file.as_deref().unwrap_or(image), objects.is_err());
        let Objects { instances, keypoint_error } = objects
            .map_err(|error| label_errors.push(LabelError::new(file.to_owned(), error)))
            .unwrap_or_default();
        let deferred =
            |error| FieldError::of_sample(Field::Keypoints, place, LabelError::of(file, error));
        field_errors.extend(keypoint_error.map(deferred));
        let labels = Labels { image_id: place as i64, units: Units::Fractions, instances };
        let entry = Entry::new(image.strip_prefix(root).unwrap_or(image), 0);
        let labels_from = watched[place].take();
        entries.push(Entry { labels: Some(Arc::new(labels)), labels_from, is_invalid, ..entry });
    }
    if vocabulary.categories.is_empty() {
        let last = entries.iter().flat_map(Entry::classes).max();
        vocabulary.categories = settings::numbered(last.map_or(0, |last| last + 1));
    }
    let dataset =
        Dataset { notes, label_errors, field_errors, ..Dataset::new(root, entries, vocabulary) };
    Ok((dataset, names_file))
}

/// The declared classes, which are empty if only the rows give them, and the file that names them,
/// if any.
async fn classes(
    storage: &dyn Storage,
    layout: &Layout,
    settings_file: &Path,
) -> Result<(Vec<Category>, Option<PathBuf>)> {
    let Layout { folder, settings, sources, .. } = layout;
    let stated = settings.classes().map_err(|error| error.in_file(settings_file))?;
    if settings.names.is_some() {
        return Ok((stated, Some(settings_file.to_owned())));
    }
    let mut file = None;
    if let Some(written) = &settings.names_file {
        file = layout.locate(storage, written).await;
    }
    if file.is_none() && stated.is_empty() {
        file = names::names_file(storage, folder, sources.first().unwrap_or(folder)).await;
    }
    match file {
        Some(file) => Ok((names::classes_in(storage, &file).await?, Some(file))),
        None => Ok((stated, None)),
    }
}

/// The folder that the samples' names are relative to.
fn root<'a>(layout: &'a Layout, images: &[PathBuf]) -> &'a Path {
    let root = match &layout.sources[..] {
        [only] if !is_list(only) => only,
        _ => &layout.folder,
    };
    // A list may name images anywhere.
    if images.iter().all(|image| image.starts_with(root)) { root } else { Path::new("") }
}

async fn rows_of(storage: &dyn Storage, file: &Path) -> Result<Vec<Row>> {
    let bytes = read_at_most(storage, file.to_owned(), MAX_LABEL_FILE_BYTES).await?.bytes;
    rows::parse(&bytes).map_err(|error| error.in_file(file))
}
