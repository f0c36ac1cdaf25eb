//! Splits tasks that share their shaders into dispatches within the adapter's limits.

use super::Limits;
use super::alignment::padded_len;
use super::device::{Device, buffer};
use super::memory::{Allocator, Resident, Span, gather, lay_out};
use super::pipelines::BINDINGS;
use super::task::{Entry, Place, Task};
use foldhash::HashSet;
use pasteup_ir::error::Result;
use pasteup_ir::executor::{Results, missing_input};
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::JobId;
use pasteup_ir::tensor::Tensor;
use std::sync::Arc;
use std::time::Duration;
use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePipeline};

/// The buffer sizes and workgroups that a group of tasks needs.
#[derive(Default)]
struct DispatchSize {
    inputs: HashSet<JobId>,
    /// Bytes behind each binding.
    bytes: [usize; BINDINGS],
    blocks: u64,
}

impl DispatchSize {
    /// Adds a task, and returns whether the total still fits the limits.
    fn add(&mut self, plan: &Plan, task: &Task, limits: Limits) -> bool {
        let len = |job: JobId| padded_len(&plan.jobs[job].output);
        let entries = || task.passes.iter().map(|(_, entry)| entry);
        let table = entries().map(|entry| table_words(&[entry]) * 4).max().unwrap_or(0);
        let inputs = task
            .inputs()
            .filter(|&input| self.inputs.insert(input))
            .map(len)
            .fold(0, usize::saturating_add);
        for (total, own) in self.bytes.iter_mut().zip([table, inputs, task.between, len(task.job)])
        {
            *total = total.saturating_add(own);
        }
        self.blocks += entries().map(|entry| entry.blocks as u64).max().unwrap_or(0);
        self.bytes.iter().all(|&bytes| bytes <= limits.buffer_bytes)
            && self.blocks <= u64::from(limits.workgroups).pow(2)
    }
}

pub fn fits_alone(plan: &Plan, task: &Task, limits: Limits) -> bool {
    task.steps <= limits.thread_steps && DispatchSize::default().add(plan, task, limits)
}

/// Cuts tasks that each fit alone into as few runs as fit.
pub fn split<'a>(plan: &Plan, mut tasks: &'a [Task], limits: Limits) -> Vec<&'a [Task]> {
    let mut runs = Vec::new();
    while !tasks.is_empty() {
        let mut load = DispatchSize::default();
        let count = tasks.iter().take_while(|task| load.add(plan, task, limits)).count();
        runs.extend(tasks.split_off(..count.max(1)));
    }
    runs
}

fn table_words(entries: &[&Entry]) -> usize {
    3 + entries.iter().map(|entry| 2 + entry.words.len()).sum::<usize>()
}

/// The table as `batch.wgsl` reads it, and its number of blocks. `locate` takes an entry's number.
fn table(entries: &[&Entry], locate: impl Fn(usize, Place) -> usize) -> (Vec<u32>, u32) {
    let (first_blocks, blocks) = lay_out(entries.iter().map(|entry| entry.blocks));
    let (starts, _) = lay_out(entries.iter().map(|entry| entry.words.len()));
    let mut words = Vec::with_capacity(table_words(entries));
    words.extend([0, entries.len() as u32]);
    words.extend(first_blocks.into_iter().chain([blocks]).map(|block| block as u32));
    let header = words.len() + entries.len();
    words.extend(starts.into_iter().map(|start| (header + start) as u32));
    for (number, entry) in entries.iter().enumerate() {
        let start = words.len();
        words.extend_from_slice(&entry.words);
        for &(at, place) in &entry.addresses {
            words[start + at] = locate(number, place) as u32;
        }
    }
    (words, blocks as u32)
}

/// The timestamps before and after each dispatch of a batch.
#[derive(Default)]
pub struct KernelTimer(Vec<Buffer>);

impl KernelTimer {
    const PAIR: usize = 2 * size_of::<u64>();

    pub async fn total(self, device: &Device) -> Result<Duration> {
        if self.0.is_empty() {
            return Ok(Duration::ZERO);
        }
        let spans: Vec<_> =
            self.0.iter().map(|buffer| Span { buffer, offset: 0, len: Self::PAIR }).collect();
        let stamps = device.read(&spans).await?;
        let ticks = stamps.as_chunks().0.iter().map(|[start, end]| end.wrapping_sub(*start) as f64);
        let nanoseconds = ticks.sum::<f64>() * f64::from(device.queue.get_timestamp_period());
        Ok(Duration::from_nanos(nanoseconds as u64))
    }
}

/// Records and submits the commands for one group of tasks.
pub struct Recorder<'a> {
    memory: &'a Allocator,
    encoder: CommandEncoder,
    clock: Option<&'a mut KernelTimer>,
    /// Scratch buffers, kept out of the pool until submission, as queue writes run before the
    /// commands.
    held: Vec<Resident>,
}

