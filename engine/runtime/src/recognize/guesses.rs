//! Guesses a folder's data set format, and so its reader, from the file names in it.

use super::contents::{Contents, holds_images, is_called, is_folder, name_of};
use super::{Labels, Reader};
use pasteup_data::{IMAGE_SUFFIXES, Storage};
use std::path::{Path, PathBuf};

/// How many JSON files are tried as COCO labels. Each try parses a whole file.
const MAX_JSON_FILES: usize = 4;
/// How many folders deep a data set is looked for. Symbolic links can form a cycle.
pub const MAX_LEVELS: usize = 3;

/// A reader to try on a path. If `is_sure`, its failure is reported rather than the next guess
/// tried.
pub struct Guess {
    pub reader: Reader,
    pub is_sure: bool,
}

pub fn guess(operator: &str, path: &Path, is_sure: bool) -> Guess {
    let (labels, argument) = match operator {
        "FileReader" => (Labels::Classes, "file_root"),
        "WebDatasetReader" => (Labels::Classes, "paths"),
        "YoloReader" => (Labels::Objects, "path"),
        _ => (Labels::Objects, "file_root"),
    };
    let paths = vec![(argument.to_owned(), path.to_owned())];
    Guess { reader: Reader { operator: operator.to_owned(), labels, paths }, is_sure }
}

/// The readers that may fit `folder`, the likeliest first. The last one is sure.
pub async fn guesses(storage: &dyn Storage, folder: &Path, levels: usize) -> Vec<Guess> {
    let inside = Contents::of(storage, folder).await;
    let (annotations, images) =
        (inside.inner(storage, "annotations").await, inside.inner(storage, "images").await);
    let mut guesses = Vec::new();

    let is_settings = |file: &&PathBuf| is_called(file, &["data.yaml", "data.yml", "dataset.yaml"]);
    for file in inside.files(&["yaml", "yml"]) {
        guesses.push(guess("YoloReader", file, is_settings(&file)));
    }
    if inside.files.iter().any(|file| is_called(file, &["obj.data", "_darknet.labels"])) {
        guesses.push(guess("YoloReader", folder, true));
    }

    let places = [&annotations, &inside].into_iter();
    let mut json: Vec<_> = places.flat_map(|place| place.files(&["json"])).collect();
    let is_coco = |file: &Path| {
        // Label Studio calls it `result.json`.
        let is_export = is_called(file, &["result.json"]) && inside.folder(&["images"]).is_some();
        is_export || ["instances", "coco", "lvis"].iter().any(|word| name_of(file).contains(word))
    };
    json.sort_by_key(|file| {
        (
            !is_coco(file),
            !has_its_images([&inside, &images], file),
            !name_of(file).contains("train"),
        )
    });
    let json = json.into_iter().take(MAX_JSON_FILES);
    guesses.extend(json.map(|file| guess("CocoReader", file, is_coco(file))));

    let has_xml_labels = annotations.has(&["xml"]) || inside.has_beside_an_image("xml");
    if has_xml_labels || inside.has(&["xml"]) || has_voc_subfolder(storage, &inside).await {
        guesses.push(guess("VocReader", folder, has_xml_labels));
    }

    if let (Some(all), Some(masks)) =
        (inside.folder(&["images"]), masks_in(storage, &inside, levels).await)
    {
        let mut paired = guess("FileReader", images.training().unwrap_or(all), true);
        let masks = Contents::of(storage, masks).await.training().unwrap_or(masks).clone();
        paired.reader.labels = Labels::Masks;
        paired.reader.paths.push(("mask_root".to_owned(), masks));
        guesses.push(paired);
    }

    let has_yolo_folders =
        inside.folder(&["images"]).is_some() && inside.folder(&["labels"]).is_some();
    if has_yolo_folders || inside.has_beside_an_image("txt") {
        guesses.push(guess("YoloReader", folder, has_yolo_folders));
    }

    if inside.has(&["tar"]) && inside.folders.is_empty() && !inside.has(IMAGE_SUFFIXES) {
        guesses.push(guess("WebDatasetReader", folder, true));
    }

    // Try the training split or a lone subfolder first: FileReader would take those for classes.
    let only =
        inside.folders.first().filter(|_| inside.folders.len() == 1 && !inside.has(IMAGE_SUFFIXES));
    if let Some(part) = inside.training().or(only).filter(|_| levels > 0) {
        guesses.extend(Box::pin(self::guesses(storage, part, levels - 1)).await);
    }
    guesses.push(guess("FileReader", folder, true));
    guesses
}

/// Whether the image folder of a label file's split exists. COCO ships labels for all splits,
/// whichever images were downloaded.
fn has_its_images(places: [&Contents; 2], labels: &Path) -> bool {
    let stem = labels.file_stem().unwrap_or_default().to_string_lossy();
    let split = stem.rsplit('_').next().unwrap_or_default();
    places.iter().any(|place| place.folder(&[split]).is_some())
}

/// Whether a subfolder has `Annotations`, as `VOCdevkit/VOC2012` does.
async fn has_voc_subfolder(storage: &dyn Storage, inside: &Contents) -> bool {
    for year in &inside.folders {
        if is_folder(storage, &year.join("Annotations")).await.unwrap_or(false) {
            return true;
        }
    }
    false
}

async fn masks_in<'a>(
    storage: &dyn Storage,
    inside: &'a Contents,
    levels: usize,
) -> Option<&'a PathBuf> {
    for folder in &inside.folders {
        if is_called(folder, &["masks", "labels", "annotations"])
            && holds_images(storage, folder, levels).await
        {
            return Some(folder);
        }
    }
    None
}
