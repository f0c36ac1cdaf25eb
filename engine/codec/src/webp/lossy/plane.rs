//! A row of macroblocks of one component, with the last rows of the one above it.

/// The rows that are kept of the macroblocks above, and the columns beside the image.
pub const MARGIN: usize = 8;

pub struct Plane {
    pub samples: Vec<u8>,
    pub pitch: usize,
    /// A macroblock's side: 16 or 8.
    pub side: usize,
}

impl Plane {
    /// The margins hold what VP8 predicts from outside the image: 127 above, and 129 to the left.
    pub fn new(side: usize, macroblocks: usize) -> Self {
        // An odd number of cache lines spreads the rows over the cache's sets.
        let pitch = 64 * ((side * macroblocks + 2 * MARGIN).div_ceil(64) | 1);
        let mut samples = vec![129; (MARGIN + side) * pitch];
        samples[..MARGIN * pitch].fill(127);
        Self { samples, pitch, side }
    }

    /// Where a macroblock starts in `samples`.
    #[inline(always)]
    pub fn start_of(&self, macroblock: usize) -> usize {
        MARGIN * self.pitch + MARGIN + self.side * macroblock
    }

    /// Row `y` of the image, while the plane holds this row of macroblocks.
    #[inline(always)]
    pub fn row(&self, y: usize, macroblock_row: usize) -> &[u8] {
        &self.samples[(y + MARGIN - self.side * macroblock_row) * self.pitch..][MARGIN..self.pitch]
    }

    /// Moves on to the next row of macroblocks, and keeps the last `rows`.
    pub fn scroll(&mut self, rows: usize) {
        let from = self.samples.len() - rows * self.pitch;
        self.samples.copy_within(from.., (MARGIN - rows) * self.pitch);
    }

    /// Takes the first `macroblocks` of `other`, without the rows above them.
    pub fn copy_from(&mut self, other: &Self, macroblocks: usize) {
        let len = self.side * macroblocks;
        for y in 0..self.side {
            let (to, from) =
                (self.start_of(0) + y * self.pitch, other.start_of(0) + y * other.pitch);
            self.samples[to..][..len].copy_from_slice(&other.samples[from..][..len]);
        }
    }
}
