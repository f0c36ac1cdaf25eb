//! Annotations through the operators, against answers worked out by hand.

mod chains;
mod layers;
mod masks;
mod mixing;
mod outlines;

use crate::support::*;
use pasteup_runtime::run::Batch;

/// One image of 20×40 with a square at (4, 2)..(14, 12), whose keypoints are its two top corners.
fn one_square() -> Folder {
    let folder = Folder::new();
    folder.png("a.png", [20, 40], 9);
    folder.write(
        "instances.json",
        r#"{"images": [{"id": 77, "file_name": "a.png", "height": 20, "width": 40}],
        "categories": [{"id": 9, "name": "box", "keypoints": ["left_tip", "right_tip"]}, {"id": 3, "name": "other"}],
        "annotations": [{"id": 1, "image_id": 77, "category_id": 9, "bbox": [4, 2, 10, 10], "iscrowd": 0,
            "segmentation": [[4, 2, 14, 2, 14, 12, 4, 12]], "keypoints": [5, 3, 2, 13, 3, 1]}]}"#,
    );
    folder
}

const READ_COCO: &str = r#""files": CocoReader(file_root: ".", annotations_file: "instances.json"), "photo": Decode(input: From("files"))"#;

/// Runs `nodes`, whose last is `x`, on the square, and gives these ports of a Targets node after it.
fn targets(nodes: &str, arguments: &str, ports: &[&str]) -> Vec<Vec<f64>> {
    let nodes = format!(r#"{READ_COCO}, {nodes}, "t": Targets(input: From("x"), {arguments})"#);
    let wires: Vec<String> = ports.iter().map(|port| format!("t.{port}")).collect();
    let wires: Vec<&str> = wires.iter().map(String::as_str).collect();
    let folder = one_square();
    let batches = run(&folder.graph(&nodes, &wires), cpu());
    wires.iter().map(|wire| first(&batches, wire)).collect()
}

fn first(batches: &[Batch], wire: &str) -> Vec<f64> {
    values(&samples(batches, wire)[0])
}

#[test]
fn a_mirror_moves_the_box_and_swaps_left_and_right() {
    let ports = [
        "boxes",
        "keypoints",
        "classes",
        "category_ids",
        "image_id",
        "source_size",
        "source_from_output",
    ];
    let got = targets(r#""x": Flip(input: From("photo"))"#, "", &ports);
    assert_eq!(got[0], [26.0, 2.0, 36.0, 12.0]);
    assert_eq!(got[1], [27.0, 3.0, 1.0, 35.0, 3.0, 2.0]);
    assert_eq!(got[2..6], [vec![1.0], vec![9.0], vec![77.0], vec![20.0, 40.0]]);
    assert_eq!(got[6], [-1.0, 0.0, 40.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
}

#[test]
fn a_formula_takes_its_annotations_from_an_input_that_it_reads() {
    let nodes = r#""flip": Flip(input: From("photo")), "x": Expression(formula: "b", a: From("photo"), b: From("flip"))"#;
    assert_eq!(targets(nodes, "", &["boxes"])[0], [26.0, 2.0, 36.0, 12.0]);
}

#[test]
fn a_crop_clips_the_box_and_hides_the_keypoint_that_leaves() {
    let crop = r#""x": Crop(input: From("photo"), crop: [16, 8], crop_pos_x: 0, crop_pos_y: 0)"#;
    let got =
        targets(crop, "box_format: Cxcywh, normalize: true", &["boxes", "keypoints", "masks"]);
    assert_eq!(got[0], [0.75, 0.4375, 0.5, 0.625]);
    assert_eq!(got[1], [0.625, 0.1875, 2.0, 0.0, 0.0, 0.0]);
    assert_eq!(got[2].iter().sum::<f64>(), 40.0);
}

#[test]
fn visibility_is_of_the_whole_area_over_all_steps_and_counts_what_is_covered() {
    // The crop leaves a half of the square, and the second paste covers three fifths of that.
    let steps = r#""cut": Crop(input: From("photo"), crop: [20, 9], crop_pos_x: 0),
        "big": Resize(input: From("cut"), size: [40, 18]),
        "over": MultiPaste(input: From("big"), in_anchors: [[0, 0], [26, 0]], shapes: [[40, 18], [14, 18]], out_anchors: [[0, 0], [12, 0]])"#;
    let left = |filter: &str| {
        targets(
            &format!(r#"{steps}, "x": FilterInstances(input: From("over"), {filter})"#),
            "",
            &["boxes"],
        )
        .remove(0)
    };
    assert_eq!(left("min_visibility: 0.19"), [8.0, 4.0, 18.0, 12.0]);
    assert_eq!(left("min_size: 8, max_aspect_ratio: 1.3").len(), 4);
    for drops in ["min_visibility: 0.21", "min_size: 8.1", "max_aspect_ratio: 1.2"] {
        assert_eq!(left(drops), [0.0; 0], "{drops}");
    }
}

#[test]
fn a_box_crop_meets_its_threshold() {
    let crop = r#""x": RandomBBoxCrop(input: From("photo"), crop_shape: [12, 12], thresholds: 0.8, threshold_type: Overlap, allow_no_crop: false),
        "t": Targets(input: From("x"), box_format: Xywh)"#;
    let folder = one_square();
    let batches =
        run(&folder.graph(&format!("{READ_COCO}, {crop}"), &["x", "t.boxes"]), cpu().epochs(60));
    let areas: Vec<f64> =
        samples(&batches, "t.boxes").iter().map(values).map(|row| row[2] * row[3]).collect();
    assert!(
        areas.iter().all(|&area| area >= 80.0) && areas.iter().any(|&area| area < 100.0),
        "{areas:?}"
    );
    assert!(samples(&batches, "x").iter().all(|image| image.shape() == [12, 12, 3]));
}

#[test]
fn a_port_with_nothing_behind_it_says_where_that_comes_from() {
    let folder = one_square();
    let nodes = format!(r#"{READ_COCO}, "t": Targets(input: From("photo"))"#);
    assert_says(
        &failure(&folder.graph(&nodes, &["t.segmentation"]), cpu()),
        &["node \"t\"", "mask_root"],
    );
    assert_says(&failure(&folder.graph(&nodes, &["t.class_weights"]), cpu()), &["only FileReader"]);
    folder.png("a.png", [40, 20], 9);
    assert_says(
        &failure(&folder.graph(&nodes, &["t.boxes"]), cpu()),
        &["a.png", "40×20", "labels are for 20×40"],
    );
}

#[test]
fn annotations_stay_with_an_image_whose_pixels_stay() {
    for nodes in [
        r#""gain": Uniform(), "x": Expression(formula: "a * b", a: From("gain"), b: From("photo"))"#,
        r#""noise": Normal(shape_like: From("photo")), "x": Expression(formula: "a + b", a: From("noise"), b: From("photo"))"#,
        r#""x": Normalize(input: From("photo"))"#,
        r#""x": Transpose(input: From("photo"), perm: [2, 0, 1])"#,
        r#""x": Slice(input: From("photo"), axis_names: "C", start: 1)"#,
        r#""x": Cat(inputs: [From("photo"), From("photo")], axis_name: "C")"#,
        r#""grey": Mean(input: From("photo"), axis_names: "C"), "x": Reshape(input: From("grey"), shape: [1, 20, 40], layout: "CHW")"#,
        r#""grey": Max(input: From("photo"), axes: -1), "x": Stack(inputs: [From("grey"), From("grey")], axis_name: "C")"#,
    ] {
        assert_eq!(targets(nodes, "", &["boxes"]), [[4.0, 2.0, 14.0, 12.0]], "{nodes}");
    }
    let row = r#""x": Cat(inputs: [From("photo"), From("photo")], axis: 1)"#;
    assert_eq!(targets(row, "", &["boxes"]), [[4.0, 2.0, 14.0, 12.0, 44.0, 2.0, 54.0, 12.0]]);
}

#[test]
fn an_annotated_image_cannot_change_shape_without_a_transform() {
    let folder = one_square();
    for node in [
        r#"Reshape(input: From("photo"), shape: [40, 20, 3])"#,
        r#"Transpose(input: From("photo"), perm: [0, 2, 1], transpose_layout: false)"#,
    ] {
        let nodes = format!(r#"{READ_COCO}, "x": {node}, "t": Targets(input: From("x"))"#);
        let message = failure(&folder.graph(&nodes, &["t.boxes"]), cpu());
        assert_says(&message, &["node \"x\"", "the annotations can't follow"]);
    }
    let nodes = format!(
        r#"{READ_COCO}, "t": Targets(input: From("photo")), "plain": Reshape(input: From("photo"), layout: ""),
        "x": Reshape(input: From("plain"), shape: [40, 20, 3], layout: "HWC")"#
    );
    let batches = run(&folder.graph(&nodes, &["x", "t.boxes"]), cpu());
    assert_eq!(test_images(&batches, "x")[0].size, [40, 20, 3]);
}
