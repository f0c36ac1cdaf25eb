//! Debug mode: a batch, one node at a time, with the planner and the back ends of a normal run.

#[cfg(not(target_arch = "wasm32"))]
mod debugger;
#[cfg(not(target_arch = "wasm32"))]
mod looking;
#[cfg(not(target_arch = "wasm32"))]
mod profile;
#[cfg(not(target_arch = "wasm32"))]
mod replacement;
#[cfg(not(target_arch = "wasm32"))]
mod replacing;
mod report;
mod walk;

pub use crate::argument::{Draw, DrawForm, brief};
pub use report::{Profile, Step, Summary, brief_time};
pub(crate) use walk::Walk;
#[cfg(not(target_arch = "wasm32"))]
pub use {debugger::Debugger, replacement::Replacement};
