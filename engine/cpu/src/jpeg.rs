//! The JpegPlanes and JpegPixels primitives. The inverse transforms are the baseline decoder's.

use super::{Avx2, Source, require};
use crate::simd::with_avx2;
use pasteup_codec::baseline::idct::{self, Square};
use pasteup_codec::baseline::ycbcr::{Converter, Plane};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::{JpegPlanes, Rect};
use pasteup_ir::tensor::{DType, Layout, TensorInfo};

fn check(image: &TensorInfo, planes: &TensorInfo) -> Result<()> {
    require(
        image.dtype == DType::U8
            && image.layout != Layout::Chw
            && image.extent().channels <= 4
            && *planes == JpegPlanes::output(image.extent()),
        "its planes don't suit its image",
    )
}

pub fn planes(
    work: &JpegPlanes,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    check(source.info, output)?;
    let size = source.info.extent();
    let ([down, across], [luma_steps, chroma_steps]) = (JpegPlanes::mcus(size), work.steps());
    let (luma, chroma) = out.split_at_mut(256 * down * across);
    with_avx2(
        avx2,
        #[inline(always)]
        || {
            match size.channels {
                3 => convert::<3>(source, 16 * across, luma, chroma),
                4 => convert::<4>(source, 16 * across, luma, chroma),
                _ => copy_grey(source, 16 * across, luma),
            }
            for (plane, pitch, steps) in
                [(luma, 16 * across, luma_steps), (chroma, 8 * across, chroma_steps)]
            {
                round_trip(plane, pitch, steps, avx2);
            }
        },
    );
    Ok(())
}

pub fn pixels(
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    check(output, source.info)?;
    let size = output.extent();
    let [down, across] = JpegPlanes::mcus(size);
    let (luma, chroma) = source.bytes.split_at(256 * down * across);
    let chroma = chroma.chunks_exact(64 * down * across).map(|plane| (plane, 8 * across));
    let planes = [(luma, 16 * across)].into_iter().chain(chroma);
    let planes: Vec<_> = planes.map(|(samples, pitch)| Plane::whole(samples, pitch)).collect();
    let mut converter = Converter::new([2, 2], size, Rect::whole(size));
    with_avx2(
        avx2,
        #[inline(always)]
        || {
            for (y, out) in out.chunks_exact_mut(size.width * size.channels).enumerate() {
                converter.row(&planes, y, out);
            }
        },
    );
    Ok(())
}

/// Row `y`, or the last one.
#[inline(always)]
fn row(Source { info, bytes }: Source<'_>, y: usize) -> &[u8] {
    let len = info.strides()[0];
    &bytes[y.min(info.extent().height - 1) * len..][..len]
}

/// Fills a row past its first `len` values with the last of those.
#[inline(always)]
fn extend(row: &mut [u8], len: usize) {
    let last = row[len - 1];
    row[len..].fill(last);
}

fn copy_grey(source: Source<'_>, pitch: usize, luma: &mut [u8]) {
    let size = source.info.extent();
    for (y, luma) in luma.chunks_exact_mut(pitch).enumerate() {
        let greys = row(source, y).iter().step_by(size.channels);
        luma.iter_mut().zip(greys).for_each(|(luma, &grey)| *luma = grey);
        extend(luma, size.width);
    }
}

