//! A graph that grows node by node, each after those that it takes wires from.

use super::functions::snake_case;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_compiler::ops::schema;
use pasteup_compiler::schema::Kind;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::kernel::INPUT_NAMES;
use pasteup_ir::tensor::DType;
use std::collections::{HashMap, HashSet};

/// A constant with more values than this stays a node, and is not inlined into arguments.
const MAX_INLINED: usize = 64;

#[derive(Default)]
pub struct Builder {
    pub graph: Graph,
    /// Warnings for the user, without duplicates.
    pub notes: Vec<String>,
    /// DALI sets sharding and padding on a reader; in pasteup they are options of the run.
    pub shard: Option<(i64, i64)>,
    pub pads_last_batch: bool,
    pub(super) seeds: HashSet<i64>,
    /// The (function, seed) pairs seen so far, if a repeat is an error. `None` in an import, which
    /// only warns.
    pub seeded_calls: Option<HashSet<(String, i64)>>,
    /// By id stem, the last suffix number used.
    counts: HashMap<String, usize>,
    /// The nodes that are known to give integers.
    whole: HashSet<String>,
}

impl Builder {
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The next free id of `stem`, `stem_2`, `stem_3`. Draws depend on ids, so each stem counts on
    /// its own, and adding a node changes no other stem's draws.
    pub fn next_id(&mut self, stem: &str) -> String {
        let count = self.counts.entry(stem.to_owned()).or_default();
        loop {
            *count += 1;
            let id = if *count == 1 { stem.to_owned() } else { format!("{stem}_{count}") };
            if !self.graph.nodes.contains_key(&id) {
                return id;
            }
        }
    }

    /// Adds a node, by default under its operator's name, and gives its id.
    pub(super) fn add(&mut self, name: Option<&str>, mut node: Node) -> Result<String> {
        let id = match name {
            Some(name) if name.is_empty() || self.graph.nodes.contains_key(name) => {
                return Err(Error::invalid(format!(
                    "the name {name:?} is empty or taken; give each node its own"
                )));
            }
            Some(name) => name.to_owned(),
            None => self.next_id(&snake_case(&node.operator)),
        };
        for (name, value) in &mut node.arguments {
            let kind = schema(&node.operator).and_then(|schema| schema.param(name));
            if kind.is_some_and(|param| !matches!(param.kind, Kind::Input(_)))
                && let Some(numbers) = self.inlined(value)
            {
                *value = numbers.clone();
            }
        }
        if self.gives_integers(&node) {
            self.whole.insert(id.clone());
        }
        self.graph.nodes.insert(id.clone(), node);
        Ok(id)
    }

    pub(super) fn wire(&mut self, node: Node) -> Result<Value> {
        self.add(None, node).map(Value::wire)
    }

    /// The node that a wire comes from.
    pub(super) fn source(&self, value: &Value) -> Option<&Node> {
        let Value::Wire(wire) = value else { return None };
        self.graph.nodes.get(wire.node(&self.graph))
    }

    /// The literal that can replace a wire from a small Constant node, if `value` is one.
    pub(super) fn inlined(&self, value: &Value) -> Option<&Value> {
        let node = self.source(value).filter(|node| node.operator == "Constant")?;
        let numbers = node.arguments.get("value").filter(|_| !node.arguments.contains_key("shape"));
        // Never inline a draw: it is made once for all of the node's consumers.
        let is_copied = |(at, part): (usize, &Value)| {
            at < MAX_INLINED
                && matches!(part, Value::Int(_) | Value::Float(_) | Value::List(_) | Value::Wire(_))
        };
        numbers.filter(|numbers| numbers.walk().enumerate().all(is_copied))
    }

    /// Whether a value has an integer type, by which DALI distinguishes pixels from fractions, and
    /// integer from float division.
    pub(super) fn is_whole(&self, value: &Value) -> bool {
        value.walk().all(|part| match part {
            Value::Wire(wire) => self.whole.contains(wire.node(&self.graph)),
            Value::Int(_) | Value::Bool(_) | Value::List(_) => true,
            _ => false,
        })
    }

