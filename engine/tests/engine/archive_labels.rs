//! The labels in WebDataset's archives, and data files that change during a run.

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_runtime::run::Pipeline;

/// Writes an archive with an image for each text, which is its member with this extension.
fn archive(folder: &Folder, name: &str, extension: &str, texts: &[&str]) {
    let mut files = Vec::new();
    for (n, text) in texts.iter().enumerate() {
        files.extend([format!("{n}.png"), format!("{n}.{extension}")]);
        folder.png(&files[2 * n], [1, 1], n as u8);
        folder.write(&files[2 * n + 1], text);
    }
    folder.tar(name, "ustar", &files);
}

fn giving(folder: &Folder, arguments: &str, output: &str) -> Graph {
    let nodes = format!(
        r#""files": WebDatasetReader({arguments}), "x": Decode(input: From("files")),
        "t": Targets(input: From("x"))"#
    );
    folder.graph(&nodes, &[output])
}

fn reader(folder: &Folder, arguments: &str) -> Graph {
    giving(folder, arguments, "files.label")
}

#[track_caller]
fn labels(folder: &Folder, arguments: &str) -> Vec<f64> {
    firsts(&run(&reader(folder, arguments), cpu()), "files.label")
}

#[test]
fn a_label_is_any_member_or_a_field_of_its_json() {
    let folder = Folder::new();
    archive(&folder, "cls.tar", "output.cls", &["3", "7\r\n"]);
    let documents = [
        r#"{"class": 3, "about": {"kinds": ["tabby cat"]}, "a.b": "5"}"#,
        "\u{feff}{\"class\": 7.0, \"about\": {\"kinds\": [\"ant\"]}, \"a.b\": true}",
    ];
    archive(&folder, "json.tar", "json", &documents);
    for (arguments, expected) in [
        (r#"paths: "cls.tar", label: "output.cls""#, [3.0, 7.0]),
        (r#"paths: "json.tar", label: "json.class""#, [3.0, 7.0]),
        (r#"paths: "json.tar", label: "json.a.b""#, [5.0, 1.0]),
        (r#"paths: "json.tar", label: "json.about.kinds.0""#, [1.0, 0.0]),
        (
            r#"paths: "json.tar", label: "json.about.kinds.0", classes: ["tabby cat", "b", "ant"]"#,
            [0.0, 2.0],
        ),
    ] {
        assert_eq!(labels(&folder, arguments), expected, "{arguments}");
    }
    for (label, causes) in [
        ("json.klass", ["json.tar/0.json", "no field \"klass\"", "\"class\""]),
        ("json.about", ["json.tar/0.json", "is not one class", "`label`"]),
        ("json", ["json.tar/0.json", "is not one class", "json.class"]),
        ("txt", ["*.txt", "check `label`", "[\"json\"]"]),
    ] {
        let graph = reader(&folder, &format!(r#"paths: "json.tar", label: {label:?}"#));
        assert_says(&failure(&graph, cpu()), &causes);
    }
}

#[test]
fn labels_that_were_not_asked_for_stop_only_a_graph_that_takes_classes() {
    let folder = Folder::new();
    archive(&folder, "a.tar", "json", &[r#"{"label": 3}"#]);
    for (arguments, output) in
        [("", "files.label"), ("", "t.class_weights"), ("balance_classes: true", "x")]
    {
        let graph = giving(&folder, &format!(r#"paths: "a.tar", {arguments}"#), output);
        assert_says(&failure(&graph, cpu()), &["a.tar", "[\"json\"]", "set `label`"]);
    }
    assert_eq!(firsts(&run(&giving(&folder, r#"paths: "a.tar""#, "x"), cpu()), "x"), [0.0]);
}

#[test]
fn a_name_among_numbers_is_a_mistake_unless_it_is_listed() {
    let folder = Folder::new();
    archive(&folder, "a.tar", "cls", &["7", "B"]);
    assert_says(
        &failure(&reader(&folder, r#"paths: "a.tar""#), cpu()),
        &["a.tar/1.cls", "\"B\"", "`classes`"],
    );
    assert_eq!(labels(&folder, r#"paths: "a.tar", classes: ["A", "B", "7"]"#), [2.0, 1.0]);
}

#[test]
fn names_are_numbered_over_all_shards_of_the_training_split() {
    for [first, second, val] in [
        ["pets-train-00.tar", "pets-train-01.tar", "pets-val-00.tar"],
        ["train/00.tar", "train/01.tar", "val/00.tar"],
    ] {
        let folder = Folder::new();
        archive(&folder, first, "cls", &["dog"]);
        archive(&folder, second, "cls", &["cat", "fox"]);
        archive(&folder, val, "cls", &["fox", "ant"]);
        archive(&folder, "cars-train-00.tar", "cls", &["bus"]);
        assert_eq!(labels(&folder, &format!(r#"paths: "{first}::{second}""#)), [1.0, 0.0, 2.0]);
        assert_eq!(labels(&folder, &format!("paths: {first:?}")), [1.0]);
        assert_eq!(labels(&folder, &format!("paths: {val:?}")), [2.0, 3.0]);
    }
}

#[test]
fn paths_in_one_text_all_move_with_their_graph() {
    let folder = Folder::new();
    archive(&folder, "a.tar", "cls", &["1"]);
    archive(&folder, "b.tar", "cls", &["2"]);
    folder.write("graphs/notes.txt", "");
    let mut graph = reader(&folder, r#"paths: "a.tar::b.tar""#);
    pasteup_compiler::paths::rebase(&mut graph, &folder.path().join("graphs"));
    assert_eq!(firsts(&run(&graph, cpu()), "files.label"), [1.0, 2.0]);
}

#[test]
fn a_file_that_gave_labels_may_not_change_during_the_run() {
    let folder = Folder::new();
    archive(&folder, "a.tar", "cls", &["1", "2"]);
    archive(&folder, "b.tar", "cls", &["2", "1"]);
    folder.write("a.txt", "0.png 1");
    folder.write("b.txt", "0.png 20");
    let old = std::fs::File::options().write(true).open(folder.path().join("a.tar")).unwrap();
    old.set_modified(std::time::UNIX_EPOCH).unwrap();
    for (reader, suffix) in [
        (r#"WebDatasetReader(paths: "a.tar")"#, "tar"),
        (r#"FileReader(file_list: "a.txt")"#, "txt"),
    ] {
        let graph = folder.graph(&format!(r#""files": {reader}"#), &["files.label"]);
        let mut pipeline = Pipeline::new(&graph, cpu().epochs(100)).unwrap();
        pipeline.next().unwrap().unwrap();
        let [own, other] = ["a", "b"].map(|name| folder.path().join(name).with_extension(suffix));
        std::fs::rename(other, own).unwrap();
        let message = pipeline.find_map(Result::err).unwrap().to_string();
        assert_says(&message, &[&format!("a.{suffix} has changed"), "start again"]);
    }
}

#[test]
fn class_folders_in_an_archive_do_not_all_become_class_0() {
    let folder = Folder::of_images(&["cat/1.png", "cat/2.png", "dog/1.png"]);
    folder.tar("pets.tar", "ustar", &["cat/1.png", "dog/1.png"]);
    folder.tar("cats.tar", "ustar", &["cat/1.png", "cat/2.png"]);
    let message = failure(&reader(&folder, r#"paths: "pets.tar""#), cpu());
    assert_says(&message, &["pets.tar", "\"cat\" and \"dog\"", "FileReader"]);
    assert_eq!(samples(&run(&giving(&folder, r#"paths: "pets.tar""#, "x"), cpu()), "x").len(), 2);
    assert_eq!(labels(&folder, r#"paths: "cats.tar""#), [0.0, 0.0]);
}

#[test]
fn numbered_classes_are_as_many_as_in_training_or_have_no_soft_label() {
    let folder = Folder::new();
    archive(&folder, "train-0.tar", "cls", &["0", "4"]);
    archive(&folder, "val-0.tar", "cls", &["1"]);
    let (val, soft) = (r#"paths: "val-0.tar""#, "t.class_weights");
    assert_eq!(samples(&run(&giving(&folder, val, soft), cpu()), soft)[0].shape(), [5]);

    let training = std::fs::File::options().write(true).open(folder.path().join("train-0.tar"));
    training.unwrap().set_len((1 << 30) + 512).unwrap();
    let message = failure(&giving(&folder, val, soft), cpu());
    assert_says(&message, &["val-0.tar", "train-0.tar", "`classes_file`"]);
    assert_eq!(labels(&folder, val), [1.0]);
    archive(&folder, "train-1.tar", "cls", &["2"]);
    let part = giving(&folder, r#"paths: "train-1.tar""#, soft);
    assert_eq!(samples(&run(&part, cpu()), soft)[0].shape(), [3]);
}

#[cfg(unix)]
#[test]
fn a_link_in_an_archive_stands_for_its_file() {
    let folder = Folder::new();
    folder.png("set/b.png", [2, 2], 7);
    folder.write("set/b.cls", "3");
    let path = |name: &str| folder.path().join("set").join(name);
    for (suffix, target) in [("png", "../set/b.png"), ("cls", "./c.cls")] {
        std::fs::hard_link(path(&format!("b.{suffix}")), path(&format!("c.{suffix}"))).unwrap();
        std::os::unix::fs::symlink(target, path(&format!("a.{suffix}"))).unwrap();
    }
    let files =
        ["a.png", "a.cls", "b.png", "b.cls", "c.png", "c.cls"].map(|own| format!("./set/{own}"));
    folder.tar("links.tar", "gnu", &files);
    assert_eq!(labels(&folder, r#"paths: "links.tar""#), [3.0; 3]);
    assert_eq!(firsts(&run(&giving(&folder, r#"paths: "links.tar""#, "x"), cpu()), "x"), [7.0; 3]);
    folder.tar("broken.tar", "gnu", &["set/a.png", "set/c.png"]);
    let message = failure(&reader(&folder, r#"paths: "broken.tar""#), cpu());
    assert_says(&message, &["a.png", "--dereference"]);
}
