//! A JIT compiler for the arithmetic of pixel programs. The interpreter stores every step's value to
//! a tile; compiled, a run of consecutive steps is one loop that keeps its values in registers.
//! Loads, tables, noise and libm's functions stay with the interpreter, between the runs.
//!
//! Compiling takes microseconds, and the bytes are the interpreter's. Where the system refuses
//! executable memory, the interpreter runs it all.
#![allow(unsafe_code)]

mod hoisting;
mod lowering;

use super::{TILE, Tile, allocate_tiles};
use crate::codegen::assembler::{Assembler, Width};
use crate::codegen::{Cache, Executable, Loop};
use crate::simd::Avx2;
use hoisting::{Scope, scopes};
use lowering::{Arithmetic, CONSTANTS, lower};
use pasteup_ir::primitive::compute::{Instr, PixelIr, Reg};
use smallvec::SmallVec;

/// More tiles than this would overflow an instruction's 32-bit offset.
const MAX_TILES: usize = i32::MAX as usize / size_of::<Tile>();

/// Like its program, this is kept for the life of the process.
pub struct Compiled {
    /// What to do when a tile moves to other columns, once the uniform values are there.
    pub for_columns: Vec<Stage>,
    /// What to do for each tile after that.
    pub for_pixels: Vec<Stage>,
    /// Its own allocation of tiles, as a select may read its comparison's operands.
    pub tile_of: Vec<usize>,
    pub tiles: usize,
}

#[derive(Clone, Copy)]
pub enum Stage {
    Interpret(usize),
    /// Three steps, from this one on, that read the first three channels of an input in place.
    LoadRgb {
        step: usize,
        input: usize,
    },
    Call(Run),
    /// A run whose values are the same along a row, so that one vector holds them.
    CallOnce(Run),
}

/// A compiled run of steps.
#[derive(Clone, Copy)]
pub struct Run {
    entry: Loop,
    /// How many tiles its program has.
    tiles: usize,
}

impl Run {
    /// Computes at least the first `len` lanes of each tile.
    pub fn call(self, tiles: &mut [Tile], len: usize) {
        if tiles.len() >= self.tiles && len <= TILE {
            let first = tiles.as_mut_ptr().cast::<u8>();
            let (end, constants) = (first.wrapping_add(4 * len), CONSTANTS.0.as_ptr().cast());
            // SAFETY: only `compiled` makes a `Run`, given proof of its instructions. It touches only
            // `CONSTANTS` and the first `self.tiles` tiles, in strides that divide `TILE`.
            unsafe { (self.entry)(first, end, constants, std::ptr::null_mut()) }
        }
    }
}

pub fn compiled(code: &'static PixelIr, avx2: Avx2) -> Option<&'static Compiled> {
    static COMPILED: Cache<(&PixelIr, Width), Option<&Compiled>> = Cache::new();
    let width = Width::widest(avx2);
    COMPILED.get((code, width), || Some(Box::leak(compile(code, width)?.into())))
}

fn compile(code: &PixelIr, width: Width) -> Option<Compiled> {
    let count = code.instrs.len();
    let arithmetic = Vec::from_iter(
        (0..count).map(|step| Arithmetic::of(code, step).filter(|_| !code.is_uniform[step])),
    );
    let operands = |step: usize| -> SmallVec<[Reg; 4]> {
        match &arithmetic[step] {
            Some(own) => own.operands.clone(),
            None => code.instrs[step].operands().into_iter().collect(),
        }
    };
    let scopes = scopes(code, |step| arithmetic[step].is_some());
    let (tile_of, tiles) = allocate_tiles(code, operands, |step| scopes[step] != Scope::Pixel);
    if tiles > MAX_TILES {
        return None;
    }
    let mut readers = vec![Vec::new(); count];
    for step in 0..count {
        operands(step).into_iter().for_each(|value| readers[value as usize].push(step));
    }
    code.results.iter().for_each(|&result| readers[result as usize].push(usize::MAX));

    let stages = |scope: Scope| {
        // A comparison that only selects read has no reader left.
        let needed = (0..count).filter(|&step| scopes[step] == scope && !readers[step].is_empty());
        let steps = Vec::from_iter(needed.map(|step| (step, arithmetic[step].as_ref())));
        // Several ways leave each eight registers.
        let ways = match (scope, width) {
            (Scope::Row, _) => 1,
            (_, Width::Ymm) => 2,
            (_, Width::Zmm) => 4,
        };
        // Each stage's first step, and where its machine code starts if it has any.
        let (mut assembler, mut starts) = (Assembler::new(width, ways), Vec::new());
        for group in steps.chunk_by(|a, b| a.1.is_some() && b.1.is_some()) {
            let run: Option<Vec<_>> = group.iter().map(|&(step, own)| Some((step, own?))).collect();
            starts.push((group[0].0, run.as_ref().map(|_| assembler.code.len())));
            if let Some(run) = run {
                assembler.loop_function(|out| lower(out, &scopes, &tile_of, &readers, &run));
            }
        }
        let executable = Executable::new(&assembler.code);
        let call = if scope == Scope::Row { Stage::CallOnce } else { Stage::Call };
        let (mut starts, mut stages) = (starts.into_iter(), Vec::new());
        while let Some((step, start)) = starts.next() {
            stages.push(match (start, rgb_input(&code.instrs[step..])) {
                (Some(start), _) => call(Run { entry: executable?.entry(start), tiles }),
                (None, Some(input)) => {
                    starts.nth(1);
                    Stage::LoadRgb { step, input }
                }
                (None, None) => Stage::Interpret(step),
            });
        }
        Some(stages)
    };
    let for_pixels = [stages(Scope::Row)?, stages(Scope::Pixel)?].concat();
    Some(Compiled { for_columns: stages(Scope::Columns)?, for_pixels, tile_of, tiles })
}

/// The input whose first three channels are read by the first three steps.
fn rgb_input(instrs: &[Instr]) -> Option<usize> {
    let Instr::Here { input, .. } = instrs[0] else { return None };
    instrs
        .starts_with(&[0, 1, 2].map(|channel| Instr::Here { input, channel }))
        .then_some(input.into())
}
