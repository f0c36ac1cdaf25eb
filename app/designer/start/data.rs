//! Telling what kind of data set a path is. It reads the disk, so it runs on a thread of its own.

use super::request;
use crate::designer::files::name_of;
use crate::designer::widgets::counted;
use crate::{Graph, Node};
use pasteup_engine::io::{IMAGE_SUFFIXES, has_suffix};
use pasteup_engine::preview::Previewer;
use std::path::{Path, PathBuf};

/// Those of the files that stand for a whole data set.
pub const LABEL_SUFFIXES: &[&str] = &["json", "yaml", "yml"];
/// Each try parses a whole file.
const MOST_JSON_FILES: usize = 4;
/// How far down a data set is looked for. Links can go round in a circle.
const MOST_LEVELS: usize = 3;

/// What comes with the images. A graph that was made for one kind fits any data set of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labels {
    Classes,
    Objects,
    Masks,
}

#[derive(Clone)]
pub struct Reader {
    pub operator: &'static str,
    pub labels: Labels,
    /// By argument, the main one first.
    pub paths: Vec<(&'static str, PathBuf)>,
}

#[derive(Clone)]
pub struct DataSet {
    pub reader: Reader,
    pub name: String,
    /// Such as "125 images in 5 classes".
    pub summary: String,
}

pub enum Found {
    Graph(PathBuf),
    Data(DataSet),
}

/// A way to read a path. If it is `is_sure` and fails, that is the user's to know.
struct Guess {
    reader: Reader,
    is_sure: bool,
}

fn guess(operator: &'static str, path: &Path, is_sure: bool) -> Guess {
    let labels = if operator == "FileReader" { Labels::Classes } else { Labels::Objects };
    let argument = if operator == "YoloReader" { "path" } else { "file_root" };
    Guess { reader: Reader { operator, labels, paths: vec![(argument, path.to_owned())] }, is_sure }
}

/// The engine's own readers have the last word, so what is found here also runs.
pub fn recognise(paths: &[PathBuf]) -> Result<Found, String> {
    let path = subject(paths).ok_or("Nothing was dropped that has a path.")?;
    let path = std::path::absolute(&path).unwrap_or(path);
    let guesses = match path.metadata() {
        Err(cause) => return Err(format!("Cannot open {}: {cause}", path.display())),
        Ok(found) if found.is_dir() => guesses(&path, MOST_LEVELS),
        _ if has_suffix(&path, &["ron"]) => return Ok(Found::Graph(path)),
        _ if has_suffix(&path, &["json"]) => vec![guess("CocoReader", &path, true)],
        _ if has_suffix(&path, LABEL_SUFFIXES) => vec![guess("YoloReader", &path, true)],
        _ => Vec::new(),
    };
    let (name, mut previewer) = (name_of(&path), Previewer::default());
    for Guess { reader, is_sure } in guesses {
        match summarise(&mut previewer, &reader) {
            Ok(summary) => {
                // Say so if only a part is read, such as `train`.
                let part = reader.paths.first().and_then(|(_, read)| read.strip_prefix(&path).ok());
                let part = part.filter(|_| reader.labels != Labels::Masks);
                let name = Path::new(&name).iter().chain(part.into_iter().flatten());
                let name = name.collect::<PathBuf>().display().to_string();
                return Ok(Found::Data(DataSet { reader, name, summary }));
            }
            Err(cause) if is_sure => return Err(format!("Cannot read “{name}”: {cause}")),
            Err(_) => {}
        }
    }
    Err(format!(
        "“{name}” is not something that pasteup opens. It takes a folder of images, a COCO .json \
         file, a YOLO data.yaml or a .ron graph."
    ))
}

/// The one path that several stand for: an image for its folder, and class folders for theirs.
fn subject(paths: &[PathBuf]) -> Option<PathBuf> {
    let with = |suffixes| paths.iter().find(|path| has_suffix(path, suffixes) && !path.is_dir());
    if let Some(file) = with(&["ron"]).or_else(|| with(LABEL_SUFFIXES)) {
        return Some(file.clone());
    }
    let places = paths.iter().map(|path| match path.parent() {
        Some(folder) if has_suffix(path, IMAGE_SUFFIXES) && path.is_file() => folder,
        _ => path,
    });
    let places: Vec<&Path> = places.collect();
    let (&first, others) = places.split_first()?;
    let are_siblings = others.iter().any(|other| *other != first)
        && places.iter().all(|place| place.is_dir() && place.parent() == first.parent());
    Some(first.parent().filter(|_| are_siblings).unwrap_or(first).to_owned())
}

/// What is directly in a folder, in order.
struct Contents {
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
}

impl Contents {
    fn of(folder: &Path) -> Self {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let visible =
            entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).collect();
        paths.sort();
        let is_folder = |path: &PathBuf| !has_suffix(path, IMAGE_SUFFIXES) && path.is_dir();
        let (folders, files) = paths.into_iter().partition(is_folder);
        Self { folders, files }
    }

    fn folder(&self, names: &[&str]) -> Option<&PathBuf> {
        self.folders.iter().find(|folder| is_called(folder, names))
    }

    /// The split to train on, if the folders are splits.
    fn training(&self) -> Option<&PathBuf> {
        let has_other = self.folder(&["val", "valid", "validation", "test"]).is_some();
        self.folder(&["train", "training"]).filter(|_| has_other && self.folders.len() <= 4)
    }

