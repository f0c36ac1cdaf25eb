//! The engine inside pasteup: graphs, operators, the planner and the back ends.
//!
//! Only what the `pasteup` crate re-exports is stable. The rest is public for pasteup's own front
//! ends and changes without notice.

// Some of the planner serves only the native runtime.
#![cfg_attr(target_arch = "wasm32", allow(dead_code, unused_imports))]

pub mod annotation;
mod argument;
pub mod backend;
pub mod check;
pub mod debug;
pub mod error;
pub mod escape;
pub mod graph;
pub mod io;
mod lenient;
pub mod ops;
mod parallel;
pub mod plan;
pub mod preview;
pub mod primitive;
pub mod random;
#[cfg_attr(target_arch = "wasm32", path = "runtime/browser.rs")]
pub mod runtime;
pub mod saving;
pub mod scan;
pub mod schema;
mod simd;
pub mod tensor;
pub mod text;
