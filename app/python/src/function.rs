//! Runs the Python functions that graphs name. `_functions.py` finds and calls them; this moves
//! their arrays, and does the waiting for the GPU.

use crate::dlpack::View;
use crate::release::{self, Streams};
use crate::tensor::Tensor;
use pasteup_compiler::ops::code::calling::{
    self, Call, Declaration, Failure, Function, FunctionKind,
};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::tensor::TensorInfo;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{OnceLock, PoisonError, RwLock};

/// The Python factory that makes a runner from a function's declaration.
static LOAD: OnceLock<Py<PyAny>> = OnceLock::new();
/// False once the interpreter is exiting. Each call holds a read lock, so exit waits for it.
static IS_OPEN: RwLock<bool> = RwLock::new(true);

/// Registers `load`, so that the engine can call Python functions. Returns the class that wraps
/// their results, and the function to call at exit.
#[pyfunction]
pub fn host_functions(
    py: Python<'_>,
    load: Py<PyAny>,
) -> PyResult<(Bound<'_, PyAny>, Bound<'_, PyAny>)> {
    LOAD.get_or_init(|| load);
    calling::host(|declaration| Ok(Box::new(Hosted::load(declaration)?)));
    Ok((py.get_type::<Returned>().into_any(), wrap_pyfunction!(close, py)?.into_any()))
}

#[pyfunction]
fn close(py: Python<'_>) {
    py.detach(|| *IS_OPEN.write().unwrap_or_else(PoisonError::into_inner) = false);
}

/// An array that a function has returned.
#[pyclass(frozen)]
struct Returned(ReturnedArray);

enum ReturnedArray {
    /// A host array, copied at once, as the function may reuse it.
    Copied(pasteup_ir::tensor::Tensor),
    OnGpu(GpuArray),
}

/// An array on a GPU, whose kernels may still be running.
struct GpuArray {
    info: TensorInfo,
    ordinal: u16,
    view: View,
    /// A copy made on the function's current stream, which misses work on its others. It is read
    /// only if the function turns out to reuse the memory.
    snapshot: Option<View>,
    /// The streams that may still be writing it.
    streams: Streams,
}

/// The address to read each array from. Arrays that share their memory are read from their
/// snapshots.
fn sources(arrays: &[&GpuArray]) -> Vec<(TensorInfo, u64)> {
    let mut sharers = BTreeMap::<usize, BTreeSet<*const GpuArray>>::new();
    for &array in arrays {
        sharers.entry(array.view.address).or_default().insert(array);
    }
    let source = |array: &&GpuArray| {
        let snapshot = array.snapshot.as_ref().filter(|_| sharers[&array.view.address].len() > 1);
        (array.info.clone(), snapshot.unwrap_or(&array.view).address as u64)
    };
    arrays.iter().map(source).collect()
}

#[pymethods]
impl Returned {
    #[new]
    fn new(
        capsule: Bound<'_, PyAny>,
        snapshot: Option<Bound<'_, PyAny>>,
        is_torch: bool,
    ) -> PyResult<Self> {
        let py = capsule.py();
        let view = View::of(capsule)?;
        let info = TensorInfo::plain(view.dtype, &view.shape);
        info.check_size()
            .map_err(|error| PyValueError::new_err(format!("is too large: {error}")))?;
        Ok(Self(match (view.device.cuda_ordinal(), view.host_bytes()) {
            (Some(ordinal), _) => ReturnedArray::OnGpu(GpuArray {
                snapshot: snapshot.map(View::of).transpose()?,
                streams: if is_torch { release::torch_streams(py, ordinal)? } else { None },
                info,
                ordinal,
                view,
            }),
            (None, bytes) => ReturnedArray::Copied(pasteup_ir::tensor::Tensor::from_bytes(
                info,
                bytes.unwrap_or_default(),
            )),
        }))
    }
}

/// Runs `work` with the GIL. `_functions.py`'s exceptions carry a sample's index and a message.
fn in_python<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, Failure> {
    let is_open = IS_OPEN.read().unwrap_or_else(PoisonError::into_inner);
    let attached = |py: Python<'_>| {
        work(py).map_err(|error| {
            let said = error.value(py).getattr("args").and_then(|args| args.extract());
            let (request, message): (_, String) =
                said.unwrap_or_else(|_| (None, error.to_string()));
            Failure { request, error: Error::failed(message) }
        })
    };
    let outcome = is_open.then(|| Python::try_attach(attached)).flatten();
    outcome.unwrap_or_else(|| Err(Error::failed("Python is shutting down").into()))
}

struct Hosted {
    runner: Py<PyAny>,
    /// The CUDA device on which the function gets its inputs, or `None` for the host.
    inputs_on: Option<u16>,
    /// The run's device.
    cuda_ordinal: Option<u16>,
    /// By device, an executor with its own stream and memory, opened on first use.
    gpus: BTreeMap<u16, pasteup_cuda::Executor>,
}

