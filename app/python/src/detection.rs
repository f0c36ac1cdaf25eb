//! Rewires a graph's outputs to what a detection trainer's batch is made of.

use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_ir::error::{Error, Result};
use std::collections::HashSet;

/// The prefix of the added nodes' and outputs' names. It must match `PREFIX` in `_detection.py`.
const PREFIX: &str = "collate-";
/// The ports of Targets that `collate` converts to the trainer's own format.
const INSTANCE_PORTS: [&str; 8] = [
    "boxes",
    "classes",
    "category_ids",
    "is_crowd",
    "keypoints",
    "masks",
    "oriented_boxes",
    "instance_map",
];

/// The node and the port, if a wire comes from one of a Targets node's `INSTANCE_PORTS`.
fn instance_port<'a>(graph: &Graph, wire: &'a PortRef) -> Option<(&'a str, &'a str)> {
    let (id, port) = wire.split(graph);
    let port = port.unwrap_or(INSTANCE_PORTS[0]);
    (is_targets(graph, id) && INSTANCE_PORTS.contains(&port)).then_some((id, port))
}

fn is_targets(graph: &Graph, id: &str) -> bool {
    graph.nodes.get(id).is_some_and(|node| node.operator == "Targets")
}

/// The `INSTANCE_PORTS` that the graph gives as outputs.
pub fn instance_ports(graph: &Graph) -> Vec<String> {
    let ports = graph.outputs.values().filter_map(|wire| instance_port(graph, wire));
    ports.map(|(_, port)| port.to_owned()).collect()
}

/// A copy of the graph that outputs its image and these `ports` under [`PREFIX`], with normalised,
/// centred boxes. Its other outputs stay. `mask_stride` applies unless the graph sets one.
pub fn rewired(graph: &Graph, ports: &[String], mask_stride: i64, as_u8: bool) -> Result<Graph> {
    refuse_edited_targets(graph)?;
    let mut own = graph.outputs.values().filter_map(|wire| Some(instance_port(graph, wire)?.0));
    let Some(id) = own.next().filter(|id| own.all(|other| other == *id)) else {
        return Err(Error::invalid("`collate` takes the objects of exactly one Targets node"));
    };
    let mut targets = graph.nodes[id].clone();
    let input = graph.nodes[id].arguments.get("input").and_then(|input| input.wires().next());
    let source = input.map(|wire| wire.node(graph));
    // Only an image derived from Targets' input is sure to match its objects.
    let is_image = |(_, wire): &(&String, &PortRef)| {
        let node = wire.node(graph);
        !is_targets(graph, node) && source.is_some_and(|source| is_made_of(graph, node, source))
    };
    let Some((image_name, image)) = graph.outputs.iter().find(is_image) else {
        return Err(Error::invalid(format!(
            "`collate` needs the image that node {id:?} takes among the graph's outputs"
        )));
    };
    targets.arguments.entry("mask_stride".into()).or_insert(Value::Int(mask_stride));
    let targets = targets.with("box_format", Value::name("Cxcywh")).with("normalize", true);

    let [targets_id, image_id] = ["targets", "image"].map(|name| format!("{PREFIX}{name}"));
    let mut rewired = graph.clone().with_node(&targets_id, targets);
    rewired.outputs.retain(|name, wire| name != image_name && instance_port(graph, wire).is_none());
    // The checker would warn of a Targets node that has lost its outputs.
    let inputs = rewired.nodes.values().flat_map(|node| node.arguments.values());
    let wires = inputs.flat_map(Value::wires).chain(rewired.outputs.values());
    let read: HashSet<String> = wires.map(|wire| wire.node(graph).to_owned()).collect();
    rewired.nodes.retain(|id, _| read.contains(id) || !is_targets(graph, id));
    if as_u8 {
        let cast = Node::new("Cast").with("input", Value::wire(image)).with("rescale", true);
        rewired = rewired.with_node(&image_id, cast.with("dtype", Value::name("U8")));
    }
    let output = |port: &str| format!("{PREFIX}{port}");
    rewired = rewired.with_output(
        &output("image"),
        if as_u8 { PortRef::first(&image_id) } else { image.clone() },
    );
    Ok(ports.iter().fold(rewired, |graph, port| {
        graph.with_output(&output(port), PortRef::named(&targets_id, port))
    }))
}

/// Refuses a node that takes Targets' instance ports: `collate` reads those directly, so the node's
/// result would never reach the trainer.
fn refuse_edited_targets(graph: &Graph) -> Result<()> {
    for (id, node) in &graph.nodes {
        let mut wires = node.arguments.values().flat_map(Value::wires);
        if let Some((_, port)) = wires.find_map(|wire| instance_port(graph, wire)) {
            return Err(Error::invalid(format!(
                "`collate` takes `{port}` straight from Targets, so what node {id:?} makes of it \
                 would not train; remove that node, or make the trainer's batch yourself"
            )));
        }
    }
    Ok(())
}

/// Whether `node` is `source` or depends on it.
fn is_made_of<'a>(graph: &'a Graph, node: &'a str, source: &str) -> bool {
    let (mut pending, mut seen) = (vec![node], HashSet::new());
    while let Some(next) = pending.pop() {
        if let Some(found) = graph.nodes.get(next).filter(|_| seen.insert(next)) {
            let wires = found.arguments.values().flat_map(Value::wires);
            pending.extend(wires.map(|wire| wire.node(graph)));
        }
    }
    seen.contains(source)
}
