//! A JIT compiler for the arithmetic of pixel programs. The interpreter stores every step's value to
//! a tile; compiled, a run of consecutive steps is one loop that keeps its values in registers.
//! Loads, tables, noise and libm's functions stay with the interpreter, between the runs.
//!
//! Compiling takes microseconds, and the bytes are the interpreter's. Where the system refuses
//! executable memory, the interpreter runs it all.
#![allow(unsafe_code)]

mod assembler;
mod lowering;

use super::{TILE, Tile, allocate_tiles};
use crate::avx2::Avx2;
use assembler::Assembler;
use lowering::{Arithmetic, CONSTANTS, Lowering};
use memmap2::{Mmap, MmapMut};
use pasteup_ir::primitive::compute::PixelIr;
use std::collections::HashMap;
use std::sync::{LazyLock, PoisonError, RwLock};

/// More tiles than this would overflow an instruction's 32-bit offset.
const MAX_TILES: usize = i32::MAX as usize / size_of::<Tile>();

/// What to do for each tile, once the uniform values are there.
#[derive(Clone, Copy)]
pub enum Stage {
    Interpret(usize),
    Call(Run),
}

/// A compiled run of steps.
#[derive(Clone, Copy)]
pub struct Run {
    entry: unsafe extern "sysv64" fn(*mut Tile, *const f32, *const [f32; 8]),
    /// How many tiles its program has.
    tiles: usize,
}

impl Run {
    /// Computes the first `len` lanes of each tile, rounded up to eight.
    pub fn call(self, tiles: &mut [Tile], len: usize) {
        if tiles.len() >= self.tiles && len <= TILE {
            let first = tiles.as_mut_ptr();
            // SAFETY: only `stages` makes a `Run`, given proof of AVX2, and its code is never unmapped.
            // That code follows the System V ABI, and touches only `CONSTANTS` and whole groups of
            // eight lanes, below `len` or the first, in the first `self.tiles` tiles.
            unsafe {
                (self.entry)(first, first.cast::<f32>().wrapping_add(len), CONSTANTS.as_ptr())
            }
        }
    }
}

/// A program's stages. Like the program itself, they are kept for the life of the process.
pub fn stages(code: &'static PixelIr, _: Avx2) -> Option<&'static [Stage]> {
    type Compiled = HashMap<&'static PixelIr, Option<&'static [Stage]>>;
    static COMPILED: LazyLock<RwLock<Compiled>> = LazyLock::new(RwLock::default);
    let known = COMPILED.read().unwrap_or_else(PoisonError::into_inner).get(code).copied();
    known.unwrap_or_else(|| {
        let mut all = COMPILED.write().unwrap_or_else(PoisonError::into_inner);
        *all.entry(code).or_insert_with(|| compile(code))
    })
}

fn compile(code: &PixelIr) -> Option<&'static [Stage]> {
    let (tile_of, tiles) = Some(allocate_tiles(code)).filter(|(_, count)| *count <= MAX_TILES)?;
    let mut readers = vec![Vec::new(); code.instrs.len()];
    for (step, instr) in code.instrs.iter().enumerate() {
        instr.operands().into_iter().for_each(|value| readers[value as usize].push(step));
    }
    code.results.iter().for_each(|&result| readers[result as usize].push(usize::MAX));

    let varying = (0..code.instrs.len()).filter(|&step| !code.is_uniform[step]);
    let steps = Vec::from_iter(varying.map(|step| (step, Arithmetic::of(code.instrs[step]))));
    // Each stage's first step, and where its machine code starts if it has any.
    let (mut assembler, mut starts) = (Assembler::default(), Vec::new());
    for group in steps.chunk_by(|a, b| a.1.is_some() && b.1.is_some()) {
        let run: Option<Vec<_>> = group.iter().map(|&(step, own)| Some((step, own?))).collect();
        starts.push((group[0].0, run.as_ref().map(|_| assembler.code.len())));
        if let Some(run) = run {
            assembler.loop_function(|out| Lowering::new(code, &tile_of, &readers).run(out, &run));
        }
    }
    let memory: &'static Mmap = Box::leak(Box::new(executable(&assembler.code)?));
    let stage = |(step, start): (usize, Option<usize>)| match start {
        None => Stage::Interpret(step),
        Some(start) => {
            type Entry = unsafe extern "sysv64" fn(*mut Tile, *const f32, *const [f32; 8]);
            // SAFETY: a function of this signature starts there, in executable memory that is leaked.
            let entry =
                unsafe { std::mem::transmute::<*const u8, Entry>(memory[start..].as_ptr()) };
            Stage::Call(Run { entry, tiles })
        }
    };
    Some(Vec::from_iter(starts.into_iter().map(stage)).leak())
}

/// The memory is never writable and executable at once.
fn executable(code: &[u8]) -> Option<Mmap> {
    let mut memory = MmapMut::map_anon(Some(code.len()).filter(|&len| len > 0)?).ok()?;
    memory.copy_from_slice(code);
    memory.make_exec().ok()
}
