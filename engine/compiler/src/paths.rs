//! The paths in a graph's arguments: resolving them, and rewriting them when the graph file moves.

use super::graph::{Graph, Node, Value};
use crate::ops;
use crate::schema::{Arity, Kind, Param};
use indexmap::IndexMap;
use pasteup_data::path::{is_relative, resolve};
use std::path::{Component, Path, PathBuf};

/// Separates several paths in one string, as in WebDataset's `a.tar::b.tar`.
const SEPARATOR: &str = "::";

fn path_param(operator: &str, name: &str) -> Option<&'static Param> {
    ops::schema(operator)?.param(name).filter(|param| param.kind == Kind::Path)
}

/// The paths in `text`, which is split at `::` only if `param` takes a list.
pub fn paths_in<'a>(text: &'a str, param: &Param) -> impl Iterator<Item = &'a Path> + use<'a> {
    let most = if param.arity == Arity::List { usize::MAX } else { 1 };
    text.splitn(most, SEPARATOR).filter(|part| !part.is_empty()).map(Path::new)
}

/// The first argument whose whole value is the variable.
pub fn argument_using(graph: &Graph, variable: &str) -> Option<&'static Param> {
    let used = Value::var(variable);
    graph.nodes.values().find_map(|node| {
        let (name, _) = node.arguments.iter().find(|(_, value)| **value == used)?;
        ops::schema(&node.operator)?.param(name)
    })
}

/// The first argument that reads the variable as a path.
pub fn path_argument_using(graph: &Graph, variable: &str) -> Option<&'static Param> {
    let used = Value::var(variable);
    graph.nodes.values().find_map(|node| {
        let uses =
            node.arguments.iter().filter(|(_, value)| value.walk().any(|part| *part == used));
        uses.filter_map(|(name, _)| path_param(&node.operator, name)).next()
    })
}

/// The files and folders that the graph's arguments name. A path from a run's overrides, `set`,
/// is relative to the working directory; any other to the graph's folder.
pub fn all(graph: &Graph, set: &IndexMap<String, Value>) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for Node { operator, arguments } in graph.nodes.values() {
        let named =
            arguments.iter().filter_map(|(name, value)| Some((path_param(operator, name)?, value)));
        for (param, part) in
            named.flat_map(|(param, value)| value.walk().map(move |part| (param, part)))
        {
            let (value, folder) = match part {
                Value::Var(name) if set.contains_key(name) => (set.get(name), Path::new("")),
                Value::Var(name) => (graph.variables.get(name), &*graph.folder),
                Value::Text(_) => (Some(part), &*graph.folder),
                _ => continue,
            };
            for item in value.into_iter().flat_map(Value::walk) {
                if let Value::Text(text) = item {
                    paths.extend(paths_in(text, param).map(|path| resolve(folder, path)));
                }
            }
        }
    }
    paths
}

/// Whether saving to `file` would overwrite the graph's input data: it exists at or under a path
/// that the graph names, and is neither a graph file nor empty.
pub(crate) fn is_input_data(graph: &Graph, file: &Path) -> bool {
    let Ok(real) = file.canonicalize() else { return false };
    let holds = |path: &PathBuf| path.canonicalize().is_ok_and(|path| real.starts_with(path));
    let is_graph = || {
        file.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("ron"))
            || real.metadata().is_ok_and(|own| own.len() == 0)
            || Graph::load(file).is_ok()
    };
    all(graph, &IndexMap::new()).iter().any(holds) && !is_graph()
}

/// Moves the graph to `folder`, and rewrites its relative paths to name the same files.
pub fn rebase(graph: &mut Graph, folder: &Path) {
    let (old, new) = (canonical_folder(&graph.folder), canonical_folder(folder));
    graph.folder = folder.to_owned();
    if old == new {
        return;
    }
    let params: Vec<_> =
        graph.variables.keys().map(|name| path_argument_using(graph, name)).collect();
    for (value, param) in graph.variables.values_mut().zip(params) {
        param.into_iter().for_each(|param| rebase_value(value, param, &old, &new));
    }
    for Node { operator, arguments, .. } in graph.nodes.values_mut() {
        for (name, value) in arguments.iter_mut() {
            let param = path_param(operator, name);
            param.into_iter().for_each(|param| rebase_value(value, param, &old, &new));
        }
    }
}

fn rebase_value(value: &mut Value, param: &Param, old: &Path, new: &Path) {
    let rebased = |path: &Path| {
        let moved = is_relative(path).then(|| relative_to(&join_lexically(old, path), new));
        moved.as_deref().unwrap_or(path).to_string_lossy().into_owned()
    };
    match value {
        Value::Text(text) => {
            *text = Vec::from_iter(paths_in(text, param).map(rebased)).join(SEPARATOR)
        }
        Value::List(items) => items.iter_mut().for_each(|item| rebase_value(item, param, old, new)),
        _ => {}
    }
}

/// The absolute path with symbolic links resolved, so that `..` can be applied lexically.
fn canonical_folder(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    folder.canonicalize().or_else(|_| std::path::absolute(&folder)).unwrap_or(folder)
}

fn join_lexically(folder: &Path, relative: &Path) -> PathBuf {
    let mut path = folder.to_owned();
    let mut parts = relative.components().filter(|part| *part != Component::CurDir).peekable();
    while parts.next_if_eq(&Component::ParentDir).is_some() {
        path.pop();
    }
    path.extend(parts);
    path
}

fn relative_to(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_owned();
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(path.components().skip(shared)).collect();
    if relative.as_os_str().is_empty() { ".".into() } else { relative }
}
