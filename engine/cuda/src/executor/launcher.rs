//! Holds launches back, so that their tables go to the GPU in one copy. That halves the calls
//! into the driver, whose lock the workers share with the trainer.

use super::arena::Arena;
use crate::driver::{Context, DeviceBlock, Event, Function, PinnedAllocator, PinnedBlock, Stream};
use pasteup_ir::error::Result;
use pasteup_ir::executor::POISON;
use pasteup_ir::tensor::{Block, Pool, Pooled};
use pasteup_kernels::Launch;
use std::sync::Arc;
use std::time::Duration;

/// No more is held back, so that the GPU works while the host goes on.
const MAX_DEFERRED: usize = 32;
/// The kernels need 16. This is a cache line.
const TABLE_ALIGNMENT: usize = 128;

enum Work {
    Launch { function: Function, grid: [u32; 2], table_at: usize, launch: Launch },
    Poison { address: u64, len: usize },
}

pub(super) struct Launcher {
    /// It is dropped before the stream, whose last wait lets the driver release its memory.
    arena: Arena<DeviceBlock>,
    stream: Stream,
    pub pinned_allocator: Arc<PinnedAllocator>,
    pinned: Pool<PinnedBlock>,
    deferred: Vec<Work>,
    tables: Vec<u8>,
    /// Events before and after each kernel of this batch, if kernels are timed.
    timings: Option<Vec<[Event; 2]>>,
}

impl Launcher {
    pub fn new(context: &Arc<Context>, time_kernels: bool) -> Result<Self> {
        Ok(Self {
            arena: Arena::default(),
            stream: Stream::new(context.clone())?,
            pinned_allocator: PinnedAllocator::new(context.clone()),
            pinned: Pool::default(),
            deferred: Vec::new(),
            tables: Vec::new(),
            timings: time_kernels.then(Vec::new),
        })
    }

    pub fn start_batch(&mut self) {
        self.arena.start_batch();
        self.pinned.start_batch();
        self.timings.iter_mut().for_each(Vec::clear);
    }

    /// A block that is freed in the stream's order. Call [`Self::flush`] before dropping it.
    pub fn allocate(&self, bytes: usize) -> Result<DeviceBlock> {
        DeviceBlock::allocate(&self.stream, bytes)
    }

    pub fn take_pinned(&self, bytes: usize) -> Result<Pooled<PinnedBlock>> {
        self.pinned.take(bytes, |bytes| self.pinned_allocator.allocate(bytes))
    }

    /// The stream, for work that follows all launches so far.
    pub fn stream(&mut self) -> Result<&mut Stream> {
        self.flush().map(|()| &mut self.stream)
    }

    /// Waits for what was queued, even if the rest can't be.
    pub fn wait(&mut self) -> Result<()> {
        self.flush().and(self.stream.wait())
    }

    pub fn poison(&mut self, block: &DeviceBlock) {
        self.deferred.push(Work::Poison { address: block.address(), len: block.capacity() });
    }

    /// `grid` is the blocks, and the threads of each.
    pub fn launch(
        &mut self,
        function: Function,
        grid: [u32; 2],
        table: &[u8],
        launch: Launch,
    ) -> Result<()> {
        self.deferred.push(Work::Launch { function, grid, table_at: self.tables.len(), launch });
        self.tables.extend_from_slice(table);
        self.tables.resize(self.tables.len().next_multiple_of(TABLE_ALIGNMENT), 0);
        if self.deferred.len() < MAX_DEFERRED { Ok(()) } else { self.flush() }
    }

    /// Queues the work that is held back. After an error, that work is dropped.
    pub fn flush(&mut self) -> Result<()> {
        let queued = if self.deferred.is_empty() { Ok(()) } else { self.queue_deferred() };
        self.deferred.clear();
        self.tables.clear();
        queued
    }

    fn queue_deferred(&mut self) -> Result<()> {
        let len = self.tables.len();
        let tables = self.arena.take(len, |bytes| self.allocate(bytes))?;
        if len > 0 {
            let mut staging = self.take_pinned(len)?;
            staging.bytes_mut()[..len].copy_from_slice(&self.tables);
            self.stream.upload(staging, &tables, len)?;
        }
        for work in &self.deferred {
            match *work {
                Work::Poison { address, len } => self.stream.fill(address, len, POISON)?,
                Work::Launch { function, grid, table_at, launch } => {
                    let start = self.timings.is_some().then(|| self.stream.mark()).transpose()?;
                    self.stream.launch(
                        function,
                        grid,
                        tables.address() + table_at as u64,
                        launch,
                    )?;
                    if let (Some(timings), Some(start)) = (&mut self.timings, start) {
                        timings.push([start, self.stream.mark()?]);
                    }
                }
            }
        }
        Ok(())
    }

    /// That of this batch, which has been waited for.
    pub fn kernel_time(&self) -> Result<Option<Duration>> {
        let sum =
            |timings: &Vec<[Event; 2]>| timings.iter().map(|[start, end]| end.since(start)).sum();
        self.timings.as_ref().map(sum).transpose()
    }
}
