use super::*;

pub const HERE: &str = r#"YoloReader(path: ".")"#;

/// From (4, 3) to (12, 5).
const A_BOX: &str = "1 0.5 0.5 0.5 0.25\n";

/// `settings` follow the split and two names in `data.yaml`.
pub fn one_image(settings: &str, rows: &str) -> Folder {
    let yaml = format!("train: images\nnames: [cat, dog]\n{settings}");
    data_set(&["images/a.png"], &[("data.yaml", &yaml), ("labels/a.txt", rows)])
}

#[test]
fn boxes_polygons_and_poses_may_be_mixed() {
    let rows = "\u{feff}1 0.5 0.5 0.5 0.25\r\n\r\n\
        0.0\t0.0625 0.125  0.5625 0.125 0.0625 0.625\r\n\
        1 0.25 0.5 0.25 0.5 0.25 0.25 2.000 0.5 0.5 0 0.125 0.5 1";
    let folder = one_image("kpt_shape: [3, 3]\nflip_idx: [2, 1, 0]", rows);
    let read = Read::of(&folder, HERE);
    assert_eq!(read.objects(), ["a.png 1 4 3 12 5", "a.png 0 1 1 9 5", "a.png 1 2 2 6 6"]);
    assert_eq!(read.mask(1)[1..4], [".#######........", ".#####..........", ".###............"]);
    let pose = [4.0, 2.0, 2.0, 0.0, 0.0, 0.0, 2.0, 4.0, 1.0];
    assert_eq!(read.port("keypoints"), [[[0.0; 9], [0.0; 9], pose].concat()]);
    let mirrored = Read::through(&folder, HERE, MIRROR).port("keypoints");
    assert_eq!(mirrored[0][18..], [14.0, 4.0, 1.0, 0.0, 0.0, 0.0, 12.0, 2.0, 2.0]);
}

#[test]
fn keypoints_without_flags_are_visible_unless_they_are_at_zero() {
    let folder = one_image("kpt_shape: [3, 2]", "0 0.5 0.5 1 1 0.25 0.5 0 0 -1 -1");
    let expected = [[4.0, 4.0, 2.0], [0.0; 3], [0.0; 3]].concat();
    assert_eq!(Read::of(&folder, HERE).port("keypoints"), [expected]);
}

#[test]
fn an_edge_slightly_outside_is_clipped() {
    let folder =
        one_image("", "0 0.125 0.875 0.375 0.5\n1 0.5 -0.125 1.125 -0.125 1.125 0.5 0.5 0.5");
    assert_eq!(Read::of(&folder, HERE).objects(), ["a.png 0 0 5 5 8", "a.png 1 8 0 16 4"]);
}

#[test]
fn a_bridge_between_parts_does_not_stretch_a_cropped_box() {
    // Two squares that run opposite ways round, at (2, 2) and (10, 4).
    let corners = [[4, 4], [2, 4], [2, 2], [4, 2], [4, 4]].into_iter();
    let corners = corners.chain([[10, 4], [10, 6], [12, 6], [12, 4], [10, 4]]);
    let fractions =
        corners.map(|[x, y]| format!(" {} {}", f64::from(x) / 16.0, f64::from(y) / 8.0));
    let folder = one_image("", &format!("0{}", fractions.collect::<String>()));
    assert_eq!(Read::of(&folder, HERE).objects(), ["a.png 0 2 2 12 6"]);
    let left_half = r#"Crop(input: From("photo"), crop: [8, 8], crop_pos_x: 0)"#;
    assert_eq!(Read::through(&folder, HERE, left_half).objects(), ["a.png 0 2 2 4 4"]);
}

#[test]
fn a_missing_or_empty_label_file_is_background() {
    let folder = data_set(&["images/a.png", "images/b.png", "images/c.v2.jpg"], &[]);
    assert_says(&notes(&folder, HERE), &["no image has a label file", "labels/a.txt"]);
    folder.write("labels/b.txt", "");
    folder.write("labels/c.v2.txt", A_BOX);
    let read = Read::of(&folder, HERE);
    assert_eq!(read.sources(), ["a.png", "b.png", "c.v2.jpg"]);
    assert_eq!(read.objects(), ["c.v2.jpg 1 4 3 12 5"]);
    assert_eq!(notes(&folder, HERE), "");
}

