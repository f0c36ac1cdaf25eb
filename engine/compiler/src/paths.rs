//! The paths in a graph: where they lead, and keeping them true when its file moves.

use super::graph::{Graph, Node, Value};
use crate::ops;
use crate::schema::{Arity, Kind, Param};
use indexmap::IndexMap;
use pasteup_data::path::{is_relative, resolve};
use std::path::{Component, Path, PathBuf};

/// As in WebDataset's `a.tar::b.tar`.
const SEPARATOR: &str = "::";

fn path_param(operator: &str, name: &str) -> Option<&'static Param> {
    ops::schema(operator)?.param(name).filter(|param| param.kind == Kind::Path)
}

/// A text stands for several paths only where its argument takes a list.
pub fn paths_in<'a>(text: &'a str, param: &Param) -> impl Iterator<Item = &'a Path> + use<'a> {
    let most = if param.arity == Arity::List { usize::MAX } else { 1 };
    text.splitn(most, SEPARATOR).filter(|part| !part.is_empty()).map(Path::new)
}

/// The first argument that is the variable and nothing else.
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

/// The files and folders that the graph's arguments name. Those in the variables that a run has `set`
/// start at the working directory.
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

/// Whether a file exists among those that the graph names or in its data's folders, and is no graph.
pub(crate) fn is_data(graph: &Graph, file: &Path) -> bool {
    let Ok(real) = file.canonicalize() else { return false };
    let holds = |path: &PathBuf| path.canonicalize().is_ok_and(|path| real.starts_with(path));
    let is_graph = || {
        file.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("ron"))
            || real.metadata().is_ok_and(|own| own.len() == 0)
            || Graph::load(file).is_ok()
    };
    all(graph, &IndexMap::new()).iter().any(holds) && !is_graph()
}

/// Makes the graph's relative paths start at `folder`.
pub fn rebase(graph: &mut Graph, folder: &Path) {
    let (old, new) = (resolved(&graph.folder), resolved(folder));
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
        let moved = is_relative(path).then(|| relative_to(&joined(old, path), new));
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

/// Without symbolic links, so that `..` leads where it seems to.
fn resolved(folder: &Path) -> PathBuf {
    let folder = Path::new(".").join(folder);
    folder.canonicalize().or_else(|_| std::path::absolute(&folder)).unwrap_or(folder)
}

fn joined(folder: &Path, relative: &Path) -> PathBuf {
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
