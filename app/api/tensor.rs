//! Tensors and their element types.

use super::Result;
use pasteup_ir::tensor::{self as engine, bf16, f16};
use std::borrow::Cow;
use std::fmt;

mirrored_enum! {
    /// The type of a tensor's elements.
    #[derive(serde::Serialize, serde::Deserialize)]
    DType = engine::DType {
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
}

impl DType {
    /// The size of one element, in bytes.
    pub fn size(self) -> usize {
        engine::DType::from(self).size()
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

mod sealed {
    pub trait Sealed {
        /// The same type, as the engine knows it.
        type Stored: super::engine::Element;
    }
}

/// A Rust type that a tensor can hold: `u8`, `u16`, `i16`, `i32`, `i64`, `half::f16`, `half::bf16`
/// or `f32`.
pub trait Element: bytemuck::Pod + Send + Sync + sealed::Sealed {
    /// The name of this type in a graph.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($name:ident $type:ty),*) => {$(
        impl sealed::Sealed for $type {
            type Stored = Self;
        }

        impl Element for $type {
            const DTYPE: DType = DType::$name;
        }
    )*};
}
elements!(U8 u8, U16 u16, I16 i16, I32 i32, I64 i64, F16 f16, F32 f32, BF16 bf16);

wrapper! {
    /// One sample's array, on the host or on a GPU. Cloning shares the memory.
    ///
    /// A tensor that you keep is never overwritten.
    #[derive(Clone)]
    Tensor(engine::Tensor)
}

impl Tensor {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.0.dtype().into()
    }

    /// The length of each axis; empty for a scalar.
    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    /// `"HWC"`, `"CHW"` or `"HW"` for an image, and `""` for anything else.
    pub fn layout(&self) -> &'static str {
        self.0.layout()
    }

    /// The elements in row-major order, as native-endian bytes. Copies them if they are on a GPU.
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>> {
        Ok(self.0.bytes()?)
    }

    /// A copy of the elements in row-major order. `T` must match [`Self::dtype`].
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        Ok(bytemuck::cast_vec(self.0.to_vec::<T::Stored>()?))
    }

    /// The address of the first element in CUDA device memory, or `None` for a tensor elsewhere.
    ///
    /// The values are complete, and the address is valid until the last clone is dropped.
    pub fn cuda_address(&self) -> Option<u64> {
        self.0.cuda_address()
    }
}
