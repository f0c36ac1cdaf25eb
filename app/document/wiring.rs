//! A graph's wires and ports, and the rules for which connections are valid.

use super::Document;
use super::edit::{replace_within, unused_name};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Graph, Value};
use pasteup_compiler::ops;
use pasteup_compiler::schema::{Arity, Carries, Kind, Param, Schema};
use std::collections::HashSet;

/// Where a wire can end.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Socket {
    Argument {
        node: String,
        name: String,
    },
    Output(String),
    /// A wire that ends here becomes a new output.
    NewOutput,
}

impl Socket {
    pub fn argument(node: &str, name: &str) -> Self {
        Self::Argument { node: node.to_owned(), name: name.to_owned() }
    }
}

/// One connection: a wire as the file spells it, and a socket that consumes it.
#[derive(Clone, Debug)]
pub struct Link {
    pub wire: PortRef,
    pub socket: Socket,
}

pub struct NodePort {
    /// The shortest spelling of the port's wire.
    pub wire: PortRef,
    pub name: String,
    pub summary: &'static str,
    /// The checked type as text. Empty for a broken node.
    pub type_text: String,
    /// What the port carries by the checker, or by the schema if the node is broken.
    pub carries: Carries,
}

pub fn links(graph: &Graph) -> Vec<Link> {
    let mut links = Vec::new();
    for (id, node) in &graph.nodes {
        for (name, value) in &node.arguments {
            let link =
                |wire: &PortRef| Link { wire: wire.into(), socket: Socket::argument(id, name) };
            links.extend(value.wires().map(link));
        }
    }
    for (name, wire) in &graph.outputs {
        links.push(Link { wire: wire.clone(), socket: Socket::Output(name.clone()) });
    }
    links
}

/// The nodes that `id` takes wires from.
fn sources<'a>(graph: &'a Graph, id: &str) -> Vec<&'a str> {
    let values = graph.nodes.get(id).into_iter().flat_map(|node| node.arguments.values());
    let named = values.flat_map(Value::wires).map(|wire| wire.node(graph));
    named.filter(|source| graph.nodes.contains_key(*source)).collect()
}

/// What an argument takes from a wire, if it takes one.
pub fn wanted(param: &Param) -> Option<Carries> {
    match param.kind {
        Kind::Input(carries) => Some(carries),
        Kind::Bool | Kind::Int | Kind::Float if !param.fixed => Some(Carries::Numbers),
        _ => None,
    }
}

/// The operator's main input, if that can take such a wire.
pub fn input_for(schema: &Schema, carried: Carries) -> Option<&'static Param> {
    let mut inputs = schema.params().filter(|param| param.required || param.name == "input");
    inputs.find(|param| matches!(param.kind, Kind::Input(wanted) if fits(carried, wanted)))
}

pub fn fits(carried: Carries, wanted: Carries) -> bool {
    match (carried, wanted) {
        (Carries::Anything, _) | (_, Carries::Anything) => true,
        (Carries::Array, other) | (other, Carries::Array) => other != Carries::File,
        _ => carried == wanted,
    }
}

fn param(graph: &Graph, node: &str, name: &str) -> Option<&'static Param> {
    ops::schema(&graph.nodes.get(node)?.operator)?.param(name)
}

fn noun(carries: Carries) -> &'static str {
    match carries {
        Carries::File => "an undecoded file",
        Carries::Image => "an image",
        Carries::Numbers => "numbers",
        Carries::Array | Carries::Anything => "an image or numbers",
    }
}

/// A node, and all that it depends on.
pub fn upstream<'a>(graph: &'a Graph, node: &'a str) -> HashSet<&'a str> {
    let (mut pending, mut seen) = (vec![node], HashSet::new());
    while let Some(next) = pending.pop() {
        if seen.insert(next) {
            pending.extend(sources(graph, next));
        }
    }
    seen
}

/// The port names of an unknown operator: `result`, and any that the graph's wires name.
fn guessed_ports(graph: &Graph, id: &str) -> Vec<String> {
    let mut names = vec!["result".to_owned()];
    for link in links(graph) {
        match link.wire.split(graph) {
            (node, Some(port)) if node == id && !names.iter().any(|name| name == port) => {
                names.push(port.to_owned());
            }
            _ => {}
        }
    }
    names
}

impl Document {
    /// A node's ports: those of its schema or its own declaration, then, for Targets, one for each
    /// attached image.
    pub fn ports(&self, id: &str) -> Vec<NodePort> {
        let Some(node) = self.graph().nodes.get(id) else { return Vec::new() };
        let own = ops::schema(&node.operator).map_or(&[][..], |schema| schema.ports);
        let guessed = if own.is_empty() { guessed_ports(self.graph(), id) } else { Vec::new() };
        let guessed = guessed.iter().map(|name| (name.as_str(), "", Carries::Anything));
        let own: Vec<_> = match ops::code::declared_ports(node) {
            Some(names) => {
                names.into_iter().map(|name| (name, "A result.", Carries::Array)).collect()
            }
            None => own.iter().map(|port| (port.name, port.summary, port.carries)).collect(),
        };
        let attached = self.checked().port_names(id).into_iter().flatten().skip(own.len());
        let attached = attached.map(|name| (name.as_str(), "An attached image.", Carries::Image));
        let all = own.into_iter().chain(attached).chain(guessed);
        let port = |(index, (name, summary, promised)): (usize, (&str, _, _))| {
            let wire = PortRef::at(id, index, name);
            let found = self.checked().wire_type(&wire);
            NodePort {
                name: name.to_owned(),
                summary,
                type_text: found.map(ToString::to_string).unwrap_or_default(),
                carries: found.map_or(promised, |found| found.carries()),
                wire,
            }
        };
        all.enumerate().map(port).collect()
    }

