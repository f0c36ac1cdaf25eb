//! Paths as a graph stores them and as the user sees them.

use crate::Document;
use pasteup_compiler::graph::{Graph, Value};
use std::path::{Path, PathBuf};

/// Where a graph's relative paths start, as an absolute path.
pub fn folder_of(graph: &Graph) -> PathBuf {
    let folder = Path::new(".").join(&graph.folder);
    std::path::absolute(&folder).unwrap_or(folder).components().collect()
}

/// `path` as an argument's value. A path under the graph's folder is stored relative, so that the
/// two can move together.
pub fn path_value(document: &Document, path: &Path) -> Value {
    let below = document.file().and(path.strip_prefix(folder_of(document.graph())).ok());
    Value::from(below.filter(|below| *below != Path::new("")).unwrap_or(path))
}

/// The last component of a path, for display.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
