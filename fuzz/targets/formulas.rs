//! The formula of an Expression, which is parsed, typed, compiled and computed.
#![no_main]

use pasteup_compiler::graph::{Graph, Node, Value};
use std::sync::LazyLock;

static INPUTS: LazyLock<Graph> = LazyLock::new(|| {
    let nodes = r#""a": Constant(value: [[[0, 1, 255], [7, 8, 9]]], dtype: U8),
        "b": Normal(stddev: 1e30), "c": Constant(value: [-2147483648, 0, 3], dtype: I32)"#;
    let graph =
        format!(r#"Graph(version: 1, batch_size: 1, nodes: {{{nodes}}}, outputs: {{"x": "x"}})"#);
    graph.parse().unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(formula) = str::from_utf8(bytes) else { return };
    let wire = |node: Node, name| node.with(name, Value::wire(name));
    let node = ["a", "b", "c"].into_iter().fold(Node::new("Expression"), wire);
    pasteup_fuzz::run(&INPUTS.clone().with_node("x", node.with("formula", formula)));
});
