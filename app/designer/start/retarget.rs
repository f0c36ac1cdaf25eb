//! Pointing a graph's reader at another data set.

use pasteup_compiler::graph::{Node, Value};
use pasteup_document::{Document, Edit, path_value};
use pasteup_runtime::recognize::{Labels, Reader};

/// Arguments that name or count the files of the data set that was read before.
const STALE: &[&str] = &[
    "file_list",
    "annotations_file",
    "image_set",
    "files",
    "labels",
    "sample_weights",
    "weights_file",
];

/// The name of the example to open for a data set with these labels.
pub fn starter(labels: Labels) -> &'static str {
    match labels {
        Labels::Classes => "imagenet",
        Labels::Objects => "mosaic",
        Labels::Masks => "segmentation",
    }
}

fn labels_of(reader: &Node) -> Option<Labels> {
    match reader.operator.as_str() {
        _ if reader.arguments.contains_key("mask_root") => Some(Labels::Masks),
        "FileReader" | "WebDatasetReader" => Some(Labels::Classes),
        "CocoReader" | "YoloReader" | "VocReader" => Some(Labels::Objects),
        _ => None,
    }
}

/// The edit that makes the graph read `data`, if it has one reader and that gives the same kind of labels.
pub fn edit(document: &Document, data: &Reader) -> Option<Edit> {
    let graph = document.graph();
    let mut readers = graph.nodes.iter().filter(|(_, node)| node.operator.ends_with("Reader"));
    let (id, old) = readers.next()?;
    if readers.next().is_some() || labels_of(old) != Some(data.labels) {
        return None;
    }
    let mut node = Node::new(&data.operator);
    let is_kept = |name: &str| {
        name == "random_shuffle" || old.operator == data.operator && !STALE.contains(&name)
    };
    node.arguments.extend(old.arguments.clone().into_iter().filter(|(name, _)| is_kept(name)));

    let mut edits = Vec::new();
    let old_root =
        ["file_root", "path", "paths"].into_iter().find_map(|name| old.arguments.get(name));
    for (at, (name, path)) in data.paths.iter().enumerate() {
        let mut value = path_value(document, path);
        // A path given by a variable stays a variable, so that `--set` still works.
        if let Some(variable @ Value::Var(called)) =
            old.arguments.get(name).or(old_root.filter(|_| at == 0))
        {
            edits.push(Edit::SetVariable { name: called.clone(), value });
            value = variable.clone();
        }
        node.arguments.insert(name.clone(), value);
    }
    let position = graph.layout.positions.get(id).copied().unwrap_or_default();
    edits.push(Edit::AddNode { id: id.clone(), node, position });
    Some(Edit::Several(edits))
}
