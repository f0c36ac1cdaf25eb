//! The recolor primitive.
//!
//! Pixels pass through three small planes of F32. The arithmetic on them has no branches, so the
//! compiler vectorises one text for both paths.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod gains;

use super::convert::{load_f32, store_f32};
use super::{Avx2, Source, require};
use crate::error::Result;
use crate::primitive::{ColorChange, Recolor};
use crate::tensor::{DType, Layout, TensorInfo};

/// Pixels changed at a time.
const CHUNK: usize = 128;

type Planes = [[f32; CHUNK]; 3];

pub fn run(
    recolor: &Recolor,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    require(
        source.info.shape == output.shape
            && [source.info.layout, output.layout] == [Layout::Hwc; 2]
            && output.extent().channels == 3,
        "its images are not HWC with three channels",
    )?;
    let (from, to) = (source.info.dtype, output.dtype);
    let done = match avx2 {
        #[cfg(target_arch = "x86_64")]
        Some(avx2) if [from, to] == [DType::U8; 2] => {
            avx2.recolor_bytes(&recolor.change, source.bytes, out)
        }
        _ => 0,
    };
    let (mut planes, mut pixels) = ([[0.0; CHUNK]; 3], [[0.0; 3]; CHUNK]);
    let sources = source.bytes[done..].chunks(3 * CHUNK * from.size());
    for (source, out) in sources.zip(out[done..].chunks_mut(3 * CHUNK * to.size())) {
        let pixels = &mut pixels[..out.len() / (3 * to.size())];
        load_f32(from, source, pixels.as_flattened_mut());
        for (n, &pixel) in pixels.iter().enumerate() {
            [planes[0][n], planes[1][n], planes[2][n]] = pixel;
        }
        apply(&recolor.change, &mut planes);
        for (n, pixel) in pixels.iter_mut().enumerate() {
            *pixel = [planes[0][n], planes[1][n], planes[2][n]];
        }
        store_f32(pixels.as_flattened_mut(), to, out);
    }
    Ok(())
}

#[inline(always)]
fn apply(change: &ColorChange, [red, green, blue]: &mut Planes) {
    match *change {
        ColorChange::Matrix(matrix) => {
            for n in 0..CHUNK {
                let dot = |row: [f32; 3]| row[0] * red[n] + row[1] * green[n] + row[2] * blue[n];
                [red[n], green[n], blue[n]] = [dot(matrix[0]), dot(matrix[1]), dot(matrix[2])];
            }
        }
        ColorChange::Gains(gains) => {
            for n in 0..CHUNK {
                [red[n], green[n], blue[n]] = gains::apply(gains, [red[n], green[n], blue[n]]);
            }
        }
    }
}
