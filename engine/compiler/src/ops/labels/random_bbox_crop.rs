//! SSD's crop, which keeps enough of the objects.

use super::*;
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::annotation::{Bounds, Instance, Loss, Transform};
use pasteup_ir::primitive::Rect;
use pasteup_ir::random::Stream;
use pasteup_ir::tensor::Extent;
use std::sync::Arc;

pub static RANDOM_BBOX_CROP: Operator = Operator {
    schema: Schema {
        name: "RandomBBoxCrop",
        summary: "Crops a random window that overlaps the image's boxes enough.",
        details: "Each round picks one of the thresholds, or no crop, and tries windows until one meets \
            it and keeps an instance. When no round succeeds, the image stays whole.",
        category: Category::Labels,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("scaling").about("The window's longer side, as a fraction of the image's along it.").arity(Arity::RANGE).default("[1, 1]").range(0.0, 1.0),
            Param::float("aspect_ratio")
                .about("The window's fraction of the width over its fraction of the height.")
                .arity(Arity::RANGE)
                .default("[1, 1]")
                .range(0.001, 1000.0)
                .slider(0.25, 4.0),
            Param::int("crop_shape").about("The window's size, in place of `scaling` and `aspect_ratio`.").arity(Arity::SIZE).pixels(1.0).advanced(),
            Param::float("thresholds").about("The least overlaps to pick from.").arity(Arity::List).default("0").range(0.0, 1.0),
            Param::choice("threshold_type", &["Iou", "Overlap"]).about("Intersection over union with the window, or the fraction of a box inside it.").default("Iou"),
            Param::bool("all_boxes_above_threshold").about("Whether every box must meet the threshold, or one.").default("true"),
            Param::bool("allow_no_crop").about("Whether leaving the image whole is one of the picks.").default("true"),
            Param::float("bbox_prune_threshold").about("The fraction of a box that must be inside for it to stay. Without it, its centre must be.").range(0.0, 1.0).advanced(),
            Param::int("num_attempts").about("Windows to try in a round.").default("1").range(1.0, 10_000.0).slider(1.0, 100.0),
            Param::int("total_num_attempts").about("Windows to try in all.").default("1000").range(1.0, 100_000.0).advanced(),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("scaling", "[0.3, 1]"), ("aspect_ratio", "[0.5, 2]"), ("num_attempts", "50")],
    },
    role: Role::Pixels,
    check: |cx| {
        cx.exclusive(&[&["crop_shape"], &["scaling", "aspect_ratio"]])?;
        Ok(one(cx.input().resized([None; 2], None)))
    },
    plan,
};

fn stays(object: Bounds, window: Bounds, min_fraction: Option<[f64; 1]>) -> bool {
    match min_fraction {
        Some([least]) => {
            object.overlaps(window) && object.shared_area(window) >= least as f32 * object.area()
        }
        None => window.holds([0, 1].map(|axis| (object.min[axis] + object.max[axis]) / 2.0)),
    }
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (tensor, info) = cx.image()?;
    let instances = tensor.annotations.iter().flat_map(|annotations| &annotations.instances);
    let boxes: Vec<Bounds> = instances
        .filter(|instance| !instance.is_crowd)
        .map(|instance| instance.outline.bounds())
        .collect();
    let Some(window) = choose_window(cx, info.extent(), &boxes)? else {
        cx.log_text("window", || "the whole image".to_owned());
        return Ok(one(tensor.clone().into()));
    };
    let window = cx.drawn_window(window, info.extent())?;

    let min_fraction = cx.optional("bbox_prune_threshold")?;
    let (mut pruned, mut cut_off) = (tensor.clone(), Vec::new());
    if let Some(annotations) = pruned.annotations.as_mut().map(Arc::make_mut) {
        let goes = |instance: &mut Instance| {
            !instance.is_crowd && !stays(instance.outline.bounds(), window.into(), min_fraction)
        };
        cut_off.extend(annotations.instances.extract_if(.., goes));
    }
    let mut cropped = cx.crop(&pruned, window, info.dtype)?;
    if let Some(annotations) = cropped.annotations.as_mut().map(Arc::make_mut) {
        let shift = Transform::shift(-(window.x as f64), -(window.y as f64));
        annotations.lost.extend(cut_off.iter().map(|instance| {
            (instance.moved(&shift, &annotations.vocabulary), Loss::BarelyVisible)
        }));
    }
    Ok(one(cropped.into()))
}

/// Draws a window that meets a threshold. `None` leaves the image uncropped.
fn choose_window(cx: &LowerContext<'_>, image: Extent, boxes: &[Bounds]) -> Result<Option<Rect>> {
    let thresholds = cx.numbers("thresholds")?.unwrap_or_default();
    let picks = thresholds.values.len() + usize::from(cx.flag("allow_no_crop")?);
    let (by_union, needs_all) =
        (cx.choice("threshold_type")? == "Iou", cx.flag("all_boxes_above_threshold")?);
    let (shape, scaling, ratio) =
        (cx.optional("crop_shape")?, cx.pair("scaling")?, cx.pair("aspect_ratio")?);
    let (min_fraction, round) =
        (cx.optional("bbox_prune_threshold")?, cx.number("num_attempts")? as usize);
    let (mut stream, mut threshold) = (cx.stream(), 0.0);
    for attempt in 0..cx.number("total_num_attempts")? as usize {
        if attempt % round == 0 {
            let Some(&picked) = thresholds.values.get(stream.below(picks)) else { return Ok(None) };
            threshold = picked as f32;
        }
        let size = shape.unwrap_or_else(|| draw_size(image, scaling, ratio, &mut stream));
        let (height, width) =
            ((size[0] as usize).clamp(1, image.height), (size[1] as usize).clamp(1, image.width));
        let rect = Rect {
            y: stream.below(image.height - height + 1),
            x: stream.below(image.width - width + 1),
            height,
            width,
        };
        let window = Bounds::from(rect);
        let meets = |&object: &Bounds| {
            let shared = object.shared_area(window);
            shared
                >= threshold
                    * if by_union { object.area() + window.area() - shared } else { object.area() }
        };
        let overlaps = if needs_all { boxes.iter().all(meets) } else { boxes.iter().any(meets) };
        if boxes.is_empty()
            || overlaps && boxes.iter().any(|&object| stays(object, window, min_fraction))
        {
            return Ok(Some(rect));
        }
    }
    Ok(None)
}

fn draw_size(image: Extent, scaling: [f64; 2], ratio: [f64; 2], stream: &mut Stream) -> [f64; 2] {
    let longer = stream.uniform(scaling[0], scaling[1]);
    let ratio = stream.log_uniform(ratio);
    [image.height as f64 * longer / ratio.max(1.0), image.width as f64 * longer * ratio.min(1.0)]
        .map(f64::round)
}
