//! Targets' oriented boxes, polygons, smaller masks and instance map.

use super::*;
use std::f64::consts::FRAC_PI_2;

/// A triangle inside a rectangle that comes after it, and an object in two parts.
fn three_objects() -> Folder {
    let folder = Folder::new();
    folder.png("a.png", [10, 16], 9);
    folder.write(
        "instances.json",
        r#"{"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "a"}], "annotations": [
            {"image_id": 1, "category_id": 1, "segmentation": [[0, 0, 5, 0, 0, 5]]},
            {"image_id": 1, "category_id": 1, "segmentation": [[0, 0, 8, 0, 8, 8, 0, 8]]},
            {"image_id": 1, "category_id": 1, "segmentation": [[12, 0, 16, 0, 16, 4, 12, 4], [12, 8, 16, 8, 16, 10, 12, 10]]}]}"#,
    );
    folder
}

fn port(folder: &Folder, arguments: &str, port: &str) -> (Vec<usize>, Vec<f64>) {
    let nodes = format!(r#"{READ_COCO}, "t": Targets(input: From("photo"), {arguments})"#);
    let wire = format!("t.{port}");
    let tensor = samples(&run(&folder.graph(&nodes, &[&wire]), cpu()), &wire).remove(0);
    (tensor.shape().into(), values(&tensor))
}

fn assert_near(got: &[f64], expected: &[f64]) {
    let is_near = |(got, expected): (&f64, &f64)| (got - expected).abs() < 1e-4;
    assert!(got.len() == expected.len() && got.iter().zip(expected).all(is_near), "{got:?}");
}

#[test]
fn an_oriented_box_turns_and_mirrors_with_the_image() {
    // Stretching makes the square 20×10, and the matrix turns that by atan(3/4), clockwise.
    let turn = r#""wide": Resize(input: From("photo"), size: [20, 80]),
        "turned": WarpAffine(input: From("wide"), matrix: [0.8, -0.6, 20, 0.6, 0.8, 0], inverse_map: false, size: [40, 50])"#;
    let oriented = |horizontal: bool, arguments| {
        let nodes =
            format!(r#"{turn}, "x": Flip(input: From("turned"), horizontal: {horizontal})"#);
        targets(&nodes, arguments, &["oriented_boxes"]).remove(0)
    };
    let angle = 0.75_f64.atan();
    assert_near(&oriented(false, ""), &[30.2, 16.4, 20.0, 10.0, angle]);
    assert_near(&oriented(true, ""), &[19.8, 16.4, 20.0, 10.0, -angle]);
    assert_near(&oriented(false, "normalize: true"), &[0.604, 0.41, 0.4, 0.25, angle]);
    let (shape, rows) = port(&three_objects(), "", "oriented_boxes");
    assert_eq!(shape, [3, 5]);
    assert_near(&rows[5..], &[4.0, 4.0, 8.0, 8.0, 0.0, 14.0, 5.0, 10.0, 4.0, FRAC_PI_2]);
}

#[test]
fn polygons_keep_their_area_through_padding_and_bridges() {
    let (shape, corners) = port(&three_objects(), "normalize: true", "polygons");
    assert_eq!(shape, [3, 10, 2]);
    let shoelace = |polygon: &[f64]| {
        let corner = |at: usize| &polygon[2 * (at % 10)..];
        let cross = |at| corner(at)[0] * corner(at + 1)[1] - corner(at + 1)[0] * corner(at)[1];
        (0..10).map(cross).sum::<f64>() / 2.0 * 160.0
    };
    assert_near(&Vec::from_iter(corners.chunks(20).map(shoelace)), &[12.5, 64.0, 24.0]);
}

#[test]
fn a_stride_samples_each_cell_at_its_centre_and_the_smaller_instance_is_on_top() {
    let folder = three_objects();
    let (shape, map) = port(&folder, "mask_stride: 4", "instance_map");
    assert_eq!(shape, [3, 4]);
    assert_eq!(map[..8], [1, 2, 0, 3, 2, 2, 0, 0].map(f64::from));
    let (shape, masks) = port(&folder, "mask_stride: 4", "masks");
    assert_eq!(shape, [3, 3, 4]);
    assert_eq!(masks[12..20], [1, 1, 0, 0, 1, 1, 0, 0].map(f64::from));

    let ((_, map), (_, masks)) = (port(&folder, "", "instance_map"), port(&folder, "", "masks"));
    let topmost = |at: usize| (1..=3).find(|row| masks[(row - 1) * 160 + at] == 1.0).unwrap_or(0);
    assert_eq!(map, Vec::from_iter((0..160).map(|at| topmost(at) as f64)));
}

#[test]
fn an_image_without_objects_has_no_rows() {
    let crop = r#""x": Crop(input: From("photo"), crop: [4, 4], crop_pos_x: 1)"#;
    let got = targets(crop, "", &["oriented_boxes", "polygons", "instance_map"]);
    assert_eq!(got, [vec![], vec![], vec![0.0; 16]]);
}

#[test]
fn an_image_may_be_attached_as_instance_map() {
    let attach = r#""x": Attach(input: From("photo"), other: From("photo"), name: "instance_map")"#;
    assert_eq!(targets(attach, "", &["instance_map"])[0], [9.0; 20 * 40 * 3]);
}
