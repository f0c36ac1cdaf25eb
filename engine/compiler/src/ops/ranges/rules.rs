//! What each operator needs of its inputs' ranges, and what range it gives.

use super::{Array, MAX_VALUE, RangeContext, require_not_normalized, require_white};
use crate::ops::arrays::{cast, expression, join, normalize};
use crate::ops::color::{
    brightness_contrast, channels, color_twist, grayscale, hsv, lookup_table, solarize,
};
use crate::ops::filter::{gaussian_noise, salt_and_pepper, shot_noise};
use crate::ops::formula::Number;
use crate::ops::geometry::{crop_mirror_normalize, letterbox};
use crate::ops::labels::attach;
use crate::ops::mixing::mosaic;
use crate::ops::numbers::random;
use crate::ops::readers::decode;
use crate::ops::{CheckError, Operator, Role};
use ValueRange::{Assumed, Levels, Normalized, Undecided, Unknown};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Color;
use pasteup_ir::tensor::{DType, ValueRange};

type Outcome = Result<ValueRange, CheckError>;
type Rule = fn(&RangeContext<'_>) -> Outcome;

pub const NO_DEFAULT: &str = "its default is a level between black and white, which are not known \
    for this image; give it a value, or state the image's white with a Cast's `max_value`";

/// The operators whose rule differs from the default for their role.
static RULES: &[(&Operator, Rule)] = &[
    (&decode::DECODE, decoded),
    (&cast::CAST, cast),
    (&crop_mirror_normalize::CROP_MIRROR_NORMALIZE, |cx| standardized(cx, "std")),
    (&normalize::NORMALIZE, |cx| match cx.args.given("mean") && cx.args.given("stddev") {
        true => standardized(cx, "stddev"),
        false => Ok(normalized_unknown()),
    }),
    (&expression::EXPRESSION, formula),
    (&join::CAT, |cx| match cx.output.channels == cx.inputs[0].channels {
        true if cx.output.channels.is_some() => mixed(cx),
        _ => Ok(shared(cx.inputs)),
    }),
    (&join::STACK, |cx| Ok(shared(cx.inputs))),
    (&channels::SELECT_CHANNELS, picked_channels),
    (&channels::RANDOM_CHANNEL_PERMUTATION, picked_channels),
    (&lookup_table::LOOKUP_TABLE, |cx| {
        cx.check_fits("values", cx.output.dtype)?;
        cx.check_fits("default_value", cx.output.dtype).map(|()| Unknown)
    }),
    (&grayscale::GRAYSCALE, linear_color),
    (&hsv::HSV, linear_color),
    (&color_twist::COLOR_TWIST, |cx| match color_twist::needs_white(cx.args) {
        true => color(cx),
        false => linear_color(cx),
    }),
    (&brightness_contrast::BRIGHTNESS_CONTRAST, |cx| {
        cx.check_scale("contrast_center", &cx.input())?;
        if brightness_contrast::needs_white(cx.args) { color(cx) } else { linear_color(cx) }
    }),
    (&solarize::SOLARIZE, |cx| cx.check_scale("threshold", &cx.input()).and_then(|()| color(cx))),
    (&gaussian_noise::GAUSSIAN_NOISE, |cx| {
        cx.check_scale("stddev", &cx.input()).map(|()| cx.input())
    }),
    (&shot_noise::SHOT_NOISE, |cx| {
        cx.check_scale("factor", &cx.input())?;
        linear_color(cx).and_then(|_| default_levels(cx, &["factor"]))
    }),
    (&salt_and_pepper::SALT_AND_PEPPER_NOISE, |cx| default_levels(cx, &["salt_val", "pepper_val"])),
    (&letterbox::LETTERBOX, |cx| default_levels(cx, &["fill_value"])),
    (&mosaic::MOSAIC, |cx| default_levels(cx, &["fill_value"])),
    (&attach::ATTACH, |cx| {
        let other = cx.inputs.get(1).and_then(|other| other.dtype);
        cx.check_fits("fill_value", other).map(|()| cx.input())
    }),
    (&random::UNIFORM, |cx| match cx.args.constant("range") {
        Some(&[0.0, white]) if white > 0.0 => Ok(Assumed(white)),
        _ => Ok(Unknown),
    }),
];

pub fn of(operator: &Operator) -> Rule {
    if let Some(&(_, rule)) = RULES.iter().find(|(own, _)| std::ptr::eq(*own, operator)) {
        return rule;
    }
    match operator.role {
        Role::Pixels if operator.schema.param(MAX_VALUE).is_some() => color,
        Role::Pixels => |cx| Ok(cx.input()),
        Role::Mixer | Role::Chooser => mixed,
        // A kernel that keeps its input's type most likely keeps its range.
        Role::Kernel => |cx| match (cx.inputs[0].dtype, cx.output.dtype) {
            (from, to) if from == to => Ok(cx.input()),
            (None, _) => Ok(Undecided),
            _ => Ok(Unknown),
        },
        // The planner verifies what `like_input` promises.
        Role::Function(_) => |cx| match &cx.output.range {
            &Levels(white) => Ok(Assumed(white)),
            range => Ok(range.clone()),
        },
        Role::Reader(_) | Role::Fed | Role::Host => |cx| Ok(cx.output.range.clone()),
    }
}

/// The range of a wire where some samples have the range `changed`, and `probability` skips the
/// rest.
pub fn with_skipped(cx: &RangeContext<'_>, changed: &ValueRange) -> Outcome {
    let unchanged = cx.output.dtype.into_iter().fold(cx.input(), ValueRange::converted);
    if changed.clashes_with(&unchanged) {
        let message = format!(
            "the samples that pass unchanged would stay {unchanged}, and the others be {changed}; \
             drop it, or rescale all samples in a node of their own"
        );
        return CheckError::argument("probability", message);
    }
    Ok(changed.either(&unchanged))
}

fn normalized_unknown() -> ValueRange {
    Normalized(Default::default())
}

/// Decode's range is only assumed, as a float or signed file may hold measurements.
fn decoded(cx: &RangeContext<'_>) -> Outcome {
    Ok(match cx.output.dtype {
        Some(dtype) if decode::color(cx.args) != Color::Index => Assumed(dtype.white()),
        _ => Unknown,
    })
}

fn cast(cx: &RangeContext<'_>) -> Outcome {
    match (cx.input(), cx.output.dtype.filter(|_| cx.args.is_true("rescale"))) {
        (range, None) => Ok(range),
        (range, Some(_)) if range != Undecided && range.ends(1).is_empty() => {
            CheckError::argument("rescale", cast::NO_RANGE)
        }
        (_, Some(dtype)) => Ok(Levels(dtype.white())),
    }
}

/// The rule for operators that need black at 0 and a known white level.
fn color(cx: &RangeContext<'_>) -> Outcome {
    match cx.input() {
        Undecided => Ok(Undecided),
        range => require_white(&range).map(|_| range).or_else(CheckError::node),
    }
}

/// The rule for operators that need black at 0, but work at any scale.
fn linear_color(cx: &RangeContext<'_>) -> Outcome {
    require_not_normalized(&cx.input()).map(|()| cx.input()).or_else(CheckError::node)
}

/// The rule for operators whose defaults for these arguments are relative to black and white.
fn default_levels(cx: &RangeContext<'_>, names: &[&'static str]) -> Outcome {
    let range = cx.input();
    match names.iter().find(|name| !cx.args.given(name)) {
        Some(name) if range != Undecided && range.ends(1).is_empty() => {
            CheckError::argument(name, NO_DEFAULT)
        }
        _ => Ok(range),
    }
}

