//! Soft labels and partners. Class n's one image is filled with 10 n, so pixels tell their source.

use crate::support::*;
use pasteup_compiler::check::check;
use pasteup_runtime::run::Options;

const CLASSES: usize = 12;

fn classes() -> Folder {
    let folder = Folder::new();
    (0..CLASSES)
        .for_each(|class| folder.png(&format!("{class:02}/a.png"), [16, 24], 10 * class as u8));
    folder
}

fn nodes(steps: &str) -> String {
    format!(
        r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")), {steps}, "t": Targets(input: From("x"))"#
    )
}

/// For each sample: its first channel, and its soft label.
fn mixed(steps: &str, options: Options) -> Vec<(Vec<f64>, Vec<f64>)> {
    let folder = classes();
    let batches = run(&folder.graph(&nodes(steps), &["x", "t.class_weights"]), options);
    let levels = samples(&batches, "x")
        .into_iter()
        .map(|image| values(&image).into_iter().step_by(3).collect());
    levels.zip(samples(&batches, "t.class_weights").iter().map(values)).collect()
}

#[test]
fn soft_labels_are_the_shares_of_the_pixels_even_after_a_crop() {
    let cut = r#""a": CutMix(input: From("photo")), "b": CutMix(input: From("a"), partners: Dataset),
        "x": Crop(input: From("b"), crop: [9, 13], crop_pos_x: Uniform(0, 1))"#;
    let mosaic = r#""x": Mosaic(input: From("photo"), size: [20, 20], grid: 3, fill_value: 255)"#;
    for (backend, steps) in
        backends().into_iter().flat_map(|backend| [(backend, cut), (backend, mosaic)])
    {
        let all = mixed(steps, on(backend).batch_size(CLASSES).epochs(5));
        for (levels, weights) in &all {
            let count = |class: usize| {
                levels.iter().filter(|&&level| level == 10.0 * class as f64).count() as f64
            };
            let pasted: f64 = (0..CLASSES).map(count).sum();
            assert!(
                (0..CLASSES).all(|class| (weights[class] - count(class) / pasted).abs() < 1e-5),
                "{weights:?}"
            );
        }
        assert!(
            all.iter()
                .any(|(_, weights)| weights.iter().filter(|&&weight| weight > 0.0).count() > 2)
        );
    }
}

#[test]
fn mix_up_weighs_pixels_and_labels_alike_and_reversed_is_timms_pairing() {
    for backend in backends() {
        let steps = r#""x": MixUp(input: From("photo"), weight: 0.7, partners: Reversed)"#;
        for (own, (levels, weights)) in
            mixed(steps, on(backend).batch_size(CLASSES)).into_iter().enumerate()
        {
            let other = CLASSES - 1 - own;
            assert_eq!(levels[0], (7 * own + 3 * other) as f64);
            assert!((weights[own] - 0.7).abs() < 1e-6 && (weights[other] - 0.3).abs() < 1e-6);
        }
    }
}

#[test]
fn a_mosaic_has_the_sample_at_its_top_left_and_three_others() {
    let steps = r#""x": Mosaic(input: From("photo"), size: [16, 24], center: [0.25, 0.5], fill_value: 255)"#;
    for (own, (levels, _)) in mixed(steps, cpu().batch_size(4)).into_iter().enumerate() {
        let mut around =
            [(7, 23), (7, 24), (8, 23), (8, 24)].map(|(y, x)| levels[y * 48 + x] as usize / 10);
        assert_eq!(around[0], own);
        around.sort_unstable();
        assert_eq!(around, [0, 1, 2, 3].map(|n| own / 4 * 4 + n));
        assert!(
            levels[..24 * 48].iter().all(|&level| level != 255.0)
                && levels[24 * 48..].iter().all(|&level| level == 255.0)
        );
    }
}

#[test]
fn partners_from_the_data_set_depend_on_neither_batch_size_nor_shard() {
    let steps = r#""flip": Crop(input: From("photo"), crop: [8, Integer(4, 8)]),
        "m": Mosaic(input: From("flip"), size: [8, 8], partners: Dataset), "x": MixUp(input: From("m"), partners: Dataset)"#;
    let whole = mixed(steps, cpu().batch_size(CLASSES));
    assert_eq!(mixed(steps, cpu().batch_size(1)), whole);
    assert_eq!(
        mixed(steps, cpu().batch_size(2).shard(1, 3)),
        whole.iter().skip(1).step_by(3).cloned().collect::<Vec<_>>()
    );
    assert!(
        whole.iter().any(|(_, weights)| weights.iter().filter(|&&weight| weight > 0.0).count() > 4)
    );
}

#[test]
fn smoothing_spreads_its_share_over_all_classes() {
    let folder = classes();
    let nodes = r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")),
        "t": Targets(input: From("photo"), label_smoothing: 0.12)"#;
    let weights =
        super::first(&run(&folder.graph(nodes, &["t.class_weights"]), cpu()), "t.class_weights");
    assert!(
        (weights[0] - 0.89).abs() < 1e-6
            && weights[1..].iter().all(|weight| (weight - 0.01).abs() < 1e-6)
    );
}

#[test]
fn a_plain_label_beside_a_mixed_image_gets_a_warning() {
    let warnings = |steps: &str| {
        let graph = graph(&nodes(steps), &["t.image_id", "files.label"]);
        check(&graph).problems.iter().map(ToString::to_string).collect::<String>()
    };
    assert_says(
        &warnings(r#""x": CutMix(input: From("photo"))"#),
        &["files.label", "node \"x\" mixes", "class_weights"],
    );
    assert_eq!(warnings(r#""x": Flip(input: From("photo"))"#), "");
}

#[test]
fn mix_up_refuses_images_of_two_sizes() {
    let folder = classes();
    folder.png("00/a.png", [5, 5], 0);
    let message =
        failure(&folder.graph(&nodes(r#""x": MixUp(input: From("photo"))"#), &["x"]), cpu());
    assert_says(&message, &["node \"x\"", "00/a.png", "one size"]);
}

#[test]
fn a_mix_of_two_class_lists_has_no_soft_label_but_still_has_pixels() {
    let folder = Folder::of_images(&[
        "pets/cat/1.png",
        "pets/dog/1.png",
        "cars/bus/1.png",
        "cars/van/1.png",
    ]);
    for mixer in ["MixUp(weight: 0.5,", "CutMix(", "Mosaic(size: 8,"] {
        let graph = |classes: &str, output: &str| {
            let nodes = format!(
                r#""pets": FileReader(file_root: "pets", {classes}), "a": Decode(input: From("pets")),
                "cars": FileReader(file_root: "cars", {classes}), "b": Decode(input: From("cars")),
                "one": Select(condition: From("pets.label"), if_true: From("a"), if_false: From("b")),
                "x": {mixer} input: From("one")), "t": Targets(input: From("x"))"#
            );
            folder.graph(&nodes, &[output, "t.image_id"])
        };
        let options = || cpu().epochs(8);
        let message = failure(&graph("", "t.class_weights"), options());
        assert_says(&message, &["different classes", "`classes`"]);
        assert_eq!(samples(&run(&graph("", "x"), options()), "x").len(), 16, "{mixer}");
        let listed = graph(r#"classes: ["bus", "cat", "dog", "van"]"#, "t.class_weights");
        assert_eq!(samples(&run(&listed, options()), "t.class_weights")[0].shape(), [4]);
    }
}
