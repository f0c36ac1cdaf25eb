//! Converts slices of elements from one type to another.
//!
//! Values pass through a small buffer of `f32` or `i64`, so that there is a loop for each type
//! rather than for each pair of types.

use crate::simd::{Avx2, with_widest};
use crate::unchecked::truncate_clamped;
use half::{f16, slice::HalfFloatSliceExt};
use pasteup_ir::tensor::{DType, Element, with_element};

/// Elements converted at a time.
const CHUNK: usize = 256;

/// Converts as [`Element::convert`] does. Equal types are copied bit for bit.
pub fn convert(from: DType, source: &[u8], to: DType, out: &mut [u8]) {
    if from == to {
        return out.copy_from_slice(source);
    }
    let chunks = source.chunks(CHUNK * from.size()).zip(out.chunks_mut(CHUNK * to.size()));
    let exceeds_f32 = match from {
        DType::I32 | DType::I64 => true,
        DType::U8 | DType::U16 | DType::I16 | DType::F16 | DType::BF16 | DType::F32 => false,
    };
    if exceeds_f32 {
        let mut buffer = [0; CHUNK];
        for (source, out) in chunks {
            with_element!(from, T => load(source, &mut buffer, T::convert::<i64>));
            with_element!(to, T => store(&buffer, out, T::from_i64));
        }
    } else {
        let mut buffer = [0.0; CHUNK];
        for (source, out) in chunks {
            let values = &mut buffer[..source.len() / from.size()];
            load_f32(from, source, values);
            store_f32(values, to, out);
        }
    }
}

/// Reads the element at index `at`, as `f32`.
#[inline(always)]
pub fn element<T: Element>(bytes: &[u8], at: usize) -> f32 {
    bytemuck::pod_read_unaligned::<T>(&bytes[at * size_of::<T>()..][..size_of::<T>()]).to_f32()
}

/// Reads as many elements as `values` holds.
pub fn load_f32(dtype: DType, source: &[u8], values: &mut [f32]) {
    match bytemuck::try_cast_slice::<u8, f16>(source) {
        Ok(halves) if dtype == DType::F16 => halves.convert_to_f32_slice(values),
        _ if dtype == DType::U8 => with_widest(Avx2::detect(), || {
            values.iter_mut().zip(source).for_each(|(value, &byte)| *value = byte.into());
        }),
        _ => with_element!(dtype, T => load(source, values, <T as Element>::to_f32)),
    }
}

/// Writes as many elements as `values` holds, and may change `values`.
pub fn store_f32(values: &mut [f32], dtype: DType, out: &mut [u8]) {
    match bytemuck::try_cast_slice_mut::<u8, f16>(out) {
        Ok(halves) if dtype == DType::F16 => {
            let limit = f16::MAX.to_f32_const();
            values.iter_mut().for_each(|value| *value = value.clamp(-limit, limit));
            halves.convert_from_f32_slice(values);
        }
        _ if dtype == DType::U8 => with_widest(
            Avx2::detect(),
            #[inline(always)]
            || round_to_bytes(values, out),
        ),
        _ => with_element!(dtype, T => store(values, out, <T as Element>::from_f32)),
    }
}

/// [`store_f32`] for U8, to be inlined into SIMD code.
#[inline(always)]
pub fn round_to_bytes(values: &[f32], out: &mut [u8]) {
    for (out, &value) in out.iter_mut().zip(values) {
        *out = truncate_clamped(value + 0.5f32.next_down(), 255) as u8;
    }
}

fn load<T: Element, V>(source: &[u8], values: &mut [V], change: impl Fn(T) -> V) {
    for (bytes, value) in source.chunks_exact(size_of::<T>()).zip(values) {
        *value = change(bytemuck::pod_read_unaligned(bytes));
    }
}

fn store<V: Copy, T: Element>(values: &[V], out: &mut [u8], change: impl Fn(V) -> T) {
    for (&value, bytes) in values.iter().zip(out.chunks_exact_mut(size_of::<T>())) {
        bytes.copy_from_slice(bytemuck::bytes_of(&change(value)));
    }
}

/// A pixel's bytes, repeated enough to fill runs of pixels with few copies.
pub struct Fill(Vec<u8>);

impl Fill {
    /// Converts a colour, which has at least one channel, to `dtype`.
    pub fn new(channels: &[f64], dtype: DType) -> Self {
        let mut pixel = vec![0; channels.len() * dtype.size()];
        with_element!(dtype, T => store(channels, &mut pixel, <T as Element>::from_f64));
        Self(pixel.repeat(1024usize.div_ceil(pixel.len())))
    }

    /// Fills `out`, which starts at a pixel.
    pub fn write(&self, out: &mut [u8]) {
        for run in out.chunks_mut(self.0.len()) {
            run.copy_from_slice(&self.0[..run.len()]);
        }
    }

    /// The bytes of the pixels, from the first channel on.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}
