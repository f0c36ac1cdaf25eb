//! Writing a run to a folder, so that it can be resumed and replaces no file of the user's.

pub mod atomic;
pub mod checksum;
pub mod claim;
pub mod dump;
mod earlier_run;
mod intact;
pub mod manifest;
pub mod perform;
mod record;
pub mod sink;

pub use claim::holds_run;
pub use perform::{Destination, perform};
