//! `--out` never mixes two runs, and never costs the user a file of their own.

use crate::project::{GRAPH, Project};
use std::fs;
use std::time::{Duration, SystemTime};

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
fn a_file_is_the_users_unless_it_is_as_a_run_wrote_it() {
    let project = Project::new();
    project.write("photos/data.yaml", "train: cat\nnames: [a]");
    project.write("photos/cat/0.txt", "0 0.5 0.5 0.5 0.5");
    let graph = GRAPH.replace("FileReader(file_root", "YoloReader(path");
    project.write("graph.ron", graph.replace(r#", "labels": "files.label""#, ""));
    for (flags, added) in [
        ("--format yolo --out out", ["images/20240101.png", "labels/000002.txt", "skipped.jsonl"]),
        ("--out out", ["crops/000002.npy", "crops/000000.png", "mine/000000.npy"]),
        ("--dump out", ["00-photo/000002.npy", "00-photo/000000-partner1.npy", "skipped.jsonl"]),
    ] {
        project.run(flags).succeeds();
        let (whole, again) = (project.all_files("out"), format!("{flags} --overwrite"));
        let refuses = |name: &str, bytes: &[u8], why: &str| {
            project.write(&format!("out/{name}"), bytes);
            let before = project.all_files("out");
            project.run(&again).fails(2, &[name.rsplit('/').next().unwrap(), why]);
            assert!(project.all_files("out") == before, "{flags}: {name}");
        };
        for name in added {
            refuses(name, b"mine", "no run wrote");
            fs::remove_file(project.path("out").join(name)).unwrap();
        }
        for (name, bytes) in project.files("out") {
            let mut edited = bytes.clone();
            match edited.iter_mut().nth_back(3) {
                Some(byte) => *byte ^= 1,
                None => edited.push(b'0'),
            }
            refuses(&name, &edited, "has been changed");
            project.write(&format!("out/{name}"), bytes);
        }
        project.run(&again).succeeds();
        assert!(project.all_files("out") == whole);
        fs::remove_dir_all(project.path("out")).unwrap();
    }
}

#[test]
fn resuming_replaces_no_file_of_the_users() {
    let (project, resume) = (Project::new(), "--out out --resume --on-error skip");
    project.write("photos/dog/4.png", "broken");
    project.run("--out out").fails(1, &["4.png"]);
    let stopped = project.files("out");
    let index = [&stopped["samples.jsonl"][..], b"mine\n"].concat();
    for (name, bytes) in [
        ("samples.jsonl", &index[..]),
        ("crops/000003.npy", b"mine"),
        ("crops/000004.npy", b"mine"),
    ] {
        project.write(&format!("out/{name}"), bytes);
        project.run(resume).fails(2, &[name.rsplit('/').next().unwrap(), "move it"]);
        assert_eq!(project.files("out")[name], bytes);
        match stopped.get(name) {
            Some(bytes) => project.write(&format!("out/{name}"), bytes),
            None => fs::remove_file(project.path("out").join(name)).unwrap(),
        }
    }
    project.run(resume).succeeds();
    assert_eq!(project.files("out/crops").len(), 5);
}

#[test]
fn a_run_without_a_manifest_is_resumed_and_replaced_but_for_the_users_files() {
    let project = Project::new();
    let forget = || fs::remove_file(project.path("out/.pasteup-files")).unwrap();
    project.write("photos/dog/4.png", "broken");
    project.run("--out out").fails(1, &["4.png"]);
    forget();
    project.run("--out out --resume --on-error skip").succeeds();
    project.run("--out whole --on-error skip").succeeds();
    assert!(project.files("out") == project.files("whole"));
    let replace = || project.run("--out out --overwrite --on-error skip");
    replace().succeeds();

    forget();
    project.write("out/crops/20240101.npy", "mine");
    replace().fails(2, &["20240101.npy"]);
    fs::remove_file(project.path("out/crops/20240101.npy")).unwrap();
    let edited = fs::File::options().write(true).open(project.path("out/crops/000001.npy"));
    edited.unwrap().set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    replace().fails(2, &["000001.npy"]);
    fs::remove_file(project.path("out/crops/000001.npy")).unwrap();
    replace().succeeds();
    assert!(project.all_files("out") == project.all_files("whole"));
}

#[test]
fn without_a_manifest_a_numbered_file_of_the_users_is_told_by_its_place() {
    let project = Project::new();
    project.run("--out out").succeeds();
    for hidden in ["out/.pasteup-files", "out/.pasteup-run.json"] {
        fs::remove_file(project.path(hidden)).unwrap();
    }
    for name in ["out/crops/000001.png", "out/mine/000001.png"] {
        project.write(name, "mine");
        let file = fs::File::options().write(true).open(project.path(name));
        file.unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
        project.run("--out out --overwrite").fails(2, &["000001.png, which no run wrote"]);
        fs::remove_file(project.path(name)).unwrap();
    }
    project.run("--out out --overwrite").succeeds();
}

#[test]
fn a_label_file_is_not_replaced_by_a_run_that_reads_it() {
    let project = Project::new();
    let reading = |reader: &str| {
        let nodes =
            format!(r#""files": CocoReader({reader}), "photo": Decode(input: From("files"))"#);
        let graph =
            format!(r#"Graph(version: 1, nodes: {{{nodes}}}, outputs: {{"images": "photo"}})"#);
        project.write("graph.ron", graph);
    };
    reading(r#"file_root: "builtin:scenes""#);
    project.run("--out out --format coco --batches 1 --batch-size 1").succeeds();
    project.write("copies/000000.png", &project.files("out")["images/000000.png"]);
    reading(r#"file_root: "copies", annotations_file: "out/instances.json""#);
    project.run("--out out --format coco --overwrite").fails(2, &["that this run reads"]);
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
    let twice = r#"Cat(inputs: [From("photo"), From("photo")], axis: 2)"#;
    let crop = r#"RandomResizedCrop(input: From("photo"), size: Var("size"))"#;
    project.write("graph.ron", GRAPH.replace(crop, twice));
    project
        .run("--format png --out out --overwrite")
        .fails(1, &[r#"output "crops""#, "channels, not 6", "npy"]);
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

#[test]
fn no_output_takes_the_name_of_a_runs_file_or_of_another_output() {
    for (name, why) in [
        ("skipped.jsonl", "its own skipped.jsonl"),
        ("Samples.JSONL", "its own samples.jsonl"),
        ("data.yaml.", "its own data.yaml"),
        ("Photos", r#"also that of "photos""#),
    ] {
        let project = Project::edited(r#""crops":"#, &format!("{name:?}:"));
        project.call("check graph.ron").fails(2, &[name, why]);
    }
}
