//! A run's measured rate, and whether the disk, the host or the GPU limits it.

use super::{Batch, Pipeline};
use pasteup_ir::error::Result;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use web_time::Instant;

/// Kernels that fill this share of the time leave little for a faster host to gain.
const GPU_BOUND_SHARE: f64 = 0.8;
/// Behind a GPU that is the limit, plans queue up, so the workers hardly wait for them. Kernel time
/// alone can't tell, as the kernels of several batches overlap.
const STARVED_SHARE: f64 = 0.1;
/// Past this share of waiting, more workers wait for files than compute.
const DISK_BOUND_SHARE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bottleneck {
    Disk,
    Host,
    Gpu,
}

impl Bottleneck {
    pub fn name(self) -> &'static str {
        match self {
            Self::Disk => "disk",
            Self::Host => "host",
            Self::Gpu => "gpu",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Throughput {
    pub images_per_second: f64,
    /// The share of the prefetch workers' time that went on reads from slow storage.
    pub disk_share: f64,
    /// The share that went on waiting for a batch to be read and planned ahead.
    pub starved_share: f64,
}

impl Throughput {
    /// The share of the time that kernels fill, if those of `images` images take `kernel_time`.
    pub fn gpu_share(&self, kernel_time: Duration, images: usize) -> f64 {
        (kernel_time.as_secs_f64() * self.images_per_second / images.max(1) as f64).min(1.0)
    }

    pub fn bottleneck(&self, gpu_share: f64) -> Bottleneck {
        // Reads overlap kernels, so a busy GPU is the limit however long they wait.
        match () {
            () if gpu_share >= GPU_BOUND_SHARE && self.starved_share < STARVED_SHARE => {
                Bottleneck::Gpu
            }
            () if self.disk_share >= DISK_BOUND_SHARE => Bottleneck::Disk,
            () => Bottleneck::Host,
        }
    }
}

impl Pipeline {
    /// Takes batches for at least `least`, and at least `rounds` from each prefetch worker.
    ///
    /// Prefetched batches arrive in bursts. Whole rounds start and end at the same point of one.
    pub async fn throughput(&mut self, least: Duration, rounds: usize) -> Result<Throughput> {
        let (start, waited_before, workers) = (Instant::now(), self.read_wait(), self.workers());
        let starved_before = self.plan_wait();
        let (mut taken, mut images) = (0, 0);
        let round = workers.max(1);
        while taken % round != 0 || taken < rounds * round || start.elapsed() < least {
            let batch: Option<Batch> =
                if workers == 0 { self.next_batch().await? } else { self.next().transpose()? };
            let Some(batch) = batch else { break };
            (taken, images) = (taken + 1, images + batch.samples().len());
        }
        // A browser's clock may not have moved.
        let seconds = start.elapsed().as_secs_f64().max(1e-6);
        let share = |waited: Duration| (waited.as_secs_f64() / round as f64 / seconds).min(1.0);
        Ok(Throughput {
            images_per_second: images as f64 / seconds,
            disk_share: share(self.read_wait() - waited_before),
            starved_share: share(self.plan_wait() - starved_before),
        })
    }
}
