//! The header of a VP8 key frame.

use super::bools::Bools;
use super::filter::Strength;
use super::tables::{AC_STEPS, DC_STEPS, TOKENS, TOKENS_KEPT};
use std::array::from_fn;

/// What a group of macroblocks has in common.
#[derive(Clone, Copy)]
pub struct Segment {
    /// The quantisation steps of DC and of AC: for luma, for the block of its DCs, and for chroma.
    pub luma: [i16; 2],
    pub luma_dcs: [i16; 2],
    pub chroma: [i16; 2],
    /// The loop filter for a macroblock that is predicted whole, and for one with subblocks.
    pub filters: [Option<Strength>; 2],
}

pub struct Frame<'a> {
    pub height: usize,
    pub width: usize,
    pub segments: [Segment; 4],
    /// The probabilities of a macroblock's segment, if it has one of its own.
    pub segment_probabilities: Option<[u8; 3]>,
    /// The probability that a macroblock has tokens, unless all have.
    pub skip_probability: Option<u8>,
    pub token_probabilities: [u8; TOKENS.len()],
    /// The first partition, from the first macroblock's modes on.
    pub modes: Bools<'a>,
    /// The partitions of tokens, which the rows of macroblocks take in turn.
    pub partitions: Vec<Bools<'a>>,
}

impl<'a> Frame<'a> {
    /// Parses a `VP8 ` chunk. `None` if it is damaged, or no visible key frame.
    pub fn of(chunk: &'a [u8]) -> Option<Self> {
        let &[t0, t1, t2, 0x9D, 0x01, 0x2A, w0, w1, h0, h1, ref rest @ ..] = chunk else {
            return None;
        };
        // A key frame, of a version up to 3, that is shown.
        (t0 & 0b1_1001 == 0b1_0000).then_some(())?;
        let [height, width] =
            [[h0, h1], [w0, w1]].map(|side| usize::from(u16::from_le_bytes(side) & 0x3FFF));
        let (first, rest) =
            rest.split_at_checked(u32::from_le_bytes([t0, t1, t2, 0]) as usize >> 5)?;
        let bools = &mut Bools::new(first);
        // The colour space and the clamping, which libwebp ignores too.
        bools.unsigned(2);

        let has_segments = bools.flag();
        let has_map = has_segments && bools.flag();
        let (mut are_absolute, mut quantisers, mut levels) = (has_segments, [0; 4], [0; 4]);
        if has_segments && bools.flag() {
            are_absolute = bools.flag();
            [quantisers, levels] = [7, 6].map(|bits| from_fn(|_| bools.optional_signed(bits)));
        }
        let segment_probabilities =
            has_map.then(|| from_fn(|_| if bools.flag() { bools.unsigned(8) } else { 255 }));

        let (is_simple, level, sharpness) = (bools.flag(), bools.unsigned(6), bools.unsigned(3));
        let (has_deltas, mut level_deltas) = (bools.flag(), [0; 2]);
        if has_deltas && bools.flag() {
            // Of four by reference frame and four by mode, a key frame uses the first of each.
            let deltas: [i32; 8] = from_fn(|_| bools.optional_signed(6));
            level_deltas = [deltas[0], deltas[0] + deltas[4]];
        }

        let partitions = partitions(rest, 1 << bools.unsigned(2))?;
        let quantiser = bools.unsigned(7);
        let [luma_dc, dcs_dc, dcs_ac, chroma_dc, chroma_ac] = from_fn(|_| bools.optional_signed(4));
        let segments = from_fn(|at| {
            let own =
                |value: i32, base: u8| if are_absolute { value } else { value + i32::from(base) };
            let index =
                |delta: i32| (own(quantisers[at], quantiser) + delta).clamp(0, 127) as usize;
            let strength =
                |delta| Strength::new(own(levels[at], level) + delta, sharpness, is_simple);
            Segment {
                luma: [DC_STEPS[index(luma_dc)], AC_STEPS[index(0)]],
                luma_dcs: [2 * DC_STEPS[index(dcs_dc)], (AC_STEPS[index(dcs_ac)] * 31 / 20).max(8)],
                chroma: [DC_STEPS[index(chroma_dc)].min(132), AC_STEPS[index(chroma_ac)]],
                filters: level_deltas.map(|delta| strength(delta).filter(|_| level != 0)),
            }
        });

        // Whether later frames keep these probabilities.
        bools.flag();
        let token_probabilities =
            from_fn(|at| if bools.read(TOKENS_KEPT[at]) { bools.unsigned(8) } else { TOKENS[at] });
        let skip_probability = bools.flag().then(|| bools.unsigned(8));
        let modes = *bools;
        Some(Self {
            height,
            width,
            segments,
            segment_probabilities,
            skip_probability,
            token_probabilities,
            modes,
            partitions,
        })
    }
}

/// Splits the partitions of tokens. The lengths of all but the last come first.
fn partitions(bytes: &[u8], count: usize) -> Option<Vec<Bools<'_>>> {
    let (lens, mut rest) = bytes.split_at_checked(3 * (count - 1))?;
    let mut all = Vec::new();
    for &[low, middle, high] in lens.as_chunks().0 {
        all.push(rest.split_off(..u32::from_le_bytes([low, middle, high, 0]) as usize)?);
    }
    Some(all.into_iter().chain([rest]).map(Bools::new).collect())
}
