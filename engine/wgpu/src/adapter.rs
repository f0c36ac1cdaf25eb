//! Choosing an adapter, and its limits.

use crate::alignment::ALIGNMENT;
use pasteup_ir::error::{Result, fail};
#[cfg(not(target_arch = "wasm32"))]
use wgpu::Backends;
use wgpu::{Adapter, AdapterInfo, DeviceType};

/// Work is split, or left to the CPU, to keep within these.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The size of a buffer, all of which is bound at once.
    pub buffer_bytes: usize,
    /// Workgroups along each of a dispatch's two axes.
    pub workgroups: u32,
    /// The total loop iterations of one thread.
    pub thread_steps: usize,
}

impl Limits {
    /// The highest limits on any adapter. Shaders use an address's top bit as a flag, and a thread
    /// that ran much longer would trigger the system's GPU watchdog.
    pub const HIGHEST: Self =
        Self { buffer_bytes: (1 << 31) - 256, workgroups: 65_535, thread_steps: 1 << 20 };

    /// lavapipe silently exits a loop after 65,535 iterations.
    const SOFTWARE_STEPS: usize = 60_000;

    pub(super) fn within(self, adapter: &Adapter) -> Self {
        let (own, widest) = (adapter.limits(), Self::HIGHEST);
        let bytes = own.max_buffer_size.min(own.max_storage_buffer_binding_size);
        let bytes = bytes.min(self.buffer_bytes.min(widest.buffer_bytes) as u64) as usize;
        let workgroups = own.max_compute_workgroups_per_dimension.min(widest.workgroups);
        let is_software = is_software(&adapter.get_info());
        let steps = if is_software { Self::SOFTWARE_STEPS } else { widest.thread_steps };
        Self {
            buffer_bytes: bytes - bytes % ALIGNMENT,
            workgroups: self.workgroups.min(workgroups),
            thread_steps: self.thread_steps.min(steps),
        }
    }
}

pub fn is_software(info: &AdapterInfo) -> bool {
    info.device_type == DeviceType::Cpu
}

/// The most powerful adapter that the browser offers.
#[cfg(target_arch = "wasm32")]
pub async fn find() -> Result<Adapter> {
    // Creating an instance needs WebGPU support, so check that first.
    if !wgpu::util::is_browser_webgpu_supported().await {
        fail!("this browser offers no WebGPU");
    }
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let request = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    instance
        .request_adapter(&request)
        .await
        .or_else(|cause| fail!("WebGPU has no adapter: {cause}"))
}

/// The most powerful adapter, of those that `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` leave.
#[cfg(not(target_arch = "wasm32"))]
pub async fn find() -> Result<Adapter> {
    let backends = Backends::PRIMARY & Backends::from_env().unwrap_or(Backends::PRIMARY);
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    let mut adapters = instance.enumerate_adapters(backends).await;
    adapters.retain(|adapter| {
        adapter.limits().max_compute_invocations_per_workgroup >= pasteup_shaders::THREADS
    });
    let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default();
    adapters
        .retain(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted.to_lowercase()));
    let rank = |adapter: &Adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    };
    match adapters.into_iter().min_by_key(rank) {
        Some(adapter) => Ok(adapter),
        None if names.is_empty() => fail!(
            "wgpu finds no adapter; install your GPU's driver, on Linux with Vulkan and its loader (libvulkan1)"
        ),
        None => fail!("WGPU_ADAPTER_NAME is {wanted:?}, but wgpu finds only {}", names.join(", ")),
    }
}
