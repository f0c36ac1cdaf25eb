//! A queue of work on the GPU.

use super::{Context, DeviceBlock, Function, Part, PinnedBlock, driver_has};
use crate::error::{Result, fail};
use crate::tensor::{Block, Pooled, Tensor};
use cudarc::driver::{result, sys};
use pasteup_kernels::Launch;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub struct Event(sys::CUevent);

// SAFETY: an event may be used from any thread.
unsafe impl Send for Event {}

impl Event {
    fn untimed() -> Result<Self> {
        Ok(Self(result::event::create(sys::CUevent_flags::CU_EVENT_DISABLE_TIMING)?))
    }

    /// An event that happens when the work queued so far is done, on every stream of the process.
    pub fn after_all_streams(context: &Context) -> Result<Self> {
        context.enter()?;
        let event = Self::untimed()?;
        if driver_has("cuCtxRecordEvent") {
            // SAFETY: the context and the event are alive.
            unsafe { sys::cuCtxRecordEvent(context.inner.cu_ctx(), event.0) }.result()?;
        } else {
            // Before CUDA 12.5 there is only waiting. An event that was never recorded has happened.
            result::ctx::synchronize()?;
        }
        Ok(event)
    }

    /// The time from `start` to this event. Both have happened.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> sys::CUresult;
        let mut milliseconds = 0.0;
        // SAFETY: the type is that of cuda.h, and both events are alive. cudarc binds only a later
        // form of this call, which drivers before CUDA 12.8 lack.
        unsafe {
            let Ok(elapsed) = sys::culib().get::<Elapsed>("cuEventElapsedTime") else {
                fail!("this driver cannot time kernels");
            };
            elapsed(&mut milliseconds, start.0, self.0).result()?;
        }
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours; the driver frees it once it has happened.
        let _ = unsafe { result::event::destroy(self.0) };
    }
}

/// Its methods need the context to be the calling thread's.
pub struct Stream {
    context: Arc<Context>,
    raw: sys::CUstream,
    /// Waiting on this sleeps, where waiting on the stream would spin.
    done: Event,
    /// What copies in the queue still read.
    staged: Vec<Pooled<PinnedBlock>>,
    slabs: Vec<Arc<dyn Send + Sync>>,
}

// SAFETY: a stream may be used from any thread that has entered its context.
unsafe impl Send for Stream {}

impl Stream {
    pub fn new(context: Arc<Context>) -> Result<Self> {
        context.enter()?;
        let done = Event(result::event::create(sys::CUevent_flags::CU_EVENT_BLOCKING_SYNC)?);
        let raw = result::stream::create(result::stream::StreamKind::NonBlocking)?;
        Ok(Self { context, raw, done, staged: Vec::new(), slabs: Vec::new() })
    }

    pub fn raw(&self) -> *mut c_void {
        self.raw.cast()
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
        let queued = unsafe { result::memcpy_htod_async(to.address(), bytes, self.raw) };
        self.staged.push(from);
        Ok(queued?)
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
            sys::cuMemcpyHtoDAsync_v2(
                to.address() + offset as u64,
                start.as_ptr().cast(),
                range.len(),
                self.raw,
            )
        };
        Ok(queued.result()?)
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
        // SAFETY: both sides hold `len` bytes, and neither is the host's.
        Ok(unsafe { result::memcpy_dtod_async(to.address() + offset as u64, from, len, self.raw) }?)
    }

    /// Holds later work back until the event has happened.
    pub fn follow(&self, event: &Event) -> Result<()> {
        // SAFETY: the event and the stream are alive, and the driver takes what it needs of the event.
        Ok(unsafe { sys::cuStreamWaitEvent(self.raw, event.0, 0) }.result()?)
    }

    pub fn fill(&self, block: &DeviceBlock, byte: u8) -> Result<()> {
        // SAFETY: it writes exactly the block.
        Ok(unsafe { result::memset_d8_async(block.address(), byte, block.capacity(), self.raw) }?)
    }

    /// Queues one of pasteup's kernels. A wrong table can fault the GPU, but can't reach the host.
    pub fn launch(
        &self,
        function: Function,
        [blocks, threads]: [u32; 2],
        table: &DeviceBlock,
        mut launch: Launch,
    ) -> Result<()> {
        let mut table = table.address();
        let mut params = [(&raw mut table).cast::<c_void>(), (&raw mut launch).cast()];
        // SAFETY: every kernel takes these two parameters, which the driver copies before it returns.
        Ok(unsafe {
            result::launch_kernel(
                function.0,
                (blocks, 1, 1),
                (threads, 1, 1),
                0,
                self.raw,
                &mut params,
            )
        }?)
    }

    /// An event that happens when the work queued so far is done.
    pub fn mark(&self) -> Result<Event> {
        let event = Event(result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT)?);
        // SAFETY: the event and the stream are alive.
        unsafe { result::event::record(event.0, self.raw) }?;
        Ok(event)
    }

    /// Sleeps until all queued work is done.
    pub fn wait(&mut self) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        unsafe {
            result::event::record(self.done.0, self.raw)?;
            result::event::synchronize(self.done.0)?;
        }
        self.staged.clear();
        self.slabs.clear();
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            let _ = self.wait();
            // SAFETY: the stream is ours, and is not used again.
            let _ = unsafe { result::stream::destroy(self.raw) };
        }
    }
}
