//! The interpreter for pixel programs. Each step runs over a tile of one row before the next does,
//! so that dispatch costs little and each loop is vectorised.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod byte_tables;
mod functions;
#[cfg(target_arch = "x86_64")]
mod jit;
mod pixels;
mod steps;

use super::{Avx2, Source, require};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::compute::{Instr, PixelIr, PixelProgram, Reg};
use pasteup_ir::tensor::TensorInfo;
use pixels::Geometry;
use std::borrow::Cow;
use std::ops::Range;

/// Pixels in a tile: few enough that a program's values stay in the L1 cache. With a power of
/// two, the same lanes of all tiles would compete for a few of its sets.
const TILE: usize = 320;

/// Where some values depend on the column alone, a tile goes down this many rows before it moves on.
const BAND: usize = 32;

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
    inputs: Vec<Geometry>,
    output: Geometry,
    avx2: Option<Avx2>,
    /// For each step, the tile that holds its value. That is never one of its operands' tiles.
    tile_of: Cow<'static, [usize]>,
    tiles: Vec<Tile>,
    /// Whether the uniform values, which all pixels share, have been computed.
    is_primed: bool,
    gathered: pixels::Gathered,
    /// The program with its arithmetic compiled, where that is possible.
    #[cfg(target_arch = "x86_64")]
    compiled: Option<&'static jit::Compiled>,
    /// The program's result for each level, once it is known, where it is looked up instead.
    byte_tables: byte_tables::State,
    /// A cache of the latest noise block: its key, block and position registers, and its four
    /// words.
    noise: Option<([u32; 4], Box<[Tile; 4]>)>,
}

/// Register allocation: gives each step a tile, reusing those of dead values. A hoisted step runs
/// before the others, and shares no tile. Also returns the count.
fn allocate_tiles<I: IntoIterator<Item = Reg>>(
    code: &PixelIr,
    operands: impl Fn(usize) -> I,
    is_hoisted: impl Fn(usize) -> bool,
) -> (Vec<usize>, usize) {
    let mut last_use = Vec::from_iter(0..code.instrs.len());
    for step in 0..code.instrs.len() {
        operands(step).into_iter().for_each(|reg| last_use[reg as usize] = step);
    }
    code.results.iter().for_each(|&reg| last_use[reg as usize] = usize::MAX);
    let (mut tile_of, mut free, mut count) = (Vec::with_capacity(last_use.len()), Vec::new(), 0);
    for step in 0..code.instrs.len() {
        let reused = if is_hoisted(step) { None } else { free.pop() };
        tile_of.push(reused.unwrap_or(count));
        count += usize::from(reused.is_none());
        for reg in operands(step).into_iter().map(|reg| reg as usize).chain([step]) {
            if last_use[reg] == step && !is_hoisted(reg) && !free.contains(&tile_of[reg]) {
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
        output: &TensorInfo,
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
        let (inputs, output) =
            (Vec::from_iter(inputs.into_iter().map(Geometry::of)), Geometry::of(output));
        let byte_tables = byte_tables::State::new(compute, inputs.first(), &output);
        Ok(Self { byte_tables, ..Self::unchecked(compute, inputs, output, avx2) })
    }

    fn unchecked(
        compute: &'a PixelProgram,
        inputs: Vec<Geometry>,
        output: Geometry,
        avx2: Option<Avx2>,
    ) -> Self {
        let code = compute.code;
        let interpreted = || {
            let (tile_of, count) = allocate_tiles(
                code,
                |step| code.instrs[step].operands(),
                |step| code.is_uniform[step],
            );
            (Cow::Owned(tile_of), count)
        };
        #[cfg(target_arch = "x86_64")]
        let compiled = avx2.and_then(|avx2| jit::compiled(code, avx2));
        #[cfg(target_arch = "x86_64")]
        let (tile_of, count) =
            compiled.map_or_else(interpreted, |own| (own.tile_of[..].into(), own.tiles));
        #[cfg(not(target_arch = "x86_64"))]
        let (tile_of, count) = interpreted();
        Self {
            compute,
            inputs,
            output,
            avx2,
            tile_of,
            tiles: vec![Tile([0.0; TILE]); count],
            is_primed: false,
            gathered: pixels::Gathered::new(),
            byte_tables: byte_tables::State::Unsuited,
            noise: None,
            #[cfg(target_arch = "x86_64")]
            compiled,
        }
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
        if self.look_up_rows(inputs, skipped, rows.clone(), out) {
            return;
        }
        match self.avx2 {
            #[cfg(target_arch = "x86_64")]
            Some(avx2) if let Some(avx512) = avx2.avx512() => avx512.run(
                #[inline(always)]
                || self.run_rows(inputs, skipped, rows, out),
            ),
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
        let width = self.output.size.width;
        let band = if self.hoists_columns() { BAND } else { 1 };
        for top in rows.clone().step_by(band) {
            for x in (0..width).step_by(TILE) {
                for y in top..rows.end.min(top + band) {
                    let span = Span { y, x, len: TILE.min(width - x) };
                    // The first tile is the longest, so its uniform values serve all later tiles.
                    if !std::mem::replace(&mut self.is_primed, true) {
                        self.prime(span, inputs, skipped);
                    }
                    self.fetch_ahead(span, inputs, skipped, out);
                    self.gathered.of = None;
                    self.run_varying(span, y == top, inputs, skipped);
                    self.store(span, out);
                }
            }
        }
    }

    fn hoists_columns(&self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.compiled.is_some_and(|compiled| !compiled.for_columns.is_empty());
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    #[inline(never)]
    fn prime(&mut self, span: Span, inputs: &[Source<'_>], skipped: usize) {
        let code = self.compute.code;
        for step in (0..code.instrs.len()).filter(|&step| code.is_uniform[step]) {
            self.step(step, span, inputs, skipped);
        }
    }

    #[inline(always)]
    #[cfg_attr(
        not(target_arch = "x86_64"),
        expect(unused_variables, reason = "only the JIT hoists")
    )]
    fn run_varying(
        &mut self,
        span: Span,
        has_new_columns: bool,
        inputs: &[Source<'_>],
        skipped: usize,
    ) {
        let code = self.compute.code;
        #[cfg(target_arch = "x86_64")]
        if let Some(compiled) = self.compiled {
            let for_columns = if has_new_columns { &compiled.for_columns[..] } else { &[] };
            for &stage in for_columns.iter().chain(&compiled.for_pixels) {
                let steps = match stage {
                    jit::Stage::Interpret(step) => step..step + 1,
                    jit::Stage::LoadRgb { step, input } => {
                        if self.load_rgb(step, input, span, inputs, skipped) {
                            continue;
                        }
                        step..step + 3
                    }
                    jit::Stage::Call(run) => {
                        run.call(&mut self.tiles, span.len);
                        continue;
                    }
                    jit::Stage::CallOnce(run) => {
                        run.call(&mut self.tiles, 1);
                        continue;
                    }
                };
                for step in steps {
                    self.step(step, span, inputs, skipped);
                }
            }
            return;
        }
        for step in (0..code.instrs.len()).filter(|&step| !code.is_uniform[step]) {
            self.step(step, span, inputs, skipped);
        }
    }
}
