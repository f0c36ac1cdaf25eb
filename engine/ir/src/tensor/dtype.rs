//! Element types, and the one rule for converting between them.

use half::{bf16, f16};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DType {
    U8,
    U16,
    I16,
    I32,
    I64,
    F16,
    F32,
    /// bfloat16: the range of F32, with 8 significant bits.
    BF16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum NumberKind {
    Unsigned,
    Signed,
    Float,
}

impl DType {
    pub const ALL: [Self; 8] =
        [Self::U8, Self::U16, Self::I16, Self::I32, Self::I64, Self::F16, Self::F32, Self::BF16];
    pub const NAMES: &[&str] = &["U8", "U16", "I16", "I32", "I64", "F16", "F32", "BF16"];

    /// The size of an element in bytes.
    pub fn size(self) -> usize {
        with_element!(self, T => size_of::<T>())
    }

    pub fn is_float(self) -> bool {
        self.kind() == NumberKind::Float
    }

    pub fn is_unsigned(self) -> bool {
        self.kind() == NumberKind::Unsigned
    }

    /// Whether it is a float of 16 bits.
    pub fn is_half(self) -> bool {
        self.is_float() && self.size() == 2
    }

    /// Whether PNG can store it.
    pub fn fits_png(self) -> bool {
        self.is_unsigned() && self.size() <= 2
    }

    fn kind(self) -> NumberKind {
        match self {
            Self::U8 | Self::U16 => NumberKind::Unsigned,
            Self::I16 | Self::I32 | Self::I64 => NumberKind::Signed,
            Self::F16 | Self::BF16 | Self::F32 => NumberKind::Float,
        }
    }

    /// The type's lowest and highest finite values.
    pub fn limits(self) -> [f64; 2] {
        with_element!(self, T => [f64::MIN, f64::MAX].map(|end| <T as Element>::to_f64(<T as Element>::from_f64(end))))
    }

    /// Whether storing a value would not clamp it.
    pub fn holds(self, value: f64) -> bool {
        let [least, most] = self.limits();
        (least..=most).contains(&value)
    }

    /// The value of white in a decoded image of this type.
    pub fn white(self) -> f64 {
        if self.is_float() { 1.0 } else { self.limits()[1] }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|&known| known == name).map(|index| Self::ALL[index])
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// Runs `$body` with `$T` standing for the Rust type of `$dtype`.
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::tensor::with_element!(@arms $dtype, $T, $body,
            U8 u8, U16 u16, I16 i16, I32 i32, I64 i64, F16 $crate::tensor::f16, F32 f32, BF16 $crate::tensor::bf16)
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $($name:ident $type:ty),*) => {
        match $dtype {
            $($crate::tensor::DType::$name => {
                type $T = $type;
                $body
            })*
        }
    };
}
pub use with_element;

mod sealed {
    pub trait Sealed {}
}

/// A Rust type that a tensor can hold: `u8`, `u16`, `i16`, `i32`, `i64`, `half::f16`, `half::bf16`
/// or `f32`.
///
/// Conversion saturates. To an integer it rounds to nearest, ties away from zero, and NaN gives 0;
/// to a float it rounds as IEEE 754 does.
pub trait Element: bytemuck::Pod + Send + Sync + sealed::Sealed {
    /// The name of this type in a graph.
    const DTYPE: DType;

    fn from_f32(value: f32) -> Self;
    fn from_f64(value: f64) -> Self;
    fn from_i64(value: i64) -> Self;
    fn to_f32(self) -> f32;
    fn to_f64(self) -> f64;
    /// Exact between integer types, where a detour through a float would not be.
    fn convert<T: Element>(self) -> T;
}

macro_rules! integer_elements {
    ($($name:ident $type:ty),*) => {$(
        impl sealed::Sealed for $type {}

        impl Element for $type {
            const DTYPE: DType = DType::$name;

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                // Adding the float just under one half, then truncating, is `round` without a call.
                (value + 0.5f32.next_down().copysign(value)) as Self
            }
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                (value + 0.5f64.next_down().copysign(value)) as Self
            }
            #[inline(always)]
            fn from_i64(value: i64) -> Self {
                value.clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }
            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn convert<T: Element>(self) -> T {
                T::from_i64(self.into())
            }
        }
    )*};
}
integer_elements!(U8 u8, U16 u16, I16 i16, I32 i32, I64 i64);

macro_rules! float_element {
    ($name:ident $type:ty, $from_f32:expr) => {
        impl sealed::Sealed for $type {}

        impl Element for $type {
            const DTYPE: DType = DType::$name;

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                $from_f32(value)
            }
            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                Element::from_f32(value.clamp(f32::MIN.into(), f32::MAX.into()) as f32)
            }
            #[inline(always)]
            fn from_i64(value: i64) -> Self {
                Element::from_f32(value as f32)
            }
            #[inline(always)]
            fn to_f32(self) -> f32 {
                self.into()
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn convert<T: Element>(self) -> T {
                T::from_f32(self.into())
            }
        }
    };
}
float_element!(F32 f32, |value| value);
float_element!(F16 f16, |value: f32| f16::from_f32(value.clamp(-65504.0, 65504.0)));
float_element!(BF16 bf16, |value: f32| {
    let limit = bf16::MAX.to_f32_const();
    bf16::from_f32(value.clamp(-limit, limit))
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_round_half_away_from_zero_and_saturate() {
        let values = [0.5, 0.49999997, 1.5, 2.5, -0.5, -2.5, 8388609.0, 1e30, -1e30, f32::NAN];
        assert_eq!(values.map(i32::from_f32), [1, 0, 2, 3, -1, -3, 8388609, i32::MAX, i32::MIN, 0]);
        assert_eq!(values.map(u8::from_f32), [1, 0, 2, 3, 0, 0, 255, 255, 0, 0]);
        assert_eq!(1e9f32.convert::<f16>(), f16::MAX);
    }

    #[test]
    fn integers_convert_exactly() {
        assert_eq!(16_777_217i32.convert::<i64>(), 16_777_217);
        assert_eq!(i64::MIN.convert::<i16>(), i16::MIN);
        assert_eq!((-3i16).convert::<u16>(), 0);
    }
}
