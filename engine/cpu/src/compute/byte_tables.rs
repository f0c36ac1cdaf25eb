//! A program that makes each U8 level from that level alone, such as a brightness or an equalisation,
//! is run once on all 256 levels. The image is then looked up in the results.

use super::{Avx2, Geometry, Interpreter, Source, Span};
use pasteup_ir::primitive::compute::{Instr, PixelIr, PixelProgram, Place};
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo};
use smallvec::SmallVec;
use std::ops::Range;

/// A smaller image doesn't repay the tables.
const MIN_PIXELS: usize = 2048;

pub enum State {
    Unsuited,
    /// The tables need the other inputs' bytes, which come with the first rows.
    Wanted,
    /// One table for each channel, or one that all share.
    Ready(Vec<[u8; 256]>),
}

impl State {
    pub fn new(program: &PixelProgram, input: Option<&Geometry>, output: &Geometry) -> Self {
        let size = output.size;
        let suits = input
            .is_some_and(|input| input.fits_a_word() && input.size.channels == size.channels)
            && output.fits_a_word()
            && size.height * size.width >= MIN_PIXELS
            && program.places[0].step[1] == 1
            && maps_each_level(program.code);
        if suits { Self::Wanted } else { Self::Unsuited }
    }
}

/// Whether all that varies in each result is the same channel of the first input.
fn maps_each_level(code: &PixelIr) -> bool {
    const ANYTHING_ELSE: u8 = 1 << 4;
    // For each step, a bit for each of the four channels that it depends on.
    let mut reads: Vec<u8> = Vec::with_capacity(code.instrs.len());
    for &instr in &code.instrs {
        reads.push(match instr {
            Instr::Here { input: 0, channel: channel @ ..4 } => 1 << channel,
            Instr::Here { .. } | Instr::Load { input: 0, .. } | Instr::X | Instr::Y => {
                ANYTHING_ELSE
            }
            _ => instr.operands().iter().fold(0, |all, &reg| all | reads[reg as usize]),
        });
    }
    (0..).zip(&code.results).all(|(channel, &reg)| reads[reg as usize] & !(1 << channel) == 0)
}

impl Interpreter<'_> {
    /// As [`Self::run`]. Returns false, without writing, if the program doesn't suit tables.
    pub(super) fn look_up_rows(
        &mut self,
        inputs: &[Source<'_>],
        skipped: usize,
        rows: Range<usize>,
        out: &mut [u8],
    ) -> bool {
        if let State::Wanted = self.byte_tables {
            self.byte_tables = State::Ready(self.tabulate(inputs));
        }
        let State::Ready(tables) = &self.byte_tables else { return false };
        let len = self.output.strides[0];
        for y in rows {
            let first = self.first_element(0, Span { y, x: 0, len }, skipped);
            let source = &inputs[0].bytes[first..][..len];
            look_up(tables, source, &mut out[y * len..][..len], self.avx2);
        }
        true
    }

    fn tabulate(&self, inputs: &[Source<'_>]) -> Vec<[u8; 256]> {
        let channels = self.output.size.channels;
        let size = Extent { height: 1, width: 256, channels };
        let info = TensorInfo::image(DType::U8, Layout::Hwc, size);
        let ramp =
            Vec::from_iter((0..=u8::MAX).flat_map(|level| [level; 4].into_iter().take(channels)));
        let (mut program, mut inputs) = (self.compute.clone(), SmallVec::<[_; 4]>::from(inputs));
        (program.places[0], inputs[0]) = (Place::SAME, Source { info: &info, bytes: &ramp });
        let mut results = vec![0; ramp.len()];
        let geometries = inputs.iter().map(|input| Geometry::of(input.info)).collect();
        Interpreter::unchecked(&program, geometries, Geometry::of(&info), self.avx2).run(
            &inputs,
            0,
            0..1,
            &mut results,
        );
        let table = |channel| std::array::from_fn(|level| results[level * channels + channel]);
        let mut tables = Vec::from_iter((0..channels).map(table));
        if tables.iter().all(|table| *table == tables[0]) {
            tables.truncate(1);
        }
        tables
    }
}

fn look_up(tables: &[[u8; 256]], source: &[u8], out: &mut [u8], avx2: Option<Avx2>) {
    match (avx2.and_then(Avx2::avx512), tables.len()) {
        #[cfg(target_arch = "x86_64")]
        (Some(avx512), _) => avx512.look_up(tables, source, out),
        (_, 1) => look_up_each::<1>(tables, source, out),
        (_, 2) => look_up_each::<2>(tables, source, out),
        (_, 3) => look_up_each::<3>(tables, source, out),
        _ => look_up_each::<4>(tables, source, out),
    }
}

fn look_up_each<const N: usize>(tables: &[[u8; 256]], source: &[u8], out: &mut [u8]) {
    let tables = &tables[..N];
    let run = |source: &[u8], out: &mut [u8]| {
        for (at, (out, &level)) in out.iter_mut().zip(source).enumerate() {
            *out = tables[at % N][usize::from(level)];
        }
    };
    // A constant length unrolls the loop, and holds whole pixels of any size.
    let ((groups, rest), (outs, out_rest)) = (source.as_chunks::<12>(), out.as_chunks_mut::<12>());
    groups.iter().zip(outs).for_each(|(source, out)| run(source, out));
    run(rest, out_rest);
}
