//! Lists the files of the data set behind a wire, a page at a time, and finds unreadable data sets.

use super::{GraphText, Previewer};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::ops::{AnnotationLevel, Role};
use pasteup_compiler::plan::{CompiledGraph, Feeds};
use pasteup_data::Entry;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::Processor;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BrowseRequest {
    pub wire: PortRef,
    /// Words that a file's name must all hold, in any case.
    pub search: String,
    /// The range of matching files to return. It may reach past their end.
    pub rows: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileList {
    pub total: usize,
    pub matching: usize,
    pub rows: Vec<FileRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileRow {
    /// The file's index in the data set.
    pub entry: usize,
    pub name: String,
    /// The file's class name, in a classification data set with several classes.
    pub class: Option<String>,
    /// How many objects it has, in a data set that has them.
    pub instances: Option<usize>,
}

impl Previewer {
    /// The readers that would stop a run at its start, each with the reason.
    pub async fn unreadable(&mut self, graph: &GraphText) -> Result<Vec<(String, String)>> {
        let (checked, mut found) = (&self.parse(graph)?.checked, Vec::new());
        for node in
            checked.nodes.iter().filter(|node| matches!(node.operator.role, Role::Reader(_)))
        {
            let ports = vec![node.first_port];
            let alone = CompiledGraph::new(checked.clone(), ports, Processor::Cpu, Feeds::new());
            let Err(error) = self.open(alone).await else { continue };
            found.push((node.id.clone(), error.without_node().to_string()));
        }
        Ok(found)
    }

    pub async fn browse(&mut self, graph: &GraphText, request: &BrowseRequest) -> Result<FileList> {
        let parsed = self.parse(graph)?;
        let port = parsed.port(&request.wire)?;
        let prepared = self.prepare(&parsed.checked, vec![port], AnnotationLevel::Nothing).await?;
        let Some(dataset) = prepared.reading().find_map(|compiled| compiled.main_dataset()) else {
            fail!("the graph reads no files; add a reader, such as FileReader")
        };
        let search = request.search.to_lowercase();
        let words: Vec<&str> = search.split_whitespace().collect();
        let matches = |entry: &Entry| {
            let name = entry.source().to_lowercase();
            words.iter().all(|word| name.contains(word))
        };
        let all = dataset.entries.iter().enumerate();
        let found: Vec<_> = all.filter(|(_, entry)| words.is_empty() || matches(entry)).collect();
        let classes = &dataset.vocabulary.categories;
        let row = |&(index, entry): &(usize, &Entry)| FileRow {
            entry: index,
            name: entry.source(),
            class: (usize::try_from(entry.label).ok())
                .filter(|_| entry.labels.is_none() && classes.len() > 1)
                .and_then(|label| Some(classes.get(label)?.name.clone())),
            instances: entry.labels.as_ref().map(|labels| labels.instances.len()),
        };
        let rows = found.iter().skip(request.rows.start).take(request.rows.len()).map(row);
        Ok(FileList { total: dataset.entries.len(), matching: found.len(), rows: rows.collect() })
    }
}
