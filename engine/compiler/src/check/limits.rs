//! Size limits for checking and running a graph. A graph past them still opens and saves.

use super::{Checked, Overrides};
use crate::graph::{Graph, MAX_DEPTH, too_deep};
use crate::ops::partners;
use pasteup_ir::error::{Place, Problem};
use pasteup_ir::escape::Escape;

const MAX_NODES: usize = 10_000;
const MAX_IMAGES_A_SAMPLE: usize = 1024;

pub fn too_many_nodes(count: usize) -> Option<String> {
    (count > MAX_NODES)
        .then(|| format!("{count} nodes are past the limit of {MAX_NODES}; split the graph"))
}

pub fn excesses(graph: &Graph, overrides: &Overrides) -> Vec<Problem> {
    let mut problems = Vec::new();
    if let Some(message) = too_many_nodes(graph.nodes.len()) {
        problems.push(Problem::error(Place::Field("nodes".into()), message));
    }
    for (name, value) in graph.variables.iter().chain(&overrides.variables) {
        if value.is_deeper_than(MAX_DEPTH) {
            let message = format!("variable `{}`: {}", name.escaped(), too_deep());
            problems.push(Problem::error(Place::Field("variables".into()), message));
        }
    }
    for (id, node) in &graph.nodes {
        for (name, _) in node.arguments.iter().filter(|(_, value)| value.is_deeper_than(MAX_DEPTH))
        {
            problems.push(Problem::error(Place::Value(id.clone(), name.clone()), too_deep()));
        }
    }
    problems
}

/// Limits the images read for one sample. A partner from the data set has partners of its own, so a
/// chain of mixing nodes multiplies them.
pub fn too_many_partners(checked: &Checked) -> Option<Problem> {
    // By node, how many images go through it for one sample.
    let mut images: Vec<usize> = checked.running().into_iter().map(usize::from).collect();
    let mut total = 1;
    for (index, node) in checked.nodes.iter().enumerate().rev() {
        let Some(input) = node.args.main_input().filter(|_| partners::from_dataset(&node.args))
        else {
            continue;
        };
        let drawn = images[index] * partners::count(&node.args);
        total += drawn;
        if total > MAX_IMAGES_A_SAMPLE {
            let message = format!(
                "with those of the nodes after it, one sample takes {total} images or more, which is \
                 past the limit of {MAX_IMAGES_A_SAMPLE}; mix fewer times, or take `Batch`"
            );
            return Some(Problem::error(Place::Value(node.id.clone(), "partners".into()), message));
        }
        let upstream = images.iter_mut().zip(checked.upstream_of(&[input]));
        upstream.filter(|(_, is_before)| *is_before).for_each(|(count, _)| *count += drawn);
    }
    None
}
