//! Runs that skip bad samples.

use crate::support::*;
use pasteup_codec::encode_jpeg;
use pasteup_runtime::run::{Backend, Batch, OnError, Options};
use serde_json::json;

const READ: &str = r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files"))"#;

fn skipping(backend: Backend) -> Options {
    on(backend).on_error(OnError::Skip).batch_size(4)
}

/// A class of its own for each file, whose noise is around 20 times its number.
fn jpeg(n: usize) -> Vec<u8> {
    let mut rng = TestRng::new(n as u64);
    let noise: Vec<u8> = (0..64 * 64 * 3).map(|_| (20 * n + rng.below(16)) as u8).collect();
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
        for (image, label) in test_images(&batches, "photo").iter().zip(expected) {
            let mean = image.values.iter().sum::<f64>() / image.values.len() as f64;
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
    assert!(shards.iter().all(|batches| batches.len() == shards[0].len()));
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

#[test]
fn readers_in_step_lose_the_same_samples() {
    let folder = Folder::new();
    for n in 0..8 {
        folder.png(&format!("images/{n}.png"), [4, 6], n);
        folder.write(&format!("labels/{n}.txt"), if n == 1 { "0 half" } else { "" });
        folder.png(&format!("others/{n}.png"), [4, 6], n);
        folder.png(&format!("masks/{}.png", if n == 5 { 99 } else { n }), [4, 6], n);
        folder.npy(&format!("arrays/{n}.npy"), &numbers(&[1], [n.into()]));
    }
    let weights = "sample_weights: [0, 9, 1, 1, 1, 9, 1, 2]";
    for (weights, expected) in [("", [0, 2, 3, 4, 6, 7]), (weights, [2, 3, 4, 6, 7, 7])] {
        for shuffle in ["random_shuffle: false", "random_shuffle: true"] {
            let nodes = format!(
                r#""files": YoloReader(path: ".", {shuffle}), "photo": Decode(input: From("files")),
                "more": FileReader(file_root: "others", mask_root: "masks", {shuffle}, {weights}),
                "other": Decode(input: From("more")), "array": NumpyReader(file_root: "arrays", {shuffle})"#
            );
            let outputs = ["photo", "other", "array"];
            let batches = run(&folder.graph(&nodes, &outputs), skipping(Backend::Cpu));
            let [mut photos, others, arrays] = outputs.map(|output| firsts(&batches, output));
            assert_eq!([&others, &arrays], [&photos; 2], "{shuffle}, {weights}");
            photos.sort_by(f64::total_cmp);
            assert_eq!(photos, expected.map(f64::from), "{shuffle}, {weights}");
        }
    }
}

#[test]
fn an_image_that_lacks_its_attached_partner_is_left_out() {
    let folder =
        Folder::of_images(&["a/0.png", "a/1.png", "a/2.png", "b/0.png", "b/2.png", "b/3.png"]);
    let nodes = r#""files": FileReader(file_root: "a"), "photo": Decode(input: From("files")),
        "more": FileReader(file_root: "b"), "other": Decode(input: From("more")),
        "x": Attach(input: From("photo"), other: From("other"), name: "depth"), "t": Targets(input: From("x"))"#;
    let graph = folder.graph(nodes, &["x", "t.depth"]);
    assert_says(&failure(&graph, cpu()), &["1.png has no partner"]);
    let batches = run(&graph, skipping(Backend::Cpu));
    assert_eq!([firsts(&batches, "x"), firsts(&batches, "t.depth")], [[0.0, 2.0], [3.0, 4.0]]);
    assert!(matches!(skipped(&batches)[..], [only] if only.ends_with("1.png")));
}

#[test]
fn each_image_with_a_bad_annotation_is_listed_and_counts_once() {
    let folder = Folder::numbered(4);
    let images = (0..4).map(|id| json!({"id": id, "file_name": format!("{id:02}.png")}));
    // No image has the id 9.
    let objects = [1, 3, 9].repeat(50).into_iter();
    let objects =
        objects.map(|id| json!({"image_id": id, "category_id": 1, "bbox": [1, 1, -1, 1]}));
    let (images, objects) = (Vec::from_iter(images), Vec::from_iter(objects));
    let labels = json!({"images": images, "annotations": objects, "categories": [{"id": 1}]});
    folder.write("a.json", labels.to_string());
    let graph = folder.graph(&READ.replace("FileReader", "CocoReader"), &["photo"]);
    let batches = run(&graph, skipping(Backend::Cpu));
    assert_eq!(sources(&batches), ["00.png", "02.png"]);
    let [first, second, orphans] = batches[0].skipped() else { panic!("{:?}", skipped(&batches)) };
    assert_eq!([&first.source, &second.source], ["01.png", "03.png"]);
    assert_says(&second.message, &["03.png", "a.json", "annotations[1]", "negative size"]);
    assert_says(&orphans.message, &["a.json", "no image has the id 9"]);
}

#[test]
fn a_skipped_voc_file_still_numbers_its_classes() {
    let folder = Folder::of_images(&["a.png", "b.png"]);
    for (stem, name, xmin) in [("a", "ant", 5), ("b", "bee", 1)] {
        let corners = format!("<xmin>{xmin}</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax>");
        let object = format!("<object><name>{name}</name><bndbox>{corners}</bndbox></object>");
        folder.write(&format!("{stem}.xml"), format!("<annotation>{object}</annotation>"));
    }
    let nodes = READ.replace("FileReader", "VocReader") + r#", "t": Targets(input: From("photo"))"#;
    let batches = run(&folder.graph(&nodes, &["t.classes"]), skipping(Backend::Cpu));
    assert_eq!(firsts(&batches, "t.classes"), [1.0]);
}

#[test]
fn any_pattern_of_bad_files_gives_each_slot_the_next_good_one() {
    const FILES: usize = 96;
    let (small, mut cut) = (encode_jpeg(&[0; 3], 1, 1, 90).unwrap(), jpeg(0));
    cut.drain(cut.len() - 600..cut.len() - 2);
    let crop = r#""crop": Crop(input: From("photo"), crop: [4, 6], crop_pos_y: 1)"#;
    // The paste fails on any batch of fewer than four samples, and shows its own sample.
    let steps = [
        r#""x": Flip(input: From("crop"))"#,
        r#""i": SampleInfo(input: From("crop")), "x": MultiPaste(input: From("crop"), in_ids: [3, From("i.index")])"#,
    ];
    for seed in 0..6 {
        let (rng, folder) = (&mut TestRng::new(seed), Folder::new());
        let gap = rng.below(40);
        let is_bad =
            Vec::from_iter((0..FILES).map(|n| (gap..gap + 37).contains(&n) || rng.below(4) == 0));
        for (n, &is_bad) in is_bad.iter().enumerate() {
            // They fail when they are read, probed, cropped and decoded.
            match (is_bad, rng.below(4)) {
                (false, _) => folder.png(&format!("{n}.jpg"), [4, 6], n as u8),
                (true, 0) => {}
                (true, kind) => {
                    folder.write(&format!("{n}.jpg"), [&[][..], &small, &cut][kind - 1])
                }
            }
        }
        folder.write("list.txt", String::from_iter((0..FILES).map(|n| format!("{n}.jpg {n}\n"))));
        let read = READ.replace("\".\"", "\".\", file_list: \"list.txt\"");
        let nodes = format!("{read}, {crop}, {}", steps[seed as usize % 2]);
        let (shards, batch_size) = (1 + seed as usize % 3, rng.pick(&[4, 16]));
        let slots = (shards - 1..FILES).step_by(shards);
        let next_good = |n: usize| (n..).map(|n| n % FILES).find(|&n| !is_bad[n]).unwrap() as f64;
        for backend in backends() {
            let options = skipping(backend).batch_size(batch_size).shard(shards - 1, shards);
            let batches = run(&folder.graph(&nodes, &["x", "files.label"]), options);
            let (expected, case) = (slots.clone().map(next_good), format!("{seed} on {backend}"));
            assert_eq!(firsts(&batches, "x"), Vec::from_iter(expected), "{case}");
            assert_eq!(firsts(&batches, "files.label"), firsts(&batches, "x"), "{case}");
            let padding = batches.iter().flat_map(Batch::samples).map(|sample| sample.padding);
            assert!(padding.eq(slots.clone().map(|n| is_bad[n])), "{case}");
            let number = |file: &&str| file.trim_end_matches(".jpg").parse::<usize>().unwrap();
            let listed = Vec::from_iter(skipped(&batches).iter().map(number));
            assert!(listed.iter().all(|&n| is_bad[n]), "{case}");
            assert!(slots.clone().all(|n| !is_bad[n] || listed.contains(&n)), "{case}");
        }
    }
}
