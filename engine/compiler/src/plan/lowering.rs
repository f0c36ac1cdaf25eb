//! Lowers one node, for some samples of a batch.

use super::CompiledGraph;
use super::batch_samples::BatchSamples;
use crate::argument::{DrawLog, RngCounter};
use crate::check::{CheckedNode, may_skip};
use crate::ops::code::calling::{Call, Failure, FunctionKind, Request};
use crate::ops::code::function::receive;
use crate::ops::job_list::JobList;
use crate::ops::{LowerContext, PortValue, Ports, Role, Sample, Supply};
use pasteup_data::Loaded;
use pasteup_data::sampler::{BatchSpec, Slot};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::tensor::TensorInfo;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::OnceLock;

/// The limit on a batch's instances and class regions, which each mixing node may multiply.
const MAX_MIXED_LABELS: usize = 1 << 21;

/// What doesn't change while a batch is planned.
pub(super) struct Batch<'a> {
    pub compiled: &'a CompiledGraph,
    pub spec: &'a BatchSpec,
    pub batch_samples: BatchSamples,
    /// The loaded files, by slot and then by reader.
    pub files: Vec<Option<&'a Loaded>>,
    pub is_dry_run: bool,
    pub log: Option<&'a DrawLog>,
    /// [`LowerContext::largest_input`] for the node being planned.
    pub largest_input: OnceLock<Result<TensorInfo>>,
}

