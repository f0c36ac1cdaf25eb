//! A COCO file to a data set.

use super::json::{Annotation, Document, Image, Segmentation};
use super::keypoints::Skeleton;
use super::rle;
use crate::annotation::{Bounds, Category, Instance, Keypoint, Outline, Vocabulary};
use crate::error::{Error, Result, fail};
use crate::io::dataset::{Flaw, exists, has_suffix, is_folder, read_file, visible};
use crate::io::labels::{check_pixels, keypoint, text_of};
use crate::io::{Dataset, Entry, Labels, Storage, Units, bridges};
use crate::lenient::Real;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Without `file`, the label file is `root` itself, or is looked for in it.
pub async fn open(storage: &dyn Storage, root: &Path, file: Option<&Path>) -> Result<Dataset> {
    let is_labels = has_suffix(root, &["json"]) && !is_folder(storage, root).await;
    let path = match file {
        Some(file) => file.to_owned(),
        None if is_labels => root.to_owned(),
        None => find_labels(storage, root).await?,
    };
    let root = if is_labels { data_set_of(root) } else { root };
    let bytes = read_file(storage, path.clone()).await?.bytes;
    let document = text_of(&bytes).and_then(|text| {
        Document::parse(&text)
            .map_err(|cause| Error::failed(format!("{cause}; it should be a COCO label file")))
    });
    drop(bytes);
    let (entries, vocabulary, mistakes) =
        document.and_then(convert).map_err(|error| error.about(path.display()))?;
    let flaw = |(entry, error): Mistake| Flaw {
        sample: entry.map(|entry| entries[entry].source()),
        ..Flaw::of(&path, error)
    };
    let flaws = mistakes.into_iter().map(flaw).collect();
    let root = find_pictures(storage, root, &path, &entries).await;
    Ok(Dataset { flaws, ..Dataset::new(&root, entries, vocabulary) })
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
            root.display()
        ),
        [first, second, ..] => fail!(
            "the folder {} has several label files, such as {} and {}; give the path of one as \
             `file_root` or `annotations_file`",
            root.display(),
            first.display(),
            second.display()
        ),
    }
}

/// COCO's own download keeps the pictures of `instances_val2017.json` in `val2017`.
async fn find_pictures(
    storage: &dyn Storage,
    root: &Path,
    labels: &Path,
    entries: &[Entry],
) -> PathBuf {
    let stem = labels.file_stem().unwrap_or_default().to_string_lossy();
    let split = stem.rsplit('_').next().unwrap_or_default();
    let images = root.join("images");
    let beside = labels.parent().unwrap_or(root).to_owned();
    let folders = [
        root.to_owned(),
        images.clone(),
        root.join(split),
        images.join(split),
        root.join("data"),
        beside,
    ];
    // More than one is tried, so that a missing picture is reported in the right folder.
    for entry in entries.iter().take(8) {
        for folder in &folders {
            if exists(storage, &folder.join(&entry.path)).await {
                return folder.clone();
            }
        }
    }
    root.to_owned()
}

/// The entry that a bad annotation spoils, if it names one, and what is wrong.
type Mistake = (Option<usize>, Error);