    fn gives_integers(&self, node: &Node) -> bool {
        let argument = |name: &str| node.arguments.get(name);
        if let Some(Value::Name(dtype)) = argument("dtype") {
            return DType::from_name(dtype).is_some_and(|dtype| !dtype.is_float());
        }
        if let Some(Value::Text(formula)) = argument("formula") {
            let formula = formula.replace("//", "");
            let is_exact = |word: &str| {
                word.len() < 2 || ["abs", "min", "max", "clamp", "pow", "where"].contains(&word)
            };
            let mut operands = INPUT_NAMES.into_iter().filter_map(argument);
            return !formula.contains(['.', '/'])
                && formula.split(|c: char| !c.is_alphabetic()).all(is_exact)
                && operands.all(|operand| self.is_whole(operand));
        }
        match node.operator.as_str() {
            "FileReader" | "WebDatasetReader" | "Decode" | "CoinFlip" | "SampleInfo" => true,
            "Mean" | "StdDev" | "Normalize" | "CropMirrorNormalize" | "LookupTable" => false,
            _ => {
                let main =
                    ["input", "inputs", "if_true", "a", "value"].into_iter().find_map(argument);
                main.is_some_and(|main| self.is_whole(main))
            }
        }
    }

    /// Adds an Expression node. `{0}`, `{1}` and so on stand for the operands, which are wires or
    /// numbers.
    pub(super) fn formula(
        &mut self,
        template: &str,
        operands: &[Value],
        dtype: Option<&str>,
    ) -> Result<Value> {
        let (mut formula, mut wires) = (template.to_owned(), Vec::new());
        for (at, operand) in operands.iter().enumerate() {
            let number = match self.inlined(operand).unwrap_or(operand) {
                number @ (Value::Int(_) | Value::Float(_)) => Some(number.to_string()),
                _ => None,
            };
            // A formula needs at least one wire, so the last operand becomes one if no other is.
            let text = match number.filter(|_| at + 1 < operands.len() || !wires.is_empty()) {
                Some(number) if number.starts_with('-') => format!("({number})"),
                Some(number) => number,
                None => {
                    let wire = self.as_wire(operand.clone())?;
                    let place =
                        wires.iter().position(|known| *known == wire).unwrap_or(wires.len());
                    wires.extend((place == wires.len()).then_some(wire));
                    INPUT_NAMES.get(place).copied().unwrap_or_default().to_owned()
                }
            };
            formula = formula.replace(&format!("{{{at}}}"), &text);
        }
        let node = Node::new("Expression").with("formula", formula);
        let node =
            INPUT_NAMES.iter().zip(wires).fold(node, |node, (name, wire)| node.with(name, wire));
        self.wire(
            dtype.into_iter().fold(node, |node, dtype| node.with("dtype", Value::name(dtype))),
        )
    }

    /// The value itself if it is a wire, or else a wire from a new Constant node.
    pub(super) fn as_wire(&mut self, value: Value) -> Result<Value> {
        if matches!(value, Value::Wire(_)) {
            return Ok(value);
        }
        let dtype = if self.is_whole(&value) { "I32" } else { "F32" };
        self.wire(Node::new("Constant").with("value", value).with("dtype", Value::name(dtype)))
    }

    /// The graph with these outputs, and only the nodes that they depend on.
    pub fn finished(&self, outputs: Vec<(String, PortRef)>) -> Graph {
        let mut graph = self.graph.clone();
        let node_of = |wire: &PortRef| wire.node(&self.graph).to_owned();
        let mut needed: HashSet<String> = outputs.iter().map(|(_, wire)| node_of(wire)).collect();
        for (id, node) in self.graph.nodes.iter().rev() {
            if needed.contains(id) {
                needed.extend(node.arguments.values().flat_map(Value::wires).map(node_of));
            }
        }
        graph.nodes.retain(|id, _| needed.contains(id));
        graph.outputs = outputs.into_iter().collect();
        graph
    }
}
