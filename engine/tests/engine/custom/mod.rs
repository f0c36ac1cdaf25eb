//! The user's own functions and kernels.

mod functions;
mod kernels;

use crate::support::*;
use pasteup_compiler::graph::Graph;

/// One image of 8×12 whose one box is all of it, as `"image"`, with the node `"x"` after it.
fn annotated(folder: &Folder, node: &str) -> Graph {
    let nodes = format!(
        r#""files": CocoReader(file_root: ".", annotations_file: "instances.json"),
        "image": Decode(input: From("files")), "x": {node}, "targets": Targets(input: From("x"))"#
    );
    folder.graph(&nodes, &["x", "targets.boxes"])
}
