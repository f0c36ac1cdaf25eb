//! Timing each node over a few batches.

use super::{Debugger, Profile, Step};
use crate::error::Result;
use std::time::{Duration, Instant};

const BATCHES: u64 = 3;

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<Duration> = times.collect();
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

impl Debugger {
    /// Times a few full batches, after one that compiles the kernels and fills the pools.
    #[doc(hidden)]
    pub fn profile(mut self) -> Result<Profile> {
        let epoch = self.shared.epoch;
        let full = (epoch.slots() / epoch.batch_size as u64).max(1);
        let mut rounds: Vec<(Vec<Step>, Duration)> = Vec::new();
        for round in 0..=BATCHES {
            let (lap, batch) = (round / full, round % full);
            self.seek(lap as u32, batch)?;
            self.finish()?;
            let start = Instant::now();
            self.lane.batch(lap * epoch.batches() + batch)?;
            rounds.extend((round > 0).then(|| (self.steps.clone(), start.elapsed())));
        }
        let typical = |(at, step): (usize, &Step)| {
            let part = |of: fn(&Step) -> Duration| {
                median(rounds.iter().filter_map(|(steps, _)| steps.get(at)).map(of))
            };
            Step {
                reading: part(|step| step.reading),
                planning: part(|step| step.planning),
                computing: part(|step| step.computing),
                ..step.clone()
            }
        };
        Ok(Profile {
            steps: self.steps.iter().enumerate().map(typical).collect(),
            fused: median(rounds.iter().map(|&(_, time)| time)),
            batches: rounds.len(),
            batch_len: self.spec.len,
            backend: self.pipeline().backend().to_string(),
            threads: self.pipeline().threads(),
        })
    }
}
