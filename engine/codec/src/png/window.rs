//! Decodes a window of a PNG that has at most 8 bits a sample and is not interlaced.
//!
//! It inflates down to the window's last row, and unfilters up to its last column. The checksums of
//! all the pixels' chunks come first, so that a damaged file is refused wherever the window lies.

use super::inflate::Inflater;
use super::unfilter::{ROWS, Strip};
use crate::raster::recolor;
use pasteup_ir::primitive::header::Header;
use pasteup_ir::primitive::{Color, Rect};
use pasteup_ir::simd::{Avx2, with_avx2};
use png::{ColorType, Info, Transformations};

/// The widest image, as a strip has its rows even if the image has only one.
const MAX_WIDTH: usize = 1 << 18;

pub struct Decoder<'a> {
    /// The zlib stream, a piece for each chunk.
    pieces: Vec<&'a [u8]>,
    width: usize,
    /// The bits of a sample, and the samples of a pixel, in the file.
    depth: usize,
    samples: usize,
    /// The channels of the output.
    channels: usize,
    /// For a palette, or for samples that are narrower than a byte, each value's output.
    table: Option<Box<[[u8; 4]; 256]>>,
}

impl<'a> Decoder<'a> {
    /// `None` leaves a file to the general decoder: one that is damaged, of another kind, or whose
    /// values must all be checked, as those of an RGB mask.
    pub fn new(bytes: &'a [u8], header: &Header, color: Color) -> Option<Self> {
        let reader = super::open(bytes, Transformations::IDENTITY).ok()?;
        let (info, channels) = (reader.info(), header.extent(color, false).channels);
        let (width, depth) = (info.width as usize, info.bit_depth as usize);
        let (samples, has_palette) =
            (info.color_type.samples(), info.color_type == ColorType::Indexed);
        let needs_color_key = info.trns.is_some() && !has_palette && matches!(channels, 2 | 4);
        let suits = depth <= 8
            && width <= MAX_WIDTH
            && !info.interlaced
            && info.frame_control.is_none()
            && !super::is_animated(bytes)
            && !needs_color_key
            && (color != Color::Index || samples == 1);
        suits.then_some(())?;
        let table = if depth < 8 || (has_palette && color != Color::Index) {
            Some(table(info, color, channels)?)
        } else {
            None
        };
        Some(Self { pieces: checked_pieces(bytes)?, width, depth, samples, channels, table })
    }

    /// Writes the pixels of `part`, which is not empty. `None` for a damaged stream.
    pub fn read(&self, part: Rect, out: &mut [u8], avx2: Option<Avx2>) -> Option<()> {
        let bytes_of = |pixels: usize| (pixels * self.samples * self.depth).div_ceil(8);
        let (needed, end) = (bytes_of(part.x + part.width), part.y + part.height);
        let mut pieces = self.pieces.clone();
        let mut inflater = Inflater::new(&mut pieces, avx2)?;
        let mut strip = Strip::new(self.samples, needed);
        let mut out_rows = out.chunks_exact_mut(part.width * self.channels);
        for top in (0..end).step_by(ROWS) {
            let rows = ROWS.min(end - top);
            for y in 0..rows {
                let mut filter = [0];
                inflater.read(&mut filter)?;
                inflater.read(strip.start_row(y, filter[0])?)?;
                inflater.skip(bytes_of(self.width) - needed)?;
            }
            strip.unfilter(rows, avx2);
            for (y, out) in (part.y.saturating_sub(top)..rows).zip(&mut out_rows) {
                with_avx2(
                    avx2,
                    #[inline(always)]
                    || self.write_row(strip.row(y), part.x, out),
                );
            }
        }
        Some(())
    }

    /// Writes a row's pixels from column `left` on.
    #[inline(always)]
    fn write_row(&self, row: &[u8], left: usize, out: &mut [u8]) {
        match (&self.table, self.channels) {
            (Some(table), 1) => self.look_up::<1>(table, row, left, out),
            (Some(table), 3) => self.look_up::<3>(table, row, left, out),
            (Some(table), _) => self.look_up::<4>(table, row, left, out),
            (None, channels) if channels == self.samples => {
                out.copy_from_slice(&row[left * channels..])
            }
            (None, channels) => {
                recolor(&row[left * self.samples..], self.samples, out, channels, u8::MAX)
            }
        }
    }

    fn look_up<const CHANNELS: usize>(
        &self,
        table: &[[u8; 4]; 256],
        row: &[u8],
        left: usize,
        out: &mut [u8],
    ) {
        for (x, pixel) in (left..).zip(out.as_chunks_mut::<CHANNELS>().0) {
            let bit = x * self.depth;
            let value = row[bit / 8] << (bit % 8) >> (8 - self.depth);
            pixel.copy_from_slice(&table[usize::from(value)][..CHANNELS]);
        }
    }
}

/// The output's channels for each value of a file with one sample a pixel.
fn table(info: &Info<'_>, color: Color, channels: usize) -> Option<Box<[[u8; 4]; 256]>> {
    let mut table = Box::new([[0, 0, 0, u8::MAX]; 256]);
    if color == Color::Index || info.color_type != ColorType::Indexed {
        let highest = u8::MAX >> (8 - info.bit_depth as u8);
        let scale = if color == Color::Index { 1 } else { u8::MAX / highest };
        (0..=highest).zip(&mut *table).for_each(|(value, own)| own[..3].fill(value * scale));
        return Some(table);
    }
    let (palette, []) = info.palette.as_deref()?.as_chunks::<3>() else { return None };
    let alphas = info.trns.as_deref().unwrap_or_default();
    (alphas.len() <= palette.len()).then_some(())?;
    for (at, (own, rgb)) in table.iter_mut().zip(palette).enumerate() {
        *own = [rgb[0], rgb[1], rgb[2], alphas.get(at).copied().unwrap_or(u8::MAX)];
        if channels == 1 {
            recolor(rgb, 3, &mut own[..1], 1, u8::MAX);
        }
    }
    Some(table)
}

/// The data of the pixels' chunks, if their checksums hold and the file goes on after them.
fn checked_pieces(bytes: &[u8]) -> Option<Vec<&[u8]>> {
    let (mut rest, mut pieces) = (bytes.get(8..)?, Vec::new());
    loop {
        let len = u32::from_be_bytes(*rest.split_off(..4)?.first_chunk()?) as usize;
        let has_pixels = rest.first_chunk()? == b"IDAT";
        if !has_pixels && !pieces.is_empty() {
            return Some(pieces);
        }
        let (chunk, checksum) = (rest.split_off(..len.checked_add(4)?)?, rest.split_off(..4)?);
        if has_pixels {
            (crc32fast::hash(chunk).to_be_bytes() == checksum).then_some(())?;
            pieces.push(&chunk[4..]);
        }
    }
}
