//! Building and running small graphs on each back end.

mod counting;
mod debugger;
mod folder;
mod starters;
mod test_image;

pub use folder::Folder;
pub use starters::starter;
pub use test_image::{DTYPES, TestImage, convert, values};

pub use counting::Counting;
pub use debugger::Debugger;
use pasteup_compiler::graph::Graph;
use pasteup_ir::error::Result;
use pasteup_ir::executor::Kernels;
use pasteup_ir::tensor::{DType, Element, Tensor, TensorInfo};
use pasteup_runtime::debug::Replacement;
use pasteup_runtime::run::{Backend, Batch, Options, Pipeline};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::io::Write;

/// The GPU, if it opened. Otherwise prints a SKIPPED line, which the test harness doesn't capture.
pub fn works<T>(name: &str, opened: Result<T>) -> Option<T> {
    let skip =
        |reason| std::io::stderr().write_all(format!("SKIPPED ({name}): {reason}\n").as_bytes());
    opened.map_err(|reason| skip(reason).unwrap()).ok()
}

/// The back ends that work here.
pub fn backends() -> Vec<Backend> {
    let cuda = works("CUDA", pasteup_cuda::Gpu::open()).map(|_| Backend::Cuda);
    let wgpu = works("wgpu", pasteup_wgpu::Gpu::open()).map(|_| Backend::Wgpu);
    [Backend::Cpu].into_iter().chain(cuda).chain(wgpu).collect()
}

/// CUDA waits for its specialised kernels, so that a test doesn't depend on what is cached.
pub fn on(backend: Backend) -> Options {
    Options::new().backend(backend).threads(2).poison().kernels(Kernels::Specialised)
}

/// That a run on CUDA with the general kernels gives the bytes of these batches.
#[track_caller]
pub fn assert_general_kernels_give(
    expected: &[Batch],
    graph: &Graph,
    options: Options,
    case: &str,
) {
    let bytes = |sample: &Tensor| sample.to_host().unwrap().host_bytes().unwrap().to_vec();
    let general = run(graph, options.kernels(Kernels::General));
    for output in graph.outputs.keys() {
        let [got, expected] = [&general[..], expected].map(|batches| samples(batches, output));
        assert_eq!(got.len(), expected.len(), "{case}");
        for (got, expected) in got.iter().zip(&expected) {
            let (got_bytes, wanted) = (bytes(got), bytes(expected));
            let differs = got_bytes.iter().zip(&wanted).position(|(a, b)| a != b);
            assert_eq!((got.info(), differs), (expected.info(), None), "{output} of {case}");
        }
    }
}

pub fn cpu() -> Options {
    on(Backend::Cpu)
}

/// A graph of these nodes, whose outputs are named after their wires.
pub fn graph(nodes: &str, outputs: &[impl AsRef<str>]) -> Graph {
    let outputs: Vec<_> =
        outputs.iter().map(|wire| format!("{0:?}: {0:?}", wire.as_ref())).collect();
    let text =
        format!("Graph(version: 1, nodes: {{{nodes}}}, outputs: {{{}}})", outputs.join(", "));
    text.parse().unwrap()
}

/// Feeds one batch to each of these nodes.
pub fn fed(options: Options, feeds: &[(&str, Vec<Tensor>)]) -> Options {
    feeds.iter().fold(options, |options, (id, batch)| {
        options.batch_size(batch.len()).feed(id, vec![batch.clone()])
    })
}

pub fn try_run(graph: &Graph, options: Options) -> Result<Vec<Batch>> {
    Pipeline::new(graph, options)?.collect()
}

#[track_caller]
pub fn run(graph: &Graph, options: Options) -> Vec<Batch> {
    try_run(graph, options).unwrap()
}

/// The message of a run that must fail.
#[track_caller]
pub fn failure(graph: &Graph, options: Options) -> String {
    try_run(graph, options).map(drop).unwrap_err().to_string()
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no {part:?} in:\n{message}");
    }
}

/// One output's samples, over all batches.
pub fn samples(batches: &[Batch], output: &str) -> Vec<Tensor> {
    batches.iter().flat_map(|batch| batch.output(output).unwrap().to_vec()).collect()
}

/// The first element of each of an output's samples.
pub fn firsts(batches: &[Batch], output: &str) -> Vec<f64> {
    samples(batches, output).iter().map(|tensor| values(tensor)[0]).collect()
}

pub fn sources(batches: &[Batch]) -> Vec<String> {
    batches.iter().flat_map(Batch::samples).map(|sample| sample.source.clone()).collect()
}

/// Each sample of a graph with the outputs `x` and `files.label`, as `source label level`.
#[track_caller]
pub fn listing_of(graph: &Graph) -> Vec<String> {
    let batches = run(graph, cpu());
    let (labels, levels) = (firsts(&batches, "files.label"), firsts(&batches, "x"));
    let line = |(n, source): (usize, String)| format!("{source} {} {}", labels[n], levels[n]);
    sources(&batches).into_iter().enumerate().map(line).collect()
}

pub fn test_images(batches: &[Batch], output: &str) -> Vec<TestImage> {
    samples(batches, output).iter().map(TestImage::of).collect()
}

pub fn tensors(images: &[TestImage]) -> Vec<Tensor> {
    images.iter().map(TestImage::tensor).collect()
}

/// An F32 array for an argument's wire.
pub fn numbers(shape: &[usize], values: impl IntoIterator<Item = f64>) -> Tensor {
    Tensor::from_numbers(TensorInfo::plain(DType::F32, shape), values.into_iter())
}

/// A random generator for test inputs, which must not depend on the engine's.
pub struct TestRng(SplitMix64);

impl TestRng {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    /// A random integer from `low` to `high`, both included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low + self.below((high - low + 1) as usize) as i64
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

pub fn array_replacement<T: Element>(shape: &[usize], values: Vec<T>) -> Result<Replacement> {
    Tensor::from_array(shape, values).map(Replacement::Tensor)
}
