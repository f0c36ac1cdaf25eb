//! Exact integer arithmetic on the host, for values that the back ends' F32 would round.

use super::elementwise::MAX_FOLDED_ELEMENTS;
use super::strided::repeating_strides;
use super::*;
use crate::ops::formula::{Bounds, Formula, MAX_EXACT_F32, Number, bounds_of_type};
use pasteup_ir::primitive::Statistic;
use pasteup_ir::tensor::{Element, with_element};
use std::collections::HashSet;

pub(super) fn is_wider_than_f32(dtype: DType) -> bool {
    !dtype.is_float() && dtype.limits()[1] > MAX_EXACT_F32
}

/// Whether a node needs its inputs' values while planning, to be exact. It gets the node's
/// arguments, the inputs' types, and whether any input is an image.
pub type NeedsInputValues = fn(&Arguments, &[DType], bool) -> bool;

/// An operator's [`NeedsInputValues`] test, or `None` if it never needs its inputs' values.
pub fn needs_values(operator: &Operator) -> Option<NeedsInputValues> {
    let is = |other: &Operator| std::ptr::eq(operator, other);
    if is(&statistics::MIN) || is(&statistics::MAX) {
        return Some(|_, types, _| types.iter().copied().any(is_wider_than_f32));
    }
    is(&expression::EXPRESSION).then_some(|args, types, is_image| {
        expression::formula(args).is_ok_and(|formula| {
            let own = formula.dtype(&Vec::from_iter(types.iter().copied().map(Some)));
            let bounds = Vec::from_iter(types.iter().copied().map(bounds_of_type));
            needs_host(&formula, &bounds, args.dtype().or(own).unwrap_or(DType::F32), is_image)
        })
    })
}

/// Whether a pixel program might round an integer, or saturate one that is not a pixel.
fn needs_host(formula: &Formula, inputs: &[Bounds], dtype: DType, is_image: bool) -> bool {
    let (result, rounds) = formula.bounds(inputs);
    let exceeds = |bounds: &Bounds, [least, most]: [f64; 2]| {
        bounds.is_some_and(|[low, high]| low < least || high > most)
    };
    let has_large_input =
        || inputs.iter().any(|input| exceeds(input, [-MAX_EXACT_F32, MAX_EXACT_F32]));
    rounds || !is_image && (exceeds(&result, dtype.limits()) || has_large_input())
}

/// Reads element `at` from an array's bytes.
fn number(dtype: DType, bytes: &[u8], at: usize) -> Number {
    with_element!(dtype, T => {
        let value = bytemuck::pod_read_unaligned::<T>(&bytes[at * size_of::<T>()..][..size_of::<T>()]);
        match dtype.is_float() {
            true => Number::Float(Element::to_f64(value)),
            false => Number::Whole(value.convert::<i64>().into()),
        }
    })
}

fn bounds_of_values(tensor: &Tensor) -> Result<Bounds> {
    if tensor.dtype().is_float() {
        return Ok(None);
    }
    let bytes = tensor.bytes()?;
    let [low, high] = with_element!(tensor.dtype(), T => bytes
        .chunks_exact(size_of::<T>())
        .map(|value| bytemuck::pod_read_unaligned::<T>(value).convert::<i64>())
        .fold([0; 2], |[low, high], value| [value.min(low), value.max(high)]));
    Ok(Some([low as f64, high as f64]))
}

