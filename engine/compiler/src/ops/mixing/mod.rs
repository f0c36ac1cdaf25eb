//! Operators that make one image of several samples.

pub(crate) mod copy_paste;
pub(crate) mod cut_mix;
pub(crate) mod mix_up;
pub(crate) mod mosaic;
pub(crate) mod multi_paste;

use super::*;
