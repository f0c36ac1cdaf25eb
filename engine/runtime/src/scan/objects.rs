//! Finds objects that a run would silently drop, clip or count twice.

use super::sample::ScanWarning;
use pasteup_data::Labels;
use pasteup_ir::annotation::{Bounds, Instance, Vocabulary};
use pasteup_ir::error::Result;
use pasteup_ir::tensor::Extent;
use std::collections::HashMap;

/// Labelling tools may overshoot an edge by this many pixels, or by `SLACK_FRACTION` of a side if
/// more.
const SLACK_PIXELS: f32 = 2.0;
const SLACK_FRACTION: f32 = 0.01;

/// The warnings about a sample's objects, which messages number from 1 in label file order.
pub fn warnings(
    labels: &Labels,
    vocabulary: &Vocabulary,
    size: Extent,
) -> Result<Vec<ScanWarning>> {
    let to_pixels = labels.to_pixels(size.height, size.width)?;
    let frame = Bounds::of_size(size.height, size.width);
    let (mut warnings, mut seen) = (Vec::new(), HashMap::new());
    for (number, instance) in (1usize..).zip(&labels.instances) {
        let outline = instance.outline.placed(&to_pixels);
        let bounds = outline.bounds();
        let corners = [bounds.min, bounds.max].map(|corner| corner.map(f32::to_bits));
        let first =
            *seen.entry((instance.class, corners, outline.area().to_bits())).or_insert(number);
        let is_lost = |at: usize| {
            let keypoint = instance.keypoints[at];
            let point = to_pixels.apply(keypoint.point);
            keypoint.visibility == 2 && !point.is_some_and(|point| widened(frame).holds(point))
        };
        let warning = if outline.area() <= 0.0 {
            "has no area, so it is dropped; fix or remove it".to_owned()
        } else if !bounds.overlaps(frame) {
            format!(
                "lies outside the {}×{} image, so it is dropped; fix it",
                size.height, size.width
            )
        } else if ![bounds.min, bounds.max].into_iter().all(|corner| widened(frame).holds(corner)) {
            format!(
                "reaches outside the {}×{} image, so it is cut; check that the labels are this image's",
                size.height, size.width
            )
        } else if bounds.width().max(bounds.height()) < 1.0 {
            "is smaller than a pixel; check the units of its numbers".to_owned()
        } else if first != number {
            format!("repeats object {first}; remove one")
        } else if let Some(at) = (0..instance.keypoints.len()).find(|&at| is_lost(at)) {
            let name = vocabulary.keypoints.get(at).map_or("", String::as_str);
            format!(
                "has its visible keypoint {name:?} outside the image, so that is dropped; fix it"
            )
        } else {
            continue;
        };
        let cause =
            format!("object {number}, {}, {warning}", described(instance, bounds, vocabulary));
        warnings.push(ScanWarning { cause, object: Some(number - 1) });
    }
    Ok(warnings)
}

fn widened(Bounds { max, .. }: Bounds) -> Bounds {
    let slack = max.map(|side| SLACK_PIXELS.max(side * SLACK_FRACTION));
    Bounds { min: slack.map(|slack| -slack), max: [max[0] + slack[0], max[1] + slack[1]] }
}

fn described(instance: &Instance, Bounds { min, max }: Bounds, vocabulary: &Vocabulary) -> String {
    let class = vocabulary.categories.get(instance.class as usize).map_or("", |class| &class.name);
    let [x0, y0, x1, y1] = [min[0], min[1], max[0], max[1]].map(|at| (at * 100.0).round() / 100.0);
    format!("{class:?} at [{x0}, {y0}, {x1}, {y1}]")
}
