//! Values centred and scaled by their own statistics, or by given ones.

use super::elementwise::broadcast;
use super::statistics::{AXES, DDOF, axes_over, correction};
use super::*;
use pasteup_ir::primitive::Statistic;

pub static NORMALIZE: Operator = Operator {
    schema: Schema {
        name: "Normalize",
        summary: "Subtracts a sample's own mean, and divides by its own standard deviation.",
        details: "Each value becomes `scale * (value - mean) / stddev + shift`, or `shift` where the \
            deviation is 0. A given `mean` or `stddev` is broadcast as in NumPy; without axes, the \
            other is then found over the axes along which that one is repeated. DALI's `batch` has \
            no counterpart. For a data set's statistics in any layout, use CropMirrorNormalize.",
        category: Category::Convert,
        groups: &[
            AXES,
            &[
                Param::float("mean")
                    .about("What to subtract, if not the sample's mean.")
                    .arity(Arity::Any)
                    .slider(0.0, 255.0),
                Param::float("stddev")
                    .about("What to divide by, if not the sample's deviation from `mean`.")
                    .arity(Arity::Any)
                    .at_least(0.0)
                    .slider(0.0, 255.0),
                Param::float("scale")
                    .about("What to multiply the result by.")
                    .default("1")
                    .slider(0.0, 255.0),
                Param::float("shift")
                    .about("What to add at the end.")
                    .default("0")
                    .slider(-128.0, 128.0),
                Param::float("epsilon")
                    .about("What to add to the variance.")
                    .default("0")
                    .at_least(0.0)
                    .slider(0.0, 1.0)
                    .advanced(),
                DDOF,
                Param::dtype().about("The type to give.").default("F32"),
            ],
        ],
        ports: PORTS,
        starter: &[("axis_names", "\"HW\"")],
    },
    role: Role::Pixels,
    check: |cx| {
        cx.exclusive(&[&["axis_names"], &["axes"]])?;
        let shapes =
            GIVEN.iter().filter_map(|name| cx.args.expr(name)).flat_map(|expr| expr.shapes());
        let form = |input: PartialShape| {
            axes_over(cx.args, &input)?;
            shapes.into_iter().try_for_each(|shape| check_fit(&input, &shape))?;
            Ok(input)
        };
        PartialShape::port(PartialShape::of_wire(&cx.input()).map(form), cx.args.dtype(), cx)
    },
    plan,
};

const GIVEN: [&str; 2] = ["mean", "stddev"];

/// Fails unless a given `mean` or `stddev` broadcasts to the input's shape.
fn check_fit(input: &PartialShape, shape: &[usize]) -> Result<()> {
    let given = PartialShape::of(&TensorInfo::plain(DType::F32, shape));
    let joint = broadcast(&[input.clone(), given.clone()])?;
    let grows = |(own, joint): (&Side, &Side)| own.is_some() && own != joint;
    if joint.rank() > input.rank() || input.shape.iter().zip(&joint.shape).any(grows) {
        fail!("a `mean` or `stddev` of {given} is larger than the input, which is {input}");
    }
    Ok(())
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let image = cx.array("input")?;
    let (info, [mean, stddev]) = (cx.info(image.job).clone(), cx.lists(GIVEN)?);
    let (input, dtype) = (PartialShape::of(&info), cx.args.dtype().unwrap_or(DType::F32));
    let mut over = axes_over(cx.args, &input)?;
    for given in mean.iter().chain(&stddev) {
        check_fit(&input, &given.shape)?;
        if !cx.args.given("axes") && !cx.args.given("axis_names") {
            let repeats = strided::repeating_strides(&given.shape, input.rank());
            over.retain(|axis| repeats[*axis] == 0);
        }
    }
    if info.elements() == 0 {
        let job = cx.emit_numbers(TensorInfo { dtype, ..info }, [])?;
        return cx.inherit(image, job, true);
    }
    let mut reduced = TensorInfo { dtype: DType::F32, ..info.clone() };
    over.iter().for_each(|&axis| reduced.shape[axis] = 1);
    let mut find = |given: Option<&Numbers>, statistic| match given {
        Some(given) => cx.emit_numbers(
            TensorInfo::plain(DType::F32, &given.shape),
            given.values.iter().copied(),
        ),
        None => cx.reduce(image.job, &over, statistic, reduced.clone()),
    };
    let centre = find(mean.as_deref(), Statistic::Mean)?;
    let spread = find(stddev.as_deref(), Statistic::Deviation)?;
    // The variance about a given mean is the sample's variance plus the means' squared difference.
    let own =
        if mean.is_some() && stddev.is_none() { find(None, Statistic::Mean)? } else { centre };
    let corrected = if stddev.is_some() { 1.0 } else { correction(cx, &info, &over)? };
    let params = [corrected, cx.number("epsilon")?, cx.number("scale")?, cx.number("shift")?];
    let job =
        cx.elementwise(&[image.job, centre, spread, own], &params, dtype, |params, values| {
            let [corrected, epsilon, scale, shift] = [0, 1, 2, 3].map(|at| params[at]);
            let [value, centre, spread, own] = [0, 1, 2, 3].map(|at| values[at]);
            let variance =
                (spread * spread + (own - centre) * (own - centre)) * corrected + epsilon;
            (value - centre) * variance.select(scale / variance.sqrt(), 0.0) + shift
        })?;
    cx.inherit(image, job, true)
}
