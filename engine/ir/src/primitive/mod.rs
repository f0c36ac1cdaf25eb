//! The few kinds of work that a back end knows. Operators lower themselves to these.
//!
//! Each is a plain description of how one output sample is made. The output's type, layout and
//! shape are in the [`Job`].

pub mod compute;
mod filter;
mod grid;
mod hashing;
pub mod header;
mod jpeg;
pub mod kernel;
pub mod median_network;
mod neighbours;
mod rearrange;
mod statistics;
mod warp;

pub use compute::PixelProgram;
pub use filter::{Axis, Filter};
pub use grid::{Band, Cell, Grid};
pub use jpeg::{JpegPixels, JpegPlanes};
pub use kernel::Kernel;
pub use neighbours::{Convolve, Median, Tap, reflect};
pub use rearrange::{Piece, Rearrange, Stride};
pub use statistics::{Equalize, EqualizeRule, Reduce, Statistic};
pub use warp::Warp;

use crate::error::{Result, fail};
use crate::file::File;
use crate::primitive::header::{Header, MAX_PIXELS};
use crate::tensor::{DType, Extent, MAX_SAMPLE_BYTES, Tensor, TensorInfo, ValueRange};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The index of a job in its plan, which also names the job's result.
pub type JobId = usize;

/// The longest image side for which F32 holds every pixel's centre exactly.
pub const MAX_EXACT_SIDE: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Device {
    Cpu,
    Gpu,
}

/// The back end that runs the jobs placed on [`Device::Gpu`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Processor {
    Cpu,
    /// A CUDA device, by its ordinal.
    Cuda(u16),
    Wgpu,
}

impl Processor {
    pub fn cuda_ordinal(self) -> Option<u16> {
        if let Self::Cuda(ordinal) = self { Some(ordinal) } else { None }
    }
}

/// One primitive, which computes one sample's tensor.
#[derive(Clone, Debug)]
pub struct Job {
    pub work: Primitive,
    pub output: TensorInfo,
    /// The output's black and white levels. Back ends ignore it.
    pub range: ValueRange,
    pub device: Device,
    /// The node that asked for it, as an index in running order.
    pub node: usize,
    /// The sample's index in the batch.
    pub slot: usize,
    /// Whether the job's only reader, whose first input it is, may compute its pixels on the fly.
    /// That reader is a program after a resample, warp or paste, or a warp after a paste.
    pub is_fused: bool,
}

impl Job {
    /// Whether it decodes from an image that [has windows](Header::has_windows).
    pub fn has_windows(&self) -> bool {
        matches!(&self.work, Primitive::Decode(decode) if decode.header.has_windows)
    }

    /// Refuses to decode more of an image with windows than one sample may hold.
    pub fn check_window(&self) -> Result<()> {
        let Primitive::Decode(decode) = &self.work else { return Ok(()) };
        decode.check_window(self.output.byte_len())
    }

    /// Whether it is placed on the GPU and has pixels to compute there.
    pub fn needs_a_gpu_kernel(&self) -> bool {
        self.device == Device::Gpu
            && self.output.elements() > 0
            && !matches!(self.work, Primitive::Constant(_) | Primitive::Decode(_))
    }
}

#[derive(Clone, Debug, Hash)]
pub enum Primitive {
    /// Values that exist already.
    Constant(Tensor),
    Decode(Decode),
    Resample(Resample),
    Paste(Paste),
    Map(Map),
    Warp(Warp),
    PixelProgram(PixelProgram),
    Kernel(Kernel),
    Convolve(Convolve),
    Median(Median),
    Reduce(Reduce),
    Equalize(Equalize),
    JpegPlanes(JpegPlanes),
    JpegPixels(JpegPixels),
    Rearrange(Rearrange),
}

