//! Telling what kind of data set a path is. It reads files, so the window has it done elsewhere.

use super::contents::{Contents, holds_images, is_called, is_folder};
use super::request;
use crate::designer::files::name_of;
use crate::designer::service::{Desk, Service};
use crate::designer::widgets::counted;
use crate::{Graph, Node};
use pasteup_engine::io::{IMAGE_SUFFIXES, has_suffix};
use pasteup_engine::preview::Previewer;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Those of the files that stand for a whole data set.
pub const LABEL_SUFFIXES: &[&str] = &["json", "yaml", "yml"];
/// Each try parses a whole file.
const MOST_JSON_FILES: usize = 4;
/// How far down a data set is looked for. Links can go round in a circle.
const MOST_LEVELS: usize = 3;

/// What comes with the images. A graph that was made for one kind fits any data set of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Labels {
    Classes,
    Objects,
    Masks,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reader {
    pub operator: String,
    pub labels: Labels,
    /// By argument, the main one first.
    pub paths: Vec<(String, PathBuf)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct DataSet {
    pub reader: Reader,
    pub name: String,
    /// Such as "125 images in 5 classes".
    pub summary: String,
}

#[derive(Serialize, Deserialize)]
pub enum Found {
    Graph(PathBuf),
    Data(DataSet),
}

/// A way to read a path. If it is `is_sure` and fails, that is the user's to know.
struct Guess {
    reader: Reader,
    is_sure: bool,
}

fn guess(operator: &str, path: &Path, is_sure: bool) -> Guess {
    let (labels, argument) = match operator {
        "FileReader" => (Labels::Classes, "file_root"),
        "WebDatasetReader" => (Labels::Classes, "paths"),
        "YoloReader" => (Labels::Objects, "path"),
        _ => (Labels::Objects, "file_root"),
    };
    let paths = vec![(argument.to_owned(), path.to_owned())];
    Guess { reader: Reader { operator: operator.to_owned(), labels, paths }, is_sure }
}

/// Finds out what these paths are.
#[derive(Serialize, Deserialize)]
pub struct Recognising(pub Vec<PathBuf>);

impl Service for Recognising {
    type Request = ();
    type Reply = Result<Found, String>;

    async fn serve(self, desk: &Desk<'_, Self>) {
        desk.send(recognise(&self.0).await);
    }
}

/// The engine's own readers have the last word, so what is found here also runs.
async fn recognise(paths: &[PathBuf]) -> Result<Found, String> {
    let path = subject(paths).await.ok_or("Nothing was dropped that has a path.")?;
    let path = std::path::absolute(&path).unwrap_or(path);
    let guesses = match is_folder(&path).await {
        Err(cause) => return Err(format!("Cannot open {}: {cause}", path.display())),
        Ok(true) => guesses(&path, MOST_LEVELS).await,
        _ if has_suffix(&path, &["ron"]) => return Ok(Found::Graph(path)),
        _ if has_suffix(&path, &["json"]) => vec![guess("CocoReader", &path, true)],
        _ if has_suffix(&path, LABEL_SUFFIXES) => vec![guess("YoloReader", &path, true)],
        _ if has_suffix(&path, &["tar"]) => vec![guess("WebDatasetReader", &path, true)],
        _ => Vec::new(),
    };
    let (name, mut previewer) = (name_of(&path), Previewer::default());
    for Guess { reader, is_sure } in guesses {
        match summarise(&mut previewer, &reader).await {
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
async fn subject(paths: &[PathBuf]) -> Option<PathBuf> {
    let (mut files, mut places) = (Vec::new(), Vec::new());
    for path in paths {
        let kind = is_folder(path).await.ok();
        files.extend((kind != Some(true)).then_some(path));
        places.push(match path.parent() {
            Some(folder) if kind == Some(false) && has_suffix(path, IMAGE_SUFFIXES) => {
                (folder, true)
            }
            _ => (path.as_path(), kind == Some(true)),
        });
    }
    let with = |suffixes| files.iter().find(|path| has_suffix(path, suffixes));
    if let Some(&file) = with(&["ron"]).or_else(|| with(LABEL_SUFFIXES)) {
        return Some(file.clone());
    }
    let (&(first, _), others) = places.split_first()?;
    let are_siblings = others.iter().any(|&(other, _)| other != first)
        && places.iter().all(|&(place, is_folder)| is_folder && place.parent() == first.parent());
    Some(first.parent().filter(|_| are_siblings).unwrap_or(first).to_owned())
}

/// The likeliest first. The last one is sure.
async fn guesses(folder: &Path, levels: usize) -> Vec<Guess> {
    let inside = Contents::of(folder).await;
    let (annotations, images) = (inside.inner("annotations").await, inside.inner("images").await);
    let mut guesses = Vec::new();

    let is_settings = |file: &&PathBuf| is_called(file, &["data.yaml", "data.yml", "dataset.yaml"]);
    for file in inside.files(&["yaml", "yml"]) {
        guesses.push(guess("YoloReader", file, is_settings(&file)));
    }

    let places = [&annotations, &inside].into_iter();
    let mut json: Vec<_> = places.flat_map(|place| place.files(&["json"])).collect();
    let is_coco =
        |file: &Path| ["instances", "coco"].iter().any(|word| name_of(file).contains(word));
    json.sort_by_key(|file| {
        (
            !is_coco(file),
            !has_its_images([&inside, &images], file),
            !name_of(file).contains("train"),
        )
    });
    let json = json.into_iter().take(MOST_JSON_FILES);
    guesses.extend(json.map(|file| guess("CocoReader", file, is_coco(file))));

    let has_sheets = annotations.has(&["xml"]);
    if has_sheets || inside.has(&["xml"]) || has_year(&inside).await {
        guesses.push(guess("VocReader", folder, has_sheets));
    }

    if let (Some(all), Some(masks)) = (inside.folder(&["images"]), masks_in(&inside, levels).await)
    {
        let mut paired = guess("FileReader", images.training().unwrap_or(all), true);
        let masks = Contents::of(masks).await.training().unwrap_or(masks).clone();
        paired.reader.labels = Labels::Masks;
        paired.reader.paths.push(("mask_root".to_owned(), masks));
        guesses.push(paired);
    }

    let has_rows = inside.folder(&["images"]).is_some() && inside.folder(&["labels"]).is_some();
    let has_partner = |image: &PathBuf| inside.files.contains(&image.with_extension("txt"));
    if has_rows || inside.files(IMAGE_SUFFIXES).take(20).any(has_partner) {
        guesses.push(guess("YoloReader", folder, has_rows));
    }

    if inside.has(&["tar"]) && inside.folders.is_empty() && !inside.has(IMAGE_SUFFIXES) {
        guesses.push(guess("WebDatasetReader", folder, true));
    }

    // Or else the splits, or a folder that an archive added, would be taken for classes.
    let only =
        inside.folders.first().filter(|_| inside.folders.len() == 1 && !inside.has(IMAGE_SUFFIXES));
    if let Some(part) = inside.training().or(only).filter(|_| levels > 0) {
        guesses.extend(Box::pin(self::guesses(part, levels - 1)).await);
    }
    guesses.push(guess("FileReader", folder, true));
    guesses
}

/// COCO's label files come for all splits, whichever images were downloaded.
fn has_its_images(places: [&Contents; 2], labels: &Path) -> bool {
    let stem = labels.file_stem().unwrap_or_default().to_string_lossy();
    let split = stem.rsplit('_').next().unwrap_or_default();
    places.iter().any(|place| place.folder(&[split]).is_some())
}

async fn has_year(inside: &Contents) -> bool {
    for year in &inside.folders {
        if is_folder(&year.join("Annotations")).await.unwrap_or(false) {
            return true;
        }
    }
    false
}

async fn masks_in(inside: &Contents, levels: usize) -> Option<&PathBuf> {
    for folder in &inside.folders {
        if is_called(folder, &["masks", "labels", "annotations"])
            && holds_images(folder, levels).await
        {
            return Some(folder);
        }
    }
    None
}

async fn summarise(previewer: &mut Previewer, reader: &Reader) -> Result<String, String> {
    let with = |node: Node, (name, path): &(String, PathBuf)| node.with(name, path.as_path());
    let node = reader.paths.iter().fold(Node::new(&reader.operator), with);
    let graph = Graph::new().with_node("data", node).with_output("data", "data");
    let listed =
        previewer.preview_async(&request(&graph, "data", 0..0)).await.map_err(|error| {
            // This node is not the user's.
            error.to_string().trim_start_matches("node \"data\": ").to_owned()
        })?;
    // Names come with the first sample that can be read.
    let mut named = None;
    for at in 0..3 {
        if named.is_none() {
            named = previewer.preview_async(&request(&graph, "data", at..at + 1)).await.ok();
        }
    }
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
