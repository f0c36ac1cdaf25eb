//! How an epoch is cut into shards and batches.

use std::collections::BTreeMap;

/// What happens to the samples that don't fill an epoch's last batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LastBatch {
    /// They make a smaller batch. A shard that has none left gets one repeat, marked as padding.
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
    /// Gives each shard a contiguous block of each step's positions instead. The shards' batches,
    /// concatenated, are then in the epoch's order, with all padding last.
    pub in_blocks: bool,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1, in_blocks: false }
    }
}

/// A place in a run, whatever its batch size and number of shards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The epoch, from 0.
    pub epoch: u32,
    /// How many of the epoch's samples come before it, over all shards.
    pub sample: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// The slot's index in the batch.
    pub index: usize,
    /// The sample's position in the epoch's order, before sharding. Padding lies past the end.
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
    /// The slots to plan: all of them, except in a preview, debug mode or a retry.
    pub slots: Vec<Slot>,
    pub bad: BadPositions,
}

/// The positions whose samples have failed, and are skipped.
#[derive(Clone, Debug, Default)]
pub struct BadPositions {
    /// The runs of consecutive bad positions, as a map from start to exclusive end.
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

    /// Marks a position as bad. Returns whether it was not marked before.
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
    /// The number of samples, over all shards.
    pub len: u64,
    pub batch_size: usize,
    pub shard: Shard,
    pub last_batch: LastBatch,
}

impl Epoch {
    /// The positions that one batch of every shard covers.
    fn step(&self) -> u64 {
        self.batch_size as u64 * self.shard.count as u64
    }

    /// How many slots this shard fills, padding included.
    pub fn slots(&self) -> u64 {
        self.batches().checked_sub(1).map_or(0, |full| {
            full * self.batch_size as u64 + self.batch_len(full * self.step()) as u64
        })
    }

    /// How many of a shard's slots come before its padding.
    pub fn slots_without_padding(&self) -> u64 {
        let left = self.len.saturating_sub(self.shard.index as u64);
        self.slots().min(left.div_ceil(self.shard.count as u64))
    }

    /// The number of batches in an epoch. It is equal in all shards, so that ranks stay in step.
    pub fn batches(&self) -> u64 {
        self.batches_from(0)
    }

    /// The number of batches left once `sample` samples have been taken.
    pub fn batches_from(&self, sample: u64) -> u64 {
        let left = self.len.saturating_sub(sample);
        match self.last_batch {
            LastBatch::Partial | LastBatch::Pad => left.div_ceil(self.step()),
            LastBatch::Drop => left / self.step(),
        }
    }

    /// The size of this shard's next batch once `sample` samples have been taken.
    fn batch_len(&self, sample: u64) -> usize {
        let (left, shards) = (self.len.saturating_sub(sample), self.shard.count as u64);
        let own = match self.last_batch {
            LastBatch::Partial if self.shard.in_blocks || left == 0 => left.div_ceil(shards),
            LastBatch::Partial => {
                left.saturating_sub(self.shard.index as u64).div_ceil(shards).max(1)
            }
            LastBatch::Drop | LastBatch::Pad => u64::MAX,
        };
        own.min(self.batch_size as u64) as usize
    }

    /// How many samples a run of `batches` batches has, padding included.
    pub fn samples_in(&self, batches: u64) -> u64 {
        let in_whole_epochs = (batches / self.batches()).saturating_mul(self.slots());
        in_whole_epochs.saturating_add(batches % self.batches() * self.batch_size as u64)
    }

    /// The position `batches` batches after `start`.
    pub fn position_after(&self, start: Position, batches: u64) -> Position {
        match batches.checked_sub(self.batches_from(start.sample)) {
            None => Position { sample: start.sample + batches * self.step(), ..start },
            Some(later) => Position {
                epoch: start
                    .epoch
                    .saturating_add(1)
                    .saturating_add((later / self.batches()) as u32),
                sample: later % self.batches() * self.step(),
            },
        }
    }

    /// The number, over all epochs, of the batch that starts at `position`. An epoch begun with
    /// another batch size or number of shards is numbered back from its end.
    pub fn number_at(&self, position: Position) -> u64 {
        let at_end = (u64::from(position.epoch) + 1).saturating_mul(self.batches());
        at_end - self.batches_from(position.sample)
    }

    /// A run's batch, counted over all epochs.
    pub fn numbered(&self, number: u64) -> BatchSpec {
        self.batch_at(self.position_after(Position::default(), number))
    }

    pub fn batch(&self, epoch: u32, index: u64) -> BatchSpec {
        self.batch_at(Position { epoch, sample: index * self.step() })
    }

    pub fn batch_at(&self, Position { epoch, sample }: Position) -> BatchSpec {
        let (len, Shard { index: shard, count, in_blocks }) = (self.batch_len(sample), self.shard);
        let (first, stride) =
            if in_blocks { (shard as u64 * len as u64, 1) } else { (shard as u64, count as u64) };
        let slot = |index: usize| {
            let position = sample + first + index as u64 * stride;
            Slot { index, position, padding: position >= self.len }
        };
        BatchSpec {
            epoch,
            index: self.batches() - self.batches_from(sample),
            len,
            slots: (0..len).map(slot).collect(),
            bad: BadPositions::default(),
        }
    }
}
