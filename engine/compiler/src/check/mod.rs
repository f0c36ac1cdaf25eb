//! Finds every problem in a graph without reading a file, and prepares the valid nodes to run.

mod bind;
mod bypass;
mod caching;
mod draws;
pub(crate) mod limits;
mod listing;
mod node;
mod order;
mod output_names;
mod wiring;

pub use listing::Listing;

use crate::argument::{Arguments, PortId};
use crate::graph::PortRef;
use crate::graph::{Graph, Value};
use crate::ops::{Operator, WireType};
use crate::schema::Category;
use indexmap::IndexMap;
use pasteup_ir::error::{Error, Place, Problem, Result, Severity, suggestion};
use pasteup_ir::escape::Escape;
use pasteup_ir::primitive::kernel::{Language, Script};
use pasteup_ir::random::Key;
use std::collections::HashMap;
use std::path::PathBuf;

pub use node::may_skip;

const MAX_BATCH_SIZE: usize = 65_536;

/// A run's overrides of the graph's settings.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Relative paths among these start at the working directory.
    pub variables: IndexMap<String, Value>,
    pub seed: Option<u64>,
    pub batch_size: Option<usize>,
    /// The ids of the `Feed` nodes that the calling program supplies.
    pub fed: Vec<String>,
    /// Whether the graph's Python and CUDA code may run. Checking never runs it.
    pub allows_code: bool,
}

#[derive(Clone, Debug)]
pub struct CheckedNode {
    pub id: String,
    pub operator: &'static Operator,
    pub args: Arguments,
    pub first_port: PortId,
    /// The ports' names: the schema's, followed for Targets by those of the attached images.
    pub ports: Vec<String>,
    /// The images attached to its first port, by name.
    pub attached: Vec<(String, WireType)>,
    /// Whether its image holds indices, such as a mask's, rather than levels.
    pub gives_class_ids: bool,
    pub key: Key,
    /// The ports that it takes wires from.
    pub upstream: Vec<PortId>,
}

#[derive(Clone, Debug, Default)]
pub struct Checked {
    pub problems: Vec<Problem>,
    /// The nodes with no error in them or upstream, in topological order.
    pub nodes: Vec<CheckedNode>,
    /// What each port carries, by [`PortId`].
    pub types: Vec<WireType>,
    pub outputs: Vec<(String, PortId)>,
    pub seed: u64,
    pub batch_size: usize,
    pub folder: PathBuf,
    pub allows_code: bool,
    by_id: HashMap<String, usize>,
    /// For each bypassed node, the name of its port if that is known, and the port that it hands on.
    bypassed: HashMap<String, (Option<String>, PortId)>,
}

pub fn check(graph: &Graph) -> Checked {
    check_with(graph, &Overrides::default())
}

pub fn check_with(graph: &Graph, overrides: &Overrides) -> Checked {
    let seed = overrides.seed.unwrap_or(graph.seed);
    let asked = overrides.batch_size.unwrap_or(graph.batch_size);
    let checked = Checked {
        seed,
        batch_size: asked.clamp(1, MAX_BATCH_SIZE),
        folder: graph.folder.clone(),
        allows_code: overrides.allows_code,
        ..Checked::default()
    };
    let mut checker = Checker { graph, overrides, checked, made_uneven_by: HashMap::new() };
    if asked != checker.checked.batch_size {
        let message = format!("the batch size is {asked}; it must be from 1 to {MAX_BATCH_SIZE}");
        checker.error(Place::Field("batch_size".into()), message);
    }
    let excesses = limits::excesses(graph, overrides);
    if !excesses.is_empty() {
        checker.checked.problems.extend(excesses);
        return checker.checked;
    }
    checker.variables();
    let order = order::sort(graph, &mut checker.checked.problems);
    for &index in &order.nodes {
        if let Some((id, node)) = graph.nodes.get_index(index) {
            checker.node(id, node);
        }
    }
    checker.outputs();
    checker.checked.problems.extend(limits::too_many_partners(&checker.checked));
    checker.checked.problems.extend(caching::after_random_steps(&checker.checked));
    for (place, message) in wiring::warnings(&checker.checked) {
        checker.warn(place, message);
    }
    if !checker.checked.has_errors() {
        for (id, _) in
            order.nodes[order.used..].iter().filter_map(|&index| graph.nodes.get_index(index))
        {
            checker.warn(Place::Node(id.clone()), "no output depends on it, so it doesn't run");
        }
    }
    checker.checked
}

