//! The pixel program interpreter compiled for AVX2, and the stores that the compiler doesn't
//! vectorise.
#![allow(unsafe_code)]

use super::{Interpreter, Source, Tile};
use crate::avx2::Avx2;
use bytemuck::cast;
use pasteup_ir::simd::{halves, rounded_to_byte, store_pixels};
use std::arch::x86_64::*;
use std::ops::Range;

impl Avx2 {
    pub(super) fn run_rows(
        self,
        machine: &mut Interpreter<'_>,
        inputs: &[Source<'_>],
        skipped: usize,
        rows: Range<usize>,
        out: &mut [u8],
    ) {
        #[target_feature(enable = "avx2,f16c")]
        fn run(
            machine: &mut Interpreter<'_>,
            inputs: &[Source<'_>],
            skipped: usize,
            rows: Range<usize>,
            out: &mut [u8],
        ) {
            machine.run_rows(inputs, skipped, rows, out);
        }
        // SAFETY: `self` proves that the processor has AVX2 and F16C.
        unsafe { run(machine, inputs, skipped, rows, out) }
    }

    /// Interleaves one to four channels as U8.
    pub(super) fn store_bytes(self, channels: &[&Tile], out: &mut [u8]) {
        let store = match channels.len() {
            1 => store_bytes::<1>,
            2 => store_bytes::<2>,
            3 => store_bytes::<3>,
            _ => store_bytes::<4>,
        };
        // SAFETY: `self` proves that the processor has AVX2.
        unsafe { store(channels, out) }
    }

    pub(super) fn store_halves(self, tile: &Tile, out: &mut [u8]) {
        // SAFETY: `self` proves that the processor has AVX2 and F16C.
        unsafe { store_halves(tile, out) }
    }
}

#[target_feature(enable = "avx2")]
fn store_bytes<const N: usize>(channels: &[&Tile], out: &mut [u8]) {
    for (group, out) in out.chunks_mut(8 * N).enumerate() {
        let mut pixels = _mm256_setzero_si256();
        for (channel, tile) in channels[..N].iter().enumerate() {
            let values = cast(tile.0.as_chunks::<8>().0[group]);
            pixels = _mm256_or_si256(pixels, rounded_to_byte(values, channel));
        }
        if out.len() == 8 * N {
            store_pixels::<N>(pixels, out);
        } else {
            let mut whole = [0; 32];
            store_pixels::<N>(pixels, &mut whole);
            out.copy_from_slice(&whole[..out.len()]);
        }
    }
}

#[target_feature(enable = "avx2,f16c")]
fn store_halves(tile: &Tile, out: &mut [u8]) {
    let (groups, (whole, rest)) = (tile.0.as_chunks::<8>().0, out.as_chunks_mut::<16>());
    for (out, &values) in whole.iter_mut().zip(groups) {
        *out = halves(cast(values));
    }
    if let Some(&values) = groups.get(whole.len()) {
        rest.copy_from_slice(&halves(cast(values))[..rest.len()]);
    }
}
