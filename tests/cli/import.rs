//! `pasteup import`, on the pipelines that `import/serialize.py` has DALI write.

use crate::project::{Outcome, Project};
use pasteup_compiler::check::check;
use pasteup_compiler::graph::Graph;
use pasteup_import::import;
use pasteup_ir::tensor::{Element, Tensor};
use std::ops::Range;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/import");

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{FOLDER}/{name}")).unwrap()
}

/// A project with the pipeline as `graph.ron`.
fn imported(name: &str) -> (Project, Outcome, String) {
    let project = Project::new();
    project.write("pipeline.pb", fixture(&format!("{name}.pb")));
    let outcome = project.call("import pipeline.pb --out graph.ron --overwrite").succeeds();
    project.call("import pipeline.pb --out graph.ron").fails(2, &["graph.ron exists"]);
    let text = std::fs::read_to_string(project.path("graph.ron")).unwrap();
    (project, outcome, text)
}

fn numbers(tensor: &Tensor) -> Vec<f64> {
    fn of<T: Element>(tensor: &Tensor, convert: fn(T) -> f64) -> Option<Vec<f64>> {
        Some(tensor.to_vec().ok()?.into_iter().map(convert).collect())
    }
    let small = of::<u8>(tensor, f64::from).or(of::<i32>(tensor, f64::from));
    small.or(of::<f32>(tensor, f64::from)).or(of(tensor, |id: i64| id as f64)).unwrap()
}

fn values(tensor: &Tensor) -> Vec<f32> {
    tensor.to_vec().unwrap()
}

#[test]
fn training_pipelines_for_a_gpu_run() {
    for (name, side) in [("imagenet", 224), ("augment", 224), ("mosaic", 32)] {
        let (project, outcome, _) = imported(name);
        assert!(!outcome.stderr.contains("warning"), "{name}: {}", outcome.stderr);
        project.run("--out out").succeeds();
        let image = project.npy("out/output0/000004.npy");
        assert_eq!(
            (image.shape(), image.dtype()),
            (&[3, side, side][..], pasteup_ir::tensor::DType::F16)
        );
    }
}

