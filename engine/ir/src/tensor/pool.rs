//! Reuse of large buffers, so that a steady run neither allocates nor grows.
//!
//! A pool frees a buffer that the last 100 batches left unused or far from full, so memory follows the recent
//! batches and not the largest ever. A tensor that the user keeps holds its buffer out of the pool.

use super::{Location, Memory};
use crate::error::Result;
use crate::parallel::lock;
use std::any::Any;
use std::cmp::Reverse;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, Weak};

/// A buffer of some kind of memory. Its default is empty and owns nothing.
pub trait Block: Default + Send {
    fn capacity(&self) -> usize;
}

/// A block that is idle for this many batches is freed. Otherwise the pool would stay at the size
/// of the largest batch so far, which grows for as long as a run lasts.
const MAX_IDLE_BATCHES: u64 = 100;

#[derive(Default)]
struct FreeList<B> {
    /// The free blocks, each with the last batch that needed it.
    free: Vec<(B, u64)>,
    batch: u64,
}

#[derive(Default)]
pub struct Pool<B>(Arc<Mutex<FreeList<B>>>);

/// Another handle to the same blocks.
impl<B> Clone for Pool<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<B: Block> Pool<B> {
    pub fn start_batch(&self) {
        let mut shelf = lock(&self.0);
        shelf.batch += 1;
        let oldest = shelf.batch.saturating_sub(MAX_IDLE_BATCHES);
        let retired: Vec<_> = shelf.free.extract_if(.., |(_, needed)| *needed < oldest).collect();
        // Freeing may wait for the GPU, so unlock first.
        drop(shelf);
        drop(retired);
    }

    /// A block of at least `bytes`, with stale contents. It returns to the pool when dropped.
    pub fn take(
        &self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<B>,
    ) -> Result<Pooled<B>> {
        // Ragged batches differ a little in size; headroom lets the next one use the same block.
        let roomy = bytes.saturating_add(bytes / 8).max(4096);
        let mut shelf = lock(&self.0);
        let free = &mut shelf.free;
        // Among blocks of equal size take the most recently used, so that spare ones expire.
        let fitting = (0..free.len())
            .filter(|&index| (bytes..=roomy.saturating_mul(2)).contains(&free[index].0.capacity()))
            .min_by_key(|&index| (free[index].0.capacity(), Reverse(free[index].1)));
        if let Some((block, needed)) = fitting.map(|index| free.swap_remove(index)) {
            let is_too_large = block.capacity() > roomy.saturating_add(roomy / 4);
            return Ok(self.lend(block, is_too_large.then_some(needed)));
        }
        // A new block replaces those that are slightly too small, so that both aren't kept.
        let outgrown: Vec<_> = free
            .extract_if(.., |(block, _)| (bytes / 2..bytes).contains(&block.capacity()))
            .collect();
        drop(shelf);
        drop(outgrown);
        Ok(self.lend(allocate(roomy)?, None))
    }

    fn lend(&self, block: B, last_needed: Option<u64>) -> Pooled<B> {
        Pooled { block, last_needed, home: Arc::downgrade(&self.0) }
    }
}

pub struct Pooled<B: Block> {
    block: B,
    /// For an oversized block, the last batch that really needed it. `None` means this batch.
    last_needed: Option<u64>,
    home: Weak<Mutex<FreeList<B>>>,
}

impl<B: Block> Deref for Pooled<B> {
    type Target = B;

    fn deref(&self) -> &B {
        &self.block
    }
}

impl<B: Block> DerefMut for Pooled<B> {
    fn deref_mut(&mut self) -> &mut B {
        &mut self.block
    }
}

impl<B: Block + Memory> Memory for Pooled<B> {
    fn location(&self) -> Location<'_> {
        self.block.location()
    }

    fn read(&self, offset: usize, into: &mut [u8]) -> Result<()> {
        self.block.read(offset, into)
    }

    fn delay_reuse_until(&self, fence: &dyn Any) {
        self.block.delay_reuse_until(fence);
    }
}

impl<B: Block> Drop for Pooled<B> {
    fn drop(&mut self) {
        if let Some(shelf) = self.home.upgrade() {
            let mut shelf = lock(&shelf);
            let needed = self.last_needed.unwrap_or(shelf.batch);
            shelf.free.push((std::mem::take(&mut self.block), needed));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::HostBlock;

    /// Holds each batch's blocks together. Gives the number of allocations, and the sizes left in the pool.
    fn run(batches: impl Iterator<Item = Vec<usize>>) -> (usize, Vec<usize>) {
        let (pool, mut allocations) = (Pool::<HostBlock>::default(), 0);
        for sizes in batches {
            pool.start_batch();
            let mut allocate = |bytes| {
                allocations += 1;
                HostBlock::allocate(bytes)
            };
            let blocks: Vec<_> =
                sizes.iter().map(|&bytes| pool.take(bytes, &mut allocate).unwrap()).collect();
            assert!(blocks.iter().zip(sizes).all(|(block, bytes)| block.capacity() >= bytes));
        }
        let held = lock(&pool.0).free.iter().map(|(block, _)| block.capacity()).collect();
        (allocations, held)
    }

    #[test]
    fn ragged_requests_settle_on_a_few_blocks() {
        let sizes = |n: usize| vec![100_000 + n * 7919 % 30_000, 2_000_000 + n * 104_729 % 500_000];
        let (allocations, held) = run((0..2000).map(sizes));
        assert!(allocations <= 8, "{allocations} allocations");
        assert_eq!(held.len(), 2);
        assert!(held.iter().sum::<usize>() < 3_000_000, "{held:?}");
    }

    #[test]
    fn a_steady_run_allocates_once_however_many_blocks_a_batch_takes() {
        assert_eq!(run(std::iter::repeat_n(vec![10_000; 300], 300)).0, 300);
    }

    #[test]
    fn an_odd_batch_leaves_no_trace() {
        let usual = || std::iter::repeat_n(vec![100_000; 2], MAX_IDLE_BATCHES as usize + 2);
        for odd in [vec![100_000, 160_000], vec![100_000, 5_000_000], vec![100_000; 9]] {
            let (_, held) = run(usual().chain([odd.clone()]).chain(usual()));
            assert_eq!(held, run(usual()).1, "{odd:?}");
        }
    }
}
