//! YOLO's label files: a text file of rows for each picture, and a `data.yaml` for them all.

mod kinds;
mod layout;
mod names;
mod pairing;
mod read;
mod rows;
mod settings;
mod write;

pub(crate) use names::classes_in;
pub(crate) use read::open;
pub use write::{SIGNATURE, data_yaml, rows};
