//! The types that files store, and their conversion to a tensor's, which refuses to clamp.

use pasteup_ir::error::{Error, Result};
use pasteup_ir::tensor::{DType, Element, with_element, zeroed};
use std::fmt;

pub enum Samples {
    U8(Vec<u8>),
    U16(Vec<u16>),
    U32(Vec<u32>),
    U64(Vec<u64>),
    I16(Vec<i16>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    F32(Vec<f32>),
    F64(Vec<f64>),
}

/// Runs `$body` with `$values` bound to the vector inside `$samples`.
macro_rules! with_samples {
    ($samples:expr, $values:ident => $body:expr) => {
        with_samples!(@arms $samples, $values, $body, U8 U16 U32 U64 I16 I32 I64 F32 F64)
    };
    (@arms $samples:expr, $values:ident, $body:expr, $($name:ident)*) => {
        match $samples {
            $($crate::samples::Samples::$name($values) => $body,)*
        }
    };
}
pub(super) use with_samples;

pub trait Sample: bytemuck::Pod + PartialOrd + fmt::Debug {
    /// The tensor type with the same bytes.
    const DTYPE: Option<DType>;
    const IS_FLOAT: bool;

    fn to_f64(self) -> f64;
    /// Exact for integers.
    fn to_i128(self) -> i128;
    fn nearest(value: f64) -> Self;

