//! The paste primitive: each row of the canvas, cell by cell.

use super::convert::{Fill, convert};
use super::{Source, Target, require};
use pasteup_ir::cache_hints::{Copier, prefetch};
use pasteup_ir::error::Result;
use pasteup_ir::primitive::Paste;
use pasteup_ir::tensor::{DType, TensorInfo};
use std::ops::Range;

/// How many rows ahead sources are prefetched, as the hardware can't predict where short runs
/// start.
const LOOKAHEAD: usize = 2;

/// A cell, in bytes.
struct Run<'a> {
    /// Its part of a canvas row.
    columns: Range<usize>,
    /// The source's bytes from the cell's first pixel on, or `None` for the fill.
    source: Option<&'a [u8]>,
    source_stride: usize,
    source_len: usize,
}

impl<'a> Run<'a> {
    /// The cell's source bytes in row `y`, counted from the top of its band.
    fn source_row(&self, y: usize) -> Option<&'a [u8]> {
        self.source.map(|bytes| &bytes[y * self.source_stride..][..self.source_len])
    }
}

/// A paste that is ready to give any of its rows.
pub struct Canvas<'a> {
    pub info: &'a TensorInfo,
    runs: Vec<Run<'a>>,
    /// For each row, its runs and how far it is from the top of its band.
    rows: Vec<(Range<usize>, usize)>,
    from: DType,
    fill: Fill,
    copier: &'a Copier,
}

pub fn run(
    paste: &Paste,
    inputs: &[Source<'_>],
    output: &TensorInfo,
    out: Target<'_>,
    copier: &Copier,
) -> Result<()> {
    let canvas = Canvas::new(paste, inputs, output, copier)?;
    out.fill(output.extent().height, canvas.row_bytes(), |rows, out| canvas.write(rows, out));
    Ok(())
}

impl<'a> Canvas<'a> {
    pub fn new(
        paste: &Paste,
        inputs: &[Source<'a>],
        info: &'a TensorInfo,
        copier: &'a Copier,
    ) -> Result<Self> {
        let canvas = info.extent();
        let from = inputs.first().map_or(info.dtype, |input| input.info.dtype);
        require(
            paste.fill.len() == canvas.channels
                && paste.shifts.len() == inputs.len()
                && paste.grid.bands.last().is_some_and(|band| band.end_y as usize == canvas.height)
                && inputs.iter().all(|input| {
                    input.info.dtype == from && input.info.extent().channels == canvas.channels
                }),
            "its pastes do not suit its canvas",
        )?;
        let (mut rows, mut first) = (Vec::with_capacity(canvas.height), 0);
        for (band, cells) in paste.grid.rows() {
            rows.extend((0..band.len()).map(|y| (first..first + cells.len(), y)));
            first += cells.len();
        }
        let (runs, fill) = (runs(paste, inputs, info)?, Fill::new(&paste.fill, info.dtype));
        Ok(Self { info, runs, rows, from, fill, copier })
    }

    pub fn row_bytes(&self) -> usize {
        self.info.strides()[0] * self.info.dtype.size()
    }

    pub fn write(&self, rows: Range<usize>, out: &mut [u8]) {
        let (from, to) = (self.from, self.info.dtype);
        for (index, row) in rows.zip(out.chunks_exact_mut(self.row_bytes())) {
            if let Some((runs, y)) = self.rows.get(index + LOOKAHEAD).cloned() {
                self.runs[runs].iter().filter_map(|run| run.source_row(y)).for_each(prefetch);
            }
            let (runs, y) = self.rows[index].clone();
            for run in &self.runs[runs] {
                let out = &mut row[run.columns.clone()];
                match run.source_row(y) {
                    Some(source) if from == to => self.copier.copy(source, out),
                    Some(source) => convert(from, source, to, out),
                    None => self.fill.write(out),
                }
            }
        }
    }
}

/// One run for each cell of the grid.
fn runs<'a>(paste: &Paste, inputs: &[Source<'a>], output: &TensorInfo) -> Result<Vec<Run<'a>>> {
    let canvas = output.extent();
    let pixel = canvas.channels * output.dtype.size();
    let mut runs = Vec::with_capacity(paste.grid.cells.len());
    for (rows, cells) in paste.grid.rows() {
        let mut left = 0;
        for cell in cells {
            let right = cell.end_x as usize;
            let columns = left * pixel..right * pixel;
            let mut run = Run { columns, source: None, source_stride: 0, source_len: 0 };
            if let Some(input) = inputs.get(cell.owner as usize) {
                let from = input.info.extent();
                let [down, across] = paste.shifts[cell.owner as usize];
                let y = rows.start.wrapping_add_signed(down as isize);
                let x = left.wrapping_add_signed(across as isize);
                require(
                    y.saturating_add(rows.len()) <= from.height
                        && x.saturating_add(right - left) <= from.width,
                    "a paste reaches outside its source",
                )?;
                let pixel = from.channels * input.info.dtype.size();
                run.source = Some(&input.bytes[(y * from.width + x) * pixel..]);
                (run.source_stride, run.source_len) = (from.width * pixel, (right - left) * pixel);
            }
            runs.push(run);
            left = right;
        }
        require(left == canvas.width, "its grid does not cover its canvas")?;
    }
    Ok(runs)
}
