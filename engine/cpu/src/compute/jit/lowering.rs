//! Turns a run of arithmetic steps into the body of a loop over vectors.

use super::super::Tile;
use super::hoisting::Scope;
use crate::codegen::assembler::{Assembler, Base, Comparison, Opcode, Operand, Register, Rounding};
use crate::codegen::registers::{Registers, loaded};
use pasteup_ir::primitive::compute::{Binary, Instr, PixelIr, Reg, Unary};
use pasteup_ir::tensor::DType;
use smallvec::{SmallVec, smallvec};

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

#[repr(align(64))]
pub struct Constants(pub [[f32; 16]; 7]);

/// A vector of each [`Constant`].
pub static CONSTANTS: Constants = Constants([
    [0.0; 16],
    [1.0; 16],
    [-0.0; 16],
    [f32::from_bits(u32::MAX >> 1); 16],
    [0.5f32.next_down(); 16],
    [255.0; 16],
    [65535.0; 16],
]);

fn constant(which: Constant) -> Operand {
    Operand::Memory(Base::Table, 64 * which as i32)
}

/// A step that has machine code. Each gives the bits that the interpreter gives.
pub struct Arithmetic {
    operation: Operation,
    pub operands: SmallVec<[Reg; 4]>,
}

#[derive(Clone, Copy)]
enum Operation {
    Unary(Opcode),
    Binary(Opcode),
    WithConstant(Opcode, Constant),
    Round(Rounding),
    Compare(Comparison),
    /// Its operands are `then`, `otherwise`, and the one or two that are compared: one with 0.
    Select(Comparison),
    /// Rounds, and saturates at 0 and this.
    ToUnsigned(Constant),
}

fn comparison(op: Binary) -> Option<Comparison> {
    match op {
        Binary::Less => Some(Comparison::Less),
        Binary::LessOrEqual => Some(Comparison::LessOrEqual),
        Binary::Equal => Some(Comparison::Equal),
        _ => None,
    }
}

impl Arithmetic {
    pub fn of(code: &PixelIr, step: usize) -> Option<Self> {
        let instr = code.instrs[step];
        let operation = match instr {
            Instr::Binary(op, ..) => match op {
                Binary::Add => Operation::Binary(Opcode::Add),
                Binary::Sub => Operation::Binary(Opcode::Sub),
                Binary::Mul => Operation::Binary(Opcode::Mul),
                Binary::Div => Operation::Binary(Opcode::Div),
                Binary::Min => Operation::Binary(Opcode::Min),
                Binary::Max => Operation::Binary(Opcode::Max),
                Binary::Less | Binary::LessOrEqual | Binary::Equal => {
                    Operation::Compare(comparison(op)?)
                }
                Binary::Pow | Binary::Atan2 => return None,
            },
            Instr::Unary(op, _) => match op {
                Unary::Neg => Operation::WithConstant(Opcode::Xor, Constant::SignBit),
                Unary::Abs => Operation::WithConstant(Opcode::And, Constant::AllButSignBit),
                Unary::Floor => Operation::Round(Rounding::Down),
                Unary::RoundEven => Operation::Round(Rounding::Even),
                Unary::Sqrt => Operation::Unary(Opcode::Sqrt),
                Unary::Exp | Unary::Log | Unary::Sin | Unary::Cos => return None,
            },
            Instr::Select(condition, then, otherwise) => {
                // Comparing here saves making a 0 or 1 of the mask, and a mask of that again.
                let (test, operands) = match code.instrs[condition as usize] {
                    Instr::Binary(op, a, b) if let Some(test) = comparison(op) => {
                        (test, smallvec![then, otherwise, a, b])
                    }
                    _ => (Comparison::NotEqual, smallvec![then, otherwise, condition]),
                };
                return Some(Self { operation: Operation::Select(test), operands });
            }
            Instr::Convert(dtype, _) => match dtype {
                DType::U8 => Operation::ToUnsigned(Constant::MaxU8),
                DType::U16 => Operation::ToUnsigned(Constant::MaxU16),
                DType::F32 => Operation::Unary(Opcode::Load),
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
        };
        Some(Self { operation, operands: instr.operands().into_iter().collect() })
    }
}

/// Emits a run of steps. A value goes to its tile only if another stage reads it, or is spilled.
/// `readers` has each step's, ascending, and a result's end in `usize::MAX`.
pub fn lower(
    out: &mut Assembler,
    scopes: &[Scope],
    tile_of: &[usize],
    readers: &[Vec<usize>],
    steps: &[(usize, &Arithmetic)],
) {
    // Where all lanes of a tile are equal, its first ones serve, and stay in the cache.
    let in_tile = |step: usize| {
        let base = match scopes[step] {
            Scope::Image | Scope::Row => Base::Start,
            Scope::Columns | Scope::Pixel => Base::Position,
        };
        Operand::Memory(base, (tile_of[step] * size_of::<Tile>()) as i32)
    };
    let mut registers = Registers::new(out, readers, in_tile);
    let last = steps.last().map_or(0, |&(step, _)| step);
    for (step, Arithmetic { operation, operands }) in steps {
        let operands = Vec::from_iter(operands.iter().map(|&value| registers.find(value as usize)));
        let to = registers.assign(out, *step);
        emit(out, to, *operation, &operands);
        if readers[*step].iter().any(|&reader| reader > last || scopes[reader] != scopes[*step]) {
            registers.save(out, to);
        }
    }
}

fn emit(out: &mut Assembler, to: Register, operation: Operation, operands: &[Operand]) {
    let binary = |out: &mut Assembler, opcode, second| {
        let first = loaded(out, operands[0]);
        out.binary(opcode, to, first, second);
    };
    match operation {
        Operation::Unary(opcode) => out.unary(opcode, to, operands[0]),
        Operation::Binary(opcode) => binary(out, opcode, operands[1]),
        Operation::WithConstant(opcode, which) => binary(out, opcode, constant(which)),
        Operation::Round(rounding) => out.round(rounding, to, operands[0]),
        Operation::Compare(comparison) => {
            let first = loaded(out, operands[0]);
            out.compare(comparison, first, operands[1]);
            out.masked(to, constant(Constant::One));
        }
        Operation::Select(comparison) => {
            let first = loaded(out, operands[2]);
            let second = operands.get(3).copied().unwrap_or(constant(Constant::Zero));
            out.compare(comparison, first, second);
            let otherwise = loaded(out, operands[1]);
            out.blend(to, operands[0], otherwise);
        }
        Operation::ToUnsigned(most) => {
            binary(out, Opcode::Max, constant(Constant::Zero));
            out.binary(Opcode::Min, to, to, constant(most));
            out.binary(Opcode::Add, to, to, constant(Constant::JustUnderHalf));
            out.round(Rounding::Down, to, Operand::Register(to));
        }
    }
}
