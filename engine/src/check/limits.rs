//! What makes a graph too large to check. It still opens and saves.

use super::Overrides;
use crate::error::{Place, Problem};
use crate::graph::{DEEPEST, Graph, too_deep};

const MOST_NODES: usize = 10_000;

pub fn excesses(graph: &Graph, overrides: &Overrides) -> Vec<Problem> {
    let (count, mut problems) = (graph.nodes.len(), Vec::new());
    if count > MOST_NODES {
        let message = format!("{count} nodes are past the limit of {MOST_NODES}; split the graph");
        problems.push(Problem::error(Place::Field("nodes".into()), message));
    }
    for (name, value) in graph.variables.iter().chain(&overrides.variables) {
        if value.is_deeper_than(DEEPEST) {
            let message = format!("variable `{name}`: {}", too_deep());
            problems.push(Problem::error(Place::Field("variables".into()), message));
        }
    }
    for (id, node) in &graph.nodes {
        for (name, _) in node.arguments.iter().filter(|(_, value)| value.is_deeper_than(DEEPEST)) {
            problems.push(Problem::error(Place::Value(id.clone(), name.clone()), too_deep()));
        }
    }
    problems
}
