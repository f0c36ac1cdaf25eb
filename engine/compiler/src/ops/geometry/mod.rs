//! Crops, mirrors, resizes and warps.

pub(crate) mod crop;
pub(crate) mod crop_mirror_normalize;
pub(crate) mod flip;
pub(crate) mod letterbox;
pub(crate) mod pad;
pub(crate) mod perspective;
pub(crate) mod random_affine;
pub(crate) mod random_resized_crop;
pub(crate) mod resize;
pub(crate) mod rotate;
pub(crate) mod warp_affine;

use super::*;
