//! Runs graphs: pipelines, previews, debug mode and scans.

pub mod debug;
#[cfg(not(target_arch = "wasm32"))]
pub mod out_folder;
pub mod output;
pub mod preview;
pub mod recognize;
pub mod run;
pub mod scan;
