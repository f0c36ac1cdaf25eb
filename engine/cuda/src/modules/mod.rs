//! Kernels, from their first request until they are loaded.
//!
//! The general kernels start to compile when the GPU is opened. A specialised one that is not on disk
//! compiles in the background, and is loaded by the first executor that asks for it afterwards. So
//! background threads never call the driver.

mod background;
mod cache;

pub use background::is_compiling;

use super::driver::{Context, Function};
use super::launch::Variant;
use super::nvrtc::{Nvrtc, Target};
use cache::Cache;
use pasteup_ir::error::Result;
use pasteup_ir::parallel::lock;
use pasteup_kernels::Kernel;
use std::sync::{Arc, Mutex, Once, OnceLock};

/// For specialised kernels, which compile beside the batches.
const MAX_THREADS: usize = 8;

/// A slot of its own lets one kernel compile while others are launched.
#[derive(Default)]
struct Slot {
    /// Set once the cache was looked in: whether the kernel is compiled in the background.
    is_queued: OnceLock<bool>,
    image: OnceLock<Result<Vec<u8>>>,
    function: OnceLock<Result<Function>>,
}

pub struct Modules {
    context: Arc<Context>,
    cache: Arc<Cache>,
    cores: usize,
    slots: Mutex<foldhash::HashMap<Variant, Arc<Slot>>>,
    general_kernels: Once,
}

impl Modules {
    /// Fails now, rather than in the first batch, if this NVRTC can't serve this GPU.
    pub fn new(context: Arc<Context>, nvrtc: Nvrtc, target: Target) -> Result<Self> {
        let probe = nvrtc.warm_up(target)?;
        let modules = Self {
            context,
            cache: Arc::new(Cache::new(nvrtc, target)),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            slots: Mutex::default(),
            general_kernels: Once::new(),
        };
        for kernel in Kernel::GENERAL.map(Variant::plain) {
            modules.queue(kernel, modules.slot(kernel), modules.cores);
        }
        modules.context.load(&probe, pasteup_kernels::ENTRY)?;
        Ok(modules)
    }

    /// After this, no job that a general kernel can do waits for the compiler.
    pub fn wait_for_general_kernels(&self) {
        self.general_kernels.call_once(|| {
            for kernel in Kernel::GENERAL.map(Variant::plain).into_iter().rev() {
                self.slot(kernel).image.get_or_init(|| self.cache.read_or_compile(kernel));
            }
        });
    }

    /// Whether the kernel is being compiled in the background. The first to ask starts that, unless the
    /// kernel is on disk or has no stand-in.
    pub fn is_pending(&self, kernel: Variant) -> bool {
        let slot = self.slot(kernel);
        let queue = || {
            if slot.image.get().is_some() || !kernel.has_stand_in() {
                return false;
            }
            // Half the cores are left to the batches.
            match self.cache.read(kernel) {
                Some(image) => drop(slot.image.set(Ok(image))),
                None => self.queue(kernel, slot.clone(), (self.cores / 2).clamp(1, MAX_THREADS)),
            }
            true
        };
        *slot.is_queued.get_or_init(queue) && slot.image.get().is_none()
    }

    /// Waits for the compiler if need be.
    pub fn get(&self, kernel: Variant) -> Result<Function> {
        let slot = self.slot(kernel);
        let load = || {
            let image = slot.image.get_or_init(|| self.cache.read_or_compile(kernel));
            self.context.load(image.as_ref().map_err(Clone::clone)?, pasteup_kernels::ENTRY)
        };
        // A failure may pass, as a lack of memory does.
        slot.function
            .get_or_init(load)
            .clone()
            .inspect_err(|_| drop(lock(&self.slots).remove(&kernel)))
    }

    fn slot(&self, kernel: Variant) -> Arc<Slot> {
        lock(&self.slots).entry(kernel).or_default().clone()
    }

    fn queue(&self, kernel: Variant, slot: Arc<Slot>, threads: usize) {
        let cache = self.cache.clone();
        background::run(threads, move || {
            slot.image.get_or_init(|| cache.read_or_compile(kernel));
        });
    }
}
