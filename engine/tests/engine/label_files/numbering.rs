//! A class has one number in all splits of a data set.

use super::*;

/// A label file with these categories, and one object of the last.
fn coco(categories: &[(i64, &str)]) -> String {
    let category = |(id, name): &(i64, &str)| format!(r#"{{"id": {id}, "name": "{name}"}}"#);
    format!(
        r#"{{"images": [{{"id": 1, "file_name": "a.png"}}], "categories": [{}],
        "annotations": [{{"image_id": 1, "category_id": {}, "bbox": [1, 1, 2, 2]}}]}}"#,
        Vec::from_iter(categories.iter().map(category)).join(", "),
        categories.last().unwrap().0
    )
}

fn voc(names: &[&str]) -> String {
    voc::sheet(&Vec::from_iter(
        names.iter().map(|name| voc::object(name, ["1", "1", "4", "4"], "")),
    ))
}

fn classes(folder: &Folder, reader: &str) -> Vec<f64> {
    Read::of(folder, reader).port("classes").concat()
}

#[test]
fn a_coco_split_is_numbered_like_training_and_keeps_its_own_ids() {
    let train = coco(&[(1, "a"), (2, "b"), (3, "c")]);
    for [training, own] in [
        ["annotations/instances_train2017.json", "annotations/instances_val2017.json"],
        ["train/_annotations.coco.json", "valid/_annotations.coco.json"],
        ["train.json", "field.json"],
    ] {
        let reader = format!(r#"CocoReader(file_root: ".", annotations_file: {own:?})"#);
        let folder =
            data_set(&["a.png"], &[(training, &train), (own, &coco(&[(1, "a"), (2, "c")]))]);
        let read = Read::of(&folder, &reader);
        assert_eq!([read.port("classes"), read.port("category_ids")], [[[2.0]]; 2]);
        folder.write(own, coco(&[(7, "c"), (9, "new")]));
        let read = Read::of(&folder, &reader);
        assert_eq!([read.port("classes"), read.port("category_ids")], [[[3.0]], [[9.0]]]);

        folder.write(training, &train[..40]);
        assert_says(&refusal(&folder, &reader), &[training, "`classes`"]);
        assert_eq!(classes(&folder, &reader.replace(')', r#", classes: ["new", "c"])"#)), [0.0]);
        assert_says(&refusal(&folder, &reader.replace(')', r#", classes: ["c"])"#)), &["\"new\""]);
    }
}

#[test]
fn a_file_called_train_of_another_kind_is_no_training_split() {
    let files = [("train.json", r#"[{"image": "a.png"}]"#), ("field.json", &coco(&[(1, "a")]))];
    let reader = r#"CocoReader(file_root: ".", annotations_file: "field.json")"#;
    assert_eq!(classes(&data_set(&["a.png"], &files), reader), [0.0]);
    for config in ["", "val: true\ntrain: {lr: 0.1}"] {
        let files = [
            ("data.yaml", "train: images\nnames: [a, b]"),
            ("train.yaml", config),
            ("labels/1.txt", "1 0.5 0.5 0.5 0.5"),
        ];
        let folder = data_set(&["images/1.png"], &files);
        assert_eq!(classes(&folder, r#"YoloReader(path: "data.yaml")"#), [1.0]);
    }
}

#[test]
fn a_voc_split_is_numbered_like_training_even_if_a_file_there_is_cut_short() {
    let (whole, cut) = (voc(&["a", "c"]), voc(&["b"]));
    let files = [
        ("train/1.xml", &*whole),
        ("train/2.xml", &cut[..cut.len() - 30]),
        ("val/1.xml", &voc(&["c", "ab", "a"])),
    ];
    let folder = data_set(&["val/1.png"], &files);
    assert_eq!(classes(&folder, r#"VocReader(file_root: "val")"#), [2.0, 3.0, 0.0]);
    folder.write("names.txt", "c\nunseen\na\nab\n");
    let listed = r#"VocReader(file_root: "val", classes_file: "names.txt")"#;
    assert_eq!(classes(&folder, listed), [0.0, 3.0, 2.0]);
}

#[test]
fn yolo_splits_with_their_own_names_are_numbered_like_training() {
    let files = [
        ("labels/train/classes.txt", "a\nb\nc"),
        ("labels/val/classes.txt", "c\na"),
        ("labels/val/1.txt", "0 0.5 0.5 0.5 0.5"),
    ];
    let folder = data_set(&["images/train/1.png", "images/val/1.png"], &files);
    assert_eq!(classes(&folder, r#"YoloReader(path: ".", split: "val")"#), [2.0]);
    assert_eq!(
        classes(&folder, r#"YoloReader(path: ".", split: "val", classes: ["a", "c"])"#),
        [1.0]
    );

    let folder = data_set(&["images/1.png"], &[("labels/1.txt", "1 0.5 0.5 0.5 0.5")]);
    assert_eq!(classes(&folder, r#"YoloReader(path: ".", classes: ["b", "a"])"#), [1.0]);
    assert_says(&refusal(&folder, r#"YoloReader(path: ".", classes: ["b"])"#), &["the label 1"]);
}

#[test]
fn a_yolo_split_without_names_has_as_many_classes_as_training() {
    let files =
        [("train/labels/1.txt", "3 0.5 0.5 0.5 0.5"), ("valid/labels/1.txt", "1 0.5 0.5 0.5 0.5")];
    let folder = data_set(&["train/images/1.png", "valid/images/1.png"], &files);
    for reader in [r#"YoloReader(path: ".", split: "val")"#, r#"YoloReader(path: "valid")"#] {
        let pipeline = Pipeline::new(&graph_through(&folder, reader, UNCHANGED), cpu()).unwrap();
        assert_eq!(pipeline.classes(), ["0", "1", "2", "3"]);
        assert_eq!(classes(&folder, reader), [1.0]);
    }
}
