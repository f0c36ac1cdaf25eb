//! A graph's text, and a lone value as `--set` takes it.
#![no_main]

use pasteup_compiler::graph::{Graph, Value};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    if let Ok(value) = text.parse::<Value>() {
        pasteup_fuzz::examine(&Graph::new().with_variable("value", value));
    }
    if let Ok(graph) = text.parse() {
        pasteup_fuzz::examine(&graph);
    }
});
