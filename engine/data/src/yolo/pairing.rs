//! Pairs images with their label files, and finds the label files that have no image.

use super::rows;
use crate::files::{IMAGE_SUFFIXES, files_under, read_at_most, visible};
use crate::labels::{Field, FieldError, LabelError, MAX_LABEL_FILE_BYTES, nfc_path};
use crate::parallel_open::read_each_in_parallel;
use crate::{Listed, Storage};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use pasteup_ir::file::has_suffix;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub struct Pairing {
    /// Each image's label file; `None` for a background image.
    pub files: Vec<Option<PathBuf>>,
    pub errors: Vec<FieldError>,
}

/// Pairs `images`, which must not be empty, with their label files. If none has one, `data_set`
/// is searched for misplaced labels.
pub async fn pair(storage: &dyn Storage, images: &[PathBuf], data_set: &Path) -> Result<Pairing> {
    let mut by_folder = BTreeMap::<&Path, Vec<usize>>::new();
    for (at, image) in images.iter().enumerate() {
        by_folder.entry(folder_of(image)).or_default().push(at);
    }
    let pair = async |(folder, places): (&Path, Vec<usize>)| {
        let names = Vec::from_iter(places.iter().filter_map(|&at| images[at].file_name()));
        Ok((pair_in(storage, folder, &names).await?, places))
    };
    let (mut files, mut unpaired) = (vec![None; images.len()], Vec::new());
    for ((own, others), places) in
        read_each_in_parallel(by_folder.into_iter().collect(), pair).await?
    {
        places.into_iter().zip(own).for_each(|(at, file)| files[at] = file);
        unpaired.extend(others);
    }
    let backgrounds = images.iter().zip(&files).filter(|(_, file)| file.is_none());
    let backgrounds: HashMap<_, _> = backgrounds.map(|(own, _)| (folded_stem(own), own)).collect();
    let has_none = files.iter().all(Option::is_none);
    let mut foreign = None;
    if has_none && !unpaired.iter().any(|file| is_text(file)) {
        let top = images.first().and_then(|first| images_folder(first)?.parent());
        unpaired = strays(storage, top.unwrap_or(data_set), images).await;
        unpaired.retain(|file| backgrounds.contains_key(&folded_stem(file)));
        let cause = "it is named like an image, and no image has YOLO's rows; convert the labels, \
            or if they are in Pascal VOC's format, use VocReader";
        foreign = unpaired.first().map(|file| {
            FieldError::of_data_set(Field::Objects, LabelError::of(file, Error::failed(cause)))
        });
    }
    let (others, unpaired): (Vec<_>, Vec<_>) =
        unpaired.into_iter().partition(|file| !is_text(file));
    let with_objects =
        async |file: PathBuf| Ok(has_foreign_objects(storage, &file).await.then_some(file));
    let others = others.into_iter().filter(|file| backgrounds.contains_key(&folded_stem(file)));
    let unconverted = read_each_in_parallel(others.collect(), with_objects).await?;
    let foreign = foreign.or(unconverted.iter().flatten().next().map(|file| {
        let cause = "it has objects for an image that has no YOLO rows; convert it, or give the image an empty label file";
        FieldError::of_data_set(Field::Objects, LabelError::of(file, Error::failed(cause)))
    }));
    let with_rows = async |file: PathBuf| Ok(has_rows(storage, &file).await.then_some(file));
    let unused =
        Vec::from_iter(read_each_in_parallel(unpaired, with_rows).await?.into_iter().flatten());

    let misplaced = unused.iter().find_map(|file| {
        let cause = match backgrounds.get(&folded_stem(file)) {
            Some(image) => format!(
                "it is named like {}, which has no labels; move it to {}",
                image.escaped(),
                usual_place(image).escaped()
            ),
            None if has_none => format!(
                "no image takes it, and no image has a label file, such as {}; name them alike",
                usual_place(images.first()?).escaped()
            ),
            None => return None,
        };
        Some(FieldError::of_data_set(Field::Objects, LabelError::of(file, Error::failed(cause))))
    });
    let cause = "no image takes this label file; name it like its image, or remove it";
    let orphan =
        |file: &PathBuf| FieldError::of_unused_file(LabelError::of(file, Error::failed(cause)));
    let errors = misplaced.or(foreign).into_iter().chain(unused.iter().map(orphan)).collect();
    Ok(Pairing { files, errors })
}

