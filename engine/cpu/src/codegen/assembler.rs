//! Encodes a few vector instructions as x86-64 machine code, with VEX or EVEX prefixes.

use crate::simd::Avx2;

/// A vector register, below [`Assembler::registers`].
pub type Register = u8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Width {
    Ymm = 32,
    Zmm = 64,
}

impl Width {
    pub fn widest(avx2: Avx2) -> Self {
        if avx2.avx512().is_some() { Self::Zmm } else { Self::Ymm }
    }
}

/// The general registers that hold pointers, by their numbers in an encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// `rax`: the loop's position, from the first argument up to the second.
    Position = 0,
    /// `rcx`, the fourth argument.
    Spills = 1,
    /// `rdx`, the third argument.
    Table = 2,
    /// `rdi`, the first argument.
    Start = 7,
    /// `r8`: set by [`Assembler::row`].
    Row = 8,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Register),
    /// A pointer and an offset in bytes.
    Memory(Base, i32),
}

/// From the top, the bytes are the prefix (1 for `66`), the map (`0F`, `0F38` or `0F3A`, from 1) and
/// the opcode. VEX and EVEX share all of these.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Opcode {
    Load = 0x00_01_10,
    Store = 0x00_01_11,
    Sqrt = 0x00_01_51,
    And = 0x00_01_54,
    Xor = 0x00_01_57,
    Add = 0x00_01_58,
    Mul = 0x00_01_59,
    Sub = 0x00_01_5C,
    Min = 0x00_01_5D,
    Div = 0x00_01_5E,
    Max = 0x00_01_5F,
    MinU8 = 0x01_01_DA,
    MaxU8 = 0x01_01_DE,
    MinU32 = 0x01_02_3B,
    MaxU32 = 0x01_02_3F,
}

const COMPARE: u32 = 0x00_01_C2;
/// `vroundps`, or with EVEX `vrndscaleps`.
const ROUND: u32 = 0x01_03_08;
/// `vblendvps`, which has no EVEX form.
const BLEND_BY_VECTOR: u32 = 0x01_03_4A;
/// `vblendmps`, which has no VEX form.
const BLEND_BY_MASK: u32 = 0x01_02_65;

/// The immediates of `vcmpps`. Only `NotEqual` holds for a NaN.
#[derive(Clone, Copy)]
pub enum Comparison {
    Equal = 0x00,
    NotEqual = 0x04,
    Less = 0x11,
    LessOrEqual = 0x12,
}

/// The immediates of `vroundps`.
#[derive(Clone, Copy)]
pub enum Rounding {
    Even = 0x08,
    Down = 0x09,
}

/// How an instruction uses the mask, which is `k1` and up with EVEX, and a vector with VEX.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mask {
    Unused,
    Written,
    Blends,
    Zeroes,
}

/// Each instruction is emitted once for each of `ways` adjacent vectors, which share out the
/// registers. That gives the processor independent work within a long dependency chain.
pub struct Assembler {
    pub code: Vec<u8>,
    width: Width,
    ways: u8,
}

impl Assembler {
    /// `ways` is 1, 2 or 4.
    pub fn new(width: Width, ways: u8) -> Self {
        Self { code: Vec::new(), width, ways }
    }

    /// How many registers each way may use. With VEX, one more holds its mask.
    pub fn registers(&self) -> u8 {
        self.share() - u8::from(self.width == Width::Ymm)
    }

    fn share(&self) -> u8 {
        (if self.width == Width::Zmm { 32 } else { 16 }) / self.ways
    }

