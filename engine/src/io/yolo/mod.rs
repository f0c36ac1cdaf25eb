//! YOLO's label files: a text file of rows for each picture, and a `data.yaml` for them all.

mod layout;
mod read;
mod rows;
mod settings;
mod write;

pub(crate) use read::open;
pub use write::{SIGNATURE, data_yaml, rows};
