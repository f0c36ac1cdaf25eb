//! The checker's warnings about wires that are valid, but most likely not what was meant.

use crate::support::*;
use pasteup_compiler::check::check;

const READ: &str = r#""files": CocoReader(file_root: "."), "photo": Decode(input: From("files")),
    "t": Targets(input: From("photo"))"#;

fn warnings(nodes: &str, outputs: &[&str]) -> Vec<String> {
    let checked = check(&graph(nodes, outputs));
    assert!(!checked.has_errors(), "{:?}", checked.problems);
    checked.problems.iter().map(ToString::to_string).collect()
}

#[test]
fn targets_before_a_step_that_moves_the_image_get_a_warning() {
    for step in [
        "Flip(",
        "Resize(size: 8,",
        "RandAugment(",
        "Mosaic(size: 8,",
        "CopyPaste(",
        "RandomBBoxCrop(",
        "CropMirrorNormalize(mirror: Coin(0.5),",
        "CropMirrorNormalize(crop: 8,",
    ] {
        let nodes = format!(
            r#"{READ}, "moved": {step} input: From("photo")), "x": Cast(input: From("moved"), dtype: F32)"#
        );
        let [only] = &warnings(&nodes, &["x", "t.boxes"])[..] else { panic!("{step}") };
        assert_says(only, &["output \"t.boxes\"", "wire \"t\" after \"moved\""]);
        // The boxes fit one of the images, and an id fits all.
        assert_eq!(warnings(&nodes, &["x", "photo", "t.boxes"]), [""; 0], "{step}");
        assert_eq!(warnings(&nodes, &["x", "t.image_id"]), [""; 0], "{step}");
    }
}

#[test]
fn targets_before_a_step_that_they_still_fit_get_none() {
    for (step, port) in [
        ("ColorJitter(", "t.boxes"),
        ("CropMirrorNormalize(mirror: false,", "t.boxes"),
        ("Pad(", "t.boxes"),
        ("Flip(", "t.class_weights"),
    ] {
        let nodes = format!(r#"{READ}, "x": {step} input: From("photo"))"#);
        assert_eq!(warnings(&nodes, &["x", port]), [""; 0], "{step}");
    }
    let mixed = format!(r#"{READ}, "x": MixUp(input: From("photo"))"#);
    assert_says(&warnings(&mixed, &["x", "t.class_weights"])[0], &["before node \"x\""]);
}

#[test]
fn a_reader_that_does_not_shuffle_beside_one_that_does_gets_a_warning() {
    let nodes = |shuffles: bool| {
        format!(
            r#""r": FileReader(file_root: "a", random_shuffle: true), "a": Decode(input: From("r")),
            "s": FileReader(file_root: "b", random_shuffle: {shuffles}), "b": Decode(input: From("s"))"#
        )
    };
    assert_says(&warnings(&nodes(false), &["a", "b"])[0], &["node \"s\"", "\"r\" shuffles"]);
    assert_eq!(warnings(&nodes(true), &["a", "b"]), [""; 0]);
    // Attach pairs by name.
    let attached = nodes(false) + r#", "x": Attach(input: From("a"), other: From("b"), name: "d")"#;
    assert_eq!(warnings(&attached, &["x"]), [""; 0]);
}

#[test]
fn a_choice_moves_the_image_only_if_one_of_its_branches_does() {
    let nodes = |step: &str| {
        format!(
            r#"{READ}, "a": ColorJitter(input: From("photo")), "b": {step}(input: From("photo")),
            "x": OneOf(inputs: [From("a"), From("b")])"#
        )
    };
    assert_eq!(warnings(&nodes("Invert"), &["x", "t.boxes"]), [""; 0]);
    assert_says(&warnings(&nodes("Flip"), &["x", "t.boxes"])[0], &["before node \"b\""]);
}

#[test]
fn normalised_boxes_fit_a_resized_image_unless_it_is_cut_or_mirrored() {
    for (arguments, count) in
        [("size: [8, 9]", 0), ("size: [8, -9]", 1), ("size: 8, roi_start: 1, roi_end: 5", 1)]
    {
        let nodes = format!(
            r#""files": CocoReader(file_root: "."), "photo": Decode(input: From("files")),
            "t": Targets(input: From("photo"), normalize: true),
            "x": Resize(input: From("photo"), {arguments})"#
        );
        assert_eq!(warnings(&nodes, &["x", "t.boxes"]).len(), count, "{arguments}");
    }
}
