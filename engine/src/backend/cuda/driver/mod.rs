//! The few driver calls that pasteup makes, over cudarc.
//!
//! cudarc's safe layer tracks every buffer with events. A lane orders all its work on one stream
//! and waits once a batch, so it uses the thin layer below that.

#![allow(unsafe_code)]

mod memory;
mod slab;
mod stream;

pub use memory::{DeviceBlock, PinnedBlock};
pub use slab::{Part, Slabs};
pub use stream::{Event, Stream};

use crate::error::{Error, Result, fail};
use cudarc::driver::{CudaContext, DriverError, result, sys};
use std::ffi::CStr;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// The oldest driver, as CUDA version times 1000.
const OLDEST_DRIVER: i32 = 12_000;

#[doc(hidden)]
impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        if error.0 == sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY {
            return Self::failed(
                "CUDA is out of memory; lower the batch size, or free some GPU memory",
            );
        }
        let cause = error.error_string().map(CStr::to_string_lossy).unwrap_or_default();
        Self::failed(format!("the CUDA driver reports {:?}: {cause}", error.0))
    }
}

/// The process that first called the driver.
static OPENED_BY: OnceLock<u32> = OnceLock::new();

/// Whether this process was forked from one that had called the driver, which then doesn't work.
pub fn is_inherited() -> bool {
    OPENED_BY.get().is_some_and(|&process| process != std::process::id())
}

/// Whether the driver library has a function. cudarc panics on calling one that it lacks.
fn driver_has(function: &str) -> bool {
    // SAFETY: loading the driver runs only its own initialisers, and the symbol is not called.
    unsafe { sys::is_culib_present() && sys::culib().get::<*const ()>(function).is_ok() }
}

/// The primary context of a GPU, which frameworks in the process share.
pub struct Context {
    inner: Arc<CudaContext>,
    name: String,
    driver_version: i32,
    /// The compute capability, such as 90.
    pub arch: u32,
}

/// A loaded kernel. Its module is never unloaded.
#[derive(Clone, Copy)]
pub struct Function(sys::CUfunction);

// SAFETY: a function handle may be launched from any thread.
unsafe impl Send for Function {}
// SAFETY: as above; nothing changes it.
unsafe impl Sync for Function {}

impl Context {
    pub fn open(ordinal: u16) -> Result<Arc<Self>> {
        if !["cuInit", "cuDriverGetVersion", "cuGetErrorString"].into_iter().all(driver_has) {
            fail!(
                "no NVIDIA driver was found (it needs an NVIDIA GPU and a driver for CUDA 12 or later)"
            );
        }
        OPENED_BY.get_or_init(std::process::id);
        let mut driver_version = 0;
        // SAFETY: it writes one int, and needs no initialisation.
        unsafe { sys::cuDriverGetVersion(&mut driver_version) }.result()?;
        if driver_version < OLDEST_DRIVER {
            fail!("the NVIDIA driver is too old (install one for CUDA 12 or later)");
        }
        let inner = CudaContext::new(ordinal.into()).map_err(|error| {
            Error::from(error).about(match ordinal {
                0 => "no GPU could be opened".to_owned(),
                _ => format!("GPU {ordinal} could not be opened"),
            })
        })?;
        let (major, minor) = inner.compute_capability()?;
        Ok(Arc::new(Self {
            name: inner.name()?,
            arch: (major * 10 + minor) as u32,
            driver_version,
            inner,
        }))
    }

    pub fn cuda_major(&self) -> u32 {
        self.driver_version as u32 / 1000
    }

    /// Makes the context this thread's, as every other call needs.
    pub fn enter(&self) -> Result<()> {
        Ok(self.inner.bind_to_thread()?)
    }

    /// `cubin` is whole, as NVRTC made it.
    pub fn load(&self, cubin: &[u8], entry: &CStr) -> Result<Function> {
        self.enter()?;
        // SAFETY: the image is a whole cubin, and the module that it gives stays loaded.
        unsafe {
            let module = result::module::load_data(cubin.as_ptr().cast())?;
            Ok(Function(result::module::get_function(module, entry.to_owned())?))
        }
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let minor = self.driver_version % 1000 / 10;
        write!(
            f,
            "{} (sm_{}), with a driver for CUDA {}.{minor}",
            self.name,
            self.arch,
            self.cuda_major()
        )
    }
}
