//! Making a batch around its bad samples.

use super::lane::Lane;
use super::{Batch, Skipped};
use crate::error::{Error, Result};
use crate::plan::{BatchSpec, Slot};

pub(super) const GIVING_UP: &str = "nearly every sample fails, so the run stops";
/// So many samples from all over the epoch tell whether nearly everything fails.
const PROBES: u64 = 32;
const MOST_FAILED_PROBES: usize = 29;
/// They are tried when a batch has met this many bad samples, and again each time that has doubled.
const SUSPICIOUS: usize = 16;
/// What one batch passes over at most, besides a few for each slot. It is more than a class of ImageNet.
const LONGEST_GAP: usize = 4096;

pub(super) fn is_nearly_all(bad: usize, all: usize) -> bool {
    bad * PROBES as usize > all * MOST_FAILED_PROBES
}

impl Lane {
    /// The batch with each bad sample's slot given to the next one that works. `error` is from the
    /// first attempt. It depends on nothing but the batch's place, so a resumed run agrees.
    pub(super) fn skipping(&mut self, mut spec: BatchSpec, mut error: Error) -> Result<Batch> {
        let mut skipped = Vec::new();
        loop {
            let program = &self.shared.program;
            let bad = error.slot().and_then(|slot| program.slots(&spec).get(slot).copied());
            let Some(bad) = bad else { return Err(error) };
            let source = program.source(spec.epoch, &bad);
            skipped.push(Skipped { source, message: error.to_string() });
            let count = skipped.len();
            if count > LONGEST_GAP + SUSPICIOUS * spec.len
                || count >= SUSPICIOUS && count.is_power_of_two() && self.mostly_fails(&spec)
            {
                return Err(error.about(GIVING_UP));
            }
            spec.pass_over(bad.position);
            error = match self.attempt(&spec) {
                Ok(batch) => return Ok(Batch { skipped, ..batch }),
                Err(error) => error,
            };
        }
    }

    fn mostly_fails(&mut self, batch: &BatchSpec) -> bool {
        let len = self.shared.epoch.len;
        let fails = |probe: &u64| {
            let slots = vec![Slot { index: 0, position: probe * len / PROBES, padding: false }];
            self.attempt(&BatchSpec { len: 1, slots, bad: Default::default(), ..*batch }).is_err()
        };
        is_nearly_all((0..PROBES).filter(fails).count(), PROBES as usize)
    }
}
