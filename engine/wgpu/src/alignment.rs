//! Where tensors lie in a buffer.

use pasteup_ir::tensor::TensorInfo;

/// Each tensor starts at a multiple of this, so no two share a word, and a copy on the host is aligned.
pub const ALIGNMENT: usize = 8;

pub fn padded_len(info: &TensorInfo) -> usize {
    info.byte_len().next_multiple_of(ALIGNMENT)
}
