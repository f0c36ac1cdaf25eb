//! Writes a pixel program as ordinary arithmetic.
//!
//! A plain `f32` becomes part of the code. Whatever may differ between samples must go through
//! [`Tracer::param`], or each value gets a kernel of its own.

use super::code::Draft;
use super::{Binary, Instr, PixelProgram, Place, Reg, Unary};
use crate::error::{Result, fail};
use crate::primitive::JobId;
use crate::random::Stream;
use crate::tensor::{DType, TensorInfo};
use smallvec::SmallVec;
use std::cell::RefCell;

/// Programs are unrolled over channels, so this bounds their length.
const MAX_CHANNELS: usize = 512;

/// One value for each channel.
pub type Pixel<'t> = SmallVec<[Val<'t>; 4]>;

pub struct Tracer {
    instrs: RefCell<Vec<Instr>>,
    params: RefCell<Vec<f32>>,
    inputs: RefCell<SmallVec<[(JobId, DType, Place); 2]>>,
}

/// A traced value: one F32 for each pixel.
#[derive(Clone, Copy)]
pub struct Val<'t> {
    tracer: &'t Tracer,
    reg: Reg,
}

/// An image that the program reads.
#[derive(Clone, Copy)]
pub struct Source<'t> {
    tracer: &'t Tracer,
    input: u16,
    channels: u16,
}

/// A lookup table among the program's parameters.
#[derive(Clone, Copy)]
pub struct Table {
    first: u32,
    len: u32,
}

impl Default for Tracer {
    fn default() -> Self {
        Self {
            instrs: Vec::with_capacity(64).into(),
            params: Vec::with_capacity(48).into(),
            inputs: RefCell::default(),
        }
    }
}

fn check_channels(channels: usize) -> Result<u16> {
    if channels > MAX_CHANNELS {
        fail!("{channels} channels are past its limit of {MAX_CHANNELS}");
    }
    Ok(channels as u16)
}

impl Tracer {
    fn push(&self, instr: Instr) -> Val<'_> {
        let mut instrs = self.instrs.borrow_mut();
        instrs.push(instr);
        Val { tracer: self, reg: instrs.len() as Reg - 1 }
    }

    pub fn constant(&self, value: f32) -> Val<'_> {
        self.push(Instr::Const(value.to_bits()))
    }

    pub fn param(&self, value: f64) -> Val<'_> {
        self.push(Instr::Param(self.table([value as f32]).first))
    }

    /// Adds a lookup table of at least one value. Its length is part of the code.
    pub fn table(&self, values: impl IntoIterator<Item = f32>) -> Table {
        let mut params = self.params.borrow_mut();
        let first = params.len() as u32;
        params.extend(values);
        Table { first, len: params.len() as u32 - first }
    }

    /// The output pixel's `[y, x]`, in whole numbers.
    pub fn position(&self) -> [Val<'_>; 2] {
        [self.push(Instr::Y), self.push(Instr::X)]
    }

    /// Numbers in `[0, 1)` that depend only on the stream, the position and the channel.
    pub fn noise<'t>(
        &'t self,
        stream: &mut Stream,
        [y, x]: [Val<'t>; 2],
        channels: usize,
    ) -> Result<Pixel<'t>> {
        let key = self.table([(); 4].map(|()| stream.below(1 << 16) as f32)).first;
        let draw = |channel| self.push(Instr::Random { key, channel, y: y.reg, x: x.reg });
        Ok((0..check_channels(channels)?).map(draw).collect())
    }

    /// Adds an input image. `info` is the job's output, and has at least one element.
    pub fn input(&self, job: JobId, info: &TensorInfo) -> Result<Source<'_>> {
        self.input_at(job, info, Place::SAME)
    }

    pub fn input_at(&self, job: JobId, info: &TensorInfo, place: Place) -> Result<Source<'_>> {
        let (mut inputs, wanted) = (self.inputs.borrow_mut(), (job, info.dtype, place));
        let input = inputs.iter().position(|&known| known == wanted).unwrap_or_else(|| {
            inputs.push(wanted);
            inputs.len() - 1
        });
        Ok(Source {
            tracer: self,
            input: input as u16,
            channels: check_channels(info.extent().channels)?,
        })
    }

    /// The program that gives `pixel`, converted to `output`. It ends the tracing.
    pub fn finish(&self, pixel: &[Val<'_>], output: DType) -> PixelProgram {
        let (inputs, params) = (self.inputs.take(), self.params.take());
        let draft = Draft {
            instrs: self.instrs.take(),
            results: pixel.iter().map(|value| value.reg).collect(),
            inputs: inputs.iter().map(|&(_, dtype, _)| dtype).collect(),
            output,
            params: params.len(),
        };
        PixelProgram {
            code: draft.intern(),
            inputs: inputs.iter().map(|&(job, ..)| job).collect(),
            places: inputs.iter().map(|&(.., place)| place).collect(),
            params,
            joins: true,
        }
    }
}