#[test]
fn a_crop_in_the_decoder_and_its_resize_are_one_node() {
    let (_, _, text) = imported("imagenet");
    assert!(text.contains("size: [224, 224]") && !text.contains("Resize("), "{text}");
    assert!(text.contains(r#""Reader": FileReader(file_root: Var("data")"#), "{text}");
    assert!(text.contains("seed: 5,") && text.contains("batch_size: 5,"), "{text}");
}

#[test]
fn a_crop_in_the_decoder_alone_keeps_its_pixels() {
    let (project, ..) = imported("random_crop");
    project.run("--out out").succeeds();
    for n in 0..5 {
        let (crop, photo) =
            (project.npy(&format!("out/output0/00000{n}.npy")), crate::project::photo(n));
        let ([height, width], got) =
            ([0, 1].map(|axis| crop.shape()[axis] as u32), crop.to_vec::<u8>().unwrap());
        // A photograph's red and green tell the place.
        let (x, y) = (u32::from(got[0]) / 9, u32::from(got[1]) / 12);
        assert!(height * width * 10 < photo.height() * photo.width() * 6);
        assert_eq!(
            got,
            image::imageops::crop_imm(&photo, x, y, width, height).to_image().into_raw()
        );
    }
}

#[test]
fn the_values_are_those_that_dali_gave() {
    let (project, outcome, text) = imported("exact");
    assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
    assert!(text.contains("subpixel_scale: true") && text.contains("out_of_bounds: Error"));
    project.run("--out out").succeeds();
    let graph: Graph = text.parse().unwrap();
    let expected = pasteup_codec::npy::read(&fixture("exact.npy")).unwrap();
    let mut expected = values(&expected).into_iter();
    for (output, wire) in &graph.outputs {
        for n in [0, 4] {
            let got = values(&project.npy(&format!("out/{output}/00000{n}.npy")));
            for (at, got) in got.into_iter().enumerate() {
                let wanted = expected.next().unwrap();
                assert!(
                    (got - wanted).abs() <= 1.0,
                    "{wire}, sample {n}, {at}: {got}, not {wanted}"
                );
            }
        }
    }
    assert_eq!(expected.next(), None);
}

/// Compares some outputs of a run with what DALI gave for its first five samples.
fn assert_as_in_dali(project: &Project, name: &str, outputs: Range<usize>, tolerance: f64) {
    let expected: Vec<Vec<Vec<f64>>> =
        serde_json::from_slice(&fixture(&format!("{name}.json"))).unwrap();
    for output in outputs {
        for (n, expected) in expected[output].iter().enumerate() {
            let got = project.npy(&format!("out/output{output}/00000{n}.npy"));
            let got = numbers(&got);
            let is_close = got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
            assert!(
                is_close && got.len() == expected.len(),
                "output {output}, sample {n}: {got:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn the_triangular_filter_widens_only_with_antialias() {
    let (project, outcome, _) = imported("triangular");
    outcome.remarks(&["resizing gives Pillow's pixels"]);
    project.run("--out out").succeeds();
    assert_as_in_dali(&project, "triangular", 0..3, 1.0);
}

#[test]
fn coco_has_dalis_order_labels_and_boxes() {
    let (project, outcome, text) = imported("coco");
    outcome.remarks(&["COCO boxes are cut at the image's edge"]);
    project.write("labels.json", fixture("labels.json"));
    // Each reader has three outputs, and a length of its own.
    for first in [0, 3, 6] {
        let mut graph: Graph = text.parse().unwrap();
        graph.outputs = graph.outputs.drain(first..first + 3).collect();
        graph.save(project.path("graph.ron")).unwrap();
        project.run("--out out --overwrite --epochs 3").succeeds();
        assert_as_in_dali(&project, "coco", first..first + 3, 1e-5);
    }
}

#[test]
fn what_is_dropped_or_differs_is_said() {
    imported("augment").1.remarks(&[
        "`hw_decoder_load` is dropped",
        "not its sequences",
        "hidden folders",
    ]);
    let said = imported("exact").1.remarks(&["round towards 0", "never wraps"]).stderr;
    assert!(!said.contains("is dropped"), "{said}");
}

#[test]
fn neither_the_pipeline_nor_its_data_is_replaced() {
    let (project, ..) = imported("imagenet");
    let before = project.files(".");
    project
        .call("import pipeline.pb --out ./pipeline.pb --overwrite")
        .fails(2, &["is the pipeline"]);
    project
        .call("import pipeline.pb --out photos/cat/0.png --overwrite")
        .fails(2, &["0.png exists, and is no graph"]);
    let saved =
        Graph::load(project.path("graph.ron")).unwrap().save(project.path("photos/cat/0.png"));
    assert!(saved.unwrap_err().to_string().contains("data that it reads"));
    assert!(project.files(".") == before);
}

#[test]
fn what_pasteup_lacks_is_listed_and_can_be_bypassed() {
    let (project, outcome, text) = imported("lacking");
    outcome.remarks(&[
        r#"node "water" is a placeholder for DALI's `water`"#,
        "`arithmetic_generic_op` as it is used: a formula has no such operation",
        "Normalize has no argument `batch`",
        "--shard 1/2",
        "several operators have the seed 3",
        "3 problems to fix",
    ]);
    project.call("check graph.ron").fails(2, &["there is no operator `Water`"]);
    assert!(text.contains(r#"Water(input: From("decode"), ampl_x: 2.5)"#), "{text}");
    let mended = text.replace("Water(", "Water(bypass: true, ").replace("batch: true", "ddof: 0");
    project.write("graph.ron", mended.replace("GenericOp(", "GenericOp(bypass: true, "));
    project.run("").succeeds();
}

#[test]
fn relative_paths_lead_where_they_did() {
    let (project, ..) = imported("augment");
    project.write("graphs/.keep", "");
    project.call("import pipeline.pb --out graphs/new.ron").succeeds();
    project.call("run graphs/new.ron --backend cpu").succeeds();
    project.call("import pipeline.pb").prints(&[r#""data": "photos""#]);
}

#[test]
fn another_file_is_refused() {
    let project = Project::new();
    project.write("empty.pb", "");
    project.write("many.pb", [0x2a, 0].repeat(5000));
    for file in ["graph.ron", "empty.pb", "photos/cat/0.png"] {
        project.call(&format!("import {file}")).fails(2, &[file, "pipeline.serialize("]);
    }
    project.call("import many.pb").fails(2, &["past the limit of 2048 operators"]);
    let mut long = fixture("imagenet.pb");
    // An operator with an argument whose string has 8,192 bytes.
    long.extend([0x2a, 0x86, 0x40, 0x22, 0x83, 0x40, 0x2a, 0x80, 0x40]);
    project.write("long.pb", [long, vec![b'a'; 8192]].concat());
    project.call("import long.pb").fails(2, &["past the limit of 4096 bytes"]);
    project.call("import missing.pb").fails(2, &["cannot import missing.pb"]);
}

#[test]
fn a_damaged_file_gives_an_error_or_a_graph_that_opens() {
    let (mut state, mut opened) = (1u64, 0);
    let mut below = |end: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % end
    };
    for name in ["mosaic.pb", "exact.pb", "lacking.pb"] {
        let whole = fixture(name);
        for _ in 0..100 {
            let mut bytes = whole.clone();
            for _ in 0..=below(4) {
                bytes[below(whole.len())] = below(256) as u8;
            }
            let Ok(imported) = import(bytes) else { continue };
            let text = imported.graph.to_string();
            let again: Graph = text.parse().unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(check(&again).has_errors(), check(&imported.graph).has_errors(), "{text}");
            opened += 1;
        }
    }
    assert!(opened > 30, "{opened}");
}
