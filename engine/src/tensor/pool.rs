//! Reuse of large buffers, so that a steady run neither allocates nor grows.

use crate::error::Result;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// A buffer of some kind of memory. Its default is empty and owns nothing.
pub trait Block: Default + Send {
    fn capacity(&self) -> usize;
}

/// A free block that this many requests in a row passed over is given back to the system.
const PATIENCE: u32 = 4096;

/// Free blocks, each with the number of requests that have passed it over.
type Shelf<B> = Mutex<Vec<(B, u32)>>;

fn lock<B>(shelf: &Shelf<B>) -> MutexGuard<'_, Vec<(B, u32)>> {
    shelf.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
pub struct Pool<B>(Arc<Shelf<B>>);

/// Another handle to the same blocks.
impl<B> Clone for Pool<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<B: Block> Pool<B> {
    /// A block of at least `bytes`, with stale contents. It returns to the pool when dropped.
    pub fn take(
        &self,
        bytes: usize,
        allocate: impl FnOnce(usize) -> Result<B>,
    ) -> Result<Pooled<B>> {
        // Ragged batches differ a little in size; headroom lets the next one use the same block.
        let roomy = bytes.saturating_add(bytes / 8).max(4096);
        let mut free = lock(&self.0);
        let fitting = (0..free.len())
            .filter(|&index| (bytes..=roomy.saturating_mul(2)).contains(&free[index].0.capacity()))
            .min_by_key(|&index| free[index].0.capacity());
        let reused = fitting.map(|index| free.swap_remove(index).0);
        // A new block replaces one that just fell short, rather than standing beside it.
        let outgrown =
            |block: &B| reused.is_none() && (bytes / 2..bytes).contains(&block.capacity());
        let retired: Vec<_> = free
            .extract_if(.., |(block, passed_over)| {
                *passed_over += 1;
                *passed_over > PATIENCE || outgrown(block)
            })
            .collect();
        drop(free);
        drop(retired);
        let block = reused.map_or_else(|| allocate(roomy), Ok)?;
        Ok(Pooled { block, home: Arc::downgrade(&self.0) })
    }
}

pub struct Pooled<B: Block> {
    block: B,
    home: Weak<Shelf<B>>,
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

impl<B: Block> Drop for Pooled<B> {
    fn drop(&mut self) {
        if let Some(shelf) = self.home.upgrade() {
            lock(&shelf).push((std::mem::take(&mut self.block), 0));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::HostBlock;

    #[test]
    fn ragged_requests_settle_on_a_few_blocks() {
        let pool = Pool::<HostBlock>::default();
        let mut allocations = 0;
        for round in 0..2000 {
            let sizes = [100_000 + round * 7919 % 30_000, 2_000_000 + round * 104_729 % 500_000];
            let blocks = sizes.map(|bytes| {
                let allocate = |bytes| {
                    allocations += 1;
                    HostBlock::allocate(bytes)
                };
                pool.take(bytes, allocate).unwrap()
            });
            assert!(blocks.iter().zip(sizes).all(|(block, bytes)| block.capacity() >= bytes));
        }
        assert!(allocations <= 8, "{allocations} allocations");
        assert_eq!(lock(&pool.0).len(), 2);
    }

    #[test]
    fn a_block_that_nobody_wants_is_freed() {
        let pool = Pool::<HostBlock>::default();
        drop(pool.take(1 << 20, HostBlock::allocate));
        for _ in 0..=PATIENCE {
            drop(pool.take(100, HostBlock::allocate));
        }
        assert!(lock(&pool.0).iter().all(|(block, _)| block.capacity() < 1 << 20));
    }
}
