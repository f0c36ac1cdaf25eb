//! Channels picked, repeated and put in another order.

use super::staging::random_order;
use super::*;

const MAX_PICKED: usize = 512;
/// The channel limit for a selection that differs between samples, as each output then tests every
/// input channel.
const MAX_DRAWN: usize = 32;

pub static SELECT_CHANNELS: Operator = Operator {
    schema: Schema {
        name: "SelectChannels",
        summary: "Picks, repeats or reorders channels.",
        details: "`[2, 1, 0]` turns RGB into BGR, `[0, 1, 2]` drops alpha, and `[0, 0, 0]` turns grey into RGB.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            Param::int("channels")
                .about("For each channel to give, the input's channel, counted from 0.")
                .arity(Arity::List)
                .at_least(0.0)
                .slider(0.0, 3.0)
                .required(),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("channels", "[2, 1, 0]")],
    },
    role: Role::Pixels,
    check: |cx| {
        let picks = cx.args.constant("channels");
        if let Some(picks) = picks {
            indices(picks, cx.input().sides()[2].unwrap_or(usize::MAX))
                .or_else(|cause| CheckError::argument("channels", cause))?;
        }
        check_new_channels(cx, picks.map(<[f64]>::len))
    },
    plan: |cx| {
        let channels = cx.image()?.1.extent().channels;
        let picks = indices(&cx.numbers("channels")?.unwrap_or_default().values, channels)?;
        require_same_channels(cx.args, channels, picks.len())?;
        pick(cx, &picks, cx.args.constant("channels").is_some())
    },
};

pub static RANDOM_CHANNEL_PERMUTATION: Operator = Operator {
    schema: Schema {
        name: "RandomChannelPermutation",
        summary: "Shuffles an image's channels.",
        details: "All orders are equally likely, the input's among them. Alpha stays last.",
        category: Category::Color,
        groups: &[&[IMAGE_INPUT, PROBABILITY]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: check_same,
    plan: |cx| {
        let channels = cx.image()?.1.extent().channels;
        let mut order = random_order(&mut cx.stream(), levels::colours(channels));
        order.extend(order.len()..channels);
        cx.log_text("order", || crate::ops::drawn::listed(&order));
        pick(cx, &order, false)
    },
};

fn indices(picks: &[f64], channels: usize) -> Result<SmallVec<[usize; 4]>> {
    if !(1..=MAX_PICKED).contains(&picks.len()) {
        fail!("it picks {} channels; pick from 1 to {MAX_PICKED}", picks.len());
    }
    if let Some(pick) = picks.iter().find(|&&pick| pick as usize >= channels) {
        fail!("there is no channel {pick}; the image has {channels}, counted from 0");
    }
    Ok(picks.iter().map(|&pick| pick as usize).collect())
}

fn pick(cx: &mut LowerContext<'_>, picks: &[usize], is_constant: bool) -> Result<Ports<PortValue>> {
    let (image, info) = cx.image()?;
    let most = picks.len().max(info.extent().channels);
    if !is_constant && most > MAX_DRAWN {
        fail!("{most} channels are past the limit of {MAX_DRAWN} for an order that is drawn");
    }
    cx.require_exact_in_f32(image.job, info.dtype)?;
    let picked = cx.pointwise(image, info.dtype, |tracer, pixel| {
        let drawn = |pick: usize| {
            let pick = tracer.param(pick as f64);
            (1..pixel.len())
                .fold(pixel[0], |found, at| pick.equals(at as f32).select(pixel[at], found))
        };
        Ok(picks.iter().map(|&pick| if is_constant { pixel[pick] } else { drawn(pick) }).collect())
    })?;
    Ok(one(picked.into()))
}
