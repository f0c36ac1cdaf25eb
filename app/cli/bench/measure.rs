//! Measures throughput, kernel time and peak memory.

use pasteup_compiler::graph::Graph;
use pasteup_ir::error::{Error, Result};
use pasteup_runtime::run::{Options, Pipeline, Throughput};
use std::time::Duration;

/// A window's least number of batches from each prefetch worker.
const MIN_ROUNDS: usize = 3;

const KERNEL_WARM_UP: usize = 4;
const KERNEL_BATCHES: usize = 21;

/// The median throughput of three timed windows, after warming up until no kernel is compiling.
///
/// The windows follow each other without a pause, so the pipeline never works ahead unseen.
pub fn throughput(pipeline: &mut Pipeline, least: Duration) -> Result<Throughput> {
    let mut window = || pollster::block_on(pipeline.throughput(least, MIN_ROUNDS));
    window()?;
    while pasteup_cuda::is_compiling() {
        window()?;
    }
    let mut windows = [window()?, window()?, window()?];
    windows.sort_by(|a, b| a.images_per_second.total_cmp(&b.images_per_second));
    Ok(windows[1])
}

/// The median time that a batch's kernels take, in a run of its own where no batches overlap.
/// `None` if the GPU can't time them.
pub fn kernel_microseconds(graph: &Graph, options: Options) -> Result<Option<f64>> {
    let options = options.time_kernels().batches((KERNEL_WARM_UP + KERNEL_BATCHES) as u64);
    let mut times = Vec::new();
    for batch in Pipeline::new(graph, options)? {
        let Some(time) = batch?.kernel_time() else { return Ok(None) };
        times.push(time.as_secs_f64() * 1e6);
    }
    median(times.into_iter().skip(KERNEL_WARM_UP).collect()).map(Some)
}

fn median(mut values: Vec<f64>) -> Result<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().ok_or_else(|| Error::failed("no batch was measured"))
}

/// This process's peak resident memory, where the system reports it.
pub fn peak_host_megabytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: u64 = peak.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024 / 1_000_000)
}
