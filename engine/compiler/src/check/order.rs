//! Sorts nodes topologically, and finds cycles.

use crate::graph::Graph;
use crate::graph::PortRef;
use pasteup_ir::error::{Place, Problem};

pub struct Order {
    /// Indices into the graph's nodes.
    pub nodes: Vec<usize>,
    /// How many of the leading `nodes` some output depends on.
    pub used: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Waiting,
    Open,
    Done,
}

/// A depth-first search from the outputs, so that the order of nodes in the file doesn't matter.
pub fn sort(graph: &Graph, problems: &mut Vec<Problem>) -> Order {
    let mut search = Search {
        graph,
        visits: vec![Visit::Waiting; graph.nodes.len()],
        sorted: Vec::new(),
        problems,
    };
    graph
        .outputs
        .values()
        .filter_map(|wire| source(graph, wire))
        .for_each(|node| search.visit(node));
    let used = search.sorted.len();
    (0..graph.nodes.len()).for_each(|node| search.visit(node));
    Order { nodes: search.sorted, used }
}

fn source(graph: &Graph, wire: &PortRef) -> Option<usize> {
    graph.nodes.get_index_of(wire.node(graph))
}

struct Search<'a> {
    graph: &'a Graph,
    visits: Vec<Visit>,
    sorted: Vec<usize>,
    problems: &'a mut Vec<Problem>,
}

impl<'a> Search<'a> {
    /// Marks a node as open, and gives a stack of its wires as (argument, source), main input on
    /// top.
    fn open(&mut self, node: usize) -> (usize, Vec<(&'a str, usize)>) {
        self.visits[node] = Visit::Open;
        let graph = self.graph;
        let mut wires = Vec::new();
        for (name, value) in &graph.nodes[node].arguments {
            wires.extend(
                value.wires().filter_map(|wire| Some((name.as_str(), source(graph, wire)?))),
            );
        }
        wires.sort_by_key(|&(name, _)| (!name.starts_with("input"), name));
        wires.reverse();
        (node, wires)
    }

    fn visit(&mut self, start: usize) {
        if self.visits[start] != Visit::Waiting {
            return;
        }
        // A long chain of nodes must not overflow the stack, hence no recursion.
        let mut path = vec![self.open(start)];
        while let Some((node, wires)) = path.last_mut() {
            let node = *node;
            match wires.pop() {
                None => {
                    self.visits[node] = Visit::Done;
                    self.sorted.push(node);
                    path.pop();
                }
                Some((_, source)) if self.visits[source] == Visit::Waiting => {
                    path.push(self.open(source))
                }
                Some((argument, source)) if self.visits[source] == Visit::Open => {
                    let id =
                        |node| self.graph.nodes.get_index(node).map_or("", |(id, _)| id.as_str());
                    let between =
                        path.iter().rev().map(|&(node, _)| node).take_while(|&node| node != source);
                    let cycle: Vec<String> = [source]
                        .into_iter()
                        .chain(between)
                        .chain([source])
                        .map(|node| format!("{:?}", id(node)))
                        .collect();
                    let message = format!(
                        "the wires form a cycle, {}; remove one of them",
                        cycle.join(" → ")
                    );
                    self.problems.push(Problem::error(
                        Place::Value(id(node).into(), argument.into()),
                        message,
                    ));
                }
                Some(_) => {}
            }
        }
    }
}
