//! Which files a reader finds, in which order and with which labels.

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_ir::tensor::{DType, Layout};
use pasteup_runtime::run::Pipeline;

fn reader(folder: &Folder, arguments: &str) -> Graph {
    let nodes = format!(r#""files": FileReader({arguments}), "x": Decode(input: From("files"))"#);
    folder.graph(&nodes, &["x", "files.label"])
}

fn listing(folder: &Folder, arguments: &str) -> Vec<String> {
    listing_of(&reader(folder, arguments))
}

const HERE: &str = r#"file_root: ".""#;

#[test]
fn class_folders_count_in_sorted_order_and_empty_ones_keep_their_number() {
    let folder = Folder::of_images(&["dog/b.png", "ant/deep/z.png", "dog/a.png", "loose.png"]);
    folder.write("cat/notes.txt", "no images");
    assert_eq!(listing(&folder, HERE), ["ant/deep/z.png 0 1", "dog/a.png 2 2", "dog/b.png 2 0"]);
    let pipeline = Pipeline::new(&reader(&folder, HERE), cpu()).unwrap();
    assert_says(&pipeline.notes()[0], &["loose.png", "left out"]);
}

#[test]
fn a_flat_folder_is_told_by_content_and_hidden_files_are_passed_over() {
    let folder = Folder::of_images(&[
        "b.JPG",
        "a b é",
        "c.dat",
        ".hidden.png",
        ".git/a.png",
        "__MACOSX/a.png",
    ]);
    folder.write("Thumbs.db", "not an image");
    folder.write("labels/a.txt", "0");
    assert_eq!(listing(&folder, HERE), ["a b é 0 1", "b.JPG 0 0", "c.dat 0 2"]);
}

#[test]
fn a_list_keeps_its_order_and_its_paths_start_at_the_root_or_beside_it() {
    let folder = Folder::of_images(&["set/a.png", "set/b 2.png", "a.png"]);
    folder.write("set/list.txt", "\u{feff}b 2.png\t7\r\n\r\n  a.png  -1\r\n");
    folder.write("plain.txt", "b 2.png\ra.png");
    assert_eq!(listing(&folder, r#"file_list: "set/list.txt""#), ["b 2.png 7 1", "a.png -1 0"]);
    assert_eq!(
        listing(&folder, r#"file_list: "plain.txt", file_root: "set""#),
        ["b 2.png 0 1", "a.png 0 0"]
    );
}

#[test]
fn named_files_keep_their_order_and_are_labelled_by_their_place() {
    let folder = Folder::of_images(&["set/a.png", "set/b.png"]);
    let in_set = r#"file_root: "set", files: ["b.png", "a.png", "b.png"]"#;
    assert_eq!(listing(&folder, in_set), ["b.png 0 1", "a.png 1 0", "b.png 2 1"]);
    assert_eq!(listing(&folder, r#"files: "set/b.png", labels: 7"#), ["set/b.png 7 1"]);
    for (arguments, cause) in [
        (r#"files: ["a", "b"], labels: [1]"#, "1 labels for 2 `files`"),
        (r#"file_root: "set", labels: [1]"#, "1 labels for 0 `files`"),
        (r#"files: "a", file_list: "b""#, "can't go with `file_list`"),
        ("files: []", "the list is empty"),
        ("files: [1]", "in quotes"),
        ("", "needs one of the arguments"),
    ] {
        assert_says(&failure(&reader(&folder, arguments), cpu()), &["node \"files\"", cause]);
    }
}

#[test]
fn filters_pick_files_and_classes_by_name() {
    let folder = Folder::of_images(&["a/1.png", "a/2.JPG", "b/3.jpg", "c/4.txt", "c/5.jpg"]);
    let filtered = |filters: &str| listing(&folder, &format!("{HERE}, {filters}"));
    assert_eq!(
        filtered(r#"file_filters: ["[23].jpg", "*.txt"]"#),
        ["a/2.JPG 0 1", "b/3.jpg 1 2", "c/4.txt 2 3"]
    );
    assert_eq!(filtered(r#"file_filters: "*.JPG", case_sensitive_filter: true"#), ["a/2.JPG 0 1"]);
    assert_eq!(filtered(r#"dir_filters: ["b", "C"]"#), ["b/3.jpg 0 2", "c/5.jpg 1 4"]);
    for (filters, cause) in [("*.gif", "passes `file_filters`"), ("[a", "is not a pattern")] {
        let graph = reader(&folder, &format!("{HERE}, file_filters: {filters:?}"));
        assert_says(&failure(&graph, cpu()), &[cause]);
    }
}

#[test]
fn a_bad_list_is_named_with_its_line() {
    let folder = Folder::of_images(&["a.png", "inner/b.png"]);
    for (list, causes) in [
        (&b"a.png 1\n\na.png"[..], ["list.txt: line 3", "some lines end in a label"]),
        (b"a.png 0.5", ["list.txt: line 1", "not a whole number"]),
        (b"a.png 3000000000", ["list.txt: line 1", "fits I32"]),
        (b"\n \n", ["list.txt", "the list is empty"]),
        (b"\xe9.png 1", ["list.txt", "not UTF-8"]),
        (b"gone.png 1", ["cannot read", "gone.png"]),
        (b"a.png,1", ["a.png,1", "list.txt, which should be a path, a space and a whole number"]),
        (b"inner 1", ["inner", "not a file"]),
    ] {
        folder.write("list.txt", list);
        assert_says(&failure(&reader(&folder, r#"file_list: "list.txt""#), cpu()), &causes);
    }
}

#[test]
fn a_folder_without_images_or_a_broken_image_is_named() {
    let folder = Folder::new();
    folder.write("empty/class/notes.txt", "");
    folder.write("broken/zero.jpg", "");
    for (root, causes) in [
        ("empty", ["node \"files\"", "empty has no images"]),
        ("gone", ["cannot list the folder", "gone"]),
        ("broken/zero.jpg", ["cannot list the folder", "zero.jpg"]),
        ("broken", ["node \"x\"", "zero.jpg"]),
        ("builtin:scene", ["builtin:scene", "is builtin:scenes"]),
    ] {
        assert_says(&failure(&reader(&folder, &format!("file_root: {root:?}")), cpu()), &causes);
    }
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_never_round_a_loop() {
    let folder = Folder::of_images(&["set/a/1.png", "set/b/2.png", "elsewhere/3.png"]);
    let links = [
        ("..", "set/a/up"),
        ("../b", "set/a/to-b"),
        ("../a", "set/b/to-a"),
        ("self", "set/self"),
        ("../elsewhere", "set/c"),
    ];
    for (target, link) in links {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let expected =
        ["a/1.png 0 0", "a/to-b/2.png 0 1", "b/2.png 1 1", "b/to-a/1.png 1 0", "c/3.png 2 2"];
    assert_eq!(listing(&folder, r#"file_root: "set""#), expected);
}

#[test]
fn the_first_bad_file_is_named_even_where_a_paste_needs_it() {
    let folder = Folder::new();
    folder.png("0.png", [2, 2], 0);
    folder.write("1.png", "broken");
    let nodes = r#""files": FileReader(file_root: "."), "x": Decode(input: From("files")),
        "y": MultiPaste(input: From("x"), in_ids: [1], shapes: [8, 8], output_size: 8, out_of_bounds: Error)"#;
    assert_says(&failure(&folder.graph(nodes, &["y"]), cpu()), &["node \"x\"", "1.png"]);
}

#[test]
fn arrays_keep_their_type_and_their_axes_give_their_layout() {
    let folder = Folder::new();
    let image = TestImage::noise(&mut TestRng::new(0), DType::I16, Layout::Hwc, [3, 4, 2]);
    folder.npy("set/a.npy", &image.tensor());
    folder.npy("set/b/c.npy", &numbers(&[1, 2], [1.0, 2.0]));
    folder.npy("set/d.npy", &numbers(&[2], [3.0, 4.0]));
    folder.write("set/notes.txt", "");
    let read = |arguments: &str| folder.graph(&format!(r#""x": NumpyReader({arguments})"#), &["x"]);
    let arrays = samples(&run(&read(r#"file_root: "set""#), cpu()), "x");
    assert_eq!(arrays.iter().map(|array| array.layout()).collect::<Vec<_>>(), ["HWC", "HW", ""]);
    TestImage::of(&arrays[0]).assert_is(&image, "a.npy");

    let planar = read(r#"file_root: "set", layout: "CHW""#);
    let first = samples(&run(&planar, cpu().batch_size(1).batches(1)), "x");
    assert_eq!(TestImage::of(&first[0]).size, [4, 2, 3]);
    assert_says(&failure(&planar, cpu()), &["c.npy", "it has 2 axes"]);
    folder.write("list.txt", "set/d.npy");
    for named in [
        r#"files: "set/d.npy""#,
        r#"file_list: "list.txt""#,
        r#"file_root: "set", file_filter: "d.*""#,
    ] {
        assert_eq!(firsts(&run(&read(named), cpu()), "x"), [3.0]);
    }
    folder.write("none/notes.txt", "");
    assert_says(&failure(&read(r#"file_root: "none""#), cpu()), &["has no .npy files"]);
}
