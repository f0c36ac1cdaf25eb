//! From a graph to a program with its data, on native threads and in a browser alike.

use super::Options;
use crate::check::{Checked, check_with};
use crate::error::Result;
use crate::graph::Graph;
use crate::io::{Dataset, Storage};
use crate::plan::Program;
use crate::primitive::Processor;
use std::sync::Arc;

impl Options {
    /// Refuses a graph with errors. Its warnings are a run's first notes.
    pub(super) fn check(&self, graph: &Graph) -> Result<(Checked, Vec<String>)> {
        let checked = check_with(graph, &self.overrides);
        checked.refuse_errors(graph)?;
        let notes = checked.problems.iter().map(ToString::to_string).collect();
        Ok((checked, notes))
    }

    /// The program that gives the graph's outputs.
    pub(super) fn program(&self, checked: Checked, processor: Processor) -> Program {
        let ports = checked.outputs.iter().map(|&(_, port)| port).collect();
        let mut program = Program::new(checked, ports, processor, self.feeds.clone());
        program.watch(self.watch);
        program
    }
}

/// Lists each reader's data, and gives the notes on that. A flaw that `sift` leaves in a data set is an error.
pub async fn open_readers(
    program: &mut Program,
    storage: &dyn Storage,
    exports_labels: bool,
    sift: impl FnOnce(&Program, &mut [Dataset]) -> Result<()>,
) -> Result<Vec<String>> {
    program.vet()?;
    let (mut datasets, mut notes) = (Vec::new(), Vec::new());
    for (id, open, args) in program.openers() {
        let mut dataset = open(args, storage).await.map_err(|error| error.in_node(id))?;
        let used = program.fields_used(id, &dataset, exports_labels);
        let sifted = dataset.spoil_by(&used).and_then(|()| dataset.refuse_errors_in(&used));
        sifted.map_err(|error| error.in_node(id))?;
        let own = dataset.notes.iter().cloned().chain(dataset.note_on_unused_files());
        notes.extend(own.map(|note| format!("node {id:?}: {note}")));
        datasets.push(dataset);
    }
    sift(program, &mut datasets)?;
    datasets.into_iter().try_for_each(|dataset| program.attach(Arc::new(dataset)))?;
    notes.extend(program.short_readers().chain(program.endless_source()));
    Ok(notes)
}
