//! The steps of a pixel program, and what each computes.

use crate::tensor::{DType, Element, with_element};

/// The index of an earlier step, which also names its value.
pub type Reg = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instr {
    /// An F32's bits.
    Const(u32),
    Param(u32),
    /// The output pixel's column and row.
    X,
    Y,
    /// An input's value at its [`super::Place`].
    Here {
        input: u16,
        channel: u16,
    },
    /// An input's value at any row and column, each through [`index`].
    Load {
        input: u16,
        channel: u16,
        y: Reg,
        x: Reg,
    },
    /// A lookup among the `len` parameters from `first` on, clamped by [`index`].
    Table {
        first: u32,
        len: u32,
        at: Reg,
    },
    /// Word `channel % 4` of [`crate::random::noise`], for block `channel / 4`.
    Random {
        key: u32,
        channel: u16,
        y: Reg,
        x: Reg,
    },
    Unary(Unary, Reg),
    Binary(Binary, Reg, Reg),
    /// The second value where the first isn't 0, and the third elsewhere.
    Select(Reg, Reg, Reg),
    /// What would be read back after storing the value as this type.
    Convert(DType, Reg),
}

/// `Exp`, `Log` and the circular functions differ between back ends in their last bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Neg,
    Abs,
    Floor,
    RoundEven,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
}

/// A comparison gives 0 or 1. `Pow` and `Atan2` differ between back ends in their last bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    /// `Min` and `Max` give the second operand if either is NaN.
    Min,
    Max,
    Less,
    LessOrEqual,
    Equal,
    Pow,
    Atan2,
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, a: f32) -> f32 {
        match self {
            Self::Neg => -a,
            Self::Abs => a.abs(),
            Self::Floor => a.floor(),
            Self::RoundEven => a.round_ties_even(),
            Self::Sqrt => a.sqrt(),
            Self::Exp => libm::expf(a),
            Self::Log => libm::logf(a),
            Self::Sin => libm::sinf(a),
            Self::Cos => libm::cosf(a),
        }
    }
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, a: f32, b: f32) -> f32 {
        let either = |holds: bool, then: f32, otherwise: f32| if holds { then } else { otherwise };
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            Self::Min => either(a < b, a, b),
            Self::Max => either(a > b, a, b),
            Self::Less => either(a < b, 1.0, 0.0),
            Self::LessOrEqual => either(a <= b, 1.0, 0.0),
            Self::Equal => either(a == b, 1.0, 0.0),
            Self::Pow => libm::powf(a, b),
            Self::Atan2 => libm::atan2f(a, b),
        }
    }
}

/// Truncates a position and clamps it to `0..len`. NaN gives 0.
#[inline(always)]
pub fn index(position: f32, len: usize) -> usize {
    (position as u32 as usize).min(len - 1)
}

pub fn convert(value: f32, dtype: DType) -> f32 {
    with_element!(dtype, T => Element::to_f32(<T as Element>::from_f32(value)))
}

impl Instr {
    /// This instruction with each operand mapped through `new`.
    #[must_use]
    pub fn with_operands(self, mut new: impl FnMut(Reg) -> Reg) -> Self {
        match self {
            Self::Const(_) | Self::Param(_) | Self::X | Self::Y | Self::Here { .. } => self,
            Self::Load { input, channel, y, x } => {
                Self::Load { input, channel, y: new(y), x: new(x) }
            }
            Self::Table { first, len, at } => Self::Table { first, len, at: new(at) },
            Self::Random { key, channel, y, x } => {
                Self::Random { key, channel, y: new(y), x: new(x) }
            }
            Self::Unary(op, a) => Self::Unary(op, new(a)),
            Self::Binary(op, a, b) => Self::Binary(op, new(a), new(b)),
            Self::Select(condition, a, b) => Self::Select(new(condition), new(a), new(b)),
            Self::Convert(dtype, a) => Self::Convert(dtype, new(a)),
        }
    }

    pub fn operands(self) -> smallvec::SmallVec<[Reg; 3]> {
        let mut operands = smallvec::SmallVec::new();
        let _ = self.with_operands(|reg| {
            operands.push(reg);
            reg
        });
        operands
    }
}
