//! The table entries of `convolve.cu`, `convolve_line.cu`, `convolve_tile.cu` and `median.cu`.

use super::{Table, channels_per_job, image};
use pasteup_ir::primitive::Tap;
use pasteup_ir::tensor::{DType, TensorInfo};
use pasteup_kernels::{self as kernels, Image, NeighboursJob, THREADS};

/// The network of a window with more pixels would compile slowly, and outgrow the registers.
const MAX_NETWORK_PIXELS: usize = 81;

/// A median's radii, if its window is small enough for a network.
pub(super) fn network(radius: [usize; 2]) -> Option<[usize; 2]> {
    ((2 * radius[0] + 1) * (2 * radius[1] + 1) <= MAX_NETWORK_PIXELS).then_some(radius)
}

/// Which way the taps go, if they are consecutive pixels of the output's own row or column.
pub(super) fn line_is_vertical(taps: &[Tap]) -> Option<bool> {
    let first = taps.first()?;
    let is_row = (first.right..).zip(taps).all(|(right, tap)| (tap.down, tap.right) == (0, right));
    let is_column = (first.down..).zip(taps).all(|(down, tap)| (tap.down, tap.right) == (down, 0));
    (is_row || is_column).then_some(!is_row)
}

/// How many rows and columns the taps reach, if a tile has room for that margin.
pub(super) fn tile_radius(taps: &[Tap], channels: usize) -> Option<[u32; 2]> {
    let [down, right] = taps.iter().fold([0; 2], |[down, right], tap| {
        [tap.down.unsigned_abs().max(down), tap.right.unsigned_abs().max(right)]
    });
    let [rows, elements] = kernels::TILE_MARGIN;
    (down <= rows && right as usize * channels <= elements as usize).then_some([down, right])
}

/// A job for each group of as many channels as a kernel takes.
fn by_channels(job: NeighboursJob, types: [DType; 2]) -> impl Iterator<Item = NeighboursJob> {
    let channels = channels_per_job(job.input.channels as usize);
    (0..job.input.channels).step_by(channels as usize).map(move |first| {
        let [from, to] = types.map(|dtype| u64::from(first) * dtype.size() as u64);
        let input = Image { address: job.input.address + from, channels, ..job.input };
        NeighboursJob { input, output: job.output + to, ..job }
    })
}

impl Table {
    pub(super) fn convolve(
        &mut self,
        taps: &[Tap],
        (address, info): (u64, &TensorInfo),
        (output, dtype): (u64, DType),
    ) {
        let (input, taps_at) = (image(address, info), self.append(taps));
        let job =
            NeighboursJob { input, output, taps: taps.len() as u32, taps_at, ..Default::default() };
        let tiles = |input: Image, vertical: bool| {
            let [rows, columns] = kernels::LINE_TILES[usize::from(vertical)];
            input.height.div_ceil(rows) * input.width.div_ceil(columns / input.channels)
        };
        match line_is_vertical(taps).filter(|_| self.general.is_none()) {
            // Down a column, each element of a row counts as a pixel.
            Some(true) => {
                let input =
                    Image { width: input.row_stride, channels: 1, column_stride: 1, ..input };
                self.push_job(NeighboursJob { input, ..job }, tiles(input, true));
            }
            Some(false) => {
                for job in by_channels(job, [info.dtype, dtype]) {
                    self.push_job(job, tiles(job.input, false));
                }
            }
            None if self.general.is_none()
                && let Some([radius_y, radius_x]) = tile_radius(taps, input.channels as usize) =>
            {
                let across = input.row_stride.div_ceil(THREADS - 2 * radius_x * input.channels);
                let blocks = input.height.div_ceil(kernels::TILE_ROWS) * across;
                self.push_job(NeighboursJob { radius_y, radius_x, ..job }, blocks);
            }
            None => {
                let threads = input.height.div_ceil(kernels::CONVOLVE_ROWS) * input.row_stride;
                self.push_job(job, threads.div_ceil(THREADS));
            }
        }
    }

    pub(super) fn median(
        &mut self,
        radius: [usize; 2],
        (address, info): (u64, &TensorInfo),
        output: u64,
    ) {
        let (input, [radius_y, radius_x]) = (image(address, info), radius.map(|n| n as u32));
        let packs_bytes = info.dtype == DType::U8 && self.general.is_none();
        let rows = kernels::MEDIAN_BAND * if packs_bytes { 2 } else { 1 };
        let job = NeighboursJob { input, output, radius_y, radius_x, ..Default::default() };
        for job in by_channels(job, [info.dtype; 2]) {
            let columns = THREADS / job.input.channels - 2 * radius_x;
            self.push_job(job, input.height.div_ceil(rows) * input.width.div_ceil(columns));
        }
    }
}
