//! No graph makes the engine panic: it runs, or it is refused with a message that names a place.

use crate::format::EVERYTHING;
use crate::support::*;
use pasteup_compiler::check::check;
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_compiler::ops::schemas;
use pasteup_compiler::schema::Category;
use pasteup_ir::tensor::{DType, Layout};

/// Nodes to take wires from: the usual, and arrays that are empty or of odd shapes.
const SUPPLIES: &str = r#""files": FileReader(file_root: "."), "image": Decode(input: From("files")),
    "arrays": NumpyReader(file_root: "."), "noise": Normal(shape: [3, 2, 5], stddev: 1e38),
    "empty": Normal(shape: [0, 2]), "flat": Normal(shape: [2, 0, 3]), "unit": Uniform(values: [1]),
    "vast": Normal(shape: [2, 16777216, 16777216, 16777216, 0]), "hollow": Normal(shape: [0, 16777216, 16777216]),
    "unknown": Normal(shape: Choice([[], [1], [2, 2], [1, 1, 0], [1, 1, 1, 1]]))"#;

const VALUES: &str = r#"[0, 1, -1, 2, 0.5, -0.0, 1e-30, 5e-324, 3e38, -3e38, 1e300, NaN, inf, 16777217, 9223372036854775807,
    true, "", "x", Nope, [], [[]], [0], [0, 0], [1, 1e-30], [-1, 2], [1, 2, 3], [[0, 0]], [[1, 2], [3]], [[[1]]],
    [16777216, 16777216], [-16777216, 16777216], Var("nothing"), Uniform(-3e38, 3e38), Normal(0, 3e38), Normal(0, 3),
    Integer(0, 2), Beta(1e-40, 3e38), Coin(0.5), Choice([[], 1, [1, 2]]), PerBatch([]), Schedule([[-5, 1]]), Coin(),
    From("files"), From("files.label"), From("image"), From("arrays"), From("noise"), From("empty"), From("flat"),
    From("vast"), From("hollow"), From("unknown"), From("x"), [From("empty"), From("empty")], [From("unit"), From("unknown")],
    [From("image"), From("noise")], [From("image"), From("arrays")], Uniform(From("unknown"), From("vast"))]"#;

fn data(size: [u32; 2]) -> Folder {
    let folder = Folder::labelled(&[size; 2]);
    let image = TestImage::noise(&mut TestRng::new(0), DType::I64, Layout::Hw, [3, 2, 1]);
    folder.npy("0.npy", &image.tensor());
    folder.npy("1.npy", &numbers(&[1, 2], [f64::NAN, 1e38]));
    folder
}

#[test]
fn every_starter_runs_and_every_default_is_valid() {
    let folder = data([200, 200]);
    for schema in schemas() {
        let graph = folder.around(SUPPLIES, schema).with_batch_size(2);
        // The user's code needs a GPU or a Python.
        if schema.category != Category::Code {
            assert_eq!(run(&graph, cpu())[0].samples().len(), 2, "{}", schema.name);
        }
        for param in schema.params() {
            let case = format!("{}, `{}`", schema.name, param.name);
            assert!(param.summary.ends_with('.'), "{case}");
            let (low, high) = param.slider.unwrap_or(param.range);
            assert!(param.range.0 <= low && low < high && high <= param.range.1, "{case}");
            if let Some(default) = param.default {
                let node = starter(schema).with(param.name, default.parse::<Value>().unwrap());
                assert!(!check(&graph.clone().with_node("x", node)).has_errors(), "{case}");
            }
        }
    }
}

/// A panic in a worker reaches the caller as an error that names no node.
fn runs_or_names_a_node(graph: &Graph) -> bool {
    let outcome = try_run(graph, cpu().threads(1)).map(drop).map_err(|error| error.to_string());
    if let Err(message) = &outcome {
        assert!(
            ["node \"", "output \""].iter().any(|place| message.starts_with(place))
                && !message.contains("a fault in"),
            "{message}\n{graph}"
        );
    }
    outcome.is_ok()
}

#[test]
fn hostile_values_in_every_argument_of_every_operator() {
    let (folder, values) = (data([4, 6]), VALUES.parse::<Value>().unwrap());
    for schema in schemas() {
        let graph = folder.around(SUPPLIES, schema).with_batch_size(2);
        let mut small = starter(schema);
        for (name, value) in &mut small.arguments {
            if ["size", "crop", "output_size"].contains(&name.as_str()) {
                *value = [3, 4].into();
            }
        }
        let mut ran = 0;
        for param in schema.params() {
            for value in values.children() {
                let mut node = small.clone().with(param.name, value.clone());
                // Arguments that stand in for the starter's would otherwise never be reached.
                let problems = check(&graph.clone().with_node("x", node.clone())).problems;
                if problems.iter().any(|problem| problem.message.contains("can't go with")) {
                    node.arguments.retain(|name, _| {
                        name == param.name || (name == "input" && param.name != "inputs")
                    });
                }
                ran += usize::from(runs_or_names_a_node(&graph.clone().with_node("x", node)));
            }
        }
        assert!(ran > 0 || schema.category == Category::Code, "{}", schema.name);
    }
}

