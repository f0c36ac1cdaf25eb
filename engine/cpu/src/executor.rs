//! Runs a plan's jobs on the host.
//!
//! A job whose result only one other job reads runs straight before it, on the same thread, so the
//! pixels stay in cache and are never held for the whole batch.

use super::{Source, run_job};
use pasteup_ir::cache_hints::Reuse;
use pasteup_ir::error::Result;
use pasteup_ir::executor::{self, CpuJobs, Executed, Host};
use pasteup_ir::executor::{Results, missing_input, pack, packed_in, split_block};
use pasteup_ir::parallel::{Pending, map_in_parallel};
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{JobId, Processor};
use pasteup_ir::tensor::{HostBlock, Pool, Pooled, Tensor};
use std::future::ready;
use std::sync::Arc;

/// The CPU back end. Clones share its memory pools.
#[derive(Clone, Default)]
pub struct Executor {
    /// The pool for each chain's last result.
    kept: Pool<HostBlock>,
    /// The pool for the intermediate results inside a chain.
    scratch: Pool<HostBlock>,
    /// Fill memory with a pattern before use, so that tests see a byte that nothing wrote.
    poison: bool,
}

/// A wave of chains that writes more than this is taken not to fit the CPU's cache.
const CACHE_BYTES: usize = 32 << 20;

/// Jobs that each read only the one before. Only the last result is kept.
type Chain = Vec<JobId>;

impl Executor {
    pub fn new(poison: bool) -> Self {
        Self { poison, ..Self::default() }
    }

    /// Runs a whole plan, and gives each output's samples.
    pub fn run_plan(&self, plan: &Plan) -> Result<Vec<Vec<Tensor>>> {
        self.start_batch();
        let mut results = Results::new(plan);
        self.run_jobs(plan, &plan.pending(), &mut results)?;
        plan.outputs
            .iter()
            .map(|output| output.jobs.iter().map(|&job| results.get(job)?.to_host()).collect())
            .collect()
    }

    /// The samples, contiguous in host memory. They are copied only if they aren't already.
    pub fn gather(&self, samples: Vec<Tensor>) -> Result<Vec<Tensor>> {
        match &Tensor::joined(&samples)[..] {
            [only] if only.host_bytes().is_some() => Ok(samples),
            _ => self.copies(&samples),
        }
    }

    /// Copies of the samples, contiguous in host memory.
    pub fn copies(&self, samples: &[Tensor]) -> Result<Vec<Tensor>> {
        let runs = Tensor::joined(samples);
        let (offsets, bytes) = pack(runs.iter().map(Tensor::info));
        let mut block = self.take(&self.kept, bytes)?;
        let parts =
            split_block(block.bytes_mut(), &offsets, runs.iter().map(|run| run.info().byte_len()));
        parts.into_iter().zip(&runs).try_for_each(|(part, run)| run.read(part))?;
        Ok(packed_in(Arc::new(block), samples))
    }

    fn take(&self, pool: &Pool<HostBlock>, bytes: usize) -> Result<Pooled<HostBlock>> {
        let mut block = pool.take(bytes, HostBlock::allocate)?;
        if self.poison {
            block.bytes_mut().fill(pasteup_ir::executor::POISON);
        }
        Ok(block)
    }

    fn run_chain(
        &self,
        plan: &Plan,
        chain: &[JobId],
        results: &Results,
        out: &mut [u8],
        reuse: Reuse,
    ) -> Result<()> {
        let mut previous: Option<Pooled<HostBlock>> = None;
        for (step, job) in chain.iter().map(|&id| &plan.jobs[id]).enumerate() {
            let len = job.output.byte_len();
            let mut scratch =
                (step + 1 < chain.len()).then(|| self.take(&self.scratch, len)).transpose()?;
            let source = |input: JobId| {
                let info = &plan.jobs[input].output;
                let bytes = match &previous {
                    Some(block) => &block.bytes()[..info.byte_len()],
                    None => results.get(input)?.host_bytes().ok_or_else(missing_input)?,
                };
                Ok(Source { info, bytes })
            };
            let sources =
                plan.sources(job).map(source).collect::<Result<smallvec::SmallVec<[_; 4]>>>()?;
            let reuse = if scratch.is_some() { Reuse::Soon } else { reuse };
            let target = scratch.as_mut().map_or(&mut *out, |block| &mut block.bytes_mut()[..len]);
            run_job(plan, job, &sources, target, reuse).map_err(|error| plan.blame(job, error))?;
            drop(sources);
            previous = scratch;
        }
        Ok(())
    }
}

