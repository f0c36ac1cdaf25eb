//! Lowers every node for every sample of a batch.

use super::CompiledGraph;
use super::lowering::{Batch, Step};
use crate::argument::{DrawLog, PortId};
use crate::ops::job_list::{self, JobList};
use crate::ops::{self, AnnotationLevel, PortValue};
use foldhash::HashSet;
use indexmap::IndexSet;
use pasteup_data::Loaded;
use pasteup_data::sampler::BatchSpec;
use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::parallel::{WorkTimer, map_in_parallel};
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::{Device, Job, JobId, Primitive};
use pasteup_ir::tensor::{DType, Layout, Tensor};
use smallvec::SmallVec;
use std::ops::Range;
use std::sync::OnceLock;

/// How many samples of a node are timed, to decide whether to plan the rest in parallel.
const TIMED_SAMPLES: usize = 4;

/// Plans one batch. An argument that depends on pixels splits the batch into stages.
pub struct Planner<'a> {
    batch: Batch<'a>,
    /// The planned values, by port and then by slot.
    pub(super) data: Vec<Vec<PortValue>>,
    pub(super) lists: Vec<Vec<Job>>,
    /// How many of the running nodes are planned.
    pub(super) done: usize,
    /// The jobs whose results the latest stage asked for.
    pub(super) awaited: Vec<JobId>,
    /// How many of the running nodes have had their argument ports computed by an early stage.
    supplied: usize,
    /// The jobs that an early stage has run.
    staged: HashSet<JobId>,
    is_parallel: bool,
}

pub enum Stage {
    /// An early stage: run it, and give its outputs to [`Planner::supply`].
    Early(Plan),
    /// The final plan, not yet pruned.
    Last(Plan),
}

impl<'a> Planner<'a> {
    /// `files` is the result of [`CompiledGraph::read_files`].
    pub fn new(compiled: &'a CompiledGraph, spec: &'a BatchSpec, files: &'a [Loaded]) -> Self {
        let (batch_samples, mut files) = (compiled.batch_samples(spec), files.iter());
        let reads = batch_samples
            .members
            .iter()
            .flat_map(|member| compiled.readers.iter().map(|reader| member.needs(reader.node)));
        let files = reads.map(|read| read.then(|| files.next()).flatten()).collect();
        Self {
            data: vec![Vec::new(); compiled.checked.types.len()],
            lists: vec![Vec::with_capacity(compiled.running.len() * spec.slots.len())],
            batch: Batch {
                compiled,
                spec,
                batch_samples,
                files,
                is_dry_run: false,
                log: None,
                largest_input: OnceLock::new(),
            },
            done: 0,
            awaited: Vec::new(),
            supplied: 0,
            staged: HashSet::default(),
            is_parallel: false,
        }
    }

    /// Lets slow nodes be planned on the current thread pool. Job ids inside annotations are then
    /// invalid.
    #[must_use]
    pub fn in_parallel(self) -> Self {
        Self { is_parallel: true, ..self }
    }

    /// Uses placeholders where a node can't be planned without data. The plan can't be run.
    #[must_use]
    pub(super) fn in_dry_run(mut self) -> Self {
        self.batch.is_dry_run = true;
        self
    }

    /// Records the draws in `log`, and applies its overrides.
    #[must_use]
    pub fn logging(mut self, log: &'a DrawLog) -> Self {
        let Batch { compiled, spec, batch_samples, .. } = &self.batch;
        let sources =
            batch_samples.members.iter().map(|member| compiled.source(spec.epoch, &member.slot));
        log.sources.get_or_init(|| sources.collect());
        self.batch.log = Some(log);
        self
    }

