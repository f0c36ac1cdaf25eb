//! DLPack's structs, and the capsules that Python's libraries pass them in.

#![allow(unsafe_code)]

use pasteup::DType;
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

    pub fn cuda(ordinal: u16) -> Self {
        Self { kind: 2, ordinal: ordinal.into() }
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

/// A pointer to it is one to its header.
#[repr(C)]
struct Export<H> {
    header: H,
    /// The shape and the strides, which the header points to.
    _axes: [Vec<i64>; 2],
    _owner: Box<dyn Send>,
}

/// Consumers call it once, from any thread.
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

pub fn capsule(py: Python<'_>, array: Array, is_versioned: bool) -> PyResult<Bound<'_, PyAny>> {
    let shape: Vec<i64> = array.shape.iter().map(|&len| len as i64).collect();
    let strides: Vec<i64> = (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect();
    let description = Description {
        data: std::ptr::with_exposed_provenance_mut(array.address),
        device: array.device,
        axes: shape.len() as i32,
        type_code: match array.dtype {
            DType::U8 | DType::U16 => 1,
            DType::F16 | DType::F32 => 2,
            _ => 0,
        },
        bits: 8 * array.dtype.size() as u8,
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
