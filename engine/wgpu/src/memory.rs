//! Buffers on the device, and the tensors in them.

use super::alignment::{ALIGNMENT, padded_len};
use super::device::{Device, buffer};
#[cfg(not(target_arch = "wasm32"))]
use super::lock;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::tensor::{Block, Location, Memory, Pool, Pooled, Tensor, out_of_memory};
use std::sync::{Arc, Mutex};
use wgpu::{Buffer, BufferUsages};

/// Lays lengths end to end. Gives their offsets and the total.
pub fn lay_out(lens: impl Iterator<Item = usize>) -> (Vec<usize>, usize) {
    pasteup_ir::executor::lay_out(lens.map(|len| (len, 1)))
}

#[derive(Default)]
pub struct DeviceBlock(Option<Buffer>);

impl Block for DeviceBlock {
    fn capacity(&self) -> usize {
        self.0.as_ref().map_or(0, |buffer| buffer.size() as usize)
    }
}

/// One prefetch worker's buffers. All work goes through one queue, whose order makes their reuse safe.
pub struct Allocator {
    pub device: Arc<Device>,
    pool: Pool<DeviceBlock>,
    poison: bool,
}

impl Allocator {
    pub fn new(device: Arc<Device>, poison: bool) -> Self {
        Self { device, pool: Pool::default(), poison }
    }

    pub fn start_batch(&self) {
        self.pool.start_batch();
    }

    /// Takes a buffer from the pool. `len` must be within the limit. Call it inside
    /// [`Device::guarded`].
    pub fn take(&self, len: usize) -> Result<Resident> {
        let Device { raw, queue, limits, blank, .. } = &*self.device;
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let block = self.pool.take(len, |roomy| {
            let bytes = roomy.next_multiple_of(ALIGNMENT).min(limits.buffer_bytes);
            Ok(DeviceBlock(Some(buffer(raw, bytes, usage))))
        })?;
        let buffer = block.0.as_ref().unwrap_or(blank).clone();
        if self.poison {
            queue.write_buffer(&buffer, 0, &vec![pasteup_ir::executor::POISON; block.capacity()]);
        }
        let (device, on_host) = (self.device.clone(), Mutex::default());
        Ok(Resident { buffer, len, device, on_host, _lease: block })
    }

    /// Drops all pooled buffers, as one whose allocation failed can't be told from the others.
    pub fn clear(&mut self) {
        self.pool = Pool::default();
    }

    /// Where a tensor is, if that is on this device.
    pub fn find<'a>(&self, tensor: &'a Tensor) -> Option<Span<'a>> {
        let (home, offset) = resident(tensor)?;
        let span = Span { buffer: &home.buffer, offset, len: padded_len(tensor.info()) };
        Arc::ptr_eq(&home.device, &self.device).then_some(span)
    }
}

/// A buffer in use.
#[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a browser never reads one back"))]
pub struct Resident {
    pub buffer: Buffer,
    len: usize,
    device: Arc<Device>,
    /// A host copy of the whole buffer, made by the first read, so that its other samples cost no
    /// round trip.
    on_host: Mutex<Option<Vec<i64>>>,
    _lease: Pooled<DeviceBlock>,
}

impl Memory for Resident {
    fn location(&self) -> Location<'_> {
        Location::Wgpu(self)
    }

    /// A browser can't wait here, so the executor brings all outputs to the host.
    #[cfg(target_arch = "wasm32")]
    fn read(&self, _: usize, into: &mut [u8]) -> Result<()> {
        into.is_empty().then_some(()).ok_or_else(pasteup_ir::executor::missing_input)
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        let mut on_host = lock(&self.on_host);
        let whole = Span { buffer: &self.buffer, offset: 0, len: self.len };
        let copy = match &mut *on_host {
            Some(copy) => copy,
            none => none.insert(pollster::block_on(self.device.read(&[whole]))?),
        };
        copy.read(offset, into)
    }
}

fn resident(tensor: &Tensor) -> Option<(&Resident, usize)> {
    let (memory, offset) = tensor.wgpu_place()?;
    Some((memory.downcast_ref()?, offset))
}

/// Whether a tensor is on a device that has been lost.
pub fn is_lost(tensor: &Tensor) -> bool {
    resident(tensor).is_some_and(|(home, _)| home.device.is_lost())
}

/// Aligned bytes of a buffer.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub buffer: &'a Buffer,
    pub offset: usize,
    pub len: usize,
}

/// Copies spans contiguously into `target`. Adjacent spans are merged into one copy.
pub fn gather(encoder: &mut wgpu::CommandEncoder, spans: &[Span<'_>], target: &Buffer) {
    let mut end = 0;
    for run in spans.chunk_by(|a, b| a.buffer == b.buffer && a.offset + a.len == b.offset) {
        let len = run.iter().map(|span| span.len as u64).sum::<u64>();
        encoder.copy_buffer_to_buffer(run[0].buffer, run[0].offset as u64, target, end, len);
        end += len;
    }
}

impl Device {
    /// Downloads the spans, concatenated, once all earlier work is done. They must fit in one
    /// buffer.
    pub async fn read(&self, spans: &[Span<'_>]) -> Result<Vec<i64>> {
        let len: usize = spans.iter().map(|span| span.len).sum();
        let copy = |encoder: &mut _| {
            let staging = buffer(&self.raw, len, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
            gather(encoder, spans, &staging);
            staging
        };
        let staging = self.submit_and_map(copy).await?;
        let take = || {
            let mut words = bytemuck::try_zeroed_vec(len / size_of::<i64>())
                .map_err(|()| out_of_memory(len))?;
            let mapped = staging
                .get_mapped_range(..)
                .map_err(|cause| Error::failed(format!("cannot read from the GPU: {cause}")))?;
            bytemuck::cast_slice_mut(&mut words).copy_from_slice(&mapped);
            Ok(words)
        };
        self.guarded(take).await
    }
}
