//! `--format coco`, `yolo` and `png` save data sets that read back as they were.

use crate::project::{PHOTOS, Project};
use serde_json::{Value, json};

const COCO: &str = r#"CocoReader(file_root: "out")"#;
const YOLO: &str = r#"YoloReader(path: "out")"#;

/// Each photograph has a concave polygon, two parts, a mask with a hole, and a crowd. The last has none.
fn labelled(with_keypoints: bool) -> Project {
    let mut annotations = Vec::new();
    for image in 0..PHOTOS.len() - 1 {
        let runs = |counts: &[usize]| {
            let rest = 20 * (24 + image) - counts.iter().sum::<usize>();
            json!({"size": [20, 24 + image], "counts": ([counts, &[rest]].concat())})
        };
        let outlines = [
            json!([[2, 2, 20.5, 3, 19, 17, 11, 7.25, 3, 16]]),
            json!([[1, 1, 6, 1, 6, 6], [14, 10, 22, 10, 22, 18, 14, 18]]),
            runs(&[165, 6, 14, 2, 2, 2, 14, 2, 2, 2, 14, 6, 14, 6]),
            runs(&[242, 9, 11, 9, 11, 9, 11, 9, 11, 9]),
        ];
        for (n, outline) in outlines.into_iter().enumerate() {
            let keypoints = if with_keypoints { json!([9, 5, 2, 12, 4 + n, 1]) } else { json!([]) };
            annotations.push(json!({
                "image_id": image, "category_id": 90 - 40 * (n % 2), "iscrowd": n / 3,
                "segmentation": outline, "keypoints": keypoints,
            }));
        }
    }
    let names = if with_keypoints { json!(["port", "starboard"]) } else { json!([]) };
    let category =
        |id, name| json!({"id": id, "name": name, "keypoints": names, "flip_idx": [1, 0]});
    let images = (0..).zip(PHOTOS).map(|(id, name)| json!({"id": id, "file_name": name}));
    let labels = json!({
        "images": images.collect::<Value>(), "annotations": annotations,
        "categories": [category(90, "no"), category(50, "a: \"b\" # é")],
    });
    let project = Project::new();
    project.write("photos/instances.json", labels.to_string());
    let steps = r#""mosaic": Mosaic(input: From("photo"), size: [20, 24], partners: Dataset, probability: 0.7),
        "turn": Rotate(input: From("mosaic"), angle: Uniform(-30, 30), fill_value: 0),
        "seen": FilterInstances(input: From("turn"), min_size: 2),
        "x": CropMirrorNormalize(input: From("seen"), mirror: Coin(0.5), std: Var("std"), dtype: Var("type"), output_layout: "HWC")"#;
    project.write("graph.ron", graph(r#"CocoReader(file_root: "photos")"#, steps));
    project
}

/// `steps` lead from `photo` to `x`.
fn graph(reader: &str, steps: &str) -> String {
    let ports = ["boxes", "classes", "category_ids", "is_crowd", "keypoints", "masks"];
    let outputs = ports.map(|port| format!(r#""{port}": "t.{port}", "#)).concat();
    format!(
        r#"Graph(version: 1, batch_size: 2, variables: {{"std": 255, "type": F16, "crowds": false, "mirror": false}},
        nodes: {{"files": {reader}, "photo": Decode(input: From("files")), {steps},
            "t": Targets(input: From("x"), keep_crowds: Var("crowds"))}},
        outputs: {{{outputs} "images": "x"}})"#
    )
}

fn read_back(project: &Project, reader: &str, flags: &str) {
    project.write(
        "back.ron",
        graph(reader, r#""x": Flip(input: From("photo"), horizontal: Var("mirror"))"#),
    );
    project.call(&format!("run back.ron --backend cpu --out back --overwrite {flags}")).succeeds();
}

/// Saves two epochs and reads them back. Each of `exact` must be as the graph gives it.
fn round_trip(project: &Project, format: &str, reader: &str, exact: &[&str]) {
    project.run("--epochs 2 --out direct --overwrite --set std=1 --set type=U8").succeeds();
    project
        .run(&format!("--epochs 2 --out out --overwrite --format {format}"))
        .succeeds()
        .remarks(&[r#"node "x" gives U8 and doesn't normalise"#]);
    read_back(project, reader, "");
    for output in ["images", "classes"].iter().chain(exact) {
        let [direct, back] =
            ["direct", "back"].map(|run| project.files(&format!("{run}/{output}")));
        assert!(direct.len() == 10 && direct == back, "{format}: {output}");
    }
    for output in ["boxes", "keypoints"] {
        let [direct, back] = ["direct", "back"].map(|run| positions(project, run, output));
        assert_eq!(direct.len(), back.len(), "{format}: {output}");
        for (direct, back) in direct.into_iter().zip(back) {
            assert!((direct - back).abs() < 1e-3, "{format}: {output} has {back}, not {direct}");
        }
    }
    assert!(positions(project, "back", "boxes").len() > 4 * 20);
}

fn positions(project: &Project, run: &str, output: &str) -> Vec<f32> {
    let names = project.files(&format!("{run}/{output}")).into_keys();
    names
        .flat_map(|name| project.npy(&format!("{run}/{output}/{name}")).to_vec().unwrap())
        .collect()
}

fn instances(project: &Project) -> Value {
    serde_json::from_slice(&project.files("out")["instances.json"]).unwrap()
}

#[test]
fn outlines_read_back_equal() {
    let project = labelled(false);
    round_trip(&project, "coco", COCO, &["masks", "category_ids"]);
    round_trip(&project, "yolo", YOLO, &["masks"]);
    assert!(!project.path("out/instances.json").exists(), "the earlier export is replaced whole");
}

#[test]
fn a_graph_with_oriented_boxes_exports_their_corners() {
    let project = labelled(false);
    let oriented =
        |text: String| text.replace(r#""boxes": "t.boxes""#, r#""boxes": "t.oriented_boxes""#);
    project
        .write("graph.ron", oriented(std::fs::read_to_string(project.path("graph.ron")).unwrap()));
    project.run("--epochs 4 --out direct").succeeds();
    project.run("--epochs 4 --out out --format yolo").succeeds().remarks(&["oriented boxes"]);
    let labels = String::from_utf8(project.files("out/labels").into_values().flatten().collect());
    let rows: Vec<_> = labels.as_ref().unwrap().lines().map(|row| row.split(' ').count()).collect();
    assert!(rows.iter().filter(|&&numbers| numbers == 9).count() > rows.len() * 2 / 3, "{rows:?}");

    project.write(
        "back.ron",
        oriented(graph(YOLO, r#""x": Flip(input: From("photo"), horizontal: false)"#)),
    );
    project.call("run back.ron --backend cpu --out back").succeeds();
    let [direct, back] = ["direct", "back"].map(|run| positions(&project, run, "boxes"));
    assert_eq!([direct.len(), back.len()], [5 * rows.len(); 2]);
    for (direct, back) in direct.chunks(5).zip(back.chunks(5)) {
        assert!(
            direct.iter().zip(back).all(|(a, b)| (a - b).abs() < 1e-2),
            "{back:?}, not {direct:?}"
        );
    }
}

#[test]
fn keypoints_read_back_equal_and_still_swap() {
    let project = labelled(true);
    for (format, reader) in [("yolo", YOLO), ("coco", COCO)] {
        round_trip(&project, format, reader, &[]);
        let flags = |step: usize| {
            let keypoints = positions(&project, "back", "keypoints");
            keypoints.into_iter().skip(2 + 3 * step).step_by(6).collect::<Vec<f32>>()
        };
        let port = flags(0);
        assert!(port.contains(&2.0));
        read_back(&project, reader, "--set mirror=true");
        assert_eq!(flags(1), port, "{format}");
    }
}

#[test]
fn coco_keeps_crowds_and_names_and_has_the_fields_that_evaluation_needs() {
    let project = labelled(true);
    read_back(&project, r#"CocoReader(file_root: "photos")"#, "--set crowds=true");
    let read = project.files("back/masks");
    project.call("run back.ron --backend cpu --out out --format coco").succeeds();
    let labels = instances(&project);
    assert_eq!(
        labels["images"][1],
        json!({"id": 2, "file_name": "000001.png", "height": 20, "width": 25})
    );
    assert_eq!(labels["categories"][0]["name"], "a: \"b\" # é");
    let counts = [242, 9, 11, 9, 11, 9, 11, 9, 11, 9, 149];
    let crowd = json!({
        "id": 4, "image_id": 1, "category_id": 50, "iscrowd": 1, "bbox": [12.0, 2.0, 5.0, 9.0],
        "area": 45.0, "segmentation": {"size": [20, 24], "counts": counts},
        "keypoints": [9.0, 5.0, 2, 12.0, 7.0, 1], "num_keypoints": 2,
    });
    assert_eq!(labels["annotations"][3], crowd);
    read_back(&project, COCO, "--set crowds=true");
    assert!(project.files("back/masks") == read);
}

#[test]
fn yolo_rows_are_shares_and_background_has_an_empty_file() {
    let project = Project::new();
    project.write("photos/data.yaml", "train: cat\nnames: ['a: \"b\"', no, \"\\x7f\\N\\n\"]");
    project.write("photos/cat/0.txt", "1 0.25 0.5 0.25 0.5");
    read_back(&project, r#"YoloReader(path: "photos")"#, "");
    project.call("run back.ron --backend cpu --set mirror=true --out out --format yolo").succeeds();
    let text = |name: &str| String::from_utf8(project.files("out")[name].clone()).unwrap();
    assert_eq!(
        [text("labels/000000.txt"), text("labels/000001.txt")],
        ["1 0.75 0.5 0.25 0.5\n", ""]
    );
    let expected = "names:\n  0: \"a: \\\"b\\\"\"\n  1: \"no\"\n  2: \"\\u007f\\u0085\\n\"\n";
    assert!(text("data.yaml").ends_with(expected), "{}", text("data.yaml"));
}

#[test]
fn yolo_names_no_validation_images_and_says_what_it_leaves_out() {
    let project = labelled(true);
    let graph = std::fs::read_to_string(project.path("graph.ron")).unwrap();
    project.write(
        "graph.ron",
        graph.replace(r#""images": "x""#, r#""images": "x", "plain": "photo""#),
    );
    let notes = [
        "`val` in data.yaml is empty",
        "no crowds",
        "no outlines",
        r#"output "plain" is left out"#,
    ];
    let said = project.run("--out out --format yolo").succeeds().remarks(&notes).stderr;
    assert_eq!(said.matches("left out").count(), 3, "{said}");
    project.write(
        "back.ron",
        self::graph(r#"YoloReader(path: "out", split: val)"#, r#""x": Flip(input: From("photo"))"#),
    );
    project.call("run back.ron --backend cpu").fails(1, &["has no `val`"]);
}

#[test]
fn padding_is_left_out() {
    let project = labelled(false);
    for (format, files) in [("yolo", 2 * 5 + 2), ("coco", 5 + 2)] {
        let flags = format!("--format {format} --out out --overwrite --last-batch pad");
        project.run(&flags).prints(&["6 samples (1 of them padding)"]);
        assert_eq!(project.column("out", "source"), json!(PHOTOS));
        assert_eq!(project.files("out").len(), files);
    }
    assert_eq!(instances(&project)["images"].as_array().unwrap().len(), 5);
}

#[test]
fn a_run_that_fails_midway_labels_what_it_wrote() {
    let project = labelled(false);
    read_back(&project, r#"CocoReader(file_root: "photos")"#, "");
    project.write("photos/dog/3.png", "broken");
    project.call("run back.ron --backend cpu --out out --format coco").fails(1, &["3.png"]);
    assert_eq!(instances(&project)["images"].as_array().unwrap().len(), 2);
}

#[test]
fn a_label_file_of_the_users_own_is_never_replaced() {
    let project = labelled(false);
    project.run("--out out --format coco").succeeds();
    project.write("out/instances.json", "{}");
    project
        .run("--out out --format coco --overwrite")
        .fails(2, &["instances.json", "no run wrote"]);
    assert_eq!(instances(&project), json!({}));
}

#[test]
fn a_graph_without_objects_is_refused_before_anything_is_written() {
    let project = Project::new();
    for format in ["coco", "yolo"] {
        let parts = ["no output is an image with objects", "CocoReader", "--format png"];
        project.run(&format!("--out out --format {format}")).fails(2, &parts);
    }
    assert!(!project.path("out").exists());
}

#[test]
fn png_saves_semantic_masks_that_a_file_reader_reads_back() {
    let project = Project::new();
    let example = "run example:segmentation --backend cpu --batches 1 --batch-size 2";
    project.call(&format!("{example} --out direct")).succeeds();
    project.call(&format!("{example} --out out --format png")).succeeds();
    let back = r#"Graph(version: 1, outputs: {"masks": "t.segmentation"}, nodes: {
        "files": FileReader(file_root: "out/images", mask_root: "out/masks"),
        "photo": Decode(input: From("files")), "t": Targets(input: From("photo"))})"#;
    project.write("graph.ron", back);
    project.run("--out back").prints(&["2 samples"]);
    assert!(project.files("back/masks") == project.files("direct/masks"));
}

#[test]
fn float_images_are_saved_at_their_own_white() {
    let project = Project::new();
    let saved = |node: &str| {
        let steps = format!(r#""x": {node}"#);
        project.write("graph.ron", graph(r#"FileReader(file_root: "photos")"#, &steps));
        project.run("--format png --out out --overwrite").succeeds();
        project.files("out/images")
    };
    let bytes = saved(r#"Cast(input: From("photo"), dtype: U8)"#);
    assert_eq!(bytes.len(), 5);
    assert!(bytes == saved(r#"Cast(input: From("photo"), dtype: F32)"#));
    assert!(bytes == saved(r#"Expression(formula: "a / 255", a: From("photo"))"#));
}

#[test]
fn nodes_after_the_normalisation_keep_the_meaning_of_their_arguments() {
    let project = Project::new();
    let write = |normalisation: &str, fill: &str| {
        let steps = format!(
            r#""n": CropMirrorNormalize(input: From("photo"), {normalisation}),
            "gap": Erase(input: From("n"), anchor: [1, 1], shape: [3, 3], fill_value: {fill}),
            "flip": Flip(input: From("gap")), "x": OneOf(inputs: [From("gap"), From("flip")])"#
        );
        project.write("graph.ron", graph(r#"FileReader(file_root: "photos")"#, &steps));
    };
    write("dtype: U8", "[150, 110, 90]");
    project.run("--format png --out plain").succeeds();
    write("mean: [100, 110, 120], std: [50, 60, 30], scale: 2, shift: 1, dtype: F16", "[3, 1, -1]");
    project.run("--format png --out undone").succeeds().remarks(&["normalisation undone"]);
    let [plain, undone] = ["plain", "undone"].map(|run| project.files(&format!("{run}/images")));
    assert!(plain.len() == 5 && plain == undone);
}
