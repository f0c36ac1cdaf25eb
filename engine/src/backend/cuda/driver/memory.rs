//! Memory on the GPU, and pinned memory on the host.

use super::{Context, Event};
use crate::error::{Result, fail};
use crate::parallel::lock;
use crate::tensor::{Block, Location, Memory, Pooled};
use cudarc::driver::result;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct DeviceBlock {
    /// `None` for the empty block.
    context: Option<Arc<Context>>,
    address: u64,
    len: usize,
    /// The end of other libraries' work that may use the block.
    foreign_work: Mutex<Option<Event>>,
}

impl DeviceBlock {
    pub fn allocate(context: &Arc<Context>, len: usize) -> Result<Self> {
        context.enter()?;
        // Kernels read whole words.
        let len = len.next_multiple_of(16);
        // SAFETY: the host never reads the memory but through the driver.
        let address = unsafe { result::malloc_sync(len) }?;
        Ok(Self { context: Some(context.clone()), address, len, foreign_work: Mutex::default() })
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// What must be over before the block is written again.
    pub fn take_foreign_work(&self) -> Option<Event> {
        lock(&self.foreign_work).take()
    }
}

impl Block for DeviceBlock {
    fn capacity(&self) -> usize {
        self.len
    }
}

impl Drop for DeviceBlock {
    fn drop(&mut self) {
        if self.context.as_ref().is_some_and(|context| context.enter().is_ok()) {
            // SAFETY: the address is this block's alone, and the driver waits for work that uses it.
            let _ = unsafe { result::free_sync(self.address) };
        }
    }
}

impl Memory for Pooled<DeviceBlock> {
    fn location(&self) -> Location<'_> {
        Location::Cuda(self.address)
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        let Some(context) = self.context.as_ref().filter(|_| offset + into.len() <= self.len)
        else {
            fail!("a tensor is larger than its memory");
        };
        context.enter()?;
        // SAFETY: the range lies in the block, and the copy is over when the call returns.
        Ok(unsafe { result::memcpy_dtoh_sync(into, self.address + offset as u64) }?)
    }

    fn outlast_queued_work(&self) {
        // After a failure the GPU is lost to all, and the next batch says so.
        if let Some(Ok(event)) = self.context.as_deref().map(Event::after_all_streams) {
            *lock(&self.foreign_work) = Some(event);
        }
    }
}

/// Host memory that the GPU can copy from while the host goes on.
pub struct PinnedBlock {
    context: Option<Arc<Context>>,
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: the block owns its bytes, as a `Box` would.
unsafe impl Send for PinnedBlock {}

impl Default for PinnedBlock {
    fn default() -> Self {
        Self { context: None, start: NonNull::dangling(), len: 0 }
    }
}

impl PinnedBlock {
    pub fn allocate(context: &Arc<Context>, len: usize) -> Result<Self> {
        context.enter()?;
        // SAFETY: the memory is initialised below, before any reference to it exists.
        let Some(start) = NonNull::new(unsafe { result::malloc_host(len, 0) }?.cast::<u8>()) else {
            fail!("CUDA gave no pinned memory");
        };
        // SAFETY: `len` bytes were just allocated there.
        unsafe { start.write_bytes(0, len) };
        Ok(Self { context: Some(context.clone()), start, len })
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are initialised and this block's. While a copy reads them, the stream
        // owns the block.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl Block for PinnedBlock {
    fn capacity(&self) -> usize {
        self.len
    }
}

impl Drop for PinnedBlock {
    fn drop(&mut self) {
        if self.context.as_ref().is_some_and(|context| context.enter().is_ok()) {
            // SAFETY: the memory came from `malloc_host`, and is this block's alone.
            let _ = unsafe { result::free_host(self.start.as_ptr().cast()) };
        }
    }
}
