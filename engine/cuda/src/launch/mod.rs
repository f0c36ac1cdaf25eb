//! A step's jobs, written out as the table that their kernel reads.

mod compute;
mod jpeg;
mod map;
mod neighbours;
mod paste;
mod rearrange;
mod resample;
mod statistics;
mod warp;

use crate::generate::{self, element};
use crate::interpreter;
use bytemuck::Pod;
use pasteup_ir::error::{Result, fail};
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::compute::PixelIr;
use pasteup_ir::primitive::kernel::Script;
use pasteup_ir::primitive::{Filter, Job, JobId, Primitive, Warp};
use pasteup_ir::tensor::{DType, Element, TensorInfo, with_element};
use pasteup_kernels::{self as kernels, General, Image, Kernel, Launch, TYPE_SHIFT};

/// All that decides which machine code a job needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub kernel: Kernel,
    pub code: Option<&'static PixelIr>,
    /// The user's own, in the place of `code`.
    pub script: Option<&'static Script>,
}

impl Variant {
    pub fn plain(kernel: Kernel) -> Self {
        Self { kernel, code: None, script: None }
    }

    /// `None` for a job that no kernel does.
    pub fn of(plan: &Plan, job: &Job) -> Option<Self> {
        Some(match &job.work {
            Primitive::PixelProgram(program) => Self {
                code: Some(program.code),
                ..Self::plain(kernel(plan, plan.fused_into(job).unwrap_or(job))?)
            },
            Primitive::Kernel(own) => {
                Self { script: Some(own.script), ..Self::plain(Kernel::Compute) }
            }
            Primitive::Constant(_)
            | Primitive::Decode(_)
            | Primitive::Resample(_)
            | Primitive::Paste(_)
            | Primitive::Map(_)
            | Primitive::Warp(_)
            | Primitive::Convolve(_)
            | Primitive::Median(_)
            | Primitive::Reduce(_)
            | Primitive::Equalize(_)
            | Primitive::JpegPlanes(_)
            | Primitive::JpegPixels(_)
            | Primitive::Rearrange(_) => Self::plain(kernel(plan, job)?),
        })
    }

    /// The general kernel for a job that runs alone, whatever is fused into it or after it.
    pub fn general(plan: &Plan, job: &Job) -> Option<Self> {
        let kernel = match (&job.work, kernel(plan, job)?) {
            (Primitive::Paste(_), Kernel::Warp { .. }) => Kernel::Paste,
            (_, kernel) => kernel.general(),
        };
        Some(Self::plain(kernel))
    }

    /// Whether general kernels can do its jobs.
    pub fn has_stand_in(&self) -> bool {
        self.script.is_none()
            && self.code.is_none_or(|code| interpreter::steps(code).is_some())
            && self.kernel.general() != self.kernel
    }

    pub fn source(&self) -> String {
        let follows = self.kernel != Kernel::Compute;
        let generated = self.code.map(|code| generate::program(code, follows));
        let source =
            self.kernel.source(generated.or(self.script.map(super::script::program)).as_ref());
        let macros = match self.kernel {
            Kernel::Median { network, .. } => generate::median(network),
            Kernel::General(General::Median) => generate::median(None),
            Kernel::General(General::Interpreter) => interpreter::definitions(),
            _ => String::new(),
        };
        generate::each_type() + &macros + &source
    }
}

fn kernel(plan: &Plan, job: &Job) -> Option<Kernel> {
    let source = job.work.inputs().first().map_or(&job.output, |&input| &plan.jobs[input].output);
    let (input, output) = (element(source.dtype), element(job.output.dtype));
    let channels = job.output.extent().channels;
    let warp = |linear, through_paste| {
        let channels = if channels <= 4 { channels as u32 } else { 0 };
        Some(Kernel::Warp { element: output, linear, channels, through_paste })
    };
    match &job.work {
        Primitive::Constant(_) | Primitive::Decode(_) => None,
        Primitive::Map(map) => {
            let channels = map::channels(map, source, &job.output);
            Some(Kernel::Map { input, output, normalize: map.normalize.is_some(), channels })
        }
        Primitive::Resample(resample) => {
            let nearest =
                [resample.vertical.filter, resample.horizontal.filter] == [Filter::Nearest; 2];
            Some(Kernel::Resample { input, output, nearest, lanes: channels_per_job(channels) })
        }
        Primitive::Paste(_) if job.is_fused => warp(false, true),
        Primitive::Paste(_) if input == output => Some(Kernel::Paste),
        Primitive::Paste(_) => Some(Kernel::ConvertingPaste { input, output }),
        Primitive::Warp(Warp { filter, .. }) => {
            warp(*filter != Filter::Nearest, plan.fused_into(job).is_some())
        }
        Primitive::PixelProgram(program) => Some(compute::kernel(program, source, &job.output)),
        Primitive::Kernel(_) => Some(Kernel::Compute),
        Primitive::Convolve(convolve) => Some(match neighbours::line_is_vertical(&convolve.taps) {
            Some(vertical) => {
                let channels = if vertical { 1 } else { channels_per_job(channels) };
                Kernel::ConvolveLine { input, output, vertical, channels }
            }
            None if neighbours::tile_radius(&convolve.taps, channels).is_some() => {
                Kernel::ConvolveTile { input, output }
            }
            None => Kernel::Convolve { input, output },
        }),
        Primitive::Median(median) => {
            Some(Kernel::Median { element: input, network: neighbours::network(median.radius) })
        }
        Primitive::JpegPlanes(_) => Some(Kernel::JpegPlanes),
        Primitive::JpegPixels(_) => Some(Kernel::YCbCr),
        Primitive::Reduce(reduce) => {
            Some(Kernel::Reduce { input, statistic: reduce.statistic as u32 })
        }
        Primitive::Equalize(_) => Some(Kernel::Equalize),
        Primitive::Rearrange(_) => Some(Kernel::Rearrange(output)),
    }
}

