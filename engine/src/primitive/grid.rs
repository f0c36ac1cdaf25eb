//! Overlapping pastes, resolved into cells that each have one source.
//!
//! Every pixel lies in exactly one cell, so a back end writes it once, in any order.

use super::Rect;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// Rows of the canvas that share their cells. It starts where the band above ends.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize,
)]
#[repr(C)]
pub struct Band {
    pub end_y: u32,
    /// Where its cells end in [`Grid::cells`].
    pub end_cell: u32,
}

/// Columns of a band that have one source. It starts where the cell to its left ends.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize,
)]
#[repr(C)]
pub struct Cell {
    pub end_x: u32,
    /// The index of the last paste over the cell, or the number of pastes where none is.
    pub owner: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    pub bands: Vec<Band>,
    pub cells: Vec<Cell>,
}

/// A set of small numbers, 64 to a word.
type Bits = SmallVec<[u64; 4]>;

fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// The members of `range` that fall in word number `index`, which holds at least one.
fn word_of(range: &Range<usize>, index: usize) -> u64 {
    let below = range.start.saturating_sub(index * 64);
    let above = (index * 64 + 64).saturating_sub(range.end);
    (u64::MAX << below) & (u64::MAX >> above)
}

impl Grid {
    /// Sweeps down a canvas of at least one pixel. The `pastes` lie inside it, none empty.
    pub fn sweep(height: usize, width: usize, pastes: &[Rect]) -> Self {
        let mut edges: SmallVec<[u32; 16]> = smallvec![0, width as u32];
        edges.extend(
            pastes.iter().flat_map(|paste| [paste.x, paste.x + paste.width].map(|x| x as u32)),
        );
        edges.sort_unstable();
        edges.dedup();
        let column = |x: usize| edges.partition_point(|&edge| edge < x as u32);
        let spans: SmallVec<[Range<usize>; 8]> = pastes
            .iter()
            .rev()
            .map(|paste| column(paste.x)..column(paste.x + paste.width))
            .collect();

        // Pastes go by depth here, the last one first. Each enters at one row and leaves at another.
        let mut events: SmallVec<[(u32, u32); 16]> = SmallVec::with_capacity(2 * pastes.len());
        for (depth, paste) in pastes.iter().rev().enumerate() {
            events.extend([paste.y, paste.y + paste.height].map(|y| (y as u32, depth as u32)));
        }
        events.sort_unstable_by_key(|&(y, _)| y);
        let mut events = events.as_slice();

        let mut row = RowSweep::new(&edges, &spans);
        let mut active: Bits = smallvec![0; pastes.len().div_ceil(64)];
        let mut grid = Self {
            bands: Vec::with_capacity(events.len() + 1),
            cells: Vec::with_capacity((events.len() + 1) * edges.len().min(10)),
        };
        let (mut y, mut above) = (0, 0..0);
        while y < height as u32 {
            while let Some((&(_, depth), later)) =
                events.split_first().filter(|(next, _)| next.0 == y)
            {
                active[depth as usize / 64] ^= 1 << (depth % 64);
                events = later;
            }
            y = events.first().map_or(height as u32, |&(next, _)| next);
            row.append_cells(&active, &mut grid.cells);
            let own = above.end..grid.cells.len();
            match grid.bands.last_mut() {
                // The edge that ended the band above is hidden under later pastes.
                Some(band) if grid.cells[above.clone()] == grid.cells[own.clone()] => {
                    band.end_y = y;
                    grid.cells.truncate(own.start);
                }
                _ => {
                    grid.bands.push(Band { end_y: y, end_cell: own.end as u32 });
                    above = own;
                }
            }
        }
        grid
    }

    /// Paste 1 where a mask isn't 0, and paste 0 elsewhere.
    pub fn of_mask(mask: &[u8], width: usize) -> Self {
        let mut grid = Self::default();
        for (y, row) in (1..).zip(mask.chunks_exact(width)) {
            let mut end_x = 0;
            for run in row.chunk_by(|&a, &b| (a == 0) == (b == 0)) {
                end_x += run.len() as u32;
                grid.cells.push(Cell { end_x, owner: u32::from(run[0] != 0) });
            }
            grid.bands.push(Band { end_y: y, end_cell: grid.cells.len() as u32 });
        }
        grid
    }