fn shared(inputs: &[Array]) -> ValueRange {
    let ranges = inputs.iter().map(|input| input.range.clone());
    ranges.reduce(|shared, range| shared.either(&range)).unwrap_or_default()
}

/// The rule for operators that combine all their inputs' values on one wire.
fn mixed(cx: &RangeContext<'_>) -> Outcome {
    let images = cx.inputs.iter().filter(|input| input.is_image).map(|input| &input.range);
    let mut known = images.filter(|range| !matches!(range, Undecided | Unknown));
    if let Some(first) = known.next()
        && let Some(other) = known.find(|other| other.clashes_with(first))
    {
        return CheckError::node(first.clash_with(other));
    }
    Ok(shared(cx.inputs))
}

fn picked_channels(cx: &RangeContext<'_>) -> Outcome {
    Ok(match (cx.input(), cx.args.constant("channels")) {
        (Normalized(ends), picks) if ends.len() > 1 => {
            let picked =
                picks.unwrap_or_default().iter().map(|&pick| ends.get(pick as usize).copied());
            Normalized(picked.collect::<Option<_>>().unwrap_or_default())
        }
        (range, _) => range,
    })
}

/// The rule for `scale * (value - mean) / deviation + shift`. If black stays 0 it is a mere
/// rescale, and otherwise a normalisation.
fn standardized(cx: &RangeContext<'_>, deviation: &'static str) -> Outcome {
    let input = cx.input();
    cx.check_scale("mean", &input)?;
    let is_zero = |name| cx.args.constant(name).is_some_and(|all| all.iter().all(|&n| n == 0.0));
    let keeps_black = is_zero("mean") && is_zero("shift") && !matches!(input, Normalized(_));
    let otherwise = match input {
        Undecided => return Ok(if keeps_black { Undecided } else { normalized_unknown() }),
        _ if keeps_black => Unknown,
        _ => normalized_unknown(),
    };
    let constants = ["mean", deviation, "scale", "shift"].map(|name| cx.args.constant(name));
    let [Some(means), Some(deviations), Some(&[scale]), Some(&[shift])] = constants else {
        return Ok(otherwise);
    };
    let are_fractions = means.iter().chain(deviations).all(|&value| value > 0.0 && value < 1.0);
    if let Levels(white @ 255.0..) = input
        && are_fractions
        && scale == 1.0
    {
        let message = format!(
            "it and `{deviation}` suit an image from 0 to 1, but this one runs to {white}; multiply \
             both by {white}"
        );
        return CheckError::argument("mean", message);
    }
    let (channels, epsilon) = (means.len().max(deviations.len()), cx.extremes("epsilon").pop());
    let ends = input.ends(channels);
    let is_per_channel = channels == 1 || cx.inputs[0].channels.is_none_or(|own| own == channels);
    if ends.is_empty() || !is_per_channel {
        return Ok(otherwise);
    }
    let each = ends.iter().zip(means.iter().cycle()).zip(deviations.iter().cycle());
    let moved = each.map(|((ends, mean), &deviation)| {
        let deviation =
            epsilon.map_or(deviation, |epsilon| (deviation * deviation + epsilon).sqrt());
        ends.map(|end| (end - mean) * scale / deviation + shift)
    });
    let moved: Vec<[f64; 2]> = moved.collect();
    if !moved.as_flattened().iter().all(|end| end.is_finite()) {
        return Ok(otherwise);
    }
    Ok(match (ValueRange::of_ends(moved), input) {
        (Levels(white), Assumed(_)) => Assumed(white),
        (range, _) => range,
    })
}

