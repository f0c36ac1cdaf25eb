//! Making a batch while skipping its bad samples.
//!
//! An attempt reports all samples that fail in one phase, and samples that don't depend on their
//! batch are made only once. So the work grows with the batch plus its bad samples, not their product.
//!
//! A bad sample's slot moves on to the next position, and the end of a long gap is found by doubling.

use super::{Batch, BatchDriver, Skipped};
use pasteup_data::sampler::{BadPositions, BatchSpec, Slot};
use pasteup_ir::error::{Error, Result};
use std::collections::{BTreeMap, BTreeSet};

pub(super) const GIVING_UP: &str = "nearly every sample fails, so the run stops";
/// How many samples, spread over the epoch, are probed to decide whether nearly all fail.
const PROBES: u64 = 32;
const MAX_FAILED_PROBES: usize = 29;
/// The epoch is probed once a batch has skipped this many samples (or its length, if more), and
/// again whenever the count doubles.
const PROBE_THRESHOLD: usize = 16;
/// The most samples that one batch may skip, plus a few for each slot. It exceeds an ImageNet
/// class.
const MAX_GAP: usize = 4096;
/// A run of bad samples this long triggers probing as many again at once, to find its end.
const SHORT_GAP: u64 = 4;

pub(super) fn is_nearly_all(bad: usize, all: usize) -> bool {
    bad * PROBES as usize > all * MAX_FAILED_PROBES
}

/// An attempt's batch, unless it aborted, and its failed samples in slot order.
type Outcome = (Option<Batch>, Vec<(Slot, Error)>);

struct Skipper<'a> {
    driver: &'a mut BatchDriver,
    /// The batch, with only the slots of the current attempt.
    spec: BatchSpec,
    skipped: Vec<Skipped>,
    /// By position, the failures that probes have found.
    probed: BTreeMap<u64, Error>,
    /// The count of skipped samples at which the whole epoch is probed next.
    suspicious: usize,
}

impl BatchDriver {
    /// Makes a batch in which each bad sample is replaced by the next good one. The result depends
    /// only on the batch's position, so a resumed run agrees.
    pub(super) async fn skipping(&mut self, spec: BatchSpec) -> Result<Batch> {
        let first = match self.attempt(&spec).await {
            Ok(batch) if batch.failures.is_empty() => return Ok(batch),
            first => first,
        };
        let (wanted, suspicious) = (spec.slots.clone(), spec.len.max(PROBE_THRESHOLD));
        Skipper { driver: self, spec, skipped: Vec::new(), probed: BTreeMap::new(), suspicious }
            .finish(&wanted, first)
            .await
    }
}

