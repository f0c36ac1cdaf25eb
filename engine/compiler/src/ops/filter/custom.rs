//! A convolution with the user's own kernel.

use super::*;
use crate::argument::Expr;
use pasteup_ir::primitive::Map;
use pasteup_ir::tensor::Extent;

const MAX_WEIGHTS: usize = 4096;

pub static FILTER: Operator = Operator {
    schema: Schema {
        name: "Filter",
        summary: "Filters each channel with a kernel of your own.",
        details: "As in DALI and OpenCV, the kernel isn't flipped, so it is a correlation. Sums are made in F32.",
        category: Category::Filter,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("filter")
                .about("The weights, as a list of rows.")
                .arity(Arity::Any)
                .slider(-8.0, 8.0)
                .required(),
            Param::int("anchor")
                .about("The weight that lies on the pixel itself. −1 stands for the middle one.")
                .arity(Arity::POINT)
                .default("-1")
                .range(-1.0, MAX_WEIGHTS as f64)
                .slider(-1.0, 15.0)
                .advanced(),
            Param::choice("border", &["Reflect101", "Reflect1001", "Wrap", "Clamp", "Constant"])
                .about("What lies before `abc..z`: `cb`, `ba`, `yz`, `aa`, or `fill_value`.")
                .default("Reflect101")
                .fixed(),
            fill("fill_value").about("The value of a Constant border: one, or one a channel.")
                .advanced(),
            Param::choice("mode", &["Same", "Valid"])
                .about("Whether to keep the size, or only the pixels whose kernel lies inside the image.")
                .default("Same")
                .fixed()
                .advanced(),
            DTYPE,
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("filter", "[[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]")],
    },
    role: Role::Pixels,
    check,
    plan,
};

fn kernel_size(shape: &[usize]) -> Result<[usize; 2]> {
    let &[rows @ (1..), columns @ (1..)] = shape else {
        fail!("expected rows of weights such as [[1, 2], [3, 4]], not the shape {shape:?}")
    };
    if rows * columns > MAX_WEIGHTS {
        fail!("{rows}×{columns} weights are past the limit of {MAX_WEIGHTS}");
    }
    Ok([rows, columns])
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    let [height, width, channels] = cx.input().sides();
    cx.per_channel("fill_value", channels)?;
    let kernel = match cx.args.expr("filter") {
        Some(Expr::Constant(weights)) => Some(
            kernel_size(&weights.shape).or_else(|cause| CheckError::argument("filter", cause))?,
        ),
        _ => None,
    };
    if cx.args.constant_choice("mode") != Some("Valid") {
        return check_same(cx);
    }
    let size = [0, 1].map(|axis| [height, width][axis]?.checked_sub(kernel?[axis] - 1));
    Ok(one(cx.input().resized(size, cx.args.dtype())))
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (tensor, info) = cx.image()?;
    let weights = cx.numbers("filter")?.unwrap_or_default();
    let kernel = kernel_size(&weights.shape).map_err(|error| error.in_argument("filter"))?;
    let is_valid = cx.choice("mode")? == "Valid";
    let given = if is_valid { [-1.0; 2] } else { cx.pair("anchor")? };
    let anchor =
        [0, 1].map(|axis| if given[axis] < 0.0 { kernel[axis] / 2 } else { given[axis] as usize });
    let ([rows, columns], Extent { height, width, channels }) = (kernel, info.extent());
    if anchor[0] >= rows || anchor[1] >= columns {
        fail!("the `anchor` {anchor:?} is outside the {rows}×{columns} kernel; count from 0");
    }
    if is_valid && (rows > height || columns > width) {
        fail!("a {rows}×{columns} kernel doesn't fit in {info}; use `mode: Same`");
    }
    let taps = weights.values.iter().enumerate().map(|(at, &weight)| Tap {
        down: (at / columns) as i32 - anchor[0] as i32,
        right: (at % columns) as i32 - anchor[1] as i32,
        weight: weight as f32,
    });
    let dtype = cx.args.dtype().unwrap_or(info.dtype);
    let inner = |from: &PlannedTensor| Map::inside(from.job, anchor.map(|at| at as i64), channels);
    if !is_valid && cx.choice("border")? != "Reflect101" {
        let padded = with_border(cx, tensor, anchor, [height + rows - 1, width + columns - 1])?;
        let filtered = convolve(cx, &tensor.with_pixels(padded.job), taps, dtype)?;
        let job = cx.emit(Primitive::Map(inner(&filtered)), TensorInfo { dtype, ..info })?;
        return Ok(one(tensor.with_pixels(job).into()));
    }
    let mut filtered = interleaved(cx, tensor, |cx, from| convolve(cx, from, taps, dtype))?;
    if is_valid {
        let size = Extent { height: height + 1 - rows, width: width + 1 - columns, channels };
        filtered =
            cx.window(&filtered, inner(&filtered), TensorInfo::image(dtype, info.layout, size))?;
    }
    Ok(one(filtered.into()))
}

/// The image at `corner` of a canvas of `size`, with the node's border around it.
fn with_border(
    cx: &mut LowerContext<'_>,
    from: &PlannedTensor,
    corner: [usize; 2],
    size: [usize; 2],
) -> Result<JobResult> {
    let (image, info, border) =
        (JobResult::of(cx, from.job), cx.info(from.job), cx.choice("border")?);
    let (dtype, fill) = (info.dtype, cx.per_channel("fill_value", info.extent().channels)?);
    JobResult::traced(cx, dtype, size, |tracer, position| {
        let [(y, in_rows), (x, in_columns)] = [0, 1].map(|axis| {
            let at = position[axis] - tracer.param(corner[axis] as f64);
            let len = tracer.param(image.size()[axis] as f64);
            let wrapped = |period| at - exact::quotient(at, period) * period;
            let inside = match border {
                "Wrap" => wrapped(len),
                "Reflect1001" => wrapped(len * 2.0).min(len * 2.0 - 1.0 - wrapped(len * 2.0)),
                _ => at,
            };
            (inside, at.clamp(0.0, len - 1.0).equals(at))
        });
        let pixel = image.source(tracer)?.at([y, x]);
        if border != "Constant" {
            return Ok(pixel);
        }
        let filled = |(value, fill)| (in_rows * in_columns).select(value, tracer.param(fill));
        Ok(pixel.into_iter().zip(fill).map(filled).collect())
    })
}
