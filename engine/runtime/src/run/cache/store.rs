//! One Cache node's samples, and its budget.

#[cfg(not(target_arch = "wasm32"))]
use super::disk::DiskStore;
use crate::run::Gpu;
use pasteup_compiler::check::Checked;
use pasteup_ir::error::Result;
use pasteup_ir::parallel::lock;
use pasteup_ir::primitive::Device;
use pasteup_ir::tensor::{Tensor, TensorInfo};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Without `max_gb`, the caches take this part of what is free.
const DEFAULT_SHARE: u64 = 4;
/// What counts as free where nothing tells: on wgpu, and in a browser.
const ASSUMED_FREE_BYTES: u64 = 2_000_000_000;

/// What a Cache node holds. An image and each of its masks count apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CacheUsage {
    /// The node's id.
    pub node: String,
    /// What it holds; on disk, from all ranks and runs.
    pub bytes: u64,
    /// Its budget.
    pub max_bytes: u64,
    /// How often this pipeline has found an image there.
    pub hits: u64,
    /// How often it has computed one instead.
    pub misses: u64,
}

impl std::fmt::Display for CacheUsage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [held, most] = [self.bytes, self.max_bytes].map(brief_size);
        let (node, hits, asked) = (&self.node, self.hits, self.hits + self.misses);
        write!(f, "{node:?} holds {held} of at most {most}, and had {hits} of {asked} images")
    }
}

/// Formats a size, such as `12 MB` or `3.4 GB`.
pub fn brief_size(bytes: u64) -> String {
    match bytes as f64 / 1e6 {
        megabytes if megabytes < 9.95 => format!("{megabytes:.1} MB"),
        megabytes if megabytes < 999.5 => format!("{megabytes:.0} MB"),
        megabytes => format!("{:.1} GB", megabytes / 1e3),
    }
}

enum Place {
    /// Tensors on the host or the GPU, and their bytes.
    Held(Device, Mutex<(HashMap<u128, Tensor>, u64)>),
    #[cfg(not(target_arch = "wasm32"))]
    Disk(DiskStore),
}

pub struct Store {
    pub node: String,
    place: Place,
    max_bytes: u64,
    hits: AtomicU64,
    misses: AtomicU64,
}

impl Store {
    /// The store of a node, one of `caches` in each of `ranks` processes. A browser has no disk,
    /// and the CPU no GPU, so those keep samples in memory.
    pub fn open(
        checked: &Checked,
        node: usize,
        gpu: Option<&Gpu>,
        [caches, ranks]: [usize; 2],
    ) -> Result<Self> {
        let args = &checked.nodes[node].args;
        let held = |device| Place::Held(device, Mutex::default());
        let (place, free) = match (args.constant_choice("store"), gpu) {
            #[cfg(not(target_arch = "wasm32"))]
            (Some("Disk"), _) => {
                let disk = DiskStore::open(checked, node)?;
                let free = disk.free_without_itself();
                (Place::Disk(disk), free)
            }
            (Some("Gpu"), Some(gpu)) => {
                (held(Device::Gpu), gpu.free_bytes().unwrap_or(ASSUMED_FREE_BYTES))
            }
            _ => (held(Device::Cpu), free_host_bytes() / ranks as u64),
        };
        let stated = args.constant("max_gb").and_then(<[_]>::first).map(|gb| (gb * 1e9) as u64);
        let max_bytes = stated.unwrap_or(free / DEFAULT_SHARE / caches as u64);
        let (node, hits, misses) = (checked.nodes[node].id.clone(), 0.into(), 0.into());
        Ok(Self { node, place, max_bytes, hits, misses })
    }

    /// Where a missing sample is to be delivered.
    pub fn device(&self) -> Device {
        match self.place {
            Place::Held(device, _) => device,
            #[cfg(not(target_arch = "wasm32"))]
            Place::Disk(_) => Device::Cpu,
        }
    }

    fn bytes(&self) -> u64 {
        match &self.place {
            Place::Held(_, held) => lock(held).1,
            #[cfg(not(target_arch = "wasm32"))]
            Place::Disk(disk) => disk.bytes(),
        }
    }

    pub fn has_room_for(&self, bytes: u64) -> bool {
        #[cfg(not(target_arch = "wasm32"))]
        if matches!(&self.place, Place::Disk(disk) if !disk.is_writable()) {
            return false;
        }
        self.bytes().saturating_add(bytes) <= self.max_bytes
    }

    pub fn get(&self, key: u128, info: &TensorInfo) -> Option<Tensor> {
        let found = match &self.place {
            Place::Held(_, held) => {
                let (tensors, bytes) = &mut *lock(held);
                if tensors.get(&key).is_some_and(pasteup_wgpu::is_lost) {
                    tensors.remove(&key);
                    *bytes -= info.byte_len() as u64;
                }
                tensors.get(&key).cloned()
            }
            #[cfg(not(target_arch = "wasm32"))]
            Place::Disk(disk) => disk.get(key, info),
        };
        if found.is_some() { &self.hits } else { &self.misses }.fetch_add(1, Relaxed);
        found
    }

    /// Keeps a sample, if it still fits.
    pub fn put(&self, key: u128, tensor: &Tensor) -> Result<()> {
        match &self.place {
            Place::Held(device, held) => {
                // On the host, the tensor would keep its batch's whole block alive.
                let own =
                    if *device == Device::Cpu { tensor.copy_on_host()? } else { tensor.clone() };
                let ((tensors, bytes), len) = (&mut *lock(held), tensor.info().byte_len() as u64);
                if !tensors.contains_key(&key) && *bytes + len <= self.max_bytes {
                    tensors.insert(key, own);
                    *bytes += len;
                }
            }
            #[cfg(not(target_arch = "wasm32"))]
            Place::Disk(disk) => disk.put(key, &tensor.bytes()?, self.max_bytes),
        }
        Ok(())
    }

    pub fn usage(&self) -> CacheUsage {
        let (hits, misses) = (self.hits.load(Relaxed), self.misses.load(Relaxed));
        CacheUsage {
            node: self.node.clone(),
            bytes: self.bytes(),
            max_bytes: self.max_bytes,
            hits,
            misses,
        }
    }
}

/// The memory that this process may still take, also inside a container.
fn free_host_bytes() -> u64 {
    #[cfg(not(target_arch = "wasm32"))]
    {
        let Ok(mut system) = sysinfo::System::new() else { return ASSUMED_FREE_BYTES };
        system.refresh_memory();
        let own = sysinfo::get_current_pid().ok();
        system.refresh_processes(sysinfo::ProcessesToUpdate::Some(own.as_slice()), false);
        let limits = own.and_then(|own| system.process(own)?.cgroup_limits());
        // A cgroup's own figure for free memory counts the page cache as used.
        let allowed =
            limits.map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
        system.available_memory().min(allowed)
    }
    #[cfg(target_arch = "wasm32")]
    ASSUMED_FREE_BYTES
}
