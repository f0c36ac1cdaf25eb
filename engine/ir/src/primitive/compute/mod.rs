//! A small program that makes each output pixel, in F32. Most operators lower to one.
//!
//! A program's [`PixelIr`] is kept apart from its parameters, so that all samples share one kernel.
//!
//! The CPU runs each step over 320 pixels before the next, in a vectorised loop.

mod code;
mod inline;
mod instr;
mod trace;

pub use code::PixelIr;
pub use instr::{Binary, Instr, Reg, Unary, convert, index};
pub use trace::{Pixel, Source, Table, Tracer, Val};

use super::JobId;
use crate::random::noise;
use smallvec::SmallVec;

/// The output has one channel for each of the code's results, in any layout.
#[derive(Clone, Debug)]
pub struct PixelProgram {
    pub code: &'static PixelIr,
    pub inputs: SmallVec<[JobId; 2]>,
    /// One for each input.
    pub places: SmallVec<[Place; 2]>,
    pub params: Vec<f32>,
    /// Whether earlier programs may be inlined into this one. False where the code differs between
    /// samples, as inlining would multiply the kernels to compile.
    pub joins: bool,
}

/// Where [`Instr::Here`] reads for output pixel `[y, x]`: at `first + step * [y, x]`, inside the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub first: [i32; 2],
    /// 1, or -1 along a mirrored axis.
    pub step: [i32; 2],
}

impl Place {
    pub const SAME: Self = Self { first: [0; 2], step: [1; 2] };

    /// A window of `[height, width]` at `anchor`.
    pub fn of_window(anchor: [i64; 2], size: [usize; 2], mirror: [bool; 2]) -> Self {
        let far = |axis: usize| if mirror[axis] { size[axis] as i64 - 1 } else { 0 };
        Self {
            first: [0, 1].map(|axis| (anchor[axis] + far(axis)) as i32),
            step: mirror.map(|mirrored| if mirrored { -1 } else { 1 }),
        }
    }

    pub fn along(self, axis: usize, position: usize) -> i64 {
        i64::from(self.first[axis]) + i64::from(self.step[axis]) * position as i64
    }

    /// Composes two mappings: where the input is read when this program's output is read at
    /// `outer`.
    fn seen_from(self, outer: Self) -> Self {
        Self {
            first: [0, 1].map(|axis| self.first[axis] + self.step[axis] * outer.first[axis]),
            step: [0, 1].map(|axis| self.step[axis] * outer.step[axis]),
        }
    }
}

impl PixelProgram {
    pub fn operands(&self) -> impl Iterator<Item = (JobId, Place)> {
        self.inputs.iter().copied().zip(self.places.iter().copied())
    }

    /// The key of an [`Instr::Random`], which is stored in four parameters of 16 bits each.
    pub fn key(&self, first: u32) -> [u32; 2] {
        let piece = |at: u32| self.params[(first + at) as usize] as u32;
        [piece(0) | piece(1) << 16, piece(2) | piece(3) << 16]
    }

    /// Interprets the program for one pixel, without the final conversion. `read` takes an input
    /// and `[y, x, channel]`, and `sizes` are the inputs' heights and widths.
    pub fn evaluate(
        &self,
        [y, x]: [usize; 2],
        sizes: &[[usize; 2]],
        read: impl Fn(usize, [usize; 3]) -> f32,
    ) -> Vec<f32> {
        let mut values: Vec<f32> = Vec::with_capacity(self.code.instrs.len());
        for &instr in &self.code.instrs {
            let value = |reg: Reg| values[reg as usize];
            values.push(match instr {
                Instr::Const(bits) => f32::from_bits(bits),
                Instr::Param(at) => self.params[at as usize],
                Instr::X => x as f32,
                Instr::Y => y as f32,
                Instr::Here { input, channel } => {
                    let place = self.places[usize::from(input)];
                    let [y, x] = [place.along(0, y), place.along(1, x)].map(|at| at as usize);
                    read(input.into(), [y, x, channel.into()])
                }
                Instr::Load { input, channel, y, x } => {
                    let [height, width] = sizes[usize::from(input)];
                    read(
                        input.into(),
                        [index(value(y), height), index(value(x), width), channel.into()],
                    )
                }
                Instr::Table { first, len, at } => {
                    self.params[first as usize + index(value(at), len as usize)]
                }
                Instr::Random { key, channel, y, x } => {
                    let [y, x] = [y, x].map(|reg| value(reg) as u32);
                    noise(self.key(key), y, x, u32::from(channel / 4))[usize::from(channel % 4)]
                }
                Instr::Unary(op, a) => op.apply(value(a)),
                Instr::Binary(op, a, b) => op.apply(value(a), value(b)),
                Instr::Select(condition, a, b) => {
                    value(if value(condition) != 0.0 { a } else { b })
                }
                Instr::Convert(dtype, a) => convert(value(a), dtype),
            });
        }
        self.code.results.iter().map(|&reg| values[reg as usize]).collect()
    }
}
