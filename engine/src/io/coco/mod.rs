//! COCO's JSON label files.

mod categories;
mod json;
mod keypoints;
mod layout;
mod loose;
mod object;
mod read;
mod rle;
mod selection;
mod write;

pub(crate) use categories::classes_in;
pub(crate) use read::open;
pub(crate) use selection::Selection;
pub use write::{Export, SIGNATURE};
