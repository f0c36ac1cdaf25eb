//! From a macroblock's quantised coefficients to its residuals, with a block in each SIMD lane.
//!
//! The arithmetic wraps at 16 bits, which only a damaged file reaches.

use super::frame::Segment;
use super::tokens::{CHROMA, LUMA_DCS, Levels};
use std::num::Wrapping;

/// A block of 4×4, row by row.
pub type Residual = [i16; 16];

/// Dequantises the block of luma's DCs, and gives each luma block its own.
#[inline(always)]
pub fn spread_dcs(levels: &mut Levels, segment: &Segment) {
    let hadamard = |[a, b, c, d]: [i32; 4]| {
        let (outer, inner, outer_gap, inner_gap) = (a + d, b + c, a - d, b - c);
        [outer + inner, outer_gap + inner_gap, outer - inner, outer_gap - inner_gap]
    };
    let value =
        |at: usize| i32::from(levels[at][LUMA_DCS].wrapping_mul(segment.luma_dcs[at.min(1)]));
    let columns = [0, 1, 2, 3].map(|x| hadamard([x, x + 4, x + 8, x + 12].map(value)));
    for (y, dcs) in levels[0].as_chunks_mut().0[..4].iter_mut().enumerate() {
        *dcs = hadamard(columns.map(|column| column[y])).map(|dc| ((dc + 3) >> 3) as i16);
    }
}

/// The residuals of the luma blocks. The DCs are dequantised already if they had their own block.
#[inline(always)]
pub fn luma(levels: &Levels, segment: &Segment, has_dc_block: bool, out: &mut [Residual; 16]) {
    let [dc, ac] = segment.luma;
    residuals(levels, 0, [if has_dc_block { 1 } else { dc }, ac], out);
}

/// The residuals of the four U blocks and the four V blocks.
#[inline(always)]
pub fn chroma(levels: &Levels, segment: &Segment, out: &mut [Residual; 8]) {
    residuals(levels, CHROMA, segment.chroma, out);
}

#[inline(always)]
fn residuals<const N: usize>(
    levels: &Levels,
    first: usize,
    steps: [i16; 2],
    out: &mut [Residual; N],
) {
    let mut middle = [[Wrapping(0); 16]; 16];
    for x in 0..4 {
        let steps = [steps[x.min(1)], steps[1]].map(Wrapping);
        for lane in 0..16 {
            let value = |y: usize| Wrapping(levels[4 * y + x][first + lane]) * steps[y.min(1)];
            [middle[x][lane], middle[x + 4][lane], middle[x + 8][lane], middle[x + 12][lane]] =
                idct([value(0), value(1), value(2), value(3)]);
        }
    }
    let mut pixels = [[0; 16]; 16];
    for (from, to) in middle.as_chunks::<4>().0.iter().zip(pixels.as_chunks_mut::<4>().0) {
        for lane in 0..16 {
            let row =
                idct([from[0][lane] + Wrapping(4), from[1][lane], from[2][lane], from[3][lane]]);
            for x in 0..4 {
                to[x][lane] = row[x].0 >> 3;
            }
        }
    }
    for (lane, block) in out.iter_mut().enumerate() {
        for at in 0..16 {
            block[at] = pixels[at][lane];
        }
    }
}

#[inline(always)]
fn idct([a, b, c, d]: [Wrapping<i16>; 4]) -> [Wrapping<i16>; 4] {
    // Times √2 cos(π/8) and √2 sin(π/8), each as 1 plus a fraction of 16 bits.
    let times = |value: Wrapping<i16>, fraction: i32| {
        value + Wrapping(((i32::from(value.0) * fraction) >> 16) as i16)
    };
    let (cos, sin) = (20091, 35468 - 65536);
    let (wide, narrow) = (times(b, cos) + times(d, sin), times(b, sin) - times(d, cos));
    [a + c + wide, a - c + narrow, a - c - narrow, a + c - wide]
}
