//! YOLO's label files: a text file of rows for each image, and a `data.yaml` for them all.

mod folders;
mod kinds;
mod names;
mod pairing;
mod read;
mod rows;
mod settings;
mod write;

pub use names::classes_in;
pub use read::open;
pub use write::{SIGNATURE, data_yaml, rows};