/// How many channels each of a sample's kernel jobs takes: as many as divide them evenly.
fn channels_per_job(channels: usize) -> u32 {
    (1..=kernels::MAX_CHANNELS).rfind(|&lanes| channels.is_multiple_of(lanes as usize)).unwrap_or(1)
}

pub fn image(address: u64, info: &TensorInfo) -> Image {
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

fn pixel_bytes(channels: &[f64], dtype: DType) -> Vec<u8> {
    channels
        .iter()
        .flat_map(|&value| element_bytes(value, dtype).into_iter().take(dtype.size()))
        .collect()
}

/// A launch in the making. A prefetch worker keeps one, for its buffers.
#[derive(Default)]
pub struct Table {
    pub bytes: Vec<u8>,
    /// Which stands in, if the launch is not a specialised kernel's.
    general: Option<General>,
    jobs: Vec<u8>,
    first_blocks: Vec<u32>,
    blocks: u64,
    /// The latest fill row's pixel, width and place, as most samples have the same.
    fill_row: Option<(Vec<u8>, usize, u32)>,
    /// The latest program for the interpreter, with its steps' count and place.
    steps: Option<(&'static PixelIr, [u32; 2])>,
}

impl Table {
    /// Empties the table, for a launch of this kernel.
    pub fn start(&mut self, kernel: Kernel) {
        self.general = if let Kernel::General(general) = kernel { Some(general) } else { None };
        self.bytes.clear();
        self.jobs.clear();
        self.first_blocks.clear();
        (self.blocks, self.fill_row, self.steps) = (0, None, None);
    }

    /// Adds a job whose result goes to `target`. A general kernel leaves out the jobs that are fused into it.
    pub fn add(
        &mut self,
        plan: &Plan,
        job: &Job,
        target: u64,
        address: impl Fn(JobId) -> Result<u64>,
    ) -> Result<()> {
        let (fuses, reads_types) =
            (self.general.is_none(), self.general.is_some_and(General::reads_types));
        let tag =
            |info: &TensorInfo| if reads_types { (info.dtype as u64) << TYPE_SHIFT } else { 0 };
        let fused_into = |job| plan.fused_into(job).filter(|_| fuses);
        let input = |id: JobId| {
            let Job { output, is_fused, .. } = &plan.jobs[id];
            Ok((if *is_fused && fuses { 0 } else { address(id)? | tag(output) }, output))
        };
        let target = target | tag(&job.output);
        let (job, program_at) = match (&job.work, fused_into(job)) {
            (Primitive::PixelProgram(program), Some(head)) => {
                let entry =
                    self.program(program.operands(), &program.params, input, target, &job.output)?;
                (head, Some(self.append(&[entry])))
            }
            _ => (job, None),
        };
        let (has_program, program_at) = (program_at.is_some(), program_at.unwrap_or(0));
        let output = &job.output;
        match &job.work {
            Primitive::Map(map) => self.map(map, input(map.input)?, target, output),
            Primitive::Resample(resample) => {
                self.resample(resample, input(resample.input)?, target, output, program_at)
            }
            // The warp's kernel has a pixel in hand for the program, which the paste's has not.
            Primitive::Paste(paste) if has_program => {
                let entry = self.paste(paste, input, 0, output)?;
                let links = [self.append(&[entry]), program_at];
                let source_from_output = pasteup_ir::annotation::Transform::default().0;
                let copy =
                    Warp { input: 0, source_from_output, filter: Filter::Nearest, fill: None };
                self.warp(&copy, (0, output), target, output, links);
            }
            Primitive::Paste(paste) => {
                let entry = self.paste(paste, input, target, output)?;
                self.push_job(entry, entry.height.div_ceil(kernels::PASTE_ROWS));
            }
            Primitive::Warp(warp) => {
                let mut paste_at = 0;
                if let Some(Job { work: Primitive::Paste(paste), output, .. }) = fused_into(job) {
                    let entry = self.paste(paste, input, 0, output)?;
                    paste_at = self.append(&[entry]);
                }
                self.warp(warp, input(warp.input)?, target, output, [paste_at, program_at]);
            }
            Primitive::PixelProgram(program) => {
                let entry =
                    self.program(program.operands(), &program.params, input, target, output)?;
                if !fuses {
                    return self.push_interpreted(entry, program.code);
                }
                let source =
                    program.inputs.first().map_or(output, |&first| &plan.jobs[first].output);
                self.push_program(entry, compute::kernel(program, source, output));
            }
            Primitive::Kernel(own) => {
                let entry = self.program(own.operands(), &own.params, input, target, output)?;
                self.push_program(entry, Kernel::Compute);
            }
            Primitive::Convolve(convolve) => {
                self.convolve(&convolve.taps, input(convolve.input)?, (target, output.dtype));
            }
            Primitive::Median(median) => self.median(median.radius, input(median.input)?, target),
            Primitive::JpegPlanes(planes) => self.jpeg_planes(planes, input(planes.input)?, target),
            Primitive::JpegPixels(pixels) => {
                self.jpeg_pixels(input(pixels.input)?.0, target, output)
            }
            Primitive::Reduce(reduce) => self.reduce(reduce, input(reduce.input)?, target),
            Primitive::Equalize(equalize) => {
                self.equalize(equalize, input(equalize.input)?, target)
            }
            Primitive::Rearrange(rearrange) => {
                for (&id, piece) in rearrange.inputs.iter().zip(&rearrange.pieces) {
                    self.piece(piece, input(id)?, target);
                }
            }
            Primitive::Constant(_) | Primitive::Decode(_) => {}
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
}
