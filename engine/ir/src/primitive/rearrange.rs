//! Moves elements, bit for bit, between arrays of any rank.

use super::JobId;
use smallvec::SmallVec;

/// Copies a block from each input, whose bytes are reinterpreted as the output's type. Each output
/// element is written once.
#[derive(Clone, Debug, Default, Hash)]
pub struct Rearrange {
    pub inputs: SmallVec<[JobId; 2]>,
    /// One for each input.
    pub pieces: Vec<Piece>,
}

/// A strided block to copy. Offsets and strides are in elements.
#[derive(Clone, Debug, Hash)]
pub struct Piece {
    /// Where the block starts in the input and in the output.
    pub from: usize,
    pub to: usize,
    /// Outermost first.
    pub axes: SmallVec<[Stride; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Stride {
    pub len: u32,
    /// The input's stride. 0 broadcasts the input along this axis.
    pub from: u32,
    pub to: u32,
}

impl Stride {
    /// Copies `bytes` at each of its positions, in arrays whose elements have `size` bytes.
    #[inline(always)]
    fn copy(&self, size: usize, bytes: usize, input: &[u8], output: &mut [u8]) -> Option<()> {
        for at in 0..self.len as usize {
            let [from, to] = [self.from, self.to].map(|stride| at * stride as usize * size);
            output.get_mut(to..to + bytes)?.copy_from_slice(input.get(from..from + bytes)?);
        }
        Some(())
    }
}

impl Piece {
    pub fn elements(&self) -> usize {
        self.axes.iter().fold(1, |count, axis| count.saturating_mul(axis.len as usize))
    }

    /// Copies elements of `size` bytes. `None` if the block reaches outside either array.
    pub fn copy(&self, size: usize, input: &[u8], output: &mut [u8]) -> Option<()> {
        let (mut outer, mut run) = (self.axes.as_slice(), 1);
        while let [rest @ .., last] = outer
            && [last.from, last.to] == [run as u32; 2]
        {
            (outer, run) = (rest, run * last.len as usize);
        }
        // The innermost axis that is left has a loop of its own, without divisions.
        let single = Stride { len: 1, from: 0, to: 0 };
        let (inner, outer) = outer.split_last().unwrap_or((&single, &[]));
        for mut left in 0..self.elements().checked_div(run * inner.len as usize).unwrap_or(0) {
            let (mut from, mut to) = (self.from, self.to);
            for axis in outer.iter().rev() {
                let at = left % axis.len as usize;
                (from, to) = (from + at * axis.from as usize, to + at * axis.to as usize);
                left /= axis.len as usize;
            }
            let (input, output) = (input.get(from * size..)?, output.get_mut(to * size..)?);
            // A constant length turns each copy from a call into a move.
            match run * size {
                1 => inner.copy(size, 1, input, output),
                2 => inner.copy(size, 2, input, output),
                3 => inner.copy(size, 3, input, output),
                4 => inner.copy(size, 4, input, output),
                12 => inner.copy(size, 12, input, output),
                bytes => inner.copy(size, bytes, input, output),
            }?;
        }
        Some(())
    }
}

/// Collects blocks, leaving out the empty ones.
impl FromIterator<(JobId, Piece)> for Rearrange {
    fn from_iter<T: IntoIterator<Item = (JobId, Piece)>>(blocks: T) -> Self {
        let (inputs, pieces) = blocks.into_iter().filter(|(_, piece)| piece.elements() > 0).unzip();
        Self { inputs, pieces }
    }
}
