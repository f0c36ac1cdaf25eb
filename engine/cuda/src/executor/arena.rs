//! The memory of what lives only within a batch. It is cut from a few large blocks, so an executor holds
//! about as much as it needs at one time, whatever the sizes that it asks for.

use crate::driver::DeviceBlock;
use pasteup_ir::error::Result;
use pasteup_ir::parallel::lock;
use pasteup_ir::tensor::{Block, Location, Memory};
use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex};

/// That of CUDA's own allocations.
const ALIGNMENT: usize = 256;
/// The driver's page.
const MIN_BLOCK_BYTES: usize = 2 << 20;
/// After this many batches that left half of it unused, the arena starts again from nothing.
const MAX_IDLE_BATCHES: u32 = 100;

fn aligned(bytes: usize) -> usize {
    bytes.max(1).checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX)
}

/// A block that lends parts of itself.
pub(super) trait Divisible: Block {
    fn part(self: &Arc<Self>, range: Range<usize>) -> Self;
}

impl Divisible for DeviceBlock {
    fn part(self: &Arc<Self>, range: Range<usize>) -> Self {
        Self::part(self, range)
    }
}

struct Chunk<B> {
    block: Arc<B>,
    /// In order, and none touches the next.
    free: Vec<Range<usize>>,
}

impl<B: Block> Chunk<B> {
    fn is_unused(&self) -> bool {
        self.free.first().is_some_and(|free| free.len() == self.block.capacity())
    }

    fn give_back(&mut self, mut range: Range<usize>) {
        let at = self.free.partition_point(|free| free.start < range.start);
        if self.free.get(at).is_some_and(|next| next.start == range.end) {
            range.end = self.free.remove(at).end;
        }
        match self.free[..at].last_mut() {
            Some(before) if before.end == range.start => before.end = range.end,
            _ => self.free.insert(at, range),
        }
    }
}

#[derive(Default)]
struct State<B> {
    chunks: Vec<Chunk<B>>,
    bytes_in_use: usize,
    /// How many batches have begun since half the bytes were last in use.
    idle_batches: u32,
}

impl<B: Block> State<B> {
    fn capacity(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.block.capacity()).sum()
    }

    /// The chunk and the number of the smallest free range that holds `len` bytes.
    fn best_fit(&self, len: usize) -> Option<(usize, usize)> {
        let ranges = self.chunks.iter().enumerate().flat_map(|(chunk, own)| {
            own.free.iter().enumerate().map(move |(at, free)| (free.len(), chunk, at))
        });
        ranges.filter(|&(free_len, ..)| free_len >= len).min().map(|(_, chunk, at)| (chunk, at))
    }

    /// Gives how many bytes that frees.
    fn drop_unused(&mut self) -> usize {
        self.chunks
            .extract_if(.., |chunk| chunk.is_unused())
            .map(|chunk| chunk.block.capacity())
            .sum()
    }
}

/// A region may be lent again as soon as it is dropped, so all work on them must go through one stream.
#[derive(Default)]
pub(super) struct Arena<B>(Arc<Mutex<State<B>>>);

impl<B: Divisible> Arena<B> {
    pub(super) fn start_batch(&self) {
        let mut state = lock(&self.0);
        state.idle_batches += 1;
        if state.idle_batches > MAX_IDLE_BATCHES {
            state.idle_batches = 0;
            if state.capacity() > MIN_BLOCK_BYTES {
                state.drop_unused();
            }
        }
    }

    /// Whether [`Self::take`] would neither allocate nor free.
    pub(super) fn has_free(&self, bytes: usize) -> bool {
        lock(&self.0).best_fit(aligned(bytes)).is_some()
    }

