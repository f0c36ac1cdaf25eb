//! The designer, driven through its real widgets. Nothing is rendered, so no GPU is needed.
#![cfg(feature = "designer")]
#![allow(clippy::unwrap_used)]

mod canvas;
mod code;
mod debugger;
mod editing;
mod files;
mod inspector;
mod layout;
mod preview;
mod shell;
mod user;
mod viewer;
