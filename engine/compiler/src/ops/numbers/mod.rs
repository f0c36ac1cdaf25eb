//! Operators that give plain numbers for other nodes' arguments.

pub(crate) mod constant;
pub(crate) mod random;
pub(crate) mod sample_info;

use super::*;
