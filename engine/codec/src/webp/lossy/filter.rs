//! The loop filter, which smooths the edges between blocks, 16 pixels along an edge at a time.

use super::plane::Plane;
use pasteup_ir::simd::Avx2;

/// The four lines of pixels before an edge and the four after it.
type Lines = [[u8; 16]; 8];

#[derive(Clone, Copy)]
pub struct Strength {
    /// The largest step across an edge between subblocks that is filtered, and that beside it.
    across: u8,
    beside: u8,
    /// A larger step beside an edge is detail, and leaves the outer pixels alone.
    detail: u8,
    is_simple: bool,
}

impl Strength {
    /// `None` if nothing is filtered at this level.
    pub fn new(level: i32, sharpness: u8, is_simple: bool) -> Option<Self> {
        let level = level.clamp(0, 63) as u8;
        let beside = match sharpness {
            0 => level,
            _ => (level >> sharpness.div_ceil(4)).clamp(1, 9 - sharpness),
        };
        let detail = u8::from(level >= 15) + u8::from(level >= 40);
        (level != 0).then_some(Self { across: 2 * level + beside, beside, detail, is_simple })
    }
}

/// Filters a macroblock's left and top edges, and with `is_busy` those between its subblocks.
#[inline(always)]
pub fn macroblock(
    planes: &mut [Plane; 3],
    [row, column]: [usize; 2],
    strength: Strength,
    is_busy: bool,
    avx2: Option<Avx2>,
) {
    let [luma, u, v] = planes;
    let edges = |place: usize, side: usize| {
        (if place == 0 { 1 } else { 0 })..if is_busy { side / 4 } else { 1 }
    };
    let (start, pitch, samples) = (luma.start_of(column), luma.pitch, luma.samples.as_mut_slice());
    for edge in edges(column, 16) {
        let (upper, lower) = samples[start + 4 * edge - 4..].split_at_mut(8 * pitch);
        vertical_edge([upper, lower], pitch, strength, edge == 0, avx2);
    }
    for edge in edges(row, 16) {
        let (samples, mut lines) =
            (&mut samples[start + 4 * edge * pitch - 4 * pitch..], [[0; 16]; 8]);
        for (y, line) in lines.iter_mut().enumerate() {
            line.copy_from_slice(&samples[y * pitch..][..16]);
        }
        smooth(&mut lines, strength, edge == 0);
        for y in 1..7 {
            samples[y * pitch..][..16].copy_from_slice(&lines[y]);
        }
    }
    if strength.is_simple {
        return;
    }
    // U and V each take half of the lanes.
    let (start, pitch) = (u.start_of(column), u.pitch);
    for edge in edges(column, 8) {
        let at = start + 4 * edge - 4;
        vertical_edge(
            [&mut u.samples[at..], &mut v.samples[at..]],
            pitch,
            strength,
            edge == 0,
            avx2,
        );
    }
    for edge in edges(row, 8) {
        let (at, mut lines) = (start + 4 * edge * pitch - 4 * pitch, [[0; 16]; 8]);
        let (u, v) = (&mut u.samples[at..], &mut v.samples[at..]);
        for (y, line) in lines.iter_mut().enumerate() {
            *line = joined(&u[y * pitch..], &v[y * pitch..]);
        }
        smooth(&mut lines, strength, edge == 0);
        for y in 1..7 {
            u[y * pitch..][..8].copy_from_slice(&lines[y][..8]);
            v[y * pitch..][..8].copy_from_slice(&lines[y][8..]);
        }
    }
}

/// The first 8 bytes of each.
#[inline(always)]
fn joined(first: &[u8], second: &[u8]) -> [u8; 16] {
    let word = |bytes: &[u8]| bytemuck::pod_read_unaligned::<u64>(&bytes[..8]);
    bytemuck::cast([word(first), word(second)])
}

/// Filters down the middle of two squares of 8×8.
#[inline(always)]
fn vertical_edge(
    [upper, lower]: [&mut [u8]; 2],
    pitch: usize,
    strength: Strength,
    is_outer: bool,
    avx2: Option<Avx2>,
) {
    let mut rows = [[0; 16]; 8];
    for (y, row) in rows.iter_mut().enumerate() {
        *row = joined(&upper[y * pitch..], &lower[y * pitch..]);
    }
    let mut lines = transposed(rows, avx2);
    smooth(&mut lines, strength, is_outer);
    for (y, row) in transposed(lines, avx2).iter().enumerate() {
        upper[y * pitch..][..8].copy_from_slice(&row[..8]);
        lower[y * pitch..][..8].copy_from_slice(&row[8..]);
    }
}

