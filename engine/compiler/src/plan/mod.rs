//! From a checked graph to one batch's jobs, without touching a pixel and without blocking.

mod batch_samples;
mod calls;
mod class_outputs;
mod compiled_graph;
mod dry_run;
mod explain;
mod label_fields;
mod lowering;
mod planner;
mod trace;

pub use class_outputs::Classes;
pub use compiled_graph::{CompiledGraph, Feeds};
pub use explain::explain;
pub use planner::{Planner, Stage};
pub use trace::{Run, Substitute, Substitutes, Trace};
