//! Reads a COCO file into a data set.

use super::categories::Categories;
use super::folders::{self, PathField};
use super::json::{self, Annotation, Document, Id, Image};
use super::keypoints::Skeleton;
use super::loose::Loose;
use super::object;
use super::selection::Selection;
use crate::files::read_file;
use crate::labels::{Field, FieldError, LabelError, as_stored};
use crate::watched::WatchedFile;
use crate::{Dataset, Entry, Labels, Storage, Units};
use pasteup_ir::annotation::{Instance, Vocabulary};
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::Escape;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Returns the data set and its label file's path. Without `file`, the label file is `root` itself,
/// or is looked for in it.
pub async fn open(
    storage: &dyn Storage,
    root: &Path,
    file: Option<&Path>,
    selection: Selection,
) -> Result<(Dataset, PathBuf)> {
    let (root, path) = folders::locate(storage, root, file).await?;
    let about_file = |error: Error| error.in_file(&path);
    let watched = WatchedFile::new(storage, &path).await;
    let mut document: Document =
        json::parse(&read_file(storage, path.clone()).await?.bytes).map_err(about_file)?;
    selection.apply(&mut document).map_err(about_file)?;
    let images = document.images.iter().filter_map(Loose::valid);
    let (root, naming) = folders::find_image_folder(storage, root, &path, images).await;
    let mut dataset = convert(document, &path, &root, naming, selection).map_err(about_file)?;
    for entry in &mut dataset.entries {
        entry.labels_from.clone_from(&watched);
        if let Some(stored) = as_stored(storage, &root, &entry.path).await {
            entry.path = stored.into();
        }
    }
    if dataset.vocabulary.keypoints.is_empty()
        && let Some(other) = folders::keypoints_beside(storage, &path).await
    {
        let cause = Error::failed(format!(
            "it has no keypoints, but the graph takes Targets' `keypoints`; give {} as \
             `annotations_file`",
            other.escaped()
        ));
        let label_error = LabelError::of(&path, cause);
        dataset.field_errors.push(FieldError::of_data_set(Field::KeypointsFile, label_error));
    }
    Ok((dataset, path))
}

struct Sample {
    id: Id,
    entry: Entry,
    size: Option<[usize; 2]>,
    instances: Vec<Instance>,
}

fn convert(
    document: Document,
    file: &Path,
    root: &Path,
    naming: PathField,
    selection: Selection,
) -> Result<Dataset> {
    let categories =
        Categories::new(document.categories.unwrap_or_default(), selection.is_like_dali)?;
    let annotations = document.annotations.unwrap_or_default();
    let (mut label_errors, mut field_errors) = (Vec::new(), Vec::new());
    let (mut samples, places) =
        samples(document.images, naming, selection.is_like_dali, |error| {
            label_errors.push(LabelError::of(file, error));
        })?;
    let skeleton = Skeleton::new(&categories, &annotations)?;
    let twins = skeleton.twins(&categories.listed).unwrap_or_else(|error| {
        field_errors.push(FieldError::of_data_set(Field::Keypoints, LabelError::of(file, error)));
        None
    });

    let mut has_painted_crowds = false;
    for (position, annotation) in annotations.into_iter().enumerate() {
        let annotation = annotation.into_valid().unwrap_or_default();
        let label_error = |error: Error, entry: Option<&Entry>| {
            let error = match annotation.id.valid() {
                Some(id) => error.about(format_args!("annotation {id}")),
                None => error.about(format_args!("`annotations[{position}]`")),
            };
            LabelError { sample: entry.map(Entry::source), ..LabelError::of(file, error) }
        };
        let place = match place_of(&annotation, &places) {
            Ok(Some(place)) => place,
            Ok(None) => continue,
            Err(error) => {
                label_errors.push(label_error(error, None));
                continue;
            }
        };
        let Sample { entry, size, instances, .. } = &mut samples[place];
        let defer = |field, error| {
            field_errors.push(FieldError::of_sample(field, place, label_error(error, Some(entry))));
        };
        let made = class_of(&annotation, &categories).and_then(|class| {
            object::instance(&annotation, class, *size, &skeleton, selection.is_like_dali, defer)
        });
        match made {
            Ok(instance) => {
                let attributes = annotation.attributes.valid();
                has_painted_crowds |= instance.is_crowd
                    && attributes.is_some_and(|own| own.occluded.valid().is_some());
                instances.push(instance);
            }
            Err(error) => {
                label_errors.push(label_error(error, Some(entry)));
                entry.is_invalid = true;
            }
        }
    }
    let doubt = misused_crowd_flags(&samples, has_painted_crowds);
    let doubt =
        doubt.map(|error| FieldError::of_data_set(Field::CrowdFlags, LabelError::of(file, error)));
    field_errors.extend(doubt);

    let vocabulary = Vocabulary {
        categories: categories.classes(),
        keypoints: skeleton.names,
        mirrored_keypoints: twins.unwrap_or_default(),
    };
    Ok(Dataset { label_errors, field_errors, ..Dataset::new(root, entries(samples), vocabulary) })
}