impl<'t> Source<'t> {
    /// The pixel at the output's own position. Only such reads are fused, and they are the fastest.
    pub fn here(self) -> Pixel<'t> {
        let read = |channel| self.tracer.push(Instr::Here { input: self.input, channel });
        (0..self.channels).map(read).collect()
    }

    /// The pixel at `[y, x]`. Fractions are dropped, and the edge is repeated.
    pub fn at(self, position: [Val<'t>; 2]) -> Pixel<'t> {
        (0..self.channels).map(|channel| self.channel_at(channel.into(), position)).collect()
    }

    /// One channel of [`Self::at`].
    pub fn channel_at(self, channel: usize, [y, x]: [Val<'t>; 2]) -> Val<'t> {
        let (input, channel) = (self.input, channel as u16);
        self.tracer.push(Instr::Load { input, channel, y: y.reg, x: x.reg })
    }
}

impl Table {
    /// Looks a value up. The index is truncated and clamped to the table.
    pub fn at(self, index: Val<'_>) -> Val<'_> {
        index.tracer.push(Instr::Table { first: self.first, len: self.len, at: index.reg })
    }
}

/// A value, or a constant.
pub trait Operand<'t>: Copy {
    fn traced(self, tracer: &'t Tracer) -> Val<'t>;
}

impl<'t> Operand<'t> for Val<'t> {
    fn traced(self, _: &'t Tracer) -> Self {
        self
    }
}

impl<'t> Operand<'t> for f32 {
    fn traced(self, tracer: &'t Tracer) -> Val<'t> {
        tracer.constant(self)
    }
}

macro_rules! methods {
    ($($unary:ident $one:ident),*; $($binary:ident $two:ident),*) => {
        $(pub fn $unary(self) -> Self {
            self.tracer.push(Instr::Unary(Unary::$one, self.reg))
        })*
        $(pub fn $binary(self, other: impl Operand<'t>) -> Self {
            self.binary(Binary::$two, other)
        })*
    };
}

impl<'t> Val<'t> {
    fn binary(self, op: Binary, other: impl Operand<'t>) -> Self {
        let other = other.traced(self.tracer);
        self.tracer.push(Instr::Binary(op, self.reg, other.reg))
    }

    methods!(
        abs Abs, floor Floor, round_even RoundEven, sqrt Sqrt, exp Exp, log Log, sin Sin, cos Cos;
        min Min, max Max, below Less, at_most LessOrEqual, equals Equal, pow Pow, atan2 Atan2
    );

    /// Clamps the value. NaN gives `low`.
    pub fn clamp(self, low: impl Operand<'t>, high: impl Operand<'t>) -> Self {
        self.max(low).min(high)
    }

    /// `then` where this value isn't 0, and `otherwise` elsewhere.
    pub fn select(self, then: impl Operand<'t>, otherwise: impl Operand<'t>) -> Self {
        let (then, otherwise) = (then.traced(self.tracer), otherwise.traced(self.tracer));
        self.tracer.push(Instr::Select(self.reg, then.reg, otherwise.reg))
    }

    /// Rounded and saturated as by storing it.
    pub fn convert(self, dtype: DType) -> Self {
        self.tracer.push(Instr::Convert(dtype, self.reg))
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),*) => {$(
        impl<'t, T: Operand<'t>> std::ops::$op<T> for Val<'t> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Binary::$op, other)
            }
        }

        impl<'t> std::ops::$op<Val<'t>> for f32 {
            type Output = Val<'t>;

            fn $method(self, other: Val<'t>) -> Val<'t> {
                other.tracer.constant(self).binary(Binary::$op, other)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl std::ops::Neg for Val<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.tracer.push(Instr::Unary(Unary::Neg, self.reg))
    }
}
