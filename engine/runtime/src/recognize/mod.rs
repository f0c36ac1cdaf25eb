//! Recognises what kind of data set some paths are, and finds the reader for it.

mod contents;
mod guesses;
mod known_files;

pub use known_files::KnownFiles;

use crate::preview::{Cache, PreviewRequest, Previewer};
use contents::{Contents, is_folder, name_of};
use guesses::{Guess, MAX_LEVELS, guess, guesses};
use known_files::OpenReader;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Graph, Node};
use pasteup_data::{IMAGE_SUFFIXES, Storage};
use pasteup_ir::file::has_suffix;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The suffixes of files that stand for a whole data set.
pub const LABEL_SUFFIXES: &[&str] = &["json", "yaml", "yml", "data"];
/// How many samples, from all over a data set, are tried to tell whether its images are there.
const TRIAL_SAMPLES: usize = 5;
/// How many of the folders beside a COCO file are tried for its images. Each try parses the file.
const MAX_NEARBY: usize = 4;

/// The kind of labels that a data set has. A graph made for one kind fits any data set of that
/// kind.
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
    /// Each path with its argument's name, the main path first.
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
    /// The open graph names this path and can read it, as after a page is reloaded.
    AlreadyRead(PathBuf),
    /// A COCO file whose images are nowhere to be found.
    Unpaired(PathBuf),
}

impl Reader {
    fn root(&self) -> &Path {
        self.paths.first().map_or(Path::new(""), |(_, root)| root)
    }

    fn graph(&self) -> Graph {
        let with = |node: Node, (name, path): &(String, PathBuf)| node.with(name, path.as_path());
        let node = self.paths.iter().fold(Node::new(&self.operator), with);
        Graph::new().with_node("data", node).with_output("data", "data")
    }
}

/// Finds out what `paths` are: a graph, a data set, or the missing half of one that is `known`.
pub async fn recognize(
    storage: Arc<dyn Storage>,
    paths: &[PathBuf],
    known: &KnownFiles,
) -> Result<Found, String> {
    let previewer = &mut Previewer::new(Cache::over(storage.clone()).into());
    let storage = &*storage;
    let path = common_path(storage, paths).await.ok_or("Nothing was dropped that has a path.")?;
    let path = std::path::absolute(&path).unwrap_or(path);
    if has_suffix(&path, &["ron"])
        && is_folder(storage, &path).await.is_ok_and(|is_folder| !is_folder)
    {
        return Ok(Found::Graph(path));
    }
    // In a browser, paths are only names, so a different folder may be dropped under a known name.
    if cfg!(target_arch = "wasm32") && is_already_read(storage, previewer, known, &path).await {
        return Ok(Found::AlreadyRead(path));
    }
    let (label_files, mut folders) = known.label_files_and_folders();
    folders.splice(..0, paths.iter().filter(|&other| *other != path).cloned());
    let found = first_that_reads(storage, previewer, &path, &folders).await?;
    if let Found::Data(DataSet { reader, .. }) = &found
        && (reader.operator.as_str(), reader.labels) == ("FileReader", Labels::Classes)
    {
        let mut folders = vec![reader.root().to_owned(), path];
        folders.dedup();
        for file in &label_files {
            if let Some(labelled) = pair(previewer, file, &folders).await {
                return Ok(Found::Data(labelled));
            }
        }
    }
    Ok(found)
}

/// Whether the open graph names paths under `brought`, and can read them as it did before.
async fn is_already_read(
    storage: &dyn Storage,
    previewer: &mut Previewer,
    known: &KnownFiles,
    brought: &Path,
) -> bool {
    let mut is_named = false;
    for OpenReader { operator, paths } in &known.readers {
        for path in paths.iter().filter(|path| path.starts_with(brought)) {
            is_named = true;
            let is_fit = match operator.as_str() {
                // These readers' paths may be patterns, or their data may not be images.
                "WebDatasetReader" | "NumpyReader" => true,
                _ if is_folder(storage, path).await.is_err() => false,
                _ if paths.len() > 1 => true,
                _ => match first_that_reads(storage, previewer, path, &[]).await {
                    Ok(Found::Data(DataSet { reader, .. })) => {
                        let as_before = guess(operator, path, true).reader;
                        (&reader.operator, reader.labels) == (operator, as_before.labels)
                            && summarise(previewer, &as_before).await.is_ok()
                    }
                    _ => true,
                },
            };
            if !is_fit {
                return false;
            }
        }
    }
    is_named
}

