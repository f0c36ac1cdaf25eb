//! The engine, driven through `Pipeline`. The binary needs no file beside it, so it can be copied to
//! a machine with a GPU.

#![allow(clippy::unwrap_used, clippy::panic)]

mod decode;
mod multi_paste;
mod pixels;
mod support;
