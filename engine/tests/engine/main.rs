//! The engine, driven through `Pipeline`. The binary needs no file beside it, so it can be copied to
//! a machine with a GPU.

#![allow(clippy::unwrap_used, clippy::panic)]

mod archive_labels;
mod branches;
mod cache;
mod classes;
mod comments;
mod custom;
mod debug;
mod decode;
mod draws;
mod epochs;
mod format;
mod fusion;
mod general_kernels;
mod growth;
mod hostile;
mod kernel_paths;
mod label_files;
mod labels;
mod links;
mod mistakes;
mod multi_paste;
mod odd_files;
mod parity;
mod preview;
mod readers;
mod runtime;
mod sampling;
mod sizes;
mod skipping;
mod slow_storage;
mod stages;
#[allow(dead_code, unused_imports, reason = "the other binary uses the rest")]
mod support;
mod waves;
mod web_dataset;
mod wgpu;
mod wiring;
