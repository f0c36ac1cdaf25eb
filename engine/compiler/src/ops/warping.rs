//! What the operators that warp have in common.

use super::wire_type::Side;
use super::*;
use crate::argument::Expr;
use crate::schema::PROBABILITY;
use pasteup_ir::annotation::Transform;
use pasteup_ir::error::fail;
use pasteup_ir::primitive::{Filter, PerChannel};
use pasteup_ir::tensor::{DType, Extent};

pub const SIZE: Param = Param::float("size")
    .about("The size to give, if not the input's.")
    .arity(Arity::SIZE)
    .pixels(1.0);

pub const FILL_OR_EDGE: Param = Param::float("fill_value")
    .about("The value outside the image: one, or one a channel. Without it, the edge is repeated.")
    .arity(Arity::List)
    .fill();

pub const FILL: Param =
    FILL_OR_EDGE.about("The value outside the image: one, or one a channel.").default("0");

pub const INVERSE_MAP: Param = Param::bool("inverse_map")
    .about("Whether the matrix takes the output to the input, rather than the input to the output.")
    .default("true");

pub const PARAMS: &[Param] = &[
    Param::choice("interp_type", &["Nearest", "Linear"])
        .about("The filter. For a mask or an `Index` image it is `Nearest` unless it is given.")
        .default("Linear"),
    DTYPE,
    PROBABILITY,
];

/// Checks a warp, and gives its output type. Without the argument `size`, its size is `otherwise`.
pub fn check(cx: &CheckContext<'_>, otherwise: [Side; 2]) -> Result<Ports<WireType>, CheckError> {
    cx.per_channel("fill_value", cx.input().sides()[2])?;
    Ok(one(cx.input().resized(checked_size(cx, otherwise), cx.args.dtype())))
}

/// What [`size`] will give, as far as is known before the run.
pub fn checked_size(cx: &CheckContext<'_>, otherwise: [Side; 2]) -> [Side; 2] {
    let side = |axis: usize| Some(cx.args.constant("size")?.get(axis)?.round() as usize);
    if cx.args.given("size") { [side(0), side(1)] } else { otherwise }
}

/// Like [`check`], with the input's size as the default.
pub fn check_same_size(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    let [height, width, _] = cx.input().sides();
    check(cx, [height, width])
}

/// Refuses a constant `matrix` that no sample could use.
pub fn check_matrix(cx: &CheckContext<'_>, rows: usize) -> Result<(), CheckError> {
    let Some(Expr::Constant(numbers)) = cx.args.expr("matrix") else { return Ok(()) };
    matrix_of(&numbers.shape, &numbers.values, rows)
        .map(drop)
        .or_else(|cause| CheckError::argument("matrix", cause))
}

pub fn matrix_of(shape: &[usize], values: &[f64], rows: usize) -> Result<Transform> {
    if shape != [rows, 3] && shape != [3 * rows] {
        fail!(
            "expected {rows} rows of 3 numbers, or a list of {}, not the shape {shape:?}",
            3 * rows
        );
    }
    let mut matrix = Transform::default();
    matrix.0.as_flattened_mut().iter_mut().zip(values).for_each(|(to, from)| *to = *from);
    invertible(matrix)
}

fn invertible(transform: Transform) -> Result<Transform> {
    if !transform.inverse().0.as_flattened().iter().all(|value| value.is_finite()) {
        fail!(
            "the transform flattens the image to a line or a point; give one that has an inverse"
        );
    }
    Ok(transform)
}

/// The argument `matrix` as it is written, if it is given.
pub fn matrix(cx: &LowerContext<'_>, rows: usize) -> Result<Option<Transform>> {
    let matrix =
        cx.numbers("matrix")?.map(|numbers| matrix_of(&numbers.shape, &numbers.values, rows));
    matrix.transpose().map_err(|error| error.in_argument("matrix"))
}

/// The argument `size`, or else the image's.
pub fn size(cx: &LowerContext<'_>, image: Extent) -> Result<[usize; 2]> {
    let size = cx.optional("size")?.map(|size| size.map(|side| side.round() as usize));
    Ok(size.unwrap_or([image.height, image.width]))
}

/// The argument `fill_value`. Without it, the edge is repeated.
pub fn fill_or_edge(cx: &LowerContext<'_>, channels: usize) -> Result<Option<PerChannel<f64>>> {
    cx.args.get("fill_value").map(|_| cx.per_channel("fill_value", channels)).transpose()
}

pub fn linear([[a, b], [c, d]]: [[f64; 2]; 2]) -> Transform {
    Transform([[a, b, 0.0], [c, d, 0.0], [0.0, 0.0, 1.0]])
}

/// A rotation about the origin, counter-clockwise on screen.
pub fn rotation(degrees: f64) -> Transform {
    let (sin, cos) = libm::sincos((degrees % 360.0).to_radians());
    linear([[cos, sin], [-sin, cos]])
}

/// Warps the node's input with its filter, fill and type.
pub fn emit(
    cx: &mut LowerContext<'_>,
    output_from_input: Transform,
    size: [usize; 2],
) -> Result<Ports<PortValue>> {
    let (tensor, info) = cx.image()?;
    let filter = resampling::filter(cx.choice("interp_type")?);
    let fill = fill_or_edge(cx, info.extent().channels);
    let dtype = cx.args.dtype().unwrap_or(info.dtype);
    // Converts before warping, as the input's type may not hold interpolated values or the fill.
    let working = if dtype == info.dtype || filter == Filter::Nearest { dtype } else { DType::F32 };
    let source = tensor.with_pixels(cx.recast(tensor.job, working, info.layout.interleaved())?);
    let warped = cx.warp(&source, &invertible(output_from_input)?, size, filter, fill?)?;
    Ok(one(warped.with_pixels(cx.recast(warped.job, dtype, info.layout)?).into()))
}