/// The planning step to run for each sample of a node.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Lower,
    /// A function node adds each sample's request to this list.
    Ask(&'a RefCell<Vec<(usize, Request)>>),
    Receive(&'a [pasteup_ir::tensor::Tensor]),
}

impl Batch<'_> {
    /// Plans some samples of a node, appending their values to `ports`. It goes on after a sample
    /// fails, to report all failures at once.
    pub fn plan(
        &self,
        (index, step): (usize, Step<'_>),
        slots: Range<usize>,
        data: &[Vec<PortValue>],
        JobList { finished, number, own }: JobList<'_>,
        ports: &mut [Vec<PortValue>],
    ) -> Result<()> {
        let Self { compiled, spec, batch_samples, .. } = self;
        let node = &compiled.checked.nodes[index];
        let reader = compiled.readers.iter().position(|reader| reader.node == index);
        let fed = compiled.feeds.get(&node.id).filter(|batches| !batches.is_empty());
        let fed = fed.map(|all| &all[(spec.epoch as usize + spec.index as usize) % all.len()]);
        let may_skip = may_skip(node.operator, &node.args);
        let mut errors = Vec::new();
        for slot in slots {
            let member = &batch_samples.members[slot];
            if !member.needs(index) {
                ports.iter_mut().for_each(|port| port.push(PortValue::Absent));
                continue;
            }
            let place = &member.slot;
            let read = reader.and_then(|at| {
                Some((&compiled.readers[at], self.files[slot * compiled.readers.len() + at]?))
            });
            let supply = match (read, fed.and_then(|batch| batch.get(place.index))) {
                (Some((reader, loaded)), _) => {
                    Supply::Read(&reader.dataset, compiled.entry(reader, spec.epoch, place), loaded)
                }
                (None, Some(tensor)) => Supply::Fed(tensor),
                (None, None) if let Step::Ask(requests) = step => Supply::Asking(requests),
                (None, None) => Supply::Nothing,
            };
            let mut cx = LowerContext {
                args: &node.args,
                sample: Sample {
                    counter: RngCounter {
                        epoch: spec.epoch,
                        batch: spec.index,
                        position: place.position,
                    },
                    slot,
                    planned: spec.slots.len(),
                    index: place.index,
                    batch_len: spec.len,
                    batch_size: compiled.checked.batch_size,
                    is_padding: place.padding,
                },
                supply,
                node: index,
                device: compiled.devices[index],
                processor: compiled.processor,
                allows_code: compiled.checked.allows_code,
                key: node.key,
                ports: &node.ports,
                annotation_level: compiled.annotation_level,
                has_oriented_boxes: compiled.has_oriented_boxes,
                first_partner: batch_samples.partners.get(&(index, slot)).copied(),
                wanted: &compiled.wanted[compiled.checked.ports_of(index)],
                data,
                jobs: JobList { finished, number, own },
                log: self.log,
                largest_input: &self.largest_input,
            };
            let made = match step {
                Step::Receive(results) => receive(&mut cx, results),
                Step::Lower | Step::Ask(_) => plan_sample(&mut cx, node, may_skip),
            };
            let made = made.and_then(|mut made| {
                let types = (&compiled.checked.types[..], node.first_port);
                cx.set_ranges(node.operator, may_skip, types, &mut made).map(|()| made)
            });
            let made = made.map_err(|error| {
                inherited(node, data, slot).unwrap_or_else(|| self.blame(error, node, place, slot))
            });
            match made {
                Ok(made) => ports.iter_mut().zip(made).for_each(|(port, datum)| port.push(datum)),
                Err(_) if self.is_dry_run => {
                    for (port, carried) in
                        ports.iter_mut().zip(&compiled.checked.types[node.first_port..])
                    {
                        port.push(super::dry_run::placeholder_value(&mut cx, carried)?);
                    }
                }
                Err(error) if compiled.on_branch[index] => {
                    ports
                        .iter_mut()
                        .for_each(|port| port.push(PortValue::Failed(error.clone().into())));
                }
                Err(error) if error.is_sample_error() => errors.push(error),
                Err(error) => return Err(error),
            }
        }
        Error::first_of(errors)
    }

    /// Plans all samples of a function node, with one call for those that it applies to.
    pub fn call(
        &self,
        (index, function_kind): (usize, FunctionKind),
        data: &[Vec<PortValue>],
        JobList { finished, number, own }: JobList<'_>,
        ports: &mut [Vec<PortValue>],
    ) -> Result<()> {
        let Self { compiled, spec, batch_samples, .. } = self;
        let (asked, everyone) = (RefCell::default(), 0..batch_samples.members.len());
        let jobs = JobList { finished, number, own };
        self.plan((index, Step::Ask(&asked)), everyone, data, jobs, ports)?;
        let (slots, mut requests): (Vec<usize>, Vec<Request>) = asked.take().into_iter().unzip();
        let Some(&first) = slots.first() else { return Ok(()) };
        let (batch_size, epoch_len) = (compiled.checked.batch_size, compiled.epoch_len() as u64);
        // Without a stated length each epoch is one batch, so a source continues across epochs.
        let (epoch, batch, passed) = match compiled.stated_len() {
            Some(_) => (spec.epoch, spec.index, 0),
            None => {
                let batch = u64::from(spec.epoch) + spec.index;
                (0, batch, batch * epoch_len)
            }
        };
        for request in &mut requests {
            request.position = passed + compiled.item_at(index, spec.epoch, request.position);
        }
        let call = Call { epoch, batch, batch_size, epoch_len, requests: &requests };
        let results =
            compiled.call(index, function_kind, &call).map_err(|Failure { request, error }| {
                let node = &compiled.checked.nodes[index];
                match request.and_then(|request| slots.get(request)) {
                    Some(&slot) => self.blame(error, node, &batch_samples.members[slot].slot, slot),
                    None => match compiled.source(spec.epoch, &batch_samples.members[first].slot) {
                        source if source.is_empty() || !compiled.takes_batches(index) => error,
                        source => error.about(format_args!("the batch that starts with {source}")),
                    }
                    .in_node(&node.id),
                }
            })?;
        let mut made = vec![Vec::new(); ports.len()];
        for (slot, results) in slots.into_iter().zip(&results) {
            let jobs = JobList { finished, number, own };
            self.plan((index, Step::Receive(results)), slot..slot + 1, data, jobs, &mut made)?;
            for (port, datum) in ports.iter_mut().zip(made.iter_mut().filter_map(Vec::pop)) {
                port[slot] = datum;
            }
        }
        Ok(())
    }

    fn blame(&self, error: Error, node: &CheckedNode, place: &Slot, slot: usize) -> Error {
        let source = self.compiled.source(self.spec.epoch, place);
        // An error that has a slot already names its file.
        let named =
            if error.slot().is_some() || source.is_empty() { error } else { error.about(source) };
        named.in_node(&node.id).in_slot(slot)
    }
}

/// The error of an upstream node for this sample, if any, which is then the real cause.
fn inherited(node: &CheckedNode, data: &[Vec<PortValue>], slot: usize) -> Option<Error> {
    let mut upstream =
        node.upstream.iter().filter(|_| !matches!(node.operator.role, Role::Chooser));
    upstream.find_map(|&port| match &data[port][slot] {
        PortValue::Failed(error) => Some(Error::clone(error)),
        _ => None,
    })
}

fn plan_sample(
    cx: &mut LowerContext<'_>,
    node: &CheckedNode,
    may_skip: bool,
) -> Result<Ports<PortValue>> {
    if may_skip
        && let Some(input) = node.args.main_input()
        && let mut stream = cx.sample.counter.stream(node.key.name("applies"))
        && !cx.drawn_flag("applies", stream.coin(cx.number("probability")?))
    {
        return Ok(std::iter::once(cx.data[input][cx.sample.slot].clone()).collect());
    }
    let made = (node.operator.plan)(cx)?;
    if let (Role::Mixer, Some(PortValue::Array(image))) = (&node.operator.role, made.first())
        && let Some(annotations) = &image.annotations
    {
        let (count, batch_len) =
            (annotations.instances.len() + annotations.regions.len(), cx.sample.batch_len);
        if count.saturating_mul(batch_len) > MAX_MIXED_LABELS {
            return Err(Error::fatal(format!(
                "{count} labels on each of {batch_len} mixed images are past the limit of \
                 {MAX_MIXED_LABELS} a batch; mix fewer times, or lower the batch size"
            )));
        }
    }
    Ok(made)
}
