//! The few driver calls that pasteup makes.
//!
//! The context is shared with the frameworks in the process. So no call here uses the default
//! stream for work, or synchronises or records the whole context, which would ruin a graph capture.
//!
//! Where a consumer's streams are unknown, or one is being captured, `cuMemFree` of one byte waits for all
//! streams. That call also blocks other threads' launches, so blocks are otherwise freed in their stream's
//! order, and pinned ones are kept as spares. The engine's threads are in the relaxed capture mode.

#![allow(unsafe_code)]

mod api;
mod event;
mod memory;
mod slab;
mod stream;

pub use api::{RELAXED_CAPTURE_MODE, is_inherited, swap_capture_mode};
pub use event::{Event, Fence};
pub use memory::{DeviceBlock, PinnedAllocator, PinnedBlock};
pub use slab::{Part, Slabs};
pub use stream::Stream;

use api::{Api, Handle, Status};
use pasteup_ir::error::Result;
use std::ffi::{CStr, c_int, c_uint};
use std::fmt;
use std::sync::{Arc, Mutex};

/// The attributes for the major and the minor compute capability.
const COMPUTE_CAPABILITY: [c_int; 2] = [75, 76];
/// The flag of a stream that is not ordered with the default stream.
const NON_BLOCKING: c_uint = 1;

/// The value that a call writes to its first parameter.
fn output<T>(mut value: T, call: impl FnOnce(*mut T) -> Status) -> Result<T> {
    call(&mut value).result().map(|()| value)
}

/// The primary context of a GPU, which frameworks in the process share.
pub struct Context {
    api: &'static Api,
    device: c_int,
    raw: Handle,
    /// The stream for copies to the host.
    downloads: Handle,
    /// For fences, which ask over a hundred streams each time. Every call holds up the trainer's launches.
    spare_events: Mutex<Vec<Event>>,
    name: String,
    /// The compute capability, such as 90.
    pub arch: u32,
}

/// A loaded kernel. Its module is never unloaded.
#[derive(Clone, Copy)]
pub struct Function(Handle);

impl Context {
    pub fn open(ordinal: u16) -> Result<Arc<Self>> {
        Self::retain(Api::load()?, ordinal).map(Arc::new).map_err(|error| {
            error.about(match ordinal {
                0 => "no GPU could be opened".to_owned(),
                _ => format!("GPU {ordinal} could not be opened"),
            })
        })
    }

    fn retain(api: &'static Api, ordinal: u16) -> Result<Self> {
        // SAFETY: each call writes one value, or at most the name's length.
        unsafe {
            (api.cuInit)(0).result()?;
            swap_capture_mode(RELAXED_CAPTURE_MODE);
            let device = output(0, |device| (api.cuDeviceGet)(device, ordinal.into()))?;
            let [major, minor] = COMPUTE_CAPABILITY
                .map(|which| output(0, |value| (api.cuDeviceGetAttribute)(value, which, device)));
            let mut name = [0; 256];
            (api.cuDeviceGetName)(name.as_mut_ptr(), name.len() as c_int, device).result()?;
            let mut context = Self {
                api,
                device,
                name: CStr::from_bytes_until_nul(&name)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                arch: (major? * 10 + minor?) as u32,
                raw: output(Handle::NULL, |raw| (api.cuDevicePrimaryCtxRetain)(raw, device))?,
                downloads: Handle::NULL,
                spare_events: Mutex::default(),
            };
            context.downloads = context.new_stream()?;
            Ok(context)
        }
    }

    /// The newest CUDA version that the driver runs, as major and minor.
    pub fn cuda_version(&self) -> [u32; 2] {
        let version = self.api.version as u32;
        [version / 1000, version % 1000 / 10]
    }

    /// Makes the context this thread's, as every other call needs, and relaxes its capture mode.
    pub fn enter(&self) -> Result<()> {
        swap_capture_mode(RELAXED_CAPTURE_MODE);
        // SAFETY: the context is retained.
        unsafe { (self.api.cuCtxSetCurrent)(self.raw) }.result()
    }

    pub fn free_bytes(&self) -> Result<u64> {
        self.enter()?;
        // SAFETY: it writes two sizes.
        output(0, |free| unsafe { (self.api.cuMemGetInfo_v2)(free, &mut 0) })
            .map(|free| free as u64)
    }

    fn new_stream(&self) -> Result<Handle> {
        self.enter()?;
        // SAFETY: it writes one handle.
        output(Handle::NULL, |stream| unsafe { (self.api.cuStreamCreate)(stream, NON_BLOCKING) })
    }

    /// `image` is a whole cubin, or PTX with its final zero, as NVRTC made it.
    pub fn load(&self, image: &[u8], entry: &CStr) -> Result<Function> {
        self.enter()?;
        let api = self.api;
        // SAFETY: the image is whole, and the module that it gives stays loaded.
        unsafe {
            let module = output(Handle::NULL, |at| (api.cuModuleLoadData)(at, image.as_ptr()))?;
            output(Handle::NULL, |at| (api.cuModuleGetFunction)(at, module, entry.as_ptr()))
                .map(Function)
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.spare_events = Mutex::default();
        // SAFETY: the stream and this reference to the context are ours, and are not used again.
        unsafe {
            if !self.downloads.0.is_null() {
                let _ = (self.api.cuStreamDestroy_v2)(self.downloads);
            }
            let _ = (self.api.cuDevicePrimaryCtxRelease_v2)(self.device);
        }
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor] = self.cuda_version();
        write!(f, "{} (sm_{}), with a driver for CUDA {major}.{minor}", self.name, self.arch)
    }
}
