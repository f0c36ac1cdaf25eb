//! `run --debug`, `--dump` and `--sample`.

use crate::project::{GRAPH, Project, photo};
use serde_json::json;
use std::fs;

#[test]
fn for_every_example_debug_mode_equals_no_fuse() {
    let project = Project::new();
    let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/examples")).unwrap();
    let paths = examples.map(|entry| entry.unwrap().path());
    let graphs: Vec<_> = paths.filter(|path| path.extension() == Some("ron".as_ref())).collect();
    assert!(graphs.len() >= 14);
    for name in graphs.iter().map(|path| path.file_stem().unwrap().display()) {
        let [stepped, unfused] = ["debug", "no-fuse"].map(|flag| {
            // Its pastes name sixteen samples of the batch.
            let size = if name.to_string() == "collage" { 16 } else { 3 };
            let flags = format!("--backend cpu --batch-size {size} --batches 2 --{flag}");
            project.call(&format!("run example:{name} {flags} --out {flag}/{name}")).succeeds();
            project.files(&format!("{flag}/{name}"))
        });
        assert!(stepped.len() > 6 && stepped == unfused, "{name}");
    }
}

#[test]
fn each_node_gets_a_line_and_the_first_nan_is_named() {
    let nodes = r#""size")), "flat": Expression(formula: "a * 0 + 16", a: From("crop"), dtype: F32), "info": SampleInfo(input: From("crop")),
        "root": Expression(formula: "sqrt(a - 20 * b)", a: From("flat"), b: From("info.index")), "after": Flip(input: From("root")),"#;
    let project = Project::new();
    let graph =
        GRAPH.replace(r#""size")),"#, nodes).replace(r#""crops": "crop""#, r#""crops": "after""#);
    project.write("graph.ron", graph);
    let outcome = project.run("--debug").prints(&[
        "epoch 0, batch 1: samples 2 to 3",
        "node \"root\" is the first to make a NaN, in 1 sample of this batch; the first is sample 1 (cat/1.png)",
        "5 samples in 3 batches",
    ]);
    assert_eq!(outcome.stdout.matches("first to make").count(), 1);
    let rows: Vec<_> = outcome
        .stdout
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()).join(" "))
        .collect();
    let most = (0..2).flat_map(|n| photo(n).into_raw()).max().unwrap();
    for start in [
        format!("photo Decode U8 20×[24–25]×3 HWC CPU 0 to {most} "),
        "files.label I32 scalar CPU 1".to_owned(),
        "root Expression F32 6×8×3 HWC CPU 4, NaN ".to_owned(),
    ] {
        assert!(rows.iter().any(|row| row.starts_with(&start)), "no {start:?} in {rows:#?}");
    }
    outcome.remarks(&["slower", "unfused"]);
}

#[test]
fn a_failing_run_shows_the_steps_before_the_failure() {
    let project = Project::new();
    let whole = fs::read(project.path("photos/dog/2.png")).unwrap();
    project.write("photos/dog/2.png", &whole[..whole.len() - 40]);
    let output =
        project.command("run graph.ron --backend cpu --debug --dump steps").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("batch 1: samples 2 to 3"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("node \"photo\": "));
    assert_eq!(project.column("steps", "n"), json!([0, 1, 2, 3]));
    // Its neighbour is replayed without it.
    project.run("--sample 3 --out one").succeeds();
    assert_eq!(project.npy("one/photos/000003.npy").to_vec::<u8>().unwrap(), photo(3).into_raw());
}

#[test]
fn a_dump_has_every_value_and_stays_in_its_folder() {
    let project = Project::new();
    project.write("graph.ron", GRAPH.replace(r#""photo""#, r#""../../up/photo""#));
    let before = project.files(".");
    project.run("--dump steps --out out --epochs 2").prints(&["every step in steps"]);
    let (steps, out) = (project.files("steps"), project.files("out"));
    assert_eq!(project.files(".").len(), before.len() + steps.len() + out.len());
    assert_eq!((steps.len(), &steps["samples.jsonl"]), (3 * 10 + 1, &out["samples.jsonl"]));
    for (folder, output) in
        [("00-files.label", "labels"), ("01-.._.._up_photo", "photos"), ("02-crop", "crops")]
    {
        for n in 0..10 {
            assert!(steps[&format!("{folder}/{n:06}.npy")] == out[&format!("{output}/{n:06}.npy")]);
        }
    }
    project.run("--dump steps").fails(2, &["--dump steps is not empty", "--overwrite"]);
    project.run("--dump steps --overwrite --sample 7").succeeds();
    assert_eq!(project.files("steps").len(), 3 + 1);
    project.run("--dump steps --overwrite --batches 1").succeeds();
    project.run("--dump photos --overwrite").fails(2, &["--dump photos is not empty"]);
    project.run("--dump new --out ./new/inner").fails(2, &["folders of their own"]);
}

#[test]
fn a_sample_is_replayed_with_the_bytes_of_the_long_run() {
    for partners in ["", "Batch", "Dataset"] {
        let mix = format!(r#""size")), "mix": MixUp(input: From("crop"), partners: {partners}),"#);
        let project = Project::new();
        if !partners.is_empty() {
            let graph = GRAPH.replace(r#""size")),"#, &mix);
            project.write("graph.ron", graph.replace(r#""crops": "crop""#, r#""crops": "mix""#));
        }
        // PNG leaves the padding out, and so numbers the samples otherwise.
        for format in ["npy", "png"] {
            let flags =
                format!("--set shuffle=true --shard 1/2 --last-batch pad --format {format}");
            project.run(&format!("{flags} --epochs 4 --out {format}")).succeeds();
            let long = project.files(format);
            for n in [1, 6, 7] {
                project
                    .run(&format!("{flags} --sample {n} --out one --overwrite"))
                    .prints(&["1 sample "]);
                let mut one = project.files("one");
                let index = String::from_utf8(one.remove("samples.jsonl").unwrap()).unwrap();
                assert_eq!(
                    str::from_utf8(&long["samples.jsonl"]).unwrap().lines().nth(n),
                    Some(index.trim_end())
                );
                assert!(one.len() == 3 && one.iter().all(|(name, bytes)| long[name] == *bytes));
            }
        }
    }
    let project = Project::new();
    project
        .run("--sample 8 --debug")
        .prints(&["epoch 1, batch 1: sample 8 (dog/3.png)", "window: y "]);
    project
        .run("--sample 10 --epochs 2")
        .fails(2, &["sample 10 is in batch 0 of epoch 2, past the end"]);
    project.run("--sample 18446744073709551615").fails(2, &["no run of this graph has a sample"]);
}
