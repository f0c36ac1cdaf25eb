//! What the layout inspector shows of one paste step.

use super::messages::Pixels;
use pasteup_ir::primitive::{Grid, Rect};
use serde::{Deserialize, Serialize};

/// One paste as it was asked for, and what became of it. Pairs are `[y, x]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PatchView {
    /// An index into [`LayoutView::sources`].
    pub source: usize,
    pub from: [i64; 2],
    pub size: [i64; 2],
    pub to: [i64; 2],
    /// Its part of the canvas once cut to its source and the canvas, if any is left.
    pub kept: Option<Rect>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceView {
    /// Its file, relative to the data set.
    pub name: String,
    /// The source's index in the batch.
    pub index: usize,
    pub pixels: Pixels,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LayoutView {
    pub patches: Vec<PatchView>,
    pub sources: Vec<SourceView>,
    /// The grid that the kernels read. Its owners count only the patches that were kept.
    pub grid: Grid,
}
