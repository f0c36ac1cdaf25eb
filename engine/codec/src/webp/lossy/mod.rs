//! A decoder for lossy WebP's colours, a VP8 key frame, that does only what a window needs and gives
//! libwebp's pixels.
//!
//! It stops below the window. Prediction and the loop filter depend on all that is above and to the
//! left, so only the macroblocks to the right are skipped, once their tokens are read.

mod bools;
mod filter;
mod frame;
mod modes;
mod plane;
mod predict;
mod tables;
mod tokens;
mod transform;
mod yuv;

pub use frame::Frame;

use bools::Bools;
use filter::Strength;
use modes::{Mode, Modes};
use pasteup_ir::primitive::Rect;
use pasteup_ir::simd::{Avx2, with_avx2};
use plane::{MARGIN, Plane};
use tokens::{Border, LANES, LUMA_DCS, Levels, Tokens};
use yuv::Converter;

/// A macroblock's last pixels that wait for the next one, whose filter changes three samples of
/// chroma before its edge.
const UNFINISHED: usize = 7;

/// Writes the window's pixels as RGB. `None` if a partition runs out.
pub fn read(frame: &Frame<'_>, window: Rect, out: &mut [u8], avx2: Option<Avx2>) -> Option<()> {
    let needed = |end: usize, side: usize| (end + UNFINISHED).min(side).div_ceil(16);
    let rows = needed(window.y + window.height, frame.height);
    let columns = needed(window.x + window.width, frame.width);
    let mut decoder = Decoder::new(frame, avx2);
    let mut filtered = [16, 8, 8].map(|side| Plane::new(side, columns));
    let mut converter =
        Converter::new([frame.height, frame.width], window.x..window.x + window.width);
    let mut out_rows = (window.y..).zip(out.chunks_exact_mut(3 * window.width)).peekable();
    for row in 0..rows {
        // A macroblock is also predicted from the one above and to its right.
        decoder.read_row(row, columns + rows - 1 - row)?;
        for (plane, unfiltered) in filtered.iter_mut().zip(&decoder.planes) {
            plane.scroll(MARGIN);
            plane.copy_from(unfiltered, columns);
        }
        let ready = if row + 1 == rows { usize::MAX } else { 16 * (row + 1) - UNFINISHED };
        with_avx2(
            avx2,
            #[inline(always)]
            || {
                for (column, &(strength, is_busy)) in decoder.filters[..columns].iter().enumerate()
                {
                    if let Some(strength) = strength {
                        filter::macroblock(&mut filtered, [row, column], strength, is_busy, avx2);
                    }
                }
            },
        );
        while let Some((y, out)) = out_rows.next_if(|&(y, _)| y < ready) {
            with_avx2(
                avx2,
                #[inline(always)]
                || converter.row(&filtered, row, y, out),
            );
        }
    }
    Some(())
}

/// Reconstructs rows of macroblocks, before the loop filter.
struct Decoder<'a> {
    frame: &'a Frame<'a>,
    modes: Bools<'a>,
    partitions: Vec<Bools<'a>>,
    tokens: Tokens,
    /// The bottom of each macroblock in the row above.
    above: Vec<([Mode; 4], Border)>,
    planes: [Plane; 3],
    /// Each macroblock's loop filter, and whether that takes the edges inside it.
    filters: Vec<(Option<Strength>, bool)>,
    avx2: Option<Avx2>,
}

impl<'a> Decoder<'a> {
    fn new(frame: &'a Frame<'a>, avx2: Option<Avx2>) -> Self {
        let across = frame.width.div_ceil(16);
        Self {
            frame,
            modes: frame.modes,
            partitions: frame.partitions.clone(),
            tokens: Tokens::new(&frame.token_probabilities),
            above: vec![Default::default(); across],
            planes: [16, 8, 8].map(|side| Plane::new(side, across)),
            filters: vec![(None, false); across],
            avx2,
        }
    }

    /// Reads the next row, and reconstructs its first `columns`.
    fn read_row(&mut self, row: usize, columns: usize) -> Option<()> {
        let (across, partition) = (self.above.len(), row % self.partitions.len());
        if row != 0 {
            self.planes.iter_mut().for_each(|plane| plane.scroll(1));
            // Above and right of the last macroblock, libwebp repeats the row's last pixel.
            let luma = &mut self.planes[0];
            let end = luma.start_of(across) - luma.pitch;
            let last = luma.samples[end - 1];
            luma.samples[end..end + 4].fill(last);
        }
        let (mut left_modes, mut left) = Default::default();
        let mut levels: Levels = [[0; LANES]; _];
        for column in 0..across {
            let (above_modes, above) = &mut self.above[column];
            let modes = with_avx2(
                self.avx2,
                #[inline(always)]
                || {
                    let mut bools = self.modes;
                    let modes = Modes::read(&mut bools, self.frame, above_modes, &mut left_modes);
                    self.modes = bools;
                    modes
                },
            );
            let (borders, has_dc_block): ([&mut Border; 2], _) =
                ([above, &mut left], modes.luma.is_some());
            let mut has_ac = false;
            if modes.has_tokens {
                let partition = &mut self.partitions[partition];
                has_ac = with_avx2(
                    self.avx2,
                    #[inline(always)]
                    || self.tokens.read(partition, has_dc_block, borders, &mut levels),
                );
            } else {
                // The last flag is that of the latest macroblock that could have a block of DCs.
                borders
                    .into_iter()
                    .for_each(|border| border[..8 + usize::from(has_dc_block)].fill(0));
            }
            if column < columns {
                with_avx2(
                    self.avx2,
                    #[inline(always)]
                    || self.reconstruct([row, column], &modes, has_ac, &mut levels),
                );
                levels = [[0; LANES]; _];
            }
        }
        (!self.modes.has_run_out() && !self.partitions[partition].has_run_out()).then_some(())
    }

    #[inline(always)]
    fn reconstruct(&mut self, place: [usize; 2], modes: &Modes, has_ac: bool, levels: &mut Levels) {
        let (segment, has_dc_block) = (&self.frame.segments[modes.segment], modes.luma.is_some());
        if has_dc_block && modes.has_tokens {
            transform::spread_dcs(levels, segment);
        }
        let has_residuals = has_ac || levels[0][..LUMA_DCS] != [0; LUMA_DCS];
        self.filters[place[1]] =
            (segment.filters[usize::from(!has_dc_block)], has_residuals || !has_dc_block);
        let (mut luma, mut chroma) = ([[0; 16]; 16], [[0; 16]; 8]);
        if has_residuals {
            transform::luma(levels, segment, has_dc_block, &mut luma);
            transform::chroma(levels, segment, &mut chroma);
        }
        match modes.luma {
            Some(mode) => predict::whole::<16>(&mut self.planes[0], place, mode, &luma),
            None => predict::subblocks(
                &mut self.planes[0],
                place[1],
                &modes.subblocks,
                &luma,
                self.avx2,
            ),
        }
        for (plane, residuals) in self.planes[1..].iter_mut().zip(chroma.as_chunks::<4>().0) {
            predict::whole::<8>(plane, place, modes.chroma, residuals);
        }
    }
}