impl Primitive {
    pub fn inputs(&self) -> &[JobId] {
        match self {
            Self::Constant(_) | Self::Decode(_) => &[],
            Self::Resample(Resample { input, .. })
            | Self::Map(Map { input, .. })
            | Self::Warp(Warp { input, .. })
            | Self::Convolve(Convolve { input, .. })
            | Self::Median(Median { input, .. })
            | Self::JpegPlanes(JpegPlanes { input, .. })
            | Self::JpegPixels(JpegPixels { input })
            | Self::Reduce(Reduce { input, .. })
            | Self::Equalize(Equalize { input, .. }) => std::slice::from_ref(input),
            Self::Paste(paste) => &paste.inputs,
            Self::PixelProgram(PixelProgram { inputs, .. })
            | Self::Kernel(Kernel { inputs, .. })
            | Self::Rearrange(Rearrange { inputs, .. }) => inputs,
        }
    }

    pub fn inputs_mut(&mut self) -> &mut [JobId] {
        match self {
            Self::Constant(_) | Self::Decode(_) => &mut [],
            Self::Resample(Resample { input, .. })
            | Self::Map(Map { input, .. })
            | Self::Warp(Warp { input, .. })
            | Self::Convolve(Convolve { input, .. })
            | Self::Median(Median { input, .. })
            | Self::JpegPlanes(JpegPlanes { input, .. })
            | Self::JpegPixels(JpegPixels { input })
            | Self::Reduce(Reduce { input, .. })
            | Self::Equalize(Equalize { input, .. }) => std::slice::from_mut(input),
            Self::Paste(paste) => &mut paste.inputs,
            Self::PixelProgram(PixelProgram { inputs, .. })
            | Self::Kernel(Kernel { inputs, .. })
            | Self::Rearrange(Rearrange { inputs, .. }) => inputs,
        }
    }
}

/// A rectangle of whole pixels.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Rect {
    pub y: usize,
    pub x: usize,
    pub height: usize,
    pub width: usize,
}

impl Rect {
    pub fn whole(extent: Extent) -> Self {
        Self { y: 0, x: 0, height: extent.height, width: extent.width }
    }

    /// The canvas rectangle that a paste of `size` covers, clipped to its source and the canvas.
    /// Each tuple is the paste's corner in that image, and the image's size. Pairs are `[y, x]`.
    pub fn pasted(
        size: [i64; 2],
        (from, source): ([i64; 2], [i64; 2]),
        (to, canvas): ([i64; 2], [i64; 2]),
    ) -> Option<Self> {
        let [rows, columns] = [0, 1].map(|axis| {
            let (from, to) = (from[axis], to[axis]);
            let start = 0.max(-from).max(-to);
            let end = size[axis].min(source[axis] - from).min(canvas[axis] - to);
            (start < end).then(|| ((to + start) as usize, (end - start) as usize))
        });
        let ((y, height), (x, width)) = rows.zip(columns)?;
        Some(Self { y, x, height, width })
    }

    /// The smallest rectangle around both.
    pub fn union(self, other: Self) -> Self {
        let (y, x) = (self.y.min(other.y), self.x.min(other.x));
        let height = (self.y + self.height).max(other.y + other.height) - y;
        Self { y, x, height, width: (self.x + self.width).max(other.x + other.width) - x }
    }
}

/// The channels that a decoder gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Color {
    Rgb,
    Gray,
    Rgba,
    /// The file's own channels; a palette gives its colours.
    Any,
    /// One channel of palette indices or grey values as stored, never rescaled: for masks.
    Index,
}

/// Decodes part of an image file to HWC, rescaling its bit depth to the output's type.
#[derive(Clone, Debug)]
pub struct Decode {
    pub file: Arc<File>,
    pub header: Header,
    pub color: Color,
    /// Whether to turn the image upright as its EXIF orientation says.
    pub upright: bool,
    /// The part to decode, after orientation is applied. It has the output's size.
    pub window: Rect,
    /// Whether a GPU's JPEG engines should take this sample, if they can.
    pub prefers_hw_decoder: bool,
    /// For a semantic mask, how its pixels become classes.
    pub lookup: Option<Arc<MaskFormat>>,
}

