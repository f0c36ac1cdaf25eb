//! Debug mode: a batch, one node at a time, with the planner and the back ends of a normal run.
//!
//! It is asynchronous, as a browser's files and GPU are.

mod debugger;
mod inspect;
mod profile;
mod replacement;
mod replacing;
mod report;
mod walk;

pub use debugger::Debugger;
pub use pasteup_compiler::argument::{Draw, DrawForm, brief};
pub use replacement::Replacement;
pub use report::{Profile, Step, Summary, brief_time};
pub(crate) use walk::Walk;
