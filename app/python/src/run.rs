//! Runs the engine's pipeline with the GIL released. `_pipeline.py` keeps track of epochs.

use crate::draft::Graph;
use crate::run_info::RunInfo;
use crate::tensor::Tensor;
use crate::{Error, InvalidError, background, raise};
use bytemuck::TransparentWrapper;
use pasteup::{
    Backend, CacheUsage, Handover, LastBatch, ListedSample, OnError, Options, Pipeline, Position,
};
use pasteup_compiler::check::check_with;
use pasteup_compiler::setting::Setting;
use pasteup_runtime::run::Batch;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::task::Poll;
use std::time::Duration;

/// How long a dropped pipeline is given to finish its batches.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    allow_code: bool,
    /// `name=value` strings, as `--set` takes them.
    variables: Vec<String>,
    backend: String,
    on_host: bool,
    pub cuda_ordinal: u16,
    threads: Option<usize>,
    seed: Option<u64>,
    batch_size: Option<usize>,
    shard: (usize, usize),
    in_blocks: bool,
    last_batch: String,
    on_error: String,
}

/// The one of `choices` whose name, in lower case, is `given`.
fn choice<T: Copy + Debug>(
    option: &str,
    given: &str,
    choices: &[T],
) -> pasteup_ir::error::Result<T> {
    let name = |choice: &T| format!("{choice:?}").to_lowercase();
    choices.iter().copied().find(|choice| name(choice) == given).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(name).collect();
        pasteup_ir::error::Error::invalid(format!(
            "`{option}` is {given:?}, but must be one of {names:?}"
        ))
    })
}

impl Settings {
    /// Calls `open` with these settings on a background thread, to make a pipeline or a debugger.
    pub fn start<T: Send + 'static>(
        self,
        py: Python<'_>,
        graph: &Graph,
        open: fn(&pasteup::Graph, Options) -> pasteup::Result<T>,
    ) -> PyResult<T> {
        if pasteup_cuda::is_inherited() && self.backend != "cpu" {
            return Err(Error::new_err(
                "CUDA was in use before this process was forked, and doesn't survive that; start processes with \
                 \"spawn\", fork before loading a pipeline, or pass backend=\"cpu\"",
            ));
        }
        let graph = graph.0.clone();
        background::run(py, move || {
            let options = self.options(&graph).map_err(raise)?;
            open(pasteup::Graph::wrap_ref(&graph), options).map_err(raise)
        })
    }

    fn options(
        &self,
        graph: &pasteup_compiler::graph::Graph,
    ) -> pasteup_ir::error::Result<Options> {
        let backends = [Backend::Auto, Backend::Cpu, Backend::Cuda, Backend::Wgpu];
        let policies = [LastBatch::Partial, LastBatch::Drop, LastBatch::Pad];
        let mut options = Options::new()
            .epochs(u32::MAX)
            .allow_code(self.allow_code)
            .backend(choice("backend", &self.backend, &backends)?)
            .last_batch(choice("last_batch", &self.last_batch, &policies)?)
            .on_error(choice("on_error", &self.on_error, &[OnError::Stop, OnError::Skip])?)
            .shard(self.shard.0, self.shard.1)
            .shard_in_blocks(self.in_blocks)
            .cuda_ordinal(self.cuda_ordinal)
            .handover(if self.on_host { Handover::Host } else { Handover::Cuda });
        for variable in &self.variables {
            let setting: Setting = variable.parse().map_err(pasteup_ir::error::Error::invalid)?;
            options = options.set(&setting.name, pasteup::Value::wrap(setting.value_in(graph)?));
        }
        options = self.threads.into_iter().fold(options, Options::threads);
        options = self.seed.into_iter().fold(options, Options::seed);
        Ok(self.batch_size.into_iter().fold(options, Options::batch_size))
    }
}

/// Checks the graph and the settings without reading any data, and returns the batch size.
#[pyfunction]
pub fn check(py: Python<'_>, graph: &Graph, settings: Settings) -> PyResult<usize> {
    let checked = py.detach(|| {
        let options = settings.options(&graph.0)?;
        check_with(&graph.0, Options::peel_ref(&options).overrides()).refuse_errors(&graph.0)
    });
    checked.map(|()| settings.batch_size.unwrap_or(graph.0.batch_size)).map_err(raise)
}

/// The cores that this process may use, by its affinity and its control group.
#[pyfunction]
pub fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A batch's outputs, and its samples' sources and whether they are padding.
pub type RawBatch<'py> = (Bound<'py, PyDict>, Vec<String>, Vec<bool>);

pub fn hand_over<'py>(
    py: Python<'py>,
    batch: &Batch,
    stacked: &[String],
    cuda_ordinal: u16,
) -> PyResult<RawBatch<'py>> {
    let outputs = PyDict::new(py);
    for (name, samples) in batch.outputs() {
        let value = if stacked.iter().any(|stacked| stacked == name) {
            Tensor::stacked(name, samples, cuda_ordinal)?.into_bound_py_any(py)?
        } else {
            Tensor::each(samples, cuda_ordinal).into_bound_py_any(py)?
        };
        outputs.set_item(name, value)?;
    }
    let (sources, padding) =
        batch.samples().iter().map(|sample| (sample.source.clone(), sample.padding)).unzip();
    Ok((outputs, sources, padding))
}

/// A sample's source, and its objects' classes and boxes.
type Listed = (String, Vec<u32>, Vec<[f32; 4]>);

