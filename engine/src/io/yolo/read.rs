//! Finds a YOLO data set's pictures and their label files.

use super::rows;
use super::settings::{Settings, Texts, numbered};
use crate::error::{Error, Result, fail};
use crate::io::dataset::{exists, has_suffix, images_under, is_folder, read_file};
use crate::io::labels::{lines, text_of};
use crate::io::path::resolve;
use crate::io::{Dataset, Entry, Labels, Storage, Units};
use crate::tensor::MAX_SAMPLE_BYTES;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// `path` is a `data.yaml`, a folder with one, or a folder with `images` and `labels`.
pub async fn open(storage: &dyn Storage, path: &Path, split: &str) -> Result<Dataset> {
    let is_yaml = has_suffix(path, &["yaml", "yml"]);
    let yaml = if is_yaml { path.to_owned() } else { path.join("data.yaml") };
    let folder = yaml.parent().unwrap_or(path);
    let about_yaml = |error: Error| error.about(yaml.display());
    let (settings, sources) = if is_yaml || exists(storage, &yaml).await {
        let bytes = read_file(storage, yaml.clone()).await?.bytes;
        let settings = Settings::parse(&bytes).map_err(about_yaml)?;
        let sources = stated_sources(storage, folder, &settings, split).await;
        (settings, sources.map_err(about_yaml)?)
    } else {
        (plain_settings(storage, folder).await?, vec![plain_source(storage, folder, split).await?])
    };
    let mut vocabulary = settings.vocabulary().map_err(about_yaml)?;
    let pose = settings.pose()?;

    let mut pictures = Vec::new();
    for source in &sources {
        pictures.extend(pictures_of(storage, source).await?);
    }
    pictures.sort();
    let Some(example) = pictures.first().map(|picture| label_file(picture)) else {
        fail!("{} has no images for `{split}`; check its folders", path.display());
    };
    let root = match &sources[..] {
        [only] if !is_list(only) => only,
        _ => folder,
    };
    // A list may name pictures anywhere.
    let is_inside = pictures.iter().all(|picture| picture.starts_with(root));
    let root = if is_inside { root } else { Path::new("") };

    let (mut entries, mut found, mut classes) = (Vec::with_capacity(pictures.len()), false, 0);
    for (image_id, picture) in (0..).zip(&pictures) {
        let file = label_file(picture);
        let instances = match storage.read(&file, MAX_SAMPLE_BYTES).await {
            Ok(bytes) => {
                found = true;
                rows::parse(&bytes, &vocabulary.categories, pose)
                    .map_err(|error| error.about(file.display()))?
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            Err(cause) => fail!("cannot read {}: {cause}", file.display()),
        };
        classes = instances.iter().map(|instance| instance.class + 1).fold(classes, u32::max);
        let labels = Some(Arc::new(Labels { image_id, units: Units::Shares, instances }));
        entries
            .push(Entry { labels, ..Entry::new(picture.strip_prefix(root).unwrap_or(picture), 0) });
    }
    if vocabulary.categories.is_empty() {
        vocabulary.categories = numbered(classes.into());
    }
    let notes = Vec::from_iter((!found).then(|| {
        format!("no image has a label file, such as {}, so all are background", example.display())
    }));
    Ok(Dataset { notes, ..Dataset::new(root, entries, vocabulary) })
}

async fn stated_sources(
    storage: &dyn Storage,
    folder: &Path,
    settings: &Settings,
    split: &str,
) -> Result<Vec<PathBuf>> {
    // `path` often names the place that the data set had on another machine.
    let stated = resolve(folder, Path::new(settings.path.as_deref().unwrap_or("")));
    let mut sources = Vec::new();
    'sources: for source in settings.sources(split)? {
        // Roboflow writes `../train/images` for a folder that is beside the file.
        let (written, beside) = (Path::new(source), Path::new(source.trim_start_matches("../")));
        for place in [resolve(&stated, written), resolve(folder, written), resolve(folder, beside)]
        {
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

/// Labelling tools leave the class names in `classes.txt`, one a line.
async fn plain_settings(storage: &dyn Storage, folder: &Path) -> Result<Settings> {
    let mut settings = Settings::default();
    for file in [folder.join("classes.txt"), folder.join("labels/classes.txt")] {
        if settings.names.is_none() && exists(storage, &file).await {
            let bytes = read_file(storage, file.clone()).await?.bytes;
            let text = text_of(&bytes).map_err(|error| error.about(file.display()))?;
            let names = (0..).zip(lines(text).map(|(_, name)| name.to_owned()));
            settings.names = Some(Texts(names.collect()));
        }
    }
    Ok(settings)
}

async fn plain_source(storage: &dyn Storage, folder: &Path, split: &str) -> Result<PathBuf> {
    let mut places = vec![format!("images/{split}"), format!("{split}/images")];
    places.extend((split == "val").then(|| "valid/images".to_owned()));
    let mut is_split = false;
    for name in ["train", "val", "test"] {
        is_split |= is_folder(storage, &folder.join("images").join(name)).await;
    }
    // A set that is not split serves for any split.
    places.extend((!is_split).then(|| "images".to_owned()));
    for place in places.iter().map(|place| folder.join(place)) {
        if is_folder(storage, &place).await {
            return Ok(place);
        }
    }
    fail!(
        "{} has no data.yaml and no folder {}; check `path` and `split`",
        folder.display(),
        places.join(" or ")
    )
}

fn is_list(source: &Path) -> bool {
    has_suffix(source, &["txt"])
}

async fn pictures_of(storage: &dyn Storage, source: &Path) -> Result<Vec<PathBuf>> {
    if !is_list(source) {
        return Ok(images_under(storage, source).await?.iter().map(|at| source.join(at)).collect());
    }
    let bytes = read_file(storage, source.to_owned()).await?.bytes;
    let text = text_of(&bytes).map_err(|error| error.about(source.display()))?;
    let folder = source.parent().unwrap_or(source);
    Ok(lines(text).map(|(_, line)| folder.join(line).components().collect()).collect())
}

/// Under `labels` in place of the last `images`, or else beside the picture.
fn label_file(picture: &Path) -> PathBuf {
    let images = picture.ancestors().skip(1).find(|folder| folder.ends_with("images"));
    let moved = images.and_then(|images| {
        Some(images.with_file_name("labels").join(picture.strip_prefix(images).ok()?))
    });
    moved.as_deref().unwrap_or(picture).with_extension("txt")
}