    pub(super) fn compiled(&self) -> &'a CompiledGraph {
        self.batch.compiled
    }

    /// Plans to the end, with `run` for the early stages.
    pub async fn finish(
        mut self,
        mut run: impl AsyncFnMut(Plan) -> Result<Vec<Vec<Tensor>>>,
    ) -> Result<Plan> {
        loop {
            match self.advance()? {
                Stage::Early(plan) => self.supply(run(plan).await?),
                Stage::Last(plan) => return Ok(plan),
            }
        }
    }

    pub fn advance(&mut self) -> Result<Stage> {
        let compiled = self.batch.compiled;
        while let Some(&node) = compiled.running.get(self.done) {
            if let Some(plan) = self.early_stage(node) {
                return Ok(Stage::Early(plan));
            }
            self.plan_node(node)?;
            self.done += 1;
        }
        let (jobs, index) = job_list::join(std::mem::take(&mut self.lists));
        let own = self.batch.spec.slots.len();
        let output = |&port: &PortId| compiled.output(port, &self.data[port][..own], &index);
        let outputs = compiled.outputs.iter().map(output).collect::<Result<_>>()?;
        Ok(Stage::Last(Plan::new(jobs, outputs, compiled.node_ids.clone())))
    }

    pub fn supply(&mut self, outputs: Vec<Vec<Tensor>>) {
        for (job, tensor) in self.awaited.drain(..).zip(outputs.into_iter().flatten()) {
            let (list, place) = job_list::locate(job);
            self.lists[list][place].work = Primitive::Constant(tensor);
        }
    }

    pub(super) fn job(&self, job: JobId) -> &Job {
        let (list, place) = job_list::locate(job);
        &self.lists[list][place]
    }

    /// The jobs on these ports that have no result yet.
    fn unknown_on(&self, ports: impl Iterator<Item = PortId>) -> impl Iterator<Item = JobId> {
        let data = ports.flat_map(|port| &self.data[port]);
        data.filter_map(PortValue::job)
            .filter(|&job| !matches!(self.job(job).work, Primitive::Constant(_)))
    }

    /// The input jobs whose values a node needs while planning, to keep integers exact.
    fn needed_for_exactness(&self, node: usize) -> Vec<JobId> {
        let node = &self.batch.compiled.checked.nodes[node];
        let Some(needs_values) =
            ops::needs_values(node.operator).filter(|_| !self.batch.is_dry_run)
        else {
            return Vec::new();
        };
        // Caches the answer, as most samples have the same types as the previous one.
        let mut latest = None;
        let of_sample = |slot: usize| {
            let jobs = node.args.all_inputs().map(|port| self.data[port][slot].job());
            let jobs: SmallVec<[JobId; 2]> = jobs.collect::<Option<_>>()?;
            let infos = || jobs.iter().map(|&job| &self.job(job).output);
            let types: SmallVec<[DType; 8]> = infos().map(|info| info.dtype).collect();
            let inputs = (types, infos().any(|info| info.layout != Layout::Plain));
            latest.take_if(|(before, _)| *before != inputs);
            let (_, is_needed) = latest.get_or_insert_with(|| {
                (inputs.clone(), needs_values(&node.args, &inputs.0, inputs.1))
            });
            is_needed.then_some(jobs)
        };
        let jobs = (0..self.batch.batch_samples.members.len()).filter_map(of_sample).flatten();
        jobs.filter(|&job| !matches!(self.job(job).work, Primitive::Constant(_))).collect()
    }

    fn is_worth_keeping(&self, job: JobId) -> bool {
        match &self.job(job).work {
            Primitive::Constant(_) => false,
            // Noise is drawn again rather than stored.
            Primitive::PixelProgram(compiled) => !compiled.inputs.is_empty(),
            _ => true,
        }
    }

    /// The images that the jobs in `numbers` are computed from, and the intermediate numbers.
    fn measured_by(&self, numbers: &IndexSet<JobId>) -> Vec<JobId> {
        let (mut reached, mut next) = (numbers.clone(), 0);
        while let Some(job) = reached.get_index(next).map(|&job| self.job(job)) {
            if job.output.layout == Layout::Plain {
                reached.extend(job.work.inputs().iter().filter(|&&job| self.is_worth_keeping(job)));
            }
            next += 1;
        }
        reached.into_iter().skip(numbers.len()).collect()
    }

    /// Marks `numbers` and their ancestors as staged, and returns the nearest ancestors that an
    /// earlier stage ran too. Unless those are kept, each stage of a long chain would start from
    /// the file again.
    fn stage_ancestors(&mut self, numbers: &IndexSet<JobId>) -> Vec<JobId> {
        let (mut reached, mut next, mut repeated) = (numbers.clone(), 0, Vec::new());
        while let Some(&job) = reached.get_index(next) {
            if self.staged.insert(job) {
                reached.extend(self.job(job).work.inputs());
            } else if self.is_worth_keeping(job) {
                repeated.push(job);
            }
            next += 1;
        }
        repeated
    }

    /// A plan for the values that a node's arguments still lack, if any. It also outputs the images
    /// that those are computed from, as later nodes most likely need them.
    pub(super) fn early_stage(&mut self, node: usize) -> Option<Plan> {
        let compiled = self.batch.compiled;
        let exact = self.needed_for_exactness(node);
        self.unknown_on(compiled.argument_ports[node].iter().copied())
            .chain(exact.first().copied())
            .next()?;
        // Each stage waits for the back end, so it also computes what later nodes' arguments need.
        let nodes = &compiled.running[std::mem::replace(&mut self.supplied, self.done)..self.done];
        let ports = nodes.iter().flat_map(|&node| compiled.checked.ports_of(node));
        let numbers: IndexSet<JobId> = self
            .unknown_on(ports.filter(|&port| compiled.is_argument[port]))
            .chain(exact)
            .collect();
        let mut kept = IndexSet::<JobId>::from_iter(self.measured_by(&numbers));
        kept.extend(
            self.stage_ancestors(&numbers).into_iter().filter(|job| !numbers.contains(job)),
        );
        let kept = kept.into_iter().map(|job| (self.job(job).device, job));
        // On CUDA images stay on their device, as a Python function transfers them itself, all at
        // once.
        let place = |&job: &JobId| match self.job(job) {
            Job { output, device, .. }
                if output.layout != Layout::Plain
                    && compiled.processor.cuda_ordinal().is_some() =>
            {
                (*device, job)
            }
            _ => (Device::Cpu, job),
        };
        let wanted: Vec<_> = numbers.iter().map(place).chain(kept).collect();
        let outputs = Output::by_device(&wanted);
        let plan = Plan::extract(outputs, compiled.node_ids.clone(), |job| self.job(job).clone());
        self.awaited = wanted.into_iter().map(|(_, job)| job).collect();
        Some(plan)
    }

    pub(super) fn plan_node(&mut self, node: usize) -> Result<()> {
        self.batch.largest_input.take();
        let (batch, len) = (&self.batch, self.batch.batch_samples.members.len());
        let ports = batch.compiled.checked.ports_of(node);
        let (before, own) = self.data.split_at_mut(ports.start);
        let own = &mut own[..ports.len()];
        own.iter_mut().for_each(|port| port.reserve(len));
        let function = batch.compiled.function_kind(node).filter(|_| !batch.is_dry_run);
        let mut plan_here = |slots: Range<usize>, lists: &mut [Vec<Job>]| {
            let Some((last, finished)) = lists.split_last_mut() else { return Ok(()) };
            let jobs = JobList { number: finished.len(), finished, own: last };
            match function {
                Some(function_kind) => batch.call((node, function_kind), before, jobs, own),
                None => batch.plan((node, Step::Lower), slots, before, jobs, own),
            }
        };
        if function.is_some() {
            return plan_here(0..len, &mut self.lists);
        }
        let (tried, pace) = (len.min(TIMED_SAMPLES), WorkTimer::start());
        if let Err(error) = plan_here(0..tried, &mut self.lists) {
            let others = plan_here(tried..len, &mut self.lists).err();
            return Error::first_of([error].into_iter().chain(others));
        }
        let chunk_size = pace.chunk_size(tried, len - tried).filter(|_| self.is_parallel);
        let Some(chunk_size) = chunk_size else { return plan_here(tried..len, &mut self.lists) };

        let finished = &self.lists;
        let plan_share = |(number, first): (usize, usize)| {
            let (mut list, mut made) = (Vec::new(), vec![Vec::new(); ports.len()]);
            let jobs = JobList { finished, number, own: &mut list };
            batch.plan(
                (node, Step::Lower),
                first..len.min(first + chunk_size),
                before,
                jobs,
                &mut made,
            )?;
            Ok((list, made))
        };
        let shares = (finished.len()..).zip((tried..len).step_by(chunk_size)).collect();
        for (list, made) in map_in_parallel(shares, plan_share)? {
            self.lists.push(list);
            own.iter_mut().zip(made).for_each(|(port, data)| port.extend(data));
        }
        Ok(())
    }
}

impl CompiledGraph {
    /// Builds a plan's output from a port's samples. `index` maps a job's id to its index in the
    /// plan.
    pub fn output(
        &self,
        port: PortId,
        data: &[PortValue],
        index: impl Fn(JobId) -> JobId,
    ) -> Result<Output> {
        let image = |datum: &PortValue| match datum {
            PortValue::Array(image) => {
                // Annotations that nobody asked for are freed here, not by the batch's consumer.
                let annotations = image
                    .annotations
                    .clone()
                    .filter(|_| self.annotation_level > AnnotationLevel::Objects);
                Ok((index(image.job), annotations))
            }
            PortValue::Failed(error) => Err(Error::clone(error)),
            _ => fail!("a file can't be an output; put a Decode node after it"),
        };
        let (jobs, annotations) = data.iter().map(image).collect::<Result<_>>()?;
        Ok(Output { device: self.devices[self.checked.owner(port)], jobs, annotations })
    }
}
