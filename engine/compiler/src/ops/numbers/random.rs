//! Nodes that draw numbers, so that several arguments can share one draw.

use super::*;
use crate::argument::{Distribution, Expr, Numbers};
use crate::schema::Category;
use pasteup_ir::error::fail;
use pasteup_ir::primitive::Primitive;
use pasteup_ir::primitive::compute::{Pixel, Tracer};
use pasteup_ir::random::Stream;
use pasteup_ir::tensor::{
    DType, Layout, MAX_SAMPLE_BYTES, Shape, Tensor, TensorInfo, ValueRange, count,
};

const SHAPE_PARAMS: &[Param] = &[
    Param::int("shape")
        .about("The shape to give; three axes make an HWC image. Without it, one number a sample.")
        .arity(Arity::List)
        .pixels(0.0)
        .slider(1.0, 16.0),
    Param::input("shape_like", Carries::Array)
        .about("An array whose shape to give, in place of `shape`.")
        .advanced(),
];

const NOTHING_TO_DRAW: &str = "there is nothing to draw from; give at least one item";

const FLOAT_TYPE: Param = Param::dtype().about("The type to give.").default("F32").advanced();

const fn schema(
    name: &'static str,
    summary: &'static str,
    groups: &'static [&'static [Param]],
) -> Schema {
    const PORTS: &[Port] =
        &[Port { name: "values", summary: "The draws.", carries: Carries::Numbers }];
    Schema {
        name,
        summary,
        details: "",
        category: Category::Numbers,
        groups,
        ports: PORTS,
        starter: &[],
    }
}

pub static UNIFORM: Operator = Operator {
    schema: schema(
        "Uniform",
        "Draws numbers that are all equally likely.",
        &[
            &[
                Param::float("range")
                    .about("From the low end up to the high end. An integer `dtype` rounds the draw, so each end comes half as often as the numbers between.")
                    .arity(Arity::RANGE)
                    .default("[-1, 1]")
                    .slider(-2.0, 2.0),
                Param::float("values")
                    .about("The numbers to draw from, in place of `range`.")
                    .arity(Arity::List)
                    .advanced(),
                FLOAT_TYPE,
            ],
            SHAPE_PARAMS,
        ],
    ),
    role: Role::Host,
    check: |cx| {
        cx.exclusive(&[&["range"], &["values"]])?;
        constant::check_representable(cx, "values")?;
        if cx.args.constant("values") == Some(&[]) {
            return CheckError::argument("values", NOTHING_TO_DRAW);
        }
        if cx.args.given("values") { check_shape(cx, cx.args.dtype()) } else { check_noise(cx) }
    },
    plan: |cx| {
        let dtype = cx.args.dtype().unwrap_or(DType::F32);
        if let Some(options) = cx.numbers("values")? {
            return draw_options(
                cx,
                dtype,
                &Numbers {
                    shape: [options.values.len()].as_slice().into(),
                    ..options.into_owned()
                },
            );
        }
        draw(cx, Distribution::Uniform, cx.pair("range")?)
    },
};

pub static NORMAL: Operator = Operator {
    schema: schema(
        "Normal",
        "Draws numbers from a normal distribution.",
        &[
            &[
                Param::float("mean").about("The centre.").default("0").slider(-2.0, 2.0),
                Param::float("stddev")
                    .about("The standard deviation.")
                    .default("1")
                    .at_least(0.0)
                    .slider(0.0, 4.0),
                FLOAT_TYPE,
            ],
            SHAPE_PARAMS,
        ],
    ),
    role: Role::Host,
    check: check_noise,
    plan: |cx| draw(cx, Distribution::Normal, [cx.number("mean")?, cx.number("stddev")?]),
};

pub static BETA: Operator = Operator {
    schema: schema(
        "Beta",
        "Draws numbers from 0 to 1, from a beta distribution.",
        &[
            &[
                Param::float("alpha")
                    .about("The pull towards 1.")
                    .default("1")
                    .at_least(1e-6)
                    .slider(0.1, 32.0),
                Param::float("beta")
                    .about("The pull towards 0.")
                    .default("1")
                    .at_least(1e-6)
                    .slider(0.1, 32.0),
                FLOAT_TYPE,
            ],
            SHAPE_PARAMS,
        ],
    ),
    role: Role::Host,
    check: |cx| check_shape(cx, cx.args.dtype()),
    plan: |cx| draw(cx, Distribution::Beta, [cx.number("alpha")?, cx.number("beta")?]),
};

pub static COIN_FLIP: Operator = Operator {
    schema: schema(
        "CoinFlip",
        "Draws 0 or 1.",
        &[
            &[
                Param::float("probability")
                    .about("How likely 1 is.")
                    .default("0.5")
                    .range(0.0, 1.0),
                FLOAT_TYPE.default("I32"),
            ],
            SHAPE_PARAMS,
        ],
    ),
    role: Role::Host,
    check: check_noise,
    plan: |cx| draw(cx, Distribution::Coin, [cx.number("probability")?, 0.0]),
};

