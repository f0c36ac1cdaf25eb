//! A picture file holds pixels, so a training graph is saved without its normalisation.

use crate::{DType, Graph, Value};
use pasteup_engine::check::{Checked, Overrides, check_with};
use std::collections::BTreeMap;

const OPERATOR: &str = "CropMirrorNormalize";

/// The arguments that turn pixels into a network's values, or are measured in those.
const NORMALIZING: [&str; 6] = ["mean", "std", "scale", "shift", "fill_values", "pad_output"];

/// Where an output is no longer pixels, the node that made it so only crops and mirrors. Its id
/// stays, and with it every draw. Gives a note for each such node.
pub fn leave_out(graph: &mut Graph, overrides: &Overrides) -> Vec<String> {
    let checked = check_with(graph, overrides);
    if checked.has_errors() {
        return Vec::new();
    }
    // A variable that is set must stay known, even if its only use goes.
    graph.variables.extend(overrides.variables.clone());
    let found = graph.outputs.values().filter_map(|wire| normalizer(graph, &checked, wire));
    let found: BTreeMap<String, DType> = found.collect();
    let mut notes = Vec::new();
    for (id, dtype) in found {
        let arguments = &mut graph.nodes[&id].arguments;
        arguments.retain(|name, _| !NORMALIZING.contains(&name.as_str()));
        arguments.insert("dtype".into(), dtype.into());
        notes.push(format!("PNG holds pixels, so node {id:?} gives {dtype} and doesn't normalise"));
    }
    notes
}

/// The node at which a wire stops being pixels, if it normalises, and the type of those pixels.
fn normalizer<'a>(
    graph: &'a Graph,
    checked: &Checked,
    mut wire: &'a str,
) -> Option<(String, DType)> {
    let mut below = None;
    loop {
        let dtype = checked.wire_type(wire)?.image_dtype()?;
        if matches!(dtype, DType::U8 | DType::U16) {
            let id: &String = below?;
            return (graph.nodes[id].operator == OPERATOR).then(|| (id.clone(), dtype));
        }
        let owner = |id: &str| graph.nodes.get_key_value(id);
        let (id, node) = owner(wire).or_else(|| owner(wire.rsplit_once('.')?.0))?;
        let Value::Wire(input) = node.arguments.get("input")? else { return None };
        (below, wire) = (Some(id), input);
    }
}