#[test]
fn names_are_a_list_a_map_a_count_or_a_text_file() {
    let names = |file: &str, text: &str| {
        let folder = data_set(&["images/a.png"], &[(file, text), ("labels/a.txt", A_BOX)]);
        let nodes = format!(r#""files": {HERE}, "x": Decode(input: From("files"))"#);
        let batches = run(&folder.graph(&nodes, &["x"]), cpu().annotated());
        let notes = batches[0].annotations("x", 0).unwrap();
        let names = notes.vocabulary.categories.iter().map(|category| category.name.as_str());
        format!("{} of {}", notes.instances[0].class, names.collect::<Vec<_>>().join(","))
    };
    for (settings, expected) in [
        ("nc: 4\nnames: ['a b', no, 7, 1.50]", "1 of a b,no,7,1.50"),
        ("names:\n  7: late # A comment.\n  '1': early", "0 of early,late"),
        ("nc: 3", "1 of 0,1,2"),
        ("", "1 of 0,1"),
    ] {
        assert_eq!(names("data.yaml", &format!("train: images\n{settings}")), expected);
    }
    assert_eq!(names("labels/classes.txt", "cat\r\nhot dog\r\n"), "1 of cat,hot dog");
}

#[test]
fn a_split_is_found_where_the_usual_tools_put_it() {
    let roboflow = "train: ../train/images\nval: ../valid/images\ntest:\nroboflow:\n  version: 2";
    let ultralytics = "path: ../datasets/set\nval: images/val\ndownload: |\n  import os";
    for (images, labels, path, settings) in [
        ("set/images/val", "set/labels/val", "set", ("set/data.yaml", ultralytics)),
        (
            "datasets/set/images/val",
            "datasets/set/labels/val",
            "in/a.yml",
            ("in/a.yml", ultralytics),
        ),
        (
            "datasets/set/images/val",
            "datasets/set/labels/val",
            "v5/data/a.yaml",
            ("v5/data/a.yaml", ultralytics),
        ),
        ("set/valid/images", "set/valid/labels", "set/data.yaml", ("set/data.yaml", roboflow)),
        (
            "set/images/v",
            "set/labels/v",
            "set",
            ("set/dataset.yaml", "path: C:\\set\nvalid: images\\v"),
        ),
        ("set/images/val", "set/labels/val", "set", ("set/images/train/notes.txt", "")),
        ("set/valid/images", "set/valid/labels", "set", ("set/notes.txt", "")),
        ("set/images", "set/images", "set", ("set/notes.txt", "")),
        ("set", "set/labels", "set", ("set/notes.txt", "")),
        ("set", "set", "set", ("set/classes.txt", "cat\ndog")),
    ] {
        let (image, rows) = (format!("{images}/a.png"), format!("{labels}/a.txt"));
        let folder = data_set(&[&image], &[(&rows, A_BOX), settings]);
        let read = Read::of(&folder, &format!(r#"YoloReader(path: {path:?}, split: "val")"#));
        assert_eq!(read.objects(), ["a.png 1 4 3 12 5"], "{image} by {settings:?}");
    }
}

#[test]
fn a_split_may_be_several_folders_and_lists() {
    let images = ["images/x/a.png", "images/x/b.png", "images/x/unlisted.png", "images/y/c.png"];
    let files = [
        ("data.yaml", "train: [images/y, train.txt, lists/more.txt]"),
        ("train.txt", "./images/x/b.png\r\n"),
        ("lists/more.txt", "images\\x\\a.png"),
        ("labels/x/b.txt", A_BOX),
    ];
    let read = Read::of(&data_set(&images, &files), HERE);
    assert_eq!(read.sources(), ["images/x/a.png", "images/x/b.png", "images/y/c.png"]);
    assert_eq!(read.objects(), ["images/x/b.png 1 4 3 12 5"]);
}

#[test]
fn a_bad_row_is_named_by_its_file_and_line() {
    for (row, cause) in [
        ("0 0.5 0.5 0.5", "it has 4 numbers"),
        ("0 0.5 0.5 0.5 0.5 0.9", "it has 6 numbers"),
        ("0,0.5,0.5,0.5,0.5", "is not a number"),
        ("0 0.5 nan 0.5 0.5", "\"nan\" is not a number"),
        ("2 0.5 0.5 0.5 0.5", "the class 2 is not among the data set's 2"),
        ("-1 0.5 0.5 0.5 0.5", "should be a whole number"),
        ("0 0.5 0.5 -0.5 0.5", "negative size"),
        ("0 8 4 2 2", "far outside the image"),
        ("0 0 0 1 0 1 1.5", "it reaches 1.5"),
        ("0 0.5 0.5 1 1 0.5 0.5 3", "visibility is 3"),
    ] {
        let folder = one_image("kpt_shape: [1, 3]", &format!("{A_BOX}\n{row}"));
        assert_says(&refusal(&folder, HERE), &["labels/a.txt: line 3: ", cause]);
    }
}

#[test]
fn bad_settings_are_named() {
    for (settings, cause) in [
        ("train: images\nnames: [cat\n", "line"),
        ("val: images", "it has no `train`"),
        ("train: ''", "it has no `train`"),
        ("train: gone", "there is no folder or .txt list"),
        ("train: images\nnc: 3\nnames: [a, b]", "`nc` is 3, but there are 2 `names`"),
        ("train: images\nkpt_shape: [17, 4]", "then 2 or 3"),
        ("train: images\nkpt_shape: [3, 3]\nflip_idx: [1, 2, 0]", "`flip_idx` should give each"),
    ] {
        let folder = data_set(&["images/a.png"], &[("data.yaml", settings)]);
        assert_says(&refusal(&folder, HERE), &["data.yaml: ", cause]);
    }
    let folder = data_set(&["images/val/a.png"], &[]);
    assert_says(&refusal(&folder, HERE), &["no data.yaml and no folder images/train"]);
    assert_says(&refusal(&folder, r#"YoloReader(path: "gone")"#), &["cannot list", "gone"]);
}

#[test]
fn no_label_file_or_image_is_lost_without_a_word() {
    let yaml = "train: images\nnames: [cat, null]";
    let files = [("data.yaml", yaml), ("labels/a.TXT", A_BOX), ("images/b.avif", "ftypavif")];
    let folder = data_set(&["images/a.png"], &files);
    assert_says(&refusal(&folder, HERE), &["b.avif", "convert it"]);
    std::fs::remove_file(folder.path().join("images/b.avif")).unwrap();
    assert_eq!(Read::of(&folder, HERE).objects(), ["a.png 1 4 3 12 5"]);
    #[cfg(unix)]
    {
        folder.png("images/c.png", SIZE, 0);
        std::os::unix::fs::symlink("gone", folder.path().join("labels/c.txt")).unwrap();
        assert_says(&refusal(&folder, HERE), &["c.txt", "a link to something that is not there"]);
    }
}

#[test]
fn darknet_cvat_and_label_studio_exports_are_read_with_their_names() {
    let cvat = "classes = 2\ntrain = data/train.txt\nnames = data/obj.names\nbackup = backup/";
    let notes = r#"{"categories": [{"id": 1, "name": "dog"}, {"id": 5, "name": "late"}]}"#;
    let subsets = "path: .\nTrain: Train.txt\nnames: {0: cat, 1: dog}";
    let names = "cat\ndog\n";
    for (images, labels, files) in [
        (
            "obj_train_data",
            "obj_train_data",
            &[("obj.data", cvat), ("obj.names", names), ("train.txt", "data/obj_train_data/a.png")]
                [..],
        ),
        (
            "images/Train",
            "labels/Train",
            &[("data.yaml", subsets), ("Train.txt", "data/images/Train/a.png")],
        ),
        ("train", "train", &[("train/_darknet.labels", names), ("valid/_darknet.labels", names)]),
        ("images", "labels", &[("notes.json", notes), ("classes.txt", "dog\nlate")]),
        (
            "Images/train2017",
            "Labels/train2017",
            &[("classes.txt", names), ("Images/val2017/b.png", "")],
        ),
        (
            "datasets/toy/images",
            "datasets/toy/labels",
            &[("data.yaml", "path: toy\ntrain: images\nnames: [cat, dog]")],
        ),
    ] {
        let folder = data_set(&[&format!("{images}/a.png")], files);
        folder.write(&format!("{labels}/a.txt"), A_BOX);
        let read = Read::of(&folder, &HERE.replace(')', r#", classes: ["dog"])"#));
        assert_eq!(read.port("boxes"), [[4.0, 3.0, 12.0, 5.0]], "{images}");
    }
}

#[test]
fn label_files_pair_in_any_case_and_with_the_images_suffix_and_the_rest_are_listed() {
    let rows = ["labels/b.txt", "labels/c.png.txt", "labels/lost.txt", "labels/sub/far.txt"];
    let folder = data_set(
        &["images/B.png", "images/c.png", "images/d.png"],
        &rows.map(|name| (name, A_BOX)),
    );
    folder.write("labels/classes.txt", "cat\ndog");
    assert_eq!(Read::of(&folder, HERE).objects(), ["B.png 1 4 3 12 5", "c.png 1 4 3 12 5"]);
    assert_says(&notes(&folder, HERE), &["no image takes this label file", "lists 1 more"]);
    let found = findings(&graph_through(&folder, HERE, UNCHANGED)).concat();
    assert_says(&found, &["Suspect lost.txt: no image takes", "Suspect far.txt: no image takes"]);

    folder.write("data.yaml", "train: train.txt");
    folder.write("train.txt", "images/d.png\nimages/c.png");
    let found = findings(&graph_through(&folder, HERE, UNCHANGED)).concat();
    assert!(!found.contains("b.txt"), "another split's labels are no orphans: {found}");
}

#[test]
fn labels_in_the_wrong_place_are_refused() {
    for (rows, cause) in [
        ("labels/a.txt", "move it to"),
        ("annotations/train/a.txt", "move it to"),
        ("labels/train/5f3c-a.txt", "name them alike"),
    ] {
        let folder = data_set(&["images/train/a.png"], &[(rows, A_BOX)]);
        assert_says(&refusal(&folder, HERE), &[rows, cause, "labels/train/a.txt"]);
    }
    let folder =
        data_set(&["images/train/a.png", "images/test/a.png"], &[("labels/train/a.txt", A_BOX)]);
    assert_eq!(Read::of(&folder, r#"YoloReader(path: ".", split: "test")"#).objects(), [""; 0]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("gone", folder.path().join("labels/test")).unwrap();
        let message = refusal(&folder, r#"YoloReader(path: ".", split: "test")"#);
        assert_says(&message, &["labels/test", "a link to something that is not there"]);
    }
}

#[test]
fn lists_split_a_set_that_has_no_settings() {
    let lists = [("train.txt", "images/a.png"), ("valid.txt", "images/b.png")];
    let folder = data_set(&["images/a.png", "images/b.png"], &lists);
    assert_eq!(Read::of(&folder, HERE).sources(), ["images/a.png"]);
    assert_eq!(
        Read::of(&folder, r#"YoloReader(path: ".", split: "val")"#).sources(),
        ["images/b.png"]
    );
}

#[test]
fn an_image_whose_objects_were_not_converted_is_no_background() {
    let with = |xml| {
        let labels = [("labels/a.txt", "0 0.5 0.5 0.5 0.5"), ("labels/b.xml", xml)];
        data_set(&["images/a.png", "images/b.png"], &labels)
    };
    let message = refusal(&with("<annotation><object/></annotation>"), HERE);
    assert_says(&message, &["b.xml", "convert it"]);
    assert_eq!(Read::of(&with("<annotation/>"), HERE).objects(), ["a.png 0 4 2 12 6"]);
}