/// Tries each guess with the real reader, so that what is found here also runs. A COCO file's images
/// may be in one of the `folders`.
async fn first_that_reads(
    storage: &dyn Storage,
    previewer: &mut Previewer,
    path: &Path,
    folders: &[PathBuf],
) -> Result<Found, String> {
    let guesses = match is_folder(storage, path).await {
        Err(cause) => return Err(format!("Cannot open {}: {cause}", path.display())),
        Ok(true) => guesses(storage, path, MAX_LEVELS).await,
        _ if has_suffix(path, &["json"]) => vec![guess("CocoReader", path, true)],
        _ if has_suffix(path, LABEL_SUFFIXES) => vec![guess("YoloReader", path, true)],
        _ if has_suffix(path, &["tar"]) => vec![guess("WebDatasetReader", path, true)],
        _ => Vec::new(),
    };
    let (name, mut unpaired) = (name_of(path), None);
    for Guess { reader, is_sure } in guesses {
        // A COCO file without its images must not fall back to a classification reader.
        if unpaired.is_some() && reader.labels == Labels::Classes {
            break;
        }
        let summary = match summarise(previewer, &reader).await {
            Ok(summary) => summary,
            Err(cause) if is_sure && unpaired.is_none() => {
                return Err(format!("Cannot read “{name}”: {cause}"));
            }
            Err(_) => continue,
        };
        if reader.operator == "CocoReader" && readable_fraction(previewer, &reader).await == 0.0 {
            let (file, above) = (reader.root(), reader.root().parent().unwrap_or(path));
            let mut nearby = Contents::of(storage, above).await.folders;
            nearby.truncate(MAX_NEARBY);
            match pair(previewer, file, &[folders, &nearby].concat()).await {
                Some(paired) => return Ok(Found::Data(paired)),
                None => unpaired.get_or_insert_with(|| file.to_owned()),
            };
            continue;
        }
        // Say so if only a part is read, such as `train`.
        let part = reader.root().strip_prefix(path).ok().filter(|_| reader.labels != Labels::Masks);
        let name = Path::new(&name).iter().chain(part.into_iter().flatten());
        let name = name.collect::<PathBuf>().display().to_string();
        return Ok(Found::Data(DataSet { reader, name, summary }));
    }
    unpaired.map(Found::Unpaired).ok_or_else(|| {
        format!(
            "“{name}” is not something that pasteup opens. It takes a folder of images, a COCO \
             .json file, a YOLO data.yaml or a .ron graph."
        )
    })
}

/// Pairs a COCO file with the first of the folders that has its images.
async fn pair(previewer: &mut Previewer, file: &Path, folders: &[PathBuf]) -> Option<DataSet> {
    for folder in folders {
        let mut reader = guess("CocoReader", folder, true).reader;
        reader.paths.push(("annotations_file".to_owned(), file.to_owned()));
        if readable_fraction(previewer, &reader).await > 0.5 {
            let summary = summarise(previewer, &reader).await.ok()?;
            let summary = format!("{summary}, labelled by “{}”", name_of(file));
            return Some(DataSet { reader, name: name_of(folder), summary });
        }
    }
    None
}

/// The fraction of a few trial samples that can be decoded.
async fn readable_fraction(previewer: &mut Previewer, reader: &Reader) -> f32 {
    let graph = reader.graph();
    let listed = previewer.preview_async(&preview_request(&graph, "data", 0..0)).await;
    let len = listed.map_or(0, |listed| listed.epoch_len);
    let (tried, mut readable) = (len.min(TRIAL_SAMPLES), 0);
    for at in (0..tried).map(|trial| trial * (len / tried)) {
        let sample = previewer.preview_async(&preview_request(&graph, "data", at..at + 1)).await;
        readable += usize::from(sample.is_ok());
    }
    readable as f32 / tried.max(1) as f32
}

/// Reduces dropped paths to one: an image stands for its folder, and sibling folders for their
/// parent.
async fn common_path(storage: &dyn Storage, paths: &[PathBuf]) -> Option<PathBuf> {
    let (mut files, mut places) = (Vec::new(), Vec::new());
    for path in paths {
        let kind = is_folder(storage, path).await.ok();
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

async fn summarise(previewer: &mut Previewer, reader: &Reader) -> Result<String, String> {
    let graph = reader.graph();
    let listed =
        previewer.preview_async(&preview_request(&graph, "data", 0..0)).await.map_err(|error| {
            // The node is made up here, so its name would mean nothing to the user.
            error.to_string().trim_start_matches("node \"data\": ").to_owned()
        })?;
    // Class names come with the first sample that can be read.
    let mut named = None;
    for at in 0..3 {
        if named.is_none() {
            named =
                previewer.preview_async(&preview_request(&graph, "data", at..at + 1)).await.ok();
        }
    }
    let classes = named.map_or(0, |preview| preview.vocabulary.categories.len());
    let images = counted(listed.epoch_len, "image", "images");
    Ok(match (reader.labels, classes) {
        (Labels::Masks, _) => format!("{images} with masks"),
        (Labels::Objects, 0) => format!("{images} with objects"),
        (Labels::Objects, _) => {
            format!("{images} with objects of {}", counted(classes, "class", "classes"))
        }
        (Labels::Classes, 0 | 1) => images,
        (Labels::Classes, _) => format!("{images} in {classes} classes"),
    })
}

/// A request for some samples of a wire, in the first epoch.
pub fn preview_request(
    graph: &Graph,
    wire: impl Into<PortRef>,
    samples: Range<usize>,
) -> PreviewRequest {
    let (graph, folder, wire) = (graph.to_string(), graph.folder.clone(), wire.into());
    PreviewRequest { graph, folder, wire, epoch: 0, samples, layouts: false }
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
