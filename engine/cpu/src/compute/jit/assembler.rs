//! Encodes the few AVX instructions that pixel programs need, as x86-64 machine code.

/// A 256-bit register, `ymm0` to `ymm15`.
pub type Ymm = u8;

/// The general registers that hold pointers, by their numbers in an encoding.
#[derive(Clone, Copy)]
pub enum Base {
    /// `rax`: the current eight lanes of the first tile.
    Lanes = 0,
    /// `rdx`, the third argument: the table of constants.
    Constants = 2,
    /// `rdi`, the first argument: the start of the first tile.
    Tiles = 7,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Register(Ymm),
    /// A pointer and an offset in bytes.
    Memory(Base, i32),
}

/// An opcode of the `0F` map that has no prefix.
#[derive(Clone, Copy)]
pub enum Packed {
    Load = 0x10,
    Store = 0x11,
    Sqrt = 0x51,
    And = 0x54,
    Xor = 0x57,
    Add = 0x58,
    Mul = 0x59,
    Sub = 0x5C,
    Min = 0x5D,
    Div = 0x5E,
    Max = 0x5F,
}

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

#[derive(Default)]
pub struct Assembler {
    pub code: Vec<u8>,
}

impl Assembler {
    /// An instruction with the three-byte VEX prefix, on 256 bits. `is_0f3a` picks the map `66 0F 3A`.
    fn vex(&mut self, is_0f3a: bool, opcode: u8, to: Ymm, first: Ymm, second: Operand) {
        let (mode, rm) = match second {
            Operand::Register(register) => (0b11, register),
            Operand::Memory(base, _) => (0b10, base as u8),
        };
        let (map, prefix) = if is_0f3a { (3, 1) } else { (1, 0) };
        // The registers' fourth bits, and `first`, are stored inverted.
        let extensions = !((to >> 3) << 7 | (rm >> 3) << 5) & 0xE0;
        let modrm = mode << 6 | (to & 7) << 3 | rm & 7;
        self.code.extend([0xC4, extensions | map, (!first & 15) << 3 | 4 | prefix, opcode, modrm]);
        if let Operand::Memory(_, offset) = second {
            self.code.extend(offset.to_le_bytes());
        }
    }

    pub fn binary(&mut self, opcode: Packed, to: Ymm, first: Ymm, second: Operand) {
        self.vex(false, opcode as u8, to, first, second);
    }

    /// For `Store`, `register` is the source.
    pub fn unary(&mut self, opcode: Packed, register: Ymm, other: Operand) {
        self.vex(false, opcode as u8, register, 0, other);
    }

    pub fn compare(&mut self, comparison: Comparison, to: Ymm, first: Ymm, second: Operand) {
        self.vex(false, 0xC2, to, first, second);
        self.code.push(comparison as u8);
    }

    pub fn round(&mut self, rounding: Rounding, to: Ymm, from: Operand) {
        self.vex(true, 0x08, to, 0, from);
        self.code.push(rounding as u8);
    }

    /// `vblendvps`: `then` in the lanes that `mask` has set, and `otherwise` in the rest.
    pub fn blend(&mut self, to: Ymm, mask: Ymm, then: Operand, otherwise: Ymm) {
        self.vex(true, 0x4A, to, otherwise, then);
        self.code.push(mask << 4);
    }

    /// Emits a System V function that runs `body` for each 32 bytes from its first argument up to
    /// its second, at least once. It changes only `rax`, the flags and the vector registers.
    pub fn loop_function(&mut self, body: impl FnOnce(&mut Self)) {
        self.code.extend([0x48, 0x89, 0xF8]); // mov rax, rdi
        let top = self.code.len();
        body(self);
        self.code.extend([0x48, 0x83, 0xC0, 32]); // add rax, 32
        self.code.extend([0x48, 0x39, 0xF0]); // cmp rax, rsi
        self.code.extend([0x0F, 0x82]); // jb top
        let back = top as isize - (self.code.len() + 4) as isize;
        self.code.extend((back as i32).to_le_bytes());
        self.code.extend([0xC5, 0xF8, 0x77, 0xC3]); // vzeroupper; ret
    }
}
