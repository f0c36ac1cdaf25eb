//! Each channel's histogram made flat.

use super::*;
use pasteup_ir::primitive::{Equalize, EqualizeRule, JobId, Primitive};
use pasteup_ir::tensor::Extent;

pub static EQUALIZE: Operator = Operator {
    schema: Schema {
        name: "Equalize",
        summary: "Spreads each channel's levels so that all are about as common.",
        details: "An image of another type than U8 goes through 256 levels.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
Param::choice("convention", &["Dali", "Torchvision"])
    .about("Dali has the table of OpenCV, and changes every channel. Torchvision has that of Pillow, and keeps alpha.")
    .default("Dali")
    .fixed(),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: check_same,
    plan: |cx| {
        let (image, levels) = Levels::of_input(cx)?;
        let rule = if cx.choice("convention")? == "Dali" { EqualizeRule::Stretched } else { EqualizeRule::Stepped };
Ok(one(equalize(cx, image, levels, rule)?.into()))
    },
};

/// Emits the equalisation tables of a U8 image, with one row for each tile.
pub fn tables(
    cx: &mut LowerContext<'_>,
    input: JobId,
    tiles: [usize; 2],
    tile: [usize; 2],
    rule: EqualizeRule,
) -> Result<JobResult> {
    let size = Extent { height: tiles[0] * tiles[1], width: 256, ..cx.info(input).extent() };
    JobResult::emit(cx, Primitive::Equalize(Equalize { input, tiles, tile, rule }), DType::U8, size)
}

pub fn equalize(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    rule: EqualizeRule,
) -> Result<PlannedTensor> {
    levels.via_u8(cx, from, |cx, bytes| {
        let Extent { height, width, channels } = cx.info(bytes.job).extent();
        let changed =
            if rule == EqualizeRule::Stepped { levels::colours(channels) } else { channels };
        let table = tables(cx, bytes.job, [1, 1], [height, width], rule)?;
        cx.pointwise(bytes, DType::U8, |tracer, mut pixel| {
            let (table, row) = (table.source(tracer)?, tracer.constant(0.0));
            for (channel, value) in pixel[..changed].iter_mut().enumerate() {
                *value = table.channel_at(channel, [row, *value]);
            }
            Ok(pixel)
        })
    })
}
