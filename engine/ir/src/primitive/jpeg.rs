//! The two halves of JPEG's round trip without its entropy coding, in libjpeg's integer arithmetic.

use super::JobId;
use crate::tensor::{DType, Extent, Layout, TensorInfo};

/// The quantisation steps of luma and of chroma at quality 50, from Annex K of the JPEG standard.
const STEPS: [[[u8; 8]; 8]; 2] = [
    [
        [16, 11, 10, 16, 24, 40, 51, 61],
        [12, 12, 14, 19, 26, 58, 60, 55],
        [14, 13, 16, 24, 40, 57, 69, 56],
        [14, 17, 22, 29, 51, 87, 80, 62],
        [18, 22, 37, 56, 68, 109, 103, 77],
        [24, 35, 55, 64, 81, 104, 113, 92],
        [49, 64, 78, 87, 103, 121, 120, 101],
        [72, 92, 95, 98, 112, 100, 103, 99],
    ],
    [
        [17, 18, 24, 47, 99, 99, 99, 99],
        [18, 21, 26, 66, 99, 99, 99, 99],
        [24, 26, 56, 99, 99, 99, 99, 99],
        [47, 66, 99, 99, 99, 99, 99, 99],
        [99; 8],
        [99; 8],
        [99; 8],
        [99; 8],
    ],
];

/// The samples that a decoder would get from an image's JPEG, with the chroma halved both ways.
///
/// The input is an interleaved U8 image, grey or RGB, whose alpha is ignored. The output has the
/// luma plane and then, for RGB, Cb and Cr. Each covers whole MCUs of 16×16 pixels.
#[derive(Clone, Debug, Hash)]
pub struct JpegPlanes {
    pub input: JobId,
    /// From 1 to 100.
    pub quality: u32,
}

impl JpegPlanes {
    /// How many MCUs an image has `[down, across]`.
    pub fn mcus(image: Extent) -> [usize; 2] {
        [image.height, image.width].map(|side| side.div_ceil(16))
    }

    pub fn output(image: Extent) -> TensorInfo {
        let ([down, across], rows) = (Self::mcus(image), if image.channels > 2 { 24 } else { 16 });
        let extent = Extent { height: rows * down, width: 16 * across, channels: 1 };
        TensorInfo::image(DType::U8, Layout::Hw, extent)
    }

    /// The quantisation steps of luma and of chroma, row by row.
    pub fn steps(&self) -> [[u8; 64]; 2] {
        let percent = if self.quality < 50 { 5000 / self.quality } else { 200 - 2 * self.quality };
        let scaled = |step: u8| ((u32::from(step) * percent + 50) / 100).clamp(1, 255) as u8;
        STEPS.map(|steps| std::array::from_fn(|at| scaled(steps[at / 8][at % 8])))
    }
}

/// The interleaved U8 image, grey or RGB, that a decoder makes of [`JpegPlanes`].
#[derive(Clone, Debug, Hash)]
pub struct JpegPixels {
    pub input: JobId,
}
