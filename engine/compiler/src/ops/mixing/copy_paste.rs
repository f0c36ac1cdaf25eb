//! Objects of another image, cut out along their outlines.

use super::*;
use crate::ops::pasting::{self, Patch, sides};
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::annotation::{
    Annotations, Bounds, BoxIndex, IndexedOutline, Instance, Layer, Loss, Outline, Region,
    Transform,
};
use pasteup_ir::primitive::{Grid, JobId, Paste, Primitive};
use pasteup_ir::tensor::TensorInfo;
use std::sync::Arc;

pub static COPY_PASTE: Operator = Operator {
    schema: Schema {
        name: "CopyPaste",
        summary: "Pastes outlined instances of a partner onto an image, where they are in the partner.",
        details: "What they cover is taken from the image's own instances. Crowds and instances with only \
            a box are never pasted. For Ultralytics' flip mode, wire a Flip of the image to `other`, and \
            set `max_overlap` to 0.3.",
        category: Category::Labels,
        groups: &[&[
            IMAGE_INPUT,
            Param::input("other", Carries::Image).about("The image to take instances from, in place of a partner.").advanced(),
            Param::float("share").about("How likely each instance is to be pasted.").default("0.5").range(0.0, 1.0),
            Param::float("max_overlap").about("An instance stays out if its box would cover more than this fraction of another's box.").default("1").range(0.0, 1.0),
            partners::PARTNERS,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Mixer,
    check: |cx| {
        cx.exclusive(&[&["other"], &["partners"]])?;
        check_same(cx)
    },
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (own, info) = cx.image()?;
    let mut donor =
        if cx.args.given("other") { cx.array("other")? } else { partners::pick(cx)?[0] }.clone();
    if *cx.info(donor.job) != info {
        let patch = Patch { source: &donor, from: [0; 2], size: sides(info.extent()), to: [0; 2] };
        donor = pasting::emit(
            cx,
            &donor,
            &[patch],
            &info,
            smallvec::smallvec![0.0; info.extent().channels],
        )?;
    }
    let (Some(annotations), Some(offered)) =
        (own.annotations.as_deref(), donor.annotations.as_deref())
    else {
        return Ok(one(own.clone().into()));
    };
    pasting::same_vocabulary(annotations, offered)?;
    let (fraction, most, mut stream) =
        (cx.number("share")?, cx.number("max_overlap")? as f32, cx.stream());
    let boxes = || annotations.instances.iter().map(|own| own.outline.bounds());
    let index = (most < 1.0).then(|| BoxIndex::new(boxes()));
    let fits = |instance: &Instance| {
        let over = instance.outline.bounds();
        let mut under = index.iter().flat_map(|index| index.touching(over));
        under.all(|at| covered_fraction(annotations.instances[at].outline.bounds(), over) <= most)
    };
    let chosen = |instance: &&Instance| {
        stream.coin(fraction) && instance.is_outlined && !instance.is_crowd && fits(instance)
    };
    let pasted: Vec<&Instance> = offered.instances.iter().filter(chosen).collect();
    cx.log_text("instances", || format!("{} of {}", pasted.len(), offered.instances.len()));
    if pasted.is_empty() {
        return Ok(one(own.clone().into()));
    }

    let cover = Outline {
        rings: pasted.iter().flat_map(|instance| instance.shape().rings.clone()).collect(),
    };
    let mut mixed = covered(annotations, &cover);
    mixed.instances.extend(pasted.into_iter().cloned());
    for layer in &annotations.layers {
        let twin = pasting::matching_layer(cx, layer, &donor)?;
        let twin = cx.recast(twin, cx.info(layer.job).dtype, cx.info(layer.job).layout)?;
        let cover = cover.moved(&Transform::scale(layer.scale as f64, layer.scale as f64));
        mixed.layers.push(Layer { job: stencil(cx, layer.job, twin, &cover)?, ..layer.clone() });
    }
    Ok(one(PlannedTensor {
        job: stencil(cx, own.job, donor.job, &cover)?,
        annotations: Some(Arc::new(mixed)),
    }
    .into()))
}

fn covered_fraction(under: Bounds, over: Bounds) -> f32 {
    under.shared_area(over) / under.area()
}

/// What is left of an image's labels once `cover` lies over it.
fn covered(annotations: &Annotations, cover: &Outline) -> Annotations {
    let (mut left, indexed) = (annotations.emptied(), IndexedOutline::new(cover));
    for instance in &annotations.instances {
        let rest = |outline: &Outline| outline.without(&indexed.near(outline.bounds()));
        match instance.clone().cut(rest, |point| !indexed.holds(point)) {
            Ok(instance) => left.instances.push(instance),
            Err(instance) => left.lost.push((instance, Loss::Covered)),
        }
    }
    left.regions = annotations
        .regions
        .iter()
        .map(|region| Region { outline: region.outline.without(cover), ..*region })
        .collect();
    left
}

/// Emits a paste that shows `over` inside `cover`, and `under` elsewhere.
fn stencil(cx: &mut LowerContext<'_>, under: JobId, over: JobId, cover: &Outline) -> Result<JobId> {
    let (&TensorInfo { dtype, layout, .. }, size) = (cx.info(under), cx.info(under).extent());
    let inputs = [under, over].into_iter().map(|job| cx.recast(job, dtype, layout.interleaved()));
    let paste = Paste {
        inputs: inputs.collect::<Result<_>>()?,
        shifts: smallvec::smallvec![[0; 2]; 2],
        grid: Grid::of_mask(&cover.mask(size.height, size.width), size.width),
        fill: smallvec::smallvec![0.0; size.channels],
    };
    let pasted =
        cx.emit(Primitive::Paste(paste), TensorInfo::image(dtype, layout.interleaved(), size))?;
    cx.recast(pasted, dtype, layout)
}
