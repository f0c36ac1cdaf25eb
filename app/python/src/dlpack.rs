//! DLPack's structs, and the capsules that Python's libraries pass them in.

#![allow(unsafe_code)]

use pasteup_ir::tensor::DType;
use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use std::ffi::{CStr, c_void};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Device {
    pub kind: i32,
    pub ordinal: i32,
}

impl Device {
    pub const HOST: Self = Self { kind: 1, ordinal: 0 };
    /// DLPack's `kDLCUDAHost`: pinned host memory.
    const PINNED: i32 = 3;

    pub fn cuda(ordinal: u16) -> Self {
        Self { kind: 2, ordinal: ordinal.into() }
    }

    pub fn cuda_ordinal(self) -> Option<u16> {
        u16::try_from(self.ordinal).ok().filter(|&ordinal| self == Self::cuda(ordinal))
    }
}

/// A row-major array, and what keeps its memory alive.
pub struct Array {
    pub address: usize,
    pub device: Device,
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub is_copy: bool,
    pub owner: Box<dyn Send>,
}

/// `DLTensor`.
#[repr(C)]
struct Description {
    data: *mut c_void,
    device: Device,
    axes: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensor`.
#[repr(C)]
struct Legacy {
    description: Description,
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Self),
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Self),
    flags: u64,
    description: Description,
}

const IS_COPIED: u64 = 2;

trait Header {
    /// The capsule's name, until a consumer takes it.
    const NAME: &CStr;
}

impl Header for Legacy {
    const NAME: &CStr = c"dltensor";
}

impl Header for Versioned {
    const NAME: &CStr = c"dltensor_versioned";
}

/// An exported tensor. The header comes first, so a pointer to it also points to the whole.
#[repr(C)]
struct Export<H> {
    header: H,
    /// The shape and the strides, which the header points to.
    _axes: [Vec<i64>; 2],
    _owner: Box<dyn Send>,
}

/// DLPack's `deleter`, which a consumer calls once, from any thread.
unsafe extern "C" fn delete<H>(header: *mut H) {
    // SAFETY: the header starts an `Export` that `wrap` has leaked.
    drop(unsafe { Box::from_raw(header.cast::<Export<H>>()) });
}

unsafe extern "C" fn delete_if_unused<H: Header>(capsule: *mut ffi::PyObject) {
    // SAFETY: Python calls it with a capsule of `wrap`'s. One that still has its name owns its export.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, H::NAME.as_ptr()) == 1 {
            delete::<H>(ffi::PyCapsule_GetPointer(capsule, H::NAME.as_ptr()).cast());
        }
    }
}

fn wrap<H: Header>(py: Python<'_>, export: Export<H>) -> PyResult<Bound<'_, PyAny>> {
    let header = Box::into_raw(Box::new(export)).cast::<H>();
    // SAFETY: the name is static, and the capsule owns the export unless it could not be made.
    unsafe {
        let capsule =
            ffi::PyCapsule_New(header.cast(), H::NAME.as_ptr(), Some(delete_if_unused::<H>));
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete(header))
    }
}

/// Another library's array. It is valid while its capsule lives and is taken by no one else.
pub struct View {
    pub address: usize,
    pub device: Device,
    pub dtype: DType,
    pub shape: Vec<usize>,
    _capsule: Py<PyAny>,
}

impl View {
    pub fn of(capsule: Bound<'_, PyAny>) -> PyResult<Self> {
        // SAFETY: a capsule of either name holds that header, with as many lengths and strides as
        // it has axes. Every major version starts with its number.
        let (description, shape, strides) = unsafe {
            let header = |name: &CStr| {
                let is_so = ffi::PyCapsule_IsValid(capsule.as_ptr(), name.as_ptr()) == 1;
                is_so.then(|| ffi::PyCapsule_GetPointer(capsule.as_ptr(), name.as_ptr()))
            };
            let description = match (header(Legacy::NAME), header(Versioned::NAME)) {
                (Some(legacy), _) => &*legacy.cast::<Description>(),
                (_, Some(versioned)) if *versioned.cast::<u32>() == 1 => {
                    &(*versioned.cast::<Versioned>()).description
                }
                _ => return Err(PyTypeError::new_err("is no array, or a capsule that was used")),
            };
            let axes = |first: *const i64| match usize::try_from(description.axes) {
                Ok(axes) if !first.is_null() => std::slice::from_raw_parts(first, axes),
                _ => &[],
            };
            (description, axes(description.shape), axes(description.strides))
        };
        let Description { type_code, bits, lanes, device, .. } = *description;
        let is_it =
            |dtype: &DType| (type_code, bits, lanes) == (code_of(*dtype), bits_of(*dtype), 1);
        let Some(dtype) = DType::ALL.into_iter().find(is_it) else {
            return Err(PyTypeError::new_err(
                "has a type that pasteup lacks; convert it to uint8, uint16, int16, int32, int64, float16, bfloat16 or float32",
            ));
        };
        let dense = (1..=shape.len())
            .map(|axis| shape[axis..].iter().fold(1i64, |all, &len| all.saturating_mul(len)));
        let mut axes = shape.iter().zip(strides).zip(dense);
        if !shape.contains(&0) && axes.any(|((&len, &stride), dense)| len > 1 && stride != dense) {
            return Err(PyTypeError::new_err("is not in row-major order; make it contiguous"));
        }
        if ![Device::HOST.kind, Device::PINNED, Device::cuda(0).kind].contains(&device.kind) {
            return Err(PyTypeError::new_err("is neither on the host nor on a CUDA device"));
        }
        Ok(Self {
            address: description
                .data
                .expose_provenance()
                .wrapping_add(description.byte_offset as usize),
            shape: shape.iter().map(|&len| usize::try_from(len).unwrap_or(usize::MAX)).collect(),
            device,
            dtype,
            _capsule: capsule.unbind(),
        })
    }

    /// The array's bytes, or `None` if it is on a GPU.
    pub fn host_bytes(&self) -> Option<&[u8]> {
        let len =
            self.shape.iter().try_fold(self.dtype.size(), |all, &len| all.checked_mul(len))?;
        match self.device.cuda_ordinal() {
            Some(_) => None,
            None if len == 0 => Some(&[]),
            // SAFETY: the array is dense and on the host, and its capsule keeps it alive.
            None => Some(unsafe {
                std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.address), len)
            }),
        }
    }
}

fn code_of(dtype: DType) -> u8 {
    match dtype {
        DType::U8 | DType::U16 => 1,
        DType::F16 | DType::F32 => 2,
        DType::BF16 => 4,
        DType::I16 | DType::I32 | DType::I64 => 0,
    }
}

fn bits_of(dtype: DType) -> u8 {
    8 * dtype.size() as u8
}

pub fn capsule(py: Python<'_>, array: Array, is_versioned: bool) -> PyResult<Bound<'_, PyAny>> {
    let shape: Vec<i64> = array.shape.iter().map(|&len| len as i64).collect();
    let strides: Vec<i64> = (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect();
    let description = Description {
        data: std::ptr::with_exposed_provenance_mut(array.address),
        device: array.device,
        axes: shape.len() as i32,
        type_code: code_of(array.dtype),
        bits: bits_of(array.dtype),
        lanes: 1,
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    let (context, _axes, _owner) = (std::ptr::null_mut(), [shape, strides], array.owner);
    if is_versioned {
        let flags = if array.is_copy { IS_COPIED } else { 0 };
        let header = Versioned { version: [1, 0], context, deleter: delete, flags, description };
        wrap(py, Export { header, _axes, _owner })
    } else {
        let header = Legacy { description, context, deleter: delete };
        wrap(py, Export { header, _axes, _owner })
    }
}
