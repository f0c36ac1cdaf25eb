//! torchvision's changes of brightness, contrast, saturation and hue.

use super::exact::unfused;
use super::levels::{check_grey_or_rgb, is_rgb};
use super::staging::{apply_in_sequence, random_order};
use super::*;
use crate::argument::in_order;
use pasteup_ir::primitive::Statistic;

const fn factor(name: &'static str, summary: &'static str) -> Param {
    Param::float(name).about(summary).arity(Arity::List).default("0").at_least(0.0).slider(0.0, 2.0)
}

pub static COLOR_JITTER: Operator = Operator {
    schema: Schema {
        name: "ColorJitter",
        summary: "Changes brightness, contrast, saturation and hue at random, in a random order.",
        details: "It is torchvision's: contrast is about the image's mean grey, and hue turns in true \
            HSV. A grey image has no saturation or hue to change. Alpha is kept. ColorTwist is cheaper.",
        category: Category::Color,
        groups: &[&[
            IMAGE_INPUT,
            factor(
                "brightness",
                "The factor on brightness: `[low, high]`, or `b` for 1 − b to 1 + b.",
            ),
            factor("contrast", "The factor on contrast, in the same way."),
            factor("saturation", "The factor on saturation, in the same way."),
            Param::float("hue")
                .about("The turn, as a fraction of the circle: `[low, high]`, or `h` for −h to h.")
                .arity(Arity::List)
                .default("0")
                .range(-0.5, 0.5),
            MAX_VALUE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[
            ("brightness", "0.4"),
            ("contrast", "0.4"),
            ("saturation", "0.4"),
            ("hue", "0.1"),
        ],
    },
    role: Role::Pixels,
    check: |cx| {
        for (name, neutral, _) in STEPS {
            if let Some(Err(cause)) = cx.args.constant(name).map(|values| range(values, neutral)) {
                return CheckError::argument(name, cause);
            }
        }
        check_grey_or_rgb(cx)
    },
    plan,
};

type Adjust = fn(&mut LowerContext<'_>, &PlannedTensor, Levels, f64) -> Result<PlannedTensor>;

/// Each adjustment's argument, its neutral amount, and its function.
const STEPS: [(&str, f64, Adjust); 4] = [
    ("brightness", 1.0, brightness),
    ("contrast", 1.0, contrast),
    ("saturation", 1.0, saturation),
    ("hue", 0.0, hue),
];

fn range(values: &[f64], neutral: f64) -> Result<[f64; 2]> {
    match *values {
        [spread] => Ok([neutral - spread.abs().min(1.0), neutral + spread.abs()]),
        [low, high] => in_order([low, high]),
        _ => fail!("expected one number or [low, high], not a list of {}", values.len()),
    }
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let ((image, levels), mut stream) = (Levels::of_input(cx)?, cx.stream());
    let mut steps = SmallVec::<[(Adjust, f64); 4]>::new();
    for (name, neutral, adjust) in random_order(&mut stream, 4).into_iter().map(|at| STEPS[at]) {
        let [low, high] = range(&cx.numbers(name)?.unwrap_or_default().values, neutral)
            .map_err(|error| error.in_argument(name))?;
        let amount = stream.uniform(low, high);
        if [low, high] != [neutral; 2] {
            let [amount] = cx.drawn(format_args!("{name} amount"), &[], [amount]);
            steps.push((adjust, amount));
        }
    }
    let apply =
        |cx: &mut LowerContext<'_>, from: &PlannedTensor, (adjust, amount): (Adjust, f64)| {
            adjust(cx, from, levels, amount)
        };
    Ok(one(apply_in_sequence(cx, image, steps, apply)?.into()))
}

/// torchvision's grey: the weights sum to a little under 1, and integer types truncate.
fn grey<'t>(pixel: &[Val<'t>], levels: Levels) -> Result<Val<'t>> {
    if !is_rgb(pixel.len())? {
        return Ok(pixel[0]);
    }
    let [red, green, blue] = rgb(&pixel[..3])?;
    let sum = unfused(red * 0.2989) + unfused(green * 0.587) + unfused(blue * 0.114);
    Ok(if levels.dtype.is_float() { sum } else { sum.floor() })
}

pub fn brightness(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    factor: f64,
) -> Result<PlannedTensor> {
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let factor = tracer.param(factor);
        Ok(levels::each_colour(pixel, |_, value| levels.clamp_to_levels(tracer, value * factor)))
    })
}

pub fn contrast(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    factor: f64,
) -> Result<PlannedTensor> {
    let greys = cx
        .pointwise(from, levels.dtype, |_, pixel| Ok(smallvec::smallvec![grey(&pixel, levels)?]))?;
    let mean = JobResult::summary(cx, greys.job, Statistic::Mean)?;
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let mean = mean.first_pixel(tracer)?[0];
        Ok(levels.blend(tracer, pixel, factor, |_| mean))
    })
}

pub fn saturation(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    factor: f64,
) -> Result<PlannedTensor> {
    if !is_rgb(cx.info(from.job).extent().channels)? {
        return Ok(from.clone());
    }
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let grey = grey(&pixel, levels)?;
        Ok(levels.blend(tracer, pixel, factor, |_| grey))
    })
}

/// Shifts the hue, rounding each step as torchvision does, since later steps amplify any
/// difference.
fn hue(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    levels: Levels,
    turn: f64,
) -> Result<PlannedTensor> {
    if !is_rgb(cx.info(from.job).extent().channels)? {
        return Ok(from.clone());
    }
    cx.pointwise(from, levels.dtype, |tracer, pixel| {
        let white = tracer.param(levels.white);
        let [red, green, blue] = rgb(&pixel[..3])?.map(|level| level / white);
        let value = red.max(green).max(blue);
        let chroma = value - red.min(green).min(blue);
        let [saturation_scale, hue_scale] =
            [value, chroma].map(|scale| scale.equals(0.0).select(1.0, scale));
        let saturation = chroma / saturation_scale;
        let [r, g, b] = [red, green, blue].map(|level| (value - level) / hue_scale);
        let sixths =
            value.equals(red).select(b - g, value.equals(green).select(r + 2.0 - b, g + 4.0 - r));
        let sixths = unfused(fraction(fraction(sixths / 6.0 + 1.0) + tracer.param(turn)) * 6.0);
        let (sector, along) = (sixths.floor(), fraction(sixths));
        // torchvision converts back to integers by scaling to just under white + 1 and truncating.
        let stretch =
            tracer.param(levels.white + if levels.dtype.is_float() { 0.0 } else { 0.999 });
        Ok(levels::each_colour(pixel, |channel, _| {
            // Over the six sectors from its own hue, a channel is at its maximum, falls, is at its
            // minimum for two, rises, and is at its maximum again.
            let own = sector - (2 * channel) as f32;
            let own = own.below(0.0).select(own + 6.0, own);
            let changing = own.equals(1.0).select(along, own.equals(4.0).select(1.0 - along, 1.0));
            let lack = (own - 2.5).abs().below(2.0).select(changing, 0.0);
            levels.clamp_to_levels(tracer, value * (1.0 - unfused(saturation * lack)) * stretch)
        }))
    })
}

fn fraction(value: Val<'_>) -> Val<'_> {
    value - value.floor()
}
