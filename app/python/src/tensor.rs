//! An output of a batch, or one sample of it, as Python sees it.

use crate::dlpack::{self, Array, Device};
use crate::release::{self, Release, Streams};
use crate::{Error, background, raise};
use pasteup_ir::tensor::DType;
use pyo3::exceptions::{PyBufferError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use std::sync::{Arc, Mutex, PoisonError};

/// Keeps an output's samples alive while Python or a framework holds any of them.
struct SharedSamples {
    samples: Vec<pasteup_ir::tensor::Tensor>,
    cuda_ordinal: u16,
    /// The streams on which the frameworks that took any sample may queue work.
    streams: Mutex<Streams>,
}

impl SharedSamples {
    fn new(samples: Vec<pasteup_ir::tensor::Tensor>, cuda_ordinal: u16) -> Arc<Self> {
        Arc::new(Self { samples, cuda_ordinal, streams: Mutex::new(Some(Arc::default())) })
    }

    /// Records a consumer's streams. Known streams are always PyTorch's whole list, so one list
    /// will do.
    fn add_consumer(&self, streams: Streams) {
        let mut known = self.streams.lock().unwrap_or_else(PoisonError::into_inner);
        *known = known.take().and(streams);
    }
}

impl Drop for SharedSamples {
    fn drop(&mut self) {
        if self.samples.first().is_some_and(|sample| sample.cuda_address().is_some()) {
            let streams = self.streams.get_mut().unwrap_or_else(PoisonError::into_inner).take();
            let samples = std::mem::take(&mut self.samples);
            Release { samples, ordinal: self.cuda_ordinal, streams }.send();
        }
    }
}

/// An array that speaks DLPack: pass it to `torch.from_dlpack`, `numpy.from_dlpack` or the like.
#[pyclass(frozen, module = "pasteup")]
pub struct Tensor {
    loan: Arc<SharedSamples>,
    /// Which of the loan's tensors has the values.
    index: usize,
    shape: Vec<usize>,
    layout: String,
    device: Device,
}

impl Tensor {
    fn new(loan: Arc<SharedSamples>, index: usize) -> Self {
        let values = &loan.samples[index];
        let device =
            values.cuda_address().map_or(Device::HOST, |_| Device::cuda(loan.cuda_ordinal));
        Self { shape: values.shape().into(), layout: values.layout().into(), device, index, loan }
    }

    fn values(&self) -> &pasteup_ir::tensor::Tensor {
        &self.loan.samples[self.index]
    }

    /// Converts a BF16 tensor to F32 on the host.
    fn widened(&self, py: Python<'_>) -> PyResult<Self> {
        let values = self.values().clone();
        let wide = background::run(py, move || values.bf16_as_f32().map_err(raise))?;
        let (shape, layout) = (self.shape.clone(), self.layout.clone());
        Ok(Self { shape, layout, ..Self::new(SharedSamples::new(vec![wide], 0), 0) })
    }

    pub fn each(samples: &[pasteup_ir::tensor::Tensor], cuda_ordinal: u16) -> Vec<Self> {
        let loan = SharedSamples::new(samples.into(), cuda_ordinal);
        (0..samples.len()).map(|index| Self::new(loan.clone(), index)).collect()
    }

    /// Views contiguous samples as one tensor with a new first axis.
    pub fn stacked(
        name: &str,
        samples: &[pasteup_ir::tensor::Tensor],
        cuda_ordinal: u16,
    ) -> PyResult<Self> {
        if let Some([a, b]) = samples.windows(2).find(|pair| pair[0].info() != pair[1].info()) {
            let (a, b) = (a.info(), b.info());
            return Err(Error::new_err(format!(
                "the output {name:?} can't be stacked, as it has samples of {a} and of {b}; resize or pad them, or take it out of `stack`"
            )));
        }
        let all = pasteup_ir::tensor::Tensor::joined(samples);
        let ([first, ..], [_]) = (samples, all.as_slice()) else {
            return Err(Error::new_err("a batch is in pieces; this is a fault in pasteup"));
        };
        Ok(Self {
            shape: [&[samples.len()], first.shape()].concat(),
            layout: if first.layout().is_empty() {
                String::new()
            } else {
                format!("N{}", first.layout())
            },
            ..Self::new(SharedSamples::new(all, cuda_ordinal), 0)
        })
    }
}

#[pymethods]
impl Tensor {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    /// The element type's NumPy name, or "bfloat16".
    #[getter]
    fn dtype(&self) -> String {
        let dtype = self.values().dtype();
        let kind = match dtype {
            DType::U8 | DType::U16 => "uint",
            DType::F16 | DType::F32 => "float",
            DType::BF16 => "bfloat",
            DType::I16 | DType::I32 | DType::I64 => "int",
        };
        format!("{kind}{}", 8 * dtype.size())
    }

    /// The axes, such as "NCHW" for stacked images, or "" if it is not an image.
    #[getter]
    fn layout(&self) -> &str {
        &self.layout
    }

    /// The device as PyTorch names it: "cpu" or "cuda:N".
    #[getter]
    fn device(&self) -> String {
        if self.device == Device::HOST {
            "cpu".to_owned()
        } else {
            format!("cuda:{}", self.device.ordinal)
        }
    }

    fn __repr__(&self) -> String {
        format!("Tensor({} {:?} on {})", self.dtype(), self.shape, self.device())
    }

    /// Converts to a NumPy array. NumPy has no bfloat16, so that is copied to float32.
    #[pyo3(signature = (dtype=None, copy=None))]
    fn __array__<'py>(
        this: &Bound<'py, Self>,
        dtype: Option<Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (numpy, options) = (this.py().import("numpy")?, PyDict::new(this.py()));
        let mut this = this.clone();
        if this.get().values().dtype() == DType::BF16 {
            if copy == Some(false) {
                return Err(PyValueError::new_err("NumPy has no bfloat16, so it needs a copy"));
            }
            this = Bound::new(this.py(), this.get().widened(this.py())?)?;
        }
        if copy == Some(true) || this.get().device != Device::HOST {
            options.set_item("device", "cpu")?;
            options.set_item("copy", copy)?;
        }
        numpy.call_method1(
            "asarray",
            (numpy.call_method("from_dlpack", (this,), Some(&options))?, dtype),
        )
    }

    fn __dlpack_device__(&self) -> (i32, i32) {
        (self.device.kind, self.device.ordinal)
    }

    /// Exports a DLPack capsule. The values are complete, so `stream` has nothing to wait for.
    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<Bound<'py, PyAny>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let device = dl_device.map_or(self.device, |(kind, ordinal)| Device { kind, ordinal });
        let is_copy = copy == Some(true) || device != self.device;
        if is_copy && (device != Device::HOST || copy == Some(false)) {
            return Err(PyBufferError::new_err(format!(
                "the tensor is on {}, and pasteup copies only to the host; set the pipeline's `device`",
                self.device()
            )));
        }
        let mut loan = self.loan.clone();
        let mut index = self.index;
        if is_copy {
            let copy =
                background::run(py, move || loan.samples[index].copy_on_host().map_err(raise))?;
            (loan, index) = (SharedSamples::new(vec![copy], 0), 0);
        } else if let Some(ordinal) = device.cuda_ordinal() {
            let current = stream.and_then(|stream| stream.extract().ok());
            loan.add_consumer(release::callers_streams(py, ordinal, current)?);
        }
        let values = &loan.samples[index];
        let on_host = || values.host_bytes().map_or(0, |bytes| bytes.as_ptr().expose_provenance());
        let array = Array {
            address: values.cuda_address().map_or_else(on_host, |address| address as usize),
            device,
            dtype: values.dtype(),
            shape: self.shape.clone(),
            is_copy,
            owner: Box::new(loan),
        };
        dlpack::capsule(py, array, max_version.is_some_and(|(major, _)| major >= 1))
    }
}
