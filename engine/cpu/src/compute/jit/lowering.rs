//! Turns a run of arithmetic steps into the body of a loop over eight lanes.

use super::super::Tile;
use super::assembler::{Assembler, Base, Comparison, Operand, Packed, Rounding, Ymm};
use pasteup_ir::primitive::compute::{Binary, Instr, PixelIr, Reg, Unary};
use pasteup_ir::tensor::DType;

/// The registers below this hold values. The other two are scratch.
const VALUE_REGISTERS: usize = 14;
const SCRATCH: Ymm = 14;
const MASK: Ymm = 15;

#[derive(Clone, Copy)]
enum Constant {
    Zero,
    One,
    SignBit,
    AllButSignBit,
    JustUnderHalf,
    MaxU8,
    MaxU16,
}

/// Eight lanes of each [`Constant`].
pub static CONSTANTS: [[f32; 8]; 7] = [
    [0.0; 8],
    [1.0; 8],
    [-0.0; 8],
    [f32::from_bits(u32::MAX >> 1); 8],
    [0.5f32.next_down(); 8],
    [255.0; 8],
    [65535.0; 8],
];

fn constant(which: Constant) -> Operand {
    Operand::Memory(Base::Constants, 32 * which as i32)
}

/// A step that has machine code. Each gives the bits that the interpreter gives.
#[derive(Clone, Copy)]
pub enum Arithmetic {
    Binary(Packed, Reg, Reg),
    Compare(Comparison, Reg, Reg),
    Select(Reg, Reg, Reg),
    Round(Rounding, Reg),
    Sqrt(Reg),
    Copy(Reg),
    Negate(Reg),
    Absolute(Reg),
    ToU8(Reg),
    ToU16(Reg),
}

impl Arithmetic {
    pub fn of(instr: Instr) -> Option<Self> {
        Some(match instr {
            Instr::Binary(op, a, b) => match op {
                Binary::Add => Self::Binary(Packed::Add, a, b),
                Binary::Sub => Self::Binary(Packed::Sub, a, b),
                Binary::Mul => Self::Binary(Packed::Mul, a, b),
                Binary::Div => Self::Binary(Packed::Div, a, b),
                Binary::Min => Self::Binary(Packed::Min, a, b),
                Binary::Max => Self::Binary(Packed::Max, a, b),
                Binary::Less => Self::Compare(Comparison::Less, a, b),
                Binary::LessOrEqual => Self::Compare(Comparison::LessOrEqual, a, b),
                Binary::Equal => Self::Compare(Comparison::Equal, a, b),
                Binary::Pow | Binary::Atan2 => return None,
            },
            Instr::Unary(op, a) => match op {
                Unary::Neg => Self::Negate(a),
                Unary::Abs => Self::Absolute(a),
                Unary::Floor => Self::Round(Rounding::Down, a),
                Unary::RoundEven => Self::Round(Rounding::Even, a),
                Unary::Sqrt => Self::Sqrt(a),
                Unary::Exp | Unary::Log | Unary::Sin | Unary::Cos => return None,
            },
            Instr::Select(condition, a, b) => Self::Select(condition, a, b),
            Instr::Convert(dtype, a) => match dtype {
                DType::U8 => Self::ToU8(a),
                DType::U16 => Self::ToU16(a),
                DType::F32 => Self::Copy(a),
                DType::I16 | DType::I32 | DType::I64 | DType::F16 | DType::BF16 => return None,
            },
            Instr::Const(_)
            | Instr::Param(_)
            | Instr::X
            | Instr::Y
            | Instr::Here { .. }
            | Instr::Load { .. }
            | Instr::Table { .. }
            | Instr::Random { .. } => return None,
        })
    }
}

/// Keeps a run's values in registers. A value goes to its tile only if it outlives the run, or is spilled.
pub struct Lowering<'a> {
    code: &'a PixelIr,
    tile_of: &'a [usize],
    /// For each step, the steps that read it, ascending. A result ends in `usize::MAX`.
    readers: &'a [Vec<usize>],
    /// The step whose value each register holds, and whether its tile has that too.
    registers: [Option<(usize, bool)>; VALUE_REGISTERS],
}

impl<'a> Lowering<'a> {
    pub fn new(code: &'a PixelIr, tile_of: &'a [usize], readers: &'a [Vec<usize>]) -> Self {
        Self { code, tile_of, readers, registers: [None; VALUE_REGISTERS] }
    }

