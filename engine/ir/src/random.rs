//! Counter-based randomness: a pure function of a key, an epoch and a sample.
//!
//! Changing anything here changes what users' saved graphs draw.

/// Names one use of randomness: the seed, mixed with a node's id and an argument's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u64);

/// SplitMix64's finaliser.
fn mix(mut bits: u64) -> u64 {
    bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl Key {
    pub fn new(seed: u64) -> Self {
        Self(mix(seed))
    }

    pub fn index(self, index: u64) -> Self {
        Self(mix(self.0 ^ mix(index)))
    }

    pub fn name(self, name: &str) -> Self {
        name.bytes().fold(self.index(name.len() as u64), |key, byte| key.index(byte.into()))
    }

    /// Where `position` goes in this key's permutation of `0..len`, without building it.
    pub fn shuffled(self, position: u64, len: u64) -> u64 {
        walk_cycle(position, len, |[mut left, mut right], mask| {
            for round in 0..ROUNDS {
                (left, right) = (right, left.wrapping_add(self.index(right << 3 | round).0) & mask);
            }
            [left, right]
        })
    }

    /// The position that [`Self::shuffled`] takes to `index`.
    pub fn unshuffled(self, index: u64, len: u64) -> u64 {
        walk_cycle(index, len, |[mut left, mut right], mask| {
            for round in (0..ROUNDS).rev() {
                (left, right) = (right.wrapping_sub(self.index(left << 3 | round).0) & mask, left);
            }
            [left, right]
        })
    }
}

const ROUNDS: u64 = 8;

/// A Feistel network permutes a power of four; walking its cycles restricts that to `len`.
#[inline]
fn walk_cycle(start: u64, len: u64, network: impl Fn([u64; 2], u64) -> [u64; 2]) -> u64 {
    let half = (u64::BITS - len.leading_zeros()).div_ceil(2).max(3);
    let mask = (1 << half) - 1;
    let mut value = start;
    loop {
        let [left, right] = network([value >> half, value & mask], mask);
        value = left << half | right;
        if value < len.max(start + 1) {
            return value;
        }
    }
}

pub const PHILOX_ROUNDS: usize = 10;
pub const PHILOX_FACTORS: [u32; 2] = [0xd251_1f53, 0xcd9e_8d57];
pub const PHILOX_KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// Philox 4×32 with ten rounds (Salmon and others, 2011). A kernel can compute any block directly.
#[inline(always)]
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..PHILOX_ROUNDS {
        let first = u64::from(counter[0]) * u64::from(PHILOX_FACTORS[0]);
        let second = u64::from(counter[2]) * u64::from(PHILOX_FACTORS[1]);
        counter = [
            (second >> 32) as u32 ^ counter[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ counter[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(PHILOX_KEY_STEPS[0]), key[1].wrapping_add(PHILOX_KEY_STEPS[1])];
    }
    counter
}

/// Four numbers in `[0, 1)` for one pixel. The kernels compute the same.
#[inline(always)]
pub fn noise(key: [u32; 2], y: u32, x: u32, block: u32) -> [f32; 4] {
    philox([x, y, block, 0], key).map(|word| (word >> 8) as i32 as f32 / (1 << 24) as f32)
}

/// The random numbers of one key for one sample.
pub struct Stream {
    key: [u32; 2],
    counter: [u32; 4],
    block: [u32; 4],
    used: usize,
}

impl Stream {
    pub fn new(key: Key, epoch: u32, position: u64) -> Self {
        Self {
            key: [key.0 as u32, (key.0 >> 32) as u32],
            counter: [0, epoch, position as u32, (position >> 32) as u32],
            block: [0; 4],
            used: 4,
        }
    }

    fn word(&mut self) -> u32 {
        if self.used == 4 {
            self.block = philox(self.counter, self.key);
            self.counter[0] = self.counter[0].wrapping_add(1);
            self.used = 0;
        }
        self.used += 1;
        self.block[self.used - 1]
    }

    /// In `[0, 1)`, with 24 bits, so that F32 holds it exactly.
    pub fn unit(&mut self) -> f64 {
        f64::from(self.word() >> 8) / f64::from(1 << 24)
    }

    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + self.unit() * (high - low)
    }

    /// A log-uniform draw, as suits a ratio. Both ends are above zero.
    pub fn log_uniform(&mut self, [low, high]: [f64; 2]) -> f64 {
        libm::exp(self.uniform(libm::log(low), libm::log(high)))
    }

    /// A uniform integer in `0..count`.
    pub fn below(&mut self, count: usize) -> usize {
        let bits = u64::from(self.word()) << 32 | u64::from(self.word());
        ((u128::from(bits) * count as u128) >> 64) as usize
    }

    pub fn coin(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// Box and Muller's transform.
    pub fn normal(&mut self, mean: f64, stddev: f64) -> f64 {
        let radius = libm::sqrt(-2.0 * libm::log(1.0 - self.unit()));
        mean + stddev * radius * libm::cos(std::f64::consts::TAU * self.unit())
    }

    /// A Beta draw. `a` and `b` are above zero.
    pub fn beta(&mut self, a: f64, b: f64) -> f64 {
        let (x, y) = (self.log_gamma(a), self.log_gamma(b));
        1.0 / (1.0 + libm::exp(y - x))
    }

    /// The logarithm of a gamma variate (Marsaglia and Tsang), as small shapes underflow otherwise.
    fn log_gamma(&mut self, shape: f64) -> f64 {
        if shape < 1.0 {
            return self.log_gamma(shape + 1.0) + libm::log(1.0 - self.unit()) / shape;
        }
        let d = shape - 1.0 / 3.0;
        loop {
            let x = self.normal(0.0, 1.0);
            let root = 1.0 + x / libm::sqrt(9.0 * d);
            let v = root * root * root;
            if v > 0.0 && libm::log(self.unit()) < 0.5 * x * x + d * (1.0 - v + libm::log(v)) {
                return libm::log(d * v);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn philox_gives_the_published_answers() {
        assert_eq!(philox([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
        assert_eq!(philox([!0; 4], [!0; 2]), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
    }

    #[test]
    fn a_shuffle_is_a_permutation() {
        for len in [1, 2, 3, 63, 64, 65, 1000] {
            let mut seen: Vec<u64> = (0..len).map(|at| Key::new(len).shuffled(at, len)).collect();
            seen.sort_unstable();
            assert_eq!(seen, (0..len).collect::<Vec<_>>());
        }
    }

    #[test]
    fn all_orders_are_equally_likely() {
        let mut counts = std::collections::HashMap::new();
        for seed in 0..12_000 {
            *counts.entry([0, 1, 2, 3].map(|at| Key::new(seed).shuffled(at, 4))).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), 24);
        assert!(counts.values().all(|count| (410..590).contains(count)), "{counts:?}");
    }

    #[test]
    fn distributions_have_their_mean_and_variance() {
        type Draw = fn(&mut Stream) -> f64;
        let cases: [(Draw, f64, f64); 6] = [
            (|s| s.uniform(2.0, 5.0), 3.5, 0.75),
            (|s| s.below(6) as f64, 2.5, 35.0 / 12.0),
            (|s| f64::from(s.coin(0.2)), 0.2, 0.16),
            (|s| s.normal(-1.0, 2.0), -1.0, 4.0),
            (|s| s.beta(2.0, 6.0), 0.25, 12.0 / 576.0),
            (|s| s.beta(0.2, 0.2), 0.5, 0.25 / 1.4),
        ];
        for (draw, mean, variance) in cases {
            let values: Vec<f64> =
                (0..40_000).map(|at| draw(&mut Stream::new(Key::new(1), 0, at))).collect();
            let seen_mean = values.iter().sum::<f64>() / 40_000.0;
            let seen_variance = values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / 40_000.0;
            assert!((seen_mean - mean).abs() < 0.02 * variance.sqrt(), "{seen_mean} for {mean}");
            assert!(
                (seen_variance / variance - 1.0).abs() < 0.04,
                "{seen_variance} for {variance}"
            );
        }
    }
}
