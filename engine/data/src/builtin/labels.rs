//! The built-in scenes' labels, as files: a COCO file, semantic masks and depth maps.

use crate::coco;
use pasteup_ir::annotation::{Instance, Keypoint, Outline, Point, Vocabulary};
use pasteup_ir::error::Result;
use pasteup_ir::parallel::map_in_parallel;
use pasteup_ir::tensor::{DType, Extent, Layout, Tensor, TensorInfo};
use pasteup_scenes::{Object, Sketch};

/// Depths in millimetres: of the bottom of the image, the horizon and the sky.
const NEAREST: f32 = 2_000.0;
const FURTHEST: f32 = 60_000.0;
const SKY: u16 = u16::MAX;

pub fn instances_json() -> Result<Vec<u8>> {
    let vocabulary = Vocabulary {
        keypoints: pasteup_scenes::KEYPOINTS.map(String::from).into(),
        mirrored_keypoints: vec![0, 1, 2, 4, 3],
        ..Vocabulary::of_classes(pasteup_scenes::CLASSES.map(String::from))
    };
    let sketches =
        map_in_parallel((0..pasteup_scenes::COUNT).collect(), |at| Ok(pasteup_scenes::sketch(at)))?;
    let mut export = coco::Export::default();
    for (index, Sketch { height, width, objects, .. }) in sketches.into_iter().enumerate() {
        let instances: Vec<Instance> =
            (0..objects.len()).filter_map(|at| seen(&objects[at], &objects[at + 1..])).collect();
        let name = format!("{}/{index:03}.jpg", super::class_name(index));
        export.add(name, [height, width], &instances, &vocabulary)?;
    }
    export.to_json(&vocabulary)
}

fn whole(object: &Object) -> Outline {
    Outline::of_polygons([object.outline.clone()])
}

/// The part of an object that those in front don't occlude, as an instance. `None` if it is hidden.
fn seen(object: &Object, in_front: &[Object]) -> Option<Instance> {
    let cover = Outline::of_polygons(in_front.iter().map(|other| other.outline.clone()));
    let outline = whole(object).without(&cover);
    let keypoint = |point: Point| Keypoint { point, visibility: 2 - u8::from(cover.holds(point)) };
    (outline.area() > 0.0).then(|| Instance {
        keypoints: object.keypoints.map(keypoint).into(),
        ..Instance::new(object.class as u32, outline, true)
    })
}

/// A scene's semantic mask: 0 for the background, and an object's class plus 1.
pub fn mask_png(index: usize) -> Result<Vec<u8>> {
    let sketch = pasteup_scenes::sketch(index);
    let mut mask = vec![0u8; sketch.height * sketch.width];
    for object in &sketch.objects {
        whole(object).paint(&mut mask, sketch.width, object.class as u8 + 1);
    }
    pasteup_codec::encode_png(&Tensor::from_vec(grey(&sketch, DType::U8), mask))
}

/// A scene's depth map. The ground recedes to the horizon, and each object is flat, nearer than all
/// that it covers.
pub fn depth_png(index: usize) -> Result<Vec<u8>> {
    let sketch = pasteup_scenes::sketch(index);
    let Sketch { height, width, horizon, .. } = sketch;
    let ground = |y: f32| {
        let along = (height as f32 - y) / (height as f32 - horizon);
        if y < horizon { SKY } else { (NEAREST + along * (FURTHEST - NEAREST)) as u16 }
    };
    let mut depths: Vec<u16> =
        (0..height).flat_map(|y| std::iter::repeat_n(ground(y as f32 + 0.5), width)).collect();
    let mut behind = SKY;
    for outline in sketch.objects.iter().map(whole) {
        behind = ground(outline.bounds().max[1]).min(behind - behind / 8);
        let mask = outline.mask(height, width);
        depths.iter_mut().zip(mask).filter(|(_, on)| *on != 0).for_each(|(own, _)| *own = behind);
    }
    pasteup_codec::encode_png(&Tensor::from_vec(grey(&sketch, DType::U16), depths))
}

fn grey(sketch: &Sketch, dtype: DType) -> TensorInfo {
    let extent = Extent { height: sketch.height, width: sketch.width, channels: 1 };
    TensorInfo::image(dtype, Layout::Hwc, extent)
}
