//! The wgpu back end. No graphics library is opened before one of [`Gpu`]'s constructors is called.
//!
//! It is built like the CUDA back end: one dispatch a primitive for the ragged batch, a table with an entry
//! a sample, and the same fusions. It needs no optional feature of WebGPU, and splits batches that the
//! adapter can't take whole. What WGSL lacks shapes the rest:
//!
//! | WGSL has no | So |
//! |---|---|
//! | Pointers | A dispatch binds one buffer of inputs. Inputs from several are first copied into one. |
//! | 8, 16 or 64-bit types | Buffers are 32-bit words, and a thread writes whole ones. Where it can't, it uses atomics. |
//! | f64 | The host computes a resample's weights, and its two passes are two dispatches. Sums carry their rounding errors along. |
//! | Promise of IEEE arithmetic | Each result's bits are XORed with a zero from the table, so no driver fuses or folds it. Quotients and roots are corrected in integers, and NaN is told by its bits. |

mod adapter;
mod alignment;
mod device;
mod dispatch;
mod executor;
mod generate;
mod memory;
mod pipelines;
mod task;
#[cfg(test)]
mod tests;
mod transfer;

pub use adapter::Limits;
pub use executor::Executor;
pub use memory::is_lost;

use device::Device;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::parallel::lock;
use pasteup_ir::primitive::kernel::{Diagnostic, Script};
use std::fmt;
use std::sync::{Arc, Mutex};

/// The best adapter, and its device. A device that is lost is replaced.
pub struct Gpu {
    ceiling: Limits,
    device: Mutex<Arc<Device>>,
}

impl Gpu {
    /// The process's shared GPU, accepting a software adapter.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open() -> Result<Arc<Self>> {
        pollster::block_on(Self::shared(true))
    }

    /// The process's shared GPU, so that each shader is compiled once. A software adapter, which is
    /// slower than the CPU back end, needs `takes_software`. An error's text completes "running on
    /// the CPU, as …".
    pub async fn shared(takes_software: bool) -> Result<Arc<Self>> {
        static OPENED: async_lock::Mutex<Option<Arc<Gpu>>> = async_lock::Mutex::new(None);
        let mut opened = OPENED.lock().await;
        let admit = |info: &wgpu::AdapterInfo| {
            if !takes_software && adapter::is_software(info) {
                fail!("wgpu finds only {}, which is no GPU", info.name);
            }
            Ok(())
        };
        if let Some(gpu) = &*opened {
            return admit(&lock(&gpu.device).info).map(|()| gpu.clone());
        }
        let adapter = adapter::find().await?;
        admit(&adapter.get_info())?;
        Ok(opened.insert(Self::on(&adapter, Limits::HIGHEST).await?).clone())
    }

    /// Opens a separate device, which keeps within these limits as well as the adapter's.
    pub async fn with_limits(ceiling: Limits) -> Result<Arc<Self>> {
        Self::on(&adapter::find().await?, ceiling).await
    }

    async fn on(adapter: &wgpu::Adapter, ceiling: Limits) -> Result<Arc<Self>> {
        let device = Mutex::new(Arc::new(Device::open(adapter, ceiling).await?));
        Ok(Arc::new(Self { ceiling, device }))
    }

    /// The current device, reopened if it is known to be lost.
    async fn device(&self) -> Result<Arc<Device>> {
        let known = lock(&self.device).clone();
        if !known.is_lost() {
            return Ok(known);
        }
        // The adapter is lost with its device, so find one again.
        let new = Device::open(&adapter::find().await?, self.ceiling).await?;
        let mut device = lock(&self.device);
        // Another prefetch worker may have replaced the device already.
        if Arc::ptr_eq(&device, &known) {
            *device = Arc::new(new);
        }
        Ok(device.clone())
    }

    /// The device's compiler errors for a WGSL kernel.
    pub async fn mistakes(&self, script: &Script) -> Result<Vec<Diagnostic>> {
        let text = script.declared_wgsl(|_| "0.0".into()) + "fn pasteup_own() { pixel(0, 0); }";
        Ok(self.device().await?.mistakes(script, text).await)
    }

    /// Loses the device, as a driver's reset would.
    pub fn destroy_device(&self) {
        lock(&self.device).destroy();
    }

    /// Whether kernels can be timed.
    pub fn has_timestamps(&self) -> bool {
        lock(&self.device).has_timestamps()
    }

    /// The adapter's name. A browser may withhold it.
    pub fn name(&self) -> String {
        lock(&self.device).info.name.clone()
    }

    /// Whether the adapter is a software renderer.
    pub fn is_software(&self) -> bool {
        adapter::is_software(&lock(&self.device).info)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let device = lock(&self.device);
        let (info, megabytes) = (&device.info, device.limits.buffer_bytes >> 20);
        write!(
            f,
            "{} through {:?}, with buffers of up to {megabytes} MiB",
            info.name, info.backend
        )?;
        if adapter::is_software(info) {
            f.write_str("; it is software, so `auto` passes it over")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
