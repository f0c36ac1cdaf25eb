//! Pascal VOC's label files: one XML file for each picture.

use super::dataset::{
    Flaw, files_under, has_suffix, images_under, is_folder, read_at_most, read_file, visible,
};
use super::labels::{MOST_SHEET_BYTES, check_pixels, lines, number_in, text_of};
use super::many::open_each;
use super::{Dataset, Entry, Labels, Storage, Units};
use crate::annotation::{Bounds, Instance, Outline, Vocabulary};
use crate::error::{Error, Result, fail};
use indexmap::IndexSet;
use roxmltree::{Document, Node};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const LABELS: &str = "Annotations";

/// What one file says.
#[derive(Default)]
struct Sheet {
    file_name: Option<String>,
    size: Option<[usize; 2]>,
    /// Each with the name of its class, which has no number yet.
    objects: Vec<(String, Instance)>,
    /// Also those of bad objects, so that mending them renumbers no class.
    names: Vec<String>,
    mistake: Option<Error>,
}

/// `image_set` lists the samples to keep. The classes are those of all files, so that sets agree.
pub async fn open(
    storage: &dyn Storage,
    root: &Path,
    image_set: Option<&Path>,
    difficult_as_crowd: bool,
) -> Result<Dataset> {
    let root = &find_year(storage, root).await?;
    let inside = visible(storage, root).await?;
    let folder = |names: &[&str]| {
        let is_named = |name: &&str| {
            inside.iter().find(|item| item.is_folder && item.name.eq_ignore_ascii_case(name))
        };
        names.iter().find_map(is_named).map_or(root.to_owned(), |item| root.join(&item.name))
    };
    let (label_root, picture_root) = (folder(&[LABELS]), folder(&["JPEGImages", "images"]));

    let mut files = files_under(storage, &label_root, Path::new("")).await?;
    files.retain(|file| has_suffix(file, &["xml"]));
    let read = async |file: PathBuf| {
        let path = label_root.join(&file);
        let about_file = |error: Error| error.about(path.display());
        let sheet = read_at_most(storage, path.clone(), MOST_SHEET_BYTES).await.and_then(|read| {
            let sheet = parse(&read.bytes, difficult_as_crowd).map_err(about_file)?;
            Ok(Sheet { mistake: sheet.mistake.map(about_file), ..sheet })
        });
        Ok((file.with_extension(""), path, sheet))
    };
    let (mut sheets, mut names, mut flaws) = (BTreeMap::new(), IndexSet::new(), Vec::new());
    for (stem, file, sheet) in open_each(files, read).await? {
        let mut sheet =
            sheet.unwrap_or_else(|error| Sheet { mistake: Some(error), ..Sheet::default() });
        flaws.extend(sheet.mistake.clone().map(|error| Flaw::new(file.clone(), error)));
        names.extend(std::mem::take(&mut sheet.names));
        sheets.insert(stem, (file, sheet));
    }
    if sheets.is_empty() {
        fail!(
            "the folder {} has no .xml files; point `file_root` at the one with `Annotations`",
            label_root.display()
        );
    }
    if let Some(list) = image_set {
        let bytes = read_file(storage, list.to_owned()).await?.bytes;
        let listed = listed(&bytes, |stem| sheets.contains_key(stem));
        let listed = listed.map_err(|error| error.about(list.display()))?;
        sheets.retain(|stem, _| listed.contains(stem));
    }

    let pictures = images_under(storage, &picture_root).await?;
    let mut by_stem = BTreeMap::<PathBuf, Vec<&PathBuf>>::new();
    for picture in &pictures {
        by_stem.entry(picture.with_extension("")).or_default().push(picture);
    }
    names.sort();
    let mut entries = Vec::with_capacity(sheets.len());
    for (image_id, (stem, (file, Sheet { file_name, size, objects, mistake, .. }))) in
        (0..).zip(sheets)
    {
        let is_spoiled = mistake.is_some();
        // The name inside is often stale, so it comes second.
        let stated = file_name.map(|name| stem.with_file_name(name));
        let alike =
            by_stem.get(&stem).or_else(|| by_stem.get(&stated.as_ref()?.with_extension("")));
        let picture = alike.and_then(|alike| {
            alike.iter().find(|&&picture| Some(picture) == stated.as_ref()).or(alike.last())
        });
        let Some(picture) = picture else {
            let folder = picture_root.display();
            let cause = format!("{folder} has no image of that name; add it, or remove the file");
            flaws.extend((!is_spoiled).then(|| Flaw::of(&file, Error::failed(cause))));
            continue;
        };
        let numbered = |(name, object): (String, Instance)| Instance {
            class: names.get_index_of(&name).unwrap_or(0) as u32,
            ..object
        };
        let instances = objects.into_iter().map(numbered).collect();
        let labels = Some(Arc::new(Labels { image_id, units: Units::Pixels(size), instances }));
        entries.push(Entry { labels, is_spoiled, ..Entry::new(picture.as_path(), 0) });
    }
    if let Some(first) = flaws.first().filter(|_| entries.is_empty()) {
        return Err(first.error.clone());
    }
    let unlabelled = pictures.len().saturating_sub(entries.len());
    let notes = Vec::from_iter((image_set.is_none() && unlabelled > 0).then(|| {
        format!(
            "{unlabelled} of the images in {} have no .xml file, and are left out",
            picture_root.display()
        )
    }));
    Ok(Dataset {
        notes,
        flaws,
        ..Dataset::new(&picture_root, entries, Vocabulary::of_classes(names))
    })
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
            first.display(),
            second.display()
        );
    }
    Ok(years.pop().unwrap_or_else(|| root.to_owned()))
}

