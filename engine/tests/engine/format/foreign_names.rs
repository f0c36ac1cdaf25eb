//! The nodes that other libraries' names lead to.

use crate::support::*;
use pasteup_compiler::aliases::{Alias, Counterpart, Library, aliases};
use pasteup_compiler::check::check;
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_compiler::ops;
use pasteup_ir::tensor::{DType, Tensor};

const SUPPLIES: &str = r#""files": CocoReader(file_root: ".", annotations_file: "instances.json"),
    "image": Decode(input: From("files"))"#;

fn wired(alias: &Alias) -> Node {
    let mut node = starter(ops::schema(alias.operator).unwrap());
    node.arguments.retain(|_, value| value.wires().next().is_some());
    node.arguments.extend(alias.preset().unwrap().arguments);
    node
}

/// The name's node on four images of 20×30, and applied to all of them.
fn graph_of(folder: &Folder, library: Library, name: &str) -> Graph {
    let alias = aliases().find(|alias| (alias.library, alias.name) == (library, name)).unwrap();
    let mut node = wired(&alias);
    node.arguments.shift_remove("probability");
    folder.graph(SUPPLIES, &["image", "x"]).with_node("x", node).with_batch_size(4)
}

fn before_and_after(library: Library, name: &str) -> [Vec<Tensor>; 2] {
    let folder = Folder::labelled(&[[20, 30]; 4]);
    let batches = run(&graph_of(&folder, library, name), cpu());
    ["image", "x"].map(|output| samples(&batches, output))
}

#[test]
fn each_name_comes_once_and_its_node_has_no_errors() {
    for alias in aliases() {
        let schema = ops::schema(alias.operator).unwrap();
        let same = |other: &Alias| (other.library, other.name) == (alias.library, alias.name);
        assert_eq!(aliases().filter(same).count(), 1, "{alias:?}");
        if let Counterpart::Preset(_) = alias.counterpart {
            let graph = graph(SUPPLIES, &["x"]).with_node("x", wired(&alias));
            assert!(!check(&graph).has_errors(), "{:?}", check(&graph).problems);
            assert_eq!(alias.preset().unwrap().operator, schema.name);
        }
    }
}

#[test]
fn blur_is_the_mean_of_a_window() {
    let [before, after] =
        before_and_after(Library::Albumentations, "Blur").map(|all| values(&all[0]));
    let at = |y: usize, x: usize| (y * 30 + x) * 3;
    let sum: f64 = (8..13).flat_map(|y| (3..8).map(move |x| at(y, x))).map(|at| before[at]).sum();
    assert_eq!(after[at(10, 5)], (sum / 25.0).round());
}

#[test]
fn to_tensor_v2_only_puts_the_channels_first() {
    let [before, after] = before_and_after(Library::Albumentations, "ToTensorV2");
    assert_eq!((after[0].shape(), after[0].dtype()), (&[3, 20, 30][..], DType::U8));
    let red: Vec<f64> = values(&before[0]).into_iter().step_by(3).collect();
    assert_eq!(values(&after[0])[..600], red);
}

#[test]
fn scale_jitter_keeps_the_shape_and_varies_the_size() {
    let [_, after] = before_and_after(Library::Torchvision, "ScaleJitter");
    assert!(after.iter().any(|sample| sample.shape() != after[0].shape()));
    for &[height, width, _] in after.iter().map(|sample| sample.shape().as_array().unwrap()) {
        assert!((3 * height).abs_diff(2 * width) <= 3, "{height}×{width}");
    }
}

#[test]
fn zeros_are_0_and_ones_are_1() {
    for (name, value) in [("zeros", 0.0), ("ones", 1.0)] {
        assert_eq!(values(&before_and_after(Library::Dali, name)[1][0]), [value]);
    }
}

#[test]
fn rotations_keep_the_size_where_their_library_does() {
    for (library, name) in
        [(Library::Torchvision, "RandomRotation"), (Library::Albumentations, "Rotate")]
    {
        assert_eq!(before_and_after(library, name)[1][0].shape(), [20, 30, 3]);
    }
}

#[test]
fn a_box_safe_crop_cuts_no_box() {
    let folder = Folder::labelled(&[[40, 40]; 4]);
    let boxes = (0..4).map(|n| {
        format!(r#"{{"id": {n}, "image_id": {n}, "category_id": 1, "bbox": [13, 11, 9, 7]}}"#)
    });
    let images = (0..4).map(|n| format!(r#"{{"id": {n}, "file_name": "{n:02}.png"}}"#));
    let [images, boxes] = [Vec::from_iter(images), Vec::from_iter(boxes)].map(|all| all.join(","));
    let labels = format!(
        r#"{{"images": [{images}], "categories": [{{"id": 1}}], "annotations": [{boxes}]}}"#
    );
    folder.write("instances.json", labels);
    let targets = Node::new("Targets").with("input", Value::wire("x"));
    let graph = graph_of(&folder, Library::Albumentations, "BBoxSafeRandomCrop");
    let batches = run(&graph.with_node("t", targets).with_output("boxes", "t.boxes"), cpu());
    assert!(samples(&batches, "x").iter().any(|image| image.shape() != [40, 40, 3]));
    for corners in samples(&batches, "boxes").iter().map(values) {
        assert_eq!([corners[2] - corners[0], corners[3] - corners[1]], [9.0, 7.0]);
    }
}