/// The rule for Expression: evaluates the formula on black and on white. The result counts only if
/// it is near the first image's range or a usual one (1, 255, 65535), as any other could be a
/// change of either scale or brightness.
fn formula(cx: &RangeContext<'_>) -> Outcome {
    if let Some(stated) = &cx.stated {
        return Ok(stated.clone());
    }
    if !cx.output.is_image || cx.output.dtype == Some(DType::U8) {
        return Ok(Unknown);
    }
    let formula = expression::formula(cx.args).or_else(CheckError::node)?;
    let read = || {
        cx.inputs.iter().enumerate().filter(|&(at, _)| formula.reads(at)).map(|(_, input)| input)
    };
    if read().any(|input| !input.is_image) {
        return Ok(Unknown);
    }
    if read().any(|input| input.range == Undecided) {
        return Ok(Undecided);
    }
    let whites: Option<Vec<f64>> = read().map(|input| input.range.white()).collect();
    let Some(&[own, ..]) = whites.as_deref() else { return Ok(Unknown) };
    let [of_black, of_white] = [0.0, 1.0].map(|fraction| {
        let value =
            |input: &Array| Number::Float(fraction * input.range.white().unwrap_or_default());
        let result = formula.evaluate(&cx.inputs.iter().map(value).collect::<Vec<_>>());
        result.map_or(f64::NAN, Number::to_f64)
    });
    let (low, high) = (of_black.min(of_white), of_black.max(of_white));
    let is_near = |white: f64, slack: f64| {
        (low / white).abs() <= slack / 2.0 && (high / white - 1.0).abs() <= slack
    };
    let usual = [1.0, 255.0, 65535.0].into_iter().find(|&usual| is_near(usual, 0.005));
    Ok(match usual.or(is_near(own, 0.5).then_some(own)) {
        _ if of_black.is_nan() || of_white.is_nan() => Unknown,
        Some(white) if read().all(|input| matches!(input.range, Levels(_))) => Levels(white),
        Some(white) => Assumed(white),
        None => Unknown,
    })
}
