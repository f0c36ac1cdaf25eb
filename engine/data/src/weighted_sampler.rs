//! Weighted sampling: systematic resampling, with a random offset for each epoch.
//!
//! A sample gets its fraction of the epoch's positions, rounded up or down, and any position's sample is
//! found without the others. Changing this changes what users' saved graphs read.

use pasteup_ir::error::{Result, fail};
use pasteup_ir::random::{Key, Stream};

/// The integer weight of the heaviest sample. With integers, equal weights draw each sample exactly
/// once.
const MAX_WEIGHT: f64 = (1u64 << 32) as f64;

#[derive(Debug, PartialEq, Eq)]
pub struct WeightedSampler {
    /// The cumulative integer weights. The last is above zero.
    ends: Vec<u64>,
}

impl WeightedSampler {
    /// A sampler for these weights, which must not be negative.
    pub fn new(weights: &[f64]) -> Result<Self> {
        let most = weights.iter().copied().filter(|&weight| weight > 0.0).reduce(f64::max);
        let most = most.unwrap_or(1.0);
        Self::of_lengths(weights.iter().map(|weight| (weight / most * MAX_WEIGHT).round() as u64))
    }

    fn of_lengths(lengths: impl Iterator<Item = u64>) -> Result<Self> {
        let ends = lengths.scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        let ends: Vec<u64> = ends.collect();
        if ends.last().is_none_or(|&total| total == 0) {
            fail!("all samples have the weight 0; give some a weight above that");
        }
        Ok(Self { ends })
    }

    /// A sampler over only the samples that `keeps` accepts, with their weights unchanged.
    pub fn keeping(&self, keeps: impl Fn(usize) -> bool) -> Result<Self> {
        let starts = std::iter::once(&0).chain(&self.ends);
        let lengths = self.ends.iter().zip(starts).map(|(end, start)| end - start);
        Self::of_lengths(lengths.enumerate().filter(|&(at, _)| keeps(at)).map(|(_, length)| length))
    }

    /// The total weight, the number of draws, and the epoch's random offset times that number.
    fn resampling_grid(&self, key: Key) -> [u128; 3] {
        let total = u128::from(self.ends.last().copied().unwrap_or(1));
        let shift = Stream::new(key.name("shares"), 0, 0).below(1 << 31) as u128;
        [total, self.ends.len() as u128, (shift * total) >> 31]
    }

    /// The sample of draw number `place`. There are as many draws as samples, in ascending sample
    /// order.
    pub fn sample_at(&self, key: Key, place: u64) -> usize {
        let [total, teeth, shift] = self.resampling_grid(key);
        let tooth = (u128::from(place) * total + shift) / teeth;
        self.ends.partition_point(|&end| u128::from(end) <= tooth)
    }

    /// The first draw that gives `sample`, if any does.
    pub fn place_of(&self, key: Key, sample: usize) -> Option<u64> {
        let [total, teeth, shift] = self.resampling_grid(key);
        let start = sample.checked_sub(1).map_or(Some(&0), |before| self.ends.get(before))?;
        let place = (u128::from(*start) * teeth).saturating_sub(shift).div_ceil(total) as u64;
        (self.sample_at(key, place) == sample).then_some(place)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_found_at_its_first_place_or_has_none() {
        let weighted_sampler =
            WeightedSampler::new(&[0.0, 3.0, 0.2, 0.2, 0.0, 1.0, 2.5, 0.0]).unwrap();
        for key in (0..200).map(Key::new) {
            let order: Vec<usize> =
                (0..8).map(|place| weighted_sampler.sample_at(key, place)).collect();
            for sample in 0..8 {
                let first = order.iter().position(|&own| own == sample);
                assert_eq!(weighted_sampler.place_of(key, sample), first.map(|place| place as u64));
            }
        }
    }
}