/// The pipeline, or `None` once it is closed.
type Shared = Arc<Mutex<Option<Pipeline>>>;

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn closed() -> PyErr {
    InvalidError::new_err("the pipeline is closed")
}

pub fn refuse_fork(process: u32) -> PyResult<()> {
    if process != std::process::id() {
        return Err(Error::new_err(
            "this pipeline's threads stayed behind in a fork; load it again in this process",
        ));
    }
    Ok(())
}

#[pyclass(frozen)]
pub struct Run {
    pipeline: Shared,
    /// Where the pipeline's next batch starts, if that is known.
    next: Mutex<Option<Position>>,
    /// How many seeks were asked for. One that Ctrl-C left waiting must not undo a later one.
    seeks: Arc<AtomicU64>,
    /// The id of the process that started the threads, which a forked child doesn't inherit.
    process: u32,
    cuda_ordinal: u16,
    #[pyo3(get)]
    facts: RunInfo,
}

impl Run {
    fn take(&self, py: Python<'_>, position: Position) -> PyResult<Batch> {
        refuse_fork(self.process)?;
        // `next` stays `None` until a batch arrives, so the call after an interrupted one seeks.
        if lock(&self.next).take() != Some(position) {
            let (pipeline, seeks) = (self.pipeline.clone(), self.seeks.clone());
            let own = seeks.fetch_add(1, Ordering::Relaxed) + 1;
            background::run(py, move || match lock(&pipeline).as_mut() {
                Some(_) if seeks.load(Ordering::Relaxed) != own => Ok(()),
                pipeline => pipeline.ok_or_else(closed)?.resume(position).map_err(raise),
            })?;
        }
        let batch = background::interruptible(py, || match lock(&self.pipeline).as_mut() {
            Some(pipeline) => pipeline.next_within(background::SIGNAL_POLL_INTERVAL).map(Ok),
            None => Poll::Ready(Err(closed())),
        })??;
        let batch = batch
            .ok_or_else(|| InvalidError::new_err("there are no more epochs"))?
            .map_err(raise)?;
        *lock(&self.next) = lock(&self.pipeline).as_ref().map(Pipeline::next_position);
        Ok(pasteup::Batch::peel(batch))
    }
}

#[pymethods]
impl Run {
    #[new]
    fn new(py: Python<'_>, graph: &Graph, settings: Settings) -> PyResult<Self> {
        let cuda_ordinal = settings.cuda_ordinal;
        let pipeline = settings.start(py, graph, Pipeline::paused)?;
        Ok(Self {
            process: std::process::id(),
            cuda_ordinal,
            facts: RunInfo::of(&pipeline),
            pipeline: Arc::new(Mutex::new(Some(pipeline))),
            next: Mutex::default(),
            seeks: Arc::default(),
        })
    }

    /// The batch that starts at `place`: an epoch, and an offset into it in samples.
    fn batch<'py>(
        &self,
        py: Python<'py>,
        place: (u32, u64),
        stacked: Vec<String>,
    ) -> PyResult<RawBatch<'py>> {
        let batch = self.take(py, Position { epoch: place.0, sample: place.1 })?;
        for file in batch.skipped() {
            py.import("warnings")?.call_method1("warn", (format!("skipped: {}", file.message),))?;
        }
        hand_over(py, &batch, &stacked, self.cuda_ordinal)
    }

    fn listing(&self, py: Python<'_>) -> PyResult<Vec<Listed>> {
        refuse_fork(self.process)?;
        let row = |sample: ListedSample| (sample.source, sample.classes, sample.boxes);
        py.detach(|| {
            Ok(lock(&self.pipeline).as_ref().ok_or_else(closed)?.listing().map(row).collect())
        })
    }

    /// By node, what each Cache holds.
    fn cache_usage(
        &self,
        py: Python<'_>,
    ) -> PyResult<BTreeMap<String, BTreeMap<&'static str, u64>>> {
        refuse_fork(self.process)?;
        let row = |CacheUsage { node, bytes, max_bytes, hits, misses, .. }| {
            (
                node,
                [("bytes", bytes), ("max_bytes", max_bytes), ("hits", hits), ("misses", misses)]
                    .into(),
            )
        };
        py.detach(|| {
            Ok(lock(&self.pipeline)
                .as_ref()
                .ok_or_else(closed)?
                .cache_usage()
                .into_iter()
                .map(row)
                .collect())
        })
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let pipeline = self.pipeline.clone();
        let close = move || {
            drop(lock(&pipeline).take());
            Ok(())
        };
        if self.process == std::process::id() { background::run(py, close) } else { Ok(()) }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        drop_with_timeout(std::mem::take(&mut self.pipeline), self.process);
    }
}

/// Drops a pipeline or a debugger whose threads `process` started. In a forked child it is leaked.
pub fn drop_with_timeout(engine: impl Send + 'static, process: u32) {
    if process != std::process::id() {
        // Dropping it would wait for threads that this process doesn't have.
        return std::mem::forget(engine);
    }
    // The GPU's work should end before the process does, but a slow batch must not hold that up.
    let (stopping, stopped) = mpsc::channel::<()>();
    let _ = std::thread::Builder::new().spawn(move || drop((engine, stopping)));
    Python::try_attach(|py| py.detach(move || stopped.recv_timeout(STOP_TIMEOUT)));
}