#[test]
fn mutated_text_is_refused_or_reads_back_the_same() {
    let pieces = [
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        "\"",
        "'",
        "\\",
        "/*",
        "//",
        "r#",
        "-",
        ".",
        "0",
        "é",
        "\n",
        "\0",
        "From",
        "()",
        "1e999",
        "#![enable(implicit_some)]",
        "Some(",
        "b\"",
    ];
    let (folder, rng) = (Folder::numbered(3), &mut TestRng::new(11));
    let (original, mut valid) = (EVERYTHING.parse::<Graph>().unwrap(), 0);
    for _ in 0..1200 {
        let mut text: Vec<char> = EVERYTHING.chars().collect();
        for _ in 0..rng.pick(&[1, 1, 1, 3]) {
            let at = rng.below(text.len());
            let end = text.len().min(at + rng.pick(&[0, 0, 1, 1, 5, 40]));
            let piece = rng.pick(&pieces);
            text.splice(at..end, rng.pick(&["", piece]).chars());
        }
        let text = String::from_iter(text);
        match text.parse::<Graph>() {
            Err(error) => assert_says(&error.to_string(), &["--> graph:"]),
            Ok(mut graph) => {
                let written = graph.to_string();
                assert_eq!(written.parse::<Graph>().unwrap().to_string(), written, "{text}");
                let checked = check(&graph);
                assert!(
                    checked.problems.iter().all(|problem| graph.describe(problem).contains("-->")),
                    "{text}"
                );
                if !checked.has_errors() && graph != original {
                    graph.folder = folder.path().to_owned();
                    valid += usize::from(runs_or_names_a_node(&graph));
                }
            }
        }
    }
    assert!(valid > 5, "{valid}");
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    for (open, close) in
        [("[", "]"), ("PerBatch(", ")"), ("(a: ", ")"), ("{1: ", "}"), ("Some(", ")")]
    {
        let value = format!("{}1{}", open.repeat(5000), close.repeat(5000));
        assert_says(&value.parse::<Value>().unwrap_err().to_string(), &["limit of 60 nested"]);
    }
    let mean = |depth| (0..depth).fold(Value::from(7), |inner, _| Value::from([inner]));
    let around = |depth| {
        let node = Node::new("Constant").with("value", mean(depth));
        Graph::new().with_node("x", node).with_output("x", "x")
    };
    let is_too_deep = |graph: &Graph| {
        check(graph).problems.iter().any(|problem| problem.message.contains("limit of 60 nested"))
    };
    assert!(!is_too_deep(&around(60).to_string().parse().unwrap()));
    assert!(is_too_deep(&around(61)));
    assert!(is_too_deep(&around(0).with_variable("deep", mean(2000))));
    let nested = format!("{}7{}", "PerBatch(Choice([".repeat(8), "]))".repeat(8));
    let graph = graph(&format!(r#""x": Normal(stddev: 0, mean: {nested})"#), &["x"]);
    assert_eq!(firsts(&run(&graph, cpu()), "x"), [7.0; 16]);
}

#[test]
fn a_chain_of_thousands_of_nodes_runs() {
    let mut graph = graph(r#""0": Normal(shape: [2, 3, 1])"#, &["0", "3001"]).with_batch_size(1);
    for n in (1..=3001).rev() {
        graph = graph.with_node(
            &n.to_string(),
            Node::new("Flip").with("input", Value::wire((n - 1).to_string())),
        );
    }
    let batches = run(&graph, cpu());
    test_images(&batches, "3001")[0]
        .assert_is(&test_images(&batches, "0")[0].mirrored(false, true), "the chain");
}

#[test]
fn too_many_nodes_are_refused_but_still_open() {
    let flips = (0..10_001).map(|n| format!(r#""{n}": CoinFlip()"#));
    let graph = graph(&Vec::from_iter(flips).join(",\n"), &["0"]);
    assert_says(&failure(&graph, cpu()), &["10001 nodes are past the limit of 10000"]);
}

#[test]
fn a_vast_file_is_not_read_as_a_graph() {
    let folder = Folder::new();
    let path = folder.path().join("train.tar");
    std::fs::File::create(&path).unwrap().set_len(1 << 40).unwrap();
    assert_says(&Graph::load(&path).unwrap_err().to_string(), &["train.tar", "limit of 256 MiB"]);
}
