//! Where the tools that write YOLO data sets put their files.

use super::settings::Settings;
use crate::error::{Result, fail};
use crate::io::Storage;
use crate::io::dataset::{
    IMAGE_SUFFIXES, exists, files_under, first_file, has_suffix, is_folder, read_file, visible,
};
use crate::io::labels::{lines, text_of};
use crate::io::left_out::LeftOut;
use crate::io::path::resolve;
use std::path::{Path, PathBuf};

/// `path` if it is a YAML file, or else the one in that folder.
pub async fn settings_file(storage: &dyn Storage, path: &Path) -> Option<PathBuf> {
    if has_suffix(path, &["yaml", "yml"]) {
        return Some(path.to_owned());
    }
    first_file(storage, ["data.yaml", "data.yml", "dataset.yaml"].map(|name| path.join(name))).await
}

/// The file in which a labelling tool left the class names, one a line.
pub async fn names_file(storage: &dyn Storage, folder: &Path) -> Option<PathBuf> {
    let names = ["classes.txt", "labels/classes.txt", "images/classes.txt", "obj.names"];
    first_file(storage, names.map(|name| folder.join(name))).await
}

/// The folders and lists that the settings in `folder` name for a split.
pub async fn stated_sources(
    storage: &dyn Storage,
    folder: &Path,
    settings: &Settings,
    split: &str,
) -> Result<Vec<PathBuf>> {
    let path = settings.path.as_deref().map(|path| PathBuf::from(path.replace('\\', "/")));
    let stated = resolve(folder, path.as_deref().unwrap_or(Path::new("")));
    // `path` often names the place that the data set had on another machine.
    let mut roots = vec![stated.clone(), folder.to_owned()];
    // YOLOv5 keeps the file in `data`, and starts `path` at the folder above.
    roots.extend(path.map(|path| resolve(&folder.join(".."), &path)));
    let mut sources = Vec::new();
    'sources: for source in settings.sources(split)? {
        let source = source.replace('\\', "/");
        // Roboflow writes `../train/images` for a folder that is beside the file.
        let (written, beside) = (Path::new(&source), Path::new(source.trim_start_matches("../")));
        let places = roots.iter().map(|root| resolve(root, written));
        for place in places.chain([resolve(folder, beside)]) {
            if is_folder(storage, &place).await || is_list(&place) && exists(storage, &place).await
            {
                sources.push(place.components().collect());
                continue 'sources;
            }
        }
        let place = resolve(&stated, written);
        fail!("there is no folder or .txt list {}; mend `{split}` or `path`", place.display());
    }
    Ok(sources)
}

/// A split's pictures in a folder that has no settings.
pub async fn plain_source(storage: &dyn Storage, folder: &Path, split: &str) -> Result<PathBuf> {
    let inside = visible(storage, folder).await?;
    let mut places = vec![format!("images/{split}"), format!("{split}/images")];
    if split == "val" {
        places.extend(["images/valid", "valid/images"].map(String::from));
    }
    let mut is_split = false;
    for name in ["train", "val", "valid", "test"] {
        is_split |= is_folder(storage, &folder.join("images").join(name)).await;
    }
    // A set that is not split serves for any split.
    places.extend((!is_split).then(|| "images".to_owned()));
    for place in places.iter().map(|place| folder.join(place)) {
        if is_folder(storage, &place).await {
            return Ok(place);
        }
    }
    let is_flat = inside.iter().any(|item| has_suffix(Path::new(&item.name), IMAGE_SUFFIXES));
    if is_flat && !inside.iter().any(|item| item.is_folder) {
        return Ok(folder.to_owned());
    }
    fail!(
        "{} has no data.yaml and no folder {}; check `path` and `split`",
        folder.display(),
        places.join(" or ")
    )
}

pub fn is_list(source: &Path) -> bool {
    has_suffix(source, &["txt"])
}

/// A list's paths start at its own folder, or at the data set's `folder` if its first picture is there.
pub async fn pictures_of(
    storage: &dyn Storage,
    source: &Path,
    folder: &Path,
    left_out: &mut LeftOut,
) -> Result<Vec<PathBuf>> {
    if !is_list(source) {
        let mut pictures = Vec::new();
        for file in files_under(storage, source, Path::new("")).await? {
            // YOLO's own trainers go by the suffix alone.
            if left_out.is_image(storage, source, &file).await && has_suffix(&file, IMAGE_SUFFIXES)
            {
                pictures.push(source.join(file));
            }
        }
        return Ok(pictures);
    }
    let bytes = read_file(storage, source.to_owned()).await?.bytes;
    let text = text_of(&bytes).map_err(|error| error.about(source.display()))?;
    let listed: Vec<String> = lines(&text).map(|(_, line)| line.replace('\\', "/")).collect();
    let mut start = source.parent().unwrap_or(source);
    if let Some(first) = listed.first()
        && !exists(storage, &start.join(first)).await
        && exists(storage, &folder.join(first)).await
    {
        start = folder;
    }
    Ok(listed.iter().map(|line| start.join(line).components().collect()).collect())
}

/// Where a picture's rows may be: under `labels` in place of the last `images`, or else beside it.
pub fn label_files(picture: &Path) -> impl Iterator<Item = PathBuf> {
    let images = picture.ancestors().skip(1).find(|folder| folder.ends_with("images"));
    let moved = images.and_then(|images| {
        Some(images.with_file_name("labels").join(picture.strip_prefix(images).ok()?))
    });
    let places = moved.into_iter().chain([picture.to_owned()]);
    let with = move |suffix| places.clone().map(move |path| path.with_extension(suffix));
    ["txt", "TXT"].into_iter().flat_map(with)
}
