//! Runs that meet bad files, kills and full disks.

use crate::project::{GRAPH, Outcome, Project};
use serde_json::{Value, json};
use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, UNIX_EPOCH};

/// With a broken photograph.
fn spoilt() -> Project {
    let project = Project::new();
    project.write("photos/cat/1.png", "<html>");
    project
}

/// Three labelled images and a broken one.
fn with_objects() -> Project {
    let project = spoilt();
    let names = ["cat/0.png", "cat/1.png", "dog/2.png", "dog/3.png"];
    let images = (0..).zip(names).map(|(id, name)| json!({"id": id, "file_name": name}));
    let objects = (0..4)
        .map(|id| json!({"id": id, "image_id": id, "category_id": 1, "bbox": [3, id, 15, 12]}));
    let [images, objects] = [images.collect::<Value>(), objects.collect()];
    let categories = json!([{"id": 1, "name": "a"}]);
    let labels = json!({"images": images, "annotations": objects, "categories": categories});
    project.write("instances.json", labels.to_string());
    let reader = r#"CocoReader(annotations_file: "instances.json", file_root"#;
    let graph =
        GRAPH.replace("FileReader(file_root", reader).replace(r#", "labels": "files.label""#, "");
    project.write("graph.ron", graph.replace(r#""photos": "photo", "#, ""));
    project
}

fn start(project: &Project, flags: &str) -> Child {
    let mut command = project.command(&format!("run graph.ron --backend cpu {flags}"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn lines(project: &Project, out: &str) -> usize {
    fs::read_to_string(project.path(out).join("samples.jsonl"))
        .map_or(0, |text| text.lines().count())
}

/// Returns once the run has written so many samples, or has ended.
fn await_samples(project: &Project, run: &mut Child, count: usize) {
    while lines(project, "out") < count && run.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
}

#[test]
fn skipping_lists_each_file_once_and_marks_its_slot() {
    let project = spoilt();
    let outcome = project.run("--on-error skip --epochs 2 --out out").prints(&["1 file skipped"]);
    assert_eq!(outcome.stderr.matches("1.png").count(), 1, "{outcome:?}");
    assert_eq!(project.column("out", "source")[1], "dog/2.png");
    assert_eq!(
        project.column("out", "padding").as_array().unwrap()[..3],
        [Value::Null, json!(true), Value::Null]
    );
    let listed = fs::read_to_string(project.path("out/skipped.jsonl")).unwrap();
    assert_eq!(listed.parse::<Value>().unwrap()["source"], "cat/1.png");
    project.run("--out out --overwrite --set data=photos/dog").succeeds();
    assert!(!project.path("out/skipped.jsonl").exists());
}

#[test]
fn a_hundred_kills_resume_to_the_output_of_an_unbroken_run() {
    let (project, mut rng) = (with_objects(), 7u64);
    let mut below = move |end: u64| {
        rng = rng.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (rng >> 33) % end
    };
    for format in ["npy", "png", "coco", "yolo"] {
        let flags = format!("--format {format} --on-error skip --set shuffle=true --epochs 25");
        let begun = Instant::now();
        project.run(&format!("{flags} --out {format}")).succeeds();
        let (time, whole) = (begun.elapsed(), project.all_files(format));
        let mut kills = 0;
        while kills < 25 {
            let _ = fs::remove_dir_all(project.path("out"));
            for again in ["", "--resume"] {
                let mut run = start(&project, &format!("{flags} --out out {again}"));
                // Half of them may come before anything is written.
                let writes = below(2) == 0;
                await_samples(&project, &mut run, if writes { below(75) as usize } else { 0 });
                std::thread::sleep(time * below(if writes { 30 } else { 1000 }) as u32 / 1000);
                run.kill().unwrap();
                kills += usize::from(!run.wait().unwrap().success());
                let written = project.path("out").exists().then(|| project.files("out"));
                for (name, bytes) in
                    written.iter().flatten().filter(|(name, _)| !name.ends_with("jsonl"))
                {
                    assert!(*bytes == whole[name], "{format}: {name} is half written");
                }
            }
            project.run(&format!("{flags} --out out --resume")).succeeds();
            assert!(project.all_files("out") == whole, "{format}, after {kills} kills");
        }
    }
}

#[test]
fn resuming_refuses_another_run_and_goes_on_after_a_bad_file() {
    let project = spoilt();
    let flags = "--out out --batch-size 1";
    project.run(flags).fails(1, &["1.png", "--on-error skip"]);
    let resume = |more: &str| project.run(&format!("{flags} --resume --on-error skip {more}"));
    resume("--seed 3").fails(2, &["--seed was 0, and is 3", "--overwrite"]);
    resume("--set size=[2,2]").fails(2, &["--set size was not given, and is [2, 2]"]);
    resume("--epochs 2").fails(2, &["the number of batches was 5, and is 10"]);
    project.write("graph.ron", GRAPH.replace("RandomResizedCrop", "Resize"));
    resume("").fails(2, &["the graph has changed"]);
    project.write(
        "graph.ron",
        GRAPH.replace("outputs:", r#"layout: (positions: {"crop": (1, 2)}), outputs:"#),
    );
    resume("").prints(&["5 samples"]);
    resume("").prints(&["has finished already"]);
    project.write("photos/cat/1.png", "<head>");
    resume("").fails(2, &["the data set has changed"]);
    project.run("--out photos --resume").fails(2, &["is not empty"]);
}

#[test]
fn a_record_of_version_1_is_resumed() {
    let project = with_objects();
    for name in ["cat/0.png", "cat/1.png", "dog/2.png", "dog/3.png"] {
        // Only the length and the time of a file count, and a PNG encoder may change.
        project.write(&format!("photos/{name}"), "");
        let file = fs::File::options().write(true).open(project.path("photos").join(name));
        file.unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000_000)).unwrap();
    }
    let settings = json!({
        "--backend": "cpu", "--batch-size": "2", "--format": "npy", "--last-batch": "partial",
        "--seed": "0", "--shard": "0/1", "the number of batches": "2",
    });
    let graph = fs::read_to_string(project.path("graph.ron")).unwrap();
    let record = json!({"version": 1, "stage": "finished", "graph": graph, "settings": settings, "folders": [], "data": "5b2fb40bd79b92b1"});
    project.write("out/.pasteup-run.json", record.to_string());
    project.write("out/samples.jsonl", "");
    project.run("--out out --resume").prints(&["has finished already"]);
}

#[test]
fn resuming_trusts_the_files_and_not_the_record_alone() {
    let project = Project::new();
    project.run("--out out").succeeds();
    let whole = project.all_files("out");
    fs::remove_file(project.path("out/crops/000001.npy")).unwrap();
    project.run("--out out --resume").fails(2, &["crops has lost some of the run's files"]);
    // As a kill leaves it, ahead of the index.
    project.write("out/crops/000005.npy", "ahead");
    project.run("--out out --resume").fails(2, &["crops has lost some of the run's files"]);
    project.write("out/samples.jsonl", "my own\n");
    project.run("--out out --resume").fails(2, &["holds no earlier run"]);
    project
        .files("out")
        .keys()
        .for_each(|name| fs::remove_file(project.path("out").join(name)).unwrap());
    for name in ["crops", "labels", "photos"] {
        fs::remove_dir(project.path("out").join(name)).unwrap();
    }
    project.run("--out out --resume").prints(&["5 samples"]);
    assert!(project.all_files("out") == whole);
}

#[test]
fn what_a_loss_of_power_leaves_is_not_resumed() {
    let (project, flags) = (with_objects(), "--format yolo --on-error skip --out out --resume");
    project.run(flags).succeeds();
    let damage = |names: &[&str], kept: usize| {
        for name in names {
            let path = project.path("out").join(name);
            let whole = fs::read(&path).unwrap();
            let zeroed = [&whole[..kept], &vec![0; whole.len() - kept]].concat();
            fs::write(&path, zeroed).unwrap();
            project.run(flags).fails(2, &[name, "is not as the run wrote it"]);
            fs::write(&path, whole).unwrap();
        }
    };
    let names = ["images/000000.png", "labels/000000.txt", "data.yaml"];
    damage(&names, 9);

    for name in ["labels/000000.txt", "samples.jsonl"] {
        let path = project.path("out").join(name);
        let whole = fs::read(&path).unwrap();
        fs::write(&path, &whole[..whole.len() - 3]).unwrap();
        project.run(flags).fails(2, &[name, "cut short"]);
        fs::write(&path, whole).unwrap();
    }
    project.write("out/labels/000000.txt", "0 0.5 0.5 0.25 0.25\n");
    project.run(flags).succeeds();
    // As release 0.1 wrote it.
    fs::remove_file(project.path("out/.pasteup-files")).unwrap();
    damage(&names, 0);
}

#[test]
fn an_export_without_its_label_file_has_not_finished() {
    let (project, flags) = (with_objects(), "--format coco --on-error skip --out out --resume");
    project.run(flags).succeeds();
    fs::remove_file(project.path("out/instances.json")).unwrap();
    project.run(flags).fails(2, &["out has lost some of the run's files"]);
}

#[test]
fn a_file_that_vanishes_midway_comes_with_advice_that_works() {
    let (project, flags) = (Project::new(), "--epochs 1000000 --out out");
    let (there, away) = (project.path("photos/dog/3.png"), project.path("3.png"));
    let mut run = start(&project, flags);
    await_samples(&project, &mut run, 3);
    fs::rename(&there, &away).unwrap();
    let said = String::from_utf8(run.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("3.png") && said.contains("put its files back"), "{said}");

    fs::rename(&away, &there).unwrap();
    let (goal, mut run) =
        (lines(&project, "out") + 10, start(&project, &format!("{flags} --resume")));
    await_samples(&project, &mut run, goal);
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(lines(&project, "out") >= goal);
}

#[cfg(unix)]
#[test]
fn two_runs_never_share_a_folder() {
    let project = Project::new();
    let mut run = start(&project, "--epochs 1000000 --out out");
    await_samples(&project, &mut run, 1);
    let second = project.run("--out out --overwrite");
    run.kill().and_then(|()| run.wait()).unwrap();
    second.fails(2, &["another run is writing to out"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_with_whole_files_and_says_how_to_go_on() {
    let project = with_objects();
    let mut run = start(&project, "--format coco --on-error skip --epochs 1000000 --out out");
    await_samples(&project, &mut run, 3);
    Command::new("kill").args(["-INT", &run.id().to_string()]).status().unwrap();
    let ended = run.wait_with_output().unwrap();
    let said = String::from_utf8(ended.stderr).unwrap();
    assert!(
        ended.status.code() == Some(1)
            && said.contains("was interrupted")
            && said.contains("--resume"),
        "{said}"
    );
    let labels: Value = serde_json::from_slice(&project.files("out")["instances.json"]).unwrap();
    assert_eq!(labels["images"].as_array().unwrap().len(), lines(&project, "out"));
}

#[cfg(unix)]
#[test]
fn two_signals_at_once_count_as_one() {
    let project = Project::new();
    let mut run = start(&project, "--epochs 1000000 --out out");
    await_samples(&project, &mut run, 3);
    // Both wait while it is stopped, and two of one kind would merge.
    let script = "for signal in STOP INT TERM CONT; do kill -$signal $0; done";
    Command::new("sh").args(["-c", script, &run.id().to_string()]).status().unwrap();
    let said = String::from_utf8(run.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("was interrupted"), "{said}");
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_nothing_half_written() {
    let project = Project::new();
    // The limit counts blocks of 512 bytes. It stops a sample at 2, and the manifest at 8.
    for (blocks, file) in [(2, "photos/000000.npy"), (8, ".pasteup-files")] {
        let flags = format!("--epochs 30 --out out{blocks}");
        let script = format!(
            "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" run graph.ron --backend cpu {flags}"
        );
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_pasteup")]).current_dir(project.path(""));
        let said = Outcome::of(&mut shell).fails(1, &[file, "--resume"]).stderr;
        assert_eq!(said.matches("cannot write").count(), 1, "{said}");
        let stopped = project.all_files(&format!("out{blocks}"));
        project.run(&format!("{flags} --resume")).succeeds();
        let whole = project.all_files(&format!("out{blocks}"));
        for (name, bytes) in stopped.iter().filter(|(name, _)| *name != ".pasteup-run.json") {
            let is_whole_lines = ["samples.jsonl", ".pasteup-files"].contains(&&**name)
                && bytes.last().is_none_or(|&last| last == b'\n');
            assert!(
                *bytes == whole[name] || is_whole_lines && whole[name].starts_with(bytes),
                "{name}"
            );
        }
        assert_eq!(lines(&project, &format!("out{blocks}")), 150);
    }
}

#[test]
fn a_closed_pipe_does_not_stop_a_run() {
    let project = spoilt();
    let mut run = start(&project, "--on-error skip --out out");
    drop((run.stdout.take(), run.stderr.take()));
    assert!(run.wait().unwrap().success());
    assert_eq!(lines(&project, "out"), 5);
}

#[cfg(unix)]
#[test]
fn a_files_name_cannot_steer_the_terminal() {
    let project = Project::new();
    let name = "photos/cat/\x1b[2J\r\x07\u{202e}\u{85}\nerror: x.png";
    let shown = r"\u{1b}[2J\r\u{7}\u{202e}\u{85}\nerror: x.png";
    project.write(name, "");
    project.run("").fails(1, &[shown]);
    project.run("--on-error skip --out skipped").succeeds().remarks(&[shown]);
    assert!(project.call("scan graph.ron").stdout.contains(shown));
    let scanned = project.call("scan graph.ron --json").stdout;
    assert_eq!(scanned.parse::<Value>().unwrap()["findings"][0]["file"], name);

    fs::copy(project.path("photos/cat/0.png"), project.path(name)).unwrap();
    project.run("--debug --sample 0 --out out").prints(&[shown]);
    assert_eq!(project.column("out", "source")[0], name["photos/".len()..]);
    let written =
        [&project.files("out")["samples.jsonl"], &project.files("skipped")["skipped.jsonl"]]
            .map(Vec::clone);
    assert!(scanned.is_ascii() && written.concat().is_ascii());
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_stay_distinct() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let project = Project::new();
    let names =
        [b"\xe8.png", b"\xe9.png", b"\xea.png", b"\xeb.png"].map(|name| OsStr::from_bytes(name));
    for (name, photo) in names.iter().zip(["cat/0.png", "cat/1.png"]) {
        fs::copy(project.path("photos").join(photo), project.path("photos/dog").join(name))
            .unwrap();
    }
    names[2..]
        .iter()
        .for_each(|name| fs::write(project.path("photos/dog").join(name), "").unwrap());
    project.run("--set data=photos/dog --on-error skip --out out").prints(&["2 files skipped"]);
    assert_eq!(
        project.column("out", "source").as_array().unwrap()[3..5],
        [r"\xe8.png", r"\xe9.png"]
    );

    let mut tar = Command::new("tar");
    tar.current_dir(project.path("photos/dog")).args(["cf", "../../a.tar"]).args(&names[..2]);
    assert!(tar.status().unwrap().success());
    project.write("graph.ron", GRAPH.replace("FileReader(file_root", "WebDatasetReader(paths"));
    project.run("--set data=a.tar --out packed").prints(&["2 samples"]);
    let sources = project.column("packed", "source");
    assert_ne!(sources[0], sources[1]);
}
