//! The median primitive. It runs a selection network on keys that sort as the values do.

use super::{MAX_CHUNK, Rows, check, row};
use crate::convert::{load_f32, store_f32};
use crate::simd::with_avx2;
use crate::{Avx2, Source, require};
use bytemuck::Pod;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Median;
use pasteup_ir::primitive::median_network::{MedianNetwork, Step};
use pasteup_ir::tensor::{DType, TensorInfo};

const OUTPUTS: usize = MedianNetwork::OUTPUTS;

pub fn run(
    &Median { radius, .. }: &Median,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    check(source, output)?;
    let dtype = output.dtype;
    require(
        source.info.dtype == dtype && radius.iter().all(|&reach| reach <= Median::MAX_RADIUS),
        "its window is too large",
    )?;
    if dtype == DType::U8 {
        let load = |y, to: &mut [u8]| to.copy_from_slice(row(source, y));
        select::<_, MAX_CHUNK>(output, radius, avx2, load, out, |keys, out| {
            out.copy_from_slice(keys)
        });
        return Ok(());
    }
    // With these bits flipped, floats sort as unsigned integers do.
    let flips = |is_negative: bool| if is_negative { u32::MAX } else { 1 << 31 };
    let load = |y, to: &mut [u32]| {
        load_f32(dtype, row(source, y), bytemuck::cast_slice_mut(to));
        to.iter_mut().for_each(|bits| *bits ^= flips(*bits >> 31 == 1));
    };
    select::<_, { MAX_CHUNK / 4 }>(output, radius, avx2, load, out, |keys, out| {
        keys.iter_mut().for_each(|key| *key ^= flips(*key >> 31 == 0));
        store_f32(bytemuck::cast_slice_mut(keys), dtype, out);
    });
    Ok(())
}

/// Makes `OUTPUTS` rows at a time, in whole chunks of `CHUNK` keys.
fn select<T: Pod + Default + Ord, const CHUNK: usize>(
    info: &TensorInfo,
    radius @ [down, across]: [usize; 2],
    avx2: Option<Avx2>,
    load: impl Fn(usize, &mut [T]),
    out: &mut [u8],
    store: impl Fn(&mut [T], &mut [u8]),
) {
    let repeat = |at: i64, len: usize| at.clamp(0, len as i64 - 1) as usize;
    let (size, len) = (info.extent(), info.strides()[0]);
    let (bytes, pitch) = (len * info.dtype.size(), len.next_multiple_of(CHUNK));
    let mut rows = Rows::new(size, OUTPUTS + 2 * down, across, repeat);
    let mut medians = vec![T::default(); OUTPUTS * pitch];
    #[cfg(target_arch = "x86_64")]
    let mut compiled = avx2.and_then(|avx2| super::median_jit::Selector::new(radius, avx2));
    for (top, out) in (0..).step_by(OUTPUTS).zip(out.chunks_mut(OUTPUTS * bytes)) {
        rows.advance(top + OUTPUTS + down, |y, to| load(y, &mut to[..len]));
        let line = |y| rows.offset(repeat(y as i64 - down as i64, size.height), -(across as isize));
        let lines = Vec::from_iter((top..top + OUTPUTS + 2 * down).map(line));
        let keys = |row: usize, column: usize| {
            &rows.values[lines[row] + column * size.channels..][..pitch]
        };
        match () {
            #[cfg(target_arch = "x86_64")]
            () if let Some(compiled) = &mut compiled => compiled.run(keys, &mut medians),
            () => interpret::<T, CHUNK>(MedianNetwork::of(radius), keys, &mut medians, avx2),
        }
        for (medians, out) in medians.chunks_exact_mut(pitch).zip(out.chunks_exact_mut(bytes)) {
            store(&mut medians[..len], out);
        }
    }
}

/// Runs the network with `CHUNK` keys in each of its registers. `keys` gives a row of what a
/// [`Step::Load`] reads, as long as each of the `OUTPUTS` rows of `medians`.
fn interpret<'k, T: Pod + Default + Ord, const CHUNK: usize>(
    network: &MedianNetwork,
    keys: impl Fn(usize, usize) -> &'k [T],
    medians: &mut [T],
    avx2: Option<Avx2>,
) {
    #[derive(Clone)]
    #[repr(align(64))]
    struct Register<T, const CHUNK: usize>([T; CHUNK]);

    let mut registers = vec![Register([T::default(); CHUNK]); network.registers];
    let pitch = medians.len() / OUTPUTS;
    for left in (0..pitch).step_by(CHUNK) {
        with_avx2(
            avx2,
            #[inline(always)]
            || {
                let registers = registers.as_mut_slice();
                for &(to, step) in &network.steps {
                    match step {
                        Step::Load { row, column } => {
                            registers[to].0.copy_from_slice(&keys(row, column)[left..][..CHUNK]);
                        }
                        Step::Min(a, b) => {
                            registers[to].0 = zipped(&registers[a].0, &registers[b].0, T::min);
                        }
                        Step::Max(a, b) => {
                            registers[to].0 = zipped(&registers[a].0, &registers[b].0, T::max);
                        }
                    }
                }
            },
        );
        for (&median, row) in network.medians.iter().zip(medians.chunks_exact_mut(pitch)) {
            row[left..][..CHUNK].copy_from_slice(&registers[median].0);
        }
    }
}

#[inline(always)]
fn zipped<T: Copy, const N: usize>(a: &[T; N], b: &[T; N], join: impl Fn(T, T) -> T) -> [T; N] {
    let mut joined = *a;
    for (joined, &b) in joined.iter_mut().zip(b) {
        *joined = join(*joined, b);
    }
    joined
}
