//! A mistake stops only the graphs that use its field, and only its own sample is skipped.

use super::coco::{A_BOX, annotated, labels};
use super::*;
use pasteup_runtime::run::OnError;

const COCO: &str = r#"CocoReader(file_root: ".")"#;
const YOLO: &str = r#"YoloReader(path: ".")"#;

/// The graph gives only `port` of Targets, which has these arguments.
fn giving(folder: &Folder, reader: &str, arguments: &str, port: &str) -> Graph {
    let nodes = format!(
        r#""files": {reader}, "x": Decode(input: From("files")), "t": Targets(input: From("x"), {arguments})"#
    );
    folder.graph(&nodes, &[&format!("t.{port}")])
}

#[test]
fn a_broken_field_stops_only_a_graph_that_uses_it() {
    let coco = |field: &str| (annotated(&[&format!("{A_BOX}, {field}")]), COCO);
    let yolo = |settings: &str, keypoints: &str| {
        (yolo::one_image(settings, &format!("0 0.15625 0.5 0.1875 0.5 {keypoints}")), YOLO)
    };
    let polygon = "<polygon><x1>1</x1><y1>one</y1></polygon>";
    let sheet = voc::sheet(&[voc::object("cat", ["2", "3", "4", "6"], polygon)]);
    let voc = (data_set(&["a.png"], &[("a.xml", &sheet)]), r#"VocReader(file_root: ".")"#);
    for ((folder, reader), port, cause) in [
        (coco(r#""keypoints": [1, 1]"#), "keypoints", "`keypoints` has 2 numbers"),
        (coco(r#""keypoints": {"nose": 1}"#), "keypoints", "a list of numbers"),
        (coco(r#""segmentation": "none""#), "masks", "a list of polygons"),
        (coco(r#""segmentation": [[1, 2, 3]]"#), "masks", "a polygon has 3 numbers"),
        (coco(r#""segmentation": {"counts": 3}"#), "masks", "needs a `size`"),
        (yolo("kpt_shape: [1, 3]", "0.1 0.5 7"), "keypoints", "visibility is 7"),
        (yolo("kpt_shape: [1, 3]\nflip_idx: no", "0.1 0.5 2"), "keypoints", "`flip_idx` should"),
        (yolo("kpt_shape: 17", ""), "keypoints", "`kpt_shape` should"),
        (
            yolo("kpt_shape: [2, 2]", "0.1 0.5 1 0.2 0.5 1"),
            "keypoints",
            "`kpt_shape`, such as [2, 3]",
        ),
        (yolo("", "0.1 0.5 2 0 0 0"), "keypoints", "`kpt_shape`, such as [2, 3]"),
        (voc, "masks", "<polygon> should hold"),
    ] {
        let boxes = giving(&folder, reader, "", "boxes");
        assert_eq!(Read(run(&boxes, cpu())).port("boxes"), [[1.0, 2.0, 4.0, 6.0]], "{cause}");
        assert_says(&findings(&boxes).concat(), &["Suspect", cause]);
        assert_says(&failure(&boxes, cpu().exporting()), &[cause]);
        assert_says(&failure(&giving(&folder, reader, "", port), cpu()), &["\"files\"", cause]);
    }
}

#[test]
fn a_coco_value_of_the_wrong_type_spoils_only_its_own_sample() {
    for (wrong, cause) in [
        (r#""category_id": [1], "bbox": [1, 2, 3, 4]"#, "it needs a `category_id`"),
        (r#""category_id": 1, "bbox": "1 2 3 4""#, "a list of four numbers"),
        (r#""category_id": 1, "bbox": [1, null, NaN, {}]"#, "`bbox`: NaN is not a position"),
        (&format!(r#"{A_BOX}, "iscrowd": "perhaps""#), "`iscrowd` should be 0 or 1"),
        (&format!(r#"{A_BOX}, "segmentation": 3"#), "a list of polygons"),
    ] {
        let more = r#""images": [{"id": 6, "file_name": "b.png", "height": null, "width": []}, "#;
        let text = labels(&[wrong]).replace(r#""images": ["#, more);
        let folder = data_set(&["a.png", "b.png"], &[("a.json", &text)]);
        assert_says(&refusal(&folder, COCO), &["a.json: annotation 70", cause]);
        let batches = run(&graph_through(&folder, COCO, UNCHANGED), cpu().on_error(OnError::Skip));
        assert_eq!(sources(&batches), ["b.png"], "{cause}");
        assert_eq!(batches[0].skipped()[0].source, "a.png");
    }
    let text = labels(&[A_BOX]).replace(r#""images": ["#, r#""images": [7, {"id": 6}, "#);
    let folder = data_set(&["a.png"], &[("a.json", &text)]);
    assert_says(
        &refusal(&folder, COCO),
        &["`images[0]` needs an `id` and a `file_name`", "1 more"],
    );
    let batches = run(&graph_through(&folder, COCO, UNCHANGED), cpu().on_error(OnError::Skip));
    assert_eq!(Read(batches).objects(), ["a.png 1 1 2 4 6"]);
}

#[test]
fn crowds_that_may_be_ordinary_objects_are_left_out_only_on_request() {
    let crowd = format!(r#"{A_BOX}, "iscrowd": 1"#);
    let painted = format!(r#"{crowd}, "attributes": {{"occluded": false}}"#);
    let count = |folder: &Folder, arguments: &str| {
        Read(run(&giving(folder, COCO, arguments, "classes"), cpu())).port("classes")[0].len()
    };
    assert_eq!(count(&annotated(&[A_BOX, &crowd]), ""), 1);
    for (objects, cause) in [(&[&*crowd][..], "every object has"), (&[A_BOX, &painted], "CVAT")] {
        let folder = annotated(objects);
        assert_says(
            &failure(&giving(&folder, COCO, "", "boxes"), cpu()),
            &[cause, "`keep_crowds`"],
        );
        assert_eq!(count(&folder, "keep_crowds: true"), objects.len());
        assert_eq!(count(&folder, "keep_crowds: false"), objects.len() - 1);
        run(&giving(&folder, COCO, "", "image_id"), cpu());
    }
}

#[test]
fn a_broken_kpt_shape_stops_any_graph_if_rows_may_be_poses() {
    let folder = yolo::one_image("kpt_shape: 2", "0 0.5 0.5 0.5 0.5 0.4 0.4 0.6 0.6");
    assert_says(&failure(&giving(&folder, YOLO, "", "boxes"), cpu()), &["`kpt_shape` should"]);
}

#[test]
fn keypoints_are_not_left_in_the_file_beside() {
    let boxes = labels(&[A_BOX]).replace(r#", "keypoints": ["nose", "left_eye", "right_eye"]"#, "");
    let files = [("instances_val.json", &*boxes), ("person_keypoints_val.json", "")];
    let folder = data_set(&["a.png"], &files);
    let graph = |port| giving(&folder, COCO, "", port);
    let way_out = "person_keypoints_val.json as `annotations_file`";
    assert_says(&failure(&graph("keypoints"), cpu()), &["no keypoints", way_out]);
    run(&graph("boxes"), cpu().exporting());
    assert!(!findings(&graph("boxes")).concat().contains("Targets"));
}

#[test]
fn labels_of_another_format_do_not_make_a_yolo_set_background() {
    for (file, text) in [
        ("labels/a.xml", "<annotation/>"),
        ("images/a.json", "{}"),
        ("labelTxt/a.txt", "1 2 3 2 3 4 1 4 plane 0"),
    ] {
        let folder = data_set(&["images/a.png"], &[(file, text)]);
        assert_says(&refusal(&folder, YOLO), &[file, "convert the labels"]);
    }
    let files = [("labels/train/a.txt", "0 0.5 0.5 0.5 0.5"), ("labels/train/a.xml", "")];
    let folder = data_set(&["images/train/a.png", "images/test/a.png"], &files);
    assert_eq!(Read::of(&folder, r#"YoloReader(path: ".", split: "test")"#).sources(), ["a.png"]);
}