    /// What each of the `pastes` is left with, as few rectangles as the cells allow.
    pub fn rects(&self, pastes: usize) -> Vec<Vec<Rect>> {
        let mut rects: Vec<Vec<Rect>> = vec![Vec::new(); pastes];
        for (rows, cells) in self.rows() {
            let mut x = 0;
            for cell in cells {
                let rect =
                    Rect { y: rows.start, x, height: rows.len(), width: cell.end_x as usize - x };
                x += rect.width;
                let Some(own) = rects.get_mut(cell.owner as usize) else { continue };
                let continues = |above: &&mut Rect| {
                    (above.x, above.width, above.y + above.height) == (rect.x, rect.width, rect.y)
                };
                match own.iter_mut().rev().find(continues) {
                    Some(above) => above.height += rect.height,
                    None => own.push(rect),
                }
            }
        }
        rects
    }

    /// The grid of a canvas `factor` times as large.
    #[must_use]
    pub fn scaled(&self, factor: u32) -> Self {
        Self {
            bands: self
                .bands
                .iter()
                .map(|&band| Band { end_y: band.end_y * factor, ..band })
                .collect(),
            cells: self
                .cells
                .iter()
                .map(|&cell| Cell { end_x: cell.end_x * factor, ..cell })
                .collect(),
        }
    }

    /// Each band's rows and cells, from the top.
    pub fn rows(&self) -> impl Iterator<Item = (Range<usize>, &[Cell])> {
        self.bands.iter().scan(Band { end_y: 0, end_cell: 0 }, |above, &band| {
            let above = std::mem::replace(above, band);
            let cells = &self.cells[above.end_cell as usize..band.end_cell as usize];
            Some((above.end_y as usize..band.end_y as usize, cells))
        })
    }
}

/// Finds the cells of one band. A column is the stretch between two neighbouring `edges`.
struct RowSweep<'a> {
    edges: &'a [u32],
    /// The columns of each paste, by depth.
    spans: &'a [Range<usize>],
    uncovered: Bits,
    /// The columns that are the last of their cell, and the owner at each of those.
    cell_ends: Bits,
    owners: SmallVec<[u32; 16]>,
}

impl<'a> RowSweep<'a> {
    fn new(edges: &'a [u32], spans: &'a [Range<usize>]) -> Self {
        let words: Bits = smallvec![0; (edges.len() - 1).div_ceil(64)];
        let owners = smallvec![0; edges.len()];
        Self { edges, spans, uncovered: words.clone(), cell_ends: words, owners }
    }

    fn append_cells(&mut self, active: &[u64], cells: &mut Vec<Cell>) {
        let (uncovered, cell_ends) = (self.uncovered.as_mut_slice(), self.cell_ends.as_mut_slice());
        let owners = self.owners.as_mut_slice();
        uncovered.fill(u64::MAX);
        cell_ends.fill(0);
        let mut claim = |span: &Range<usize>, owner: usize| {
            let mut next_is_claimed = 0;
            for index in (span.start / 64..span.end.div_ceil(64)).rev() {
                let claimed = word_of(span, index) & uncovered[index];
                let ends = claimed & !(claimed >> 1 | next_is_claimed << 63);
                uncovered[index] &= !claimed;
                cell_ends[index] |= ends;
                ones(ends).for_each(|bit| owners[index * 64 + bit] = owner as u32);
                next_is_claimed = claimed & 1;
            }
        };
        let pastes = self.spans.len();
        for (index, &word) in active.iter().enumerate() {
            for depth in ones(word).map(|bit| index * 64 + bit) {
                claim(&self.spans[depth], pastes - 1 - depth);
            }
        }
        claim(&(0..self.edges.len() - 1), pastes);
        for (index, &word) in cell_ends.iter().enumerate() {
            for column in ones(word).map(|bit| index * 64 + bit) {
                cells.push(Cell { end_x: self.edges[column + 1], owner: owners[column] });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_edges_leave_no_trace() {
        let under = Rect { y: 3, x: 3, height: 2, width: 2 };
        let over = Rect { y: 2, x: 2, height: 4, width: 8 };
        let grid = Grid::sweep(6, 10, &[under, over]);
        let cell = |end_x, owner| Cell { end_x, owner };
        let rows: Vec<_> = grid.rows().collect();
        assert_eq!(rows, [(0..2, &[cell(10, 2)][..]), (2..6, &[cell(2, 2), cell(10, 1)])]);
    }

    #[test]
    fn a_cell_is_whole_across_many_columns() {
        let mut pastes: Vec<_> =
            (0..100).map(|n| Rect { y: 0, x: 3 * n, height: 1, width: 1 }).collect();
        pastes.push(Rect { y: 0, x: 0, height: 1, width: 300 });
        assert_eq!(Grid::sweep(1, 300, &pastes).cells, [Cell { end_x: 300, owner: 100 }]);
    }
}
