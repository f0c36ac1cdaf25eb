//! Work that the window must not wait for.
//!
//! [`Task`] is the one mechanism: a thread on the desktop, a future on the page's event loop in a
//! browser. The other types are thin wrappers around it:
//!
//! - [`Worker`] answers only the newest request, for previews.
//! - [`BackgroundWriter`] does its jobs in order, and finishes them before the window closes.
//! - [`Remote`] runs a [`Service`], whose messages serialise so that a browser can give it a web worker.

mod latest;
mod service;
mod task;
#[cfg(not(target_arch = "wasm32"))]
mod thread;
#[cfg(target_arch = "wasm32")]
pub mod web_worker;
mod writer;

pub use latest::{LatestReply, Worker};
pub use service::{Message, Service, Setup};
pub use task::{Poll, Task, yield_now};
#[cfg(not(target_arch = "wasm32"))]
pub use thread::{Remote, ServiceEndpoint};
#[cfg(target_arch = "wasm32")]
pub use web_worker::{Remote, ServiceEndpoint};
pub use writer::BackgroundWriter;
