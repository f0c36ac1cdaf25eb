//! Overlapping pastes, resolved into cells that each have one source.
//!
//! Every pixel lies in exactly one cell, so a back end writes it once, in any order.
//!
//! A sweep down the canvas gives bands of rows, each cut into its own cells. Edges that a later paste hides
//! are dropped, which keeps 64 pastes near a thousand cells where a full grid of all edges has 16,000.

use super::Rect;
use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// Rows of the canvas that share their cells. It starts where the band above ends.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    bytemuck::Pod,
    bytemuck::Zeroable,
    Serialize,
    Deserialize,
)]
#[repr(C)]
pub struct Band {
    pub end_y: u32,
    /// Where its cells end in [`Grid::cells`].
    pub end_cell: u32,
}

/// Columns of a band that have one source. It starts where the cell to its left ends.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    bytemuck::Pod,
    bytemuck::Zeroable,
    Serialize,
    Deserialize,
)]
#[repr(C)]
pub struct Cell {
    pub end_x: u32,
    /// The index of the topmost paste over the cell, or the number of pastes if none covers it.
    pub owner: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Grid {
    pub bands: Vec<Band>,
    pub cells: Vec<Cell>,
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
        let mut events: SmallVec<[u64; 16]> = SmallVec::with_capacity(2 * pastes.len());
        for (depth, paste) in (0..).zip(pastes.iter().rev()) {
            events.extend([paste.y, paste.y + paste.height].map(|y| (y as u64) << 32 | depth));
        }
        events.sort_unstable();

        let mut row = Row::new(&edges, &spans);
        let mut grid = Self {
            bands: Vec::with_capacity(events.len() + 1),
            cells: Vec::with_capacity((events.len() + 1) * edges.len().min(10)),
        };
        let (mut events, mut y) = (events.iter().peekable(), 0);
        while y < height as u32 {
            let mut has_changed = false;
            while let Some(&event) = events.next_if(|&event| event >> 32 == u64::from(y)) {
                has_changed |= row.toggle(event as u32 as usize);
            }
            y = events.peek().map_or(height as u32, |&next| (next >> 32) as u32);
            match grid.bands.last_mut() {
                // The edge that ended the band above is hidden under later pastes.
                Some(band) if !has_changed => band.end_y = y,
                _ => {
                    grid.cells.extend_from_slice(row.cells());
                    grid.bands.push(Band { end_y: y, end_cell: grid.cells.len() as u32 });
                }
            }
        }
        grid
    }

    /// A grid owned by paste 1 where a mask isn't 0, and by paste 0 elsewhere.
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

    /// The visible area of each of the `pastes`, in as few rectangles as the cells allow.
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

/// The row that the sweep is at. A column is the interval between two neighbouring `edges`.
///
/// Its loops are branchless, because which paste is on top is too random for branch prediction.
struct Row<'a> {
    edges: &'a [u32],
    /// The columns of each paste, by depth.
    spans: &'a [Range<usize>],
    /// A bit for each depth: the pastes that the row crosses.
    crossed: SmallVec<[u64; 4]>,
    /// For each word of `crossed`, for each column, the pastes that lie over that column in any row.
    over: SmallVec<[u64; 16]>,
    /// The least depth in each column, or the number of pastes. A final sentinel ends the last
    /// cell.
    depths: SmallVec<[u32; 16]>,
    cells: SmallVec<[Cell; 16]>,
}

impl<'a> Row<'a> {
    fn new(edges: &'a [u32], spans: &'a [Range<usize>]) -> Self {
        let words = spans.len().div_ceil(64);
        let mut over: SmallVec<[u64; 16]> = smallvec![0; words * edges.len()];
        for (columns, spans) in over.chunks_exact_mut(edges.len()).zip(spans.chunks(64)) {
            for (bit, span) in spans.iter().enumerate() {
                columns[span.start] ^= 1 << bit;
                columns[span.end] ^= 1 << bit;
            }
            (1..columns.len()).for_each(|column| columns[column] ^= columns[column - 1]);
        }
        let mut depths = smallvec![spans.len() as u32; edges.len() - 1];
        SmallVec::push(&mut depths, u32::MAX);
        let cells = smallvec![Cell { end_x: 0, owner: 0 }; edges.len()];
        Self { edges, spans, crossed: smallvec![0; words], over, depths, cells }
    }

    /// Adds a paste to the row or removes it. Returns whether the visible cells change.
    fn toggle(&mut self, depth: usize) -> bool {
        let (span, own) = (self.spans[depth].clone(), depth as u32);
        let (depths, fill) = (&mut self.depths[span.clone()], self.spans.len() as u32);
        self.crossed[depth / 64] ^= 1 << (depth % 64);
        let enters = self.crossed[depth / 64] >> (depth % 64) & 1 == 1;
        let shows = depths.iter().fold(false, |shows, &least| shows | (least >= own));
        if enters {
            depths.iter_mut().for_each(|least| *least = own.min(*least));
        } else if shows {
            depths.fill(fill);
            for (word, &crossed) in
                self.crossed.iter().enumerate().filter(|&(_, &crossed)| crossed != 0)
            {
                let over = &self.over[word * self.edges.len()..][span.clone()];
                for (least, &over) in depths.iter_mut().zip(over) {
                    let found = 64 * word as u32 + (over & crossed).trailing_zeros();
                    *least = std::hint::select_unpredictable(
                        over & crossed == 0,
                        *least,
                        found.min(*least),
                    );
                }
            }
        }
        shows
    }

    fn cells(&mut self) -> &[Cell] {
        let (cells, depths, pastes) =
            (&mut self.cells[..], &self.depths[..], self.spans.len() as u32);
        let mut len = 0;
        for ((&end_x, &depth), &next) in self.edges[1..].iter().zip(depths).zip(&depths[1..]) {
            cells[len] = Cell { end_x, owner: depth };
            len += usize::from(depth != next);
        }
        for cell in &mut cells[..len] {
            cell.owner = pastes.wrapping_sub(cell.owner + 1).min(pastes);
        }
        &cells[..len]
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
