//! The engine inside pasteup: graphs, operators, the planner and the back ends.
//!
//! Only what the `pasteup` crate re-exports is stable. The rest is public for pasteup's own front
//! ends and changes without notice.

pub mod backend;
pub mod error;
pub mod graph;
pub mod io;
pub mod primitive;
pub mod schema;
pub mod tensor;