    pub fn carried(&self, wire: &PortRef) -> Carries {
        let (node, name) = wire.split(self.graph());
        let port =
            self.ports(node).into_iter().find(|port| name.is_none_or(|name| name == port.name));
        port.map_or(Carries::Anything, |port| port.carries)
    }

    /// What a socket takes, if it takes a wire.
    fn taken_by(&self, socket: &Socket) -> Option<Carries> {
        let Socket::Argument { node, name } = socket else { return Some(Carries::Array) };
        let Some(param) = param(self.graph(), node, name) else {
            // An argument without a schema accepts any wire if it already has one.
            let value = self.graph().nodes.get(node)?.arguments.get(name);
            return matches!(value, Some(Value::Wire(_))).then_some(Carries::Anything);
        };
        wanted(param)
    }

    pub fn wanted_by(&self, socket: &Socket) -> Carries {
        self.taken_by(socket).unwrap_or(Carries::Anything)
    }

    /// Why `wire` cannot end in `socket`, if it cannot.
    pub fn refusal(&self, wire: &PortRef, socket: &Socket) -> Option<String> {
        let Socket::Argument { node, name } = socket else {
            return (self.carried(wire) == Carries::File).then(|| {
                format!("“{wire}” gives an undecoded file, which cannot be an output. Put a Decode node after it.")
            });
        };
        let source = wire.node(self.graph());
        if source == node {
            return Some("A node cannot feed itself.".to_owned());
        }
        if upstream(self.graph(), source).contains(node.as_str()) {
            return Some(format!("That would make a cycle: “{source}” already needs “{node}”."));
        }
        let Some(wanted) = self.taken_by(socket) else {
            return Some(format!("“{name}” takes no wire."));
        };
        let carried = self.carried(wire);
        let way_out =
            if carried == Carries::File { " Put a Decode node between them." } else { "" };
        (!fits(carried, wanted)).then(|| {
            format!(
                "“{name}” takes {}, but “{wire}” gives {}.{way_out}",
                noun(wanted),
                noun(carried)
            )
        })
    }

    /// The wires that could end in `socket`.
    pub fn wires_for(&self, socket: &Socket) -> Vec<PortRef> {
        let all = self.graph().nodes.keys().flat_map(|id| self.ports(id));
        all.map(|port| port.wire).filter(|wire| self.refusal(wire, socket).is_none()).collect()
    }
}

pub(super) fn connect(graph: &mut Graph, wire: &PortRef, socket: &Socket) {
    match socket {
        Socket::Argument { node, name } => {
            let gathers = param(graph, node, name).is_some_and(takes_many_inputs);
            let Some(node) = graph.nodes.get_mut(node) else { return };
            let value = match node.arguments.get(name) {
                Some(Value::List(items)) if gathers => {
                    [&items[..], &[Value::wire(wire)]].concat().into()
                }
                Some(only) if gathers => [only.clone(), Value::wire(wire)].into(),
                None if gathers => [Value::wire(wire)].into(),
                _ => Value::wire(wire),
            };
            // People expect to read a node's input before its other arguments.
            if name == "input" {
                node.arguments.shift_insert(0, name.clone(), value);
            } else {
                node.arguments.insert(name.clone(), value);
            }
        }
        Socket::Output(name) => {
            graph.outputs.insert(name.clone(), wire.to_owned());
        }
        Socket::NewOutput => {
            let (node, port) = wire.split(graph);
            let name = unused_name(port.unwrap_or(node), |name| graph.outputs.contains_key(name));
            graph.outputs.insert(name, wire.to_owned());
        }
    }
}

pub(super) fn replug(graph: &mut Graph, link: &Link, wire: &PortRef) {
    match &link.socket {
        Socket::Argument { node, name } => {
            if let Some(value) =
                graph.nodes.get_mut(node).and_then(|node| node.arguments.get_mut(name))
            {
                replace_within(value, &Value::wire(&link.wire), &Value::wire(wire));
            }
        }
        socket => connect(graph, wire, socket),
    }
}

pub(super) fn takes_many_inputs(param: &Param) -> bool {
    matches!(param.kind, Kind::Input(_)) && param.arity != Arity::One
}

pub(super) fn disconnect(graph: &mut Graph, wire: &PortRef, socket: &Socket) {
    match socket {
        Socket::Argument { node, name } => {
            let param = param(graph, node, name);
            let Some(node) = graph.nodes.get_mut(node) else { return };
            let Some(value) = node.arguments.get_mut(name) else { return };
            let plugged = Value::wire(wire);
            match value {
                Value::List(items) if param.is_some_and(takes_many_inputs) => {
                    items.retain(|item| *item != plugged);
                }
                // A number takes the wire's place, so that the list keeps its shape.
                Value::List(_) | Value::Draw(..) | Value::Foreign(_) => {
                    let least = param.map_or(0.0, |param| param.range.0.max(0.0).ceil());
                    replace_within(value, &plugged, &Value::Int(least as i64));
                }
                _ => {}
            }
            if *value == plugged || *value == Value::List(Vec::new()) {
                node.arguments.shift_remove(name);
            }
        }
        Socket::Output(name) => drop(graph.outputs.shift_remove(name)),
        Socket::NewOutput => {}
    }
}
