//! Numbers that are written in the graph, on a wire.

use super::*;
use crate::argument::Expr;
use crate::schema::Category;
use pasteup_ir::error::fail;
use pasteup_ir::tensor::{DType, Layout, Shape, TensorInfo, count};

/// The element limit of a stated `shape`, as each sample of a batch holds its own copy.
const MAX_VALUES: usize = 1 << 22;

pub static CONSTANT: Operator = Operator {
    schema: Schema {
        name: "Constant",
        summary: "Puts numbers on a wire.",
        details: "A formula can take them, such as a factor for each channel. Like any list, they \
            may hold wires and draws.",
        category: Category::Numbers,
        groups: &[&[
            Param::float("value").about("A number, or lists of them.").arity(Arity::Any).required(),
            Param::int("shape")
                .about("The shape to give, if not that of `value`. A single number fills it.")
                .arity(Arity::List)
                .pixels(0.0)
                .fixed()
                .advanced(),
            Param::dtype().about("The type to give.").default("F32"),
        ]],
        ports: &[Port { name: "values", summary: "The numbers.", carries: Carries::Numbers }],
        starter: &[("value", "[1, 1, 1]")],
    },
    role: Role::Host,
    check: |cx| {
        check_representable(cx, "value")?;
        let shapes = cx.args.expr("value").map(Expr::shapes).unwrap_or_default();
        let own = shapes.first().filter(|first| shapes.iter().all(|shape| shape == *first));
        let shape = own.map(|own| shape(cx.args, own)).transpose();
        let shape = shape.or_else(|cause| CheckError::argument("shape", cause))?;
        Ok(one(WireType {
            dtype: cx.args.dtype(),
            layout: Some(Layout::Plain),
            shape: shape.map(|shape| shape.into_iter().map(Some).collect()),
            early: true,
            ..WireType::default()
        }))
    },
    plan: |cx| {
        let numbers = cx.numbers("value")?.unwrap_or_default();
        let dtype = cx.args.dtype().unwrap_or(DType::F32);
        if cx.args.constant("value").is_none() {
            require_representable(cx.args, &numbers.values, dtype)
                .map_err(|error| error.in_argument("value"))?;
        }
        let info = TensorInfo::plain(dtype, &shape(cx.args, &numbers.shape)?);
        let values = numbers.values.iter().copied().cycle().take(info.elements());
        Ok(one(PlannedTensor { job: cx.emit_numbers(info, values)?, annotations: None }.into()))
    },
};

/// Fails on values that `dtype` would clamp, and on integers that the default F32 would round.
pub(in crate::ops) fn require_representable(
    args: &Arguments,
    values: &[f64],
    dtype: DType,
) -> Result<()> {
    if let Some(value) = values.iter().find(|&&value| !dtype.holds(value)) {
        fail!("{value} doesn't fit in {dtype}; choose a wider `dtype`");
    }
    // Compares F32's shortest decimal form, so that a literal such as 1e12 passes.
    let is_rounded = |&&value: &&f64| {
        value.fract() == 0.0
            && f64::from(value as f32) != value
            && (value as f32).to_string() != value.to_string()
    };
    if dtype == DType::F32
        && !args.given("dtype")
        && let Some(value) = values.iter().find(is_rounded)
    {
        fail!("F32 would round {value}; set `dtype` to I64, or to F32 if that is meant");
    }
    Ok(())
}

/// [`require_representable`] for an argument that is the same for all samples.
pub(in crate::ops) fn check_representable(
    cx: &CheckContext<'_>,
    name: &'static str,
) -> Result<(), CheckError> {
    let (values, dtype) = (cx.args.constant(name).unwrap_or_default(), cx.args.dtype());
    require_representable(cx.args, values, dtype.unwrap_or(DType::F32))
        .or_else(|cause| CheckError::argument(name, cause))
}

/// The output's shape, for a `value` of the shape `own`.
fn shape(args: &Arguments, own: &[usize]) -> Result<Shape> {
    let Some(stated) = args.constant("shape") else { return Ok(own.into()) };
    let stated: Shape = stated.iter().map(|&len| len as usize).collect();
    let (given, wanted) = (count(own), count(&stated));
    if given != 1 && given != wanted {
        fail!("{given} values don't make the shape {stated:?}; give one value, or {wanted}");
    }
    if wanted > MAX_VALUES {
        fail!("the shape {stated:?} is past the limit of {MAX_VALUES} values");
    }
    Ok(stated)
}
