//! Timing each node over a few batches.

use super::{Debugger, Profile, Step};
use pasteup_data::sampler::Position;
use pasteup_ir::error::{Result, fail};
use std::time::Duration;
use web_time::Instant;

const BATCHES: u64 = 3;
/// Profiling stops after this long, once at least one batch has been timed.
const TIME_BUDGET: Duration = Duration::from_secs(8);

fn median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<Duration> = times.collect();
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

impl Debugger {
    /// Times a few full batches, after a warm-up batch that compiles the kernels and fills the
    /// pools. `report` gets the fraction done, and cancels the profile by returning `false`.
    pub async fn profile(mut self, mut report: impl FnMut(f32) -> bool) -> Result<Profile> {
        let (begun, nodes) = (Instant::now(), self.nodes().count() as f32);
        let epoch = self.shared.epoch;
        let full = (epoch.slots() / epoch.batch_size as u64).max(1);
        let mut rounds: Vec<(Vec<Step>, Duration)> = Vec::new();
        for round in 0..=BATCHES {
            let (lap, batch) = (round / full, round % full);
            self.seek(lap as u32, batch)?;
            while self.step().await?.is_some() {
                let done = round as f32 + self.steps.len() as f32 / (nodes + 1.0);
                if !report(done / (BATCHES + 1) as f32) {
                    fail!("the profile was given up");
                }
            }
            let start = Instant::now();
            self.driver
                .batch(epoch.position_after(Position::default(), lap * epoch.batches() + batch))
                .await?;
            rounds.extend((round > 0).then(|| (self.steps.clone(), start.elapsed())));
            if !rounds.is_empty() && begun.elapsed() > TIME_BUDGET {
                break;
            }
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
