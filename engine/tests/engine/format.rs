//! Reading and writing graph files.

mod foreign_names;

use crate::support::*;
use pasteup_compiler::check::check;
use pasteup_compiler::graph::{Graph, Node, Value};

/// Every form that a file can take.
pub const EVERYTHING: &str = r##"// A comment.
Graph(
    version: 1,
    seed: 18446744073709551615,
    batch_size: 3, /* Another. */
    variables: {"data": ".", "side": Integer(4, 8), "steps": [[0, 1], [90, 0]]},
    nodes: {
        "tensor": CropMirrorNormalize(input: From("paste"), mirror: Coin(0.5), std: [255], dtype: F16, output_layout: "CHW"),
        "files": FileReader(file_root: Var("data"), random_shuffle: 1),
        "photo": Decode(input: From("files.data"), output_type: Rgb, device: Cpu),
        "crop": RandomResizedCrop(input: From("photo"), size: [Var("side"), 8], random_area: [5e-1, 1]),
        "light": Uniform(range: [0.6, 1.4]),
        "coin": CoinFlip,
        "naïve \"flip\".v2": Flip(
            input: From("crop"), // After a value.
            horizontal: From("coin") /* Before a comma. */,
            vertical: PerBatch(Choice([true, false])),
            probability: Schedule(Var("steps")),
        ),
        "paste": MultiPaste(input: From(r#"naïve "flip".v2"#), in_ids: [0, Integer(0, 2)], out_anchors: [[-1, 0], [Normal(0, 2), +1]], fill_value: [From("light"), Beta(2, 2), -0.5]),
    },
    outputs: {"images": "tensor", "coins": "coin"},
    layout: (positions: {"files": (0, -12.5), "photo": (240, 0)}, frames: {"a": (text: "Loading", position: (-8, 4), size: (300, 90), color: Blue)}, notes: {"a": (text: "Two\nlines")}),
)
"##;

#[test]
fn every_form_parses_checks_runs_and_survives_saving() {
    let folder = Folder::numbered(3);
    folder.write("graph.ron", format!("\u{feff}{}", EVERYTHING.replace('\n', "\r\n")));
    let graph = Graph::load(folder.path().join("graph.ron")).unwrap();
    assert_eq!(check(&graph).problems, []);
    assert_eq!((graph.seed, graph.batch_size), (u64::MAX, 3));
    assert_eq!(graph.layout.positions["files"], [0.0, -12.5]);
    let (frame, note) = (&graph.layout.frames["a"], &graph.layout.sticky_notes["a"]);
    assert_eq!((frame.position, frame.size, &*frame.color), ([-8.0, 4.0], [300.0, 90.0], "Blue"));
    assert_eq!(note.text, "Two\nlines");
    assert_eq!(
        graph.nodes["crop"].arguments["random_area"],
        vec![Value::Float(0.5), Value::Int(1)].into()
    );

    graph.save(folder.path().join("saved.ron")).unwrap();
    let saved = Graph::load(folder.path().join("saved.ron")).unwrap();
    assert_eq!(saved, graph);
    assert_eq!(saved.to_string(), graph.to_string());
    let [before, after] = [graph, saved].map(|graph| test_images(&run(&graph, cpu()), "images"));
    assert_eq!(before.len(), 3);
    before.iter().zip(&after).for_each(|(before, after)| after.assert_is(before, "saved"));
}

#[test]
fn seed_and_batch_size_have_defaults() {
    let graph: Graph = "Graph(version: 1, nodes: {}, outputs: {})".parse().unwrap();
    assert_eq!((graph.seed, graph.batch_size), (0, 16));
}

#[test]
fn awkward_values_read_back_as_they_were_written() {
    let texts = ["", "a\"b\\c", "line\nbreak\t\0", "é\u{301}\u{202e}🦀'", "#", "// no comment"];
    let floats = [1.0, -0.0, 0.1, 1e-300, 1e21, f64::MAX, f64::INFINITY, f64::NEG_INFINITY];
    let others = [
        Value::Int(i64::MIN),
        Value::Int(i64::MAX),
        Value::List(Vec::new()),
        Value::name("None"),
        Value::Bool(false),
    ];
    let values =
        texts.into_iter().flat_map(|text| [text.into(), Value::wire(text), Value::var(text)]);
    for value in values.chain(floats.map(Value::Float)).chain(others) {
        let graph = Graph::new().with_node(&value.to_string(), Node::new("Op").with("x", value));
        assert_eq!(graph.to_string().parse::<Graph>().unwrap(), graph);
    }
}

#[test]
fn moving_a_node_changes_one_line() {
    let mut graph: Graph = EVERYTHING.parse().unwrap();
    let before = graph.to_string();
    graph.layout.positions["photo"] = [7.0, 8.25];
    let after = graph.to_string();
    let changed: Vec<_> =
        after.lines().filter(|line| !before.contains(line)).map(str::trim).collect();
    assert_eq!(changed, [r#""photo": (7, 8.25),"#]);
    assert_eq!(before.lines().count(), after.lines().count());
}

#[test]
fn a_path_that_is_set_starts_at_the_working_directory_not_at_the_file() {
    let folder = Folder::of_images(&["beside-the-graph/a.png"]);
    let graph = folder.graph(r#""files": FileReader(file_root: Var("data"))"#, &["files.label"]);
    let graph = graph.with_variable("data", "beside-the-graph");
    assert_eq!(sources(&run(&graph, cpu())), ["a.png"]);
    let message = failure(&graph, cpu().set("data", "beside-the-graph"));
    assert_says(&message, &["cannot list the folder beside-the-graph"]);
}

#[test]
fn malformed_text_is_refused_at_its_line_and_column() {
    let in_nodes =
        |nodes: &str| format!("Graph(version: 1, outputs: {{}}, nodes: {{\n{nodes}\n}})");
    let in_layout = |fields: &str| {
        format!("Graph(version: 1, outputs: {{}}, nodes: {{}}, layout: (\n{fields}\n))")
    };
    for (text, cause, place) in [
        (String::new(), "the file is empty", "1:1"),
        ("[1]".into(), "starts with `Graph(`", "1:1"),
        ("Graph(nodes: {}, outputs: {})".into(), "lacks its `version`", "1:1"),
        ("Graph(version: 1, nodes: {})".into(), "lacks its `outputs`", "1:1"),
        ("Graph(version: 2, stages: [])".into(), "needs a newer pasteup", "1:16"),
        ("Graph(version: 1,\n batchsize: 2)".into(), "did you mean `batch_size`?", "2:2"),
        (
            "Graph(version: 1, nodes: {}, outputs: {},\nseed: -1)".into(),
            "`seed` must be a whole number",
            "2:7",
        ),
        ("Graph(version: 1, outputs: {},\nnodes: [])".into(), "listed in braces", "2:8"),
        (in_layout(r#"notes: {"a": (txt: "")}"#), "did you mean `text`?", "2:15"),
        (in_layout(r#"frames: {"a": (size: (inf, 1))}"#), "a size must be two finite", "2:22"),
        (in_layout(r#"frames: {"a": (color: 3)}"#), "a colour is a bare name", "2:23"),
        (in_nodes(r#""a": Flip(), "a": Flip()"#), "two nodes are called \"a\"", "2:14"),
        (in_nodes(r#"a: Flip()"#), "goes in quotes", "2:1"),
        (in_nodes(r#""a": 3"#), "must be an operator", "2:6"),
        (in_nodes(r#""é": Flip(x: 1, x: 2)"#), "`x` is given twice", "2:17"),
        (in_nodes(r#""a": Flip(From("b"))"#), "go by name", "2:10"),
        (in_nodes(r#""a": Flip(input: From(b))"#), "one name in quotes", "2:18"),
        (in_nodes(r#""a": Crop(crop: (1, 2))"#), "a list is written [1, 2]", "2:17"),
        (in_nodes(r#""a": Flip(x: Coin(p: 1))"#), "without names", "2:18"),
        (in_nodes(r#""a": Flip() "b": Flip()"#), "not valid RON", "2:13"),
        (in_nodes(r#""a": Crop(crop: [1 2])"#), "not valid RON", "2:20"),
        (in_nodes(r#""a": Flip(x: 1 y: 2)"#), "not valid RON", "2:16"),
    ] {
        let message = text.parse::<Graph>().unwrap_err().to_string();
        assert_says(&message, &[cause, &format!("graph:{place}\n")]);
    }
}

#[test]
fn the_manuals_example_has_no_problem() {
    let example = include_str!("../../../docs/graphs.md").split("```").nth(1).unwrap();
    assert_eq!(check(&example.trim_start_matches("ron").parse().unwrap()).problems, []);
}

#[test]
fn data_in_place_of_a_graph_is_called_what_it_is() {
    let folder = Folder::of_images(&["photos/a.png"]);
    for (path, cause) in [("photos", "it is a folder"), ("photos/a.png", "not UTF-8 text")] {
        let message = Graph::load(folder.path().join(path)).unwrap_err().to_string();
        assert_says(&message, &[path, cause, "name a .ron file"]);
    }
}

#[test]
fn an_unknown_operator_is_saved_whole_and_keeps_its_wires() {
    for (node, wires) in [
        (r#"Sparkle(input: From("a"), amount: Uniform(1, 2))"#, &["a"][..]),
        (
            r#"Sparkle(at: (1, From("a.x")), by: {"k": Glow(of: [From("b")], c: 'c')})"#,
            &["a.x", "b"],
        ),
        (r#"Sparkle(id: 18446744073709551615, mask: 0xff, text: ("From(\"a\")",))"#, &[]),
        ("Sparkle(From(\"a\"), 3 // Why.\n)", &["a"]),
        (r#"Sparkle(r#a.b: From("a"), twice: 1, twice: From(b))"#, &["a"]),
    ] {
        let graph = graph(&format!(r#""x": {node}"#), &["x"]);
        assert_says(&graph.to_string(), &[node]);
        assert_eq!(graph.to_string().parse::<Graph>().unwrap(), graph);
        assert_eq!(
            Vec::from_iter(graph.nodes["x"].arguments.values().flat_map(Value::wires)),
            wires
        );
        assert_says(&failure(&graph, cpu()), &["there is no operator `Sparkle`"]);
    }
}

#[test]
fn a_bypassed_node_gives_what_the_graph_gives_without_it() {
    let folder = Folder::labelled(&[[20, 30], [31, 17], [9, 9]]);
    let around = |node: &str, wire: &str| {
        let nodes = format!(
            r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")), {node}
            "crop": RandomResizedCrop(input: From("{wire}"), size: [8, 8])"#
        );
        folder.graph(&nodes, &["crop"]).with_variable("off", false)
    };
    let bytes = |graph: &Graph, options| {
        Vec::from_iter(samples(&run(graph, options), "crop").iter().map(values))
    };
    let without = bytes(&around("", "photo"), cpu());
    for (node, wire) in [
        (r#"Invert(input: From("photo"), bypass: true)"#, "x.image"),
        (r#"Cast(input: From("photo"), dtype: Wrong, bypass: 1)"#, "x"),
        (r#"Stack(inputs: [From("photo"), From("files.label")], bypass: true)"#, "x"),
        (r#"Sparkle(input: From("photo"), at: (1, 2), bypass: true)"#, "x"),
    ] {
        assert_eq!(bytes(&around(&format!(r#""x": {node},"#), wire), cpu()), without, "{node}");
    }
    let switched = around(r#""x": Invert(input: From("photo"), bypass: Var("off")),"#, "x");
    assert_ne!(bytes(&switched, cpu()), without);
    assert_eq!(bytes(&switched, cpu().set("off", true)), without);
}