impl Skipper<'_> {
    /// Given the first attempt at all `wanted` slots, retries until every slot has a good sample.
    async fn finish(mut self, wanted: &[Slot], mut attempt: Result<Batch>) -> Result<Batch> {
        let mixes = self.driver.shared.compiled.mixes_samples();
        // By slot, which of the attempts' batches has its sample, and where.
        let (mut batches, mut sources) = (Vec::new(), vec![(0, 0); wanted.len()]);
        let mut pending: Vec<Vec<usize>> = Vec::new();
        loop {
            let (batch, failures) = self.outcome(&self.spec, attempt)?;
            let tried: Vec<usize> = self.spec.slots.iter().map(|slot| slot.index).collect();
            // A partner from the data set has the index of the slot that it is mixed into.
            let invalid: BTreeSet<usize> = failures.iter().map(|(slot, _)| slot.index).collect();
            self.skip_failures(failures).await?;
            match batch {
                Some(batch) => {
                    tried
                        .iter()
                        .zip(0..)
                        .for_each(|(&slot, at)| sources[slot] = (batches.len(), at));
                    batches.push(batch);
                    pending.push(invalid.into_iter().collect());
                }
                None if mixes => pending.push(tried),
                None => {
                    // A Python function stops at its first bad sample, so bisect to bound the
                    // wasted work.
                    let (again, rest): (Vec<_>, Vec<_>) =
                        tried.iter().partition(|slot| invalid.contains(slot));
                    let (front, back) = rest.split_at(rest.len() / 2);
                    pending.extend([back.to_vec(), front.to_vec(), again]);
                }
            }
            pending.retain(|slots| !slots.is_empty());
            let Some(slots) = pending.pop() else { break };
            self.spec.slots = slots.into_iter().map(|at| self.spec.bad.avoid(wanted[at])).collect();
            attempt = self.driver.attempt(&self.spec).await;
        }
        let mut batch = Batch::assemble(&batches, &sources);
        batch.outputs = self.driver.gathered(batch.outputs)?;
        Ok(Batch { skipped: self.skipped, ..batch })
    }

    /// Splits an attempt into its batch and failed samples. Fails on an error that belongs to no
    /// sample.
    fn outcome(&self, spec: &BatchSpec, attempt: Result<Batch>) -> Result<Outcome> {
        let (batch, mut errors) = match attempt {
            Ok(mut batch) => {
                let errors = std::mem::take(&mut batch.failures);
                (Some(batch), errors)
            }
            Err(error) => (None, error.into_all()),
        };
        errors.sort_by_cached_key(|error| (error.slot(), error.to_string()));
        let members = self.driver.shared.compiled.slots(spec);
        let placed = |error: Error| match error.slot().and_then(|slot| members.get(slot)) {
            Some(&member) => Ok((member, error)),
            None => Err(error),
        };
        Ok((batch, errors.into_iter().map(placed).collect::<Result<_>>()?))
    }

    /// Skips these samples, and the rest of any long gap that they are in.
    async fn skip_failures(&mut self, failures: Vec<(Slot, Error)>) -> Result<()> {
        let Some((_, first)) = failures.first().cloned() else { return Ok(()) };
        let failed: Vec<u64> = failures.iter().map(|(slot, _)| slot.position).collect();
        failures.into_iter().for_each(|(slot, error)| self.skip(slot.position, &error));

        // An ExternalSource must be read in order, so it can't be probed.
        if !self.driver.shared.compiled.has_source() {
            let gaps: BTreeSet<_> = failed.iter().map(|&at| self.spec.bad.gap_at(at)).collect();
            let long = gaps.iter().filter(|[start, end]| end - start >= SHORT_GAP);
            self.probe(long.flat_map(|&[start, end]| end..2 * end - start).collect()).await?;
            for [_, end] in gaps {
                while let next = self.spec.bad.next_good(end)
                    && let Some(error) = self.probed.get(&next).cloned()
                {
                    self.skip(next, &error);
                }
            }
        }
        if self.should_give_up().await? { Err(first.about(GIVING_UP)) } else { Ok(()) }
    }

    fn skip(&mut self, position: u64, error: &Error) {
        if self.spec.bad.insert(position) {
            let slot = Slot { index: 0, position, padding: false };
            let source = self.driver.shared.compiled.source(self.spec.epoch, &slot);
            self.skipped.push(Skipped { source, message: error.to_string() });
        }
    }

    async fn should_give_up(&mut self) -> Result<bool> {
        let count = self.skipped.len();
        if count > MAX_GAP + PROBE_THRESHOLD * self.spec.len {
            return Ok(true);
        }
        if count < self.suspicious {
            return Ok(false);
        }
        self.suspicious = 2 * count;
        let len = self.driver.shared.epoch.len;
        let probes: Vec<u64> = (0..PROBES).map(|probe| probe * len / PROBES).collect();
        let failed = |own: &Self| probes.iter().filter(|at| own.probed.contains_key(at)).count();
        // Each round finds only the probes that fail in one phase, so repeat until none is new.
        loop {
            let before = failed(self);
            self.probe(probes.clone()).await?;
            if failed(self) == before {
                return Ok(is_nearly_all(before, probes.len()));
            }
        }
    }

    /// Tries these positions, only to learn which of them fail.
    async fn probe(&mut self, mut positions: Vec<u64>) -> Result<()> {
        positions.retain(|position| !self.probed.contains_key(position));
        let mixes = self.driver.shared.compiled.mixes_samples();
        for chunk in positions.chunks(self.spec.len) {
            // A node that mixes samples may need all slots of a batch.
            let filled = chunk.iter().cycle().take(if mixes { self.spec.len } else { chunk.len() });
            let slots =
                filled.zip(0..).map(|(&position, index)| Slot { index, position, padding: false });
            let spec =
                BatchSpec { slots: slots.collect(), bad: BadPositions::default(), ..self.spec };
            let attempt = self.driver.attempt(&spec).await;
            for (slot, error) in self.outcome(&spec, attempt)?.1 {
                self.probed.entry(slot.position).or_insert(error);
            }
        }
        Ok(())
    }
}
