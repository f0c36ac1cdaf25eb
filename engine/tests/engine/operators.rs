//! Operators against naive references. They have a small binary of their own, so that an edit to
//! one is tested sooner.

#![allow(clippy::unwrap_used, clippy::panic)]

mod arrays;
mod photometric;
mod pixels;
#[allow(dead_code, unused_imports, reason = "the other binary uses the rest")]
mod support;