    pub fn run(mut self, out: &mut Assembler, steps: &[(usize, Arithmetic)]) {
        let last = steps.last().map_or(0, |&(step, _)| step);
        for &(step, arithmetic) in steps {
            let to = self.free_register(out, step);
            self.emit(out, to, arithmetic);
            let outlives = self.readers[step].last() > Some(&last);
            if outlives {
                out.unary(Packed::Store, to, self.in_tile(step));
            }
            self.registers[usize::from(to)] = Some((step, outlives));
        }
    }

    /// A register that no operand of `step` is in. If none is free, it spills the value that is next read latest.
    fn free_register(&mut self, out: &mut Assembler, step: usize) -> Ymm {
        let next_read = |value: usize| {
            let readers = &self.readers[value];
            readers.get(readers.partition_point(|&reader| reader < step)).copied()
        };
        let wait = |register: &usize| match self.registers[*register].map(|held| next_read(held.0))
        {
            Some(Some(reader)) => (false, reader),
            Some(None) | None => (true, 0),
        };
        let register = (0..VALUE_REGISTERS).max_by_key(wait).unwrap_or(0);
        if let Some((value, false)) = self.registers[register].take()
            && next_read(value).is_some()
        {
            out.unary(Packed::Store, register as Ymm, self.in_tile(value));
        }
        register as Ymm
    }

    /// All lanes of a uniform tile are equal, so its first ones serve, and stay in the cache.
    fn in_tile(&self, step: usize) -> Operand {
        let base = if self.code.is_uniform[step] { Base::Tiles } else { Base::Lanes };
        Operand::Memory(base, (self.tile_of[step] * size_of::<Tile>()) as i32)
    }

    fn operand(&self, value: Reg) -> Operand {
        let holds =
            |held: &Option<(usize, bool)>| held.is_some_and(|held| held.0 == value as usize);
        match self.registers.iter().position(holds) {
            Some(register) => Operand::Register(register as Ymm),
            None => self.in_tile(value as usize),
        }
    }

    /// An instruction's first operand must be a register.
    fn loaded(&self, out: &mut Assembler, value: Reg) -> Ymm {
        match self.operand(value) {
            Operand::Register(register) => register,
            memory @ Operand::Memory(..) => {
                out.unary(Packed::Load, SCRATCH, memory);
                SCRATCH
            }
        }
    }

    fn emit(&self, out: &mut Assembler, to: Ymm, arithmetic: Arithmetic) {
        let with_constant = |out: &mut Assembler, opcode, value, which| {
            let first = self.loaded(out, value);
            out.binary(opcode, to, first, constant(which));
        };
        let to_unsigned = |out: &mut Assembler, value, most| {
            with_constant(out, Packed::Max, value, Constant::Zero);
            out.binary(Packed::Min, to, to, constant(most));
            out.binary(Packed::Add, to, to, constant(Constant::JustUnderHalf));
            out.round(Rounding::Down, to, Operand::Register(to));
        };
        match arithmetic {
            Arithmetic::Binary(opcode, a, b) => {
                let first = self.loaded(out, a);
                out.binary(opcode, to, first, self.operand(b));
            }
            Arithmetic::Compare(comparison, a, b) => {
                let first = self.loaded(out, a);
                out.compare(comparison, to, first, self.operand(b));
                out.binary(Packed::And, to, to, constant(Constant::One));
            }
            Arithmetic::Select(condition, then, otherwise) => {
                let condition = self.loaded(out, condition);
                out.compare(Comparison::NotEqual, MASK, condition, constant(Constant::Zero));
                let otherwise = self.loaded(out, otherwise);
                out.blend(to, MASK, self.operand(then), otherwise);
            }
            Arithmetic::Round(rounding, a) => out.round(rounding, to, self.operand(a)),
            Arithmetic::Sqrt(a) => out.unary(Packed::Sqrt, to, self.operand(a)),
            Arithmetic::Copy(a) => out.unary(Packed::Load, to, self.operand(a)),
            Arithmetic::Negate(a) => with_constant(out, Packed::Xor, a, Constant::SignBit),
            Arithmetic::Absolute(a) => with_constant(out, Packed::And, a, Constant::AllButSignBit),
            Arithmetic::ToU8(a) => to_unsigned(out, a, Constant::MaxU8),
            Arithmetic::ToU16(a) => to_unsigned(out, a, Constant::MaxU16),
        }
    }
}
