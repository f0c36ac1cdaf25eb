//! The operators that choose a few steps at random for each sample, and what they have in common.

pub mod auto_augment;
pub mod rand_augment;
mod space;
mod step;
pub mod trivial_augment;

use super::color::levels::{self, Levels, MAX_VALUE};
use super::color::staging::apply_in_sequence;
use super::*;
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::error::fail;
use pasteup_ir::random::Stream;
use space::Space;
use step::{Op, Step};

const PARAMS: &[Param] = &[
    Param::choice("interp_type", &["Nearest", "Linear"])
        .about("The filter of the steps that turn, shear or shift.")
        .default("Nearest"),
    warping::FILL,
    MAX_VALUE,
    PROBABILITY,
];

const OPS: Param = Param::choice("ops", Op::NAMES)
    .about("The steps to choose from, if not the usual ones.")
    .arity(Arity::List)
    .fixed()
    .advanced();

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    cx.per_channel("fill_value", cx.input().sides()[2])?;
    if cx.args.constant("ops").is_some_and(<[f64]>::is_empty) {
        return CheckError::argument("ops", "it names no step; name one, or leave it out");
    }
    levels::check_grey_or_rgb(cx)
}

/// One of the node's `ops`, or else of those that are usual in `space`.
fn draw_op(cx: &LowerContext<'_>, space: Space, stream: &mut Stream) -> Op {
    match cx.args.constant("ops") {
        Some(named @ [_, ..]) => Op::ALL[named[stream.below(named.len())] as usize],
        _ => space.ops()[stream.below(space.ops().len())],
    }
}

/// Applies each op at its strength, from 0 to 1, in a random direction.
fn emit(
    cx: &mut LowerContext<'_>,
    space: Space,
    ops: &[(Op, f64)],
    stream: &mut Stream,
) -> Result<Ports<PortValue>> {
    let (image, levels) = Levels::of_input(cx)?;
    let size = cx.info(image.job).extent();
    levels::is_rgb(size.channels)?;
    let steps = ops.iter().map(|&(op, strength)| {
        let sign = if stream.coin(0.5) { 1.0 } else { -1.0 };
        Step { op, amount: space.amount(op, strength, sign, size) }
    });
    let steps: SmallVec<[Step; 4]> = steps.collect();
    cx.log_text("steps", || drawn::listed(&steps));
    Ok(one(
        apply_in_sequence(cx, image, steps, |cx, from, step| step.apply(cx, from, levels))?.into()
    ))
}
