//! Runs that skip bad samples.

use crate::support::*;
use pasteup_engine::io::codec::encode_jpeg;
use pasteup_engine::runtime::{Backend, Batch, OnError, Options};

const READ: &str = r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files"))"#;

fn skipping(backend: Backend) -> Options {
    on(backend).on_error(OnError::Skip).batch_size(4)
}

/// A class of its own for each file, whose noise is around 20 times its number.
fn jpeg(n: usize) -> Vec<u8> {
    let mut dice = Dice(n as u64);
    let noise: Vec<u8> = (0..64 * 64 * 3).map(|_| (20 * n + dice.below(16)) as u8).collect();
    encode_jpeg(&noise, 64, 64, 90).unwrap()
}

/// Of ten files, 2 is empty, 3 is no image, and the stream of 9 ends early, which only decoding shows.
fn spoilt() -> Folder {
    let folder = Folder::new();
    for n in 0..10 {
        let mut bytes = jpeg(n);
        match n {
            2 => bytes.clear(),
            3 => bytes = b"<html>".into(),
            9 => drop(bytes.drain(bytes.len() - 600..bytes.len() - 2)),
            _ => {}
        }
        folder.write(&format!("{n}/{n}.jpg"), bytes);
    }
    folder
}

fn skipped(batches: &[Batch]) -> Vec<&str> {
    let mut files: Vec<_> = batches.iter().flat_map(Batch::skipped).map(|it| &*it.source).collect();
    files.sort_unstable();
    files
}

#[test]
fn a_bad_samples_slot_takes_the_next_good_one_and_no_other_moves() {
    let folder = spoilt();
    let graph = folder.graph(READ, &["photo", "files.label"]);
    for backend in backends() {
        let batches = run(&graph, skipping(backend).epochs(2));
        let expected = [0.0, 1.0, 4.0, 4.0, 4.0, 5.0, 6.0, 7.0, 8.0, 0.0].repeat(2);
        assert_eq!(firsts(&batches, "files.label"), expected, "{backend}");
        for (picture, label) in pictures(&batches, "photo").iter().zip(expected) {
            let mean = picture.values.iter().sum::<f64>() / picture.values.len() as f64;
            assert_eq!((mean / 20.0).floor(), label, "{backend}");
        }
        let slots = batches.iter().flat_map(Batch::samples).enumerate();
        let padding: Vec<_> =
            slots.filter(|(_, sample)| sample.padding).map(|(at, _)| at).collect();
        assert_eq!(padding, [2, 3, 9, 12, 13, 19]);
        assert_eq!(skipped(&batches), ["2/2.jpg", "3/3.jpg", "9/9.jpg"]);
        assert_says(&batches[2].skipped()[0].message, &["node \"photo\"", "9.jpg"]);
    }
}

#[test]
fn shards_stay_in_step_and_cover_the_good_samples() {
    let folder = spoilt();
    let graph = folder.graph(&READ.replace("\".\"", "\".\", random_shuffle: true"), &["photo"]);
    let shards = [0, 1, 2].map(|index| run(&graph, skipping(Backend::Cpu).shard(index, 3)));
    assert!(shards.iter().all(|batches| sources(batches).len() == 4));
    let all = shards.iter().flatten().flat_map(Batch::samples);
    let mut real: Vec<_> = all.filter(|it| !it.padding).map(|it| &it.source[..1]).collect();
    real.sort_unstable();
    assert_eq!(real, ["0", "1", "4", "5", "6", "7", "8"]);
}

#[test]
fn a_mosaic_takes_only_good_partners() {
    let folder = spoilt();
    for partners in ["Batch", "Dataset"] {
        let nodes = format!(
            r#"{READ}, "x": Mosaic(input: From("photo"), size: 128, partners: {partners}),
            "targets": Targets(input: From("x"))"#
        );
        for backend in backends() {
            let graph = folder.graph(&nodes, &["x", "targets.class_weights"]);
            let batches = run(&graph, skipping(backend).epochs(2));
            assert_eq!(skipped(&batches), ["2/2.jpg", "3/3.jpg", "9/9.jpg"], "{partners}");
            for weights in samples(&batches, "targets.class_weights").iter().map(values) {
                assert_eq!([weights[2], weights[3], weights[9]], [0.0; 3], "{partners} {backend}");
            }
        }
    }
}

#[test]
fn a_file_that_vanishes_is_named_or_skipped() {
    let folder = spoilt();
    folder.write("list.txt", "0/0.jpg 0\ngone.jpg 1\n1/1.jpg 2");
    let graph = folder.graph(&READ.replace("\".\"", "\".\", file_list: \"list.txt\""), &["photo"]);
    assert_says(&failure(&graph, cpu()), &["cannot read", "gone.jpg"]);
    assert_eq!(skipped(&run(&graph, skipping(Backend::Cpu))), ["gone.jpg"]);
}

#[test]
fn a_long_gap_is_passed_but_a_run_stops_when_nearly_everything_fails() {
    let with_bad = |count: usize| {
        let folder = Folder::numbered(100);
        let mut files: Vec<_> =
            folder.path().read_dir().unwrap().map(|it| it.unwrap().path()).collect();
        files.sort();
        files[1..=count].iter().for_each(|file| std::fs::write(file, "").unwrap());
        try_run(&folder.graph(READ, &["photo"]), skipping(Backend::Cpu))
    };
    assert_eq!(skipped(&with_bad(40).unwrap()).len(), 40);
    assert_says(&with_bad(98).unwrap_err().to_string(), &["nearly every sample fails", "empty"]);
}

#[test]
fn a_broken_label_file_leaves_its_sample_out_and_the_weights_in_place() {
    let folder = Folder::new();
    for (n, rows) in
        ["0 0.5 0.5 1 1", "0 half", "1 0.5 0.5 1 1", "2 0.5 0.5 1 1"].iter().enumerate()
    {
        folder.png(&format!("images/{n}.png"), [4, 6], n as u8);
        folder.write(&format!("labels/{n}.txt"), rows);
    }
    let nodes = r#""files": YoloReader(path: ".", sample_weights: [1, 5, 0, 2]), "photo": Decode(input: From("files"))"#;
    let graph = folder.graph(nodes, &["photo"]);
    assert_says(&failure(&graph, cpu()), &["1.txt"]);
    let batches = run(&graph, skipping(Backend::Cpu));
    assert_eq!(firsts(&batches, "photo"), [0.0, 3.0, 3.0]);
    assert!(matches!(skipped(&batches)[..], [only] if only.ends_with("1.txt")));
}
