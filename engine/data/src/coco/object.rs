//! Converts one COCO annotation to an instance.

use super::json::{Annotation, Numbers, Segmentation};
use super::keypoints::Skeleton;
use super::loose::Loose;
use super::rle;
use crate::labels::{Field, check_pixels, outlined, rotated_box};
use pasteup_ir::annotation::{Bounds, Instance, Keypoint, Outline, bridges};
use pasteup_ir::error::{Error, Result, fail};

/// Boxes that were fitted to a mask or a traced outline miss it by up to a pixel, by rounding.
const BOX_TOLERANCE: f32 = 1.5;

/// Converts an annotation on an image of `size`. Errors in optional fields go to `defer`.
pub fn instance(
    annotation: &Annotation,
    class: usize,
    size: Option<[usize; 2]>,
    skeleton: &Skeleton,
    has_exact_box: bool,
    mut defer: impl FnMut(Field, Error),
) -> Result<Instance> {
    let keypoints = skeleton.keypoints(&annotation.keypoints, class).unwrap_or_else(|error| {
        defer(Field::Keypoints, error);
        skeleton.unplaced()
    });
    let attributes = annotation.attributes.valid();
    let degrees = attributes.and_then(|own| own.rotation.valid()).copied().unwrap_or(0.0);
    let (degrees, tolerance) = if has_exact_box { (0.0, 0.0) } else { (degrees, BOX_TOLERANCE) };
    let shaped = match (outline(&annotation.segmentation, size), stated_box(&annotation.bbox)) {
        (Ok(own), stated) if own.area() > 0.0 => {
            outlined(own, stated.ok().flatten().filter(|_| degrees == 0.0), tolerance)
        }
        (Err(error), Ok(None) | Err(_)) | (Ok(_), Err(error)) => return Err(error),
        (own, Ok(stated)) => {
            own.err().into_iter().for_each(|error| defer(Field::Outlines, error));
            let with_area = stated.filter(|stated| stated.area() > 0.0);
            let Some(bounds) = with_area.or_else(|| around(&keypoints)).or(stated) else {
                fail!("it needs a `segmentation`, or a `bbox` of x, y, width and height");
            };
            rotated_box(bounds, degrees)
        }
    };
    let is_crowd = match annotation.iscrowd {
        Loose::Valid(flag) => flag != 0,
        Loose::Absent => false,
        Loose::Invalid => fail!("its `iscrowd` should be 0 or 1"),
    };
    Ok(Instance { class: class as u32, is_crowd, keypoints, ..shaped })
}

fn stated_box(bbox: &Loose<Numbers>) -> Result<Option<Bounds>> {
    match bbox.valid().map(|numbers| &*numbers.0) {
        Some(&[x, y, width, height]) => {
            check_pixels([x, y, width, height]).map_err(|error| error.about("`bbox`"))?;
            if width < 0.0 || height < 0.0 {
                fail!("its `bbox` has a negative size; write x, y, width and height");
            }
            Ok(Some(Bounds { min: [x, y], max: [x + width, y + height] }))
        }
        Some([]) => Ok(None),
        None if matches!(bbox, Loose::Absent) => Ok(None),
        _ => fail!("it needs a `bbox` of x, y, width and height, as a list of four numbers"),
    }
}

/// The bounds of the labelled keypoints, at least a pixel wide, as an object with no area would be
/// dropped with its keypoints.
fn around(keypoints: &[Keypoint]) -> Option<Bounds> {
    let placed = keypoints.iter().filter(|keypoint| keypoint.visibility > 0);
    let points: Vec<_> = placed.map(|keypoint| keypoint.point).collect();
    points.first()?;
    let Bounds { mut min, mut max } = Outline { rings: vec![points] }.bounds();
    for axis in 0..2 {
        let margin = (1.0 - (max[axis] - min[axis])).max(0.0) / 2.0;
        (min[axis], max[axis]) = (min[axis] - margin, max[axis] + margin);
    }
    Some(Bounds { min, max })
}

fn outline(segmentation: &Loose<Segmentation>, size: Option<[usize; 2]>) -> Result<Outline> {
    let polygons = match segmentation {
        Loose::Valid(Segmentation::Polygons(polygons)) => polygons,
        Loose::Valid(Segmentation::Runs(runs)) => return rle::decode(runs, size),
        Loose::Absent => return Ok(Outline::default()),
        Loose::Invalid => fail!(
            "its `segmentation` should be a list of polygons, or an object with `size` and `counts`"
        ),
    };
    let mut rings = Vec::with_capacity(polygons.len());
    for Numbers(values) in polygons {
        let (points, []) = values.as_chunks::<2>() else {
            fail!("a polygon has {} numbers; write an x and a y for each corner", values.len());
        };
        check_pixels(values.iter().copied()).map_err(|error| error.about("`segmentation`"))?;
        rings.extend(bridges::split_at_bridges(points.to_vec()).rings);
    }
    Ok(Outline { rings })
}
