//! The blend primitive.

#[cfg(target_arch = "x86_64")]
mod avx2;

use super::convert::{load_f32, store_f32};
use super::{Avx2, Source, require};
use crate::error::Result;
use crate::primitive::Blend;
use crate::tensor::{DType, Extent, Layout, TensorInfo};

/// Elements mixed at a time.
const CHUNK: usize = 512;

pub fn run(
    blend: &Blend,
    inputs: &[Source<'_>],
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    require(
        matches!(inputs, [a, b] | [a, b, _] if a.info == output && b.info == output),
        "its inputs are not like its output",
    )?;
    let (a, b, extent) = (inputs[0].bytes, inputs[1].bytes, output.extent());
    if let Some(mask) = inputs.get(2) {
        require(
            (mask.info.dtype, mask.info.extent()) == (DType::U8, Extent { channels: 1, ..extent }),
            "its mask doesn't suit its output",
        )?;
        let planes = if output.layout == Layout::Chw { extent.channels } else { 1 };
        let plane = out.len() / planes;
        for ((a, b), out) in a.chunks(plane).zip(b.chunks(plane)).zip(out.chunks_mut(plane)) {
            pick(a, b, mask.bytes, out);
        }
        return Ok(());
    }
    let done = match avx2 {
        #[cfg(target_arch = "x86_64")]
        Some(avx2) if output.dtype == DType::U8 => avx2.mix_bytes(a, b, blend.weight, out),
        _ => 0,
    };
    mix(&a[done..], &b[done..], blend.weight, output.dtype, &mut out[done..]);
    Ok(())
}

fn mix(a: &[u8], b: &[u8], weight: f32, dtype: DType, out: &mut [u8]) {
    let (mut first, mut second, step) = ([0.0; CHUNK], [0.0; CHUNK], CHUNK * dtype.size());
    for ((a, b), out) in a.chunks(step).zip(b.chunks(step)).zip(out.chunks_mut(step)) {
        let len = out.len() / dtype.size();
        let (first, second) = (&mut first[..len], &mut second[..len]);
        load_f32(dtype, a, first);
        load_f32(dtype, b, second);
        for (a, b) in first.iter_mut().zip(second) {
            *a = *a * weight + *b * (1.0 - weight);
        }
        store_f32(first, dtype, out);
    }
}

/// Masks are mostly long runs, so each run is one copy.
fn pick(a: &[u8], b: &[u8], mask: &[u8], out: &mut [u8]) {
    let pixel = out.len() / mask.len();
    let mut start = 0;
    while let Some(&first) = mask.get(start) {
        let rest = &mask[start..];
        let same = 16 * rest.as_chunks().0.iter().take_while(|&&run| run == [first; 16]).count();
        let len = same + rest[same..].iter().take_while(|&&m| (m == 0) == (first == 0)).count();
        let run = start * pixel..(start + len) * pixel;
        out[run.clone()].copy_from_slice(if first == 0 { &a[run] } else { &b[run] });
        start += len;
    }
}