pub static CHOICE: Operator = Operator {
    schema: Schema {
        starter: &[("a", "[0, 1, 2]")],
        ..schema(
            "Choice",
            "Draws items of a list.",
            &[
                &[
                    Param::float("a").about("The items: numbers, or lists of one length. A single number n stands for 0 to n - 1.").arity(Arity::Any).required(),
                    Param::float("p").about("How likely each item is, relative to the others.").arity(Arity::List).at_least(0.0).slider(0.0, 1.0),
                    Param::dtype().about("The type to give. Without it, I32 or I64 for literal whole numbers, and F32 otherwise.").advanced(),
                ],
                SHAPE_PARAMS,
            ],
        )
    },
    role: Role::Host,
    check: |cx| {
        if let Some(Expr::Constant(options)) = cx.args.expr("a") {
            let items = items(options).or_else(|cause| CheckError::argument("a", cause))?;
            check_weights(cx.args.constant("p"), items).or_else(|cause| CheckError::argument("p", cause))?;
        }
        let mut ports = check_shape(cx, Some(choice_type(cx.args)))?;
        let shapes = cx.args.expr("a").map(|items| items.shapes()).unwrap_or_default();
        if shapes.is_empty() || shapes.iter().any(|shape| shape.len() > 1) {
            ports[0] = WireType { shape: None, layout: Some(Layout::Plain), ..ports[0].clone() };
        }
        Ok(ports)
    },
    plan: |cx| {
        let options = cx.numbers("a")?.unwrap_or_default();
        draw_options(cx, choice_type(cx.args), &options)
    },
};

fn choice_type(args: &Arguments) -> DType {
    let holds = |dtype: &DType| {
        let is_held = |&item: &f64| item.fract() == 0.0 && dtype.holds(item);
        args.constant("a").is_some_and(|items| items.iter().all(is_held))
    };
    args.dtype().or([DType::I32, DType::I64].into_iter().find(holds)).unwrap_or(DType::F32)
}

/// Noise with three axes is an image.
fn layout_for(axes: usize) -> Layout {
    if axes == 3 { Layout::Hwc } else { Layout::Plain }
}

fn check_shape(cx: &CheckContext<'_>, dtype: Option<DType>) -> Result<Ports<WireType>, CheckError> {
    cx.exclusive(&[&["shape"], &["shape_like"]])?;
    let like = match (cx.args.inputs("shape_like"), cx.args.constant("shape")) {
        (&[port], _) => cx.types[port].clone(),
        (_, None) if cx.args.given("shape") => WireType::default(),
        (_, axes) => {
            let axes = axes.unwrap_or_default();
            let shape = Some(axes.iter().map(|&len| Some(len as usize)).collect());
            WireType { layout: Some(layout_for(axes.len())), shape, ..WireType::default() }
        }
    };
    Ok(one(WireType { dtype, early: true, range: ValueRange::Unknown, ..like }))
}

/// Like [`check_shape`], for distributions whose images a back end generates after planning.
fn check_noise(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    let mut ports = check_shape(cx, cx.args.dtype())?;
    let like = cx.args.inputs("shape_like").first().map_or(&ports[0], |&port| &cx.types[port]);
    ports[0].early = like.carries() != Carries::Image;
    Ok(ports)
}

fn plan_shape(cx: &LowerContext<'_>, dtype: DType) -> Result<TensorInfo> {
    if cx.args.given("shape_like") {
        return Ok(TensorInfo { dtype, ..cx.info(cx.array("shape_like")?.job).clone() });
    }
    let shape: Shape =
        cx.numbers("shape")?.unwrap_or_default().values.iter().map(|&len| len as usize).collect();
    Ok(TensorInfo { dtype, layout: layout_for(shape.len()), shape })
}

/// Limits a batch's draws on the host, which are made on one thread and all held at once.
fn check_batch(info: &TensorInfo, batch_size: usize) -> Result<()> {
    if info.byte_len().saturating_mul(batch_size) > MAX_SAMPLE_BYTES {
        fail!(
            "{batch_size} samples of {info} are past the limit of 2 GiB of draws a batch; use a \
             smaller shape or batch size"
        );
    }
    Ok(())
}

fn draw(
    cx: &mut LowerContext<'_>,
    distribution: Distribution,
    params: [f64; 2],
) -> Result<Ports<PortValue>> {
    distribution.validate(params)?;
    let info = plan_shape(cx, cx.args.dtype().unwrap_or(DType::F32))?;
    let mut stream = cx.stream();
    if info.layout != Layout::Plain && info.elements() > 0 {
        let tracer = Tracer::default();
        if let Some(pixel) =
            noise(&tracer, distribution, params, &mut stream, info.extent().channels)
        {
            let job = cx.emit(Primitive::PixelProgram(tracer.finish(&pixel, info.dtype)), info)?;
            return Ok(one(PlannedTensor { job, annotations: None }.into()));
        }
    }
    check_batch(&info, cx.sample.batch_size)?;
    let values = (0..info.elements()).map(|_| distribution.draw(params, &mut stream));
    cx.emit_tensor(Tensor::from_numbers(info, values)).map(one)
}

