//! A queue of work on the GPU.

use super::api::{Api, Handle};
use super::{Context, DeviceBlock, Event, Fence, Function, Part, PinnedBlock};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::tensor::{Block, Pooled, Tensor};
use pasteup_kernels::Launch;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

/// The driver's stream. It lives as long as any block that is to be freed in its order.
pub(super) struct Queue {
    pub context: Arc<Context>,
    pub raw: Handle,
}

impl Queue {
    pub fn follow(&self, fence: &Fence) -> Result<()> {
        fence.0.iter().try_for_each(|event| {
            // SAFETY: the event and the stream are alive, and the driver takes what it needs of the event.
            unsafe { (self.context.api.cuStreamWaitEvent)(self.raw, event.raw, 0) }.result()
        })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: the stream is ours, and is not used again.
            unsafe {
                // The driver releases freed memory at a synchronisation.
                let _ = (self.context.api.cuStreamSynchronize)(self.raw);
                let _ = (self.context.api.cuStreamDestroy_v2)(self.raw);
            }
        }
    }
}

/// Its methods need the context to be the calling thread's.
pub struct Stream {
    api: &'static Api,
    pub(super) queue: Arc<Queue>,
    done: Event,
    /// What copies in the queue still read.
    staged: Vec<Pooled<PinnedBlock>>,
    slabs: Vec<Arc<dyn Send + Sync>>,
}

impl Stream {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        let (api, queue) = (context.api, Arc::new(Queue { raw: context.new_stream()?, context }));
        let done = Event::new(api, Event::BLOCKING_SYNC)?;
        Ok(Self { api, queue, done, staged: Vec::new(), slabs: Vec::new() })
    }

    pub fn raw(&self) -> *mut c_void {
        self.queue.raw.0
    }

    /// Queues a copy of the first `len` bytes.
    pub fn upload(
        &mut self,
        mut from: Pooled<PinnedBlock>,
        to: &DeviceBlock,
        len: usize,
    ) -> Result<()> {
        let Some(bytes) = from.bytes_mut().get(..len).filter(|_| len <= to.capacity()) else {
            fail!("a copy is larger than its memory");
        };
        // SAFETY: both blocks hold `len` bytes, and `from` is kept untouched until `wait`.
        let queued = unsafe {
            (self.api.cuMemcpyHtoDAsync_v2)(to.address(), bytes.as_ptr(), len, self.queue.raw)
        };
        self.staged.push(from);
        queued.result()
    }

    /// Queues a copy of a range of the part's slab to `offset` in a block.
    pub fn upload_slab(
        &mut self,
        part: &Part,
        range: Range<usize>,
        to: &DeviceBlock,
        offset: usize,
    ) -> Result<()> {
        let Some((start, slab)) =
            part.in_slab(&range).filter(|_| offset + range.len() <= to.capacity())
        else {
            fail!("a copy is larger than its memory");
        };
        self.slabs.push(slab);
        // SAFETY: both sides hold the range, and the slab is kept from its pool until `wait`.
        let queued = unsafe {
            (self.api.cuMemcpyHtoDAsync_v2)(
                to.address() + offset as u64,
                start.as_ptr(),
                range.len(),
                self.queue.raw,
            )
        };
        queued.result()
    }

    /// Copies the first `len` bytes of a block after all queued work, and waits for that. A copy to ordinary
    /// memory would spin in the driver instead.
    pub fn download(
        &mut self,
        from: &DeviceBlock,
        mut to: Pooled<PinnedBlock>,
        len: usize,
    ) -> Result<Vec<u8>> {
        let Some(bytes) = to.bytes_mut().get_mut(..len).filter(|_| len <= from.capacity()) else {
            fail!("a copy is larger than its memory");
        };
        // SAFETY: both blocks hold `len` bytes, and `to` is kept untouched until a wait succeeds.
        let queued = unsafe {
            (self.api.cuMemcpyDtoHAsync_v2)(bytes.as_mut_ptr(), from.address(), len, self.queue.raw)
        };
        match queued.result().and_then(|()| self.wait()) {
            Ok(()) => Ok(to.bytes_mut()[..len].to_vec()),
            Err(error) => {
                self.staged.push(to);
                Err(error)
            }
        }
    }

    /// Queues a copy of a tensor on this GPU, which the caller keeps until `wait`, to `offset` in a block.
    pub fn copy(&self, from: &Tensor, to: &DeviceBlock, offset: usize) -> Result<()> {
        let len = from.info().byte_len();
        let Some(from) = from.cuda_address().filter(|_| offset + len <= to.capacity()) else {
            fail!("a copy is larger than its memory");
        };
        if len == 0 {
            return Ok(());
        }
        let to = to.address() + offset as u64;
        // SAFETY: both sides hold `len` bytes, and neither is the host's.
        unsafe { (self.api.cuMemcpyDtoDAsync_v2)(to, from, len, self.queue.raw) }.result()
    }

    /// Holds later work back until the work before the fence is done.
    pub fn follow(&self, fence: &Fence) -> Result<()> {
        self.queue.follow(fence)
    }

    pub fn fill(&self, address: u64, len: usize, byte: u8) -> Result<()> {
        // SAFETY: as with a launch, a wrong address can fault the GPU, but can't reach the host.
        unsafe { (self.api.cuMemsetD8Async)(address, byte, len, self.queue.raw) }.result()
    }

    /// Queues one of pasteup's kernels. A wrong table can fault the GPU, but can't reach the host.
    pub fn launch(
        &self,
        function: Function,
        [blocks, threads]: [u32; 2],
        mut table: u64,
        mut launch: Launch,
    ) -> Result<()> {
        let mut params = [(&raw mut table).cast::<c_void>(), (&raw mut launch).cast()];
        let (stream, params, extra) = (self.queue.raw, params.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: every kernel takes these two parameters, which the driver copies before it returns.
        let queued = unsafe {
            (self.api.cuLaunchKernel)(
                function.0, blocks, 1, 1, threads, 1, 1, 0, stream, params, extra,
            )
        };
        queued.result()
    }

    /// An event that happens when the work queued so far is done.
    pub fn mark(&self) -> Result<Event> {
        let event = Event::new(self.api, Event::TIMED)?;
        // SAFETY: the event and the stream are alive.
        unsafe { (self.api.cuEventRecord)(event.raw, self.queue.raw) }.result()?;
        Ok(event)
    }

    /// Sleeps until all queued work is done.
    pub fn wait(&mut self) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        unsafe {
            (self.api.cuEventRecord)(self.done.raw, self.queue.raw).result()?;
            (self.api.cuEventSynchronize)(self.done.raw).result()?;
        }
        self.staged.clear();
        self.slabs.clear();
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.queue.context.enter().is_ok() {
            let _ = self.wait();
        }
    }
}
