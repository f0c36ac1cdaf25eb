//! The interface for calling Python functions. The engine has no interpreter, so the embedding
//! program registers a loader.

use super::*;
use pasteup_ir::error::Error;
use pasteup_ir::tensor::Tensor;
use std::path::Path;
use std::sync::OnceLock;

/// What a function takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// NumPy's arrays, or CuPy's on the GPU.
    Arrays,
    Torch,
    DlPack,
    /// An ExternalSource: it takes no inputs, and may be an iterable.
    Source,
}

/// A node's description of its function, for the loader.
pub struct Declaration<'a> {
    pub function_kind: FunctionKind,
    /// `module:function`.
    pub name: &'a str,
    /// The graph's folder, which is searched for the module.
    pub folder: &'a Path,
    pub outputs: &'a [String],
    pub parameters: &'a [String],
    pub takes_batches: bool,
    /// Whether a source is asked for its items out of their order.
    pub is_shuffled: bool,
    /// Whether the function gets its inputs on the GPU.
    pub is_on_gpu: bool,
    /// The run's CUDA device. Results on any other device are copied to the host.
    pub cuda_ordinal: Option<u16>,
}

/// One sample's part of a call.
#[derive(Clone, Debug)]
pub struct Request {
    /// Fully computed, on the device that made them. They are shared, so must not be written to.
    pub inputs: Vec<Tensor>,
    pub parameters: Vec<f64>,
    /// The sample's position in the epoch's order, over all shards. It is within the epoch even for
    /// padding and partners. For a shuffled source, it is the index of the item to give.
    pub position: u64,
    /// The sample's index in the batch.
    pub index: usize,
}

pub struct Call<'a> {
    pub epoch: u32,
    /// The batch's number in its epoch.
    pub batch: u64,
    /// The size of a full batch.
    pub batch_size: usize,
    pub epoch_len: u64,
    pub requests: &'a [Request],
}

pub struct Failure {
    /// The index of the request that failed, or `None` if the whole batch did.
    pub request: Option<usize>,
    pub error: Error,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { request: None, error }
    }
}

pub trait Function: Send {
    /// Returns, for each request, one fully computed tensor per output, which nothing else writes
    /// to.
    fn call(&mut self, call: &Call<'_>) -> Result<Vec<Vec<Tensor>>, Failure>;
}

pub type Load = fn(&Declaration<'_>) -> Result<Box<dyn Function>>;

static LOAD: OnceLock<Load> = OnceLock::new();

/// Registers the loader for function nodes in this process. Only the first call counts.
pub fn host(load: Load) {
    LOAD.get_or_init(|| load);
}

pub(crate) fn loader() -> Result<Load> {
    LOAD.get().copied().ok_or_else(|| {
        Error::failed(if cfg!(target_arch = "wasm32") {
            "a browser has no Python to call; download the graph and run it, or bypass the node"
        } else {
            "this pasteup has no Python to call; `pip install` the package pasteup-vision, and use the `pasteup` \
             command that comes with it"
        })
    })
}
