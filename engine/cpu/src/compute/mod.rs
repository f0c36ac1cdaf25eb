//! The interpreter for pixel programs. Each step runs over a tile of one row before the next does,
//! so that dispatch costs little and each loop is vectorised.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod functions;
#[cfg(target_arch = "x86_64")]
mod jit;
mod pixels;
mod steps;

use super::{Avx2, Source, require};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::compute::{Instr, PixelIr, PixelProgram};
use pasteup_ir::tensor::TensorInfo;
use std::ops::Range;

/// Pixels in a tile: few enough that a program's values stay in the L1 cache.
const TILE: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Tile([f32; TILE]);

/// The part of a row that a tile holds.
#[derive(Clone, Copy)]
struct Span {
    y: usize,
    x: usize,
    len: usize,
}

pub struct Interpreter<'a> {
    compute: &'a PixelProgram,
    output: &'a TensorInfo,
    avx2: Option<Avx2>,
    /// For each step, the tile that holds its value. That is never one of its operands' tiles.
    tile_of: Vec<usize>,
    tiles: Vec<Tile>,
    /// Whether the uniform values, which all pixels share, have been computed.
    is_primed: bool,
    gathered: pixels::Gathered,
    /// The program with its arithmetic compiled, where that is possible.
    #[cfg(target_arch = "x86_64")]
    stages: Option<&'static [jit::Stage]>,
    /// A cache of the latest noise block: its key, block and position registers, and its four
    /// words.
    noise: Option<([u32; 4], Box<[Tile; 4]>)>,
}

/// Register allocation: gives each step a tile, reusing those of dead values. Also returns the
/// count.
fn allocate_tiles(code: &PixelIr) -> (Vec<usize>, usize) {
    let mut last_use = vec![0; code.instrs.len()];
    for (step, instr) in code.instrs.iter().enumerate() {
        instr.operands().into_iter().for_each(|reg| last_use[reg as usize] = step);
    }
    code.results.iter().for_each(|&reg| last_use[reg as usize] = usize::MAX);
    let (mut tile_of, mut free, mut count) = (Vec::with_capacity(last_use.len()), Vec::new(), 0);
    for (step, instr) in code.instrs.iter().enumerate() {
        let reused = if code.is_uniform[step] { None } else { free.pop() };
        tile_of.push(reused.unwrap_or(count));
        count += usize::from(reused.is_none());
        for reg in instr.operands().into_iter().map(|reg| reg as usize) {
            if last_use[reg] == step && !code.is_uniform[reg] && !free.contains(&tile_of[reg]) {
                free.push(tile_of[reg]);
            }
        }
    }
    (tile_of, count)
}

impl<'a> Interpreter<'a> {
    pub fn new<'i>(
        compute: &'a PixelProgram,
        inputs: impl Iterator<Item = &'i TensorInfo>,
        output: &'a TensorInfo,
        avx2: Option<Avx2>,
    ) -> Result<Self> {
        let (code, to) = (compute.code, output.extent());
        let inputs: smallvec::SmallVec<[_; 4]> = inputs.collect();
        let is_inside = |instr: &Instr| match *instr {
            Instr::Here { input, channel } => {
                let (from, place) =
                    (inputs[usize::from(input)].extent(), compute.places[usize::from(input)]);
                let holds = |axis, len: usize, room: usize| {
                    [0, len - 1]
                        .iter()
                        .all(|&end| (0..room as i64).contains(&place.along(axis, end)))
                };
                usize::from(channel) < from.channels
                    && holds(0, to.height, from.height)
                    && holds(1, to.width, from.width)
            }
            Instr::Load { input, channel, .. } => {
                let info = inputs[usize::from(input)];
                usize::from(channel) < info.extent().channels && info.elements() > 0
            }
            _ => true,
        };
        require(
            (code.output, code.results.len()) == (output.dtype, to.channels)
                && inputs.iter().map(|input| &input.dtype).eq(&code.inputs)
                && code.instrs.iter().all(is_inside),
            "its program doesn't suit its arrays",
        )?;
        let (tile_of, count) = allocate_tiles(code);
        let tiles = vec![Tile([0.0; TILE]); count];
        Ok(Self {
            compute,
            output,
            avx2,
            tile_of,
            tiles,
            is_primed: false,
            gathered: pixels::Gathered::new(),
            noise: None,
            #[cfg(target_arch = "x86_64")]
            stages: avx2.and_then(|avx2| jit::stages(code, avx2)),
        })
    }

    /// Writes some rows of `out`, the whole output. The first input's bytes start at its row
    /// `skipped`.
    pub fn run(
        &mut self,
        inputs: &[Source<'_>],
        skipped: usize,
        rows: Range<usize>,
        out: &mut [u8],
    ) {
        match self.avx2 {
            #[cfg(target_arch = "x86_64")]
            Some(avx2) => avx2.run_rows(self, inputs, skipped, rows, out),
            _ => self.run_rows(inputs, skipped, rows, out),
        }
    }

    #[inline(always)]
    fn run_rows(
        &mut self,
        inputs: &[Source<'_>],
        skipped: usize,
        rows: Range<usize>,
        out: &mut [u8],
    ) {
        let width = self.output.extent().width;
        for y in rows {
            for x in (0..width).step_by(TILE) {
                let span = Span { y, x, len: TILE.min(width - x) };
                // The first tile is the longest, so its uniform values serve all later tiles.
                if !std::mem::replace(&mut self.is_primed, true) {
                    self.prime(span, inputs, skipped);
                }
                self.gathered.of = None;
                self.run_varying(span, inputs, skipped);
                self.store(span, out);
            }
        }
    }

    #[inline(never)]
    fn prime(&mut self, span: Span, inputs: &[Source<'_>], skipped: usize) {
        let code = self.compute.code;
        for step in (0..code.instrs.len()).filter(|&step| code.is_uniform[step]) {
            self.step(step, span, inputs, skipped);
        }
    }

    #[inline(always)]
    fn run_varying(&mut self, span: Span, inputs: &[Source<'_>], skipped: usize) {
        let code = self.compute.code;
        #[cfg(target_arch = "x86_64")]
        if let Some(stages) = self.stages {
            for &stage in stages {
                match stage {
                    jit::Stage::Interpret(step) => self.step(step, span, inputs, skipped),
                    jit::Stage::Call(run) => run.call(&mut self.tiles, span.len),
                }
            }
            return;
        }
        for step in (0..code.instrs.len()).filter(|&step| !code.is_uniform[step]) {
            self.step(step, span, inputs, skipped);
        }
    }
}
