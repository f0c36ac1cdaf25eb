//! Starting a run: checks and compiles a graph, and opens its readers, natively or in a browser.

use super::Options;
use pasteup_compiler::check::{Checked, check_with};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::plan::CompiledGraph;
use pasteup_data::{Dataset, Storage};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Processor;
use std::sync::Arc;

impl Options {
    /// Refuses a graph with errors. Its warnings are a run's first notes.
    pub(super) fn check(&self, graph: &Graph) -> Result<(Checked, Vec<String>)> {
        let checked = check_with(graph, &self.overrides);
        checked.refuse_errors(graph)?;
        let notes = checked.problems.iter().map(ToString::to_string).collect();
        Ok((checked, notes))
    }

    /// Compiles the nodes that the graph's outputs need.
    pub(super) fn compiled(&self, checked: Checked, processor: Processor) -> CompiledGraph {
        let ports = checked.outputs.iter().map(|&(_, port)| port).collect();
        let mut compiled = CompiledGraph::new(checked, ports, processor, self.feeds.clone());
        compiled.annotation_level(self.annotation_level);
        compiled
    }
}

/// Lists each reader's data set and attaches it to `compiled`. Returns the notes for the user.
/// Any label error that `drop_invalid` leaves in a data set fails the run.
pub async fn open_readers(
    compiled: &mut CompiledGraph,
    storage: &dyn Storage,
    exports_labels: bool,
    drop_invalid: impl FnOnce(&CompiledGraph, &mut [Dataset]) -> Result<()>,
) -> Result<Vec<String>> {
    compiled.check_code()?;
    let (mut datasets, mut notes) = (Vec::new(), Vec::new());
    for (id, open, args) in compiled.openers() {
        let mut dataset = open(args, storage).await.map_err(|error| error.in_node(id))?;
        let used = compiled.fields_used(id, &dataset, exports_labels);
        let checked = dataset.invalidate_by(&used).and_then(|()| dataset.refuse_errors_in(&used));
        checked.map_err(|error| error.in_node(id))?;
        let own = dataset.notes.iter().cloned().chain(dataset.note_on_unused_files());
        notes.extend(own.map(|note| format!("node {id:?}: {note}")));
        datasets.push(dataset);
    }
    drop_invalid(compiled, &mut datasets)?;
    datasets.into_iter().try_for_each(|dataset| compiled.attach(Arc::new(dataset)))?;
    notes.extend(compiled.short_readers().chain(compiled.endless_source()));
    Ok(notes)
}
