//! Filters over the pixels around each pixel. They take and give HWC or HW images of one size.

use super::JobId;
use std::sync::Arc;

/// A weighted sum in F32, from 0 and tap by tap, without fused multiply-adds, and then converted.
/// Past its edges the image is mirrored as by [`reflect`].
#[derive(Clone, Debug, Hash)]
pub struct Convolve {
    pub input: JobId,
    pub taps: Arc<[Tap]>,
}

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Tap {
    /// `down` and `right` are the tap's offset from the output pixel.
    pub down: i32,
    pub right: i32,
    pub weight: f32,
}

/// The median of a window, channel by channel, comparing values as F32. The edge is repeated.
#[derive(Clone, Debug, Hash)]
pub struct Median {
    pub input: JobId,
    /// How far the window reaches `[up and down, left and right]`.
    pub radius: [usize; 2],
}

impl Median {
    /// The largest radius whose window's pixel count fits in a byte.
    pub const MAX_RADIUS: usize = 7;
}

/// A position brought inside by mirroring about the first and last pixel, which are not repeated.
pub fn reflect(position: i64, len: usize) -> usize {
    if (0..len as i64).contains(&position) {
        return position as usize;
    }
    let period = (2 * len as i64 - 2).max(1);
    let within = position.rem_euclid(period);
    within.min(period - within) as usize
}
