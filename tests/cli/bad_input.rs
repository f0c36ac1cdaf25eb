//! A mistake gets a message that names its place and the way out, and the right exit status.

use crate::project::{GRAPH, PHOTOS, Project};
use serde_json::json;
use std::fs;

#[track_caller]
fn assert_refused(from: &str, to: &str, message: &[&str]) {
    let project = Project::edited(from, to);
    for command in ["check graph.ron", "explain graph.ron", "run graph.ron --out out"] {
        project.call(command).fails(2, message);
    }
    assert!(!project.path("out").exists());
}

#[cfg(unix)]
#[test]
fn a_line_break_in_a_name_starts_no_remark() {
    let project = Project::new();
    project.write("photos/cat/a\nskipped: b.png", "");
    let said = project.run("").fails(1, &["the file is empty"]).stderr;
    assert!(said.lines().skip(1).all(|line| line.starts_with("  ")), "{said}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_lack_of_memory_or_disk_leaves_no_file() {
    let project = Project::new();
    let limited = |limit: &str, call: &str| {
        let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" {call}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_pasteup")]).current_dir(project.path(""));
        crate::project::Outcome::of(&mut shell)
    };
    let before = project.all_files(".");
    limited(
        "-v 2000000",
        "run graph.ron --backend cpu --threads 1 --set size=[26000,26000] --out o",
    )
    .fails(1, &["out of memory"]);
    limited("-f 2", "layout example:collage --node collage --out big.svg")
        .fails(1, &["cannot write big.svg"]);
    assert!(project.all_files(".") == before);
}

#[test]
fn a_misspelt_operator_gets_its_place_and_the_nearest_name() {
    assert_refused("Decode", "Decod", &["graph.ron:7:18", "did you mean `Decode`?"]);
}

#[test]
fn a_misspelt_argument_gets_its_place_and_the_nearest_name() {
    assert_refused("size: Var", "sise: Var", &["graph.ron:8:57", "did you mean `size`?"]);
}

#[test]
fn broken_syntax_gets_its_line() {
    assert_refused(r#"From("files")),"#, r#"From("files")]"#, &["graph.ron:7:"]);
}

#[test]
fn a_cycle_names_its_nodes() {
    assert_refused(r#"From("files")"#, r#"From("crop")"#, &["cycle", "photo", "crop"]);
}

#[test]
fn a_dangling_wire_names_both_ends() {
    let message = [r#"node "crop""#, r#"no node "phot""#, "did you mean `photo`?"];
    assert_refused(r#"From("photo")"#, r#"From("phot")"#, &message);
}

#[test]
fn a_wrong_type_names_the_node() {
    assert_refused(r#"From("photo")"#, r#"From("files")"#, &[r#"node "crop""#, "put a Decode"]);
    assert_refused(r#"Var("size")"#, r#""large""#, &[r#"node "crop""#, "`size`", "expected a"]);
}

#[test]
fn check_lists_every_problem() {
    let project = Project::new();
    project.write("graph.ron", GRAPH.replace("Decode", "Decod").replace("file_root", "root"));
    project.call("check graph.ron").fails(2, &["`Decod`", "`root`", " errors"]);
}

#[test]
fn an_empty_folder_is_named() {
    let project = Project::new();
    fs::create_dir(project.path("hollow")).unwrap();
    project.run("--set data=hollow").fails(1, &[r#"node "files""#, "hollow has no images"]);
}

#[test]
fn a_run_stops_at_the_first_unreadable_image() {
    let project = Project::new();
    let whole = fs::read(project.path("photos/dog/2.png")).unwrap();
    project.write("photos/dog/2.png", &whole[..whole.len() / 2]);
    project.write("photos/dog/3.png", "not an image");
    let outcome = project.run("--out out").fails(1, &["2.png", "truncated"]);
    assert!(!outcome.stderr.contains("3.png"), "{outcome:?}");
    assert_eq!(project.column("out", "source"), json!(PHOTOS[..2]));
}

#[test]
fn a_wrong_call_ends_with_status_2() {
    let project = Project::new();
    for (arguments, message) in [
        ("rnu graph.ron", "did you mean `run`?"),
        ("docter", "did you mean `doctor`?"),
        ("collage", "did you mean `example:collage`?"),
        ("missing.ron", "missing.ron"),
        ("run", "<GRAPH>"),
        ("run missing.ron", "missing.ron"),
        ("run imagenet", "did you mean `example:imagenet`?"),
        ("run example:imagnet", "did you mean `imagenet`?"),
        ("run graph.ron --set dta=/some/where", "did you mean `data`?"),
        ("run graph.ron --set data", "NAME=VALUE"),
        ("run graph.ron --set size=[1,", "--set size"),
        ("run graph.ron --shard 1", "I/N"),
        ("run graph.ron --shard 2/2", "no shard 2 of 2"),
        ("run graph.ron --shard 0/0", "no shard 0 of 0"),
        ("run graph.ron --threads 0", "0 threads"),
        ("run graph.ron --batch-size 0", "batch size"),
        ("run graph.ron --epochs 0", "--epochs"),
        ("run graph.ron --epochs 1 --batches 1", "cannot be used with"),
        ("run graph.ron --format png", "--out"),
        ("check graph.ron --batch-size 99999999", "batch size"),
        ("ops Resise", "did you mean `Resize`?"),
        ("bench paste5", "did you mean `paste4`?"),
        ("bench paste4 --batch-size 99999999", "batch size"),
        ("bench imagenet --seconds nan", "number of seconds"),
    ] {
        project.call(arguments).fails(2, &[message]);
    }
}

#[test]
fn too_many_nodes_are_refused_before_they_are_parsed() {
    let flips = String::from_iter((0..10_001).map(|n| format!("\"{n}:\": CoinFlip(a: b),\n")));
    let project = Project::new();
    // The version is what parsing would refuse first.
    project.write(
        "graph.ron",
        format!("Graph(version: 0, nodes: {{{flips}}}, outputs: {{\"a\": \"0\"}})"),
    );
    project.run("").fails(2, &["graph.ron: 10001 nodes are past the limit of 10000"]);
}
