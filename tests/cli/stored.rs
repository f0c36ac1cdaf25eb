//! What 0.1.0 stored still opens. That release wrote the files in `stored/`: a graph, the link to it,
//! and a run of it that was killed after two of its three batches. Never write them again.

use crate::project::Project;
use pasteup_compiler::graph::Graph;
use pasteup_compiler::link::graph_in;
use std::path::Path;

const GRAPH: &str = include_str!("stored/graph.ron");

#[test]
fn a_graph_of_0_1_is_saved_again_as_it_was() {
    let graph: Graph = GRAPH.parse().unwrap();
    assert_eq!(graph.to_string(), GRAPH);
    assert_eq!((graph.layout.frames.len(), graph.layout.sticky_notes.len()), (1, 1));
}

#[test]
fn a_link_of_0_1_gives_its_graph() {
    let linked = graph_in(include_str!("stored/link.txt").trim()).unwrap().unwrap();
    assert_eq!(linked.to_string(), GRAPH);
}

#[test]
fn a_stopped_run_of_0_1_goes_on_to_the_files_of_an_unbroken_one() {
    let (project, stored) =
        (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored"));
    let images = (0..4).map(|n| format!("out/images/{n:06}.npy"));
    for name in ["graph.ron", "out/.pasteup-run.json", "out/samples.jsonl"]
        .map(String::from)
        .into_iter()
        .chain(images)
    {
        project.write(&name, std::fs::read(stored.join(&name)).unwrap());
    }
    project.run("--batches 3 --out out --resume").succeeds();
    project.run("--batches 3 --out unbroken").succeeds();
    assert_eq!(project.files("out/images").len(), 6);
    assert_eq!(project.files("out"), project.files("unbroken"));
}
