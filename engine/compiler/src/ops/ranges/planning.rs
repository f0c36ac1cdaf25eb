//! Value ranges while one sample is planned.

use super::{Array, MAX_VALUE, RangeContext, external, require_white};
use crate::ops::{LowerContext, Operator, PlannedTensor, PortValue, Role, WireType};
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::primitive::{JobId, Map, PerChannel, Primitive};
use pasteup_ir::tensor::{DType, Layout, ValueRange};
use smallvec::SmallVec;

impl LowerContext<'_> {
    /// An image's range, unless the node states another.
    pub fn range(&self, image: &PlannedTensor) -> Result<ValueRange> {
        Ok(self.stated()?.unwrap_or_else(|| self.jobs[image.job].range.clone()))
    }

    /// The white of an image whose colours the node changes.
    pub fn white(&self, image: &PlannedTensor) -> Result<f64> {
        require_white(&self.range(image)?)
    }

    /// A per-channel argument. Its default is an 8-bit level, which is rescaled to the image's
    /// range.
    pub fn level(&self, name: &str, image: &PlannedTensor) -> Result<PerChannel<f64>> {
        let values = self.per_channel(name, self.info(image.job).extent().channels)?;
        if self.args.given(name) {
            return Ok(values);
        }
        let ends = self.black_and_white(name, image)?;
        let scaled =
            |(level, [black, white]): (&f64, [f64; 2])| black + level * (white - black) / 255.0;
        Ok(values.iter().zip(ends).map(scaled).collect())
    }

    /// The black and white of each of an image's channels, for the default of the argument `name`.
    pub fn black_and_white(&self, name: &str, image: &PlannedTensor) -> Result<Vec<[f64; 2]>> {
        let channels = self.info(image.job).extent().channels;
        let ends = self.range(image)?.ends(channels);
        if ends.len() != channels {
            fail!("argument `{name}`: {}", super::rules::NO_DEFAULT);
        }
        Ok(ends)
    }

    /// A new job's default range: that of its first input. Attached images keep it.
    pub(in crate::ops) fn inherited_range(&self, work: &Primitive, dtype: DType) -> ValueRange {
        let first = work.inputs().first().map(|&input| self.jobs[input].range.clone());
        first.unwrap_or_default().converted(dtype)
    }

    /// Fails if `other` can't be pasted with `own`, as their ranges clash or its values would be
    /// clamped.
    pub(in crate::ops) fn require_alike(
        &self,
        own: &PlannedTensor,
        other: &PlannedTensor,
    ) -> Result<()> {
        let (own, other) = (&self.jobs[own.job], &self.jobs[other.job]);
        if own.range.clashes_with(&other.range) {
            fail!("{}", own.range.clash_with(&other.range));
        }
        let (canvas, source) = (own.output.dtype, other.output.dtype);
        let fits = canvas == source
            || other.range.white().is_some()
            || source.limits().into_iter().all(|end| canvas.holds(end));
        if !fits && self.args.dtype().is_none() {
            fail!(
                "the images are {canvas} and {source}, whose values {canvas} may not hold; Cast them to one type"
            );
        }
        Ok(())
    }

    fn stated(&self) -> Result<Option<ValueRange>> {
        Ok(self.optional(MAX_VALUE)?.map(|[white]| ValueRange::Levels(white)))
    }

    fn described(&self, job: JobId) -> Array {
        let (info, range) = (self.info(job), self.jobs[job].range.clone());
        let is_image = info.layout != Layout::Plain;
        let channels = is_image.then(|| info.extent().channels);
        Array { dtype: Some(info.dtype), channels, is_image, range }
    }

    /// Sets the ranges of the node's outputs, `made`. `types` covers all ports of the graph, and
    /// the node's own start at `first_port`.
    pub fn set_ranges(
        &mut self,
        operator: &Operator,
        may_skip: bool,
        (types, first_port): (&[WireType], usize),
        made: &mut [PortValue],
    ) -> Result<()> {
        let slot = self.sample.slot;
        let jobs =
            self.args.all_inputs().filter_map(|port| Some((port, self.data[port][slot].job()?)));
        let jobs: SmallVec<[_; 2]> = jobs.collect();
        let is_foreseen = jobs.iter().all(|&(port, job)| self.jobs[job].range == types[port].range);
        for (datum, carried) in made.iter_mut().zip(&types[first_port..]) {
            let PortValue::Array(image) = datum else { continue };
            let range = match &carried.range {
                range @ (ValueRange::Levels(_) | ValueRange::Normalized(_)) if is_foreseen => {
                    range.clone()
                }
                _ => {
                    let inputs: SmallVec<[_; 2]> =
                        jobs.iter().map(|&(_, job)| self.described(job)).collect();
                    self.derive(operator, may_skip, &inputs, image.job)?
                }
            };
            let job = &self.jobs[image.job];
            if job.node != self.node {
                // A job that is passed through keeps its range, as other wires share it. Restating
                // it takes a copy.
                let is_restated = self.args.given(MAX_VALUE) && job.range != range;
                if !is_restated || job.output.elements() == 0 {
                    continue;
                }
                image.job = self.copy(image.job)?;
            }
            self.jobs.own_mut(image.job).range = range;
        }
        Ok(())
    }

    fn copy(&mut self, job: JobId) -> Result<JobId> {
        let info = self.info(job).clone();
        let work = match self.known(job) {
            Some(tensor) => Primitive::Constant(tensor.clone()),
            None => Primitive::Map(Map::inside(job, [0; 2], info.extent().channels)),
        };
        self.emit(work, info)
    }

    fn derive(
        &self,
        operator: &Operator,
        may_skip: bool,
        inputs: &[Array],
        job: JobId,
    ) -> Result<ValueRange> {
        let (mut output, dtype) = (self.described(job), self.info(job).dtype);
        match (operator.role, &self.jobs[job].work) {
            (Role::Pixels, Primitive::Decode(decode)) if inputs.is_empty() => {
                return Ok(external::of_file(decode, dtype).converted(dtype));
            }
            (Role::Reader(_) | Role::Fed | Role::Function(_), Primitive::Constant(tensor)) => {
                // Code that keeps its input's type most likely keeps its range.
                let like = inputs.first().filter(|input| input.dtype == Some(dtype));
                let expected = like.map_or(external::of_type(dtype), |input| input.range.clone());
                output.range = external::verified(tensor, &expected);
            }
            // A large npy file's floats are unread, so nothing shows that they run from 0 to 1.
            (Role::Reader(_), Primitive::Decode(_)) => {
                output.range =
                    if dtype.is_float() { ValueRange::Unknown } else { external::of_type(dtype) };
            }
            _ if output.range == ValueRange::Undecided => output.range = ValueRange::Unknown,
            _ => {}
        }
        let node = RangeContext { args: self.args, inputs, output, stated: self.stated()? };
        let range = node.derive(operator).and_then(|range| {
            // Samples that pass unchanged must agree with the others.
            if may_skip && self.jobs[job].node == self.node {
                super::rules::with_skipped(&node, &range)?;
            }
            Ok(range)
        });
        range.map_err(|fault| {
            let error = Error::failed(fault.message);
            fault.argument.into_iter().fold(error, Error::in_argument)
        })
    }
}
