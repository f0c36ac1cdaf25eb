//! The engine's pipeline, without the GIL. `_pipeline.py` gives it epochs.

use crate::draft::Graph;
use crate::tensor::Tensor;
use crate::{Error, InvalidError, aside, raise};
use pasteup::cli::Setting;
use pasteup::{Backend, Batch, LastBatch, OnError, Options, Pipeline};
use pasteup_engine::backend::cuda;
use pasteup_engine::runtime::Handover;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::task::Poll;
use std::time::Duration;

/// How long a dropped pipeline is given to finish its batches.
const LONGEST_STOP: Duration = Duration::from_secs(2);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    allow_code: bool,
    /// As `--set` takes them.
    variables: Vec<String>,
    backend: String,
    on_host: bool,
    pub cuda_ordinal: u16,
    threads: Option<usize>,
    seed: Option<u64>,
    batch_size: Option<usize>,
    shard: (usize, usize),
    last_batch: String,
    on_error: String,
}

/// The one of `choices` whose name, in lower case, is `given`.
fn choice<T: Copy + Debug>(option: &str, given: &str, choices: &[T]) -> pasteup::Result<T> {
    let name = |choice: &T| format!("{choice:?}").to_lowercase();
    choices.iter().copied().find(|choice| name(choice) == given).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(name).collect();
        pasteup::Error::invalid(format!("`{option}` is {given:?}, but must be one of {names:?}"))
    })
}

impl Settings {
    /// Has `open` make a pipeline or a debugger.
    pub fn start<T: Send + 'static>(
        self,
        py: Python<'_>,
        graph: &Graph,
        open: fn(&pasteup::Graph, Options) -> pasteup::Result<T>,
    ) -> PyResult<T> {
        if cuda::is_inherited() && self.backend != "cpu" {
            return Err(Error::new_err(
                "CUDA was in use before this process was forked, and doesn't survive that; start processes with \
                 \"spawn\", fork before loading a pipeline, or pass backend=\"cpu\"",
            ));
        }
        let graph = graph.0.clone();
        aside::run(py, move || {
            self.options(&graph).and_then(|options| open(&graph, options)).map_err(raise)
        })
    }

    fn options(&self, graph: &pasteup::Graph) -> pasteup::Result<Options> {
        let backends = [Backend::Auto, Backend::Cpu, Backend::Cuda, Backend::Wgpu];
        let policies = [LastBatch::Partial, LastBatch::Drop, LastBatch::Pad];
        let mut options = Options::new()
            .epochs(u32::MAX)
            .allow_code(self.allow_code)
            .backend(choice("backend", &self.backend, &backends)?)
            .last_batch(choice("last_batch", &self.last_batch, &policies)?)
            .on_error(choice("on_error", &self.on_error, &[OnError::Stop, OnError::Skip])?)
            .shard(self.shard.0, self.shard.1)
            .cuda_ordinal(self.cuda_ordinal)
            .handover(if self.on_host { Handover::Host } else { Handover::Cuda });
        for variable in &self.variables {
            let setting: Setting = variable.parse().map_err(pasteup::Error::invalid)?;
            options = options.set(&setting.name, setting.value_in(graph)?);
        }
        options = self.threads.into_iter().fold(options, Options::threads);
        options = self.seed.into_iter().fold(options, Options::seed);
        Ok(self.batch_size.into_iter().fold(options, Options::batch_size))
    }
}

/// What a run knows before its first batch.
#[pyclass(frozen)]
#[derive(Clone)]
pub struct Facts {
    #[pyo3(get)]
    backend: String,
    #[pyo3(get)]
    notes: Vec<String>,
    /// Each output's name, and whether the graph gives all its samples one shape.
    #[pyo3(get)]
    outputs: Vec<(String, bool)>,
    #[pyo3(get)]
    batches: u64,
    #[pyo3(get)]
    samples: u64,
    #[pyo3(get)]
    batch_size: usize,
    /// Shared, as the facts are copied for every batch and a data set may have many classes.
    classes: Arc<[String]>,
}

#[pymethods]
impl Facts {
    #[getter]
    fn classes(&self) -> Vec<String> {
        self.classes.to_vec()
    }
}