fn listed(bytes: &[u8], is_known: impl Fn(&Path) -> bool) -> Result<BTreeSet<PathBuf>> {
    let mut stems = BTreeSet::new();
    for (number, line) in lines(&text_of(bytes)?) {
        if !is_known(Path::new(line)) {
            fail!("line {number}: there is no {line}.xml; write one name a line, with no suffix");
        }
        stems.insert(line.into());
    }
    if stems.is_empty() {
        fail!("the list is empty; write one name a line, with no suffix");
    }
    Ok(stems)
}

fn parse(bytes: &[u8], difficult_as_crowd: bool) -> Result<Sheet> {
    let source = text_of(bytes)?;
    // XML forbids a blank line before its declaration.
    let declared = Some(source.trim_start()).filter(|source| source.starts_with("<?xml"));
    let document = Document::parse(declared.unwrap_or(&source))
        .map_err(|cause| Error::failed(format!("{cause}; it should be Pascal VOC XML")))?;
    let top = document.root_element();
    if !top.has_tag_name("annotation") {
        fail!("it has no <annotation>; it should be Pascal VOC XML");
    }
    let (mut objects, mut names, mut mistake) = (Vec::new(), Vec::new(), None);
    for object in top.children().filter(|node| node.has_tag_name("object")) {
        let about_line = |error: Error| {
            error.about(format_args!("line {}", document.text_pos_at(object.range().start).row))
        };
        names.extend(text(object, "name").map(String::from));
        let (name, outline) = match named_box(object) {
            Ok(named) => named,
            Err(error) => {
                mistake.get_or_insert_with(|| about_line(error));
                continue;
            }
        };
        let is_set = |flag: &str| flag.eq_ignore_ascii_case("true") || number_in(flag) == Some(1.0);
        let is_crowd = difficult_as_crowd && text(object, "difficult").is_some_and(is_set);
        objects.push((name.to_owned(), Instance { is_crowd, ..Instance::new(0, outline, false) }));
    }
    // Some tools write 0 for a size that they don't know.
    let side = |name| number(child(top, "size")?, name).ok().filter(|&side| side >= 1.0);
    let size =
        side("height").zip(side("width")).map(|(down, across)| [down as usize, across as usize]);
    let file_name = text(top, "filename").map(String::from);
    Ok(Sheet { file_name, size, objects, names, mistake })
}

fn named_box<'a>(object: Node<'a, '_>) -> Result<(&'a str, Outline)> {
    let (Some(name), Some(corners)) = (text(object, "name"), child(object, "bndbox")) else {
        fail!("an <object> needs a <name> and a <bndbox>");
    };
    let [left, top, right, bottom] = ["xmin", "ymin", "xmax", "ymax"].map(|at| number(corners, at));
    // VOC counts pixels from 1, and includes both ends.
    let bounds = Bounds { min: [left? - 1.0, top? - 1.0], max: [right?, bottom?] };
    if bounds.width() <= 0.0 || bounds.height() <= 0.0 {
        fail!("the box ends before it starts; swap its minimum and its maximum");
    }
    Ok((name, Outline::of_box(bounds)))
}

fn child<'a, 'text>(node: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    node.children().find(|child| child.has_tag_name(name))
}

fn text<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    Some(child(node, name)?.text()?.trim()).filter(|text| !text.is_empty())
}

fn number(node: Node<'_, '_>, name: &str) -> Result<f32> {
    let Some(value) = text(node, name).and_then(number_in) else {
        fail!("<{name}> should hold a number");
    };
    check_pixels([value])?;
    Ok(value)
}