fn convert(document: Document) -> Result<(Vec<Entry>, Vocabulary, Vec<Mistake>)> {
    let Document { mut images, annotations, mut categories } = document;
    if images.is_empty() {
        fail!("`images` is empty; list the pictures there");
    }
    categories.sort_by_key(|category| category.id.0);
    if let Some(pair) = categories.windows(2).find(|pair| pair[0].id.0 == pair[1].id.0) {
        fail!("two categories have the id {}; give each its own", pair[0].id.0);
    }
    images.sort_by(|a, b| Path::new(&a.file_name).cmp(Path::new(&b.file_name)));
    let mut places = HashMap::with_capacity(images.len());
    for (place, image) in images.iter().enumerate() {
        if places.insert(image.id.0, place).is_some() {
            fail!("two images have the id {}; give each its own", image.id.0);
        }
    }

    let skeleton = Skeleton::new(&categories, &annotations)?;
    let (mut mistakes, mut spoiled) = (Vec::new(), HashSet::new());
    let mut instances = vec![Vec::new(); images.len()];
    for (position, annotation) in annotations.into_iter().enumerate() {
        let (image, category) = (annotation.image_id.0, annotation.category_id.0);
        let mut add = || {
            let Some(&place) = places.get(&image) else {
                fail!("no image has the id {image}; add it to `images`, or remove the annotation")
            };
            let Ok(class) = categories.binary_search_by_key(&category, |own| own.id.0) else {
                fail!("no category has the id {category}; add it to `categories`")
            };
            instances[place].push(instance(&annotation, class, &images[place], &skeleton)?);
            Ok(())
        };
        let Err(error) = add() else { continue };
        spoiled.insert(image);
        let error = match annotation.id {
            Some(id) => error.about(format_args!("annotation {}", id.0)),
            None => error.about(format_args!("`annotations[{position}]`")),
        };
        mistakes.push((places.get(&image).copied(), error));
    }

    let entry = |(image, instances): (&Image, Vec<Instance>)| {
        let labels = Labels { image_id: image.id.0, units: Units::Pixels(size(image)), instances };
        let path = PathBuf::from(image.file_name.replace('\\', "/"));
        let is_spoiled = spoiled.contains(&image.id.0);
        Entry { labels: Some(Arc::new(labels)), is_spoiled, ..Entry::new(path, 0) }
    };
    let category = |own: super::json::Category| Category {
        id: own.id.0,
        name: own.name.unwrap_or_else(|| own.id.0.to_string()),
    };
    let vocabulary = Vocabulary {
        categories: categories.into_iter().map(category).collect(),
        keypoints: skeleton.names,
        mirrored_keypoints: skeleton.mirrored,
    };
    Ok((images.iter().zip(instances).map(entry).collect(), vocabulary, mistakes))
}

/// Some tools write 0 for a size that they don't know.
fn size(image: &Image) -> Option<[usize; 2]> {
    let side = |side: i64| usize::try_from(side).ok().filter(|&side| side > 0);
    Some([side(image.height?.0)?, side(image.width?.0)?])
}

fn instance(
    annotation: &Annotation,
    class: usize,
    image: &Image,
    skeleton: &Skeleton,
) -> Result<Instance> {
    let own = match &annotation.segmentation {
        Some(Segmentation::Polygons(polygons)) => outline(polygons)?,
        Some(Segmentation::Runs(runs)) => rle::decode(runs, size(image))?,
        None => Outline::default(),
    };
    let is_outlined = own.area() > 0.0;
    let outline = match annotation.bbox.as_deref() {
        _ if is_outlined => own,
        Some(&[Real(x), Real(y), Real(width), Real(height)]) => {
            check_pixels([x, y, width, height])?;
            if width < 0.0 || height < 0.0 {
                fail!("its `bbox` has a negative size; write x, y, width and height");
            }
            Outline::of_box(Bounds { min: [x, y], max: [x + width, y + height] })
        }
        _ => fail!("it needs a `segmentation`, or a `bbox` of x, y, width and height"),
    };
    Ok(Instance {
        is_crowd: annotation.iscrowd.is_some_and(|flag| flag.0 != 0),
        keypoints: keypoints(annotation.keypoints.as_deref().unwrap_or_default(), class, skeleton)?,
        ..Instance::new(class as u32, outline, is_outlined)
    })
}

fn outline(polygons: &[Box<[Real]>]) -> Result<Outline> {
    let mut rings = Vec::with_capacity(polygons.len());
    for values in polygons {
        let (points, []) = values.as_chunks::<2>() else {
            fail!("a polygon has {} numbers; write an x and a y for each corner", values.len());
        };
        check_pixels(values.iter().map(|value| value.0))?;
        let polygon = points.iter().map(|point| point.map(|value| value.0)).collect();
        rings.extend(bridges::parted(polygon).rings);
    }
    Ok(Outline { rings })
}

fn keypoints(values: &[Real], class: usize, skeleton: &Skeleton) -> Result<Vec<Keypoint>> {
    let places = &skeleton.places[class];
    if !values.is_empty() && values.len() != 3 * places.len() {
        fail!(
            "`keypoints` has {} numbers; write x, y and visibility for each of its category's {}",
            values.len(),
            places.len()
        );
    }
    let mut keypoints = vec![Keypoint::default(); skeleton.names.len()];
    for (&[Real(x), Real(y), Real(flag)], &place) in values.as_chunks().0.iter().zip(places) {
        keypoints[place] = keypoint([x, y], flag)?;
    }
    Ok(keypoints)
}
