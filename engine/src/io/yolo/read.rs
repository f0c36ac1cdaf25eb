//! A YOLO data set's files to a data set.

use super::settings::{Settings, Texts, numbered};
use super::{layout, rows};
use crate::error::{Error, Result, fail};
use crate::io::dataset::read_file;
use crate::io::labels::{lines, text_of};
use crate::io::{Dataset, Entry, File, Labels, Storage, Units};
use crate::tensor::MAX_SAMPLE_BYTES;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

/// `path` is a `data.yaml`, a folder with one, or a folder with pictures and their rows.
pub async fn open(storage: &dyn Storage, path: &Path, split: &str) -> Result<Dataset> {
    let yaml = layout::settings_file(storage, path).await;
    let folder = yaml.as_deref().and_then(Path::parent).unwrap_or(path);
    let about_yaml = |error: Error| error.about(yaml.as_deref().unwrap_or(path).display());
    let (settings, sources) = if let Some(yaml) = &yaml {
        let bytes = read_file(storage, yaml.clone()).await?.bytes;
        let settings = Settings::parse(&bytes).map_err(about_yaml)?;
        let sources = layout::stated_sources(storage, folder, &settings, split).await;
        (settings, sources.map_err(about_yaml)?)
    } else {
        let source = layout::plain_source(storage, folder, split).await?;
        (plain_settings(storage, folder).await?, vec![source])
    };
    let mut vocabulary = settings.vocabulary().map_err(about_yaml)?;
    let pose = settings.pose()?;

    let mut pictures = Vec::new();
    for source in &sources {
        pictures.extend(layout::pictures_of(storage, source, folder).await?);
    }
    pictures.sort();
    let Some(example) = pictures.first().and_then(|first| layout::label_files(first).next()) else {
        fail!("{} has no images for `{split}`; check its folders", path.display());
    };
    let root = match &sources[..] {
        [only] if !layout::is_list(only) => only,
        _ => folder,
    };
    // A list may name pictures anywhere.
    let is_inside = pictures.iter().all(|picture| picture.starts_with(root));
    let root = if is_inside { root } else { Path::new("") };

    let (mut entries, mut found, mut classes) = (Vec::with_capacity(pictures.len()), false, 0);
    for (image_id, picture) in (0..).zip(&pictures) {
        let mut instances = Vec::new();
        if let Some(file) = read_rows(storage, picture).await? {
            found = true;
            instances = rows::parse(&file.bytes, &vocabulary.categories, pose)
                .map_err(|error| error.about(file.path.display()))?;
        }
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

async fn plain_settings(storage: &dyn Storage, folder: &Path) -> Result<Settings> {
    let mut settings = Settings::default();
    if let Some(file) = layout::names_file(storage, folder).await {
        let file = read_file(storage, file).await?;
        let text = text_of(&file.bytes).map_err(|error| error.about(file.path.display()))?;
        let names = (0..).zip(lines(text).map(|(_, name)| name.to_owned()));
        settings.names = Some(Texts(names.collect()));
    }
    Ok(settings)
}

/// `None` for a background picture.
async fn read_rows(storage: &dyn Storage, picture: &Path) -> Result<Option<File>> {
    for path in layout::label_files(picture) {
        match storage.read(&path, MAX_SAMPLE_BYTES).await {
            Ok(bytes) => return Ok(Some(File { path, bytes: bytes.into() })),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(cause) => fail!("cannot read {}: {cause}", path.display()),
        }
    }
    Ok(None)
}
