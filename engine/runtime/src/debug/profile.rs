//! Timing each node over a few batches, and then a short run.

use super::{Debugger, Step};
use crate::run::{CacheUsage, Throughput};
use pasteup_compiler::check::CheckedNode;
use pasteup_compiler::ops::{PortValue, Role};
use pasteup_compiler::schema::Carries;
use pasteup_data::path::is_builtin;
use pasteup_data::sampler::Position;
use pasteup_ir::error::{Result, fail};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use web_time::Instant;

const BATCHES: u64 = 3;
/// Profiling stops after this long, once at least one batch has been timed.
const TIME_BUDGET: Duration = Duration::from_secs(8);

const RUN_TIME: Duration = Duration::from_millis(500);
/// Slower batches are run one at a time, as filling the prefetch workers would take too long.
const MAX_PREFETCHED_TIME: Duration = Duration::from_secs(1);

/// Where a batch's time goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// In running order. Each time is the median over the batches.
    pub steps: Vec<Step>,
    /// The median time of the same batches as a run makes them: fused, though one at a time.
    pub fused: Duration,
    /// The kernels' part of `fused`, on a GPU that can time them.
    pub fused_kernels: Option<Duration>,
    /// Of a short run, on the samples after those batches.
    pub throughput: Throughput,
    /// What the Cache nodes hold after that run.
    pub caches: Vec<CacheUsage>,
    /// Where a graph without one could have a Cache.
    pub cache_site: Option<CacheSite>,
    /// Whether reading includes drawing the built-in scenes.
    pub draws_scenes: bool,
    pub batches: usize,
    /// The samples in each batch.
    pub batch_len: usize,
    pub backend: String,
    pub threads: usize,
}

/// The last node whose images are the same in every epoch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CacheSite {
    pub node: String,
    /// By step, whether a Cache there would save it.
    pub saves: Vec<bool>,
    /// The size of an epoch's images there, going by one batch.
    pub bytes: u64,
}

impl Profile {
    pub fn total(&self) -> Duration {
        self.steps.iter().map(Step::time).sum()
    }

    pub fn slowest(&self) -> Option<&Step> {
        self.steps.iter().max_by_key(|step| step.time())
    }
}

struct Round {
    steps: Vec<Step>,
    fused: Duration,
    fused_kernels: Option<Duration>,
}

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
        if let Some(gpu) = &self.shared.gpu {
            self.driver.runner.executor = gpu.executor(self.shared.poison, true).await?;
        }
        let (mut rounds, mut next) = (Vec::new(), 0);
        for round in 0..=BATCHES {
            let (lap, batch) = (round / full, round % full);
            self.seek(lap as u32, batch)?;
            while self.step().await?.is_some() {
                let done = round as f32 + self.steps.len() as f32 / (nodes + 1.0);
                if !report(done / (BATCHES + 1) as f32) {
                    fail!("the profile was given up");
                }
            }
            let (start, number) = (Instant::now(), lap * epoch.batches() + batch);
            let made = self.driver.batch(epoch.position_after(Position::default(), number)).await?;
            let (fused, fused_kernels) = (start.elapsed(), made.kernel_time());
            rounds.extend((round > 0).then(|| Round {
                steps: self.steps.clone(),
                fused,
                fused_kernels,
            }));
            next = number + 1;
            if !rounds.is_empty() && begun.elapsed() > TIME_BUDGET {
                break;
            }
        }
        let typical = |(at, step): (usize, &Step)| {
            let part = |of: fn(&Step) -> Duration| {
                median(rounds.iter().filter_map(|round| round.steps.get(at)).map(of))
            };
            Step {
                reading: part(|step| step.reading),
                planning: part(|step| step.planning),
                computing: part(|step| step.computing),
                kernels: part(|step| step.kernels),
                ..step.clone()
            }
        };
        let steps = self.steps.iter().enumerate().map(typical).collect();
        let fused = median(rounds.iter().map(|round| round.fused));
        let kernels = rounds.iter().map(|round| round.fused_kernels).collect::<Option<Vec<_>>>();
        let cache_site = self.cache_site();
        // The nodes' results would take memory from the run.
        self.planned = None;
        Ok(Profile {
            steps,
            fused,
            fused_kernels: kernels.map(|times| median(times.into_iter())),
            throughput: self.short_run(next, fused < MAX_PREFETCHED_TIME).await?,
            caches: self.pipeline.cache_usage(),
            cache_site,
            draws_scenes: self.compiled().datasets().any(|dataset| is_builtin(&dataset.root)),
            batches: rounds.len(),
            batch_len: self.spec.len,
            backend: self.pipeline().backend().to_string(),
            threads: self.pipeline().threads(),
        })
    }

    fn cache_site(&self) -> Option<CacheSite> {
        let (compiled, walk) = (self.compiled(), &self.planned.as_ref()?.walk);
        let (checked, uncacheable) = (&compiled.checked, compiled.checked.first_uncacheable());
        let is_site = |&&node: &&usize| {
            let CheckedNode { operator, first_port, .. } = checked.nodes[node];
            matches!(operator.role, Role::Pixels)
                && checked.types[first_port].carries() == Carries::Image
                && uncacheable[node].is_none()
        };
        let site = &checked.nodes[*compiled.order().iter().rfind(is_site)?];
        let jobs = walk.data(site.first_port).iter().filter_map(PortValue::job);
        let sizes = Vec::from_iter(jobs.map(|job| walk.jobs()[job].output.byte_len() as u64));
        let mean = sizes.iter().sum::<u64>().checked_div(sizes.len() as u64)?;
        let before = checked.upstream_of(&[site.first_port]);
        let saves = compiled.order().iter().map(|&node| before[node]).collect();
        let bytes = mean.saturating_mul(self.shared.epoch.len);
        self.shared.caches.is_none().then(|| CacheSite { node: site.id.clone(), saves, bytes })
    }

    /// Runs from the batch `first`, whose files the profile has not yet brought into the page cache.
    async fn short_run(&mut self, first: u64, prefetches: bool) -> Result<Throughput> {
        self.pipeline.run_endlessly_from(first);
        if prefetches {
            if cfg!(not(target_arch = "wasm32")) {
                self.pipeline.seek(first)?;
            }
            // The first round fills the workers' pools.
            self.pipeline.throughput(Duration::ZERO, 1).await?;
        }
        self.pipeline.throughput(RUN_TIME, 1).await
    }
}