impl CpuJobs for Executor {
    fn start_batch(&self) {
        self.kept.start_batch();
        self.scratch.start_batch();
    }

    fn run_jobs(&self, plan: &Plan, jobs: &[JobId], results: &mut Results) -> Result<()> {
        for wave in waves(plan, jobs, results) {
            for input in wave.iter().flat_map(|chain| plan.sources(&plan.jobs[chain[0]])) {
                results.bring_to_host(input)?;
            }
            let last = |chain: &Chain| chain[chain.len() - 1];
            // A node's results are contiguous, so that samples of one shape stack without a copy.
            let mut blocks = Vec::new();
            for group in wave.chunk_by(|a, b| plan.jobs[last(a)].node == plan.jobs[last(b)].node) {
                let (offsets, bytes) =
                    pack(group.iter().map(|chain| &plan.jobs[last(chain)].output));
                blocks.push((group, offsets, self.take(&self.kept, bytes)?));
            }
            let mut tasks = Vec::with_capacity(wave.len());
            for (group, offsets, block) in &mut blocks {
                let lens = group.iter().map(|chain| plan.jobs[last(chain)].output.byte_len());
                tasks.extend(group.iter().zip(split_block(block.bytes_mut(), offsets, lens)));
            }
            let written: usize = tasks.iter().map(|(_, out)| out.len()).sum();
            let reuse = if written > CACHE_BYTES { Reuse::Late } else { Reuse::Soon };
            let shared = &*results;
            map_in_parallel(tasks, |(chain, out)| {
                self.run_chain(plan, chain, shared, out, reuse)
                    .or_else(|error| plan.failures.record(error))
            })?;
            for (group, offsets, block) in blocks {
                let memory = Arc::new(block);
                for (chain, offset) in group.iter().zip(offsets) {
                    results.release_inputs(plan, &plan.jobs[chain[0]]);
                    results.put(
                        last(chain),
                        Tensor::new(plan.jobs[last(chain)].output.clone(), memory.clone(), offset),
                    );
                }
            }
        }
        Ok(())
    }
}

impl executor::Executor for Executor {
    fn processor(&self) -> Processor {
        Processor::Cpu
    }

    fn run<'a>(
        &'a mut self,
        plan: &'a Plan,
        host: Host<'a>,
        _: bool,
    ) -> Pending<'a, Result<Executed>> {
        let outputs = host.threads.install(|| self.run_plan(plan));
        Box::pin(ready(outputs.map(|outputs| Executed { outputs, ..Executed::default() })))
    }
}

/// Joins jobs into chains, and groups those into waves that each need only the waves before.
fn waves(plan: &Plan, jobs: &[JobId], results: &Results) -> Vec<Vec<Chain>> {
    let mut waves: Vec<Vec<Chain>> = Vec::new();
    // For each job so far, the index of its wave and of its chain in that wave.
    let mut ends: Vec<Option<(usize, usize)>> = vec![None; plan.jobs.len()];
    for &job in jobs {
        let inputs: smallvec::SmallVec<[_; 4]> = plan.sources(&plan.jobs[job]).collect();
        let (wave, chain) = match *inputs {
            [only]
                if results.uses(only) == 1
                    && let Some(place) = ends[only] =>
            {
                place
            }
            _ => {
                let wave = inputs
                    .iter()
                    .filter_map(|&input| ends[input])
                    .map(|(wave, _)| wave + 1)
                    .max()
                    .unwrap_or(0);
                waves.resize_with(waves.len().max(wave + 1), Vec::new);
                waves[wave].push(Chain::new());
                (wave, waves[wave].len() - 1)
            }
        };
        waves[wave][chain].push(job);
        ends[job] = Some((wave, chain));
    }
    // Job ids rise by node and then by sample, so this groups a node's results in batch order.
    waves.iter_mut().for_each(|wave| wave.sort_unstable_by_key(|chain| chain.last().copied()));
    waves
}