/// Traces a noise image as a program without inputs, which each reader can inline. `None` if
/// programs don't support the distribution or that many channels.
fn noise<'t>(
    tracer: &'t Tracer,
    distribution: Distribution,
    [a, b]: [f64; 2],
    stream: &mut Stream,
    channels: usize,
) -> Option<Pixel<'t>> {
    let mut uniform = || tracer.noise(stream, tracer.position(), channels).ok();
    // Adds half the width twice, as the whole width may overflow F32.
    let [first, second, half] = [a, b, (b - a) / 2.0].map(|value| tracer.param(value));
    Some(match distribution {
        Distribution::Uniform => {
            uniform()?.iter().map(|&unit| (first + unit * half + unit * half).min(second)).collect()
        }
        Distribution::Coin => uniform()?.iter().map(|unit| unit.below(first)).collect(),
        Distribution::Normal => {
            let normal = normal_noise(tracer, stream, channels).ok()?;
            normal.iter().map(|&draw| first + draw * second).collect()
        }
        Distribution::Beta | Distribution::Integer => return None,
    })
}

/// Standard normal noise for each channel of each pixel, by Box and Muller's transform.
pub(in crate::ops) fn normal_noise<'t>(
    tracer: &'t Tracer,
    stream: &mut Stream,
    channels: usize,
) -> Result<Pixel<'t>> {
    // Two uniform numbers give two normal ones.
    let uniform = tracer.noise(stream, tracer.position(), channels.next_multiple_of(2))?;
    let pairs = uniform.as_chunks().0.iter().flat_map(|&[far, around]| {
        let (radius, angle) =
            (((1.0 - far).log() * -2.0).max(0.0).sqrt(), around * std::f32::consts::TAU);
        [radius * angle.cos(), radius * angle.sin()]
    });
    Ok(pairs.take(channels).collect())
}

/// How many items lie along the first axis. A scalar stands for the whole numbers below it.
fn items(options: &Numbers) -> Result<usize> {
    match (options.shape.first(), options.values.first()) {
        (Some(&len @ 1..), _) => Ok(len),
        (None, Some(&end)) if end >= 1.0 && f64::from(end as i32) == end => Ok(end as usize),
        (None, Some(&end)) if end != 0.0 => {
            fail!("{end:?} is no number of items; give a whole number that fits I32, or a list")
        }
        _ => fail!("{NOTHING_TO_DRAW}"),
    }
}

pub(in crate::ops) fn check_weights(weights: Option<&[f64]>, items: usize) -> Result<()> {
    if weights.is_some_and(|all| all.len() != items || all.iter().all(|&weight| weight == 0.0)) {
        fail!("it needs one weight for each of the {items} items, and not all 0");
    }
    Ok(())
}

fn draw_options(
    cx: &mut LowerContext<'_>,
    dtype: DType,
    options: &Numbers,
) -> Result<Ports<PortValue>> {
    let (items, item_shape) = (items(options)?, options.shape.get(1..).unwrap_or_default());
    let weights = cx.numbers("p")?;
    let weights = weights.as_ref().map(|weights| weights.values.as_slice());
    check_weights(weights, items).map_err(|error| error.in_argument("p"))?;
    let mut info = plan_shape(cx, dtype)?;
    let (draws, item_len) = (info.elements(), count(item_shape));
    if !item_shape.is_empty() {
        info.shape.extend_from_slice(item_shape);
        info.layout = Layout::Plain;
    }
    check_batch(&info, cx.sample.batch_size)?;
    let last = [(items - 1) as f64];
    constant::require_representable(
        cx.args,
        if options.shape.is_empty() { &last } else { &options.values },
        dtype,
    )?;
    let mut stream = cx.stream();
    let picks = (0..draws.min(info.elements())).map(|_| pick(weights, items, &mut stream));
    let value = |at: usize| if options.shape.is_empty() { at as f64 } else { options.values[at] };
    let values = picks.flat_map(|pick| (pick * item_len..(pick + 1) * item_len).map(value));
    cx.emit_tensor(Tensor::from_numbers(info, values)).map(one)
}

/// Draws an index below `items`, by `weights` if given. Those must have passed [`check_weights`].
pub(in crate::ops) fn pick(weights: Option<&[f64]>, items: usize, stream: &mut Stream) -> usize {
    let Some(weights) = weights else { return stream.below(items) };
    let mut left = stream.uniform(0.0, weights.iter().sum());
    let reached = |weight: &f64| {
        left -= weight;
        left < 0.0
    };
    weights.iter().position(reached).unwrap_or(weights.len() - 1)
}
