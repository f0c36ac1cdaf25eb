//! The real `pasteup` program, called as a user would call it.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod bench;
mod code;
mod commands;
mod debug;
mod export;
mod faults;
mod import;
mod layout;
#[cfg(target_os = "linux")]
mod laziness;
mod out_folder;
mod project;
mod reference;
mod run;
mod scan;
mod stored;
mod wgpu;
