//! Runs a plan's jobs on the host.
//!
//! The jobs whose results only one of a sample's later jobs needs, directly or not, run straight before
//! it, on the same thread. So the pixels stay in cache, and are never held for the whole batch.

use super::neighbours::convolve;
use super::{Avx2, Source, run_job};
use pasteup_ir::cache_hints::Reuse;
use pasteup_ir::error::Result;
use pasteup_ir::executor::{self, CpuJobs, Executed, Host};
use pasteup_ir::executor::{Results, missing_input, pack, packed_in, split_block};
use pasteup_ir::parallel::{Pending, map_in_parallel};
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Convolve, JobId, Primitive, Processor};
use pasteup_ir::tensor::{DType, HostBlock, Pool, Pooled, Tensor};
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

/// Jobs of one sample, ascending. Only the last result is kept, as no other job reads the others.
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
        // For each job, its result and how many reads of that remain.
        let mut made: Vec<Option<(Pooled<HostBlock>, u32)>> = chain.iter().map(|_| None).collect();
        let mut step = 0;
        while step < chain.len() {
            let first = &plan.jobs[chain[step]];
            let passes =
                chain.get(step + 1).and_then(|&next| passes(plan, [chain[step], next], results));
            step += usize::from(passes.is_some());
            let job = &plan.jobs[chain[step]];
            let len = job.output.byte_len();
            let mut scratch =
                (step + 1 < chain.len()).then(|| self.take(&self.scratch, len)).transpose()?;
            let source = |input: JobId| {
                let info = &plan.jobs[input].output;
                let bytes = match chain.binary_search(&input).ok().and_then(|at| made[at].as_ref())
                {
                    Some((block, _)) => &block.bytes()[..info.byte_len()],
                    None => results.get(input)?.host_bytes().ok_or_else(missing_input)?,
                };
                Ok(Source { info, bytes })
            };
            let sources =
                plan.sources(first).map(source).collect::<Result<smallvec::SmallVec<[_; 4]>>>()?;
            let reuse = if scratch.is_some() { Reuse::Soon } else { reuse };
            let target = scratch.as_mut().map_or(&mut *out, |block| &mut block.bytes_mut()[..len]);
            let done = match passes {
                Some([before, after]) => convolve::run(
                    Some(before),
                    after,
                    sources[0],
                    &job.output,
                    target,
                    Avx2::detect(),
                ),
                None => run_job(plan, job, &sources, target, reuse),
            };
            done.map_err(|error| plan.blame(job, error))?;
            drop(sources);
            for at in plan.sources(first).filter_map(|input| chain.binary_search(&input).ok()) {
                made[at].take_if(|(_, reads)| {
                    *reads -= 1;
                    *reads == 0
                });
            }
            made[step] = scratch.map(|block| (block, results.uses(chain[step])));
            step += 1;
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
            for input in wave.iter().flat_map(|chain| outside_inputs(plan, chain)) {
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
                    chain.iter().for_each(|&job| results.release_inputs(plan, &plan.jobs[job]));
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

/// Two jobs' convolutions, if the second can take the first's rows as they are made.
fn passes<'a>(plan: &'a Plan, ids: [JobId; 2], results: &Results) -> Option<[&'a Convolve; 2]> {
    let [first, second] = ids.map(|id| &plan.jobs[id]);
    let (Primitive::Convolve(before), Primitive::Convolve(after)) = (&first.work, &second.work)
    else {
        return None;
    };
    let streams = after.input == ids[0]
        && results.uses(ids[0]) == 1
        && first.output.dtype == DType::F32
        && first.output.elements() > 0;
    streams.then_some([before, after])
}

/// The results that a chain reads and doesn't make.
fn outside_inputs<'a>(plan: &'a Plan, chain: &'a [JobId]) -> impl Iterator<Item = JobId> + 'a {
    let inputs = chain.iter().flat_map(|&job| plan.sources(&plan.jobs[job]));
    inputs.filter(|input| chain.binary_search(input).is_err())
}

/// Joins jobs into chains, which come in the order of their last jobs.
fn chains(plan: &Plan, jobs: &[JobId], results: &Results) -> Vec<Chain> {
    let mut chains: Vec<Chain> = Vec::new();
    // For each result, the first chain of its sample that is found to read it, and how often that does.
    let mut readers: Vec<Option<(usize, u32)>> = vec![None; plan.jobs.len()];
    for &id in jobs.iter().rev() {
        let chain = match readers[id] {
            Some((chain, reads)) if reads == results.uses(id) => chain,
            _ => {
                chains.push(Chain::new());
                chains.len() - 1
            }
        };
        chains[chain].push(id);
        let job = &plan.jobs[id];
        for input in plan.sources(job).filter(|&input| plan.jobs[input].slot == job.slot) {
            let (reader, reads) = readers[input].get_or_insert((chain, 0));
            *reads += u32::from(*reader == chain);
        }
    }
    chains.iter_mut().for_each(|chain| chain.reverse());
    chains.reverse();
    chains
}

/// Groups chains into waves that each need only the waves before. Job ids rise by node and then by
/// sample, so a wave has each node's results together, in batch order.
fn waves(plan: &Plan, jobs: &[JobId], results: &Results) -> Vec<Vec<Chain>> {
    let mut waves: Vec<Vec<Chain>> = Vec::new();
    // For each result, the first wave that can read it.
    let mut ready = vec![0; plan.jobs.len()];
    for chain in chains(plan, jobs, results) {
        let wave = outside_inputs(plan, &chain).map(|input| ready[input]).max().unwrap_or(0);
        ready[chain[chain.len() - 1]] = wave + 1;
        waves.resize_with(waves.len().max(wave + 1), Vec::new);
        waves[wave].push(chain);
    }
    waves
}
