//! An edit recomputes only what comes after it, and never shows what is stale.

use super::request;
use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_data::Disk;
use pasteup_runtime::preview::{Cache, Previewer};
use pasteup_runtime::run::Backend;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

fn chain(folder: &Folder, side: usize, gamma: f64) -> Graph {
    let nodes = format!(
        r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")),
        "small": Resize(input: From("photo"), size: [{side}, {side}]), "lit": Gamma(input: From("small"), gamma: {gamma:?})"#
    );
    folder.graph(&nodes, &["lit"])
}

fn shown(previewer: &mut Previewer, graph: &Graph, wire: &str) -> Vec<Vec<u8>> {
    let preview = previewer.preview(&request(graph, wire, 0, 0..99)).unwrap();
    preview.samples.into_iter().map(|sample| sample.bytes).collect()
}

fn ran(graph: &Graph, backend: Backend, wire: &str) -> Vec<Vec<u8>> {
    let all = samples(&run(graph, on(backend)), wire);
    all.iter().map(|tensor| tensor.bytes().unwrap().into_owned()).collect()
}

#[test]
fn an_edit_runs_only_the_nodes_from_it_on() {
    let folder = Folder::new();
    (0..4).for_each(|n| folder.png(&format!("{n}.png"), [9, 9 + n], 50 * n as u8 + 9));
    for backend in backends() {
        let cache = Arc::new(Cache::default());
        let mut previewer = Previewer::new(cache.clone()).on_backend_of(on(backend));
        for (side, gamma, nodes) in [(5, 2.0, 3), (5, 0.5, 1), (6, 0.5, 2), (5, 2.0, 0)] {
            let (graph, before) = (chain(&folder, side, gamma), cache.jobs_run());
            assert_eq!(shown(&mut previewer, &graph, "lit"), ran(&graph, backend, "lit"));
            assert_eq!(cache.jobs_run() - before, 4 * nodes, "{backend}, {side}, {gamma}");
        }
    }
}

#[test]
fn edits_around_a_value_that_comes_of_pixels_give_what_a_run_gives() {
    let nodes = |brightness: f64, side: usize| {
        format!(
            r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")),
            "lit": BrightnessContrast(input: From("photo"), brightness: {brightness:?}), "mean": Mean(input: From("lit")),
            "hole": Erase(input: From("photo"), anchor: [0, 0], shape: [{side}, {side}], fill_value: From("mean"))"#
        )
    };
    let (folder, mut previewer) = (Folder::new(), Previewer::default());
    (0..3).for_each(|n| folder.png(&format!("{n}.png"), [6, 6], 40 * n + 30));
    let mut seen = Vec::new();
    for (brightness, side) in [(1.5, 2), (0.5, 2), (0.5, 3), (1.5, 2)] {
        let graph = folder.graph(&nodes(brightness, side), &["hole"]);
        seen.push(shown(&mut previewer, &graph, "hole"));
        assert_eq!(seen.last(), Some(&ran(&graph, Backend::Cpu, "hole")));
    }
    assert!(seen[0] != seen[1] && seen[1] != seen[2]);
}

#[test]
fn a_file_that_changes_is_read_again() {
    let (folder, mut previewer) = (Folder::new(), Previewer::default());
    let graph =
        folder.graph(r#""x": NumpyReader(file_root: "."), "y": Flip(input: From("x"))"#, &["y"]);
    // All have one length. Old files are kept in memory, and young ones are not.
    for (level, age) in [(1.0, 100), (2.0, 50), (3.0, 0), (4.0, 0)] {
        folder.npy("a.npy", &numbers(&[1, 1, 1], [level]));
        let file = std::fs::File::options().write(true).open(folder.path().join("a.npy")).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        for _ in 0..2 {
            assert_eq!(shown(&mut previewer, &graph, "y"), [(level as f32).to_ne_bytes()]);
        }
    }
}

#[test]
fn a_page_too_large_to_keep_stays_within_the_limit_and_is_kept_in_part() {
    const LIMIT: usize = 100_000;
    let folder = Folder::new();
    (0..8).for_each(|n| folder.png(&format!("{n}.png"), [80, 80], 30 * n + 9));
    let cache = Arc::new(Cache::new(Box::new(Disk::default()), LIMIT));
    let mut previewer = Previewer::new(cache.clone());
    for side in 4..12 {
        let (graph, before) = (chain(&folder, side, 2.0), cache.jobs_run());
        assert_eq!(shown(&mut previewer, &graph, "lit"), ran(&graph, Backend::Cpu, "lit"));
        assert!((LIMIT / 2..=LIMIT).contains(&cache.result_bytes()));
        assert!(side == 4 || cache.jobs_run() - before <= 3 * 8 - 4);
    }
}
