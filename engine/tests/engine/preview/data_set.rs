//! Finding files, and counting over a data set.

use super::request;
use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_ir::random::Key;
use pasteup_runtime::preview::*;
use std::collections::BTreeMap;

pub fn text(graph: &Graph) -> GraphText {
    request(graph, "", 0, 0..0).graph_text()
}

#[test]
fn a_shuffle_can_be_undone() {
    for len in [1, 2, 63, 64, 65, 1000] {
        let key = Key::new(len);
        assert!((0..len).all(|at| key.unshuffled(key.shuffled(at, len), len) == at));
    }
}

#[test]
fn a_file_in_each_epoch_is_what_the_run_makes_of_it() {
    let folder = Folder::new();
    (0..9).for_each(|n| folder.png(&format!("{n}.png"), [8, 8], 25 * n));
    let nodes = r#""files": FileReader(file_root: ".", random_shuffle: true), "photo": Decode(input: From("files")),
        "noisy": GaussianNoise(input: From("photo"), stddev: 20), "mixed": MixUp(input: From("noisy"))"#;
    let graph = folder.graph(nodes, &["noisy", "mixed"]).with_batch_size(4);
    let batches = run(&graph, cpu().epochs(5));
    let names = sources(&batches);
    let third = Place { epoch: 2, number: (0..9).find(|n| names[18 + n] == "6.png").unwrap() };
    for anchor in [Anchor::Named("6.png".into()), Anchor::Listed(6), Anchor::At(third)] {
        for wire in ["noisy", "mixed"] {
            let picks = (0..5).map(|epoch| Pick { anchor: anchor.clone(), epoch }).collect();
            let request = PickRequest { wire: wire.into(), tap: Tap::Wire, picks, layouts: false };
            let preview = block_on(Previewer::default().pick(&text(&graph), &request)).unwrap();
            assert_eq!(
                preview.samples.iter().map(|one| one.epoch).collect::<Vec<_>>(),
                [0, 1, 2, 3, 4]
            );
            for sample in preview.samples {
                let n = 9 * sample.epoch as usize + sample.number;
                assert_eq!((names[n].as_str(), sample.source.as_str()), ("6.png", "6.png"));
                assert_eq!(sample.bytes, *samples(&batches, wire)[n].bytes().unwrap());
            }
        }
    }
}

#[test]
fn the_steps_of_a_census_add_up_to_the_run() {
    let nodes = r#""files": CocoReader(file_root: "builtin:scenes", random_shuffle: true), "photo": Decode(input: From("files")),
        "crop": RandomResizedCrop(input: From("photo"), size: [48, 64]),
        "before": Targets(input: From("photo")), "after": Targets(input: From("crop"))"#;
    let graph = graph(nodes, &["before.classes", "after.classes", "after.boxes"]);
    let batches = run(&graph, cpu());
    let (mut previewer, mut dataset_stats) = (Previewer::default(), DatasetStats::default());
    for step in 0..5 {
        let request = DatasetStatsRequest { wire: "crop".into(), epoch: 0, step };
        dataset_stats.add(block_on(previewer.dataset_stats(&text(&graph), &request)).unwrap());
    }
    assert_eq!((dataset_stats.samples, dataset_stats.failed), (sources(&batches).len(), 0));
    for (tally, wire) in
        [(&dataset_stats.before, "before.classes"), (&dataset_stats.after, "after.classes")]
    {
        let mut classes = BTreeMap::new();
        for class in samples(&batches, wire).iter().flat_map(values) {
            *classes.entry(class as u32).or_insert(0.0) += 1.0;
        }
        assert_eq!(tally.classes, classes);
    }
    let mut bins = BTreeMap::new();
    for corners in samples(&batches, "after.boxes").iter().map(values) {
        for b in corners.chunks(4) {
            let area = (b[2] - b[0]) * (b[3] - b[1]);
            *bins
                .entry((0..).find(|&bin| area < 2f64.powi(bin as i32 + 1)).unwrap())
                .or_insert(0) += 1;
        }
    }
    assert_eq!(dataset_stats.after.boxes, bins);
    assert_eq!(dataset_stats.after.sizes, [([48, 64], dataset_stats.samples)].into());
}
