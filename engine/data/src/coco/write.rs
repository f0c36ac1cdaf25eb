//! Writes annotations as a COCO file.

use super::rle;
use crate::labels::mirror_pairs_by_name;
use pasteup_ir::annotation::{Instance, Point, Vocabulary, bridges};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape;
use serde::Serialize;

/// How an export starts. pycocotools needs an `info` to load results.
pub const SIGNATURE: &str = r#"{"info":{"description":"Written by pasteup"}"#;

/// A COCO file being built. Images and annotations are numbered from 1, because COCO's evaluation
/// takes the id 0 for no match.
#[derive(Default)]
pub struct Export {
    /// Kept as JSON text, so that a resumed run can restore them exactly.
    images: Vec<String>,
    annotations: Vec<String>,
}

fn json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::failed(cause.to_string()))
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
    /// Adds an image and its instances. Returns a journal line, from which [`Self::restore`] adds
    /// them again.
    pub fn add(
        &mut self,
        file_name: String,
        [height, width]: [usize; 2],
        instances: &[Instance],
        vocabulary: &Vocabulary,
    ) -> Result<String> {
        let image_id = self.images.len() + 1;
        let mut line = json(&Image { id: image_id, file_name, height, width })?;
        for (id, instance) in (self.annotations.len() + 1..).zip(instances) {
            let (bounds, keypoints) = (instance.outline.bounds(), &instance.keypoints);
            let category = vocabulary.categories.get(instance.class as usize);
            let numbers = keypoints.iter().flat_map(|keypoint| {
                let [x, y] = keypoint.point.map(Number::Position);
                [x, y, Number::Flag(keypoint.visibility)]
            });
            let placed = keypoints.iter().filter(|keypoint| keypoint.visibility > 0).count();
            line += "\t";
            line += &json(&Annotation {
                id,
                image_id,
                category_id: category.map_or(-1, |category| category.id),
                iscrowd: instance.is_crowd.into(),
                bbox: [bounds.min[0], bounds.min[1], bounds.width(), bounds.height()],
                area: instance.shape().area(),
                segmentation: segmentation(instance, height, width),
                keypoints: numbers.collect(),
                num_keypoints: (!keypoints.is_empty()).then_some(placed),
            })?;
        }
        self.restore(&line);
        Ok(line)
    }

    pub fn restore(&mut self, line: &str) {
        let mut parts = line.split('\t').map(String::from);
        self.images.extend(parts.next());
        self.annotations.extend(parts);
    }

    pub fn to_json(&self, vocabulary: &Vocabulary) -> Result<Vec<u8>> {
        let Vocabulary { categories, keypoints, mirrored_keypoints: mirror_pairs } = vocabulary;
        let flip_idx = Some(&mirror_pairs[..]).filter(|mirror_pairs| {
            !mirror_pairs.is_empty()
                && mirror_pairs_by_name(keypoints).as_deref() != Some(mirror_pairs)
        });
        let categories = categories.iter().map(|own| Category {
            id: own.id,
            name: &own.name,
            keypoints,
            flip_idx,
        });
        let categories = escape::json(json(&Vec::from_iter(categories))?);
        let [images, annotations] = [&self.images, &self.annotations].map(|all| all.join(","));
        let text = format!(
            r#"{SIGNATURE},"images":[{images}],"annotations":[{annotations}],"categories":{categories}}}"#
        );
        Ok(text.into_bytes())
    }
}

fn segmentation(instance: &Instance, height: usize, width: usize) -> Segmentation {
    let outline = instance.shape();
    if !instance.is_outlined {
        Segmentation::Polygons(Vec::new())
    } else if instance.is_crowd {
        Segmentation::Runs { size: [height, width], counts: rle::encode(outline, height, width) }
    } else if outline.has_holes() {
        // A run-length mask would round the box to whole pixels, and many loaders take those only
        // from crowds.
        Segmentation::Polygons(vec![bridges::joined(outline).concat()])
    } else {
        Segmentation::Polygons(outline.outer_rings().map(<[Point]>::concat).collect())
    }
}
