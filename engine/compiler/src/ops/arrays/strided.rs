//! Strided copies of blocks of elements, for the Rearrange primitive.

use super::*;
use pasteup_ir::error::Error;
use pasteup_ir::primitive::{Piece, Rearrange, Stride};
use pasteup_ir::tensor::with_element;

/// The distance in elements between neighbours along each axis.
pub fn strides(shape: &[usize]) -> Shape {
    let mut strides: Shape = smallvec::smallvec![1; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis]);
    }
    strides
}

/// The strides that broadcast an array to `rank` axes, with 0 along each repeated axis.
pub fn repeating_strides(shape: &[usize], rank: usize) -> Shape {
    let own =
        strides(shape).into_iter().zip(shape).map(|(step, &len)| if len == 1 { 0 } else { step });
    std::iter::repeat_n(0, rank - shape.len()).chain(own).collect()
}

/// A strided copy of a block with the shape `lens`. `from` and `to` are each an offset and strides.
pub fn block(lens: &[usize], from: (usize, &[usize]), to: (usize, &[usize])) -> Piece {
    let stride = |axis: usize| Stride {
        len: lens[axis] as u32,
        from: from.1[axis] as u32,
        to: to.1[axis] as u32,
    };
    let axes = (0..lens.len()).filter(|&axis| lens[axis] != 1).map(stride).collect();
    Piece { from: from.0, to: to.0, axes }
}

pub fn permuted(input: JobId, info: &TensorInfo, order: &[usize]) -> Rearrange {
    let steps = strides(&info.shape);
    let (lens, from): (Shape, Shape) =
        order.iter().map(|&axis| (info.shape[axis], steps[axis])).unzip();
    [(input, block(&lens, (0, &from), (0, &strides(&lens))))].into_iter().collect()
}

impl LowerContext<'_> {
    /// Emits a Rearrange. Constant numbers are folded while planning, so that an argument can use
    /// them without another stage.
    pub(super) fn rearrange(&mut self, work: Rearrange, output: TensorInfo) -> Result<JobId> {
        output.check_size()?;
        if output.elements() == 0 {
            return self.emit_numbers(output, []);
        }
        let known: Option<Vec<&Tensor>> = work.inputs.iter().map(|&job| self.known(job)).collect();
        let Some(known) = known.filter(|_| output.layout == Layout::Plain) else {
            return self.emit(Primitive::Rearrange(work), output);
        };
        let moved = with_element!(output.dtype, T => {
            let mut values: Vec<T> = bytemuck::zeroed_vec(output.elements());
            for (piece, input) in work.pieces.iter().zip(known) {
                let bytes = bytemuck::cast_slice_mut(&mut values);
                if piece.copy(size_of::<T>(), &input.bytes()?, bytes).is_none() {
                    return Err(Error::fault("a block reaches outside its array"));
                }
            }
            Tensor::from_vec(output.clone(), values)
        });
        self.emit(Primitive::Constant(moved), output)
    }
}
