//! Pascal VOC's label files: one XML file for each image.

mod xml;

pub use xml::Rules;

use super::files::{
    IMAGE_SUFFIXES, files_under, images_under, is_folder, read_at_most, read_file, visible,
};
use super::labels::{Field, FieldError, LabelError, MAX_LABEL_FILE_BYTES, lines, nfc_path};
use super::parallel_open::read_each_in_parallel;
use super::splits::training_split;
use super::watched::WatchedFile;
use super::{Dataset, Entry, Labels, Storage, Units};
use crate::text::text_of;
use indexmap::IndexSet;
use pasteup_ir::annotation::{Category, Instance, Vocabulary};
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::escape::Escape;
use pasteup_ir::file::has_suffix;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use xml::LabelFile;

const LABELS: &str = "Annotations";

/// Each label file's full path and contents, keyed by its path in the label folder without `.xml`.
type LabelFiles = BTreeMap<PathBuf, (PathBuf, LabelFile)>;

/// Opens a VOC data set. `image_set` lists the samples to keep. The classes are those of all files,
/// so that all image sets number them alike.
pub async fn open(
    storage: &dyn Storage,
    root: &Path,
    image_set: Option<&Path>,
    rules: Rules,
) -> Result<Dataset> {
    let [label_root, image_root] = folders(storage, root).await?;
    let mut sheets = read_all(storage, &label_root, rules).await?;
    if sheets.is_empty() {
        fail!(
            "the folder {} has no .xml files; point `file_root` at the one with `Annotations`",
            label_root.escaped()
        );
    }
    if image_set.is_none() && label_root == image_root {
        refuse_splits(&label_root, &sheets)?;
    }
    let (names, images) = (names(&sheets), images_under(storage, &image_root).await?);
    let mut partners = partners(&sheets, &images);
    let (mut label_errors, mut field_errors) = (Vec::new(), Vec::new());
    if let Some(list) = image_set {
        let bytes = read_file(storage, list.to_owned()).await?.bytes;
        let listed = listed(&bytes, &sheets).map_err(|error| error.in_file(list))?;
        let others = sheets.extract_if(.., |stem, _| !listed.contains(stem));
        let with_errors =
            others.filter_map(|(_, (file, sheet))| Some(LabelError::new(file, sheet.error?)));
        field_errors.extend(with_errors.map(FieldError::of_unused_file));
    }

    let with_parts = sheets.values().filter(|(_, sheet)| sheet.has_parts).count();
    let mut entries = Vec::with_capacity(sheets.len());
    for (image_id, (stem, (file, sheet))) in (0..).zip(sheets) {
        let LabelFile { size, objects, error, outline_error, source, .. } = sheet;
        let is_invalid = error.is_some();
        label_errors.extend(error.map(|error| LabelError::new(file.clone(), error)));
        let Some(image) = partners.remove(&stem) else {
            let folder = image_root.escaped();
            let cause = format!("{folder} has no image of that name; add it, or remove the file");
            label_errors.extend((!is_invalid).then(|| LabelError::of(&file, Error::failed(cause))));
            continue;
        };
        let deferred = |error| {
            FieldError::of_sample(Field::Outlines, entries.len(), LabelError::of(&file, error))
        };
        field_errors.extend(outline_error.map(deferred));
        let numbered = |(name, object): (String, Instance)| Instance {
            class: names.get_index_of(&name).unwrap_or(0) as u32,
            ..object
        };
        let instances = objects.into_iter().map(numbered).collect();
        let labels = Some(Arc::new(Labels { image_id, units: Units::Pixels(size), instances }));
        entries.push(Entry { labels, labels_from: source, is_invalid, ..Entry::new(image, 0) });
    }
    if let Some(first) = label_errors.first().filter(|_| entries.is_empty()) {
        return Err(first.error.clone());
    }
    let unlabelled = images.len().saturating_sub(entries.len());
    let mut notes = Vec::from_iter((image_set.is_none() && unlabelled > 0).then(|| {
        let folder = image_root.escaped();
        format!("{unlabelled} of the images in {folder} have no .xml file, and are left out")
    }));
    notes.extend((with_parts > 0).then(|| {
        format!("{with_parts} of the files give objects a <part>, which is not read as an object")
    }));
    let dataset = Dataset::new(&image_root, entries, Vocabulary::of_classes(names));
    Ok(Dataset { notes, label_errors, field_errors, ..dataset })
}

/// The classes that [`open`] finds in another split.
pub async fn classes_in(storage: &dyn Storage, root: &Path) -> Result<Vec<Category>> {
    let [label_root, _] = folders(storage, root).await?;
    let sheets = read_all(storage, &label_root, Rules::default()).await?;
    Ok(Vocabulary::of_classes(names(&sheets)).categories)
}

/// Refuses a folder of splits, as reading it whole would train on its validation images.
fn refuse_splits(root: &Path, sheets: &LabelFiles) -> Result<()> {
    let folders =
        BTreeSet::from_iter(sheets.keys().filter_map(|stem| stem.parent()?.iter().next()));
    match training_split(&Vec::from_iter(folders)) {
        Some(training) => fail!(
            "the folders in {} are a data set's splits; point `file_root` at one of them, such as \
             {}, or list the samples in `image_set`",
            root.escaped(),
            root.join(training).escaped()
        ),
        None => Ok(()),
    }
}

