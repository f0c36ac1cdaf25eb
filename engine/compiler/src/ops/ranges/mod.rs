//! Infers each wire's [`ValueRange`].
//!
//! Each operator has one rule, for both the checker and the planner. The planner runs it again only
//! for a sample whose ranges the checker could not infer.

mod external;
mod planning;
mod rules;

use super::{CheckContext, CheckError, Operator, WireType};
use crate::argument::{Arguments, Expr};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::tensor::{DType, Layout, ValueRange};
use smallvec::SmallVec;

/// The argument by which the user states an image's white.
const MAX_VALUE: &str = "max_value";

/// What a range rule knows of an array. `None` means that it depends on the data.
#[derive(Clone, Default)]
struct Array {
    dtype: Option<DType>,
    channels: Option<usize>,
    is_image: bool,
    range: ValueRange,
}

impl Array {
    fn of_wire(carried: &WireType) -> Self {
        Self {
            dtype: carried.dtype,
            channels: carried.sides()[2],
            is_image: carried.layout != Some(Layout::Plain),
            range: carried.range.clone(),
        }
    }
}

struct RangeContext<'a> {
    args: &'a Arguments,
    /// In the order of the node's arguments, which puts the main input first.
    inputs: &'a [Array],
    /// The output, with the range that it has before any rule applies.
    output: Array,
    /// The range that `max_value` states, if it is given.
    stated: Option<ValueRange>,
}

impl RangeContext<'_> {
    /// The main input's range, unless the node states another.
    fn input(&self) -> ValueRange {
        let own = || self.inputs.first().map(|input| input.range.clone());
        self.stated.clone().or_else(own).unwrap_or_default()
    }

    /// The extreme values of an argument that the graph sets, as far as they are known before the run.
    fn extremes(&self, name: &str) -> Vec<f64> {
        self.args
            .expr(name)
            .filter(|_| self.args.given(name))
            .map(Expr::extremes)
            .unwrap_or_default()
    }

    /// The range of the node's output.
    fn derive(&self, operator: &Operator) -> Result<ValueRange, CheckError> {
        let range = rules::of(operator)(self)?;
        let range = self.output.dtype.into_iter().fold(range, ValueRange::converted);
        for fill in self.args.0.iter().filter(|bound| bound.param.is_fill && bound.given) {
            self.check_fits(fill.param.name, self.output.dtype)?;
            self.check_scale(fill.param.name, &range)?;
        }
        Ok(range)
    }

    /// Refuses a value that storing would clamp by more than a fraction.
    fn check_fits(&self, name: &'static str, dtype: Option<DType>) -> Result<(), CheckError> {
        let Some(dtype) = dtype else { return Ok(()) };
        let [least, most] = dtype.limits();
        match self.extremes(name).into_iter().find(|&value| !dtype.holds(value.trunc())) {
            Some(value) => CheckError::argument(
                name,
                format!(
                    "{dtype} holds {least} to {most}, not {value}; change it, or use a wider type"
                ),
            ),
            None => Ok(()),
        }
    }

    /// Refuses a level that was written for 8 bits on an image that runs from 0 to 1.
    fn check_scale(&self, name: &'static str, range: &ValueRange) -> Result<(), CheckError> {
        if *range != ValueRange::Levels(1.0) {
            return Ok(());
        }
        match self.extremes(name).into_iter().find(|&value| value > 2.0) {
            Some(value) => CheckError::argument(
                name,
                format!(
                    "{value} is far past white, as the image runs from 0 to 1; divide it by 255, or \
                     state the image's white with a Cast's `{MAX_VALUE}`"
                ),
            ),
            None => Ok(()),
        }
    }
}

/// Fails on a normalised image, as colour operators need black at 0.
fn require_not_normalized(range: &ValueRange) -> Result<()> {
    if matches!(range, ValueRange::Normalized(_)) {
        fail!(
            "it works on colours, but the image is normalised; put it before the node that normalises"
        );
    }
    Ok(())
}

/// The white level, for an operator that changes colours. Fails if that is unknown.
fn require_white(range: &ValueRange) -> Result<f64> {
    require_not_normalized(range)?;
    let Some(white) = range.white() else {
        fail!(
            "it needs the value of white, which is not known for class numbers, signed data, floats \
             outside 0 to 1 and the results of some formulas and code; state it with `{MAX_VALUE}`, \
             as in Cast(dtype: F32, {MAX_VALUE}: 255) before this node"
        )
    };
    Ok(white)
}

/// Sets the ranges of a node's ports. Fails if the node would be wrong on its inputs' ranges.
pub fn check(
    operator: &Operator,
    cx: &CheckContext<'_>,
    may_skip: bool,
    ports: &mut [WireType],
) -> Result<(), CheckError> {
    let inputs: SmallVec<[Array; 2]> =
        cx.args.all_inputs().map(|port| Array::of_wire(&cx.types[port])).collect();
    let stated = cx.args.given(MAX_VALUE).then(|| match cx.args.constant(MAX_VALUE) {
        Some(&[white]) => ValueRange::Levels(white),
        _ => ValueRange::Undecided,
    });
    for port in ports.iter_mut().filter(|port| !port.is_file) {
        let (output, stated) = (Array::of_wire(port), stated.clone());
        let node = RangeContext { args: cx.args, inputs: &inputs, output, stated };
        port.range = node.derive(operator)?;
        if may_skip {
            port.range = rules::with_skipped(&node, &port.range)?;
        }
    }
    Ok(())
}
