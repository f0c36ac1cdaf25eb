//! Changes of colour, pixel by pixel. `recolor.cu` does the same arithmetic, in the same order.

use super::JobId;

/// Changes each pixel of an HWC image with three channels, in F32, and converts it.
#[derive(Clone, Debug)]
pub struct Recolor {
    pub input: JobId,
    pub change: ColorChange,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColorChange {
    /// Each row makes one output channel.
    Matrix([[f32; 3]; 3]),
    /// For U8 images.
    Gains(HsvGains),
}

/// Factors on 8-bit HSV as OpenCV has it: hue from 0 to 179, the others from 0 to 255.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HsvGains {
    pub hue: f32,
    /// Added to the hue after its factor, in steps of two degrees.
    pub hue_shift: f32,
    pub saturation: f32,
    pub value: f32,
}