impl Checked {
    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }

    /// What `node` or `node.port` carries, unless it is broken.
    pub fn wire_type(&self, wire: &PortRef) -> Option<&WireType> {
        self.port(wire).map(|port| &self.types[port])
    }

    /// The names of a valid node's ports, which for Targets depend on what is attached.
    pub fn port_names(&self, id: &str) -> Option<&[String]> {
        self.by_id.get(id).map(|&node| self.nodes[node].ports.as_slice())
    }

    /// A valid kernel node's script, for the input types that the checker inferred.
    pub fn script(&self, id: &str, language: Language) -> Option<Script> {
        crate::ops::code::kernel::inferred_script(
            &self.nodes[*self.by_id.get(id)?].args,
            &self.types,
            language,
        )
    }

    /// Fails with all errors in one message, with their lines if `graph` came from text.
    pub fn refuse_errors(&self, graph: &Graph) -> Result<()> {
        let errors = self.problems.iter().filter(|problem| problem.is_error());
        let errors: Vec<String> = errors.map(|problem| graph.describe(problem)).collect();
        if errors.is_empty() { Ok(()) } else { Err(Error::invalid(errors.join("\n"))) }
    }

    pub fn port(&self, wire: &PortRef) -> Option<PortId> {
        let wire = wire.as_str();
        if let Some(&index) = self.by_id.get(wire) {
            return Some(self.nodes[index].first_port);
        }
        if let Some(&(_, port)) = self.bypassed.get(wire) {
            return Some(port);
        }
        let (id, name) = wire.rsplit_once('.')?;
        if let Some((own, port)) = self.bypassed.get(id) {
            return (own.as_deref() == Some(name)).then_some(*port);
        }
        let node = &self.nodes[*self.by_id.get(id)?];
        Some(node.first_port + node.ports.iter().position(|port| port == name)?)
    }

    pub fn port_ref(&self, port: PortId) -> PortRef {
        let node = &self.nodes[self.owner(port)];
        let index = port - node.first_port;
        PortRef::at(&node.id, index, &node.ports[index])
    }

    pub fn ports_of(&self, node: usize) -> std::ops::Range<PortId> {
        let node = &self.nodes[node];
        node.first_port..node.first_port + node.ports.len()
    }

    /// By node, whether an output depends on it.
    fn running(&self) -> Vec<bool> {
        self.upstream_of(&Vec::from_iter(self.outputs.iter().map(|&(_, port)| port)))
    }

    /// By node, whether any of these ports depends on it.
    pub fn upstream_of(&self, ports: &[PortId]) -> Vec<bool> {
        let mut needed = vec![false; self.nodes.len()];
        ports.iter().for_each(|&port| needed[self.owner(port)] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if needed[index] {
                node.upstream.iter().for_each(|&port| needed[self.owner(port)] = true);
            }
        }
        needed
    }

    /// The index of the node that has this port.
    pub fn owner(&self, port: PortId) -> usize {
        self.nodes.partition_point(|node| node.first_port <= port) - 1
    }
}

/// Why an argument or a wire can't be used.
enum BindError {
    Because(String),
    /// It comes from a broken node, which has its own message.
    Upstream,
}

impl From<Error> for BindError {
    fn from(error: Error) -> Self {
        Self::Because(error.to_string())
    }
}

struct Checker<'a> {
    graph: &'a Graph,
    overrides: &'a Overrides,
    checked: Checked,
    /// For ports whose sizes differ because of a `probability`, the node that has it.
    made_uneven_by: HashMap<PortId, String>,
}

