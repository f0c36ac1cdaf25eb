//! CutMix, which replaces a rectangle of an image with the same rectangle of its partner.

use super::*;
use crate::ops::pasting::{self, Patch, sides};
use crate::schema::{Category, PROBABILITY};

pub static CUT_MIX: Operator = Operator {
    schema: Schema {
        name: "CutMix",
        summary: "Replaces a rectangle of an image with the same rectangle of its partner.",
        details: "The rectangle is timm's: it has the image's shape and is cut at the edges. Targets' \
            `class_weights` come from the areas that are really seen. For timm's one rectangle a batch, \
            put `weight` and `center` in PerBatch.",
        category: Category::Paste,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("weight")
                .about(
                    "The fraction of the image to keep, before the rectangle is cut at the edges.",
                )
                .default("Beta(1, 1)")
                .range(0.0, 1.0),
            Param::float("center")
                .about("The rectangle's centre, as fractions of the image.")
                .arity(Arity::POINT)
                .default("[Uniform(0, 1), Uniform(0, 1)]")
                .range(0.0, 1.0),
            partners::PARTNERS,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Mixer,
    check: check_same,
    plan: |cx| {
        let (own, info) = cx.image()?;
        let (whole, center, side) =
            (sides(info.extent()), cx.pair("center")?, (1.0 - cx.number("weight")?).sqrt());
        let half = whole.map(|len| (len as f64 * side) as i64 / 2);
        let corner = [0, 1].map(|axis| (center[axis] * whole[axis] as f64) as i64 - half[axis]);
        let patches = [
            Patch { source: own, from: [0; 2], size: whole, to: [0; 2] },
            Patch {
                source: partners::pick(cx)?[0],
                from: corner,
                size: half.map(|half| 2 * half),
                to: corner,
            },
        ];
        let fill = smallvec::smallvec![0.0; info.extent().channels];
        Ok(one(pasting::emit(cx, own, &patches, &info, fill)?.into()))
    },
};
