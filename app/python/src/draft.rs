//! Graphs as Python holds them: finished, or growing with each call of `fn`.

use crate::{InvalidError, detection, raise};
use pasteup_compiler::check::check;
use pasteup_compiler::graph::{Node, Value};
use pasteup_compiler::graph_file::Purpose;
use pasteup_compiler::ops::schema;
use pasteup_compiler::paths;
use pasteup_compiler::schema::{Carries, Category, Param, Schema};
use pasteup_import::{Builder, Function, Index};
use pasteup_ir::error::suggestion;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString};
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

/// The nesting limit of a value, as in graph files.
const MAX_DEPTH: usize = 32;

/// Converts a Python value. A tuple stands for a wire, a variable or a draw: `("From", ["node"])`.
fn value(given: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    let each = |items: Vec<Bound<'_, PyAny>>| {
        items.iter().map(|item| value(item, depth + 1)).collect::<PyResult<Vec<_>>>()
    };
    Ok(match given {
        _ if depth > MAX_DEPTH => return Err(InvalidError::new_err("a list is nested too deep")),
        _ if given.is_instance_of::<PyBool>() => Value::Bool(given.extract()?),
        _ if given.is_instance_of::<PyInt>() => Value::Int(given.extract()?),
        _ if given.is_instance_of::<PyFloat>() => Value::Float(given.extract()?),
        _ if given.is_instance_of::<PyString>() => Value::Text(given.extract()?),
        _ if given.is_instance_of::<PyList>() => Value::List(each(given.extract()?)?),
        _ => {
            let (name, items): (String, _) = given.extract()?;
            let items = each(items)?;
            match (name.as_str(), items.as_slice()) {
                ("From", [Value::Text(wire)]) => Value::wire(wire),
                ("Var", [Value::Text(variable)]) => Value::var(variable),
                _ => Value::Draw(name, items),
            }
        }
    })
}

/// Each function of `fn`: its name, what `help` says of it, and whether it runs the user's code.
#[pyfunction]
pub fn functions() -> Vec<(String, String, bool)> {
    let describe = |function: Function| {
        let schema = function.last();
        let line = |param: &Param| {
            let default = param.default.map(|ron| format!(" By default, {ron}."));
            format!("\n    {}: {}{}", param.name, param.summary, default.unwrap_or_default())
        };
        let arguments: String = function.params().map(line).collect();
        let help = format!("{}\n\n{}\n\nArgs:{arguments}", schema.summary, schema.details);
        (function.name, help, schema.category == Category::Code)
    };
    Function::all().map(describe).collect()
}

#[pyclass(frozen, eq)]
#[derive(PartialEq)]
pub struct Graph(pub Arc<pasteup_compiler::graph::Graph>);

#[pymethods]
impl Graph {
    /// A `.ron` file, or `example:NAME`.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| pasteup_assets::load(&path, Purpose::Editing))
            .map(|graph| Self(graph.into()))
            .map_err(raise)
    }

    /// Parses a graph whose relative paths start at `folder`.
    #[staticmethod]
    fn parse(text: &str, folder: PathBuf) -> PyResult<Self> {
        let mut graph: pasteup_compiler::graph::Graph = text.parse().map_err(raise)?;
        graph.folder = folder;
        Ok(Self(graph.into()))
    }

    /// A copy in which each CropMirrorNormalize whose pixels go only to outputs makes HWC.
    fn with_hwc_outputs(&self) -> Self {
        let mut graph = pasteup_compiler::graph::Graph::clone(&self.0);
        let reading_pixels = (self.0.nodes.values())
            .filter(|node| !["Targets", "SampleInfo"].contains(&node.operator.as_str()));
        let wires = reading_pixels.flat_map(|node| node.arguments.values()).flat_map(Value::wires);
        let read: HashSet<_> = wires.map(|wire| wire.node(&self.0)).collect();
        for (id, node) in &mut graph.nodes {
            if node.operator == "CropMirrorNormalize" && !read.contains(id.as_str()) {
                node.arguments.insert("output_layout".into(), "HWC".into());
            }
        }
        Self(graph.into())
    }

    #[getter]
    fn instance_ports(&self) -> Vec<String> {
        detection::instance_ports(&self.0)
    }

    fn for_detection(&self, ports: Vec<String>, mask_stride: i64, as_u8: bool) -> PyResult<Self> {
        let graph = detection::rewired(&self.0, &ports, mask_stride, as_u8).map_err(raise)?;
        Ok(Self(graph.into()))
    }

    #[getter]
    fn folder(&self) -> PathBuf {
        self.0.folder.clone()
    }

    #[getter]
    fn variables(&self) -> Vec<String> {
        self.0.variables.keys().cloned().collect()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        let mut graph = pasteup_compiler::graph::Graph::clone(&self.0);
        paths::rebase(&mut graph, path.parent().unwrap_or(&path));
        py.detach(|| graph.save(&path)).map_err(raise)
    }

    /// The checker's errors, each as its node's id, if any, and its message.
    fn errors(&self, py: Python<'_>) -> Vec<(Option<String>, String)> {
        let problems = py.detach(|| check(&self.0).problems);
        let errors = problems.iter().filter(|problem| problem.is_error());
        errors.map(|error| (error.place.node().map(String::from), error.to_string())).collect()
    }
}