/// Converts RGB to JFIF's YCbCr at 4:2:0, with 16 fraction bits. Past the image's edges each plane
/// repeats its last sample.
#[inline(always)]
fn convert<const CHANNELS: usize>(
    source: Source<'_>,
    pitch: usize,
    luma: &mut [u8],
    chroma: &mut [u8],
) {
    let size = source.info.extent();
    // Cb and Cr of two rows, before subsampling.
    let mut full = [(); 2].map(|()| [vec![0; pitch], vec![0; pitch]]);
    let (blue, red) = chroma.split_at_mut(chroma.len() / 2);
    let halved = blue.chunks_exact_mut(pitch / 2).zip(red.chunks_exact_mut(pitch / 2));
    for (y, (lumas, halved)) in luma.chunks_exact_mut(2 * pitch).zip(halved).enumerate() {
        let upper = (2 * y).min((size.height - 1) / 2 * 2);
        for (n, (luma, [blue, red])) in lumas.chunks_exact_mut(pitch).zip(&mut full).enumerate() {
            let pixels = row(source, upper + n).as_chunks::<CHANNELS>().0;
            for (((pixel, luma), blue), red) in
                pixels.iter().zip(&mut *luma).zip(&mut *blue).zip(&mut *red)
            {
                let (r, g, b) = (i32::from(pixel[0]), i32::from(pixel[1]), i32::from(pixel[2]));
                let bias = (128 << 16) + 32767;
                *luma = ((19595 * r + 38470 * g + 7471 * b + 32768) >> 16) as u8;
                *blue = ((32768 * b - 11059 * r - 21709 * g + bias) >> 16) as u8;
                *red = ((32768 * r - 27439 * g - 5329 * b + bias) >> 16) as u8;
            }
            [luma, blue, red].into_iter().for_each(|row| extend(row, size.width));
        }
        if 2 * y >= size.height {
            lumas.copy_within(pitch.., 0);
        }
        for (plane, out) in [halved.0, halved.1].into_iter().enumerate() {
            let pairs = full[0][plane].as_chunks().0.iter().zip(full[1][plane].as_chunks().0);
            // Ties of the mean go down and up in alternate columns.
            for (x, (out, (&[a, b], &[c, d]))) in out.iter_mut().zip(pairs).enumerate() {
                let sum = u16::from(a) + u16::from(b) + u16::from(c) + u16::from(d);
                *out = ((sum + 1 + x as u16 % 2) >> 2) as u8;
            }
        }
    }
}

/// Takes each 8×8 block through the DCT, quantisation and the inverse DCT.
#[inline(always)]
fn round_trip(plane: &mut [u8], pitch: usize, steps: [u8; 64], avx2: Option<Avx2>) {
    // The DCT's output is scaled by 8. The factor is a little over 1/8, which rounds ties away from
    // zero and changes nothing else.
    let scales = steps.map(|step| 0.125_000_12 / f32::from(step));
    let steps = steps.map(i32::from);
    for rows in plane.chunks_exact_mut(8 * pitch) {
        for left in (0..pitch).step_by(8) {
            let mut square = [[0; 8]; 8];
            for (y, row) in square.iter_mut().enumerate() {
                for (value, &sample) in row.iter_mut().zip(&rows[y * pitch + left..][..8]) {
                    *value = i32::from(sample) - 128;
                }
            }
            let along_rows = forward(&idct::transposed(square, avx2.map(Into::into)), 11);
            let eighths = forward(&idct::transposed(along_rows, avx2.map(Into::into)), 15);
            let mut block = [0; 64];
            for (at, quotient) in block.iter_mut().enumerate() {
                // Adding 1.5 × 2^23 leaves the rounded quotient in the low bits.
                let biased = eighths.as_flattened()[at] as f32 * scales[at] + 12_582_912.0;
                *quotient = biased.to_bits() as i16;
            }
            for (y, samples) in
                idct::samples(&block, &steps, avx2.map(Into::into)).iter().enumerate()
            {
                rows[y * pitch + left..][..8].copy_from_slice(samples);
            }
        }
    }
}

/// The 1-D DCT of each column (Loeffler, Ligtenberg and Moschytz), with 13 fraction bits.
#[inline(always)]
fn forward(square: &Square<i32>, shift: u32) -> Square<i32> {
    let (mut out, half) = ([[0; 8]; 8], 1 << (shift - 1));
    for x in 0..8 {
        let (sum, gap) = (
            |y: usize| square[y][x] + square[7 - y][x],
            |y: usize| square[y][x] - square[7 - y][x],
        );
        let (wide, narrow) = (sum(0) - sum(3), sum(1) - sum(2));
        let turned = (wide + narrow) * 4433;
        let all = (gap(0) + gap(1) + gap(2) + gap(3)) * 9633;
        let (outer, inner) = ((gap(0) + gap(3)) * -7373, (gap(1) + gap(2)) * -20995);
        let (high, low) = (all - (gap(1) + gap(3)) * 16069, all - (gap(0) + gap(2)) * 3196);
        let sums = [
            (sum(0) + sum(3) + sum(1) + sum(2)) << 13,
            gap(0) * 12299 + outer + low,
            turned + wide * 6270,
            gap(1) * 25172 + inner + high,
            (sum(0) + sum(3) - sum(1) - sum(2)) << 13,
            gap(2) * 16819 + inner + low,
            turned - narrow * 15137,
            gap(3) * 2446 + outer + high,
        ];
        for (row, sum) in out.iter_mut().zip(sums) {
            row[x] = (sum + half) >> shift;
        }
    }
    out
}