    fn files<'a>(&'a self, suffixes: &'a [&str]) -> impl Iterator<Item = &'a PathBuf> {
        self.files.iter().filter(|file| has_suffix(file, suffixes))
    }

    fn has(&self, suffixes: &[&str]) -> bool {
        self.files(suffixes).next().is_some()
    }
}

/// Judged by its first file.
fn holds_images(folder: &Path, levels: usize) -> bool {
    let inside = Contents::of(folder);
    match (inside.files.first(), inside.folders.first()) {
        (Some(file), _) => has_suffix(file, IMAGE_SUFFIXES),
        (None, first) => levels > 0 && first.is_some_and(|first| holds_images(first, levels - 1)),
    }
}

fn is_called(path: &Path, names: &[&str]) -> bool {
    path.file_name().is_some_and(|own| names.iter().any(|name| own.eq_ignore_ascii_case(name)))
}

/// The likeliest first. The last one is sure.
fn guesses(folder: &Path, levels: usize) -> Vec<Guess> {
    let inside = Contents::of(folder);
    let annotations = inside.folder(&["annotations"]).map(|folder| Contents::of(folder));
    let mut guesses = Vec::new();

    let is_settings = |file: &&PathBuf| is_called(file, &["data.yaml", "data.yml", "dataset.yaml"]);
    for file in inside.files(&["yaml", "yml"]) {
        guesses.push(guess("YoloReader", file, is_settings(&file)));
    }

    let places = annotations.iter().chain([&inside]);
    let mut json: Vec<_> = places.flat_map(|place| place.files(&["json"])).collect();
    let is_coco =
        |file: &Path| ["instances", "coco"].iter().any(|word| name_of(file).contains(word));
    json.sort_by_key(|file| {
        (!is_coco(file), !has_its_images(folder, file), !name_of(file).contains("train"))
    });
    let json = json.into_iter().take(MOST_JSON_FILES);
    guesses.extend(json.map(|file| guess("CocoReader", file, is_coco(file))));

    let has_year = inside.folders.iter().any(|year| year.join("Annotations").is_dir());
    let has_sheets = annotations.is_some_and(|annotations| annotations.has(&["xml"]));
    if has_sheets || has_year || inside.has(&["xml"]) {
        guesses.push(guess("VocReader", folder, has_sheets));
    }

    let is_masks = |folder: &&PathBuf| {
        is_called(folder, &["masks", "labels", "annotations"]) && holds_images(folder, levels)
    };
    if let (Some(images), Some(masks)) =
        (inside.folder(&["images"]), inside.folders.iter().find(is_masks))
    {
        let [images, masks] =
            [images, masks].map(|all| Contents::of(all).training().unwrap_or(all).to_owned());
        let mut paired = guess("FileReader", &images, true);
        paired.reader.labels = Labels::Masks;
        paired.reader.paths.push(("mask_root", masks));
        guesses.push(paired);
    }

    let has_rows = inside.folder(&["images"]).is_some() && inside.folder(&["labels"]).is_some();
    let has_partner = |image: &PathBuf| image.with_extension("txt").is_file();
    if has_rows || inside.files(IMAGE_SUFFIXES).take(20).any(has_partner) {
        guesses.push(guess("YoloReader", folder, has_rows));
    }

    // Or else the splits, or a folder that an archive added, would be taken for classes.
    let only =
        inside.folders.first().filter(|_| inside.folders.len() == 1 && !inside.has(IMAGE_SUFFIXES));
    if let Some(part) = inside.training().or(only).filter(|_| levels > 0) {
        guesses.extend(self::guesses(part, levels - 1));
    }
    guesses.push(guess("FileReader", folder, true));
    guesses
}

/// COCO's label files come for all splits, whichever images were downloaded.
fn has_its_images(folder: &Path, labels: &Path) -> bool {
    let stem = labels.file_stem().unwrap_or_default().to_string_lossy();
    let split = stem.rsplit('_').next().unwrap_or_default();
    folder.join(split).is_dir() || folder.join("images").join(split).is_dir()
}

fn summarise(previewer: &mut Previewer, reader: &Reader) -> Result<String, String> {
    let with = |node: Node, (name, path): &(&str, PathBuf)| node.with(name, path.as_path());
    let node = reader.paths.iter().fold(Node::new(reader.operator), with);
    let graph = Graph::new().with_node("data", node).with_output("data", "data");
    let listed = previewer.preview(&request(&graph, "data", 0..0)).map_err(|error| {
        // This node is not the user's.
        error.to_string().trim_start_matches("node \"data\": ").to_owned()
    })?;
    // Names come with the first sample that can be read.
    let named = (0..3).find_map(|at| previewer.preview(&request(&graph, "data", at..at + 1)).ok());
    let classes = named.map_or(0, |preview| preview.vocabulary.categories.len());
    let images = counted(listed.epoch_len, "image");
    Ok(match (reader.labels, classes) {
        (Labels::Masks, _) => format!("{images} with masks"),
        (Labels::Objects, 0) => format!("{images} with objects"),
        (Labels::Objects, _) => format!("{images} with objects of {}", counted(classes, "class")),
        (Labels::Classes, 0 | 1) => images,
        (Labels::Classes, _) => format!("{images} in {classes} classes"),
    })
}
