//! Writes annotations as YOLO's files.

use super::rows::SLACK;
use pasteup_ir::annotation::{Annotations, Bounds, Instance, Outline, Point, Vocabulary, bridges};
use pasteup_ir::escape;
use serde_json::Value;

/// How an export's `data.yaml` starts.
pub const SIGNATURE: &str = "# Written by pasteup";

/// Ultralytics needs the `val` key, but an export has only training images.
const NO_VAL: &str = "val: # Name a folder of images that the export was not made from.";

/// The `data.yaml` of a data set with its images in `images` and its label files in `labels`.
pub fn data_yaml(vocabulary: &Vocabulary) -> String {
    let Vocabulary { categories, keypoints, mirrored_keypoints } = vocabulary;
    let mut lines: Vec<String> = [SIGNATURE, "train: images", NO_VAL].map(Into::into).into();
    lines.push(if categories.is_empty() { "names: {}" } else { "names:" }.into());
    for (class, category) in categories.iter().enumerate() {
        lines.push(format!("  {class}: {}", yaml(category.name.as_str())));
    }
    if !keypoints.is_empty() {
        lines.push(format!("kpt_shape: [{}, 3]", keypoints.len()));
        if !mirrored_keypoints.is_empty() {
            lines.push(format!("flip_idx: {mirrored_keypoints:?}"));
        }
        lines.push("kpt_names:".into());
        let names = yaml(keypoints.as_slice());
        lines.extend((0..categories.len()).map(|class| format!("  {class}: {names}")));
    }
    lines.join("\n") + "\n"
}

fn yaml(names: impl Into<Value>) -> String {
    escape::json(names.into())
}

/// One image's label file. YOLO has no crowds, so they are left out.
pub fn rows(annotations: &Annotations, [height, width]: [usize; 2]) -> String {
    let instances = annotations.instances.iter().filter(|instance| !instance.is_crowd);
    // Ultralytics takes all of a file's rows for polygons if one is.
    let as_polygons = instances.clone().any(|instance| instance.is_outlined);
    let fractions = |[x, y]: Point| format!(" {} {}", x / width as f32, y / height as f32);
    let mut text = String::new();
    for instance @ Instance { class, outline, keypoints, .. } in instances {
        text += &class.to_string();
        if annotations.has_oriented_boxes {
            let frame = Bounds::of_size(height, width);
            text.extend(oriented_box(instance, frame).into_iter().map(fractions));
        } else if as_polygons && keypoints.is_empty() {
            text.extend(bridges::joined(instance.shape()).into_iter().map(fractions));
        } else {
            let bounds @ Bounds { min, max } = outline.bounds();
            text += &fractions([0, 1].map(|axis| min[axis].midpoint(max[axis])));
            text += &fractions([bounds.width(), bounds.height()]);
            text.extend(
                keypoints.iter().map(|own| format!("{} {}", fractions(own.point), own.visibility)),
            );
        }
        text.push('\n');
    }
    text
}

/// An instance's oriented box as four corners, which may lie outside the image. If Ultralytics or
/// YoloReader would refuse them as too far out, it is clipped to the image, as a polygon with the
/// same oriented box.
fn oriented_box(instance: &Instance, frame: Bounds) -> Vec<Point> {
    let corners = instance.shape().oriented_box().corners();
    let Bounds { min, max } = Bounds::of_points(&corners);
    let fits = |axis: usize| {
        let [low, high] = [min[axis], max[axis]].map(|end| end / frame.max[axis]);
        low > -SLACK
            && high < 1.0 + SLACK
            && high - low <= 1.0
            && (0.0..=2.0).contains(&(low + high))
    };
    if fits(0) && fits(1) {
        return corners.into();
    }
    bridges::joined(&Outline::of_polygons([corners.into()]).clipped(frame))
}
