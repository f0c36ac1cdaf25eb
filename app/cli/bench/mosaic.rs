//! The mosaic workload: four photographs on a canvas, zoomed, recoloured and normalised.

use super::paste::{self, Pattern, SIDE};
use pasteup_compiler::graph::{Graph, Node};
use pasteup_ir::error::Result;
use pasteup_ir::tensor::{DType, Tensor, TensorInfo};
use pasteup_runtime::run::Options;

pub fn graph() -> Result<Graph> {
    let graph: Graph = include_str!("mosaic.ron").parse()?;
    let fed = paste::LAYOUT.into_iter().chain(["matrix"]);
    Ok(fed.fold(graph, |graph, name| graph.with_node(name, Node::new("Feed"))))
}

/// Feeds the layouts and the zooms.
pub fn supply(options: Options, batch_size: usize) -> Result<Options> {
    let options = paste::feed_layouts(options, Pattern::Quadrants(2 * SIDE), batch_size)?;
    let zooms = (0..paste::LAYOUT_BATCHES).map(|batch| {
        let factor = |slot| paste::stream("zoom", batch, slot).uniform(0.5, 1.5);
        (0..batch_size).map(|slot| zoom(factor(slot) as f32)).collect()
    });
    Ok(options.feed("matrix", zooms.collect()))
}

/// Zooms about the canvas's centre, which becomes the output's.
fn zoom(factor: f32) -> Tensor {
    let shift = SIDE as f32 * (0.5 - factor);
    let matrix = vec![factor, 0.0, shift, 0.0, factor, shift];
    Tensor::from_vec(TensorInfo::plain(DType::F32, &[2, 3]), matrix)
}
