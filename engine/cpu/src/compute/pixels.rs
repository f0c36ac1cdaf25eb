//! Loads and stores between arrays and tiles.

use super::{Interpreter, Source, Span, TILE, Tile};
use crate::ahead;
use crate::convert::{element, store_f32};
use crate::unchecked::{gather_words, truncate_clamped};
use pasteup_ir::primitive::compute::{Place, Reg, index};
use pasteup_ir::tensor::{DType, Extent, Layout, TensorInfo, with_element};

/// What every tile needs of a [`TensorInfo`], worked out once.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub dtype: DType,
    pub size: Extent,
    pub strides: [usize; 3],
    is_planar: bool,
}

impl Geometry {
    pub fn of(info: &TensorInfo) -> Self {
        let is_planar = info.layout == Layout::Chw;
        Self { dtype: info.dtype, size: info.extent(), strides: info.strides(), is_planar }
    }

    /// Whether its pixels are interleaved U8, of up to four bytes.
    pub fn fits_a_word(&self) -> bool {
        self.dtype == DType::U8 && !self.is_planar && self.size.channels <= 4
    }
}

/// Where a tile's latest `Load` read, so that the pixels' other channels needn't find that again.
pub struct Gathered {
    /// Its input, and its row and column registers. `None` at the start of a tile.
    pub of: Option<(u16, Reg, Reg)>,
    /// Each pixel's bytes if [`Geometry::fits_a_word`], or else the index of its first element.
    words: Box<Tile>,
}

impl Gathered {
    pub fn new() -> Self {
        Self { of: None, words: Box::new(Tile([0.0; TILE])) }
    }

    #[inline(always)]
    pub fn locate(&mut self, from: &Geometry, bytes: &[u8], [ys, xs]: [&Tile; 2], len: usize) {
        let (Extent { height, width, .. }, [row, stride, _]) = (from.size, from.strides);
        let words = bytemuck::cast_slice_mut(&mut self.words.0[..len]);
        let place = |y: u32, x: u32| y * row as u32 + x * stride as u32;
        let pixels = words.iter_mut().zip(&ys.0).zip(&xs.0);
        if height.max(width) <= MAX_TRUNCATED {
            let at = |position, len: usize| truncate_clamped(position, len as u32 - 1);
            pixels.for_each(|((word, &y), &x)| *word = place(at(y, height), at(x, width)));
        } else {
            let at = |position, len| index(position, len) as u32;
            pixels.for_each(|((word, &y), &x)| *word = place(at(y, height), at(x, width)));
        }
        if from.fits_a_word() {
            gather_words::<1>(bytes, words);
        }
    }

    #[inline(always)]
    pub fn load(&self, from: &Geometry, bytes: &[u8], channel: usize, to: &mut [f32]) {
        let (words, first) = (&self.words.0[..to.len()], channel * from.strides[2]);
        if from.fits_a_word() {
            for (to, word) in to.iter_mut().zip(words) {
                *to = ((word.to_bits() >> (8 * channel)) & 0xFF) as i32 as f32;
            }
        } else if from.dtype == DType::F32 {
            to.copy_from_slice(words);
            gather_words::<4>(&bytes[4 * first..], bytemuck::cast_slice_mut(to));
        } else {
            with_element!(from.dtype, T => for (to, place) in to.iter_mut().zip(words) {
                *to = element::<T>(bytes, first + place.to_bits() as usize);
            });
        }
    }
}

/// Up to this length, [`truncate_clamped`] gives an [`index`].
const MAX_TRUNCATED: usize = 1 << 24;

#[inline(always)]
pub fn look_up(table: &[f32], Tile(positions): &Tile, to: &mut [f32]) {
    let words = bytemuck::cast_slice_mut(to);
    let pairs = words.iter_mut().zip(positions);
    if table.len() <= MAX_TRUNCATED {
        pairs.for_each(|(word, &at)| *word = truncate_clamped(at, table.len() as u32 - 1));
    } else {
        pairs.for_each(|(word, &at)| *word = index(at, table.len()) as u32);
    }
    gather_words::<4>(bytemuck::cast_slice(table), words);
}

