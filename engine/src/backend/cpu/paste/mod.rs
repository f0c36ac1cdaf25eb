//! The paste primitive: each row of the canvas, cell by cell.

use super::convert::{Fill, convert};
use super::{Source, require};
use crate::error::Result;
use crate::primitive::Paste;
use crate::tensor::TensorInfo;

pub fn run(
    paste: &Paste,
    inputs: &[Source<'_>],
    output: &TensorInfo,
    out: &mut [u8],
) -> Result<()> {
    let canvas = output.extent();
    require(paste.fill.len() == canvas.channels, "its fill has the wrong channels")?;
    let fill = Fill::new(&paste.fill, output.dtype);
    let pixel = canvas.channels * output.dtype.size();
    for (rows, cells) in paste.grid.rows() {
        for y in rows {
            let mut x = 0;
            for cell in cells {
                let width = cell.end_x as usize - x;
                let out = &mut out[(y * canvas.width + x) * pixel..][..width * pixel];
                if let Some(source) = inputs.get(cell.owner as usize) {
                    let [down, right] = paste.shifts[cell.owner as usize];
                    let first = y.wrapping_add_signed(down as isize) * source.info.extent().width
                        + x.wrapping_add_signed(right as isize);
                    let pixel = canvas.channels * source.info.dtype.size();
                    let bytes = &source.bytes[first * pixel..][..width * pixel];
                    convert(source.info.dtype, bytes, output.dtype, out);
                } else {
                    fill.write(out);
                }
                x += width;
            }
        }
    }
    Ok(())
}
