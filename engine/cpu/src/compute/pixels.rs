//! Loads and stores between arrays and tiles.

use super::{Avx2, Interpreter, Source, Span, TILE, Tile};
use crate::convert::{TWO_TO_23, element, store_f32, truncate_clamped};
use pasteup_ir::primitive::compute::{Reg, index};
use pasteup_ir::tensor::{DType, Layout, with_element};

/// Reads along a row, from `[y, x, channel]` on.
#[inline(always)]
pub fn load_in_place(
    Source { info, bytes }: Source<'_>,
    [y, x, channel]: [usize; 3],
    backwards: bool,
    to: &mut [f32],
    avx2: Option<Avx2>,
) {
    let [row, stride, plane] = info.strides();
    let first = y * row + x * stride + channel * plane;
    match avx2 {
        #[cfg(target_arch = "x86_64")]
        Some(avx2) if info.dtype == DType::U8 && stride == 3 && !backwards => {
            let done = avx2.load_every_third(&bytes[first..], to);
            for (n, to) in to.iter_mut().enumerate().skip(done) {
                *to = bytes[first + 3 * n].into();
            }
        }
        #[cfg(target_arch = "x86_64")]
        Some(avx2) if info.dtype == DType::U8 && stride == 3 && to.len() >= 16 => {
            let picked = &mut [0; TILE][..to.len()];
            avx2.every_third_byte(bytes, first, backwards, picked);
            to.iter_mut().zip(picked).for_each(|(to, byte)| *to = f32::from(*byte));
        }
        _ if stride == 1 && !backwards => {
            let size = info.dtype.size();
            let run = &bytes[first * size..][..to.len() * size];
            with_element!(info.dtype, T => for (to, bytes) in to.iter_mut().zip(run.chunks_exact(size_of::<T>())) {
                *to = element::<T>(bytes, 0);
            });
        }
        _ => with_element!(info.dtype, T => for (n, to) in to.iter_mut().enumerate() {
            *to = element::<T>(bytes, if backwards { first - n * stride } else { first + n * stride });
        }),
    }
}

/// Where a tile's latest `Load` read, so that the pixels' other channels needn't find that again.
pub struct Gathered {
    /// Its input, and its row and column registers. `None` at the start of a tile.
    pub of: Option<(u16, Reg, Reg)>,
    /// Each pixel's bytes if [`fits_a_word`], or else the index of its first element.
    words: Box<[u32; TILE]>,
}

fn fits_a_word(Source { info, bytes }: Source<'_>) -> bool {
    info.dtype == DType::U8
        && info.layout != Layout::Chw
        && info.extent().channels <= 4
        && bytes.len() >= 4
}

impl Gathered {
    pub fn new() -> Self {
        Self { of: None, words: Box::new([0; TILE]) }
    }

    #[inline(always)]
    pub fn locate(&mut self, source: Source<'_>, [ys, xs]: [&Tile; 2], len: usize) {
        let (size, [row, stride, _]) = (source.info.extent(), source.info.strides());
        let (rows, columns) = (indices(ys, size.height), indices(xs, size.width));
        for ((place, y), x) in self.words.iter_mut().zip(rows).zip(columns) {
            *place = y * row as u32 + x * stride as u32;
        }
        if fits_a_word(source) {
            // The last pixels have no four bytes of their own, so they are shifted out of the last word.
            let (bytes, last) = (source.bytes, source.bytes.len() - 4);
            for word in &mut self.words[..len] {
                let start = (*word as usize).min(last);
                let whole =
                    u32::from_le_bytes(bytemuck::pod_read_unaligned(&bytes[start..start + 4]));
                *word = whole.wrapping_shr(8 * (*word - start as u32));
            }
        }
    }

    #[inline(always)]
    pub fn load(&self, source: Source<'_>, channel: usize, to: &mut [f32]) {
        let words = to.iter_mut().zip(self.words.iter());
        if fits_a_word(source) {
            return words
                .for_each(|(to, word)| *to = ((word >> (8 * channel)) & 0xFF) as i32 as f32);
        }
        let first = channel * source.info.strides()[2];
        with_element!(source.info.dtype, T => for (to, &place) in words {
            *to = element::<T>(source.bytes, first + place as usize);
        });
    }
}

/// The [`index`] of each position.
#[inline(always)]
pub fn indices(Tile(positions): &Tile, len: usize) -> [u32; TILE] {
    let (mut indices, last) = ([0; TILE], (len - 1) as f32);
    let pairs = indices.iter_mut().zip(positions);
    if last < TWO_TO_23 {
        pairs.for_each(|(to, &position)| *to = truncate_clamped(position, last));
    } else {
        pairs.for_each(|(to, &position)| *to = index(position, len) as u32);
    }
    indices
}

impl Interpreter<'_> {
    #[inline(always)]
    pub(super) fn store(&self, span: Span, out: &mut [u8]) {
        let (dtype, [row, stride, plane]) = (self.output.dtype, self.output.strides());
        let (size, first) = (dtype.size(), span.y * row + span.x * stride);
        let results =
            self.compute.code.results.iter().map(|&reg| &self.tiles[self.tile_of[reg as usize]]);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2.filter(|_| dtype == DType::U8 && (2..=4).contains(&stride)) {
            let results: smallvec::SmallVec<[_; 4]> = results.collect();
            return avx2.store_bytes(&results, &mut out[first..][..span.len * stride]);
        }
        for (channel, tile) in results.enumerate() {
            let out = &mut out[(first + channel * plane) * size..];
            if stride == 1 {
                self.store_run(tile, &mut out[..span.len * size]);
                continue;
            }
            let mut run = [0u64; TILE];
            let run = &mut bytemuck::cast_slice_mut(&mut run)[..span.len * size];
            self.store_run(tile, run);
            with_element!(dtype, T => for (bytes, out) in run.chunks_exact(size_of::<T>()).zip(out.chunks_mut(stride * size)) {
                out[..size_of::<T>()].copy_from_slice(bytes);
            });
        }
    }

    #[inline(always)]
    fn store_run(&self, tile: &Tile, out: &mut [u8]) {
        let (dtype, len) = (self.output.dtype, out.len() / self.output.dtype.size());
        match (dtype, self.avx2) {
            (DType::F32, _) => out.copy_from_slice(bytemuck::cast_slice(&tile.0[..len])),
            #[cfg(target_arch = "x86_64")]
            (DType::U8, Some(avx2)) => avx2.store_bytes(&[tile], out),
            #[cfg(target_arch = "x86_64")]
            (DType::F16, Some(avx2)) => avx2.store_halves(tile, out),
            _ => store_f32(&mut { tile.0 }[..len], dtype, out),
        }
    }
}
