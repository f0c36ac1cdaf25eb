//! The ranges of arrays that come from outside the graph's own operators.

use pasteup_ir::primitive::{Color, Decode};
use pasteup_ir::tensor::{DType, Element, Tensor, ValueRange};

/// How far noise and a resize's overshoot may take values past black and white, as a fraction of the range.
const OVERSHOOT: f32 = 0.25;

/// The range of a decoded file. Only unsigned pixel values are rescaled to run from black to white.
pub fn of_file(decode: &Decode, dtype: DType) -> ValueRange {
    if decode.color == Color::Index || !decode.header.is_unsigned() {
        return ValueRange::Unknown;
    }
    ValueRange::Levels(dtype.white())
}

/// The range that an array of this type usually has. Signed integers have none.
pub fn of_type(dtype: DType) -> ValueRange {
    match dtype {
        DType::U8 | DType::U16 | DType::F16 | DType::BF16 | DType::F32 => {
            ValueRange::Assumed(dtype.white())
        }
        DType::I16 | DType::I32 | DType::I64 => ValueRange::Unknown,
    }
}

/// `expected` as an assumed range, or `Unknown` if the tensor's floats, on the host, contradict it.
pub fn verified(tensor: &Tensor, expected: &ValueRange) -> ValueRange {
    let Some(white) = expected.white() else { return expected.clone() };
    let within = |bytes, [low, high]: [f32; 2]| match tensor.dtype() {
        DType::F16 => all_within::<half::f16>(bytes, [low, high]),
        DType::BF16 => all_within::<half::bf16>(bytes, [low, high]),
        DType::U8 | DType::U16 | DType::I16 | DType::I32 | DType::I64 | DType::F32 => {
            all_within::<f32>(bytes, [low, high])
        }
    };
    let Some(bytes) = tensor.host_bytes().filter(|_| tensor.dtype().is_float()) else {
        return ValueRange::Assumed(white);
    };
    let was_rescaled = white > 2.0 && within(bytes, [0.0, 1.0]) && !within(bytes, [0.0; 2]);
    if was_rescaled || !within(bytes, [-OVERSHOOT, 1.0 + OVERSHOOT].map(|end| end * white as f32)) {
        return ValueRange::Unknown;
    }
    ValueRange::Assumed(white)
}

/// Whether all values lie from `low` to `high`. NaN counts as inside.
fn all_within<T: Element>(bytes: &[u8], [low, high]: [f32; 2]) -> bool {
    // No early exit within a block, so that the loop vectorises.
    bytes.chunks(4096).all(|block| {
        let values = block.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>);
        !values.map(T::to_f32).fold(false, |any, value| any | (value < low) | (value > high))
    })
}
