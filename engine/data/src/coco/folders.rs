//! Where the tools that write COCO data sets put their files.

use super::json::Image;
use crate::Storage;
use crate::files::{first_file, is_folder, visible};
use crate::labels::is_stored;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::file::has_suffix;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// How many images are tried to find their folder, so that one missing image doesn't hide it.
const PROBES: usize = 8;

/// The data set's folder and its label file. Without `file`, the label file is `root` itself, or is
/// looked for in it.
pub async fn locate<'a>(
    storage: &dyn Storage,
    root: &'a Path,
    file: Option<&Path>,
) -> Result<(&'a Path, PathBuf)> {
    let is_labels = has_suffix(root, &["json"]) && !is_folder(storage, root).await;
    let path = match file {
        Some(file) => file.to_owned(),
        None if is_labels => root.to_owned(),
        None => find_labels(storage, root).await?,
    };
    Ok((if is_labels { data_set_of(root) } else { root }, path))
}

/// A label file's folder, or the one above `annotations`.
fn data_set_of(labels: &Path) -> &Path {
    let folder = labels.parent().unwrap_or(labels);
    folder.parent().filter(|_| folder.ends_with("annotations")).unwrap_or(folder)
}

async fn find_labels(storage: &dyn Storage, root: &Path) -> Result<PathBuf> {
    let mut listed: Vec<PathBuf> =
        visible(storage, root).await?.into_iter().map(|item| item.name.into()).collect();
    let inner = visible(storage, &root.join("annotations")).await.unwrap_or_default();
    listed.extend(inner.into_iter().map(|item| Path::new("annotations").join(item.name)));
    listed.retain(|path| has_suffix(path, &["json"]));
    let is_instances = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"instances"))
    };
    if listed.iter().any(is_instances) {
        listed.retain(is_instances);
    }
    match &listed[..] {
        [only] => Ok(root.join(only)),
        [] => fail!(
            "the folder {} has no .json file, nor has its `annotations`; set `annotations_file`",
            root.escaped()
        ),
        [first, second, ..] => fail!(
            "the folder {} has several label files, such as {} and {}; give the path of one as \
             `file_root` or `annotations_file`",
            root.escaped(),
            first.escaped(),
            second.escaped()
        ),
    }
}

/// COCO's download has the keypoints of `instances_val2017.json` in `person_keypoints_val2017.json`.
pub async fn keypoints_beside(storage: &dyn Storage, labels: &Path) -> Option<PathBuf> {
    let split = labels.file_name()?.to_str()?.strip_prefix("instances")?;
    first_file(storage, [labels.with_file_name(format!("person_keypoints{split}"))]).await
}

/// Which field of a COCO image gives its path.
#[derive(Clone, Copy, PartialEq)]
pub enum PathField {
    FileName,
    /// The last folder and the name in `coco_url`, as LVIS's images are those of COCO's splits.
    Url,
    /// Only the name, as Label Studio writes the folders that the images had on its server.
    BaseName,
}

impl PathField {
    pub fn path(self, image: &Image) -> Option<PathBuf> {
        let stated = image.file_name.valid().filter(|name| !name.is_empty());
        let stated = stated.map(|name| PathBuf::from(name.replace('\\', "/")));
        let linked = || {
            let mut parts = image.coco_url.valid()?.rsplit('/');
            let (name, folder) = (parts.next()?, parts.next()?);
            Some(Path::new(folder).join(name))
        };
        match self {
            Self::FileName => stated.or_else(linked),
            Self::Url => linked(),
            Self::BaseName => Some(stated.or_else(linked)?.file_name()?.into()),
        }
    }
}

/// The folder of the images, and how they are named there.
pub async fn find_image_folder<'a>(
    storage: &dyn Storage,
    root: &Path,
    labels: &Path,
    images: impl Iterator<Item = &'a Image> + Clone,
) -> (PathBuf, PathField) {
    let (inner, stem) = (root.join("images"), labels.file_stem().unwrap_or_default());
    let mut folders = vec![root.to_owned(), inner.clone()];
    // COCO's own download keeps the images of `instances_val2017.json` in `val2017`.
    let stem = stem.to_string_lossy();
    let splits = stem.rmatch_indices('_').map(|(at, _)| &stem[at + 1..]).chain([&*stem]);
    folders.extend(splits.flat_map(|split| [root.join(split), inner.join(split)]));
    folders.extend([root.join("data"), labels.parent().unwrap_or(root).to_owned()]);
    for naming in [PathField::FileName, PathField::Url, PathField::BaseName] {
        if naming == PathField::BaseName && !base_names_are_unique(images.clone()) {
            break;
        }
        // `root` may be one of the folders that the links name.
        let above = (naming == PathField::Url).then(|| root.join(".."));
        for path in images.clone().filter_map(|image| naming.path(image)).take(PROBES) {
            for folder in folders.iter().chain(&above) {
                if is_stored(storage, folder, &path).await {
                    return (folder.clone(), naming);
                }
            }
        }
    }
    (root.to_owned(), PathField::FileName)
}

fn base_names_are_unique<'a>(mut images: impl Iterator<Item = &'a Image>) -> bool {
    let mut paths = HashMap::new();
    images.all(|image| {
        let path = PathField::FileName.path(image);
        *paths.entry(PathField::BaseName.path(image)).or_insert_with(|| path.clone()) == path
    })
}
