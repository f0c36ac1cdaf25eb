//! The CUDA back end. No NVIDIA library is opened before [`Gpu::open`] or [`diagnose`] is called.
//!
//! The driver, NVRTC and nvJPEG are searched for and bound directly, as cudarc opens only the first match
//! on the system's path, which may be a stub. Kernels are specialised by type and by pixel program, and
//! cached on disk. While one compiles, a general kernel does its work.
//!
//! Each primitive is one launch for the whole ragged batch, or one for each type or channel count if those
//! differ. The host writes a table with one descriptor a sample, and a block finds its sample from a prefix
//! sum. One macro in `kernels/src/shared.rs` gives each struct to both languages. Kernels do the CPU's
//! arithmetic in the CPU's order, with fused multiply-adds off. Weighted sums, medians and pixel programs
//! from U8 to U8 work on tiles in shared memory.

mod diagnosis;
mod driver;
mod executor;
mod exit;
mod generate;
mod interpreter;
mod jpeg;
mod launch;
mod libraries;
mod modules;
mod nvrtc;
mod script;
#[cfg(test)]
mod tests;

pub use diagnosis::{Finding, diagnose};
pub use driver::{RELAXED_CAPTURE_MODE, is_inherited, swap_capture_mode};
pub use executor::Executor;
pub use libraries::PythonEnvironment;
pub use modules::is_compiling;
pub use script::mistakes;

use driver::{Context, Fence};
use jpeg::engines::Engines;
use modules::Modules;
use nvrtc::Nvrtc;
use pasteup_ir::error::Result;
use pasteup_ir::parallel::lock;
use pasteup_ir::tensor::Tensor;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

/// A GPU, with what has been loaded for it. The process has one of these for each.
pub struct Gpu {
    ordinal: u16,
    context: Arc<Context>,
    modules: Modules,
    jpeg: OnceLock<Result<Engines>>,
}

impl Gpu {
    /// The first visible GPU. An error completes "running on the CPU, as …".
    pub fn open() -> Result<Arc<Self>> {
        Self::open_numbered(0)
    }

    pub fn open_numbered(ordinal: u16) -> Result<Arc<Self>> {
        // A failure is not kept, as a GPU that is full now may have room later.
        static OPENED: Mutex<BTreeMap<u16, Arc<Gpu>>> = Mutex::new(BTreeMap::new());
        let mut opened = lock(&OPENED);
        if let Some(gpu) = opened.get(&ordinal) {
            return Ok(gpu.clone());
        }
        let context = Context::open(ordinal)?;
        let (nvrtc, target) = Nvrtc::for_card(context.cuda_version(), context.arch)?;
        let modules = Modules::new(context.clone(), nvrtc, target)?;
        let gpu = Arc::new(Self { ordinal, context, modules, jpeg: OnceLock::new() });
        Ok(opened.entry(ordinal).or_insert(gpu).clone())
    }

    /// Its place among the visible GPUs.
    pub fn ordinal(&self) -> u16 {
        self.ordinal
    }

    pub fn free_bytes(&self) -> Result<u64> {
        self.context.free_bytes()
    }

    /// Drops tensors that another library's kernels may still be using. Their memory is not reused
    /// until the work queued on `streams` is done; [`Fence::after`] says what those may be.
    pub fn release(&self, tensors: Vec<Tensor>, streams: Option<&[usize]>) {
        match Fence::after(&self.context, streams) {
            Ok(fence) => tensors.iter().for_each(|tensor| tensor.delay_reuse_until(&fence)),
            // The GPU is lost or full, and the next batch says so.
            Err(_) => std::mem::forget(tensors),
        }
    }

    /// Why nvJPEG can't decode on this GPU's JPEG engines, if it can't.
    pub fn check_jpeg_engines(&self) -> Result<()> {
        self.jpeg().map(drop)
    }

    fn jpeg(&self) -> Result<&Engines> {
        self.jpeg
            .get_or_init(|| Engines::start(self.context.clone()))
            .as_ref()
            .map_err(Clone::clone)
    }
}

/// Says straight to the terminal, past the test harness, that a test lacks what it needs.
#[cfg(test)]
fn skip(line: std::fmt::Arguments<'_>) {
    use std::io::Write;
    writeln!(std::io::stderr(), "{line}").unwrap();
}