/// The conventional path of an image's label file.
pub fn usual_place(image: &Path) -> PathBuf {
    mirrored(image, "labels").unwrap_or_else(|| image.to_owned()).with_extension("txt")
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// A name in lower case and Unicode NFC, for comparing.
fn folded(name: &OsStr) -> OsString {
    let name = nfc_path(name.as_ref());
    name.to_str().map(|name| name.to_lowercase().into()).unwrap_or(name.into())
}

fn folded_stem(file: &Path) -> OsString {
    folded(file.file_stem().unwrap_or_default())
}

/// The last folder of a path that is called `images`, or `JPEGImages` as in Darknet's VOC sets.
fn images_folder(path: &Path) -> Option<&Path> {
    let is_named =
        |name: &OsStr| ["images", "JPEGImages"].iter().any(|own| name.eq_ignore_ascii_case(own));
    path.ancestors().find(|folder| folder.file_name().is_some_and(is_named))
}

/// The path with `labels` in place of its images folder.
fn mirrored(path: &Path, labels: &str) -> Option<PathBuf> {
    let images = images_folder(path)?;
    Some(images.with_file_name(labels).join(path.strip_prefix(images).ok()?).components().collect())
}

/// The candidate label folders for the images in `folder`. Ultralytics saves its predictions in the
/// last.
fn label_folders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let mirrors = ["labels", "Labels"].into_iter().filter_map(|name| mirrored(folder, name));
    mirrors.chain([folder.join("labels")])
}

/// The label folder for the images in `folder`; `None` if there is no separate one.
pub async fn labels_folder(storage: &dyn Storage, folder: &Path) -> Result<Option<PathBuf>> {
    for labels in label_folders(folder) {
        // Check that the folder is really absent: a broken link would make all images background.
        for step in labels.ancestors().take_while(|step| !folder.starts_with(step)) {
            match storage.list(step).await {
                Ok(_) if step == labels => return Ok(Some(labels)),
                Ok(_) => break,
                Err(_) => {}
            }
            if let Err(cause) = storage.read(step, 0).await
                && cause.kind() != ErrorKind::NotFound
            {
                let step = step.escaped();
                return Err(Error::failed(format!(
                    "cannot list {step}: {cause}; fix or remove it"
                )));
            }
        }
    }
    Ok(None)
}

