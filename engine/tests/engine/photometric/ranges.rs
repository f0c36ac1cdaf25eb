//! A wire knows its white, and whether it is normalised.

use super::*;
use pasteup_compiler::check::check;
use pasteup_compiler::graph::Value;
use pasteup_compiler::ops::schemas;
use pasteup_compiler::schema::{Carries, Category, Schema};
use pasteup_runtime::run::Backend;

/// Ways to the wire `image` from the file, each with its white.
const SCALES: [(&str, f64); 5] = [
    (r#""image": Decode(input: From("files"))"#, 255.0),
    (r#""image": Decode(input: From("files"), dtype: U16)"#, 65535.0),
    (r#""image": Decode(input: From("files"), dtype: F32)"#, 1.0),
    (
        r#""bytes": Decode(input: From("files")), "image": Cast(input: From("bytes"), dtype: F32)"#,
        255.0,
    ),
    (
        r#""bytes": Decode(input: From("files")),
        "image": CropMirrorNormalize(input: From("bytes"), std: 255, output_layout: "HWC")"#,
        1.0,
    ),
];

/// An operator's starter around `image`. Levels in it are for 8 bits, so they are put on the image's scale.
fn starter_at(folder: &Folder, schema: &Schema, (way, white): (&str, f64)) -> Graph {
    let reader = r#""files": CocoReader(file_root: ".", annotations_file: "instances.json")"#;
    let mut graph = folder.around(&format!("{reader}, {way}"), schema).with_batch_size(4);
    for (name, value) in &mut graph.nodes["x"].arguments {
        if let ("threshold" | "stddev" | "fill_value", &Value::Int(level)) =
            (name.as_str(), &*value)
        {
            *value = Value::Float(level as f64 * white / 255.0);
        }
    }
    graph
}

#[test]
fn every_image_operator_gives_one_image_at_every_scale() {
    let folder = Folder::labelled(&[[20, 24]; 4]);
    // These give values of their own, whatever the input's scale.
    let absolute = ["Cast", "CropMirrorNormalize", "Normalize", "Expression", "LookupTable"];
    let changes_images = |schema: &&Schema| {
        !matches!(schema.category, Category::Read | Category::Code | Category::Numbers)
            && matches!(schema.ports[0].carries, Carries::Image | Carries::Array)
            && !absolute.contains(&schema.name)
    };
    let mut compared = 0;
    for schema in schemas().filter(changes_images) {
        let levels = |scale: (&str, f64)| {
            let graph = starter_at(&folder, schema, scale);
            let batches = try_run(&graph, cpu()).map_err(|error| error.to_string())?;
            let tensors = samples(&batches, graph.outputs.keys().next().unwrap());
            let level = |value: f64| (value * 255.0 / scale.1).clamp(0.0, 255.0);
            Ok::<_, String>(Vec::from_iter(tensors.iter().flat_map(values).map(level)))
        };
        // Some starters need larger images.
        let Ok(expected) = levels(SCALES[0]) else { continue };
        for scale in &SCALES[1..] {
            let case = format!("{} after {}", schema.name, scale.0);
            let got = levels(*scale).unwrap_or_else(|error| panic!("{case}: {error}"));
            assert_eq!(got.len(), expected.len(), "{case}");
            // U8 drops a fraction at each step, and a value may fall on either side of a threshold.
            let gaps = Vec::from_iter(got.iter().zip(&expected).map(|(a, b)| (a - b).abs()));
            assert!(mean(&gaps) < 2.5, "{case} is {} levels off", mean(&gaps));
        }
        compared += 1;
    }
    assert!(compared > 45, "{compared}");
}

/// The node `y` after a chain of nodes, each of which takes the one before it. The first takes `start`.
fn chain(start: &str, steps: &[&str]) -> String {
    let mut nodes = format!(r#""files": FileReader(file_root: "."), "0": {start}"#);
    for (before, step) in steps.iter().enumerate() {
        let main = if step.starts_with("Expression") { "a" } else { "input" };
        let id = if before + 1 == steps.len() { "y".to_owned() } else { (before + 1).to_string() };
        nodes += &format!(
            r#", "{id}": {}"#,
            step.replacen('(', &format!(r#"({main}: From("{before}"), "#), 1)
        );
    }
    nodes
}

const DECODE: &str = r#"Decode(input: From("files"))"#;
const TO_FLOAT: &str = "Cast(dtype: F32)";
const TO_UNIT: &str = r#"CropMirrorNormalize(std: 255, output_layout: "HWC")"#;
const NORMALIZE: &str = r#"CropMirrorNormalize(mean: [100, 50, 0], std: 50, output_layout: "HWC")"#;

/// The first pixel of a chain's result, from a grey of 51.
fn first_pixel(steps: &[&str], backend: Backend) -> Vec<f64> {
    let folder = Folder::new();
    folder.png("grey.png", [2, 4], 51);
    let graph = folder.graph(&chain(DECODE, steps), &["y"]);
    test_images(&run(&graph, on(backend)), "y")[0].values[..3].to_vec()
}

#[test]
fn white_follows_conversions_and_formulas() {
    let cases: &[(&[&str], [f64; 3])] = &[
        (&[TO_FLOAT, "ColorJitter(brightness: [1.5, 1.5])"], [76.5; 3]),
        (&["Cast(dtype: U16)", "Invert()"], [204.0; 3]),
        (&["Resize(size: 3, dtype: F16)", "Invert()"], [204.0; 3]),
        (&["Cast(dtype: U16, rescale: true)", "Invert()"], [204.0 * 257.0; 3]),
        (&["Cast(dtype: U16, max_value: 1023)", "Flip()", "Invert()"], [972.0; 3]),
        (&[TO_FLOAT, "Cast(dtype: F32, max_value: 100)", "Invert()"], [49.0; 3]),
        (&[TO_FLOAT, "Gamma(gamma: 2, max_value: 100, probability: 0)", "Invert()"], [49.0; 3]),
        (&[TO_UNIT, "Invert()"], [0.8; 3]),
        (&["Normalize(mean: 0, stddev: 127.5)", "Invert()"], [1.6; 3]),
        (&[r#"Expression(formula: "a / 255")"#, "Invert()"], [0.8; 3]),
        (&[r#"Expression(formula: "a * 1.2 + 9")"#, "Invert()"], [184.8; 3]),
        (&[r#"Expression(formula: "a * 4", max_value: 1020)"#, "Invert()"], [816.0; 3]),
        (&[NORMALIZE, "Cast(dtype: U8, rescale: true)"], [51.0; 3]),
        (
            &[NORMALIZE, "SelectChannels(channels: [2, 0, 1])", "Cast(dtype: F32, rescale: true)"],
            [0.2; 3],
        ),
        (
            &[
                NORMALIZE,
                r#"CropMirrorNormalize(mean: [-2, -1, 0], std: 0.02, output_layout: "HWC")"#,
                "Invert()",
            ],
            [204.0; 3],
        ),
        (&[NORMALIZE, "Letterbox(size: 4)"], [0.28, 1.28, 2.28]),
        (&[NORMALIZE, "SaltAndPepperNoise(prob: 1, salt_vs_pepper: 0)"], [-2.0, -1.0, 0.0]),
        (&[TO_FLOAT, "ColorTwist(contrast: 0)"], [128.0; 3]),
        (&[TO_FLOAT, "BrightnessContrast(brightness_shift: 0.2)"], [102.0; 3]),
    ];
    for backend in backends() {
        for (steps, expected) in cases {
            let got = first_pixel(steps, backend);
            let is_close =
                got.iter().zip(expected).all(|(got, expected)| (got - expected).abs() < 1e-3);
            assert!(is_close, "{steps:?} on {backend}: {got:?}");
        }
    }
}

#[test]
fn the_checker_refuses_what_cannot_be_right() {
    let index = r#"Decode(input: From("files"), output_type: Index, dtype: U16)"#;
    let refusal = |nodes: &str| {
        let problems = check(&graph(nodes, &["y"])).problems;
        problems.iter().map(ToString::to_string).collect::<String>()
    };
    let colours = schemas()
        .filter(|schema| schema.category == Category::Color || schema.name.ends_with("Augment"));
    for schema in
        colours.filter(|schema| !schema.name.contains("Channel") && schema.name != "LookupTable")
    {
        let nodes = format!(r#"{}, "image": Flip(input: From("y"))"#, chain(DECODE, &[NORMALIZE]));
        let problems = check(&graph(&nodes, &["x"]).with_node("x", starter(schema))).problems;
        assert_says(&problems[0].to_string(), &["\"x\"", "is normalised; put it before"]);
    }
    let cases: &[(&str, &[&str], &str)] = &[
        (DECODE, &["Normalize()", "Invert()"], "is normalised"),
        (DECODE, &["Normalize()", "Mosaic(size: 8)"], "`fill_value`: its default"),
        (DECODE, &["Normalize()", "Cast(dtype: U8, rescale: true)"], "can't be rescaled"),
        (
            DECODE,
            &[r#"Expression(formula: "a / 127.5 - 1")"#, "Invert()"],
            "state it with `max_value`",
        ),
        (index, &["Gamma(gamma: 2)"], "not known for class numbers"),
        (
            DECODE,
            &[TO_FLOAT, r#"Expression(formula: "a / 255", probability: 0.5)"#],
            "would stay 0 to 255",
        ),
        (DECODE, &[TO_UNIT, "Solarize(threshold: 128)"], "128 is far past white"),
        (DECODE, &[TO_UNIT, "Rotate(angle: 9, fill_value: 114)"], "114 is far past white"),
        (DECODE, &[TO_UNIT, NORMALIZE], "100 is far past white"),
        (DECODE, &["CropMirrorNormalize(mean: 0.45, std: 0.22)"], "multiply both by 255"),
        (DECODE, &["Pad(fill_value: -1)"], "U8 holds 0 to 255, not -1"),
    ];
    for (start, steps, words) in cases {
        assert_says(&refusal(&chain(start, steps)), &["\"y\"", words]);
    }
    let wires = format!(
        r#""files": FileReader(file_root: "."), "bytes": {DECODE}, "a": Cast(input: From("bytes"), dtype: F32),
        "b": Decode(input: From("files"), dtype: F32)"#
    );
    for node in [
        r#"OneOf(inputs: [From("a"), From("b")])"#,
        r#"Select(condition: true, if_true: From("a"), if_false: From("b"))"#,
        r#"MultiPaste(inputs: [From("a"), From("b")])"#,
        r#"CopyPaste(input: From("a"), other: From("b"))"#,
        r#"Cat(inputs: [From("a"), From("b")], axis_name: "W")"#,
    ] {
        assert_says(
            &refusal(&format!(r#"{wires}, "y": {node}"#)),
            &["0 to 255", "0 to 1", "rescale: true"],
        );
    }
    assert_eq!(
        refusal(&format!(r#"{wires}, "y": Cat(inputs: [From("a"), From("b")], axis_name: "C")"#)),
        ""
    );
}

#[test]
fn arrays_from_outside_are_looked_at() {
    let outcome = |images_in: &[(DType, f64)], steps: &[&str]| {
        let flat = |&(dtype, level): &(DType, f64)| {
            TestImage::from_fn(dtype, Layout::Hwc, [2, 2, 3], |_, _, _| level)
        };
        let inputs = tensors(&Vec::from_iter(images_in.iter().map(flat)));
        let batches =
            try_run(&graph(&chain("Feed()", steps), &["y"]), fed(cpu(), &[("0", inputs)]));
        batches.map(|batches| firsts(&batches, "y")).map_err(|error| error.to_string())
    };
    let mixed = [(DType::U8, 5.0), (DType::U16, 5.0), (DType::F32, 0.25)];
    assert_eq!(outcome(&mixed, &[TO_FLOAT, "Invert()"]), Ok(vec![250.0, 65530.0, 0.75]));
    assert_says(&outcome(&mixed, &["Mosaic(size: 2)"]).unwrap_err(), &["one image is 0 to 255"]);
    for odd in [(DType::F32, 200.0), (DType::F32, -1.0), (DType::I64, 200.0)] {
        assert_says(&outcome(&[odd], &["Invert()"]).unwrap_err(), &["\"y\"", "`max_value`"]);
        assert_eq!(outcome(&[odd], &["Invert(max_value: 255)"]), Ok(vec![255.0 - odd.1]));
        assert_eq!(outcome(&[odd], &["Flip()"]), Ok(vec![odd.1]));
    }
}
