//! What stays the same from batch to batch: the nodes that run, their devices and their data sets.

use crate::argument::{Arguments, PortId};
use crate::check::{Checked, CheckedNode};
use crate::ops::code::calling::FunctionKind;
use crate::ops::{AnnotationLevel, Open, Role, partners};
use crate::schema::Category;
use pasteup_data::pairing::pair;
use pasteup_data::sampler::{BatchSpec, Slot};
use pasteup_data::{Dataset, Loaded, Storage, WeightedSampler};
use pasteup_ir::error::Result;
use pasteup_ir::file::StagingAllocator;
use pasteup_ir::primitive::{Device, Processor};
use pasteup_ir::random::Key;
use pasteup_ir::tensor::Tensor;
use std::collections::HashMap;
use std::sync::Arc;

/// For each `Feed` node, the batches that it cycles through.
pub type Feeds = HashMap<String, Vec<Vec<Tensor>>>;

pub(super) struct Reader {
    pub node: usize,
    pub dataset: Arc<Dataset>,
    shuffle: bool,
    /// The sampler of its data set, or else that of a reader in step with it.
    weighted_sampler: Option<Arc<WeightedSampler>>,
    /// For a reader of attached images: the reader that it follows, and the partner of each of its entries.
    follows: Option<(usize, Vec<usize>)>,
}

impl Reader {
    /// Whether two readers visit their samples in the same order, ignoring weights.
    fn is_in_step_with(&self, other: &Self) -> bool {
        (self.dataset.entries.len(), self.shuffle) == (other.dataset.entries.len(), other.shuffle)
    }
}

/// The weights of the first reader in step with this one that has any.
fn sampler_for<'a>(reader: &Reader, all: &'a [Reader]) -> Option<&'a Arc<WeightedSampler>> {
    let mut in_step = all.iter().filter(|other| other.is_in_step_with(reader));
    in_step.find_map(|other| other.dataset.weighted_sampler.as_ref())
}

/// Two readers whose files pair by name, as indices into [`CompiledGraph::openers`].
pub struct Pairing {
    /// The id of the node that joins them.
    pub attach: String,
    pub leader: usize,
    pub follower: usize,
}

pub struct CompiledGraph {
    pub checked: Checked,
    pub(super) outputs: Vec<PortId>,
    /// The nodes that the outputs depend on, in running order.
    pub(super) running: Vec<usize>,
    /// Where each node runs, by node index.
    pub(super) devices: Vec<Device>,
    pub(super) processor: Processor,
    /// Each node's Python function, by node index, once it is loaded.
    pub(super) functions: Vec<super::calls::Loaded>,
    pub(super) readers: Vec<Reader>,
    pub(super) feeds: Feeds,
    /// By port, whether anything takes it.
    pub(super) wanted: Vec<bool>,
    /// By node, whether it is upstream of a OneOf or Select, which may discard its result.
    pub(super) on_branch: Vec<bool>,
    /// By node, the ports whose values planning needs: its numeric arguments', and a function's inputs.
    pub(super) argument_ports: Vec<Vec<PortId>>,
    /// By port, whether it is among the `argument_ports` of a node that runs.
    pub(super) is_argument: Vec<bool>,
    pub(super) annotation_level: AnnotationLevel,
    pub(super) has_oriented_boxes: bool,
    pub node_ids: Arc<[String]>,
    /// The names of the graph's outputs.
    pub output_names: Arc<[String]>,
}

fn place(node: &CheckedNode, checked: &Checked, processor: Processor) -> Device {
    let has_gpu = match node.operator.role {
        // Python's libraries can't reach wgpu's memory.
        Role::Function(_) => processor.cuda_ordinal().is_some(),
        _ => processor != Processor::Cpu,
    };
    let gives = &checked.types[node.first_port];
    let makes_pixels = match node.operator.role {
        Role::Pixels | Role::Mixer => !gives.early || gives.layout.is_none(),
        Role::Host | Role::Chooser => !gives.early,
        Role::Kernel | Role::Function(FunctionKind::Torch) => true,
        Role::Reader(_) | Role::Fed | Role::Function(_) => false,
    };
    match node.args.constant_choice("device") {
        Some("Gpu") if has_gpu => Device::Gpu,
        None if has_gpu && makes_pixels => Device::Gpu,
        _ => Device::Cpu,
    }
}

/// Whether any node or output takes `oriented_boxes`. It checks the whole graph, so that a preview
/// of an earlier wire draws the same kind of box.
fn takes_oriented_boxes(checked: &Checked) -> bool {
    let inputs = checked.nodes.iter().flat_map(|node| &node.upstream);
    let mut taken = inputs.chain(checked.outputs.iter().map(|(_, port)| port));
    taken.any(|&port| {
        checked.port_name(port) == "oriented_boxes"
            && checked.nodes[checked.owner(port)].operator.is(&crate::ops::TARGETS)
    })
}

