//! MixUp, which blends an image with its partner.

use super::*;
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::annotation::{Annotations, Bounds, Region};
use pasteup_ir::error::fail;
use std::sync::Arc;

pub static MIX_UP: Operator = Operator {
    schema: Schema {
        name: "MixUp",
        summary: "Blends an image with its partner, which has the same size.",
        details: "Class labels mix by the same weights, and the instances of both are kept. A \
            segmentation or an attached image can't be blended, so that of the heavier image is kept.",
        category: Category::Paste,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("weight")
                .about(
                    "The sample's own weight in the blend. timm draws Beta(0.8, 0.8), and YOLO Beta(32, 32).",
                )
                .default("Beta(0.8, 0.8)")
                .range(0.0, 1.0),
            partners::PARTNERS,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Mixer,
    check: check_same,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (own, info) = cx.image()?;
    let (partner, weight) = (partners::pick(cx)?[0], cx.number("weight")? as f32);
    if *cx.info(partner.job) != info {
        fail!(
            "it is {info}, but its partner is {}; resize the images to one size first",
            cx.info(partner.job)
        );
    }
    if let (Some(own), Some(partner)) = (&own.annotations, &partner.annotations) {
        pasting::same_vocabulary(own, partner)?;
    }
    let annotations = own
        .annotations
        .as_deref()
        .zip(partner.annotations.as_deref())
        .map(|(a, b)| Arc::new(mix(a, b, weight)));
    let blended = cx.pointwise(own, info.dtype, |tracer, pixel| {
        let (other, weight) =
            (tracer.input(partner.job, &info)?.here(), tracer.param(weight.into()));
        Ok(pixel.into_iter().zip(other).map(|(a, b)| a * weight + b * (1.0 - weight)).collect())
    })?;
    Ok(one(PlannedTensor { job: blended.job, annotations }.into()))
}

fn mix(own: &Annotations, partner: &Annotations, weight: f32) -> Annotations {
    let mut mixed = own.emptied();
    for (annotations, weight) in
        [(own, weight), (partner, 1.0 - weight)].into_iter().filter(|&(_, weight)| weight > 0.0)
    {
        mixed.instances.extend_from_slice(&annotations.instances);
        let is_foreign = !own.shares_vocabulary(annotations);
        mixed.regions.extend(annotations.regions.iter().map(|region| Region {
            weight: region.weight * weight,
            is_foreign: region.is_foreign || is_foreign,
            ..region.clone()
        }));
    }
    merge_equal(&mut mixed.regions);
    mixed.layers.clone_from(if weight >= 0.5 { &own.layers } else { &partner.layers });
    mixed
}

/// Merges regions with the same class and outline by adding their weights. Otherwise each further
/// blend would double their number.
fn merge_equal(regions: &mut Vec<Region>) {
    let bits = |region: &Region| {
        let Bounds { min, max } = region.outline.bounds();
        (region.class, [min, max].map(|corner| corner.map(f32::to_bits)))
    };
    regions.sort_by_cached_key(bits);
    regions.dedup_by(|later, earlier| {
        let is_equal = later.class == earlier.class && later.outline == earlier.outline;
        if is_equal {
            earlier.weight += later.weight;
            earlier.is_foreign |= later.is_foreign;
        }
        is_equal
    });
}
