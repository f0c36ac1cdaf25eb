//! The paste primitive: each row of the canvas, cell by cell.

use super::cache::{Copier, prefetch};
use super::convert::{Fill, convert};
use super::{Source, require};
use crate::error::Result;
use crate::primitive::Paste;
use crate::tensor::TensorInfo;
use std::ops::Range;

/// How many rows ahead sources are fetched: the processor cannot guess where short runs start.
const LOOKAHEAD: usize = 2;

/// A cell, in bytes.
struct Run<'a> {
    /// Its part of a canvas row.
    columns: Range<usize>,
    /// From its first pixel on, or `None` for the fill.
    source: Option<&'a [u8]>,
    source_stride: usize,
    source_len: usize,
}

impl<'a> Run<'a> {
    /// `y` counts from the top of the band.
    fn source_row(&self, y: usize) -> Option<&'a [u8]> {
        self.source.map(|bytes| &bytes[y * self.source_stride..][..self.source_len])
    }
}

pub fn run(
    paste: &Paste,
    inputs: &[Source<'_>],
    output: &TensorInfo,
    out: &mut [u8],
    copier: &Copier,
) -> Result<()> {
    let canvas = output.extent();
    let (from, to) = (inputs.first().map_or(output.dtype, |input| input.info.dtype), output.dtype);
    require(
        paste.fill.len() == canvas.channels
            && paste.shifts.len() == inputs.len()
            && paste.grid.bands.last().is_some_and(|band| band.end_y as usize == canvas.height)
            && inputs.iter().all(|input| {
                input.info.dtype == from && input.info.extent().channels == canvas.channels
            }),
        "its pastes do not suit its canvas",
    )?;
    let runs = runs(paste, inputs, output)?;
    let mut later = runs.as_slice();
    let mut rows = Vec::with_capacity(canvas.height);
    for (band, cells) in paste.grid.rows() {
        let runs = later.split_off(..cells.len()).unwrap_or_default();
        rows.extend((0..band.len()).map(|y| (runs, y)));
    }

    let fill = Fill::new(&paste.fill, to);
    for (index, row) in out.chunks_exact_mut(out.len() / canvas.height).enumerate() {
        if let Some(&(runs, y)) = rows.get(index + LOOKAHEAD) {
            runs.iter().filter_map(|run| run.source_row(y)).for_each(prefetch);
        }
        let (runs, y) = rows[index];
        for run in runs {
            let out = &mut row[run.columns.clone()];
            match run.source_row(y) {
                Some(source) if from == to => copier.copy(source, out),
                Some(source) => convert(from, source, to, out),
                None => fill.write(out),
            }
        }
    }
    Ok(())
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
