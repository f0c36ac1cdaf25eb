//! The resample primitive.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod fixed;
mod float;
mod nearest;
mod taps;

use super::{Avx2, Source, Target, require};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::{Filter, Resample};
use pasteup_ir::tensor::{DType, Extent, HostBlock, TensorInfo};
use std::cell::Cell;

/// The part of the input that the filters see.
#[derive(Clone, Copy)]
struct Window<'a> {
    /// The input's bytes, from the window's first pixel on.
    bytes: &'a [u8],
    /// Bytes from one row to the next.
    stride: usize,
    extent: Extent,
    dtype: DType,
}

impl<'a> Window<'a> {
    fn row(&self, y: usize) -> &'a [u8] {
        &self.bytes[y * self.stride..]
            [..self.extent.width * self.extent.channels * self.dtype.size()]
    }
}

pub fn run(
    resample: &Resample,
    source: Source<'_>,
    output: &TensorInfo,
    out: Target<'_>,
    avx2: Option<Avx2>,
) -> Result<()> {
    let (from, to, part) = (source.info.extent(), output.extent(), resample.window);
    require(
        from.channels == to.channels
            && (1..=from.height.saturating_sub(part.y)).contains(&part.height)
            && (1..=from.width.saturating_sub(part.x)).contains(&part.width),
        "its window is not inside its input",
    )?;
    let dtype = source.info.dtype;
    let pixel = from.channels * dtype.size();
    let window = Window {
        bytes: &source.bytes[(part.y * from.width + part.x) * pixel..],
        stride: from.width * pixel,
        extent: Extent { height: part.height, width: part.width, channels: from.channels },
        dtype,
    };
    if [resample.vertical.filter, resample.horizontal.filter] == [Filter::Nearest; 2] {
        nearest::run(resample, window, output, out);
        Ok(())
    } else if [dtype, output.dtype] == [DType::U8; 2] {
        fixed::run(resample, window, to, out, avx2)
    } else {
        float::run(resample, window, output, out)
    }
}

/// Runs `work` with scratch bytes: stale, and aligned for any element. Each thread keeps its
/// buffer, because faulting in fresh pages costs more than resampling them.
fn with_scratch(bytes: usize, work: impl FnOnce(&mut [u8])) -> Result<()> {
    const MAX_KEPT: usize = 16 << 20;
    thread_local!(static KEPT: Cell<HostBlock> = Cell::default());

    let mut block = KEPT.take();
    if block.bytes().len() < bytes {
        let roomy = if bytes < MAX_KEPT { bytes.next_power_of_two() } else { bytes };
        block = HostBlock::allocate(roomy).map_err(|_| {
            Error::failed("out of memory between the passes of a resize; use a smaller size")
        })?;
    }
    work(&mut block.bytes_mut()[..bytes]);
    if block.bytes().len() <= MAX_KEPT {
        KEPT.set(block);
    }
    Ok(())
}
