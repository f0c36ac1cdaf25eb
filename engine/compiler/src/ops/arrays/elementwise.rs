//! One formula over arrays that are broadcast as in NumPy.

use super::strided::{block, repeating_strides, strides};
use super::*;
use pasteup_ir::primitive::compute::{Pixel, PixelProgram, Tracer, Val};

/// The most elements that are constant-folded while planning. A back end is much faster for more.
pub const MAX_FOLDED_ELEMENTS: usize = 1 << 16;

/// Broadcasts shapes as NumPy does. The result has the layout of the first image of full rank.
pub fn broadcast(forms: &[PartialShape]) -> Result<PartialShape> {
    let rank = forms.iter().map(PartialShape::rank).max().unwrap_or(0);
    let mut shape: SmallVec<[Side; 3]> = smallvec::smallvec![Some(1); rank];
    for form in forms {
        for (joint, &own) in shape.iter_mut().rev().zip(form.shape.iter().rev()) {
            *joint = match (*joint, own) {
                (Some(1), other) | (other, Some(1)) | (None, other) | (other, None) => other,
                (joint, own) if joint == own => joint,
                _ => fail!(
                    "{} can't be broadcast together; counted from the last axis, lengths must be \
                     equal or 1",
                    forms.iter().map(PartialShape::to_string).collect::<Vec<_>>().join(" and ")
                ),
            };
        }
    }
    let mut layouts = forms.iter().filter(|form| form.rank() == rank).map(|form| form.layout);
    Ok(PartialShape {
        layout: layouts.find(|&layout| layout != Layout::Plain).unwrap_or(Layout::Plain),
        shape,
    })
}

impl LowerContext<'_> {
    /// Emits an elementwise job. `formula` gets the `params`, and one channel's value of each
    /// input.
    pub(super) fn elementwise(
        &mut self,
        inputs: &[JobId],
        params: &[f64],
        dtype: DType,
        formula: impl for<'t> Fn(&[Val<'t>], &[Val<'t>]) -> Val<'t>,
    ) -> Result<JobId> {
        let forms: SmallVec<[PartialShape; 3]> =
            inputs.iter().map(|&job| PartialShape::of(self.info(job))).collect();
        let (output, tracer) = (broadcast(&forms)?.info(dtype), Tracer::default());
        output.check_size()?;
        if output.elements() == 0 {
            return self.emit_numbers(output, []);
        }
        let params: SmallVec<[Val<'_>; 8]> =
            params.iter().map(|&value| tracer.param(value)).collect();
        let operands = inputs.iter().map(|&job| self.operand(&tracer, job, &output));
        let operands = operands.collect::<Result<SmallVec<[Pixel<'_>; 3]>>>()?;
        let channels = operands.iter().map(Pixel::len).max().unwrap_or(1);
        let channel = |channel: usize| {
            let values = operands.iter().map(|pixel| pixel[channel % pixel.len()]);
            formula(&params, &values.collect::<Pixel<'_>>())
        };
        let program = tracer.finish(&(0..channels).map(channel).collect::<Pixel<'_>>(), dtype);
        self.compute(program, output)
    }

    /// Traces a broadcast read of an input's pixel, with the output's channels or one for all.
    fn operand<'t>(
        &mut self,
        tracer: &'t Tracer,
        job: JobId,
        output: &TensorInfo,
    ) -> Result<Pixel<'t>> {
        let info = self.info(job).clone();
        let mut aligned = TensorInfo { dtype: info.dtype, ..output.clone() };
        let (missing, shared) = aligned.shape.split_at_mut(output.shape.len() - info.shape.len());
        missing.fill(1);
        shared.copy_from_slice(&info.shape);
        let (own, whole, zero) = (aligned.extent(), output.extent(), tracer.constant(0.0));
        let is_one_pixel = [own.height, own.width] == [1, 1] && own.channels <= 4;
        if is_one_pixel && let Some(known) = self.known(job) {
            return Ok(Numbers::from_tensor(known)?
                .values
                .iter()
                .map(|&n| tracer.param(n))
                .collect());
        }
        if is_one_pixel && info.layout == Layout::Plain {
            let row = tracer.input(job, &info)?;
            return Ok((0..own.channels)
                .map(|at| row.at([zero, tracer.constant(at as f32)])[0])
                .collect());
        }
        if info.layout == output.layout && [own.height, own.width] == [whole.height, whole.width] {
            return Ok(tracer.input(job, &info)?.here());
        }
        if info.layout == output.layout && info.layout != Layout::Plain {
            let ([y, x], along) = (tracer.position(), |len, at| if len == 1 { zero } else { at });
            return Ok(tracer.input(job, &info)?.at([along(own.height, y), along(own.width, x)]));
        }
        let from = repeating_strides(&info.shape, output.shape.len());
        let spread = [(job, block(&output.shape, (0, &from), (0, &strides(&output.shape))))];
        let info = TensorInfo { dtype: info.dtype, ..output.clone() };
        Ok(tracer.input(self.rearrange(spread.into_iter().collect(), info.clone())?, &info)?.here())
    }

    /// Emits a program. If its inputs are few constant numbers, it is folded while planning, so
    /// that an argument can use the result without another stage.
    fn compute(&mut self, program: PixelProgram, output: TensorInfo) -> Result<JobId> {
        let known: Option<Vec<&Tensor>> =
            program.inputs.iter().map(|&job| self.known(job)).collect();
        let is_few_numbers =
            output.layout == Layout::Plain && output.elements() <= MAX_FOLDED_ELEMENTS;
        let Some(known) = known.filter(|_| is_few_numbers) else {
            return self.emit(Primitive::PixelProgram(program), output);
        };
        let rows = known.into_iter().map(Numbers::from_tensor).collect::<Result<Vec<_>>>()?;
        let sizes: Vec<_> = rows.iter().map(|row| [1, row.values.len()]).collect();
        let read = |input: usize, [_, x, _]: [usize; 3]| rows[input].values[x] as f32;
        let values =
            (0..output.elements()).map(|x| program.evaluate([0, x], &sizes, read)[0].into());
        self.emit_numbers(output, values)
    }
}