impl<'a> Recorder<'a> {
    pub fn new(memory: &'a Allocator, clock: Option<&'a mut KernelTimer>) -> Self {
        let encoder = memory.device.raw.create_command_encoder(&Default::default());
        Self { memory, encoder, clock, held: Vec::new() }
    }

    /// Submits one of [`split`]'s runs, whose inputs are on the device, and gives each task's result.
    pub fn submit(
        mut self,
        plan: &Plan,
        tasks: &[Task],
        pipelines: &[ComputePipeline],
        results: &Results,
    ) -> Result<Vec<Tensor>> {
        let mut inputs: Vec<JobId> = tasks.iter().flat_map(Task::inputs).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let (source, in_source) = self.gather_inputs(&inputs, results)?;
        let infos = || tasks.iter().map(|task| &plan.jobs[task.job].output);
        let (in_between, between_len) = lay_out(tasks.iter().map(|task| task.between));
        let (in_output, output_len) = lay_out(infos().map(padded_len));
        let blank = &self.memory.device.blank;
        let between = if between_len > 0 { self.scratch(between_len)? } else { blank.clone() };
        let output = self.memory.take(output_len)?;
        let locate = |task: usize, place| match place {
            Place::Input(job) => in_source[inputs.partition_point(|&input| input < job)],
            Place::Between => in_between[task],
            Place::Output => in_output[task],
        };
        for (pass, pipeline) in pipelines.iter().enumerate() {
            let entries: Vec<_> = tasks.iter().map(|task| &task.passes[pass].1).collect();
            let (words, blocks) = table(&entries, locate);
            let table = self.scratch(size_of_val(&*words))?;
            self.memory.device.queue.write_buffer(&table, 0, bytemuck::cast_slice(&words));
            let is_last = pass + 1 == pipelines.len();
            let [earlier, target] =
                if is_last { [&between, &output.buffer] } else { [blank, &between] };
            self.dispatch(pipeline, [&table, &source, earlier, target], blocks);
        }
        self.memory.device.queue.submit([self.encoder.finish()]);
        let output = Arc::new(output);
        Ok(infos()
            .zip(in_output)
            .map(|(info, at)| Tensor::new(info.clone(), output.clone(), at))
            .collect())
    }

    fn scratch(&mut self, len: usize) -> Result<Buffer> {
        let block = self.memory.take(len)?;
        let buffer = block.buffer.clone();
        self.held.push(block);
        Ok(buffer)
    }

    /// A buffer with all the inputs, and where each is. A shader can't choose among any number of
    /// buffers, so inputs from several are copied into one.
    fn gather_inputs(
        &mut self,
        inputs: &[JobId],
        results: &Results,
    ) -> Result<(Buffer, Vec<usize>)> {
        let find = |&job: &JobId| self.memory.find(results.get(job)?).ok_or_else(missing_input);
        let spans = inputs.iter().map(find).collect::<Result<Vec<_>>>()?;
        let first = spans.first().map_or(&self.memory.device.blank, |span| span.buffer);
        if spans.iter().all(|span| span.buffer == first) {
            return Ok((first.clone(), spans.iter().map(|span| span.offset).collect()));
        }
        let (offsets, len) = lay_out(spans.iter().map(|span| span.len));
        let together = self.scratch(len)?;
        gather(&mut self.encoder, &spans, &together);
        Ok((together, offsets))
    }

    fn dispatch(&mut self, pipeline: &ComputePipeline, buffers: [&Buffer; BINDINGS], blocks: u32) {
        let Device { raw, pipelines, limits, .. } = &*self.memory.device;
        let entries: [_; BINDINGS] = std::array::from_fn(|binding| wgpu::BindGroupEntry {
            binding: binding as u32,
            resource: buffers[binding].as_entire_binding(),
        });
        let bindings = raw.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipelines.bindings,
            entries: &entries,
        });
        let stamps = self.clock.is_some().then(|| {
            let ty = wgpu::QueryType::Timestamp;
            raw.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count: 2 })
        });
        let timestamp_writes = stamps.as_ref().map(|query_set| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        let mut pass = self
            .encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        let rows = blocks.div_ceil(limits.workgroups);
        pass.dispatch_workgroups(blocks.div_ceil(rows), rows, 1);
        drop(pass);
        if let (Some(clock), Some(stamps)) = (&mut self.clock, stamps) {
            let pair = buffer(
                raw,
                KernelTimer::PAIR,
                BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            );
            self.encoder.resolve_query_set(&stamps, 0..2, &pair, 0);
            clock.0.push(pair);
        }
    }
}
