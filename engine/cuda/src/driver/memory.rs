//! Memory on the GPU, and pinned memory on the host.
//!
//! The driver's plain calls for freeing either kind block all launches in the process until the GPU
//! is idle, so a run avoids them.

use super::stream::Queue;
use super::{Context, Fence, Stream, output};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::parallel::lock;
use pasteup_ir::tensor::{Block, Location, Memory};
use std::any::Any;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct DeviceBlock {
    /// The only stream of pasteup's that writes the block. `None` for the empty block.
    queue: Option<Arc<Queue>>,
    address: u64,
    len: usize,
    /// The end of other libraries' work that may use the block.
    foreign_work: Mutex<Option<Fence>>,
    /// The block that owns the memory, if this is only a part of it.
    whole: Option<Arc<Self>>,
}

impl DeviceBlock {
    pub fn allocate(stream: &Stream, len: usize) -> Result<Self> {
        let (queue, context) = (stream.queue.clone(), &stream.queue.context);
        context.enter()?;
        // Kernels read whole words.
        let len = len.next_multiple_of(16);
        // SAFETY: the host never reads the memory but through the driver.
        let address = output(0, |address| unsafe { (context.api.cuMemAlloc_v2)(address, len) })?;
        Ok(Self { queue: Some(queue), address, len, foreign_work: Mutex::default(), whole: None })
    }

    /// As much of the range as the block has.
    pub fn part(self: &Arc<Self>, range: Range<usize>) -> Self {
        let [start, end] = [range.start, range.end].map(|at| at.min(self.len));
        Self {
            queue: self.queue.clone(),
            address: self.address + start as u64,
            len: end.saturating_sub(start),
            foreign_work: Mutex::default(),
            whole: Some(self.clone()),
        }
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    /// Holds the block's stream back until other libraries are done with the block.
    pub fn reclaim(&self) -> Result<()> {
        match (&self.queue, lock(&self.foreign_work).take()) {
            (Some(queue), Some(fence)) => queue.follow(&fence),
            _ => Ok(()),
        }
    }
}

impl Block for DeviceBlock {
    fn capacity(&self) -> usize {
        self.len
    }
}

impl Drop for DeviceBlock {
    fn drop(&mut self) {
        let owner = self.queue.as_ref().filter(|_| self.whole.is_none());
        let Some(queue) = owner.filter(|queue| queue.context.enter().is_ok()) else {
            return;
        };
        let api = queue.context.api;
        // SAFETY: the address is this block's alone, and either call waits for work that uses it.
        unsafe {
            let in_order = || (api.cuMemFreeAsync)(self.address, queue.raw).result();
            // Some cards can't free in a stream's order.
            if self.reclaim().and_then(|()| in_order()).is_err() {
                let _ = (api.cuMemFree_v2)(self.address);
            }
        }
    }
}

impl Memory for DeviceBlock {
    fn location(&self) -> Location<'_> {
        Location::Cuda(self.address)
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        let Some(queue) = self.queue.as_ref().filter(|_| offset + into.len() <= self.len) else {
            fail!("a tensor is larger than its memory");
        };
        queue.context.enter()?;
        let Context { api, downloads, .. } = *queue.context;
        let from = self.address + offset as u64;
        // SAFETY: the range lies in the block, and the copy is over when the second call returns.
        unsafe {
            (api.cuMemcpyDtoHAsync_v2)(into.as_mut_ptr(), from, into.len(), downloads).result()?;
            (api.cuStreamSynchronize)(downloads).result()
        }
    }

    fn delay_reuse_until(&self, fence: &dyn Any) {
        *lock(&self.foreign_work) = fence.downcast_ref().cloned();
    }
}

/// Spare pinned memory up to this size is always kept.
const MIN_SPARE_BYTES: usize = 16 << 20;

/// Initialised pinned memory.
struct Pinned(NonNull<[u8]>);

// SAFETY: it owns its bytes, as a `Box` would.
unsafe impl Send for Pinned {}

#[derive(Default)]
struct PinnedState {
    spare: Vec<Pinned>,
    bytes_in_use: usize,
}

/// One prefetch worker's pinned memory. Dropped blocks are kept as spares, and are freed all at once when they
/// outweigh those in use.
pub struct PinnedAllocator {
    context: Arc<Context>,
    state: Mutex<PinnedState>,
}

impl PinnedAllocator {
    pub fn new(context: Arc<Context>) -> Arc<Self> {
        Arc::new(Self { context, state: Mutex::default() })
    }

    pub fn allocate(self: &Arc<Self>, len: usize) -> Result<PinnedBlock> {
        let fits = |spare: &mut Pinned| (len..=len + len / 2).contains(&spare.0.len());
        let spare = lock(&self.state).spare.extract_if(.., fits).next();
        let memory = spare.map_or_else(|| self.pin(len), Ok)?;
        lock(&self.state).bytes_in_use += memory.0.len();
        Ok(PinnedBlock(Some((memory, self.clone()))))
    }

    fn pin(&self, len: usize) -> Result<Pinned> {
        self.context.enter()?;
        // SAFETY: the memory is initialised below, before any reference to it exists.
        let allocate = |start| unsafe { (self.context.api.cuMemHostAlloc)(start, len, 0) };
        let Some(start) = NonNull::new(output(std::ptr::null_mut(), allocate)?) else {
            fail!("CUDA gave no pinned memory");
        };
        // SAFETY: `len` bytes were just allocated there.
        unsafe { start.write_bytes(0, len) };
        Ok(Pinned(NonNull::slice_from_raw_parts(start, len)))
    }

    fn take_back(&self, memory: Pinned) {
        let mut state = lock(&self.state);
        state.bytes_in_use -= memory.0.len();
        state.spare.push(memory);
        let spare_bytes: usize = state.spare.iter().map(|spare| spare.0.len()).sum();
        if spare_bytes > state.bytes_in_use.max(MIN_SPARE_BYTES) {
            self.free(&mut state.spare);
        }
    }

    fn free(&self, spare: &mut Vec<Pinned>) {
        if self.context.enter().is_ok() {
            for memory in spare.drain(..) {
                // SAFETY: the memory came from `cuMemHostAlloc`, and no block has it.
                let _ = unsafe { (self.context.api.cuMemFreeHost)(memory.0.as_ptr().cast()) };
            }
        }
    }
}

impl Drop for PinnedAllocator {
    fn drop(&mut self) {
        self.free(&mut lock(&self.state).spare);
    }
}

/// Host memory that the GPU can copy from while the host goes on. `None` is the empty block.
#[derive(Default)]
pub struct PinnedBlock(Option<(Pinned, Arc<PinnedAllocator>)>);

impl PinnedBlock {
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are initialised and this block's. While a copy reads them, the stream
        // owns the block.
        self.0.as_mut().map_or(&mut [], |(memory, _)| unsafe { memory.0.as_mut() })
    }
}

impl Block for PinnedBlock {
    fn capacity(&self) -> usize {
        self.0.as_ref().map_or(0, |(memory, _)| memory.0.len())
    }
}

impl Drop for PinnedBlock {
    fn drop(&mut self) {
        if let Some((memory, allocator)) = self.0.take() {
            allocator.take_back(memory);
        }
    }
}
