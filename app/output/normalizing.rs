//! A picture file holds pixels, so a training graph is saved without its normalisation.

use crate::{DType, Graph, Node, Value};
use pasteup_engine::check::{Checked, Overrides, check_with};
use std::collections::{BTreeMap, BTreeSet};

const OPERATOR: &str = "CropMirrorNormalize";

/// The arguments that turn pixels into a network's values, or are measured in those.
const NORMALIZING: [&str; 6] = ["mean", "std", "scale", "shift", "fill_values", "pad_output"];

/// Makes pixels of the outputs that one node has normalised. Ids stay, and with them every draw.
/// Gives a note for each change.
pub fn leave_out(graph: &mut Graph, overrides: &Overrides) -> Vec<String> {
    let checked = check_with(graph, overrides);
    if checked.has_errors() {
        return Vec::new();
    }
    // A variable that is set must stay known, even if its only use goes.
    graph.variables.extend(overrides.variables.clone());
    let mut outputs_of: BTreeMap<String, (DType, Vec<String>)> = BTreeMap::new();
    for (name, wire) in &graph.outputs {
        if let Some((id, dtype)) = normalizer(graph, &checked, wire) {
            outputs_of.entry(id).or_insert((dtype, Vec::new())).1.push(name.clone());
        }
    }
    let mut notes = Vec::new();
    for (id, (dtype, outputs)) in outputs_of {
        // A later node's arguments are in normalised values, so then the normalisation must happen.
        let takes_it = |node: &Node| sources(graph, node).any(|(_, source)| source == id);
        if !graph.nodes.values().any(|node| node.operator != "Targets" && takes_it(node)) {
            let arguments = &mut graph.nodes[&id].arguments;
            arguments.retain(|name, _| !NORMALIZING.contains(&name.as_str()));
            arguments.insert("dtype".into(), dtype.into());
            notes.push(format!(
                "PNG holds pixels, so node {id:?} gives {dtype} and doesn't normalise"
            ));
        } else if let Some(inverse) = inverse(graph, &graph.nodes[&id]) {
            for name in outputs {
                let mut new = format!("{name} as pixels");
                while graph.nodes.contains_key(&new) {
                    new.push('\'');
                }
                let wire = std::mem::replace(&mut graph.outputs[&name], new.clone());
                graph.nodes.insert(
                    new,
                    inverse.clone().with("input", Value::wire(&wire)).with("dtype", dtype),
                );
                notes.push(format!("PNG holds pixels, so output {name:?} has the normalisation of node {id:?} undone"));
            }
        }
    }
    notes
}

/// Each wire that a node takes, and the node that it comes from.
fn sources<'a>(graph: &'a Graph, node: &'a Node) -> impl Iterator<Item = (&'a str, &'a str)> {
    node.arguments.values().flat_map(Value::wires).map(|wire| (wire, graph.split_wire(wire).0))
}

/// The one node at which all of a wire's images stop being pixels, if it normalises, and their type.
fn normalizer(graph: &Graph, checked: &Checked, wire: &str) -> Option<(String, DType)> {
    let dtype = |wire: &str| checked.wire_type(wire)?.image_dtype();
    let is_pixels = |dtype| matches!(dtype, DType::U8 | DType::U16);
    dtype(wire).filter(|&dtype| !is_pixels(dtype))?;
    let (last, _) = graph.split_wire(wire);
    let (mut waiting, mut seen, mut found) = (vec![last], BTreeSet::new(), BTreeMap::new());
    while let Some(id) = waiting.pop() {
        // Targets hands on attached images, which no normalisation touches.
        let node = Some(&graph.nodes[id]).filter(|node| node.operator != "Targets")?;
        for (input, dtype) in
            sources(graph, node).filter_map(|(wire, source)| Some((source, dtype(wire)?)))
        {
            if is_pixels(dtype) {
                found.insert(id, dtype);
            } else if seen.insert(input) {
                waiting.push(input);
            }
        }
    }
    let (id, dtype) = found.pop_first()?;
    let normalizes = |id: &str| graph.nodes[id].operator == OPERATOR;
    let is_alone = found.is_empty()
        && !seen.into_iter().chain([last]).any(|other| other != id && normalizes(other));
    (is_alone && normalizes(id)).then(|| (id.to_owned(), dtype))
}

/// The node that undoes a normalisation, if that is the same for all samples.
fn inverse(graph: &Graph, node: &Node) -> Option<Node> {
    fn numbers(graph: &Graph, value: &Value) -> Option<Vec<f64>> {
        match value {
            &Value::Int(number) => Some(vec![number as f64]),
            &Value::Float(number) => Some(vec![number]),
            Value::Var(name) => numbers(graph, graph.variables.get(name)?),
            Value::List(items) => items.iter().map(|item| numbers(graph, item)?.pop()).collect(),
            _ => None,
        }
    }
    let argument = |name, default| {
        node.arguments.get(name).map_or(Some(vec![default]), |value| numbers(graph, value))
    };
    let (means, stds) = (argument("mean", 0.0)?, argument("std", 1.0)?);
    let (scale, shift) = (argument("scale", 1.0)?.pop()?, argument("shift", 0.0)?.pop()?);
    let channels = means.iter().cycle().zip(stds.iter().cycle()).take(means.len().max(stds.len()));
    let (means, stds): (Vec<f64>, Vec<f64>) =
        channels.map(|(mean, std)| (shift - mean * scale / std, scale / std)).unzip();
    let is_invertible = scale != 0.0 && !node.arguments.contains_key("pad_output");
    is_invertible.then(|| {
        Node::new(OPERATOR).with("mean", means).with("std", stds).with("output_layout", "HWC")
    })
}
