//! Arithmetic on images and numbers.

use super::elementwise::broadcast;
use super::*;
use crate::ops::color::levels;
use crate::ops::formula::{Formula, INPUTS};
use crate::schema::PROBABILITY;

/// The limit on formula steps times channels. A longer program takes too long to compile.
const MAX_STEPS: usize = 8192;

const fn operand(name: &'static str) -> Param {
    Param::input(name, Carries::Array).about("An image or numbers.")
}

pub static EXPRESSION: Operator = Operator {
    schema: Schema {
        name: "Expression",
        summary: "Computes a formula for each element of images and numbers.",
        details: "A formula has the inputs `a` to `h`, numbers, `pi`, `+ - * / // % **`, \
            `< <= > >= == !=`, `and`, `or` and `not`, which bind as in Python, and the functions abs, \
            floor, ceil, round, min, max, clamp(x, low, high), where(condition, x, y), pow, sqrt, exp, \
            log, log2, log10, sin, cos, tan, asin, acos, atan, atan2 and tanh. Shapes are broadcast as \
            in NumPy. Unlike DALI it converts only the result, so nothing wraps. Whole numbers are \
            exact, and floats are F32. Annotations follow the first image \
            that has any. [Formulas](graphs.md#formulas) gives the result's type.",
        category: Category::Numbers,
        groups: &[&[
            Param::text("formula", &[]).about("What to compute, such as `a * b ** 2`.").required(),
            operand("a").required(),
            operand("b"),
            operand("c"),
            operand("d").advanced(),
            operand("e").advanced(),
            operand("f").advanced(),
            operand("g").advanced(),
            operand("h").advanced(),
            Param::dtype().about("The type to give, if not the formula's own."),
            levels::MAX_VALUE
                .about("The value of white in the result, where the formula doesn't show it."),
            PROBABILITY
                .about("The fraction of samples that get the result. The others get `a`.")
                .advanced(),
        ]],
        ports: PORTS,
        starter: &[("formula", "\"a * a / 255\""), ("dtype", "U8")],
    },
    role: Role::Pixels,
    check,
    plan,
};

/// Parses the node's formula. Its input indices count only the wired inputs.
pub(in crate::ops) fn formula(args: &Arguments) -> Result<Formula> {
    let wired = INPUTS.into_iter().filter(|name| args.given(name));
    Formula::parse(args.text("formula").unwrap_or_default(), &wired.collect::<SmallVec<[_; 8]>>())
}

fn check(cx: &CheckContext<'_>) -> Result<Ports<WireType>, CheckError> {
    let formula = formula(cx.args).or_else(|cause| CheckError::argument("formula", cause))?;
    let types: Vec<_> = cx.args.all_inputs().map(|port| cx.types[port].dtype).collect();
    let form = PartialShape::of_inputs(cx).map(|forms| broadcast(&forms));
    PartialShape::port(form, cx.args.dtype().or(formula.dtype(&types)), cx)
}

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let formula = formula(cx.args)?;
    let inputs = cx.args.all_inputs().map(|port| cx.tensor_at(port, cx.sample.slot));
    let inputs = inputs.collect::<Result<SmallVec<[_; 8]>>>()?;
    let (jobs, types): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) =
        inputs.iter().map(|input| (input.job, Some(cx.info(input.job).dtype))).unzip();
    let channels = jobs.iter().map(|&job| cx.info(job).extent().channels).max().unwrap_or(1);
    if channels.saturating_mul(formula.steps()) > MAX_STEPS {
        fail!("the formula is too long for {channels} channels; split it over several nodes");
    }
    let dtype = cx.args.dtype().or(formula.dtype(&types)).unwrap_or(DType::F32);
    let job = match cx.evaluate_exactly(&formula, &jobs, dtype)? {
        Some(result) => cx.emit(Primitive::Constant(result.clone()), result.info().clone())?,
        None => {
            let literals: SmallVec<[_; 8]> = formula.literals.iter().map(|n| n.to_f64()).collect();
            cx.elementwise(&jobs, &literals, dtype, |literals, values| {
                formula.trace(literals, values)
            })?
        }
    };
    // Annotations don't come from an input that the formula doesn't read.
    let read: SmallVec<[_; 8]> =
        (0..inputs.len()).filter(|&at| formula.reads(at)).map(|at| inputs[at]).collect();
    let source = annotated(if read.is_empty() { &inputs } else { &read })?;
    cx.inherit(source, job, cx.info(source.job).layout == cx.info(job).layout)
}
