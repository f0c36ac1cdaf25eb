//! What `pasteup run` writes.

use crate::project::{GRAPH, PHOTOS, Project, photo};
use serde_json::json;
use std::fs;

#[test]
fn each_sample_gets_a_file_for_each_output_and_a_line() {
    let project = Project::new();
    let outcome = project.run("--out out").prints(&["5 samples in 3 batches", "cpu"]);
    assert_eq!(outcome.stderr, "", "a pipe gets no progress bar");
    for (n, label) in [0, 0, 1, 1, 1].into_iter().enumerate() {
        let output = |name: &str| project.npy(&format!("out/{name}/00000{n}.npy"));
        assert_eq!(output("photos").shape(), [20, 24 + n, 3]);
        assert_eq!(output("photos").to_vec::<u8>().unwrap(), photo(n).into_raw());
        assert_eq!(output("crops").shape(), [6, 8, 3]);
        assert_eq!(output("labels").to_vec::<i32>().unwrap(), [label]);
    }
    assert_eq!(project.files("out").len(), 3 * 5 + 1);
    let index = fs::read_to_string(project.path("out/samples.jsonl")).unwrap();
    let third = r#"{"n": 2, "epoch": 0, "batch": 1, "source": "dog/2.png"}"#;
    assert_eq!(index.lines().nth(2), Some(third));
    assert_eq!(project.column("out", "source"), json!(PHOTOS));
}

#[test]
fn without_a_folder_nothing_is_written() {
    let project = Project::new();
    let before = project.files(".");
    project.run("").prints(&["5 samples", "nothing written"]);
    assert!(project.files(".") == before);
}

#[test]
fn samples_are_numbered_across_epochs() {
    let project = Project::new();
    project.run("--out epochs --epochs 2").succeeds();
    assert_eq!(project.column("epochs", "n"), json!([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]));
    project.run("--out batches --batches 3 --batch-size 3").succeeds();
    assert_eq!(project.column("batches", "epoch"), json!([0, 0, 0, 0, 0, 1, 1, 1]));
    assert_eq!(project.column("batches", "batch"), json!([0, 0, 0, 1, 1, 0, 0, 0]));
}

#[test]
fn the_last_batch_can_be_dropped_or_padded() {
    let project = Project::new();
    project.run("--out drop --last-batch drop").succeeds();
    assert_eq!(project.column("drop", "source"), json!(PHOTOS[..4]));
    project.run("--out pad --last-batch pad").prints(&["6 samples (1 of them padding)"]);
    assert_eq!(project.column("pad", "padding"), json!([null, null, null, null, null, true]));
    assert!(project.path("pad/crops/000005.npy").exists());
}

#[test]
fn shards_share_out_the_samples_of_the_whole_run() {
    let project = Project::new();
    for (out, shard) in [("whole", "0/1"), ("0", "0/2"), ("1", "1/2")] {
        project.run(&format!("--set shuffle=true --out {out} --shard {shard}")).succeeds();
    }
    let crop = |out: &str, n: usize| project.files(out).remove(&format!("crops/{n:06}.npy"));
    for n in 0..PHOTOS.len() {
        let shard = (n % 2).to_string();
        assert_eq!(project.column(&shard, "source")[n / 2], project.column("whole", "source")[n]);
        assert_eq!(crop(&shard, n / 2).unwrap(), crop("whole", n).unwrap());
    }
    assert_eq!(project.column("0", "padding"), json!([null, null, null]));
    assert_eq!(project.column("1", "padding"), json!([null, null, true]));
}

#[test]
fn results_depend_on_the_seed_but_not_on_threads_or_fusion() {
    let project = Project::new();
    let results = |flags: &str| {
        let call = "run example:imagenet --backend cpu --batch-size 4 --batches 3 --out out";
        project.call(&format!("{call} --overwrite {flags}")).succeeds();
        project.files("out")
    };
    let single = results("--threads 1");
    assert_eq!(single.len(), 2 * 12 + 1);
    assert!(single == results("--threads 3"));
    assert!(single == results("--no-fuse"));
    assert!(single != results("--seed 99"));
}

#[test]
fn png_holds_the_images_and_leaves_padding_out() {
    let project = Project::new();
    project.run("--out out --format png --last-batch pad --epochs 2").succeeds();
    for n in 0..10 {
        let written = image::open(project.path(&format!("out/photos/00000{n}.png"))).unwrap();
        assert_eq!(written.into_rgb8(), photo(n % 5));
    }
    assert_eq!(project.npy("out/labels/000009.npy").to_vec::<i32>().unwrap(), [1]);
    assert_eq!(project.files("out").len(), 3 * 10 + 1);
    assert_eq!(project.column("out", "source"), json!([PHOTOS, PHOTOS].concat()));
}

#[test]
fn a_setting_is_a_plain_string_or_a_value_as_the_graph_needs() {
    // Undeclared, so that only its use says that `data` is a path.
    let project = Project::edited(r#""data": "photos", "#, "");
    fs::rename(project.path("photos"), project.path("2024")).unwrap();
    project.run("--out out --set data=2024 --set size=[3,Integer(5,5)]").succeeds();
    assert_eq!(project.npy("out/crops/000000.npy").shape(), [3, 5, 3]);
}

#[test]
fn paths_start_at_the_graph_unless_they_are_set() {
    let project = Project::new();
    project.write("graphs/inner.ron", GRAPH);
    project.call("run graphs/inner.ron --backend cpu").fails(1, &["graphs", "photos"]);
    project.call("run graphs/inner.ron --backend cpu --set data=photos").prints(&["5 samples"]);
}

#[test]
fn a_path_in_a_list_is_set_with_or_without_quotes() {
    let project = Project::new();
    let nodes = r#""files": WebDatasetReader(paths: [Var("first"), "b.tar"])"#;
    project.write(
        "graph.ron",
        format!(r#"(version: 1, nodes: {{{nodes}}}, outputs: {{"x": "files.label"}})"#),
    );
    project.write("a.tar", "");
    project.write("b.tar", "");
    for spelling in ["./a.tar", r#""./a.tar""#] {
        project.run(&format!("--set first={spelling}")).fails(1, &["a.tar: it is empty"]);
    }
}

#[test]
fn a_trace_has_each_phase_of_each_batch_and_replaces_no_file() {
    let project = Project::new();
    project.run("--batches 2 --trace trace.json").succeeds();
    let events: Vec<serde_json::Value> =
        serde_json::from_slice(&std::fs::read(project.path("trace.json")).unwrap()).unwrap();
    for phase in ["batch", "read", "plan", "execute"] {
        let [begun, ended] = ["B", "E"].map(|edge| {
            events.iter().filter(|event| event["name"] == phase && event["ph"] == edge).count()
        });
        assert!(begun >= 2 && begun == ended, "{phase}: {begun} and {ended}");
    }
    project.run("--batches 2 --trace trace.json").fails(2, &["trace.json", "name a new file"]);
}

#[test]
fn a_graph_inside_a_split_of_any_name_follows_the_training_split() {
    let project = Project::new();
    for file in ["train/a/1.png", "train/b/1.png", "field/b/1.png"] {
        project.write(file, "");
    }
    let nodes = r#"{"files": FileReader(file_root: ".")}"#;
    project.write(
        "field/g.ron",
        format!(r#"(version: 1, nodes: {nodes}, outputs: {{"y": "files.label"}})"#),
    );
    let mut run = project.command("run g.ron --backend cpu");
    let said = run.current_dir(project.path("field")).output().unwrap().stderr;
    assert!(String::from_utf8(said).unwrap().contains("train has many of these classes"));
}
