//! The paths that the open graph and data set already use. When the user adds only labels or only
//! images, the other half is looked for among these.

use super::DataSet;
use pasteup_compiler::graph::{Graph, Value};
use pasteup_compiler::ops;
use pasteup_compiler::schema::Kind;
use pasteup_data::path::resolve;
use pasteup_ir::file::has_suffix;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A node of the open graph that reads files.
#[derive(Serialize, Deserialize)]
pub struct OpenReader {
    pub operator: String,
    pub paths: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct KnownFiles {
    pub(super) readers: Vec<OpenReader>,
    /// The paths that were recognised before, the latest first.
    recognized_paths: Vec<PathBuf>,
}

impl KnownFiles {
    /// Collects the paths of the open graph and data set. `unpaired` is a label file whose images
    /// have not been found yet.
    pub fn new(graph: &Graph, data: Option<&DataSet>, unpaired: Option<&PathBuf>) -> Self {
        let readers = graph.nodes.values().filter_map(|node| {
            let params = ops::schema(&node.operator)?.params();
            let params = params.filter(|param| param.kind == Kind::Path);
            let values = params.filter_map(|param| node.arguments.get(param.name));
            let paths: Vec<_> = values.flat_map(|value| paths_in(graph, value)).collect();
            (!paths.is_empty()).then(|| OpenReader { operator: node.operator.clone(), paths })
        });
        let data_set_paths = data.iter().flat_map(|data| &data.reader.paths).map(|(_, path)| path);
        let recognized_paths = unpaired.into_iter().chain(data_set_paths).cloned().collect();
        Self { readers: readers.collect(), recognized_paths }
    }

    /// The label files that may be COCO's, and all other paths. Each comes once, the likeliest first.
    pub(super) fn label_files_and_folders(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let mut paths = Vec::new();
        for path in
            self.recognized_paths.iter().chain(self.readers.iter().flat_map(|reader| &reader.paths))
        {
            if !paths.contains(path) {
                paths.push(path.clone());
            }
        }
        paths.into_iter().partition(|path| has_suffix(path, &["json"]))
    }
}

fn paths_in(graph: &Graph, value: &Value) -> Vec<PathBuf> {
    match value {
        Value::Text(text) if !text.starts_with("builtin:") => {
            let path = resolve(&graph.folder, Path::new(text));
            vec![std::path::absolute(&path).unwrap_or(path)]
        }
        // A variable that names another isn't followed, so a cycle can't recurse.
        Value::Var(name) => match graph.variables.get(name) {
            Some(bound) if !bound.walk().any(|part| matches!(part, Value::Var(_))) => {
                paths_in(graph, bound)
            }
            _ => Vec::new(),
        },
        other => other.children().iter().flat_map(|item| paths_in(graph, item)).collect(),
    }
}