impl CompiledGraph {
    /// A compiled graph that gives `outputs`, once each of [`Self::unopened`] has its data set.
    pub fn new(checked: Checked, outputs: Vec<PortId>, processor: Processor, feeds: Feeds) -> Self {
        let needed = checked.upstream_of(&outputs);
        let running = || {
            checked.nodes.iter().zip(&needed).filter_map(|(node, &needed)| needed.then_some(node))
        };
        let mut wanted = vec![false; checked.types.len()];
        running()
            .flat_map(|node| &node.upstream)
            .chain(&outputs)
            .for_each(|&port| wanted[port] = true);
        let annotation_level = |node: &CheckedNode| match node.operator.schema.category {
            Category::Labels if node.args.is_true("keep_crowds") => AnnotationLevel::Annotations,
            // CopyPaste always sees crowds, so that its result doesn't depend on `keep_crowds`.
            Category::Labels if matches!(node.operator.role, Role::Mixer) => {
                AnnotationLevel::Annotations
            }
            Category::Labels => AnnotationLevel::Objects,
            _ => AnnotationLevel::Nothing,
        };
        let choosers = running().filter(|node| matches!(node.operator.role, Role::Chooser));
        let branches: Vec<PortId> = choosers.flat_map(|node| node.args.all_inputs()).collect();
        let needed_early = |node: &CheckedNode| -> Vec<PortId> {
            let calls = matches!(node.operator.role, Role::Function(_));
            node.args.wires().chain(node.args.all_inputs().filter(|_| calls)).collect()
        };
        let mut is_argument = vec![false; checked.types.len()];
        running().flat_map(needed_early).for_each(|port| is_argument[port] = true);
        Self {
            wanted,
            is_argument,
            processor,
            functions: checked.nodes.iter().map(|_| Default::default()).collect(),
            on_branch: checked.upstream_of(&branches),
            argument_ports: checked.nodes.iter().map(needed_early).collect(),
            annotation_level: running()
                .map(annotation_level)
                .max()
                .unwrap_or(AnnotationLevel::Nothing),
            has_oriented_boxes: takes_oriented_boxes(&checked),
            running: (0..needed.len()).filter(|&node| needed[node]).collect(),
            devices: checked.nodes.iter().map(|node| place(node, &checked, processor)).collect(),
            node_ids: checked.nodes.iter().map(|node| node.id.clone()).collect(),
            output_names: checked.outputs.iter().map(|(name, _)| name.clone()).collect(),
            readers: Vec::new(),
            checked,
            outputs,
            feeds,
        }
    }

    /// Raises the annotation detail of the plans to at least this level.
    pub fn annotation_level(&mut self, annotation_level: AnnotationLevel) {
        self.annotation_level = self.annotation_level.max(annotation_level);
    }

    /// Makes a sample's failure at any node fail only the nodes after it, as on a branch.
    pub fn tolerate_failures(&mut self) {
        self.on_branch.fill(true);
    }

    /// The indices of the nodes that run, which ascend.
    pub fn order(&self) -> &[usize] {
        &self.running
    }

    pub fn outputs(&self) -> &[PortId] {
        &self.outputs
    }

    pub fn device(&self, node: usize) -> Device {
        self.devices[node]
    }

    /// Whether a node or an output takes the port.
    pub fn is_wanted(&self, port: PortId) -> bool {
        self.wanted[port]
    }

    pub fn running(&self) -> impl Iterator<Item = &CheckedNode> {
        self.running.iter().map(|&node| &self.checked.nodes[node])
    }

    /// In running order, each reader's id, how to open its data set, and its arguments.
    pub fn openers(&self) -> impl Iterator<Item = (&str, Open, &Arguments)> {
        self.running().filter_map(|node| match node.operator.role {
            Role::Reader(open) => Some((node.id.as_str(), open, &node.args)),
            _ => None,
        })
    }

    /// The next reader of [`Self::openers`] that has no data set yet.
    pub fn unopened(&self) -> Option<(&str, Open, &Arguments)> {
        self.openers().nth(self.readers.len())
    }