/// Builds a tensor from numbers. Pixels saturate, as do floats converted to integers; any other
/// number that doesn't fit is an error.
fn tensor(info: TensorInfo, values: impl Iterator<Item = Result<Number>>) -> Result<Tensor> {
    let (dtype, saturates) =
        (info.dtype, info.layout != Layout::Plain && !is_wider_than_f32(info.dtype));
    let fitting = |value: Result<Number>| {
        let value = value?;
        let fits = match value {
            Number::Whole(whole) if dtype == DType::I64 => i64::try_from(whole).is_ok(),
            Number::Float(float) if !dtype.is_float() || !float.is_finite() => true,
            _ => dtype.holds(value.to_f64()),
        };
        if !fits && !saturates {
            fail!(
                "{value} doesn't fit in {dtype}; choose a wider `dtype`, or clamp it in an Expression"
            );
        }
        Ok(value)
    };
    with_element!(dtype, T => {
        let element = |value| match value {
            Number::Whole(whole) => T::from_i64(whole.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            Number::Float(float) => T::from_f64(float),
        };
        let values = values.map(|value| fitting(value).map(element)).collect::<Result<Vec<T>>>()?;
        Ok(Tensor::from_vec(info, values))
    })
}

/// Converts a constant to another type, failing if an integer doesn't fit.
pub fn converted(numbers: &Tensor, dtype: DType) -> Result<Tensor> {
    let (info, bytes) = (numbers.info(), numbers.bytes()?);
    let unrounded = |value: Number| {
        // BF16 would make class 256 of class 257, and F16 class 2048 of class 2049.
        let stored = || with_element!(dtype, T => <T as Element>::to_f64(<T as Element>::from_f64(value.to_f64())));
        let is_half = dtype.is_half();
        if is_half && matches!(value, Number::Whole(_)) && stored() != value.to_f64() {
            fail!(
                "{value} doesn't fit in {dtype}; choose a wider `dtype`, or Cast it to F32 first to have it rounded"
            );
        }
        Ok(value)
    };
    let values = (0..info.elements()).map(|at| unrounded(number(info.dtype, &bytes, at)));
    tensor(TensorInfo { dtype, ..info.clone() }, values)
}

impl LowerContext<'_> {
    /// Evaluates a formula exactly on the host. `None` leaves it to a pixel program.
    pub(super) fn evaluate_exactly(
        &self,
        formula: &Formula,
        inputs: &[JobId],
        dtype: DType,
    ) -> Result<Option<Tensor>> {
        let known: Option<SmallVec<[&Tensor; 8]>> =
            inputs.iter().map(|&job| self.known(job)).collect();
        let Some(known) = known else { return Ok(None) };
        let forms: SmallVec<[PartialShape; 3]> =
            known.iter().map(|input| PartialShape::of(input.info())).collect();
        let output = elementwise::broadcast(&forms)?.info(dtype);
        let is_image = output.layout != Layout::Plain;
        let of_types: SmallVec<[_; 8]> =
            known.iter().map(|input| bounds_of_type(input.dtype())).collect();
        let is_few_wholes = !is_image
            && output.elements() <= MAX_FOLDED_ELEMENTS
            && of_types.iter().all(Option::is_some)
            && !formula.has_floats();
        if !is_few_wholes {
            if !needs_host(formula, &of_types, dtype, is_image) {
                return Ok(None);
            }
            let bounds =
                known.iter().map(|input| bounds_of_values(input)).collect::<Result<Vec<_>>>()?;
            if !needs_host(formula, &bounds, dtype, is_image) {
                return Ok(None);
            }
        }
        output.check_size()?;
        let bytes = known.iter().map(|input| input.bytes()).collect::<Result<Vec<_>>>()?;
        let strides = Vec::from_iter(
            known.iter().map(|input| repeating_strides(input.shape(), output.shape.len())),
        );
        let element = |index: usize| {
            let value = |input: usize| {
                let axes = output.shape.iter().zip(&strides[input]).rev();
                let (_, at) = axes.fold((index, 0), |(rest, at), (len, stride)| {
                    (rest / len, at + rest % len * stride)
                });
                number(known[input].dtype(), &bytes[input], at)
            };
            formula.evaluate(&(0..known.len()).map(value).collect::<SmallVec<[_; 8]>>())
        };
        tensor(output.clone(), (0..output.elements()).map(element)).map(Some)
    }

    /// The exact minimum or maximum of constant I32 or I64 values, over some axes.
    pub(super) fn exact_extreme(
        &mut self,
        input: JobId,
        over: &[usize],
        statistic: Statistic,
        output: TensorInfo,
    ) -> Result<JobId> {
        let rows = self.rows(input, over, output.elements())?;
        let Some(rows) = self.known(rows) else { fail!("its values are not known yet") };
        let pick = if statistic == Statistic::Min { i128::min } else { i128::max };
        let (bytes, len) = (rows.bytes()?, rows.shape()[1]);
        let extreme = |row: usize| {
            let values = (row * len..(row + 1) * len)
                .filter_map(|at| number(rows.dtype(), &bytes, at).whole());
            Ok(Number::Whole(values.reduce(pick).unwrap_or_default()))
        };
        let extremes = tensor(output.clone(), (0..output.elements()).map(extreme))?;
        self.emit(Primitive::Constant(extremes), output)
    }

    /// Fails if a pixel program would round large integers, such as ids. It detects only those that
    /// can be traced back to constants.
    pub fn require_exact_in_f32(&self, job: JobId, output: DType) -> Result<()> {
        let is_wide = |&job: &JobId| is_wider_than_f32(self.info(job).dtype);
        if !is_wide(&job) || !is_wider_than_f32(output) || self.jobs[job].range.white().is_some() {
            return Ok(());
        }
        let (mut waiting, mut seen) = (vec![job], HashSet::new());
        while let Some(job) = waiting.pop() {
            match &self.jobs[job].work {
                Primitive::Constant(values) => {
                    let mut ends = bounds_of_values(values)?.into_iter().flatten();
                    if let Some(large) = ends.find(|end| end.abs() > MAX_EXACT_F32) {
                        fail!(
                            "it computes in F32, which would round whole numbers as large as \
                             {large}; Cast the image to F32 first if that is meant"
                        );
                    }
                }
                Primitive::PixelProgram(_) => {}
                work => waiting.extend(
                    work.inputs()
                        .iter()
                        .copied()
                        .filter(|input| is_wide(input) && seen.insert(*input)),
                ),
            }
        }
        Ok(())
    }
}