impl Checker<'_> {
    fn error(&mut self, place: Place, message: impl Into<String>) {
        self.checked.problems.push(Problem::error(place, message));
    }

    fn warn(&mut self, place: Place, message: impl Into<String>) {
        self.checked
            .problems
            .push(Problem { severity: Severity::Warning, ..Problem::error(place, message) });
    }

    fn refuse(&mut self, place: Place, refusal: BindError) {
        if let BindError::Because(message) = refusal {
            self.error(place, message);
        }
    }

    /// Suggests the nearest of `names`. That scans them all, so only the first problems get a hint.
    fn hint<'a>(&self, wrong: &str, names: impl Iterator<Item = &'a String>) -> String {
        const MAX_HINTS: usize = 32;
        let is_early = self.checked.problems.len() < MAX_HINTS;
        if is_early { suggestion(wrong, names.map(String::as_str)) } else { String::new() }
    }

    fn resolve(&self, wire: &PortRef) -> Result<PortId, BindError> {
        if let Some(port) = self.checked.port(wire) {
            return Ok(port);
        }
        let (id, port) = wire.split(self.graph);
        let Some(node) = self.graph.nodes.get(id) else {
            let hint = self.hint(id, self.graph.nodes.keys());
            return Err(BindError::Because(format!("there is no node {id:?}{hint}")));
        };
        let names: Vec<&str> =
            match (self.checked.port_names(id), crate::ops::schema(&node.operator)) {
                (Some(names), _) => names.iter().map(String::as_str).collect(),
                // What is attached to a broken Targets node's image, and so its ports, can't be known.
                (None, Some(schema)) if schema.category == Category::Code => {
                    crate::ops::code::declared_ports(node).unwrap_or(vec![schema.ports[0].name])
                }
                (None, Some(schema)) if schema.name != "Targets" => {
                    schema.ports.iter().map(|port| port.name).collect()
                }
                (None, None) if self.checked.bypassed.contains_key(id) => Vec::new(),
                (None, _) => return Err(BindError::Upstream),
            };
        match port.filter(|name| !names.contains(name)) {
            Some(name) => Err(BindError::Because(format!(
                "node {id:?} has no port `{}`{}",
                name.escaped(),
                suggestion(name, names)
            ))),
            None => Err(BindError::Upstream),
        }
    }

    /// Catches a misspelt override, which would otherwise leave the default in force unnoticed.
    fn variables(&mut self) {
        let values = self.graph.nodes.values().flat_map(|node| node.arguments.values());
        let used = values.flat_map(Value::walk).filter_map(|value| match value {
            Value::Var(name) => Some(name),
            _ => None,
        });
        let known: indexmap::IndexSet<&str> =
            self.graph.variables.keys().chain(used).map(String::as_str).collect();
        for name in self.overrides.variables.keys().filter(|name| !known.contains(name.as_str())) {
            let message = format!(
                "the graph has no variable `{}` to set{}",
                name.escaped(),
                suggestion(name, known.iter().copied())
            );
            self.error(Place::Field("variables".into()), message);
        }
    }

    fn outputs(&mut self) {
        if self.graph.outputs.is_empty() {
            let message =
                "the graph has no outputs; wire a node to one (in a file: {\"images\": \"node\"})";
            self.error(Place::Field("outputs".into()), message);
        }
        let mut names = output_names::OutputNames::default();
        for (name, wire) in &self.graph.outputs {
            let place = Place::Output(name.clone());
            if let Err(message) = names.add(name) {
                self.error(place.clone(), message);
            }
            match self.resolve(wire) {
                Ok(port) if self.checked.types[port].is_file => {
                    self.error(
                        place,
                        format!("{wire:?} is a file, not an array; put a Decode node after it"),
                    );
                }
                Ok(port) => {
                    if let Some(id) = self.made_uneven_by.get(&port) {
                        let message = format!(
                            "its samples differ in size, because the `probability` of node {id:?} lets \
                             some pass unchanged; resize after that node"
                        );
                        self.warn(place, message);
                    }
                    self.checked.outputs.push((name.clone(), port));
                }
                Err(refusal) => self.refuse(place, refusal),
            }
        }
    }
}
