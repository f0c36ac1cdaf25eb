//! Rasterises outlines to masks, and traces masks to outlines.

use super::{Outline, Point};

impl Outline {
    /// Sets to `value` each pixel of a mask whose centre the outline holds.
    pub fn paint<T: Copy>(&self, mask: &mut [T], width: usize, value: T) {
        let height = mask.len().checked_div(width).unwrap_or(0);
        // The first pixel whose centre is at or past a position.
        let pixel = |position: f32, len: usize| ((position - 0.5).ceil() as usize).min(len);
        // For each row that an edge crosses: the row, the column, and whether it runs up or down.
        let mut crossings: Vec<(usize, usize, i32)> = Vec::new();
        for (from, to) in self.edges() {
            let (top, bottom, winding) =
                if from[1] < to[1] { (from, to, 1) } else { (to, from, -1) };
            let slope = (bottom[0] - top[0]) / (bottom[1] - top[1]);
            let column = |row: usize| pixel(top[0] + (row as f32 + 0.5 - top[1]) * slope, width);
            crossings.extend(
                (pixel(top[1], height)..pixel(bottom[1], height))
                    .map(|row| (row, column(row), winding)),
            );
        }
        crossings.sort_unstable();
        for row in crossings.chunk_by(|a, b| a.0 == b.0) {
            let mut winding = 0;
            for pair in row.windows(2) {
                winding += pair[0].2;
                if winding != 0 {
                    mask[pair[0].0 * width..][pair[0].1..pair[1].1].fill(value);
                }
            }
        }
    }

    /// A row-major mask, with 1 inside the outline and 0 outside.
    pub fn mask(&self, height: usize, width: usize) -> Vec<u8> {
        let mut mask = vec![0; height * width];
        self.paint(&mut mask, width, 1);
        mask
    }

    pub fn holds(&self, [x, y]: Point) -> bool {
        let winding = |(from, to): (Point, Point)| {
            let crosses = (from[1] <= y) != (to[1] <= y)
                && from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0]) <= x;
            if !crosses {
                0
            } else if from[1] < to[1] {
                1
            } else {
                -1
            }
        };
        self.edges().map(winding).sum::<i32>() != 0
    }

    fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        self.rings
            .iter()
            .flat_map(|ring| ring.iter().copied().zip(ring.iter().copied().cycle().skip(1)))
    }

    /// The exact border of a mask, holes included. Its runs are ascending ranges of pixels, counted
    /// row by row. No pixel is visited, so the work grows only with the border.
    pub fn of_runs(runs: &[[usize; 2]], width: usize) -> Self {
        // A side is an end of a run in one row. Left ones lead up, and right ones down.
        let mut ends = Vec::new();
        for (index, [y, left, right]) in row_pieces(runs, width).into_iter().enumerate() {
            let (up, down) = (2 * index, 2 * index + 1);
            let end = |y, x, side, arrives| SideEnd { y, x, is_left: side == up, side, arrives };
            ends.extend([end(y + 1, left, up, false), end(y, left, up, true)]);
            ends.extend([end(y, right, down, false), end(y + 1, right, down, true)]);
        }
        // Along each line between rows, the border joins the ends in pairs.
        ends.sort_unstable_by_key(|end| (end.y, end.x, end.is_left));
        let mut links = vec![None; ends.len() / 2];
        for &[a, b] in ends.as_chunks().0 {
            let (from, to) = if a.arrives { (a, b) } else { (b, a) };
            links[from.side] = Some((from, to));
        }
        let mut rings = Vec::new();
        for first in 0..links.len() {
            let (mut ring, mut side) = (Vec::new(), first);
            while let Some((from, to)) = links[side].take() {
                if from.x != to.x {
                    ring.extend([from, to].map(|end| [end.x as f32, end.y as f32]));
                }
                side = to.side;
            }
            rings.extend((!ring.is_empty()).then_some(ring));
        }
        Self { rings }
    }

    #[cfg(test)]
    pub fn of_mask(mask: &[u8], width: usize) -> Self {
        let filled = (0..mask.len()).filter(|&at| mask[at] != 0);
        Self::of_runs(&filled.map(|at| [at, at + 1]).collect::<Vec<_>>(), width)
    }
}

#[derive(Clone, Copy)]
struct SideEnd {
    y: usize,
    x: usize,
    /// Right sides sort first, which keeps pixels that touch only at a corner apart.
    is_left: bool,
    side: usize,
    arrives: bool,
}

/// Splits runs at row ends and merges adjacent ones, giving `[row, first column, end column]`.
fn row_pieces(runs: &[[usize; 2]], width: usize) -> Vec<[usize; 3]> {
    let mut pieces: Vec<[usize; 3]> = Vec::new();
    for &[start, end] in runs.iter().filter(|[start, end]| start < end && width > 0) {
        for y in start / width..end.div_ceil(width) {
            let [left, right] = [start, end].map(|at| at.saturating_sub(y * width).min(width));
            match pieces.last_mut() {
                Some([row, _, last]) if (*row, *last) == (y, left) => *last = right,
                _ => pieces.push([y, left, right]),
            }
        }
    }
    pieces
}
