//! The designer in a browser. The page and each of its workers run this same module, and share no memory.

mod archive;
mod engine;
mod files;
pub mod host;
mod memory;
mod page;
mod work;

pub use archive::{Archive, download};
pub use engine::Engine;
pub use files::{load_graph, storage};
pub use work::{Remote, ServiceEndpoint};