    /// `first` is `None` for an instruction with a single source.
    fn emit(
        &mut self,
        opcode: u32,
        (to, first, second): (Register, Option<Register>, Operand),
        mask: Mask,
        immediate: Option<u8>,
    ) {
        let [_, prefix, map, opcode] = opcode.to_be_bytes();
        for way in 0..self.ways {
            let (lowest, is_evex) = (way * self.share(), self.width == Width::Zmm);
            let mask_register = if is_evex { 1 + way } else { lowest + self.registers() };
            let to = if mask == Mask::Written { mask_register } else { lowest + to };
            let first = first.map_or(0, |first| lowest + first);
            let (mode, rm) = match second {
                Operand::Register(register) => (0b11, lowest + register),
                Operand::Memory(base, _) => (0b10, base as u8),
            };
            // The registers' upper bits, and `first`, are stored inverted.
            let inverted = |register: u8, bit: u8| !register >> bit & 1;
            let upper = inverted(to, 3) << 7 | inverted(rm, 4) << 6 | inverted(rm, 3) << 5 | map;
            let source = (!first & 15) << 3 | 4 | prefix;
            if is_evex {
                let masking = match mask {
                    Mask::Unused | Mask::Written => 0,
                    Mask::Blends => mask_register,
                    Mask::Zeroes => 0x80 | mask_register,
                };
                let last = 0x40 | inverted(first, 4) << 3 | masking;
                self.code.extend([0x62, upper | inverted(to, 4) << 4, source, last]);
            } else {
                self.code.extend([0xC4, upper, source]);
            }
            self.code.extend([opcode, mode << 6 | (to & 7) << 3 | rm & 7]);
            if let Operand::Memory(base, offset) = second {
                let is_shared = matches!(base, Base::Start | Base::Table);
                let lanes = if is_shared { 0 } else { i32::from(way) * self.width as i32 };
                self.code.extend((offset + lanes).to_le_bytes());
            }
            let names_mask = mask == Mask::Blends && !is_evex;
            self.code.extend(if names_mask { Some(mask_register << 4) } else { immediate });
        }
    }

    pub fn binary(&mut self, opcode: Opcode, to: Register, first: Register, second: Operand) {
        self.emit(opcode as u32, (to, Some(first), second), Mask::Unused, None);
    }

    /// For `Store`, `register` is the source.
    pub fn unary(&mut self, opcode: Opcode, register: Register, other: Operand) {
        self.emit(opcode as u32, (register, None, other), Mask::Unused, None);
    }

    pub fn round(&mut self, rounding: Rounding, to: Register, from: Operand) {
        self.emit(ROUND, (to, None, from), Mask::Unused, Some(rounding as u8));
    }

    /// Sets the mask in the lanes where the comparison holds.
    pub fn compare(&mut self, comparison: Comparison, first: Register, second: Operand) {
        self.emit(COMPARE, (0, Some(first), second), Mask::Written, Some(comparison as u8));
    }

    /// `then` in the lanes that the mask has set, and `otherwise` in the rest.
    pub fn blend(&mut self, to: Register, then: Operand, otherwise: Register) {
        let opcode = if self.width == Width::Zmm { BLEND_BY_MASK } else { BLEND_BY_VECTOR };
        self.emit(opcode, (to, Some(otherwise), then), Mask::Blends, None);
    }

    /// `then` in the lanes that the mask has set, and 0 in the rest.
    pub fn masked(&mut self, to: Register, then: Operand) {
        match self.width {
            Width::Zmm => self.emit(Opcode::Load as u32, (to, None, then), Mask::Zeroes, None),
            Width::Ymm => self.binary(Opcode::And, to, self.registers(), then),
        }
    }

    /// The memory at the table's pointer of this index, plus the loop's position. It serves until
    /// the next call.
    pub fn row(&mut self, index: usize) -> Operand {
        self.code.extend([0x4C, 0x8B, 0x82]); // mov r8, [rdx + 8 * index]
        self.code.extend((8 * index as i32).to_le_bytes());
        self.code.extend([0x49, 0x01, 0xC0]); // add r8, rax
        Operand::Memory(Base::Row, 0)
    }

    /// Emits a System V function that runs `body` for each `ways` vectors from its first argument up
    /// to its second, at least once. It changes only `rax`, `r8`, the flags, and the vector and mask
    /// registers.
    pub fn loop_function(&mut self, body: impl FnOnce(&mut Self)) {
        self.code.extend([0x48, 0x89, 0xF8]); // mov rax, rdi
        let top = self.code.len();
        body(self);
        self.code.extend([0x48, 0x05]); // add rax, the bytes of all ways
        self.code.extend((i32::from(self.ways) * self.width as i32).to_le_bytes());
        self.code.extend([0x48, 0x39, 0xF0]); // cmp rax, rsi
        self.code.extend([0x0F, 0x82]); // jb top
        let back = top as isize - (self.code.len() + 4) as isize;
        self.code.extend((back as i32).to_le_bytes());
        self.code.extend([0xC5, 0xF8, 0x77, 0xC3]); // vzeroupper; ret
    }
}
