//! A projective map of an image. `warp.cu` does the same arithmetic, in the same order.

use super::{Filter, JobId, PerChannel};

/// Samples an HWC or HW image at a point for each output pixel. Type and channels are kept.
///
/// Positions are found in F32. `Nearest` copies the pixel that holds the point, bit for bit.
/// `Linear` mixes the four nearest in F32, along x and then y, each as `a + (b - a) * fraction`.
#[derive(Clone, Debug)]
pub struct Warp {
    pub input: JobId,
    /// Maps `(x, y, 1)`, where pixel (0, 0) covers (0, 0) to (1, 1). A point whose third
    /// coordinate isn't above 0 counts as far above and left of the input.
    pub source_from_output: [[f64; 3]; 3],
    /// `Nearest` or `Linear`.
    pub filter: Filter,
    /// For each channel, the value outside the input. Without it, the edge is repeated.
    pub fill: Option<PerChannel<f64>>,
}

impl Warp {
    /// The matrix as the back ends use it. An affine one ends in exactly `[0, 0, 1]`.
    pub fn coefficients(&self) -> [[f32; 3]; 3] {
        let scale = self.source_from_output[2].iter().fold(0.0, |most, w| w.abs().max(most));
        self.source_from_output.map(|row| row.map(|value| (value / scale) as f32))
    }
}
