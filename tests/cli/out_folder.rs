//! `--out` never mixes two runs, and never costs the user a file of their own.

use crate::project::{GRAPH, Project};

#[test]
fn an_earlier_run_is_replaced_whole_and_only_on_request() {
    let project = Project::new();
    project.run("--out out --epochs 2 --format png").succeeds();
    let earlier = project.files("out");
    project.run("--out out").fails(2, &["not empty", "--overwrite"]);
    assert!(project.files("out") == earlier);

    project.write("graph.ron", GRAPH.replace(r#""crops":"#, r#""windows":"#));
    project.write("out/notes.txt", "mine");
    project.run("--out out --overwrite").succeeds();
    project.run("--out fresh/nested").succeeds();
    project.write("fresh/nested/notes.txt", "mine");
    assert!(project.files("out") == project.files("fresh/nested"));
    assert!(!project.path("out/crops").exists());
}

#[test]
fn the_users_own_files_are_never_removed() {
    let project = Project::new();
    project.run("--out out").succeeds();
    project.write("out/crops/best.npy", "mine");
    project.run("--out other").succeeds();
    project.write("other/days/20240101.png", "mine");
    project.write("numbered/cat/000000.png", "mine");
    project.write("numbered/samples.jsonl", r#"{"file": "cat/000000.png"}"#);
    let before = project.files(".");
    project.run("--out out --overwrite").fails(2, &["best.npy", "no run wrote"]);
    project.run("--out other --overwrite").fails(2, &["20240101.png", "no run wrote"]);
    project.run("--out numbered --overwrite").fails(2, &["no earlier run"]);
    project.run("--out . --overwrite").fails(2, &["no earlier run"]);
    project.run("--out graph.ron --overwrite").fails(2, &["is a file"]);
    assert!(project.files(".") == before);
}

#[test]
fn an_export_is_not_replaced_by_a_run_that_reads_it() {
    let project = Project::new();
    project.run("--out out --format png").succeeds();
    let earlier = project.files("out");
    project.write("lists/a.txt", "../out/photos/000000.png 0");
    project.write("plain/000000.png", &earlier["photos/000000.png"]);
    let mut readers = vec![
        r#"file_root: "out/photos""#,
        r#"file_list: "lists/a.txt""#,
        r#"file_root: "plain", mask_root: "out/photos""#,
    ];
    #[cfg(unix)]
    {
        let (target, link) = ("../out/photos/000000.png", project.path("lists/link.png"));
        std::os::unix::fs::symlink(target, link).unwrap();
        readers.push(r#"file_root: "lists""#);
    }
    for reader in readers {
        project.write("graph.ron", GRAPH.replace(r#"file_root: Var("data")"#, reader));
        project.run("--out out --overwrite").fails(2, &["that this run reads"]);
    }
    assert!(project.files("out") == earlier);
}

#[test]
fn a_run_that_cannot_start_leaves_the_earlier_one() {
    let project = Project::new();
    project.run("--out out").succeeds();
    let earlier = project.files("out");
    project.run("--out out --overwrite --set data=nowhere").fails(1, &["nowhere"]);
    project.write("graph.ron", GRAPH.replace(r#"From("files"))"#, r#"From("files"), dtype: F16)"#));
    project
        .run("--format png --out out --overwrite")
        .fails(1, &[r#"output "photos""#, "F16", "npy"]);
    assert!(project.files("out") == earlier);
}

#[test]
fn a_run_does_not_read_its_own_results() {
    const NOTE: &str = "inside the data set's folder";
    for (data, out) in [
        ("photos", "photos/a"),
        ("photos", "photos/all/runs/first"),
        ("photos", "photos/cat/../cat/out"),
        ("photos/dog", "photos/dog/out"),
    ] {
        let project = Project::new();
        let run =
            |flags: &str| project.run(&format!("--set data={data} --format png --out {flags}"));
        assert!(!run("outside").succeeds().stderr.contains(NOTE));
        run(out).succeeds().remarks(&[NOTE]);
        run(&format!("{out} --resume")).prints(&["has finished already"]);
        run(&format!("{out} --overwrite")).succeeds().remarks(&[NOTE]);
        assert!(project.files(out) == project.files("outside"), "{out}");
    }
}

#[test]
fn a_dump_among_the_classes_is_not_one() {
    let project = Project::new();
    for _ in 0..2 {
        project.run("--dump photos/a --out out --overwrite").succeeds().remarks(&["as data"]);
        assert_eq!(project.npy("out/labels/000000.npy").to_vec::<i32>().unwrap(), [0]);
    }
}

#[test]
fn results_that_no_reader_would_find_get_no_note() {
    let project = Project::new();
    assert_eq!(project.run("--out photos/.out").succeeds().stderr, "");
    project.write("list.txt", "photos/cat/0.png 3");
    project
        .write("graph.ron", GRAPH.replace(r#"file_root: Var("data")"#, r#"file_list: "list.txt""#));
    assert!(!project.run("--out out").succeeds().stderr.contains("as data"));
}
