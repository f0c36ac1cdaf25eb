//! COCO's JSON label files.

mod json;
mod keypoints;
mod read;
mod rle;
mod write;

pub(crate) use read::open;
pub use write::{Export, SIGNATURE};
