//! Leaving out the samples that are known to be bad before a run starts.

use super::Skipped;
use super::skipping::{GIVING_UP, is_nearly_all};
use pasteup_compiler::plan::CompiledGraph;
use pasteup_data::Dataset;
use pasteup_data::labels::LabelError;
use pasteup_data::pairing::{Naming, pair_or_invalidate};
use pasteup_ir::error::Result;
use pasteup_ir::escape::lossless;
use std::collections::{HashMap, HashSet};

/// Drops samples with invalid labels, at the same positions in all paired readers, and returns the
/// label errors as skipped files.
pub(super) fn drop_invalid(
    compiled: &CompiledGraph,
    datasets: &mut [Dataset],
) -> Result<Vec<Skipped>> {
    let (readers, pairings) = (Vec::from_iter(compiled.openers()), compiled.pairings());
    for pairing in &pairings {
        if let Ok([own, other]) = datasets.get_disjoint_mut([pairing.leader, pairing.follower]) {
            pair_or_invalidate(own, &other.entries, &other.root, Naming::Same);
            own.drop_invalid().map_err(|error| error.in_node(&pairing.attach))?;
        }
    }
    let mut skipped = Vec::new();
    for (dataset, (id, ..)) in datasets.iter_mut().zip(&readers) {
        skipped.extend(take_label_errors(dataset, id)?);
    }
    // Readers with equal length and shuffling pair by index, so all must drop the same indices.
    let step_of = |at: usize, dataset: &Dataset| {
        let leads = pairings.iter().all(|pairing| pairing.follower != at);
        leads.then(|| (dataset.listed(), readers[at].2.is_true("random_shuffle")))
    };
    let mut lost = HashMap::<_, HashSet<usize>>::new();
    for (at, dataset) in datasets.iter().enumerate() {
        if let Some(step) = step_of(at, dataset) {
            lost.entry(step).or_default().extend(&dataset.dropped);
        }
    }
    for (at, dataset) in datasets.iter_mut().enumerate() {
        if let Some(lost) = step_of(at, dataset).and_then(|step| lost.get(&step)) {
            dataset.places().for_each(|(entry, place)| entry.is_invalid = lost.contains(&place));
            dataset.drop_invalid().map_err(|error| error.in_node(readers[at].0))?;
        }
    }
    Ok(skipped)
}

/// Turns a data set's label errors into skipped files; the reader has already dropped their
/// samples. Fails if nearly all samples are bad.
fn take_label_errors(dataset: &mut Dataset, node: &str) -> Result<Vec<Skipped>> {
    let listed = |LabelError { file, error, sample }: &LabelError| {
        let error = sample.iter().fold(error.clone(), |error, sample| error.about(sample));
        let source = sample.clone().unwrap_or_else(|| lossless(file.as_os_str()).into());
        Skipped { source, message: error.in_node(node).to_string() }
    };
    let skipped: Vec<Skipped> = dataset.label_errors.iter().map(listed).collect();
    let bad = HashSet::<&str>::from_iter(skipped.iter().map(|file| file.source.as_str())).len();
    if is_nearly_all(bad, bad + dataset.entries.len()) {
        dataset.refuse_label_errors().map_err(|error| error.in_node(node).about(GIVING_UP))?;
    }
    dataset.label_errors.clear();
    Ok(skipped)
}
