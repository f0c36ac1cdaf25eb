//! Run-length masks. Runs go down the columns, and alternate from a run of background.

use super::json::{Counts, Runs};
use pasteup_codec::MAX_PIXELS;
use pasteup_ir::annotation::{Outline, Transform};
use pasteup_ir::error::{Result, fail};

/// The limit on a mask's sides, since a few bytes can describe a mask of any size.
const MAX_SIDE: usize = 1 << 16;

/// Traces a run-length mask's outline. `image` is its image's height and width, if the file
/// states them, which the mask must match.
pub fn decode(runs: &Runs, image: Option<[usize; 2]>) -> Result<Outline> {
    let Some(&[height, width]) = runs.size.valid().map(Vec::as_slice) else {
        fail!("its mask needs a `size` of a height and a width");
    };
    let [height, width] = [height, width].map(|side| usize::try_from(side).unwrap_or(0));
    if let Some([rows, columns]) = image.filter(|&size| size != [height, width]) {
        fail!("its mask is {height}×{width}, but its image is {rows}×{columns}; fix `size`");
    }
    let pixels = height.saturating_mul(width);
    if !(1..=MAX_PIXELS).contains(&pixels) || height.max(width) > MAX_SIDE {
        fail!(
            "its mask is {height}×{width}; a mask has from 1 to {MAX_PIXELS} pixels, and at most \
             {MAX_SIDE} a side"
        );
    }
    let counts = runs.counts.valid();
    let ends = counts.and_then(|counts| match counts {
        Counts::Plain(counts) => ends(counts),
        Counts::Compressed(text) => ends(&expand(text)?),
    });
    let Some(ends) = ends.filter(|ends| ends.last() == Some(&pixels)) else {
        fail!("its `counts` are not runs that add up to {height}×{width}; encode the mask again");
    };
    // The columns are traced as if they were rows.
    let transpose = Transform([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    Ok(Outline::of_runs(ends.as_chunks().0, height).moved(&transpose))
}

fn ends(counts: &[i64]) -> Option<Vec<usize>> {
    let mut end = 0usize;
    let advance = |&count| {
        end = end.checked_add(usize::try_from(count).ok()?)?;
        Some(end)
    };
    counts.iter().map(advance).collect()
}

/// A compressed count is a signed number in groups of five bits, lowest first, one character each.
/// From the fourth on, it is the difference from the count two before.
fn expand(text: &str) -> Option<Vec<i64>> {
    const MORE: u8 = 1 << 5;
    let mut counts: Vec<i64> = Vec::new();
    let (mut value, mut bits) = (0i64, 0);
    for character in text.bytes() {
        let group = character.checked_sub(b'0').filter(|&group| group < 2 * MORE && bits < 55)?;
        value |= i64::from(group % MORE) << bits;
        bits += 5;
        if group < MORE {
            let signed = value << (64 - bits) >> (64 - bits);
            let base = if counts.len() > 2 { counts[counts.len() - 2] } else { 0 };
            counts.push(base.checked_add(signed)?);
            (value, bits) = (0, 0);
        }
    }
    (bits == 0).then_some(counts)
}

pub fn encode(outline: &Outline, height: usize, width: usize) -> Vec<usize> {
    let mask = outline.mask(height, width);
    let (mut counts, mut run) = (Vec::new(), 0);
    for at in (0..width).flat_map(|x| (0..height).map(move |y| y * width + x)) {
        if usize::from(mask[at]) != counts.len() % 2 {
            counts.push(std::mem::take(&mut run));
        }
        run += 1;
    }
    counts.push(run);
    counts
}
