//! Annotations to a COCO file.

use super::keypoints::mirrored_by_name;
use super::rle;
use crate::annotation::{Instance, Point, Vocabulary};
use crate::error::{Error, Result};
use crate::io::bridges;
use serde::Serialize;

/// How an export starts.
pub const SIGNATURE: &str = r#"{"info":{"description":"Written by pasteup"}"#;

/// A label file in the making. Images and annotations are numbered from 1, because COCO's
/// evaluation takes the id 0 for no match.
#[derive(Default)]
pub struct Export {
    images: Vec<Image>,
    annotations: Vec<Annotation>,
}

#[derive(Serialize)]
struct Document<'a> {
    info: Info,
    images: &'a [Image],
    annotations: &'a [Annotation],
    categories: Vec<Category<'a>>,
}

/// pycocotools needs one to load results.
#[derive(Serialize)]
struct Info {
    description: &'static str,
}

#[derive(Serialize)]
struct Image {
    id: usize,
    file_name: String,
    height: usize,
    width: usize,
}

#[derive(Serialize)]
struct Annotation {
    id: usize,
    image_id: usize,
    category_id: i64,
    iscrowd: u8,
    bbox: [f32; 4],
    area: f32,
    segmentation: Segmentation,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    keypoints: Vec<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    num_keypoints: Option<usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Position(f32),
    Flag(u8),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Segmentation {
    Polygons(Vec<Vec<f32>>),
    Runs { size: [usize; 2], counts: Vec<usize> },
}

#[derive(Serialize)]
struct Category<'a> {
    id: i64,
    name: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    keypoints: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    flip_idx: Option<&'a [usize]>,
}

impl Export {
    pub fn add(
        &mut self,
        file_name: String,
        [height, width]: [usize; 2],
        instances: &[Instance],
        vocabulary: &Vocabulary,
    ) {
        let image_id = self.images.len() + 1;
        self.images.push(Image { id: image_id, file_name, height, width });
        for instance in instances {
            let (bounds, keypoints) = (instance.outline.bounds(), &instance.keypoints);
            let category = vocabulary.categories.get(instance.class as usize);
            let numbers = keypoints.iter().flat_map(|keypoint| {
                let [x, y] = keypoint.point.map(Number::Position);
                [x, y, Number::Flag(keypoint.visibility)]
            });
            let placed = keypoints.iter().filter(|keypoint| keypoint.visibility > 0).count();
            self.annotations.push(Annotation {
                id: self.annotations.len() + 1,
                image_id,
                category_id: category.map_or(-1, |category| category.id),
                iscrowd: instance.is_crowd.into(),
                bbox: [bounds.min[0], bounds.min[1], bounds.width(), bounds.height()],
                area: instance.outline.area(),
                segmentation: segmentation(instance, height, width),
                keypoints: numbers.collect(),
                num_keypoints: (!keypoints.is_empty()).then_some(placed),
            });
        }
    }

    pub fn to_json(&self, vocabulary: &Vocabulary) -> Result<Vec<u8>> {
        let Vocabulary { categories, keypoints, mirrored_keypoints: twins } = vocabulary;
        let flip_idx = (*twins != mirrored_by_name(keypoints)).then_some(&twins[..]);
        let categories = categories.iter().map(|own| Category {
            id: own.id,
            name: &own.name,
            keypoints,
            flip_idx,
        });
        let document = Document {
            info: Info { description: "Written by pasteup" },
            images: &self.images,
            annotations: &self.annotations,
            categories: categories.collect(),
        };
        serde_json::to_vec(&document).map_err(|cause| Error::failed(cause.to_string()))
    }
}

fn segmentation(instance: &Instance, height: usize, width: usize) -> Segmentation {
    let outline = &instance.outline;
    if !instance.is_outlined {
        Segmentation::Polygons(Vec::new())
    } else if instance.is_crowd {
        Segmentation::Runs { size: [height, width], counts: rle::encode(outline, height, width) }
    } else if outline.has_holes() {
        // Runs would move the box to whole pixels, and many loaders take them only from crowds.
        Segmentation::Polygons(vec![bridges::joined(outline).concat()])
    } else {
        Segmentation::Polygons(outline.outer_rings().map(<[Point]>::concat).collect())
    }
}
