//! Texture noise, read from one tile because summing octaves at every pixel is too slow.

use std::sync::LazyLock;

use super::colour::{lerp, smoothstep};
use super::random::Random;
use super::raster::nearest;

const SIDE: usize = 256;

static TILE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let mut random = Random::new(1);
    let mut tile = vec![0.0; SIDE * SIDE];
    for (cell, weight) in [(32, 0.8), (16, 0.45), (8, 0.24), (4, 0.13), (2, 0.07)] {
        let cells = SIDE / cell;
        let lattice: Vec<f32> = (0..cells * cells).map(|_| random.spread(weight)).collect();
        let locate = |at: usize| {
            (at / cell, (at / cell + 1) % cells, smoothstep(0.0, cell as f32, (at % cell) as f32))
        };
        for (y, row) in tile.chunks_mut(SIDE).enumerate() {
            let (above, below, down) = locate(y);
            let column =
                |x: usize| lerp(lattice[above * cells + x], lattice[below * cells + x], down);
            for (x, value) in row.iter_mut().enumerate() {
                // Shifting each octave keeps the lattices from lining up.
                let (left, right, along) = locate((x + cell / 2 + 5) % SIDE);
                *value += lerp(column(left), column(right), along);
            }
        }
    }
    tile
});

/// Fractal noise, mostly within -1..1, whose largest features are 32 units wide. It holds for
/// coordinates within 16,000 of zero.
#[inline]
pub fn noise(x: f32, y: f32) -> f32 {
    let tile = &TILE[..SIDE * SIDE];
    let split = |at: f32| {
        let fixed = nearest(at * 256.0);
        ((fixed >> 8) as usize % SIDE, (fixed & 255) as f32 / 256.0)
    };
    let ((left, along), (above, down)) = (split(x), split(y));
    let row = |y: usize| lerp(tile[y * SIDE + left], tile[y * SIDE + (left + 1) % SIDE], along);
    lerp(row(above), row((above + 1) % SIDE), down)
}

/// White noise in -1..1.
pub fn grain(seed: u32) -> f32 {
    let bits = seed.wrapping_mul(0x9e37_79b1);
    let bits = (bits ^ (bits >> 15)).wrapping_mul(0x85eb_ca6b);
    ((bits ^ (bits >> 13)) & 0xffff) as f32 / 32768.0 - 1.0
}

/// The whole and fractional parts of a value above -1024; `floor` is a library call on x86-64.
#[inline]
pub fn cell(value: f32) -> (u32, f32) {
    let whole = (value + 1024.0) as i32;
    (whole as u32, value + 1024.0 - whole as f32)
}

/// A triangle wave of period 1: 0 at whole numbers and 1 halfway between.
#[inline]
pub fn zigzag(value: f32) -> f32 {
    1.0 - (2.0 * cell(value).1 - 1.0).abs()
}
