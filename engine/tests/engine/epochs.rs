//! Shuffles, shards and the last batch.

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_data::sampler::{Epoch, LastBatch, Position, Shard};
use pasteup_runtime::run::{Batch, Options, Pipeline};

fn reading(folder: &Folder, shuffle: bool) -> Graph {
    let nodes = format!(
        r#""files": FileReader(file_root: ".", random_shuffle: {shuffle}), "x": Decode(input: From("files"))"#
    );
    folder.graph(&nodes, &["x"]).with_batch_size(4)
}

/// Each batch's images by number; a `*` marks padding.
fn schedule(graph: &Graph, options: Options) -> String {
    let pipeline = Pipeline::new(graph, options).unwrap();
    let promised = pipeline.total_samples();
    let batches: Vec<Batch> = pipeline.map(Result::unwrap).collect();
    assert_eq!(sources(&batches).len() as u64, promised);
    let batch = |batch: &Batch| {
        let levels = firsts(std::slice::from_ref(batch), "x");
        let samples = batch.samples().iter().zip(levels).map(|(sample, level)| {
            assert_eq!(sample.source, format!("{level:02}.png"));
            format!("{level}{}", if sample.padding { "*" } else { "" })
        });
        samples.collect::<Vec<_>>().join(" ")
    };
    batches.iter().map(batch).collect::<Vec<_>>().join(" | ")
}

#[test]
fn the_last_batch_is_partial_dropped_or_padded_and_shards_stay_in_step() {
    let folder = Folder::numbered(10);
    let graph = reading(&folder, false);
    for (options, expected) in [
        (cpu(), "0 1 2 3 | 4 5 6 7 | 8 9"),
        (cpu().last_batch(LastBatch::Drop).epochs(2), "0 1 2 3 | 4 5 6 7 | 0 1 2 3 | 4 5 6 7"),
        (cpu().last_batch(LastBatch::Pad), "0 1 2 3 | 4 5 6 7 | 8 9 0* 1*"),
        (cpu().batches(4), "0 1 2 3 | 4 5 6 7 | 8 9 | 0 1 2 3"),
        (cpu().epochs(0), ""),
        (cpu().shard(0, 3), "0 3 6 9"),
        (cpu().shard(2, 3).epochs(2), "2 5 8 | 2 5 8"),
        (cpu().shard(2, 3).batch_size(3), "2 5 8 | 1*"),
        (cpu().shard(0, 3).shard_in_blocks(true).batch_size(2), "0 1 | 6 7"),
        (cpu().shard(2, 3).shard_in_blocks(true).batch_size(2), "4 5 | 0* 1*"),
        (cpu().shard(1, 2).last_batch(LastBatch::Drop), "1 3 5 7"),
        (cpu().shard(1, 2).last_batch(LastBatch::Pad), "1 3 5 7 | 9 1* 3* 5*"),
        (cpu().shard(12, 13), "2*"),
    ] {
        assert_eq!(schedule(&graph, options), expected);
    }
    assert_says(&failure(&graph, cpu().shard(3, 3)), &["no shard 3 of 3"]);
    assert_says(
        &failure(&graph, cpu().batch_size(11).last_batch(LastBatch::Drop)),
        &["don't fill one batch"],
    );
}

/// The positions that the shards' steps take from `sample` on, and how many repeats they hold.
fn rest_of(epoch: Epoch, sample: u64) -> (Vec<u64>, usize) {
    let (start, mut slots) = (Position { epoch: 0, sample }, Vec::new());
    let steps = epoch.batches_from(sample);
    for step in 0..steps {
        for index in 0..epoch.shard.count {
            let own = Epoch { shard: Shard { index, ..epoch.shard }, ..epoch };
            let batch = own.batch_at(own.position_after(start, step));
            assert_eq!(batch.index, own.batches() - steps + step);
            assert!((1..=own.batch_size).contains(&batch.slots.len()));
            slots.extend(batch.slots);
        }
    }
    assert_eq!(epoch.position_after(start, steps), Position { epoch: 1, sample: 0 });
    let real = Vec::from_iter(slots.iter().filter(|slot| !slot.padding).map(|slot| slot.position));
    let repeats = slots.len() - real.len();
    (real, repeats)
}

#[test]
fn any_cut_takes_the_rest_of_an_epoch_once_and_repeats_only_for_an_empty_step() {
    for (len, batch_size, count) in
        (1..20).flat_map(|len| (1..5).flat_map(move |size| (1..5).map(move |n| (len, size, n))))
    {
        for sample in 0..len {
            let shard = Shard { count, ..Shard::default() };
            let epoch = Epoch { len, batch_size, shard, last_batch: LastBatch::Partial };
            let (mut real, repeats) = rest_of(epoch, sample);
            real.sort_unstable();
            assert_eq!(real, Vec::from_iter(sample..len));
            let in_last_step = (real.len() - 1) % (batch_size * count) + 1;
            assert_eq!(repeats, count.saturating_sub(in_last_step));
            let in_blocks = Epoch { shard: Shard { in_blocks: true, ..shard }, ..epoch };
            assert_eq!(rest_of(in_blocks, sample).0, real);
        }
    }
}

