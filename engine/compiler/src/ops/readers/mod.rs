//! Readers, and Decode.

pub mod cache;
pub(crate) mod class_folders;
pub(crate) mod class_list;
pub(crate) mod coco_reader;
pub mod decode;
pub(crate) mod feed;
pub(crate) mod file_reader;
pub mod masks;
pub(crate) mod named_files;
pub(crate) mod numpy_reader;
pub(crate) mod voc_reader;
pub(crate) mod web_dataset_reader;
pub(crate) mod weighting;
pub(crate) mod yolo_reader;

use super::*;
