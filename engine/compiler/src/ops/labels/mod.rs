//! Operators on an image's annotations.

pub(crate) mod attach;
pub(crate) mod filter_instances;
pub(crate) mod random_bbox_crop;
pub(crate) mod targets;

use super::*;
