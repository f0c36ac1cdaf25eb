//! Drawings of annotations and of paste layouts, as lists of shapes.
//!
//! This crate has no UI. The designer paints the shapes with egui, and [`export`] writes the
//! same ones as PNG and SVG.

pub mod annotations;
pub mod bitmaps;
pub mod color;
#[cfg(not(target_arch = "wasm32"))]
pub mod export;
pub mod figure;
mod font;
pub mod geometry;
pub mod heat;
pub mod paste_table;
pub mod shape;
pub mod sources;
pub mod stage;
pub mod view;
