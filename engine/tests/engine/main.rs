//! The engine, driven through `Pipeline`. The binary needs no file beside it, so it can be copied to
//! a machine with a GPU.

#![allow(clippy::unwrap_used, clippy::panic)]

mod arrays;
mod branches;
mod debug;
mod decode;
mod draws;
mod epochs;
mod format;
mod fusion;
mod hostile;
mod label_files;
mod labels;
mod mistakes;
mod multi_paste;
mod photometric;
mod pixels;
mod preview;
mod readers;
mod registry;
mod runtime;
mod sizes;
mod stages;
mod support;
mod wgpu;
