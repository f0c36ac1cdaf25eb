//! Finds the steps that needn't run for every pixel, as they depend only on its row or its column.

use pasteup_ir::primitive::compute::{Instr, PixelIr};

/// What a step runs once for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Image,
    /// A tile's columns, in a band of rows.
    Columns,
    /// A row. Only the first vector of its tile is written, so only machine code may read it.
    Row,
    Pixel,
}

/// `is_compiled` tells whether a step has machine code.
pub fn scopes(code: &PixelIr, is_compiled: impl Fn(usize) -> bool) -> Vec<Scope> {
    let mut needs_all_lanes = vec![false; code.instrs.len()];
    let interpreted = code.instrs.iter().enumerate().filter(|&(step, _)| !is_compiled(step));
    for value in interpreted.flat_map(|(_, instr)| instr.operands()).chain(code.results.clone()) {
        needs_all_lanes[value as usize] = true;
    }
    let mut scopes: Vec<Scope> = Vec::with_capacity(code.instrs.len());
    for (step, &instr) in code.instrs.iter().enumerate() {
        let is_within = |scope| {
            instr
                .operands()
                .iter()
                .all(|&reg| [Scope::Image, scope].contains(&scopes[reg as usize]))
        };
        scopes.push(match instr {
            _ if code.is_uniform[step] => Scope::Image,
            Instr::Here { .. } => Scope::Pixel,
            // The interpreter fills its whole tile.
            Instr::Y => Scope::Row,
            _ if is_within(Scope::Columns) => Scope::Columns,
            _ if is_within(Scope::Row) && is_compiled(step) && !needs_all_lanes[step] => Scope::Row,
            _ => Scope::Pixel,
        });
    }
    scopes
}
