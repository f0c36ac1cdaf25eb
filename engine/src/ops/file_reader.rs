//! Image files from class folders, a flat folder or a list.

use super::*;
use crate::annotation::Vocabulary;
use crate::error::fail;
use crate::io::dataset::{
    Entry, IMAGE_SUFFIXES, files_under, has_suffix, images_under, read_file, visible,
};
use crate::io::labels::{lines, text_of};
use crate::io::pairing::pair;
use crate::schema::{Arity, Category};
use crate::tensor::DType;
use std::path::{Path, PathBuf};

pub const RANDOM_SHUFFLE: Param = Param::bool("random_shuffle")
    .about("Whether each epoch is a new permutation of the whole data set.")
    .default("false")
    .fixed();

pub const MASK_PARAMS: &[Param] = &[
    Param::folder("mask_root").about(
        "A folder with a semantic mask for each image, at the same relative path but for the \
         suffix. Targets gives it as `segmentation`.",
    ),
    Param::int("ignore_index")
        .about("A mask's value where the image is padded.")
        .default("255")
        .range(0.0, 255.0)
        .fixed()
        .advanced(),
    Param::int("label_map")
        .about("Values to replace in the masks. The others stay.")
        .arity(Arity::Pairs(["from", "to"]))
        .range(0.0, 255.0)
        .fixed()
        .advanced(),
];

pub static FILE_READER: Operator = Operator {
    schema: Schema {
        name: "FileReader",
        summary: "Reads image files from class folders, a flat folder or a list.",
        details: "Each folder in `file_root` is a class, numbered from 0 in sorted order, empty ones \
            included. In a flat folder every label is 0. Hidden files and files that are not images \
            are passed over. A file list is read in its own order.",
        category: Category::Read,
        groups: &[&[
            Param::folder("file_root").about("The folder with the images, or builtin:scenes."),
            Param::file("file_list").about(
                "A text file with a path and a label on each line. Its paths start at `file_root`, \
                 or else at its own folder.",
            ),
            RANDOM_SHUFFLE,
        ], MASK_PARAMS],
        ports: &[
            Port { name: "data", summary: "The file, not yet decoded.", carries: Carries::File },
            Port {
                name: "label",
                summary: "Its class, as an I32 scalar.",
                carries: Carries::Numbers,
            },
        ],
        starter: &[("file_root", "\"builtin:scenes\""), ("random_shuffle", "true")],
    },
    role: Role::Reader(|args, storage| Box::pin(open(args, storage))),
    check: |cx| {
        cx.needs_one_of(&["file_root", "file_list"])?;
        Ok([WireType::file(), WireType::scalar(DType::I32)].into())
    },
    plan: |cx| {
        let (entry, encoded) = cx.read()?;
        Ok([Datum::File(encoded), cx.give_integer(entry.label)?].into())
    },
};

/// These come in thousands beside images, so they are not opened to look.
const LABEL_SUFFIXES: &[&str] = &["txt", "json", "xml", "csv", "npy", "yaml", "yml"];

/// Labels past this are ids rather than classes, and get no soft label.
const MOST_LISTED_CLASSES: i32 = 1 << 17;

async fn open(args: &Arguments, storage: &dyn Storage) -> Result<Dataset> {
    let root = args.path("file_root");
    let dataset = match args.path("file_list") {
        Some(list) => {
            open_list(storage, list, root.or(list.parent()).unwrap_or(Path::new(""))).await
        }
        None => open_folder(storage, root.unwrap_or(Path::new(""))).await,
    }?;
    with_masks(dataset, args, storage).await
}

/// Gives each entry its file in `mask_root`, if that is set.
pub async fn with_masks(
    mut dataset: Dataset,
    args: &Arguments,
    storage: &dyn Storage,
) -> Result<Dataset> {
    if let Some(root) = args.path("mask_root") {
        let masks = images_under(storage, root).await?;
        let partners = pair(&dataset.entries, masks.iter().map(PathBuf::as_path), root)?;
        for (entry, mask) in dataset.entries.iter_mut().zip(partners) {
            entry.mask = Some(root.join(&masks[mask]).into());
        }
    }
    Ok(dataset)
}

async fn is_image(storage: &dyn Storage, root: &Path, file: &Path) -> bool {
    if has_suffix(file, IMAGE_SUFFIXES) || has_suffix(file, LABEL_SUFFIXES) {
        return has_suffix(file, IMAGE_SUFFIXES);
    }
    storage
        .read(&root.join(file), 32)
        .await
        .is_ok_and(|start| image::guess_format(&start).is_ok_and(|format| format.reading_enabled()))
}

async fn open_folder(storage: &dyn Storage, root: &Path) -> Result<Dataset> {
    let (mut in_classes, mut loose, mut classes) = (Vec::new(), Vec::new(), Vec::new());
    for item in visible(storage, root).await? {
        let name = PathBuf::from(item.name);
        let (files, label, entries) = if item.is_folder {
            classes.push(name.to_string_lossy().into_owned());
            (files_under(storage, root, &name).await?, classes.len() as i32 - 1, &mut in_classes)
        } else {
            (vec![name], 0, &mut loose)
        };
        for file in files {
            if is_image(storage, root, &file).await {
                entries.push(Entry::new(file, label));
            }
        }
    }
    let mut notes = Vec::new();
    if let (Some(first), false) = (loose.first(), in_classes.is_empty()) {
        notes.push(format!(
            "{} has class folders, so the {} images beside them, such as {}, are left out",
            root.display(),
            loose.len(),
            first.source()
        ));
    }
    let entries = if in_classes.is_empty() { loose } else { in_classes };
    if entries.is_empty() {
        fail!(
            "the folder {} has no images; it should hold JPEG, PNG, BMP, TIFF or WebP files, or \
             class folders of them",
            root.display()
        );
    }
    if classes.is_empty() {
        classes.push("0".to_owned());
    }
    Ok(Dataset { notes, ..Dataset::new(root, entries, Vocabulary::of_classes(classes)) })
}

async fn open_list(storage: &dyn Storage, list: &Path, root: &Path) -> Result<Dataset> {
    let file = read_file(storage, list.to_owned()).await?;
    let entries =
        text_of(&file.bytes).and_then(parse_list).map_err(|error| error.about(list.display()))?;
    let last =
        entries.iter().map(|entry| entry.label).max().unwrap_or(0).min(MOST_LISTED_CLASSES - 1);
    let vocabulary = Vocabulary::of_classes((0..=last).map(|class| class.to_string()));
    Ok(Dataset { list: Some(list.to_owned()), ..Dataset::new(root, entries, vocabulary) })
}

/// Either every line ends in a label, or none does and all labels are 0. Paths may hold spaces.
fn parse_list(text: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut labelled = None;
    for (number, line) in lines(text) {
        let split = line.rsplit_once(char::is_whitespace);
        let split =
            split.and_then(|(path, label)| Some((path.trim_end(), label.parse::<f64>().ok()?)));
        if *labelled.get_or_insert(split.is_some()) != split.is_some() {
            fail!(
                "line {number}: some lines end in a label and some don't; write each as `path label`, \
                 with no header or comments"
            );
        }
        let (path, label) = split.unwrap_or((line, 0.0));
        if f64::from(label as i32) != label {
            fail!("line {number}: the label {label} is not a whole number that fits I32");
        }
        entries.push(Entry::new(Path::new(path), label as i32));
    }
    if entries.is_empty() {
        fail!("the list is empty; write a path and a label on each line");
    }
    Ok(entries)
}
