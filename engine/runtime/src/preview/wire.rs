//! From a graph's text to the port to show. Errors elsewhere in the graph don't matter.

use super::{GraphText, Previewer, Tap};
use pasteup_compiler::argument::PortId;
use pasteup_compiler::check::{Checked, check_with};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_ir::error::{Error, Result};
use std::sync::Arc;

/// The suffix of the id of the Decode node that a preview inserts after a file wire.
pub const DECODED: &str = " (decoded)";

/// A graph, with a decoder after each of its files.
pub struct Parsed {
    text: GraphText,
    graph: Graph,
    pub checked: Checked,
}

impl Parsed {
    /// The port to show for a wire. For an undecoded file, that of its inserted `Decode`.
    pub fn port(&self, wire: &PortRef) -> Result<PortId> {
        let port =
            self.checked.port(wire).and_then(|port| match self.checked.types[port].is_file {
                true => self.checked.port(&decoded(&self.checked.port_ref(port)).into()),
                false => Some(port),
            });
        port.ok_or_else(|| Error::invalid(self.first_error_before(wire)))
    }

    pub fn tapped(&self, wire: &PortRef, tap: Tap) -> Result<PortId> {
        let (checked, shown) = (&self.checked, self.port(wire)?);
        let input = |port: PortId| checked.nodes[checked.owner(port)].args.main_input();
        match tap {
            Tap::Wire => Ok(shown),
            Tap::Input => match checked.port(wire).and_then(input) {
                Some(port) => self.port(&checked.port_ref(port)),
                None => {
                    let id = wire.node(&self.graph);
                    Err(Error::invalid(format!("node {id:?} has no input")))
                }
            },
            Tap::Original => {
                let back =
                    |&port: &PortId| input(port).filter(|&port| !checked.types[port].is_file);
                Ok(std::iter::successors(Some(shown), back).last().unwrap_or(shown))
            }
        }
    }

    /// The error of the nearest broken node at or before a wire.
    fn first_error_before(&self, wire: &PortRef) -> String {
        let Self { graph, checked, .. } = self;
        let mut reached = indexmap::IndexSet::from([wire.node(graph)]);
        let mut next = 0;
        while let Some(&id) = reached.get_index(next) {
            if let Some(problem) =
                checked.problems.iter().find(|p| p.is_error() && p.place.node() == Some(id))
            {
                return problem.to_string();
            }
            let values = graph.nodes.get(id).into_iter().flat_map(|node| node.arguments.values());
            reached.extend(values.flat_map(Value::wires).map(|wire| wire.node(graph)));
            next += 1;
        }
        format!("there is no wire {wire:?} to show")
    }
}

/// The id of the Decode node that previews add after an undecoded file.
fn decoded(wire: &PortRef) -> String {
    format!("{wire}{DECODED}")
}

impl Previewer {
    /// Parses and checks a graph. The latest one is cached, as most requests are about the same
    /// one.
    pub(super) fn parse(&mut self, text: &GraphText) -> Result<Arc<Parsed>> {
        if let Some(parsed) = self.parsed.as_ref().filter(|parsed| parsed.text == *text) {
            return Ok(parsed.clone());
        }
        let mut graph: Graph = text.ron.parse()?;
        graph.folder.clone_from(&text.folder);
        let plain = check_with(&graph, &self.overrides);
        for port in (0..plain.types.len()).filter(|&port| plain.types[port].is_file) {
            let wire = plain.port_ref(port);
            let decode = Node::new("Decode").with("input", Value::wire(&wire));
            graph = graph.with_node(&decoded(&wire), decode);
        }
        let mut checked = check_with(&graph, &self.overrides);
        checked.allows_code |= text.allows_code;
        Ok(self.parsed.insert(Arc::new(Parsed { text: text.clone(), graph, checked })).clone())
    }
}
