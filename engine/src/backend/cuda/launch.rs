//! A step's jobs, written out as the table that their kernel reads.

use crate::backend::Results;
use crate::error::{Result, fail};
use crate::plan::Plan;
use crate::primitive::{Axis, Filter, Job, JobId, Map, Paste, Resample, Work};
use crate::tensor::{DType, Element, TensorInfo, with_element};
use bytemuck::Pod;
use pasteup_kernels::{
    self as kernels, Image, Kernel, Launch, MapChannel, MapJob, PasteJob, PasteSource,
    ResampleAxis, ResampleJob,
};

/// Spare bytes at both ends of a fill row, which keep the kernel on its fast path.
const FILL_MARGIN: usize = 32;

fn element(dtype: DType) -> kernels::Element {
    match dtype {
        DType::U8 => "u8",
        DType::U16 => "u16",
        DType::I16 => "i16",
        DType::I32 => "i32",
        DType::I64 => "i64",
        DType::F16 => "f16",
        DType::F32 => "f32",
    }
}

/// How many channels each of a resample's kernel jobs takes: as many as divide them evenly.
fn lanes(channels: usize) -> u32 {
    (1..=kernels::RESAMPLE_LANES)
        .rev()
        .find(|&lanes| channels.is_multiple_of(lanes as usize))
        .unwrap_or(1)
}

/// The kernel for a job, unless it is one that no kernel does.
pub fn kernel(plan: &Plan, job: &Job) -> Option<Kernel> {
    let source = job.work.inputs().first().map_or(&job.output, |&input| &plan.jobs[input].output);
    let (input, output) = (element(source.dtype), element(job.output.dtype));
    let channels = job.output.extent().channels;
    match &job.work {
        Work::Given(_) | Work::Decode(_) => None,
        Work::Map(map) => {
            let channels = if channels == 3 && source.extent().channels == 3 { 3 } else { 0 };
            Some(Kernel::Map { input, output, normalize: map.normalize.is_some(), channels })
        }
        Work::Resample(resample) => {
            let nearest =
                [resample.vertical.filter, resample.horizontal.filter] == [Filter::Nearest; 2];
            Some(Kernel::Resample { input, output, nearest, lanes: lanes(channels) })
        }
        Work::Paste(_) if input == output => Some(Kernel::Paste),
        Work::Paste(_) => Some(Kernel::ConvertingPaste { input, output }),
    }
}

fn image(address: u64, info: &TensorInfo) -> Image {
    let (extent, [row_stride, column_stride, channel_stride]) =
        (info.extent(), info.strides().map(|n| n as u32));
    let [height, width, channels] =
        [extent.height, extent.width, extent.channels].map(|n| n as u32);
    Image { address, height, width, channels, row_stride, column_stride, channel_stride }
}

/// One element's bytes, followed by zeros.
fn element_bytes(value: f64, dtype: DType) -> [u8; 8] {
    let mut bytes = [0; 8];
    with_element!(dtype, T => bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&<T as Element>::from_f64(value))));
    bytes
}

/// A launch in the making. A lane keeps one, for its buffers.
#[derive(Default)]
pub struct Table {
    pub bytes: Vec<u8>,
    jobs: Vec<u8>,
    first_blocks: Vec<u32>,
    blocks: u64,
    /// The latest fill row's pixel, width and place, as most samples have the same.
    fill_row: Option<(Vec<u8>, usize, u32)>,
}

