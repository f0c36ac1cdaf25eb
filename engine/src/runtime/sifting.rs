//! Leaving out the samples that are known to be bad before a run starts.

use super::Skipped;
use super::skipping::{GIVING_UP, is_nearly_all};
use crate::error::Result;
use crate::escape::lossless;
use crate::io::Dataset;
use crate::io::dataset::Flaw;
use crate::io::pairing::{Naming, pair_or_spoil};
use crate::plan::Program;
use std::collections::{HashMap, HashSet};

/// Takes the flaws of all readers' data sets. Samples that went together still do.
pub(super) fn sift(program: &Program, datasets: &mut [Dataset]) -> Result<Vec<Skipped>> {
    let (readers, pairings) = (Vec::from_iter(program.openers()), program.pairings());
    for pairing in &pairings {
        if let Ok([own, other]) = datasets.get_disjoint_mut([pairing.leader, pairing.follower]) {
            pair_or_spoil(own, &other.entries, &other.root, Naming::Same);
            own.drop_spoiled().map_err(|error| error.in_node(&pairing.attach))?;
        }
    }
    let mut skipped = Vec::new();
    for (dataset, (id, ..)) in datasets.iter_mut().zip(&readers) {
        skipped.extend(take_flaws(dataset, id)?);
    }
    // Readers of one length and order pair by place, so each loses what any of them has lost.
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
            dataset.places().for_each(|(entry, place)| entry.is_spoiled = lost.contains(&place));
            dataset.drop_spoiled().map_err(|error| error.in_node(readers[at].0))?;
        }
    }
    Ok(skipped)
}

/// The reader has left their samples out already.
fn take_flaws(dataset: &mut Dataset, node: &str) -> Result<Vec<Skipped>> {
    let listed = |Flaw { file, error, sample }: &Flaw| {
        let error = sample.iter().fold(error.clone(), |error, sample| error.about(sample));
        let source = sample.clone().unwrap_or_else(|| lossless(file.as_os_str()).into());
        Skipped { source, message: error.in_node(node).to_string() }
    };
    let skipped: Vec<Skipped> = dataset.flaws.iter().map(listed).collect();
    let bad = HashSet::<&str>::from_iter(skipped.iter().map(|file| file.source.as_str())).len();
    if is_nearly_all(bad, bad + dataset.entries.len()) {
        dataset.refuse_flaws().map_err(|error| error.in_node(node).about(GIVING_UP))?;
    }
    dataset.flaws.clear();
    Ok(skipped)
}
