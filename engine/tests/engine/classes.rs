//! One class numbering for a data set, whichever of its splits is read.

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_runtime::run::{OnError, Pipeline};

fn reader(folder: &Folder, arguments: &str) -> Graph {
    let nodes = format!(
        r#""files": FileReader({arguments}), "x": Decode(input: From("files")),
        "t": Targets(input: From("x"))"#
    );
    folder.graph(&nodes, &["files.label", "t.class_weights"])
}

/// Each sample's label, and the number of classes.
#[track_caller]
fn labels(folder: &Folder, arguments: &str) -> (Vec<f64>, usize) {
    let batches = run(&reader(folder, arguments), cpu());
    (firsts(&batches, "files.label"), samples(&batches, "t.class_weights")[0].shape()[0])
}

fn with_classes(splits: &[(&str, &str)]) -> Folder {
    let files = splits.iter().flat_map(|(split, classes)| {
        classes.split(' ').map(move |class| format!("{split}/{class}/1.png"))
    });
    Folder::of_images(&files.collect::<Vec<_>>())
}

#[test]
fn a_split_is_numbered_like_the_training_split_beside_it() {
    for (train, val) in [
        ("train", "val"),
        ("Training", "PublicTest"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("train/train", "val"),
        ("train", "val/val"),
        ("train/images", "valid/images"),
        ("images/train2017", "images/val2017"),
        ("fold1", "fold2"),
        ("Fold_1", "holdout"),
        ("fold_a", "fold_b"),
        ("train", "field_photos"),
        ("train", "test_hard"),
        ("train", "train_small"),
        ("train_hard", "test"),
        ("fold1", "field"),
        ("fold1/train", "fold1/field"),
        ("train/images", "ood/images"),
    ] {
        let folder = with_classes(&[(train, "a b c d"), (val, "a c"), ("images/train2014", "c")]);
        folder.write("train.zip", "");
        assert_eq!(labels(&folder, &format!("file_root: {val:?}")), (vec![0.0, 2.0], 4), "{val}");
    }
}

#[test]
fn classes_that_training_lacks_follow_its_own_alike_in_all_splits() {
    let folder = with_classes(&[("train", "b d"), ("val", "c d"), ("test", "a b c")]);
    assert_eq!(labels(&folder, r#"file_root: "train""#), (vec![0.0, 1.0], 2));
    assert_eq!(labels(&folder, r#"file_root: "val""#), (vec![2.0, 1.0], 3));
    assert_eq!(labels(&folder, r#"file_root: "test""#), (vec![3.0, 0.0, 2.0], 4));
    let pipeline = Pipeline::new(&reader(&folder, r#"file_root: "val""#), cpu()).unwrap();
    assert_says(&pipeline.notes().join("\n"), &["train lacks 1", "\"c\""]);
}

#[test]
fn a_folder_with_other_classes_is_no_split_of_the_training_folder_beside_it() {
    let folder = with_classes(&[("train", "a b c"), ("flowers", "c x y")]);
    assert_eq!(labels(&folder, r#"file_root: "flowers""#), (vec![0.0, 1.0, 2.0], 3));
}

#[test]
fn splits_of_any_name_give_their_new_classes_numbers_of_their_own() {
    let folder = with_classes(&[
        ("train", "a b c"),
        ("val", "a b d"),
        ("site1", "b c e"),
        ("site2", "b c e f a"),
        ("train_small", "b c"),
        ("val_small", "c"),
        ("flowers", "x y z"),
    ]);
    assert_eq!(labels(&folder, r#"file_root: "site1""#), (vec![1.0, 2.0, 4.0], 5));
    assert_eq!(labels(&folder, r#"file_root: "site2""#), (vec![0.0, 1.0, 2.0, 4.0, 5.0], 6));
    assert_eq!(labels(&folder, r#"file_root: "val_small""#), (vec![2.0], 3));
    let pipeline = Pipeline::new(&reader(&folder, r#"file_root: "site1""#), cpu()).unwrap();
    assert_says(&pipeline.notes().join("\n"), &["train has many of these classes"]);
}

#[test]
fn an_open_set_split_keeps_the_numbers_of_the_training_classes() {
    let folder = with_classes(&[("train", "cat dog"), ("test_ood", "ant bee cat dog elk")]);
    assert_eq!(labels(&folder, r#"file_root: "test_ood""#), (vec![2.0, 3.0, 0.0, 1.0, 4.0], 5));
}

#[test]
fn an_archive_of_any_name_is_numbered_like_the_training_shards() {
    let folder = Folder::of_images(&["1.png"]);
    for (shard, class) in [("train-0.tar", "a"), ("train-1.tar", "b"), ("ood-0.tar", "b")] {
        folder.write("1.cls", class);
        folder.tar(shard, "ustar", &["1.png", "1.cls"]);
    }
    let graph = folder.graph(r#""r": WebDatasetReader(paths: "ood-0.tar")"#, &["r.label"]);
    assert_eq!(firsts(&run(&graph, cpu()), "r.label"), [1.0]);
}

#[test]
fn a_class_is_the_same_in_another_case_or_spelling_of_its_accents() {
    let folder = with_classes(&[("train", "ant caf\u{e9} dog"), ("val", "Dog cafe\u{301}")]);
    assert_eq!(labels(&folder, r#"file_root: "val""#), (vec![2.0, 1.0], 3));
}

#[test]
fn a_flat_training_split_has_no_classes_to_follow() {
    let folder = Folder::of_images(&["train/1.png", "val/cat/1.png", "val/dog/1.png"]);
    folder.write("train/notes/a.txt", "");
    assert_eq!(labels(&folder, r#"file_root: "val""#), (vec![0.0, 1.0], 2));
}

#[test]
fn a_list_has_as_many_classes_as_the_training_list() {
    let folder = Folder::of_images(&["a.png"]);
    folder.write("train.txt", "a.png 4");
    folder.write("val.txt", "a.png 1");
    assert_eq!(labels(&folder, r#"file_list: "val.txt""#), (vec![1.0], 5));
    folder.write("train.txt", "a.png 4\nnot a list");
    assert_eq!(labels(&folder, r#"file_list: "val.txt""#), (vec![1.0], 2));
}

#[test]
fn a_folder_of_splits_is_refused_but_a_class_may_be_called_train() {
    let folder = with_classes(&[
        ("both/train", "a b"),
        ("both/valid", "a b"),
        ("lone/Training", "a b"),
        ("odd/train", "a b"),
        ("odd/field", "b"),
        ("vehicles", "bus train"),
    ]);
    for (root, training) in [("both", "train"), ("lone", "Training"), ("odd", "train")] {
        let message = failure(&reader(&folder, &format!("file_root: {root:?}")), cpu());
        assert_says(&message, &["splits, not its classes", training, "`classes`"]);
    }
    assert_eq!(labels(&folder, r#"file_root: "vehicles""#), (vec![0.0, 1.0], 2));
    let listed = r#"file_root: "both", classes: ["valid", "train"]"#;
    assert_eq!(labels(&folder, listed), (vec![1.0, 1.0, 0.0, 0.0], 2));
}

#[test]
fn the_user_may_list_the_classes() {
    let folder = with_classes(&[("set", "cat dog")]);
    folder.write("set/empty/notes.txt", "");
    folder.write("names.txt", "\u{feff}dog\r\nred fox \r\ncat\r\n\r\n");
    folder.write("names.json", r#"["cat", "dog"]"#);
    folder.write("list.txt", "set/cat/1.png 2");
    for listed in [r#"classes: ["dog", "fox", "cat"]"#, r#"classes_file: "names.txt""#] {
        assert_eq!(labels(&folder, &format!(r#"file_root: "set", {listed}"#)), (vec![2.0, 0.0], 3));
        assert_eq!(labels(&folder, &format!(r#"file_list: "list.txt", {listed}"#)), (vec![2.0], 3));
    }
    for (arguments, cause) in [
        (r#"file_root: "set", classes: "cat""#, "dog/1.png has the class \"dog\", which is not in"),
        (r#"file_root: "set", classes: ["cat", "dog", "cat"]"#, "\"cat\" twice"),
        (r#"file_root: "set", classes: []"#, "the list is empty"),
        (r#"file_root: "set", classes: "a", classes_file: "b""#, "can't go with `classes`"),
        (r#"file_root: "set", classes_file: "names.json""#, "looks like JSON"),
        (r#"file_list: "list.txt", classes: ["a", "b"]"#, "the label 2, but `classes` names 2"),
    ] {
        assert_says(&failure(&reader(&folder, arguments), cpu()), &[cause]);
    }
}

#[cfg(unix)]
#[test]
fn a_broken_link_in_place_of_a_class_is_refused_and_keeps_its_number() {
    let folder = with_classes(&[("train", "001.ant 003.cat"), ("val", "003.cat")]);
    for link in ["train/002.bee", "train/README.md"] {
        std::os::unix::fs::symlink("unmounted", folder.path().join(link)).unwrap();
    }
    let training = reader(&folder, r#"file_root: "train""#);
    assert_says(&failure(&training, cpu()), &["002.bee", "link to something that is not there"]);
    assert_eq!(firsts(&run(&training, cpu().on_error(OnError::Skip)), "files.label"), [0.0, 2.0]);
    assert_eq!(labels(&folder, r#"file_root: "val""#), (vec![2.0], 3));
}

#[test]
fn many_images_beside_class_folders_are_not_left_out_unasked() {
    let folder = Folder::of_images(&["a.png", "b.png", "thumbnails/a.png"]);
    assert_says(
        &failure(&reader(&folder, r#"file_root: ".""#), cpu()),
        &["2 images", "dir_filters"],
    );
    assert_eq!(labels(&folder, r#"file_root: ".", dir_filters: """#).0.len(), 2);
    assert_eq!(labels(&folder, r#"file_root: ".", dir_filters: "*""#).0.len(), 1);
}

#[test]
fn a_label_that_has_no_place_among_the_weights_is_refused() {
    let folder = Folder::of_images(&["a.png"]);
    for label in ["2000000", "-1"] {
        let graph = reader(&folder, &format!(r#"files: ["a.png", "a.png"], labels: [0, {label}]"#));
        assert_says(&failure(&graph, cpu()), &["`class_weights`", &format!("the label {label}")]);
    }
}

#[test]
fn a_pipeline_gives_the_names_of_its_classes() {
    let folder = with_classes(&[("train", "cat dog"), ("val", "ant")]);
    let pipeline = Pipeline::new(&reader(&folder, r#"file_root: "val""#), cpu()).unwrap();
    assert_eq!(pipeline.classes(), ["cat", "dog", "ant"]);
}

#[test]
fn an_earlier_runs_results_are_no_class() {
    let folder = Folder::of_images(&["cat/1.png", "dump/images/0.png", "fox/1.png"]);
    folder.write("dump/.pasteup-run.json", "{}");
    let graph = |more: &str| {
        folder.graph(&format!(r#""r": FileReader(file_root: ".", {more})"#), &["r.label"])
    };
    assert_says(&failure(&graph(""), cpu()), &["dump holds the results of a run", "`dir_filters`"]);
    assert_eq!(firsts(&run(&graph(r#"dir_filters: "*""#), cpu()), "r.label"), [0.0, 1.0, 2.0]);
}
