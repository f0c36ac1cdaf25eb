//! `Hash` for the primitives that can't derive it, as the key of a cached result. Floats count by
//! their bits, and files and tensors by their contents. Each impl destructures its type, so that a
//! new field can't be left out.

use super::{Axis, Decode, Kernel, Map, Normalize, Paste, PixelProgram, Tap, Warp};
use crate::sparse_file::FileView;
use crate::tensor::Tensor;
use bytemuck::{NoUninit, cast_slice};
use std::hash::{Hash, Hasher};

fn bits<T: NoUninit>(floats: &[T]) -> &[u8] {
    cast_slice(floats)
}

macro_rules! hashed {
    ($($type:ident { $($fields:tt)* } => $key:expr;)*) => {$(
        impl Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                let Self { $($fields)* } = self;
                $key.hash(state);
            }
        }
    )*};
}

hashed! {
    // The header follows from the file's bytes. Sparse files may differ only where they are unread.
    Decode { file, header: _, color, upright, window, prefers_hw_decoder, lookup } =>
        (FileView::from(&file.bytes), file.bytes.sparse().map(|_| &file.path), color, upright, window, prefers_hw_decoder, lookup);
    Axis { filter, antialias, start, step } => (filter, antialias, start.to_bits(), step.to_bits());
    Map { input, anchor, mirror, normalize, fill } => (input, anchor, mirror, normalize, bits(fill));
    Normalize { mean, scale, shift } => bits(&[*mean, *scale, *shift]);
    Paste { inputs, shifts, grid, fill } => (inputs, shifts, grid, bits(fill));
    Warp { input, source_from_output, filter, fill } =>
        (input, bits(source_from_output), filter, fill.as_deref().map(bits));
    // `joins` only steers the optimiser.
    PixelProgram { code, inputs, places, params, joins: _ } => (code, inputs, places, bits(params));
    Kernel { script, inputs, params } => (script, inputs, bits(params));
    Tap { down, right, weight } => (down, right, weight.to_bits());
}

impl Hash for Tensor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // A tensor that can't be read fails the job that uses it, so no result gets its key.
        (self.info(), self.bytes().ok()).hash(state);
    }
}