/// Reads along a row, from element `first` on.
#[inline(always)]
pub fn load_in_place(
    from: &Geometry,
    bytes: &[u8],
    first: usize,
    backwards: bool,
    to: &mut [f32],
    avx2: Option<crate::Avx2>,
) {
    let (dtype, stride) = (from.dtype, from.strides[1]);
    match avx2 {
        #[cfg(target_arch = "x86_64")]
        Some(avx2) if dtype == DType::U8 && stride == 3 && to.len() >= 16 => {
            let picked = &mut [0; TILE][..to.len()];
            avx2.every_third_byte(bytes, first, backwards, picked);
            to.iter_mut().zip(picked).for_each(|(to, byte)| *to = f32::from(*byte));
        }
        _ if stride == 1 && !backwards => {
            let run = &bytes[first * dtype.size()..][..to.len() * dtype.size()];
            with_element!(dtype, T => for (to, bytes) in to.iter_mut().zip(run.chunks_exact(size_of::<T>())) {
                *to = element::<T>(bytes, 0);
            });
        }
        _ => with_element!(dtype, T => for (n, to) in to.iter_mut().enumerate() {
            *to = element::<T>(bytes, if backwards { first - n * stride } else { first + n * stride });
        }),
    }
}

#[inline(always)]
fn interleave(red: &Tile, green: &Tile, blue: &Tile, pixels: &mut [[f32; 3]]) {
    for (lane, pixel) in (0..TILE).zip(pixels) {
        *pixel = [red.0[lane], green.0[lane], blue.0[lane]];
    }
}

impl Interpreter<'_> {
    /// The index of the element at which a span starts in an input that is read in place.
    #[inline(always)]
    pub(super) fn first_element(&self, input: usize, span: Span, skipped: usize) -> usize {
        let (place, [row, stride, _]) = (self.compute.places[input], self.inputs[input].strides);
        let y = place.along(0, span.y) as usize - if input == 0 { skipped } else { 0 };
        y * row + place.along(1, span.x) as usize * stride
    }

    /// Runs the three steps from `step` on, which read an input's first three channels, in one pass.
    /// Returns false, without writing, if its pixels don't suit that.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn load_rgb(
        &mut self,
        step: usize,
        input: usize,
        span: Span,
        inputs: &[Source<'_>],
        skipped: usize,
    ) -> bool {
        let (first, from) = (self.first_element(input, span, skipped), &self.inputs[input]);
        let homes = [self.tile_of[step], self.tile_of[step + 1], self.tile_of[step + 2]];
        let (Some(avx2), Ok(tiles), true) =
            (self.avx2, self.tiles.get_disjoint_mut(homes), from.fits_a_word())
        else {
            return false;
        };
        let (stride, backwards) = (from.size.channels, self.compute.places[input].step[1] < 0);
        let run = super::avx2::PixelRun { bytes: inputs[input].bytes, first, stride, backwards };
        avx2.load_rgb(run, span.len, tiles);
        true
    }

    /// Prefetches the same columns of a later row, in the interleaved arrays that are read in place or
    /// written.
    #[inline(always)]
    pub(super) fn fetch_ahead(
        &self,
        span: Span,
        inputs: &[Source<'_>],
        skipped: usize,
        out: &[u8],
    ) {
        let fetch = |of: &Geometry, bytes, place: Place, skipped: usize| {
            let [row, stride] = [of.strides[0] * of.dtype.size(), of.strides[1] * of.dtype.size()];
            let x = place.along(1, span.x).min(place.along(1, span.x + span.len - 1));
            let y = place.along(0, span.y + ahead::ROWS) - skipped as i64;
            if let (Ok(y), Ok(x), false) = (usize::try_from(y), usize::try_from(x), of.is_planar) {
                ahead::fetch(bytes, y * row + x * stride, span.len * stride);
            }
        };
        for (input, (source, &place)) in inputs.iter().zip(&self.compute.places).enumerate() {
            if self.compute.code.is_read_in_place[input] {
                fetch(
                    &self.inputs[input],
                    source.bytes,
                    place,
                    if input == 0 { skipped } else { 0 },
                );
            }
        }
        fetch(&self.output, out, Place::SAME, 0);
    }

    #[inline(always)]
    pub(super) fn store(&self, span: Span, out: &mut [u8]) {
        let (dtype, [row, stride, plane]) = (self.output.dtype, self.output.strides);
        let (size, first) = (dtype.size(), span.y * row + span.x * stride);
        let results =
            self.compute.code.results.iter().map(|&reg| &self.tiles[self.tile_of[reg as usize]]);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2.filter(|_| dtype == DType::U8 && (2..=4).contains(&stride)) {
            let mut channels = [&self.tiles[0]; 4];
            channels.iter_mut().zip(results).for_each(|(channel, tile)| *channel = tile);
            return avx2.store_bytes(&channels[..stride], &mut out[first..][..span.len * stride]);
        }
        if let (DType::F32, 3, &[red, green, blue]) =
            (dtype, stride, &self.compute.code.results[..])
            && let Ok(pixels) = bytemuck::try_cast_slice_mut(&mut out[4 * first..][..12 * span.len])
        {
            let tile = |reg: Reg| &self.tiles[self.tile_of[reg as usize]];
            return interleave(tile(red), tile(green), tile(blue), pixels);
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