    /// At least `bytes`, with stale contents.
    pub(super) fn take(
        &self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<B>,
    ) -> Result<Region<B>> {
        let len = aligned(bytes);
        let mut state = lock(&self.0);
        let (chunk, at) = match state.best_fit(len) {
            Some(fit) => fit,
            None => {
                // One block replaces those that fell short, with headroom for the next ragged batch.
                let size = state.drop_unused().max(len.saturating_add(len / 8));
                let block = Arc::new(allocate(
                    size.checked_next_multiple_of(MIN_BLOCK_BYTES).unwrap_or(size),
                )?);
                let free = Vec::from_iter(Some(0..block.capacity()));
                state.chunks.push(Chunk { block, free });
                (state.chunks.len() - 1, 0)
            }
        };
        state.bytes_in_use += len;
        if state.bytes_in_use >= state.capacity() / 2 {
            state.idle_batches = 0;
        }
        let Chunk { block, free } = &mut state.chunks[chunk];
        let range = free[at].start..free[at].start + len;
        free[at].start = range.end;
        if free[at].is_empty() {
            free.remove(at);
        }
        Ok(Region {
            part: block.part(range.clone()),
            whole: block.clone(),
            range,
            home: self.0.clone(),
        })
    }
}

pub(super) struct Region<B: Block> {
    part: B,
    whole: Arc<B>,
    range: Range<usize>,
    home: Arc<Mutex<State<B>>>,
}

impl<B: Block> Deref for Region<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.part
    }
}

impl Memory for Region<DeviceBlock> {
    fn location(&self) -> Location<'_> {
        self.part.location()
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        self.part.read(offset, into)
    }
}

impl<B: Block> Drop for Region<B> {
    fn drop(&mut self) {
        let mut state = lock(&self.home);
        state.bytes_in_use -= self.range.len();
        if let Some(chunk) =
            state.chunks.iter_mut().find(|own| Arc::ptr_eq(&own.block, &self.whole))
        {
            chunk.give_back(self.range.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pasteup_ir::random::{Key, Stream};

    /// Addresses, with no memory behind them.
    #[derive(Default)]
    struct Addresses(Range<usize>);

    impl Block for Addresses {
        fn capacity(&self) -> usize {
            self.0.len()
        }
    }

    impl Divisible for Addresses {
        fn part(self: &Arc<Self>, range: Range<usize>) -> Self {
            assert!(range.end <= self.0.len());
            Self(self.0.start + range.start..self.0.start + range.end)
        }
    }

    #[derive(Default)]
    struct Batches {
        arena: Arena<Addresses>,
        allocations: usize,
        most_in_use: usize,
    }

    impl Batches {
        /// Each takes 20 regions of up to `largest` bytes, and holds four at a time.
        fn run(&mut self, count: u64, largest: usize) {
            for batch in 0..count {
                let (random, mut held) = (&mut Stream::new(Key::new(batch), 0, 0), Vec::new());
                self.arena.start_batch();
                for _ in 0..20 {
                    let allocate = |len| {
                        self.allocations += 1;
                        Ok(Addresses(self.allocations << 40..(self.allocations << 40) + len))
                    };
                    let bytes = random.below(largest);
                    let new = self.arena.take(bytes, allocate).unwrap();
                    assert!(new.0.len() >= bytes && new.0.start.is_multiple_of(ALIGNMENT));
                    let is_apart = |old: &Region<Addresses>| {
                        old.0.end <= new.0.start || new.0.end <= old.0.start
                    };
                    assert!(held.iter().all(is_apart));
                    held.push(new);
                    self.most_in_use =
                        self.most_in_use.max(held.iter().map(|own| own.0.len()).sum());
                    if held.len() == 4 {
                        held.swap_remove(random.below(4));
                    }
                }
            }
        }

        fn capacity(&self) -> usize {
            lock(&self.arena.0).capacity()
        }
    }

    #[test]
    fn ragged_requests_settle_on_little_more_than_they_need_at_once() {
        let mut batches = Batches::default();
        batches.run(2000, 50 << 20);
        assert!(batches.allocations <= 20, "{} allocations", batches.allocations);
        assert!(batches.capacity() < batches.most_in_use * 3 / 2, "{} bytes", batches.capacity());
    }

    #[test]
    fn a_large_batch_leaves_no_trace() {
        let mut batches = Batches::default();
        batches.run(1, 1 << 30);
        batches.run(u64::from(MAX_IDLE_BATCHES) + 1, 5 << 20);
        assert!(batches.capacity() < 40 << 20, "{} bytes", batches.capacity());
    }
}
