//! COCO's JSON label files.

mod categories;
mod folders;
mod json;
mod keypoints;
mod loose;
mod object;
mod read;
mod rle;
mod selection;
mod write;

pub use categories::classes_in;
pub use read::open;
pub use selection::Selection;
pub use write::{Export, SIGNATURE};