    /// ITU-R 601 luma, rounded as Pillow does.
    fn luma(rgb: [Self; 3]) -> Self {
        let [red, green, blue] = rgb.map(Self::to_f64);
        Self::nearest(red * 0.299 + green * 0.587 + blue * 0.114)
    }
}

macro_rules! sample {
    ($type:ty, $dtype:expr, float: $is_float:literal $(, luma_in: $wide:ty)?) => {
        #[allow(clippy::unnecessary_cast)]
        impl Sample for $type {
            const DTYPE: Option<DType> = $dtype;
            const IS_FLOAT: bool = $is_float;

            fn to_f64(self) -> f64 {
                self as f64
            }
            fn to_i128(self) -> i128 {
                self as i128
            }
            fn nearest(value: f64) -> Self {
                (if $is_float { value } else { value.round() }) as Self
            }
            $(fn luma(rgb: [Self; 3]) -> Self {
                let [red, green, blue] = rgb.map(<$wide>::from);
                ((red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16) as Self
            })?
        }
    };
}
sample!(u8, Some(DType::U8), float: false, luma_in: u32);
sample!(u16, Some(DType::U16), float: false, luma_in: u32);
sample!(u32, None, float: false);
sample!(u64, None, float: false);
sample!(i16, Some(DType::I16), float: false);
sample!(i32, Some(DType::I32), float: false);
sample!(i64, Some(DType::I64), float: false);
sample!(f32, Some(DType::F32), float: true);
sample!(f64, None, float: true);

/// Gives each sample of 1, 2 or 4 bits a byte of its own.
pub fn unpack(packed: &[u8], width: usize, bits: usize) -> Result<Vec<u8>> {
    let rows = packed.chunks_exact((width * bits).div_ceil(8));
    let mut samples = zeroed(rows.len() * width)?;
    for (row, out) in rows.zip(samples.chunks_exact_mut(width)) {
        for (x, sample) in out.iter_mut().enumerate() {
            *sample = row[x * bits / 8] << (x * bits % 8) >> (8 - bits);
        }
    }
    Ok(samples)
}

/// How stored values become a tensor's.
#[derive(Clone, Copy)]
pub struct Conversion {
    dtype: DType,
    /// The stored value that becomes `dtype`'s white. With `None`, values stay as they are.
    white: Option<f64>,
    scale: f64,
}

impl Conversion {
    pub fn new(white: Option<f64>, dtype: DType) -> Self {
        let target = if dtype.is_float() { 1.0 } else { *range(dtype).end() };
        Self { dtype, white, scale: white.map_or(1.0, |white| target / white) }
    }

    fn is_copy<S: Sample>(self) -> bool {
        S::DTYPE == Some(self.dtype) && self.scale == 1.0
    }

    /// Fails if [`Self::write`] would clamp a value, round an index or erase the image.
    pub fn check<S: Sample>(self, values: &[S]) -> Result<()> {
        let Self { dtype, white, scale } = self;
        if self.is_copy::<S>() {
            return Ok(());
        }
        let Some(white) = white else {
            let lost =
                with_element!(dtype, T => values.iter().find(|&&value| !holds::<S, T>(value)));
            return lost.map_or(Ok(()), |&value| Err(lost_index(value, dtype)));
        };
        let is_signed = !S::IS_FLOAT && S::nearest(-1.0) < S::zeroed();
        if is_signed && dtype.is_unsigned() {
            let own = S::DTYPE.unwrap_or(DType::I64);
            return Err(Error::failed(format!(
                "it holds signed integers, which {dtype} can't; decode it with `dtype: {own}`"
            )));
        }
        if S::IS_FLOAT {
            let range = range(dtype);
            let fits = |value: f64| match dtype {
                DType::F32 => range.contains(&value) || !value.is_finite(),
                DType::F16 | DType::BF16 => range.contains(&value) || value.is_nan(),
                DType::U8 | DType::U16 | DType::I16 | DType::I32 | DType::I64 => {
                    range.contains(&(value * scale).round())
                }
            };
            if let Some(value) = values.iter().find(|value| !fits(value.to_f64())) {
                return Err(Error::failed(match dtype {
                    DType::F32 => format!("its value {value:?} is past F32's range; replace it"),
                    DType::F16 | DType::BF16 => {
                        format!("its value {value:?} is past {dtype}'s range; use `dtype: F32`")
                    }
                    DType::U8 | DType::U16 | DType::I16 | DType::I32 | DType::I64 => format!(
                        "it holds floats, such as {value:?}, and {dtype} takes only 0 to 1; \
                         decode it with `dtype: F32`, which keeps them as they are"
                    ),
                }));
            }
        }
        let survives = |value: &S| (value.to_f64() * scale).abs() >= 0.5;
        if !dtype.is_float()
            && !values.iter().any(survives)
            && let Some(value) = values.iter().find(|&&value| value != S::zeroed())
        {
            let own = S::DTYPE.unwrap_or(if S::IS_FLOAT { DType::F32 } else { DType::I64 });
            return Err(Error::failed(format!(
                "its white is {white}, and its values, such as {value:?}, are so low that all would \
                 become 0 in {dtype}; decode it with `dtype: {own}`, or a mask with `output_type: Index`"
            )));
        }
        Ok(())
    }

    pub fn write<S: Sample>(self, values: &[S], out: &mut [u8]) {
        if self.is_copy::<S>() {
            return out.copy_from_slice(bytemuck::cast_slice(values));
        }
        with_element!(self.dtype, T => {
            for (&value, out) in values.iter().zip(out.chunks_exact_mut(size_of::<T>())) {
                let converted: T =
                    if self.white.is_some() { nearest(Sample::to_f64(value) * self.scale) } else { unscaled(value) };
                out.copy_from_slice(bytemuck::bytes_of(&converted));
            }
        });
    }
}

fn range(dtype: DType) -> std::ops::RangeInclusive<f64> {
    let limit = |side| with_element!(dtype, T => Element::to_f64(<T as Element>::from_f64(side)));
    limit(f64::MIN)..=limit(f64::MAX)
}

/// Converts to the nearest `T`, but keeps an infinity infinite in F32.
fn nearest<T: Element>(value: f64) -> T {
    if T::DTYPE.is_float() { T::from_f32(value as f32) } else { T::from_f64(value) }
}

fn unscaled<S: Sample, T: Element>(value: S) -> T {
    if S::IS_FLOAT { nearest(value.to_f64()) } else { T::from_i64(value.to_i128() as i64) }
}

/// Whether `T` has exactly this value.
fn holds<S: Sample, T: Element>(value: S) -> bool {
    let converted: T = unscaled(value);
    if S::IS_FLOAT {
        converted.to_f64() == value.to_f64() || (T::DTYPE.is_float() && value.to_f64().is_nan())
    } else if T::DTYPE.is_float() {
        converted.to_f64() as i128 == value.to_i128()
    } else {
        i128::from(converted.convert::<i64>()) == value.to_i128()
    }
}

fn lost_index<S: Sample>(value: S, dtype: DType) -> Error {
    let wider = [DType::U16, DType::I32, DType::I64]
        .into_iter()
        .find(|&wider| with_element!(wider, T => holds::<S, T>(value)));
    let way_out = match wider {
        Some(wider) => format!("set a reader's `mask_dtype`, or Decode's `dtype`, to {wider}"),
        None => "save whole numbers, or decode it with `output_type: Any, dtype: F32`".to_owned(),
    };
    Error::failed(format!("it has the value {value:?}, which {dtype} can't hold; {way_out}"))
}
