//! Returns GPU memory to the engine when a framework is done with it. A framework drops a tensor
//! once its kernels are queued, before they have run.

use pasteup_cuda::Gpu;
use pasteup_ir::tensor::Tensor;
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// Waiting for unknown streams stalls all launches, so such releases are batched up to these
/// limits.
const MAX_GATHERED_BYTES: usize = 256 << 20;
const MAX_GATHERED_TIME: Duration = Duration::from_secs(1);

/// A batch's outputs are dropped within this time of each other, and then share one fence.
const GRACE: Duration = Duration::from_micros(500);

/// The CUDA streams on which a tensor may be in use, or `None` if it may be any.
pub type Streams = Option<Arc<[usize]>>;

/// All of PyTorch's streams on a GPU.
pub fn torch_streams(py: Python<'_>, ordinal: u16) -> PyResult<Streams> {
    static KNOWN: Mutex<BTreeMap<u16, Streams>> = Mutex::new(BTreeMap::new());
    // The lock is not held while Python runs, which may switch threads.
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(streams) = known().get(&ordinal) {
        return Ok(streams.clone());
    }
    let listed = py.import("pasteup._arrays")?.call_method1("torch_streams", (ordinal,))?;
    let streams = listed.extract::<Option<Vec<usize>>>()?.map(Arc::from);
    Ok(known().entry(ordinal).or_insert(streams).clone())
}

/// The streams of the library that is calling `__dlpack__`, which names only its current one.
pub fn callers_streams(py: Python<'_>, ordinal: u16, current: Option<usize>) -> PyResult<Streams> {
    let frame = py.import("sys")?.call_method0("_getframe");
    let module = frame.and_then(|frame| frame.getattr("f_globals")?.get_item("__name__"));
    if !module.and_then(|name| name.eq("torch.utils.dlpack")).unwrap_or(false) {
        return Ok(None);
    }
    // DLPack calls the default stream 1. An `ExternalStream` is none of PyTorch's.
    let current = current.filter(|&stream| stream != 1).unwrap_or(0);
    Ok(torch_streams(py, ordinal)?.filter(|streams| streams.contains(&current)))
}

/// A request to release an output's samples, which share one allocation.
pub struct Release {
    pub samples: Vec<Tensor>,
    pub ordinal: u16,
    pub streams: Streams,
}

impl Release {
    /// Hands the samples to the release thread, as a driver call would change the current device
    /// and capture mode of Python's thread.
    pub fn send(self) {
        static RELEASES: OnceLock<Sender<Release>> = OnceLock::new();
        let sender = RELEASES.get_or_init(|| {
            let (sender, receiver) = mpsc::channel();
            let thread = std::thread::Builder::new().name("pasteup-release".into());
            // If the thread can't start, `send` fails and releases inline.
            let _ = thread.spawn(move || serve(&receiver));
            sender
        });
        if let Err(unsent) = sender.send(self) {
            release_all([unsent.0]);
        }
    }

    fn bytes(&self) -> usize {
        self.samples.iter().map(|sample| sample.info().byte_len()).sum()
    }
}

fn serve(releases: &Receiver<Release>) {
    let (mut gathered, mut bytes, mut since) = (Vec::new(), 0, Instant::now());
    loop {
        let first = if gathered.is_empty() {
            let Ok(first) = releases.recv() else { return };
            since = Instant::now();
            Some(first)
        } else {
            releases.recv_timeout(MAX_GATHERED_TIME.saturating_sub(since.elapsed())).ok()
        };
        std::thread::sleep(GRACE);
        let waiting = first.into_iter().chain(releases.try_iter());
        let (known, unknown): (Vec<_>, Vec<_>) = waiting.partition(|each| each.streams.is_some());
        release_all(known);
        bytes += unknown.iter().map(Release::bytes).sum::<usize>();
        gathered.extend(unknown);
        if bytes >= MAX_GATHERED_BYTES || since.elapsed() >= MAX_GATHERED_TIME {
            release_all(gathered.drain(..));
            bytes = 0;
        }
    }
}

/// Releases with the same streams share a fence.
fn release_all(releases: impl IntoIterator<Item = Release>) {
    let mut groups = BTreeMap::<_, Vec<Tensor>>::new();
    for Release { samples, ordinal, streams } in releases {
        groups.entry((ordinal, streams)).or_default().extend(samples.into_iter().take(1));
    }
    for ((ordinal, streams), tensors) in groups {
        // The GPU is open, as the tensors are on it.
        if let Ok(gpu) = Gpu::open_numbered(ordinal) {
            gpu.release(tensors, streams.as_deref());
        }
    }
}