impl Hosted {
    fn load(declaration: &Declaration<'_>) -> Result<Self> {
        let Declaration { function_kind, is_on_gpu, cuda_ordinal, .. } = *declaration;
        let loaded = in_python(|py| {
            let fields = PyDict::new(py);
            let function_kind = match function_kind {
                FunctionKind::Arrays => "arrays",
                FunctionKind::Torch => "torch",
                FunctionKind::DlPack => "dlpack",
                FunctionKind::Source => "source",
            };
            fields.set_item("flavour", function_kind)?;
            fields.set_item("name", declaration.name)?;
            fields.set_item("folder", declaration.folder)?;
            fields.set_item("outputs", declaration.outputs)?;
            fields.set_item("parameters", declaration.parameters)?;
            fields.set_item("takes_batches", declaration.takes_batches)?;
            fields.set_item("is_shuffled", declaration.is_shuffled)?;
            fields.set_item("gpu", cuda_ordinal.filter(|_| is_on_gpu))?;
            let load = LOAD.get().ok_or_else(|| PyValueError::new_err("no function is hosted"))?;
            let runner = load.call(py, (), Some(&fields))?;
            Ok((runner.getattr(py, "gpu")?.extract(py)?, runner))
        });
        let (inputs_on, runner) = loaded.map_err(|failure| failure.error)?;
        Ok(Self { runner, inputs_on, cuda_ordinal, gpus: BTreeMap::new() })
    }

    fn gpu(&mut self, ordinal: u16) -> Result<&mut pasteup_cuda::Executor> {
        Ok(match self.gpus.entry(ordinal) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(pasteup_cuda::Executor::new(
                pasteup_cuda::Gpu::open_numbered(ordinal)?,
                false,
                false,
            )?),
        })
    }

    /// Copies one input's samples for the function, which may then modify them.
    fn lend(&mut self, call: &Call<'_>, input: usize) -> Result<Vec<Tensor>> {
        let samples = call.requests.iter().filter_map(|request| request.inputs.get(input));
        let copies = match self.inputs_on {
            Some(ordinal) => {
                self.gpu(ordinal)?.aligned_copies(&Vec::from_iter(samples.cloned()))?
            }
            None => samples.map(pasteup_ir::tensor::Tensor::copy_on_host).collect::<Result<_>>()?,
        };
        Ok(Tensor::each(&copies, self.inputs_on.unwrap_or(0)))
    }

    /// Copies one output's samples into the engine's memory.
    fn adopt(&mut self, samples: &[&ReturnedArray]) -> Result<Vec<pasteup_ir::tensor::Tensor>> {
        let mut by_device = BTreeMap::<u16, Vec<&GpuArray>>::new();
        for sample in samples {
            if let ReturnedArray::OnGpu(array) = sample {
                by_device.entry(array.ordinal).or_default().push(array);
            }
        }
        let mut copies = BTreeMap::new();
        for (ordinal, arrays) in by_device {
            // Known streams are always PyTorch's whole list, and `min` picks `None` if any is
            // unknown.
            let streams = arrays.iter().map(|array| array.streams.as_deref()).min().flatten();
            copies
                .insert(ordinal, self.gpu(ordinal)?.adopt(sources(&arrays), streams)?.into_iter());
        }
        let own = |sample: &&ReturnedArray| match sample {
            ReturnedArray::Copied(tensor) => Some(Ok(tensor.clone())),
            ReturnedArray::OnGpu(GpuArray { ordinal, .. }) => {
                let copy = copies.get_mut(ordinal)?.next()?;
                Some(if self.cuda_ordinal == Some(*ordinal) {
                    Ok(copy)
                } else {
                    copy.copy_on_host()
                })
            }
        };
        samples.iter().filter_map(own).collect()
    }
}

impl Function for Hosted {
    fn call(&mut self, call: &Call<'_>) -> Result<Vec<Vec<pasteup_ir::tensor::Tensor>>, Failure> {
        let count = call.requests.first().map_or(0, |request| request.inputs.len());
        let inputs = (0..count).map(|input| self.lend(call, input)).collect::<Result<Vec<_>>>()?;
        let requests = call.requests.iter();
        let samples: Vec<_> = requests
            .map(|request| (request.position, request.index, &request.parameters))
            .collect();
        let arguments =
            (inputs, samples, (call.epoch, call.batch, call.batch_size, call.epoch_len));
        // By output, then by sample.
        let returned: Vec<Vec<Py<Returned>>> =
            in_python(|py| self.runner.call1(py, arguments)?.extract(py))?;
        let mut results = vec![Vec::new(); call.requests.len()];
        for output in &returned {
            let samples: Vec<&ReturnedArray> =
                output.iter().map(|returned| &returned.get().0).collect();
            results.iter_mut().zip(self.adopt(&samples)?).for_each(|(of, copy)| of.push(copy));
        }
        // Drop the arrays with the GIL held, or they would be freed only at the next call.
        in_python(|_| {
            drop(returned);
            Ok(())
        })?;
        Ok(results)
    }
}