impl Facts {
    pub fn of(pipeline: &Pipeline) -> Self {
        Self {
            backend: pipeline.backend().to_string(),
            notes: pipeline.notes().into(),
            outputs: pipeline.uniform_outputs(),
            batches: pipeline.batches_per_epoch(),
            samples: pipeline.epoch().len,
            batch_size: pipeline.epoch().batch_size,
            classes: pipeline.classes().into_iter().map(str::to_owned).collect(),
        }
    }
}

/// A batch's outputs, and its samples' sources and whether they are padding.
pub type Handed<'py> = (Bound<'py, PyDict>, Vec<String>, Vec<bool>);

pub fn hand_over<'py>(
    py: Python<'py>,
    batch: &Batch,
    stacked: &[String],
    cuda_ordinal: u16,
) -> PyResult<Handed<'py>> {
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

/// `None` once it is closed.
type Shared = Arc<Mutex<Option<Pipeline>>>;

fn lock(shared: &Shared) -> MutexGuard<'_, Option<Pipeline>> {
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
    /// The number of the batch that comes next.
    next: AtomicU64,
    /// How many seeks were asked for. One that Ctrl-C left waiting must not undo a later one.
    seeks: Arc<AtomicU64>,
    /// Its threads are this process's alone.
    process: u32,
    cuda_ordinal: u16,
    #[pyo3(get)]
    facts: Facts,
}

impl Run {
    fn take(&self, py: Python<'_>, number: u64) -> PyResult<Batch> {
        refuse_fork(self.process)?;
        // Until a batch has come, the place is unknown.
        if self.next.swap(u64::MAX, Ordering::Relaxed) != number {
            let (pipeline, seeks) = (self.pipeline.clone(), self.seeks.clone());
            let own = seeks.fetch_add(1, Ordering::Relaxed) + 1;
            aside::run(py, move || match lock(&pipeline).as_mut() {
                Some(_) if seeks.load(Ordering::Relaxed) != own => Ok(()),
                pipeline => pipeline.ok_or_else(closed)?.seek(number).map_err(raise),
            })?;
        }
        let batch = aside::interruptible(py, || match lock(&self.pipeline).as_mut() {
            Some(pipeline) => pipeline.next_within(aside::PATIENCE).map(Ok),
            None => Poll::Ready(Err(closed())),
        })??;
        let batch = batch
            .ok_or_else(|| InvalidError::new_err("there are no more epochs"))?
            .map_err(raise)?;
        self.next.store(number + 1, Ordering::Relaxed);
        Ok(batch)
    }
}

#[pymethods]
impl Run {
    #[new]
    fn new(py: Python<'_>, graph: &Graph, settings: Settings) -> PyResult<Self> {
        let cuda_ordinal = settings.cuda_ordinal;
        let pipeline = settings.start(py, graph, Pipeline::new)?;
        Ok(Self {
            process: std::process::id(),
            cuda_ordinal,
            facts: Facts::of(&pipeline),
            pipeline: Arc::new(Mutex::new(Some(pipeline))),
            next: AtomicU64::new(0),
            seeks: Arc::default(),
        })
    }

    /// The run's batch of this number.
    fn batch<'py>(
        &self,
        py: Python<'py>,
        number: u64,
        stacked: Vec<String>,
    ) -> PyResult<Handed<'py>> {
        let batch = self.take(py, number)?;
        for file in batch.skipped() {
            py.import("warnings")?.call_method1("warn", (format!("skipped: {}", file.message),))?;
        }
        hand_over(py, &batch, &stacked, self.cuda_ordinal)
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let pipeline = self.pipeline.clone();
        let close = move || {
            drop(lock(&pipeline).take());
            Ok(())
        };
        if self.process == std::process::id() { aside::run(py, close) } else { Ok(()) }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let_go(std::mem::take(&mut self.pipeline), self.process);
    }
}

/// Drops what has threads, which `process` started.
pub fn let_go(engine: impl Send + 'static, process: u32) {
    if process != std::process::id() {
        // Dropping it would wait for threads that this process doesn't have.
        return std::mem::forget(engine);
    }
    // The GPU's work should end before the process does, but a slow batch must not hold that up.
    let (stopping, stopped) = mpsc::channel::<()>();
    let _ = std::thread::Builder::new().spawn(move || drop((engine, stopping)));
    Python::try_attach(|py| py.detach(move || stopped.recv_timeout(LONGEST_STOP)));
}