    /// Gives the reader that [`Self::unopened`] named its data set.
    pub fn attach(&mut self, dataset: Arc<Dataset>) -> Result<()> {
        if let Some(node) = self.next_reader() {
            dataset.refuse_label_errors().map_err(|error| error.in_node(&self.node_ids[node]))?;
            let shuffle = self.checked.nodes[node].args.is_true("random_shuffle");
            self.readers.push(Reader {
                node,
                dataset,
                shuffle,
                weighted_sampler: None,
                follows: None,
            });
        }
        if self.next_reader().is_none() {
            self.pair_readers()?;
            for index in 0..self.readers.len() {
                let reader = &self.readers[index];
                let weighted_sampler =
                    reader.dataset.weighted_sampler.as_ref().or(sampler_for(reader, &self.readers));
                self.readers[index].weighted_sampler = weighted_sampler.cloned();
            }
        }
        Ok(())
    }

    /// Copies the readers' samplers from `whole`, a compilation of the same graph that runs more
    /// nodes.
    pub fn copy_samplers_from(&mut self, whole: &Self) {
        for reader in &mut self.readers {
            if let Some(twin) = whole.readers.iter().find(|twin| twin.node == reader.node) {
                reader.weighted_sampler.clone_from(&twin.weighted_sampler);
            }
        }
    }

    /// The readers that pair by name: one that feeds only an Attach's `other` follows the reader of
    /// its `input`.
    pub fn pairings(&self) -> Vec<Pairing> {
        let readers: Vec<usize> = self.reader_nodes().collect();
        let mut pairings = Vec::<Pairing>::new();
        for node in self.running().filter(|node| node.operator.is(&crate::ops::ATTACH)) {
            let [image, other] =
                ["input", "other"].map(|name| self.checked.upstream_of(node.args.inputs(name)));
            let leads = |at: usize| pairings.iter().all(|pairing| pairing.follower != at);
            let Some(leader) = (0..readers.len()).find(|&at| image[readers[at]] && leads(at))
            else {
                continue;
            };
            let followers =
                (0..readers.len()).filter(|&at| other[readers[at]] && !image[readers[at]]);
            pairings.extend(followers.map(|follower| Pairing {
                attach: node.id.clone(),
                leader,
                follower,
            }));
        }
        pairings
    }

    fn pair_readers(&mut self) -> Result<()> {
        for Pairing { attach, leader, follower } in self.pairings() {
            let [own, other] = [leader, follower].map(|at| &self.readers[at].dataset);
            let partners = pair(&own.entries, &other.entries, &other.root)
                .map_err(|error| error.in_node(&attach))?;
            self.readers[follower].follows = Some((leader, partners));
        }
        Ok(())
    }

    /// The readers that have an order of their own.
    fn leaders(&self) -> impl DoubleEndedIterator<Item = &Reader> {
        self.readers.iter().filter(|reader| reader.follows.is_none())
    }

    fn reader_nodes(&self) -> impl Iterator<Item = usize> {
        let is_reader =
            |&node: &usize| matches!(self.checked.nodes[node].operator.role, Role::Reader(_));
        self.running.iter().copied().filter(is_reader)
    }

    fn next_reader(&self) -> Option<usize> {
        self.reader_nodes().nth(self.readers.len())
    }

    /// Whether a batch needs only one stage: no function is called and, as far as the checker
    /// knows, no argument depends on pixels.
    pub fn has_one_stage(&self) -> bool {
        let mut ports = self.running.iter().flat_map(|&node| &self.argument_ports[node]);
        ports.all(|&port| self.checked.types[port].early)
            && self.running.iter().all(|&node| self.function_kind(node).is_none())
    }

    pub fn uses_gpu(&self) -> bool {
        self.running.iter().any(|&node| self.devices[node] == Device::Gpu)
    }

    /// Whether a sample's result can depend on the other samples of its batch.
    pub fn mixes_samples(&self) -> bool {
        let mixes = |node: &CheckedNode| {
            matches!(node.operator.role, Role::Mixer) && !partners::from_dataset(&node.args)
        };
        self.running().any(mixes)
            || self.has_source()
            || self.running.iter().any(|&node| self.takes_batches(node))
    }

    /// The first of the longest readers. It sets the epoch's length and names the samples.
    fn main_reader(&self) -> Option<&Reader> {
        self.leaders().rev().max_by_key(|reader| reader.dataset.entries.len())
    }

    /// Samples in an epoch. Without a reader, a source says how many, or else it is one batch.
    pub fn epoch_len(&self) -> usize {
        self.stated_len().unwrap_or(self.checked.batch_size)
    }

    pub(super) fn stated_len(&self) -> Option<usize> {
        let of_sources = || {
            let sizes = self.running().filter_map(|node| node.args.constant("epoch_size")?.first());
            sizes.map(|&len| len as usize).max()
        };
        self.main_reader().map(|reader| reader.dataset.entries.len()).or_else(of_sources)
    }

