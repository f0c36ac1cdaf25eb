//! A part of a graph, as the clipboard holds it: a small graph of its own.

use super::wiring::{self, Link};
use super::{Edit, OUTPUTS, remarks, unused_name};
use pasteup_compiler::graph::{Graph, Value};
use pasteup_compiler::ops;

/// A fragment with the nodes, frames and notes in `keys`, and the variables that they use.
pub fn copied(graph: &Graph, keys: &[String]) -> Graph {
    let has = |key: &str| keys.iter().any(|own| own == key);
    let mut fragment = Graph::new().with_seed(graph.seed).with_batch_size(graph.batch_size);
    fragment.nodes.clone_from(&graph.nodes);
    fragment.nodes.retain(|id, _| has(id));
    fragment.layout.positions.clone_from(&graph.layout.positions);
    fragment.layout.positions.retain(|key, _| has(key));
    let used = |name: &str| {
        let values = fragment.nodes.values().flat_map(|node| node.arguments.values());
        values.flat_map(Value::walk).any(|part| matches!(part, Value::Var(own) if own == name))
    };
    let mut variables = graph.variables.clone();
    variables.retain(|name, _| used(name));
    fragment.variables = variables;
    fragment.outputs.clone_from(&graph.outputs);
    fragment.outputs.retain(|_, wire| has(OUTPUTS) && has(wire.node(graph)));
    for (key, _, remark) in remarks(graph).filter(|(key, ..)| has(key)) {
        remarks::set(&mut fragment, &key, Some(remark.clone()));
    }
    fragment
}

/// Reads a whole graph, some lines of a graph's `nodes`, or one `Operator(..)`.
pub fn parse(text: &str) -> Result<Graph, String> {
    let nodes = |lines: String| {
        format!("Graph(version: 1, outputs: {{}}, nodes: {{\n{lines}\n}})").parse::<Graph>().ok()
    };
    let one_node = || {
        let schema = ops::schema(text.split('(').next()?.trim())?;
        nodes(format!("{:?}: {text}", super::stem_for(schema.name)))
    };
    let whole = Graph::parse_named(text, "clipboard");
    let fragment = whole.or_else(|error| nodes(text.to_owned()).or_else(one_node).ok_or(error));
    match fragment {
        Ok(fragment) if fragment.nodes.len() + remarks(&fragment).count() > 0 => Ok(fragment),
        Err(error) if text.contains("Graph(") => {
            Err(format!("The graph on the clipboard cannot be read: {error}"))
        }
        _ => Err("The clipboard holds no nodes. Copy some here, or from a graph file.".to_owned()),
    }
}

/// A replacement for the clashing `name`: its stem, with the next free number if needed.
fn next_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let is_numbered =
        |(stem, number): &(&str, &str)| !stem.is_empty() && number.parse::<u32>().is_ok();
    let stem = name.rsplit_once('_').filter(is_numbered).map_or(name, |(stem, _)| stem);
    unused_name(&stem.replace(['.', '@'], "_"), is_taken)
}

/// Gives new names to the nodes and variables whose names mean something else in `graph`.
fn avoid_clashes(fragment: &mut Graph, graph: &Graph) -> Result<(), String> {
    // A new name must not capture a wire that refers to a node outside the fragment.
    let named: Vec<String> =
        (wiring::links(fragment).iter()).map(|link| link.wire.node(fragment).into()).collect();
    for from in Vec::from_iter(fragment.nodes.keys().cloned()) {
        if graph.nodes.contains_key(&from) || !super::is_node_key(&from) {
            let to = next_name(&from, |id| {
                graph.nodes.contains_key(id)
                    || fragment.nodes.contains_key(id)
                    || named.iter().any(|name| name == id)
            });
            Edit::RenameNode { from, to }.apply(fragment)?;
        }
    }
    for (from, value) in fragment.variables.clone() {
        let means_another = |name: &str| graph.variables.get(name).is_some_and(|own| *own != value);
        if means_another(&from) {
            let to = next_name(&from, |name| {
                means_another(name) || fragment.variables.contains_key(name)
            });
            Edit::RenameVariable { from, to }.apply(fragment)?;
        }
    }
    Ok(())
}

/// The edit that adds a fragment to `graph`, and the keys of what it adds.
///
/// A wire from outside the fragment stays if `graph` has its node. An output comes along if its name is free.
pub fn pasted(mut fragment: Graph, graph: &Graph) -> Result<(Edit, Vec<String>), String> {
    avoid_clashes(&mut fragment, graph)?;
    for Link { wire, socket } in wiring::links(&fragment) {
        let is_in = |graph: &Graph| graph.nodes.contains_key(wire.node(graph));
        if !is_in(&fragment) && !is_in(graph) {
            wiring::disconnect(&mut fragment, &wire, &socket);
        }
    }
    let (mut edits, mut keys, mut grown) = (Vec::new(), Vec::new(), graph.clone());
    for (_, kind, remark) in remarks(&fragment) {
        let key = kind.unused_key(&grown);
        remarks::set(&mut grown, &key, Some(remark.clone()));
        edits.push(Edit::SetRemark { key: key.clone(), remark: Some(remark.clone()) });
        keys.push(key);
    }
    let position = |key: &str| fragment.layout.positions.get(key).copied().unwrap_or_default();
    if graph.nodes.is_empty() && !fragment.nodes.is_empty() {
        edits.push(Edit::Move { card: OUTPUTS.to_owned(), position: position(OUTPUTS) });
        keys.push(OUTPUTS.to_owned());
    }
    for (id, node) in &fragment.nodes {
        edits.push(Edit::AddNode { id: id.clone(), node: node.clone(), position: position(id) });
        keys.push(id.clone());
    }
    for (name, value) in fragment.variables {
        edits.push(Edit::SetVariable { name, value });
    }
    for (name, wire) in fragment.outputs {
        if !graph.outputs.contains_key(&name) {
            edits.push(Edit::Connect { wire, socket: wiring::Socket::Output(name) });
        }
    }
    Ok((Edit::Several(edits), keys))
}