impl Decode {
    /// Fails if the window, which takes `byte_len` bytes, is past a sample's limits.
    pub fn check_window(&self, byte_len: usize) -> Result<()> {
        let Rect { height, width, .. } = self.window;
        let is_image = self.header.format != header::Format::Npy;
        let limit = match height.saturating_mul(width) {
            pixels if is_image && pixels > MAX_PIXELS => format!("{MAX_PIXELS} pixels"),
            _ if byte_len > MAX_SAMPLE_BYTES => "2 GiB".to_owned(),
            _ => return Ok(()),
        };
        fail!(
            "{height}×{width} is past the limit of {limit}; have Crop or RandomResizedCrop come \
             next, and only that window is read"
        )
    }

    /// Decodes the whole image, without hardware JPEG engines.
    pub fn whole(file: Arc<File>, header: Header, color: Color, upright: bool) -> Self {
        let window = Rect::whole(header.extent(color, upright));
        Self { file, header, color, upright, window, prefers_hw_decoder: false, lookup: None }
    }
}

/// Resizes a window of an HWC or HW image, horizontally and then vertically.
///
/// From U8 to U8 the weights are fixed point and the first pass is rounded and clamped, which gives
/// Pillow's pixels. Where both filters are `Nearest`, values are converted directly. Everything else
/// is summed in F32, first tap to last, without fused multiply-adds, and converted at the end.
#[derive(Clone, Debug, Hash)]
pub struct Resample {
    pub input: JobId,
    /// The part of the input to resample. The filters read nothing outside it.
    pub window: Rect,
    pub vertical: Axis,
    pub horizontal: Axis,
}

/// One value for each channel.
pub type PerChannel<T> = SmallVec<[T; 4]>;

/// Copies a window of an image, mirrored, normalised and converted, from any layout to any other.
///
/// The window has the output's size and may reach outside the input. Output pixel `(y, x)` is the
/// window's pixel `(y, x)`, counted from the far side along a mirrored axis.
#[derive(Clone, Debug)]
pub struct Map {
    pub input: JobId,
    /// The window's top left corner in the input, as `[y, x]`.
    pub anchor: [i64; 2],
    /// Whether to mirror `[vertically, horizontally]`.
    pub mirror: [bool; 2],
    /// One for each input channel. Without them, values are converted directly.
    pub normalize: Option<PerChannel<Normalize>>,
    /// One for each output channel: the value outside the input, and of channels that the input
    /// lacks. It is converted to the output's type, not normalised.
    pub fill: PerChannel<f64>,
}

impl Map {
    /// A map that copies a window without mirroring or normalising.
    pub fn window(input: JobId, anchor: [i64; 2], fill: PerChannel<f64>) -> Self {
        Self { input, anchor, mirror: [false; 2], normalize: None, fill }
    }

    /// A window that lies inside its input, and so needs no fill.
    pub fn inside(input: JobId, anchor: [i64; 2], channels: usize) -> Self {
        Self::window(input, anchor, smallvec::smallvec![0.0; channels])
    }
}

/// `(value - mean) * scale + shift` in F32, rounded after each operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normalize {
    pub mean: f32,
    pub scale: f32,
    pub shift: f32,
}

/// Fills an HWC or HW canvas from rectangles of other images, converting their values directly.
///
/// The inputs share one type, and have the canvas's channels.
#[derive(Clone, Debug)]
pub struct Paste {
    /// The source of each paste.
    pub inputs: SmallVec<[JobId; 4]>,
    /// For each paste, what to add to a canvas position `[y, x]` to get the source's.
    pub shifts: SmallVec<[[i32; 2]; 4]>,
    /// Which paste owns each pixel. No cell reaches outside its source.
    pub grid: Grid,
    /// For each channel, the value where nothing is pasted.
    pub fill: PerChannel<f64>,
}

/// How a reader's masks encode their classes.
#[derive(Debug, Hash)]
pub struct MaskFormat {
    pub dtype: DType,
    pub ignore_index: i64,
    pub coding: Coding,
    /// Replaces the values that `coding` gives.
    pub label_map: BTreeMap<i64, i64>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Coding {
    /// Grey values or palette indices, as they are stored.
    Indices,
    /// The class of each colour.
    Colors(BTreeMap<[u8; 3], i64>),
    /// 1 from this 8-bit grey level up, and 0 below it.
    Threshold(u8),
}
