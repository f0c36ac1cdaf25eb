//! How an epoch is cut into shards and batches.

use std::collections::BTreeMap;

/// What happens to the samples that don't fill an epoch's last batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LastBatch {
    /// They make a smaller batch.
    #[default]
    Partial,
    /// They are left out.
    Drop,
    /// Repeats, marked as padding, fill the batch.
    Pad,
}

/// Every `count`th position of the epoch's order, from `index` on.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Its place in the batch.
    pub index: usize,
    /// Its place in the epoch's order, before sharding. Padding lies past the end.
    pub position: u64,
    pub padding: bool,
}

#[derive(Clone, Debug)]
pub struct BatchSpec {
    pub epoch: u32,
    /// The batch's number in its epoch.
    pub index: u64,
    /// How many samples the batch has.
    pub len: usize,
    /// Those to plan: all of them, except in a preview.
    pub slots: Vec<Slot>,
    pub bad: BadPositions,
}

/// The positions whose samples have failed, and are passed over.
#[derive(Clone, Debug, Default)]
pub struct BadPositions {
    /// The end of each unbroken range of them, by its start.
    gaps: BTreeMap<u64, u64>,
}

impl BadPositions {
    /// The start and the end of the bad positions around this one. They are equal if it is good.
    pub fn gap_at(&self, position: u64) -> [u64; 2] {
        match self.gaps.range(..=position).next_back() {
            Some((&start, &end)) if position < end => [start, end],
            _ => [position; 2],
        }
    }

    /// The first position from this one on that has not failed.
    pub fn next_good(&self, position: u64) -> u64 {
        self.gap_at(position)[1]
    }

    /// The slot with the next good sample, as padding, if its own is bad.
    pub fn avoid(&self, slot: Slot) -> Slot {
        let position = self.next_good(slot.position);
        Slot { position, padding: slot.padding || position != slot.position, ..slot }
    }

    /// Says whether the position is new.
    pub fn insert(&mut self, position: u64) -> bool {
        if self.next_good(position) != position {
            return false;
        }
        let before = self.gaps.range(..position).next_back().filter(|&(_, &end)| end == position);
        let start = before.map_or(position, |(&start, _)| start);
        let end = self.gaps.remove(&(position + 1)).unwrap_or(position + 1);
        self.gaps.insert(start, end);
        true
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Epoch {
    /// Samples, over all shards.
    pub len: u64,
    pub batch_size: usize,
    pub shard: Shard,
    pub last_batch: LastBatch,
}

impl Epoch {
    /// How many slots a shard fills, padding included. It is the same for all, so ranks stay in step.
    pub fn slots(&self) -> u64 {
        let (shards, batch_size) = (self.shard.count as u64, self.batch_size as u64);
        match self.last_batch {
            LastBatch::Partial => self.len.div_ceil(shards),
            LastBatch::Drop => self.len / shards / batch_size * batch_size,
            LastBatch::Pad => self.len.div_ceil(shards).next_multiple_of(batch_size),
        }
    }

    /// How many of a shard's slots come before its padding.
    pub fn slots_without_padding(&self) -> u64 {
        let left = self.len.saturating_sub(self.shard.index as u64);
        self.slots().min(left.div_ceil(self.shard.count as u64))
    }

    pub fn batches(&self) -> u64 {
        self.slots().div_ceil(self.batch_size as u64)
    }

    /// How many samples a run of so many batches has, padding included.
    pub fn samples_in(&self, batches: u64) -> u64 {
        let in_whole_epochs = (batches / self.batches()).saturating_mul(self.slots());
        in_whole_epochs.saturating_add(batches % self.batches() * self.batch_size as u64)
    }

    /// A run's batch, counted over all epochs.
    pub fn numbered(&self, number: u64) -> BatchSpec {
        self.batch((number / self.batches()) as u32, number % self.batches())
    }

    pub fn batch(&self, epoch: u32, index: u64) -> BatchSpec {
        let first = index * self.batch_size as u64;
        let len = self.slots().saturating_sub(first).min(self.batch_size as u64) as usize;
        let slot = |index: usize| {
            let position =
                (first + index as u64) * self.shard.count as u64 + self.shard.index as u64;
            Slot { index, position, padding: position >= self.len }
        };
        BatchSpec {
            epoch,
            index,
            len,
            slots: (0..len).map(slot).collect(),
            bad: BadPositions::default(),
        }
    }
}
