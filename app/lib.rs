//! pasteup

mod examples;

pub use examples::example;
