//! What the targets do with a graph. An error is a good answer; a panic is not.

use pasteup::{Backend, Graph, Options, Pipeline};
use pasteup_engine::check::check;
use pasteup_engine::runtime::explain;

/// Saves, checks and plans it, which reads no data set.
pub fn examine(graph: &Graph) {
    let saved = graph.to_string();
    assert_eq!(saved.parse::<Graph>().unwrap().to_string(), saved);
    let checked = check(graph);
    checked.problems.iter().for_each(|problem| drop(graph.describe(problem)));
    if !checked.has_errors() {
        drop(explain(graph, &Options::new().backend(Backend::Cpu)));
    }
}

/// Makes its first batch.
pub fn run(graph: &Graph) {
    let options = Options::new().backend(Backend::Cpu).threads(1).batches(1);
    Pipeline::new(graph, options).into_iter().flatten().for_each(drop);
}