/// The label file of each of these images in `folder`, and the label files of any format that no image there takes.
async fn pair_in(
    storage: &dyn Storage,
    folder: &Path,
    images: &[&OsStr],
) -> Result<(Vec<Option<PathBuf>>, Vec<PathBuf>)> {
    // A list may name a folder that is missing, which reading its images reports.
    let beside = visible(storage, folder).await.unwrap_or_default();
    let mut texts = Vec::new();
    let mut unpaired = Vec::new();
    if let Some(labels) = labels_folder(storage, folder).await? {
        let listed = visible(storage, &labels).await?;
        texts.extend(text_files(&labels, &listed));
        unpaired.extend(foreign_files(&labels, &listed));
        for item in
            listed.iter().filter(|item| item.is_folder && beside.binary_search(item).is_err())
        {
            let inner = files_under(storage, &labels, item.name.as_ref()).await?;
            unpaired
                .extend(inner.iter().filter(|file| is_text(file)).map(|file| labels.join(file)));
        }
    }
    texts.extend(text_files(folder, &beside));
    unpaired.extend(foreign_files(folder, &beside));

    // Images of other splits may share the folder, and their label files are not orphans.
    let own: HashSet<&OsStr> = images.iter().copied().collect();
    let others = beside.iter().map(|item| &*item.name).filter(|name| !own.contains(name));
    let others = others.filter(|name| has_suffix(Path::new(name), IMAGE_SUFFIXES));
    let names = Vec::from_iter(images.iter().copied().chain(others));
    let mut places = vec![None; names.len()];
    let mut is_taken = vec![false; texts.len()];
    for key in [OsStr::to_owned, folded] {
        let free = texts.iter().enumerate().rev().filter(|&(at, _)| !is_taken[at]);
        let free: HashMap<_, _> =
            free.filter_map(|(at, text)| Some((key(text.file_stem()?), at))).collect();
        for (name, place) in names.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
            // `a.png.txt` tells `a.png` from `a.jpg`, so it goes before `a.txt`.
            let mut stems = [*name].into_iter().chain(Path::new(name).file_stem());
            *place = stems.find_map(|stem| free.get(&key(stem)).copied());
            place.iter().for_each(|&at| is_taken[at] = true);
        }
    }
    let files = places[..images.len()].iter().map(|place| place.map(|at| texts[at].clone()));
    let files = files.collect();
    unpaired.extend(texts.into_iter().zip(is_taken).filter(|own| !own.1).map(|(text, _)| text));
    Ok((files, unpaired))
}

fn is_text(file: &Path) -> bool {
    has_suffix(file, &["txt"])
}

fn text_files(folder: &Path, listed: &[Listed]) -> impl Iterator<Item = PathBuf> {
    let texts = listed.iter().filter(|item| is_text(item.name.as_ref()));
    texts.map(|item| folder.join(&item.name))
}

fn foreign_files(folder: &Path, listed: &[Listed]) -> impl Iterator<Item = PathBuf> {
    let files = listed.iter().filter(|item| has_suffix(item.name.as_ref(), &["xml", "json"]));
    files.map(|item| folder.join(&item.name))
}

/// Whether a file has an object as Pascal VOC or LabelMe write one.
async fn has_foreign_objects(storage: &dyn Storage, file: &Path) -> bool {
    let Ok(file) = read_at_most(storage, file.to_owned(), MAX_LABEL_FILE_BYTES).await else {
        return false;
    };
    let text = String::from_utf8_lossy(&file.bytes);
    text.contains("<object") || text.contains("\"shape_type\"")
}

/// Whether a text file has YOLO rows, unlike class names, lists and read-me files.
async fn has_rows(storage: &dyn Storage, file: &Path) -> bool {
    let Ok(file) = read_at_most(storage, file.to_owned(), MAX_LABEL_FILE_BYTES).await else {
        return false;
    };
    rows::parse(&file.bytes).is_ok_and(|rows| rows.iter().any(|row| row.values().len() >= 4))
}

/// The label files of any format under `top`, except those in folders that belong to images other
/// than `own`.
async fn strays(storage: &dyn Storage, top: &Path, own: &[PathBuf]) -> Vec<PathBuf> {
    let files = files_under(storage, top, Path::new("")).await.unwrap_or_default();
    let files = Vec::from_iter(files.into_iter().map(|file| top.join(file)));
    let images = files.iter().filter(|file| has_suffix(file, IMAGE_SUFFIXES));
    let own: HashSet<&Path> = own.iter().map(|image| folder_of(image)).collect();
    let folders = images.map(|image| folder_of(image));
    let folders: HashSet<&Path> = folders.filter(|folder| !own.contains(folder)).collect();
    let mirrors: HashSet<PathBuf> = folders.iter().copied().flat_map(label_folders).collect();
    let is_stray = |file: &&PathBuf| {
        has_suffix(file, &["txt", "xml", "json"])
            && !folders.contains(folder_of(file))
            && !mirrors.contains(folder_of(file))
    };
    files.iter().filter(is_stray).cloned().collect()
}