/// By an image's id, its index among the samples. `None` for an image that names no file.
type Places = HashMap<Id, Option<usize>>;

/// The images as samples, sorted by path or by id. An image that lacks either goes to `report`.
fn samples(
    images: Vec<Loose<Image>>,
    naming: PathField,
    by_id: bool,
    mut report: impl FnMut(Error),
) -> Result<(Vec<Sample>, Places)> {
    if images.is_empty() {
        fail!("`images` is empty; list the images there");
    }
    let (mut samples, mut places) = (Vec::with_capacity(images.len()), Places::new());
    for (position, image) in images.into_iter().enumerate() {
        let image = image.into_valid().unwrap_or_default();
        let path = naming.path(&image).or_else(|| PathField::FileName.path(&image));
        if let Some(id) = image.id.valid()
            && places.insert(id.clone(), None).is_some()
        {
            fail!("two images have the id {id}; give each its own");
        }
        let size = image.size();
        match image.id.into_valid().zip(path) {
            Some((id, path)) => {
                samples.push(Sample { id, entry: Entry::new(path, 0), size, instances: Vec::new() })
            }
            None => report(Error::failed(format!(
                "`images[{position}]` needs an `id` and a `file_name`"
            ))),
        }
    }
    samples.sort_by(|a, b| if by_id { a.id.cmp(&b.id) } else { a.entry.path.cmp(&b.entry.path) });
    places.extend(samples.iter().zip(0..).map(|(sample, place)| (sample.id.clone(), Some(place))));
    Ok((samples, places))
}

fn place_of(annotation: &Annotation, places: &Places) -> Result<Option<usize>> {
    let Some(id) = annotation.image_id.valid() else {
        fail!("it needs an `image_id` that is a number or text");
    };
    match places.get(id) {
        Some(&place) => Ok(place),
        None => fail!("no image has the id {id}; add it to `images`, or remove the annotation"),
    }
}

fn class_of(annotation: &Annotation, categories: &Categories) -> Result<usize> {
    let Some(id) = annotation.category_id.valid() else {
        fail!("it needs a `category_id`; caption and panoptic files are not read");
    };
    match categories.class_of(id) {
        Some(class) => Ok(class),
        None => fail!("no category has the id {id}; add it to `categories`"),
    }
}

/// An error if `iscrowd` looks misused: some tools set it on ordinary objects with run-length
/// masks.
fn misused_crowd_flags(samples: &[Sample], has_painted_crowds: bool) -> Option<Error> {
    let mut objects = samples.iter().flat_map(|sample| &sample.instances).peekable();
    let cause = if objects.peek().is_some() && objects.all(|object| object.is_crowd) {
        "every object has `iscrowd` set"
    } else if has_painted_crowds {
        "CVAT sets `iscrowd` on every object that was painted as a mask"
    } else {
        return None;
    };
    Some(Error::failed(format!(
        "{cause}, and Targets leaves crowds out; set its `keep_crowds` to true to keep them, or to \
         false if they are meant to go"
    )))
}

/// The samples as entries. Unless all ids are numbers, each image's id is its index.
fn entries(samples: Vec<Sample>) -> Vec<Entry> {
    let are_numbers = samples.iter().all(|sample| matches!(sample.id, Id::Number(_)));
    let entry = |(place, Sample { id, entry, size, instances }): (i64, Sample)| {
        let image_id = match id {
            Id::Number(id) if are_numbers => id,
            _ => place,
        };
        let labels = Labels { image_id, units: Units::Pixels(size), instances };
        Entry { labels: Some(Arc::new(labels)), ..entry }
    };
    (0..).zip(samples).map(entry).collect()
}