#[pyclass]
pub struct Draft(Builder);

#[pymethods]
impl Draft {
    #[new]
    fn new(seed: Option<u64>, batch_size: Option<usize>, folder: PathBuf) -> Self {
        let mut builder = Builder::default();
        builder.seeded_calls = Some(HashSet::new());
        let graph = &mut builder.graph;
        graph.seed = seed.unwrap_or(graph.seed);
        graph.batch_size = batch_size.unwrap_or(graph.batch_size);
        graph.folder = folder;
        Self(builder)
    }

    #[getter]
    fn batch_size(&self) -> usize {
        self.0.graph.batch_size
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        self.0.notes.clone()
    }

    #[getter]
    fn shard(&self) -> Option<(i64, i64)> {
        self.0.shard
    }

    #[getter]
    fn pads_last_batch(&self) -> bool {
        self.0.pads_last_batch
    }

    fn next_id(&mut self, stem: &str) -> String {
        self.0.next_id(stem)
    }

    fn declare(&mut self, variable: String, default: &Bound<'_, PyAny>) -> PyResult<()> {
        let default = value(default, 0)?;
        let known = self.0.graph.variables.entry(variable.clone()).or_insert(default.clone());
        if *known != default {
            let message = format!("the variable {variable:?} is both {known} and {default}");
            return Err(InvalidError::new_err(message));
        }
        Ok(())
    }

    /// Adds a node for a call of `fn`. Returns its id, and the ports that its schema lists.
    fn call(
        &mut self,
        function: &str,
        name: Option<&str>,
        positional: Vec<Bound<'_, PyAny>>,
        named: Vec<(String, Bound<'_, PyAny>)>,
    ) -> PyResult<(String, Vec<&'static str>)> {
        let function = Function::named(function)
            .ok_or_else(|| InvalidError::new_err(format!("there is no fn.{function}")))?;
        let positional = positional.iter().map(|given| value(given, 0)).collect::<PyResult<_>>()?;
        let mut call = Node::new("");
        for (name, given) in named {
            call.arguments.insert(name, value(&given, 0)?);
        }
        let (id, unknown) = self.0.call(&function, name, positional, call).map_err(raise)?;
        if let Some(name) = unknown.first() {
            let hint = suggestion(name, function.params().map(|param| param.name));
            let message = format!("fn.{} has no argument `{name}`{hint}", function.name);
            return Err(PyTypeError::new_err(message));
        }
        Ok((id, function.last().ports.iter().map(|port| port.name).collect()))
    }

    /// Slices a wire, with each index as `[at, start, end, step]`. Returns the result's wire.
    fn subscript(
        &mut self,
        wire: &str,
        indices: Vec<[Option<Bound<'_, PyAny>>; 4]>,
    ) -> PyResult<String> {
        let index = |parts: [Option<Bound<'_, PyAny>>; 4]| {
            let [at, start, end, step] =
                parts.map(|part| part.map(|part| value(&part, 0)).transpose());
            Ok(Index { at: at?, start: start?, end: end?, step: step? })
        };
        let indices = indices.into_iter().map(index).collect::<PyResult<Vec<_>>>()?;
        Ok(self
            .0
            .subscript(Value::wire(wire), &indices)
            .map_err(raise)?
            .wires()
            .map(ToString::to_string)
            .collect())
    }

    fn graph(&self, outputs: Vec<(String, String)>) -> Graph {
        let outputs = outputs.into_iter().map(|(name, wire)| (name, wire.into()));
        Graph(self.0.finished(outputs.collect()).into())
    }

    /// A graph that outputs one wire. It also keeps the readers of `whole`, or else all readers so
    /// far, so that its epoch is as long as the whole graph's.
    fn probe(&self, wire: String, whole: Option<&Graph>) -> Graph {
        let mut graph = self.0.finished(vec![("value".to_owned(), wire.into())]);
        let whole = whole.map_or(&self.0.graph, |whole| &whole.0);
        for (at, (id, node)) in whole.nodes.iter().enumerate() {
            let is_read = |schema: &&Schema| schema.category == Category::Read;
            let reader =
                schema(&node.operator).filter(is_read).filter(|_| node.operator != "Decode");
            let counts = reader.is_some() || node.arguments.contains_key("epoch_size");
            if !counts || graph.nodes.contains_key(id) {
                continue;
            }
            let anchor = format!("keeps node {at}");
            graph = graph.with_node(id, node.clone()).with_output(&anchor, id);
            // A file can't be an output.
            if reader
                .is_some_and(|reader| reader.ports.iter().any(|port| port.carries == Carries::File))
            {
                let info = Node::new("SampleInfo").with("input", Value::wire(id));
                graph = graph.with_node(&anchor, info).with_output(&anchor, &anchor);
            }
        }
        for (name, default) in &whole.variables {
            graph.variables.entry(name.clone()).or_insert_with(|| default.clone());
        }
        Graph(graph.into())
    }
}