#[test]
fn a_position_resumes_with_other_shards_and_another_batch_size() {
    let folder = Folder::numbered(11);
    let graph = reading(&folder, true);
    let unbroken = firsts(&run(&graph, cpu().epochs(2)), "x");
    let mut first = Pipeline::new(&graph, cpu().shard(0, 2).batch_size(2)).unwrap();
    first.next().unwrap().unwrap();
    assert_eq!(first.next_position(), Position { epoch: 0, sample: 4 });
    let mut second = Pipeline::new(&graph, cpu().batch_size(3).epochs(2)).unwrap();
    assert_eq!(second.listing_hash(), first.listing_hash());
    second.resume(first.next_position()).unwrap();
    let rest: Vec<Batch> = second.by_ref().map(Result::unwrap).collect();
    assert_eq!(firsts(&rest, "x"), unbroken[4..]);
    assert_eq!(second.next_position(), Position { epoch: 2, sample: 0 });
}

#[test]
fn each_epoch_is_a_new_permutation_that_only_the_seed_decides() {
    let folder = Folder::numbered(22);
    let graph = reading(&folder, true);
    let order = firsts(&run(&graph, cpu().epochs(2)), "x");
    let (first, second) = order.split_at(22);
    assert_ne!(first, second);
    for epoch in [first, second] {
        assert!((0..22).all(|n| epoch.contains(&f64::from(n))));
    }
    assert_eq!(firsts(&run(&graph, cpu().epochs(2).batch_size(7).threads(3)), "x"), order);
    assert_ne!(firsts(&run(&graph, cpu().seed(1)), "x"), first);
    for shard in 0..2 {
        let own: Vec<f64> = order.iter().copied().skip(shard).step_by(2).collect();
        assert_eq!(firsts(&run(&graph, cpu().epochs(2).shard(shard, 2)), "x"), own);
    }
}

#[test]
fn readers_of_one_length_stay_in_step_and_a_shorter_one_starts_over() {
    let folder = Folder::numbered(9);
    (0..9).for_each(|n| folder.npy(&format!("long/{n}.npy"), &numbers(&[], [n.into()])));
    (0..4).for_each(|n| folder.npy(&format!("short/{n}.npy"), &numbers(&[], [n.into()])));
    let nodes = r#""files": FileReader(file_root: ".", random_shuffle: true), "x": Decode(input: From("files")),
        "long": NumpyReader(file_root: "long", random_shuffle: true), "short": NumpyReader(file_root: "short")"#;
    let graph = folder.graph(nodes, &["short", "x", "long"]);
    let notes = pasteup_runtime::run::Pipeline::new(&graph, cpu()).unwrap().notes().concat();
    assert!(notes.contains("node \"short\" has 4 samples for an epoch of 9"), "{notes}");
    let batches = run(&graph, cpu().epochs(3));
    assert_eq!(firsts(&batches, "x"), firsts(&batches, "long"));
    assert_eq!(firsts(&batches, "short"), [0, 1, 2, 3, 0, 1, 2, 3, 0].map(f64::from).repeat(3));
}

#[test]
fn sample_info_tells_the_place_and_the_size() {
    let folder = Folder::numbered(3);
    folder.png("01.png", [9, 2], 0);
    let nodes = r#""files": FileReader(file_root: "."), "file": SampleInfo(input: From("files")),
        "x": Decode(input: From("files")), "planes": CropMirrorNormalize(input: From("x"), crop: [0, 1]),
        "image": SampleInfo(input: From("planes"))"#;
    let expected = [
        ("file", [0, 1, 0, 0, 1, 0]),
        ("file.batch_size", [2, 2, 1, 2, 2, 1]),
        ("file.epoch", [0, 0, 0, 1, 1, 1]),
        ("file.width", [6, 2, 6, 6, 2, 6]),
        ("image.height", [4, 9, 4, 4, 9, 4]),
        ("image.width", [1; 6]),
    ];
    let batches =
        run(&folder.graph(nodes, &expected.map(|(port, _)| port)), cpu().batch_size(2).epochs(2));
    for (port, facts) in expected {
        assert_eq!(firsts(&batches, port), facts.map(f64::from), "{port}");
    }
    let places: Vec<_> = batches.iter().map(|batch| (batch.epoch(), batch.index())).collect();
    assert_eq!(places, [(0, 0), (0, 1), (1, 0), (1, 1)]);
    let padded = cpu().batch_size(2).last_batch(LastBatch::Pad);
    let batches = run(&folder.graph(nodes, &["image.padding"]), padded);
    assert_eq!(firsts(&batches, "image.padding"), [0.0, 0.0, 0.0, 1.0]);
}
