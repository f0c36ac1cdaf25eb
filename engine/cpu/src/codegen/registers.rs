//! Register allocation for straight-line code. A value is named by the step that computes it.

use super::assembler::{Assembler, Opcode, Operand, Register};

/// Register 0 holds no value, so that an operand can always be loaded.
const SCRATCH: Register = 0;

/// Keeps values in registers. Each also has a home in memory, where it is if no register has it.
pub struct Registers<'a, Home> {
    /// For each step, the steps that read it, ascending.
    readers: &'a [Vec<usize>],
    home: Home,
    /// The value in each register, and whether its home has it too.
    held: Vec<Option<(usize, bool)>>,
}

impl<'a, Home: Fn(usize) -> Operand> Registers<'a, Home> {
    pub fn new(out: &Assembler, readers: &'a [Vec<usize>], home: Home) -> Self {
        Self { readers, home, held: vec![None; out.registers().into()] }
    }

    pub fn find(&self, value: usize) -> Operand {
        match self.held.iter().position(|held| held.is_some_and(|held| held.0 == value)) {
            Some(register) => Operand::Register(register as Register),
            None => (self.home)(value),
        }
    }

    /// A register for the value of `step`. If none is free, it spills the value that is next read
    /// latest. It may be an operand's, so find those first, and read them before writing it.
    pub fn assign(&mut self, out: &mut Assembler, step: usize) -> Register {
        let next_read = |value: usize| {
            let readers = &self.readers[value];
            readers.get(readers.partition_point(|&reader| reader <= step)).copied()
        };
        let wait = |register: &usize| match self.held[*register].and_then(|held| next_read(held.0))
        {
            Some(reader) => (false, reader),
            None => (true, 0),
        };
        let register = (1..self.held.len()).max_by_key(wait).unwrap_or(1);
        if let Some((value, false)) = self.held[register].replace((step, false))
            && next_read(value).is_some()
        {
            out.unary(Opcode::Store, register as Register, (self.home)(value));
        }
        register as Register
    }

    /// Stores a register's value to its home.
    pub fn save(&mut self, out: &mut Assembler, register: Register) {
        if let Some((value, is_saved)) = &mut self.held[usize::from(register)] {
            out.unary(Opcode::Store, register, (self.home)(*value));
            *is_saved = true;
        }
    }
}

/// An instruction's first operand must be a register. One in memory is loaded, and serves until the
/// next call.
pub fn loaded(out: &mut Assembler, operand: Operand) -> Register {
    match operand {
        Operand::Register(register) => register,
        Operand::Memory(..) => {
            out.unary(Opcode::Load, SCRATCH, operand);
            SCRATCH
        }
    }
}
