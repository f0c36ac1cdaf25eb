//! A YOLO data set's files to a data set.

use super::settings::{Settings, Texts, numbered};
use super::{layout, rows};
use crate::error::{Error, Result, fail};
use crate::io::dataset::{Flaw, read_at_most, unreadable};
use crate::io::labels::{MOST_SHEET_BYTES, lines, text_of};
use crate::io::left_out::LeftOut;
use crate::io::many::open_each;
use crate::io::{Dataset, Entry, File, Labels, Storage, Units};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// `path` is a `data.yaml`, a folder with one, or a folder with pictures and their rows.
pub async fn open(storage: &dyn Storage, path: &Path, split: &str) -> Result<Dataset> {
    let yaml = layout::settings_file(storage, path).await;
    let folder = yaml.as_deref().and_then(Path::parent).unwrap_or(path);
    let about_yaml = |error: Error| error.about(yaml.as_deref().unwrap_or(path).display());
    let (settings, sources) = if let Some(yaml) = &yaml {
        let bytes = read_at_most(storage, yaml.clone(), MOST_SHEET_BYTES).await?.bytes;
        let settings = Settings::parse(&bytes).map_err(about_yaml)?;
        let sources = layout::stated_sources(storage, folder, &settings, split).await;
        (settings, sources.map_err(about_yaml)?)
    } else {
        let source = layout::plain_source(storage, folder, split).await?;
        (plain_settings(storage, folder).await?, vec![source])
    };
    let mut vocabulary = settings.vocabulary().map_err(about_yaml)?;
    let pose = settings.pose()?;

    let (mut pictures, mut left_out) = (Vec::new(), LeftOut::default());
    for source in &sources {
        pictures.extend(layout::pictures_of(storage, source, folder, &mut left_out).await?);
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

    let read = async |picture: &PathBuf| {
        let Some(file) = read_rows(storage, picture).await else { return Ok(None) };
        Ok(Some(file.and_then(|file| {
            rows::parse(&file.bytes, &vocabulary.categories, pose)
                .map_err(|error| Flaw::of(&file.path, error))
        })))
    };
    let sheets = open_each(pictures.iter().collect(), read).await?;
    let found = sheets.iter().any(Option::is_some);
    let (mut entries, mut flaws, mut classes) = (Vec::with_capacity(pictures.len()), Vec::new(), 0);
    for (image_id, (picture, sheet)) in (0..).zip(pictures.iter().zip(sheets)) {
        let is_spoiled = matches!(sheet, Some(Err(_)));
        let instances = sheet.and_then(|sheet| sheet.map_err(|flaw| flaws.push(flaw)).ok());
        let instances = instances.unwrap_or_default();
        classes = instances.iter().map(|instance| instance.class + 1).fold(classes, u32::max);
        let labels = Some(Arc::new(Labels { image_id, units: Units::Shares, instances }));
        entries.push(Entry {
            labels,
            is_spoiled,
            ..Entry::new(picture.strip_prefix(root).unwrap_or(picture), 0)
        });
    }
    if vocabulary.categories.is_empty() {
        vocabulary.categories = numbered(classes.into());
    }
    let mut notes = left_out.notes();
    notes.extend((!found).then(|| {
        format!("no image has a label file, such as {}, so all are background", example.display())
    }));
    Ok(Dataset { notes, flaws, ..Dataset::new(root, entries, vocabulary) })
}

async fn plain_settings(storage: &dyn Storage, folder: &Path) -> Result<Settings> {
    let mut settings = Settings::default();
    if let Some(file) = layout::names_file(storage, folder).await {
        let file = read_at_most(storage, file, MOST_SHEET_BYTES).await?;
        let text = text_of(&file.bytes).map_err(|error| error.about(file.path.display()))?;
        let names = (0..).zip(lines(&text).map(|(_, name)| name.to_owned()));
        settings.names = Some(Texts(names.collect()));
    }
    Ok(settings)
}

/// `None` for a background picture.
async fn read_rows(storage: &dyn Storage, picture: &Path) -> Option<Result<File, Flaw>> {
    for path in layout::label_files(picture) {
        match storage.read_lent(&path, MOST_SHEET_BYTES).await {
            Ok(bytes) => return Some(Ok(File { path, bytes })),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(cause) => {
                let error = unreadable(&path, &cause, MOST_SHEET_BYTES);
                return Some(Err(Flaw::new(path, error)));
            }
        }
    }
    None
}
