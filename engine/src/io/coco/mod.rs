//! COCO's JSON label files.

mod categories;
mod json;
mod keypoints;
mod layout;
mod loose;
mod object;
mod read;
mod rle;
mod write;

pub(crate) use categories::classes_in;
pub(crate) use read::open;
pub use write::{Export, SIGNATURE};
