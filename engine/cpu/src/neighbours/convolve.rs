//! The convolve primitive.

use super::{Rows, check, row};
use crate::convert::{load_f32, round_to_bytes, store_f32};
use crate::simd::with_avx2;
use crate::{Avx2, Source, ahead};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::{Convolve, Tap, reflect};
use pasteup_ir::tensor::{DType, Extent, TensorInfo};
use std::ops::Range;

/// How many rows are made together, a chunk of each in turn. They read mostly the same values, which
/// then stay in the L1 cache.
const BAND: usize = 8;

/// `before` is a convolution to F32 that comes between the source and this one, as the first pass of
/// a separable filter does. Only as many of its rows are held as this one reaches.
pub fn run(
    before: Option<&Convolve>,
    convolve: &Convolve,
    source: Source<'_>,
    output: &TensorInfo,
    out: &mut [u8],
    avx2: Option<Avx2>,
) -> Result<()> {
    check(source, output)?;
    let (size, len, dtype) = (output.extent(), output.strides()[0], output.dtype);
    let load = |y, to: &mut [f32]| load_f32(source.info.dtype, row(source, y), &mut to[..len]);
    let mut first = before.map(|before| Pass::new(before, size, 1, avx2));
    let mut pass = Pass::new(convolve, size, BAND, avx2);
    let (element, bytes) = (dtype.size(), len * dtype.size());
    for (top, out) in (0..).step_by(BAND).zip(out.chunks_mut(BAND * bytes)) {
        let (rows, mut fetched) = (top..size.height.min(top + BAND), 0);
        pass.prepare(rows, |y, to| {
            ahead::fetch(out, fetched, bytes);
            fetched += bytes;
            let Some(first) = &mut first else { return load(y, to) };
            first.prepare(y..y + 1, load);
            first.sum(
                #[inline(always)]
                |_, left, sums| to[left..][..sums.len()].copy_from_slice(sums),
            );
        });
        pass.sum(
            #[inline(always)]
            |row, left, sums| {
                let count = sums.len().min(len - left);
                let out = &mut out[row * bytes + left * element..][..count * element];
                match dtype {
                    // A constant length keeps the sums in registers.
                    DType::U8 if count == sums.len() => round_to_bytes(sums, out),
                    _ => store_f32(&mut sums[..count], dtype, out),
                }
            },
        );
    }
    Ok(())
}

/// One convolution, which makes its rows from the top down.
struct Pass<'a> {
    taps: &'a [Tap],
    /// How far the taps reach up or down.
    down: usize,
    rows: Rows<f32>,
    /// How many rows are prepared.
    count: usize,
    /// For each of those, each tap's offset in `rows`, and its weight.
    terms: Vec<(usize, f32)>,
    avx2: Option<Avx2>,
}

impl<'a> Pass<'a> {
    /// It makes up to `band` rows at a time.
    fn new(
        Convolve { taps, .. }: &'a Convolve,
        size: Extent,
        band: usize,
        avx2: Option<Avx2>,
    ) -> Self {
        let reach = taps.iter().fold([0; 2], |[down, across], tap| {
            [tap.down.unsigned_abs().max(down), tap.right.unsigned_abs().max(across)]
        });
        let [down, across] = reach.map(|n| n as usize);
        let rows = Rows::new(size, band + 2 * down, across, reflect);
        Self { taps, down, rows, count: 0, terms: Vec::new(), avx2 }
    }

    /// Gets ready to make these rows. `load` writes a row of the input.
    fn prepare(&mut self, wanted: Range<usize>, load: impl FnMut(usize, &mut [f32])) {
        self.rows.advance(wanted.end + self.down, load);
        self.count = wanted.len();
        self.terms.clear();
        for y in wanted {
            self.terms.extend(self.taps.iter().map(|tap| {
                let y = reflect(y as i64 + i64::from(tap.down), self.rows.size.height);
                (self.rows.offset(y, tap.right as isize), tap.weight)
            }));
        }
    }

    /// Gives `take` each chunk of sums, after the index of its row among those prepared, and that of
    /// its first element. A row's last chunk may reach past its end.
    #[inline(always)]
    fn sum(&self, take: impl FnMut(usize, usize, &mut [f32])) {
        // Eight vectors of sums are accumulated at once.
        match self.avx2.and_then(Avx2::avx512) {
            Some(avx512) => avx512.run(
                #[inline(always)]
                || self.sum_chunks::<128>(take),
            ),
            None => with_avx2(
                self.avx2,
                #[inline(always)]
                || self.sum_chunks::<64>(take),
            ),
        }
    }

    #[inline(always)]
    fn sum_chunks<const CHUNK: usize>(&self, mut take: impl FnMut(usize, usize, &mut [f32])) {
        let (Extent { width, channels, .. }, taps) = (self.rows.size, self.taps.len());
        for left in (0..width * channels).step_by(CHUNK) {
            let values = &self.rows.values[left..];
            for row in 0..self.count {
                let mut sums = [0.0; CHUNK];
                for &(offset, weight) in &self.terms[row * taps..][..taps] {
                    for (sum, value) in sums.iter_mut().zip(&values[offset..][..CHUNK]) {
                        *sum += value * weight;
                    }
                }
                take(row, left, &mut { sums });
            }
        }
    }
}
