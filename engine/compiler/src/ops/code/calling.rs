//! How the engine calls functions. It has no interpreter, so the program around it brings one.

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
    /// It takes nothing, and may be an iterable.
    Source,
}

/// What a node says of its function.
pub struct Declaration<'a> {
    pub function_kind: FunctionKind,
    /// `module:function`.
    pub name: &'a str,
    /// The graph's, where the module may be.
    pub folder: &'a Path,
    pub outputs: &'a [String],
    pub parameters: &'a [String],
    pub takes_batches: bool,
    /// Whether a source is asked for its items out of their order.
    pub is_shuffled: bool,
    /// Whether it is to get its inputs on the GPU.
    pub is_on_gpu: bool,
    /// The CUDA device of the run. Results on any other come to the host.
    pub cuda_ordinal: Option<u16>,
}

/// One sample's part of a call.
#[derive(Clone, Debug)]
pub struct Request {
    /// Complete, and wherever they were made. Others read them too.
    pub inputs: Vec<Tensor>,
    pub parameters: Vec<f64>,
    /// Its place in the epoch's order, over all shards. Padding and partners have one inside it too.
    /// For a shuffled source, it is the number of the item to give.
    pub position: u64,
    /// Its place in the batch.
    pub index: usize,
}

pub struct Call<'a> {
    pub epoch: u32,
    /// The batch's number in its epoch.
    pub batch: u64,
    /// That of a full batch.
    pub batch_size: usize,
    pub epoch_len: u64,
    pub requests: &'a [Request],
}

pub struct Failure {
    /// The request at fault, unless it is the batch.
    pub request: Option<usize>,
    pub error: Error,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { request: None, error }
    }
}

pub trait Function: Send {
    /// For each request, one complete tensor an output, which nothing else writes to.
    fn call(&mut self, call: &Call<'_>) -> Result<Vec<Vec<Tensor>>, Failure>;
}

pub type Load = fn(&Declaration<'_>) -> Result<Box<dyn Function>>;

static LOAD: OnceLock<Load> = OnceLock::new();

/// Makes function nodes work in this process. Only the first call counts.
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
