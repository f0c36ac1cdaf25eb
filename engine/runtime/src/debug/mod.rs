//! Debug mode: a batch, one node at a time, with the planner and the back ends of a normal run.
//!
//! It is asynchronous, as a browser's files and GPU are.
//!
//! A batch is planned whole, as a run plans it. Its jobs then run node by node, with the earlier results
//! given to them where they lie. A replacement plans the batch again, and keeps the results before its node.
//! Operators report their inner draws through `ops/drawn.rs`, to a log that can also force other values.

mod debugger;
mod inspect;
mod profile;
mod replacement;
mod replacing;
mod report;
mod verdict;
mod walk;

pub use debugger::Debugger;
pub use pasteup_compiler::argument::{Draw, DrawForm, format_number};
pub use profile::Profile;
pub use replacement::Replacement;
pub use report::{Step, Summary, brief_time};
pub use verdict::Verdict;
pub(crate) use walk::Walk;
