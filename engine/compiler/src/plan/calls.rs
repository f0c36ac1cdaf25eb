//! The functions of a compiled graph's nodes, loaded when they are first called.

use super::CompiledGraph;
use crate::ops::Role;
use crate::ops::code::calling::{Call, Declaration, Failure, Function, FunctionKind, loader};
use crate::ops::code::{kernel, not_allowed};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::parallel::lock;
use pasteup_ir::primitive::{Device, Processor};
use pasteup_ir::tensor::Tensor;
use std::sync::Mutex;

/// A node's function, once loaded. The lock prevents concurrent calls.
pub(super) type Loaded = Mutex<Option<Box<dyn Function>>>;

/// An entry's original index, before the entries at the sorted indices `dropped` were removed.
fn original_index(entry: usize, dropped: &[usize]) -> usize {
    let mut place = entry;
    loop {
        match entry + dropped.partition_point(|&other| other <= place) {
            next if next == place => return place,
            next => place = next,
        }
    }
}

impl CompiledGraph {
    pub(super) fn function_kind(&self, node: usize) -> Option<FunctionKind> {
        match self.checked.nodes[node].operator.role {
            Role::Function(function_kind) => Some(function_kind),
            _ => None,
        }
    }

    /// Whether an ExternalSource runs, which must be asked for the batches in order.
    pub fn has_source(&self) -> bool {
        self.running.iter().any(|&node| self.function_kind(node) == Some(FunctionKind::Source))
    }

    /// A warning if an ExternalSource has no length. Call it once the readers are attached.
    pub fn endless_source(&self) -> Option<String> {
        (self.has_source() && self.stated_len().is_none()).then(|| {
            "an ExternalSource has no `epoch_size`, so each epoch is its next batch".to_owned()
        })
    }

    /// Whether the node is a source that is asked for its items out of their order.
    fn is_shuffled(&self, node: usize) -> bool {
        let args = &self.checked.nodes[node].args;
        let follows = !args.given("random_shuffle") && self.reorders();
        self.function_kind(node) == Some(FunctionKind::Source)
            && (follows || args.is_true("random_shuffle"))
    }

    /// The position to pass to a node's function. For a source, it is the index of the item to
    /// give.
    pub(super) fn item_at(&self, node: usize, epoch: u32, position: u64) -> u64 {
        let (len, args) = (self.epoch_len() as u64, &self.checked.nodes[node].args);
        let is_source = self.function_kind(node) == Some(FunctionKind::Source);
        let shuffles = args.given("random_shuffle").then(|| args.is_true("random_shuffle"));
        match (self.main_dataset().zip(self.entry_at(epoch, position)), shuffles) {
            _ if !is_source => position % len,
            (_, Some(false)) | (None, None) => position % len,
            (Some((dataset, entry)), _) if shuffles.is_none() || self.reorders() => {
                original_index(entry, &dataset.dropped) as u64
            }
            _ => self.shuffle_key(epoch, position / len).shuffled(position % len, len),
        }
    }

    pub(super) fn takes_batches(&self, node: usize) -> bool {
        let args = &self.checked.nodes[node].args;
        args.is_true("batch_processing") || args.is_true("batch")
    }

    /// Whether some kernel has no source for `best`, and all have one for wgpu.
    pub fn needs_wgpu(&self, best: Processor) -> bool {
        let suits = |processor| {
            let mut kernels =
                self.running().filter(|node| matches!(node.operator.role, Role::Kernel));
            kernels.all(|node| kernel::language(&node.args, processor, true).is_ok())
        };
        !suits(best) && suits(Processor::Wgpu)
    }

    /// Refuses code that may not run, or can't run here, before any data is touched.
    pub fn check_code(&self) -> Result<()> {
        self.running.iter().try_for_each(|&node| {
            let refused = |error: Error| Error::invalid(error.to_string());
            self.check_node_code(node).map_err(|error| refused(error).in_node(&self.node_ids[node]))
        })
    }

    fn check_node_code(&self, node: usize) -> Result<()> {
        let (node, allows_code) = (&self.checked.nodes[node], self.checked.allows_code);
        match node.operator.role {
            Role::Function(_) if allows_code || cfg!(target_arch = "wasm32") => loader().map(drop),
            Role::Function(_) => Err(Error::failed(not_allowed("Python"))),
            Role::Kernel => kernel::language(&node.args, self.processor, allows_code).map(drop),
            _ => Ok(()),
        }
    }

    /// Calls a node's function, loading it first if needed. Gives one tensor per port for each
    /// request.
    pub(super) fn call(
        &self,
        node: usize,
        function_kind: FunctionKind,
        call: &Call<'_>,
    ) -> Result<Vec<Vec<Tensor>>, Failure> {
        self.check_node_code(node)?;
        if self.is_shuffled(node) && self.stated_len().is_none() {
            let message = "`random_shuffle` needs the number of items; set `epoch_size`";
            return Err(Error::invalid(message).into());
        }
        let (args, ports) = (&self.checked.nodes[node].args, &self.checked.nodes[node].ports);
        let mut loaded = lock(&self.functions[node]);
        let function = match &mut *loaded {
            Some(function) => function,
            None => loaded.insert(loader()?(&Declaration {
                function_kind,
                name: args.text("function").or(args.text("source")).unwrap_or_default(),
                folder: &self.checked.folder,
                outputs: ports,
                parameters: args.texts("parameter_names"),
                takes_batches: self.takes_batches(node),
                is_shuffled: self.is_shuffled(node),
                is_on_gpu: self.devices[node] == Device::Gpu,
                cuda_ordinal: self.processor.cuda_ordinal(),
            })?),
        };
        let results = function.call(call)?;
        if results.len() != call.requests.len() || results.iter().any(|of| of.len() != ports.len())
        {
            return Err(Error::fault("a function's results are incomplete").into());
        }
        Ok(results)
    }
}