/// Transposes the left square and the right one, each in its place.
#[inline(always)]
fn transposed(lines: Lines, avx2: Option<Avx2>) -> Lines {
    match avx2 {
        // SAFETY: the token proves that the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        Some(_) => unsafe { avx2::transposed(lines) },
        _ => std::array::from_fn(|y| std::array::from_fn(|x| lines[x % 8][x / 8 * 8 + y])),
    }
}

/// `is_outer` is for an edge between macroblocks.
#[inline(always)]
fn smooth(lines: &mut Lines, strength: Strength, is_outer: bool) {
    let Strength { across, beside, detail, is_simple } = strength;
    let across = if is_outer { across + 4 } else { across };
    let (mut is_filtered, mut has_detail) = ([0i8; 16], [0i8; 16]);
    let (beside, always) = if is_simple { (u8::MAX, -1) } else { (beside, 0) };
    for x in 0..16 {
        let step = |from: usize, to: usize| lines[from][x].abs_diff(lines[to][x]);
        let near = step(2, 3).max(step(4, 5));
        let largest = near.max(step(0, 1)).max(step(1, 2)).max(step(5, 6)).max(step(6, 7));
        let jump = step(3, 4).saturating_add(step(3, 4)).saturating_add(step(2, 5) / 2);
        is_filtered[x] = -i8::from((jump <= across) & (largest <= beside));
        has_detail[x] = -i8::from(near > detail) | always;
    }
    // Signed bytes saturate just where the filter clamps.
    let signed = |pixel: u8| (pixel ^ 128) as i8;
    let close = |lines: &mut Lines, x: usize, depth: usize, [rise, fall]: [i8; 2]| {
        lines[3 - depth][x] = signed(lines[3 - depth][x]).saturating_add(rise) as u8 ^ 128;
        lines[4 + depth][x] = signed(lines[4 + depth][x]).saturating_sub(fall) as u8 ^ 128;
    };
    let gap = |lines: &Lines, x: usize, outer_mask: i8| {
        let inner = signed(lines[4][x]).saturating_sub(signed(lines[3][x]));
        let outer = signed(lines[2][x]).saturating_sub(signed(lines[5][x])) & outer_mask;
        outer.saturating_add(inner).saturating_add(inner).saturating_add(inner) & is_filtered[x]
    };
    let eighths = |gap: i8| [gap.saturating_add(3) >> 3, gap.saturating_add(4) >> 3];
    if is_outer {
        for (x, has_detail) in has_detail.into_iter().enumerate() {
            let gap = gap(lines, x, -1);
            close(lines, x, 0, eighths(gap & has_detail));
            for (depth, weight) in [(0, 27), (1, 18), (2, 9)] {
                close(
                    lines,
                    x,
                    depth,
                    [((weight * i16::from(gap & !has_detail) + 63) >> 7) as i8; 2],
                );
            }
        }
    } else {
        for (x, has_detail) in has_detail.into_iter().enumerate() {
            let [rise, fall] = eighths(gap(lines, x, has_detail));
            close(lines, x, 0, [rise, fall]);
            close(lines, x, 1, [((fall + 1) >> 1) & !has_detail; 2]);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::Lines;
    use bytemuck::cast;
    use std::arch::x86_64::*;

    /// Three perfect shuffles of the rows leave two columns in each, which a last pass pairs anew.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn transposed(lines: Lines) -> Lines {
        let mut rows: [__m128i; 8] = cast(lines);
        for _ in 0..3 {
            let before = rows;
            for y in 0..4 {
                rows[2 * y] = _mm_unpacklo_epi8(before[y], before[y + 4]);
                rows[2 * y + 1] = _mm_unpackhi_epi8(before[y], before[y + 4]);
            }
        }
        let before = rows;
        for y in 0..4 {
            rows[2 * y] = _mm_unpacklo_epi64(before[y], before[y + 4]);
            rows[2 * y + 1] = _mm_unpackhi_epi64(before[y], before[y + 4]);
        }
        cast(rows)
    }
}