    /// A warning for each reader that is shorter than the epoch or has different weights, as its
    /// files won't pair up with the other readers'.
    pub fn short_readers(&self) -> impl Iterator<Item = String> {
        let epoch = self.epoch_len();
        self.leaders().filter_map(move |reader| {
            let (id, len) = (&self.node_ids[reader.node], reader.dataset.entries.len());
            if len < epoch {
                return Some(format!("node {id:?} has {len} samples for an epoch of {epoch}, so it starts over, out of step with the longest reader"));
            }
            (reader.weighted_sampler.as_ref() != sampler_for(reader, &self.readers)).then(|| {
                format!("node {id:?} has other weights than a reader of the same length, so the two are out of step; if they should pair up, give weights to only one")
            })
        })
    }

    /// The index of a reader's entry for a slot. A reader that is shorter than the epoch starts
    /// over, in a new order if it shuffles.
    pub(super) fn entry(&self, reader: &Reader, epoch: u32, slot: &Slot) -> usize {
        if let Some((leader, partners)) = &reader.follows {
            return partners[self.entry(&self.readers[*leader], epoch, slot)];
        }
        let len = reader.dataset.entries.len() as u64;
        let (lap, mut index) = (slot.position / len, slot.position % len);
        let key = self.shuffle_key(epoch, lap);
        if reader.shuffle {
            index = key.shuffled(index, len);
        }
        reader
            .weighted_sampler
            .as_ref()
            .map_or(index as usize, |weighted_sampler| weighted_sampler.sample_at(key, index))
    }

    /// The sample's file, relative to its data set. Empty without a reader.
    pub fn source(&self, epoch: u32, slot: &Slot) -> String {
        self.main_reader()
            .map(|reader| reader.dataset.entries[self.entry(reader, epoch, slot)].source())
            .unwrap_or_default()
    }

    /// The data sets of all readers, in running order.
    pub fn datasets(&self) -> impl Iterator<Item = &Dataset> {
        self.readers.iter().map(|reader| &*reader.dataset)
    }

    /// The data set that names the samples.
    pub fn main_dataset(&self) -> Option<&Dataset> {
        self.main_reader().map(|reader| &*reader.dataset)
    }

    /// The entry of [`Self::main_dataset`] at a position of an epoch.
    pub fn entry_at(&self, epoch: u32, position: u64) -> Option<usize> {
        let slot = Slot { index: 0, position, padding: false };
        self.main_reader().map(|reader| self.entry(reader, epoch, &slot))
    }

    /// A position in an epoch at which [`Self::entry_at`] gives this entry, or `u64::MAX` if
    /// weighted sampling leaves it out.
    pub fn position_of(&self, epoch: u32, entry: usize) -> u64 {
        let Some(reader) = self.main_reader() else { return entry as u64 };
        let (key, len) = (self.shuffle_key(epoch, 0), reader.dataset.entries.len() as u64);
        match reader
            .weighted_sampler
            .as_ref()
            .map_or(Some(entry as u64), |own| own.place_of(key, entry))
        {
            Some(place) if reader.shuffle => key.unshuffled(place, len),
            Some(place) => place,
            None => u64::MAX,
        }
    }

    /// Whether [`Self::entry_at`] shuffles or weights the entries.
    pub(super) fn reorders(&self) -> bool {
        self.main_reader().is_some_and(|reader| reader.shuffle || reader.weighted_sampler.is_some())
    }

    pub(super) fn shuffle_key(&self, epoch: u32, lap: u64) -> Key {
        Key::new(self.checked.seed).index(epoch.into()).index(lap)
    }

    /// The files that planning needs, slot by slot and within a slot reader by reader.
    pub async fn read_files(
        &self,
        storage: &dyn Storage,
        spec: &BatchSpec,
        staging_allocator: Option<&dyn StagingAllocator>,
    ) -> Result<Vec<Loaded>> {
        let members = self.batch_samples(spec).members;
        let read = async |(slot, reader): (usize, &Reader)| {
            let entry =
                &reader.dataset.entries[self.entry(reader, spec.epoch, &members[slot].slot)];
            let files = reader
                .dataset
                .read(
                    storage,
                    entry,
                    self.annotation_level != AnnotationLevel::Nothing,
                    staging_allocator,
                )
                .await;
            files.map_err(|error| error.in_node(&self.node_ids[reader.node]).in_slot(slot))
        };
        let wanted = members.iter().enumerate().flat_map(|(slot, member)| {
            self.readers
                .iter()
                .filter(|reader| member.needs(reader.node))
                .map(move |reader| (slot, reader))
        });
        pasteup_ir::parallel::read_in_parallel(wanted.collect(), read).await
    }
}