impl Table {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.jobs.clear();
        self.first_blocks.clear();
        (self.blocks, self.fill_row) = (0, None);
    }

    /// Adds a job, whose inputs are on the GPU and whose result goes to `target`.
    pub fn add(&mut self, job: &Job, target: u64, results: &Results) -> Result<()> {
        let input = |id: JobId| {
            let tensor = results.get(id)?;
            Ok((tensor.cuda_address().ok_or_else(crate::backend::missing_input)?, tensor.info()))
        };
        match &job.work {
            Work::Map(map) => self.map(map, input(map.input)?, target, &job.output),
            Work::Resample(resample) => {
                self.resample(resample, input(resample.input)?, target, &job.output)
            }
            Work::Paste(paste) => self.paste(paste, input, target, &job.output)?,
            Work::Given(_) | Work::Decode(_) => {}
        }
        Ok(())
    }

    /// Completes [`Self::bytes`], and gives the launch with its number of blocks, if it has any.
    pub fn finish(&mut self) -> Result<Option<(Launch, u32)>> {
        let first_blocks_at = self.align();
        self.bytes.extend_from_slice(bytemuck::cast_slice(&self.first_blocks));
        let jobs_at = self.align();
        self.bytes.extend_from_slice(&self.jobs);
        if self.blocks.max(self.bytes.len() as u64) > i32::MAX as u64 {
            fail!("the batch is too large for one launch; lower the batch size");
        }
        let launch = Launch { first_blocks_at, jobs_at, jobs: self.first_blocks.len() as u32 };
        Ok((self.blocks > 0).then_some((launch, self.blocks as u32)))
    }

    /// Pads the table so that anything may follow, and says where that will be.
    fn align(&mut self) -> u32 {
        self.bytes.resize(self.bytes.len().next_multiple_of(16), 0);
        self.bytes.len() as u32
    }

    fn append<T: Pod>(&mut self, items: &[T]) -> u32 {
        let at = self.align();
        self.bytes.extend_from_slice(bytemuck::cast_slice(items));
        at
    }

    fn push_job(&mut self, job: impl Pod, blocks: u32) {
        if blocks > 0 {
            self.jobs.extend_from_slice(bytemuck::bytes_of(&job));
            self.first_blocks.push(self.blocks as u32);
            self.blocks += u64::from(blocks);
        }
    }

    fn map(
        &mut self,
        map: &Map,
        (address, info): (u64, &TensorInfo),
        target: u64,
        output: &TensorInfo,
    ) {
        let channels_at = self.align().into();
        for (index, &fill) in map.fill.iter().enumerate() {
            let mut channel = MapChannel {
                fill: u64::from_ne_bytes(element_bytes(fill, output.dtype)),
                ..MapChannel::default()
            };
            if let Some(normalize) = map.normalize.as_ref().and_then(|all| all.get(index)) {
                (channel.mean, channel.scale, channel.shift) =
                    (normalize.mean, normalize.scale, normalize.shift);
            }
            self.bytes.extend_from_slice(bytemuck::bytes_of(&channel));
        }
        let (input, output) = (image(address, info), image(target, output));
        let [(first_y, step_y), (first_x, step_x)] =
            [(0, output.height), (1, output.width)].map(|(axis, len)| {
                if map.mirror[axis] {
                    ((map.anchor[axis] + i64::from(len) - 1) as i32, -1)
                } else {
                    (map.anchor[axis] as i32, 1)
                }
            });
        let blocks = (output.height * output.width).div_ceil(kernels::MAP_PIXELS);
        self.push_job(
            MapJob { input, output, first_y, first_x, step_y, step_x, channels_at },
            blocks,
        );
    }

    fn resample(
        &mut self,
        resample: &Resample,
        (address, info): (u64, &TensorInfo),
        target: u64,
        output: &TensorInfo,
    ) {
        let axis = |axis: Axis| ResampleAxis {
            start: axis.start,
            step: axis.step,
            support: axis.support(),
            narrowing: 1.0 / axis.widening(),
            filter: axis.filter as u64,
        };
        let (window, [row_stride, channels, _]) = (resample.window, info.strides());
        for channel in (0..channels).step_by(lanes(channels) as usize) {
            let corner =
                (window.y * row_stride + window.x * channels + channel) * info.dtype.size();
            let input = Image {
                height: window.height as u32,
                width: window.width as u32,
                ..image(address + corner as u64, info)
            };
            let output = image(target + (channel * output.dtype.size()) as u64, output);
            let blocks = output.height.div_ceil(kernels::RESAMPLE_TILE)
                * output.width.div_ceil(kernels::RESAMPLE_TILE);
            self.push_job(
                ResampleJob {
                    input,
                    output,
                    vertical: axis(resample.vertical),
                    horizontal: axis(resample.horizontal),
                },
                blocks,
            );
        }
    }

    fn paste<'a>(
        &mut self,
        paste: &Paste,
        input: impl Fn(JobId) -> Result<(u64, &'a TensorInfo)>,
        target: u64,
        output: &TensorInfo,
    ) -> Result<()> {
        let extent = output.extent();
        let source_type = paste
            .inputs
            .first()
            .map(|&first| input(first))
            .transpose()?
            .map(|(_, info)| info.dtype);
        // The kernel counts bytes, unless it converts.
        let unit = if source_type.is_some_and(|dtype| dtype != output.dtype) {
            output.dtype.size()
        } else {
            1
        };
        let pixel = (extent.channels * output.dtype.size() / unit) as u32;
        let fill = PasteSource {
            address: self.fill_row(paste, output).into(),
            len: extent.width as u32 * pixel + 2 * (FILL_MARGIN / unit) as u32,
            pitch: 0,
            shift: (FILL_MARGIN / unit) as u32,
            in_table: 1,
        };
        let sources_at = self.align();
        for (&id, &[down, right]) in paste.inputs.iter().zip(&paste.shifts) {
            let (address, info) = input(id)?;
            let size = info.extent();
            let pitch = size.width as u32 * pixel;
            let shift =
                (down as u32).wrapping_mul(pitch).wrapping_add((right as u32).wrapping_mul(pixel));
            let source =
                PasteSource { address, len: size.height as u32 * pitch, pitch, shift, in_table: 0 };
            self.bytes.extend_from_slice(bytemuck::bytes_of(&source));
        }
        self.bytes.extend_from_slice(bytemuck::bytes_of(&fill));
        let job = PasteJob {
            output: target,
            height: extent.height as u32,
            width: extent.width as u32,
            pixel,
            pastes: paste.inputs.len() as u32,
            bands: paste.grid.bands.len() as u32,
            bands_at: self.append(&paste.grid.bands),
            cells_at: self.append(&paste.grid.cells),
            sources_at,
        };
        self.push_job(job, job.height.div_ceil(kernels::PASTE_ROWS));
        Ok(())
    }

    /// Where a canvas row of the fill lies in the table, with its margins.
    fn fill_row(&mut self, paste: &Paste, output: &TensorInfo) -> u32 {
        let channel =
            |&value: &f64| element_bytes(value, output.dtype).into_iter().take(output.dtype.size());
        let (pixel, width): (Vec<u8>, _) =
            (paste.fill.iter().flat_map(channel).collect(), output.extent().width);
        if let Some((_, _, at)) =
            self.fill_row.as_ref().filter(|(own, room, _)| *own == pixel && width <= *room)
        {
            return *at;
        }
        let at = self.append(
            &[&[0; FILL_MARGIN], pixel.repeat(width).as_slice(), &[0; FILL_MARGIN]].concat(),
        );
        self.fill_row = Some((pixel, width, at));
        at
    }
}

// The grid is copied into the table as it is.
const _: () = {
    use crate::primitive::{Band, Cell};
    use std::mem::offset_of;
    assert!(
        size_of::<Band>() == size_of::<kernels::PasteBand>()
            && size_of::<Cell>() == size_of::<kernels::PasteCell>()
    );
    assert!(offset_of!(Band, end_cell) == offset_of!(kernels::PasteBand, end_cell));
    assert!(offset_of!(Cell, owner) == offset_of!(kernels::PasteCell, owner));
};