/// The label folder and the image folder.
async fn folders(storage: &dyn Storage, root: &Path) -> Result<[PathBuf; 2]> {
    let root = find_year(storage, root).await?;
    let inside = visible(storage, &root).await?;
    let folder = |names: &[&str]| {
        let is_named = |name: &&str| {
            inside.iter().find(|item| item.is_folder && item.name.eq_ignore_ascii_case(name))
        };
        names.iter().find_map(is_named).map_or(root.clone(), |item| root.join(&item.name))
    };
    Ok([folder(&[LABELS]), folder(&["JPEGImages", "images"])])
}

/// `VOCdevkit` holds a data set for each year, and stands for its only one.
async fn find_year(storage: &dyn Storage, root: &Path) -> Result<PathBuf> {
    let mut years = Vec::new();
    if !is_folder(storage, &root.join(LABELS)).await {
        for item in visible(storage, root).await?.into_iter().filter(|item| item.is_folder) {
            let year = root.join(item.name);
            if is_folder(storage, &year.join(LABELS)).await {
                years.push(year);
            }
        }
    }
    if let [first, second, ..] = &years[..] {
        fail!(
            "there are several data sets, such as {} and {}; point `file_root` at one",
            first.escaped(),
            second.escaped()
        );
    }
    Ok(years.pop().unwrap_or_else(|| root.to_owned()))
}

async fn read_all(storage: &dyn Storage, folder: &Path, rules: Rules) -> Result<LabelFiles> {
    let mut files = files_under(storage, folder, Path::new("")).await?;
    files.retain(|file| has_suffix(file, &["xml"]));
    let read = async |file: PathBuf| {
        let path = folder.join(&file);
        let source = WatchedFile::new(storage, &path).await;
        let sheet = match read_at_most(storage, path.clone(), MAX_LABEL_FILE_BYTES).await {
            Ok(read) => {
                let sheet = xml::parse(&read.bytes, rules);
                LabelFile { error: sheet.error.map(|error| error.in_file(&path)), ..sheet }
            }
            Err(error) => LabelFile::failed(error),
        };
        Ok((file.with_extension(""), (path, LabelFile { source, ..sheet })))
    };
    Ok(read_each_in_parallel(files, read).await?.into_iter().collect())
}

/// The class names in all label files, sorted.
fn names(sheets: &LabelFiles) -> IndexSet<String> {
    let names: BTreeSet<&String> = sheets.values().flat_map(|(_, sheet)| &sheet.names).collect();
    names.into_iter().cloned().collect()
}

/// Maps each label file's stem to its image.
fn partners<'a>(sheets: &LabelFiles, images: &'a [PathBuf]) -> HashMap<PathBuf, &'a Path> {
    let mut by_stem = HashMap::<PathBuf, Vec<&Path>>::new();
    for image in images {
        // Some tools call the labels of `a.jpg` `a.jpg.xml`.
        for stem in [image.with_extension(""), image.clone()] {
            by_stem.entry(nfc_path(&stem)).or_default().push(image);
        }
    }
    let partner = |(stem, (_, sheet)): (&PathBuf, &(PathBuf, LabelFile))| {
        // The XML's `<filename>` is often stale, so it is only a fallback, and never takes another
        // file's image.
        let stated = sheet.file_name.as_ref().map(|name| stem.with_file_name(name));
        let free = stated
            .as_ref()
            .map(|own| own.with_extension(""))
            .filter(|own| !sheets.contains_key(own));
        let alike = by_stem.get(&nfc_path(stem)).or_else(|| by_stem.get(&nfc_path(&free?)))?;
        let image = alike.iter().find(|&&image| Some(image) == stated.as_deref());
        Some((stem.clone(), *image.or(alike.last())?))
    };
    sheets.iter().filter_map(partner).collect()
}

/// Parses an image set into label file stems. A class's list, such as `cat_train.txt`, ends each
/// line in a flag, and VoTT's names have suffixes; both are ignored.
fn listed(bytes: &[u8], sheets: &LabelFiles) -> Result<BTreeSet<PathBuf>> {
    let by_name: HashMap<PathBuf, &PathBuf> =
        sheets.keys().map(|stem| (nfc_path(stem), stem)).collect();
    let mut stems = BTreeSet::new();
    for (number, line) in lines(&text_of(bytes)?) {
        let unflagged =
            line.rsplit_once(char::is_whitespace).filter(|(_, flag)| flag.parse::<i32>().is_ok());
        let name = unflagged.map_or(line, |(name, _)| name.trim_end());
        let stems_of = |name: &str| {
            let name = nfc_path(name.replace('\\', "/").as_ref());
            let has_known_suffix = has_suffix(&name, IMAGE_SUFFIXES) || has_suffix(&name, &["xml"]);
            let bare = has_known_suffix.then(|| name.with_extension(""));
            [name].into_iter().chain(bare)
        };
        let known = [line, name].into_iter().flat_map(stems_of).find_map(|own| by_name.get(&own));
        let Some(&stem) = known else {
            fail!(
                "line {number}: there is no {}.xml; write one sample's name a line",
                name.escaped()
            );
        };
        stems.insert(stem.clone());
    }
    if stems.is_empty() {
        fail!("the list is empty; write one sample's name a line");
    }
    Ok(stems)
}
