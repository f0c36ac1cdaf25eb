//! pasteup's CUDA kernels, one file a primitive, and the structs that they share with Rust.
//!
//! Each kernel takes a whole ragged batch in one launch: a table with one job a sample, and the
//! number of each job's first block. NVRTC compiles a kernel for the types at hand, and the same
//! source once more as a [`General`] kernel, which takes any.

mod general;
mod shared;

pub use general::{General, TYPE_SHIFT};
pub use shared::*;

/// The name of every kernel's function. It takes the table's address, then a [`Launch`].
pub const ENTRY: &std::ffi::CStr = c"run";

/// Threads in a block, unless [`Kernel::threads`] says otherwise.
pub const THREADS: u32 = 256;
/// The values that a thread of `interpreter.cu` holds at once. They fit the stack that the driver sets aside anyway.
pub const REGISTERS: u32 = 160;
/// Output pixels that a block of `compute.cu` or `interpreter.cu` writes.
pub const PROGRAM_PIXELS: u32 = 1024;
/// Output pixels that a block of `pointwise.cu` writes.
pub const POINTWISE_PIXELS: u32 = 4096;
/// Rows that a thread of `convolve.cu` writes.
pub const CONVOLVE_ROWS: u32 = 8;
/// Rows that a block of `convolve_tile.cu` writes.
pub const TILE_ROWS: u32 = 16;
/// How far the taps of `convolve_tile.cu` may reach, in rows and in elements along a row.
pub const TILE_MARGIN: [u32; 2] = [15, 64];
/// Elements that a thread of `rearrange.cu` moves.
pub const REARRANGE_RUN: u32 = 8;
/// The rows and the elements of each that a block of `convolve_line.cu` writes, along rows and down columns.
pub const LINE_TILES: [[u32; 2]; 2] = [[32, 192], [64, 96]];
/// Rows that a block of `median.cu` writes; twice as many of U8.
pub const MEDIAN_BAND: u32 = 16;
/// The most channels that one job of `resample.cu`, `median.cu`, `convolve_line.cu` or `pointwise.cu` takes.
pub const MAX_CHANNELS: u32 = 4;
/// The rows and columns of pixels that a block of `jpeg_planes.cu` takes.
pub const JPEG_TILE: [u32; 2] = [64, 128];
/// The side of the square of output pixels that a block of `resample.cu` writes.
pub const RESAMPLE_TILE: u32 = 32;
/// Canvas rows that a block of `paste.cu` writes.
pub const PASTE_ROWS: u32 = 16;
/// The rows and columns of output pixels that a block of `warp.cu` writes.
pub const WARP_TILE: [u32; 2] = [64, 32];
/// Rows of 32 pixels that a block of `ycbcr.cu` writes.
pub const YCBCR_ROWS: u32 = 64;
/// The entries of a table that `jpeg.cuh` looks Huffman codes up in.
pub const HUFFMAN_SLOTS: u32 = 2544;
/// The zeros that follow a JPEG's clean stream.
pub const STREAM_PADDING: u32 = 288;

/// Output pixels that a block of `map.cu` writes, for the `channels` of [`Kernel::Map`].
pub fn map_pixels(channels: u32) -> u32 {
    THREADS
        * match channels {
            0 => 4,
            1 => 16,
            _ => 8,
        }
}

/// An element type: `u8`, `u16`, `i16`, `i32`, `i64`, `f16`, `bf16` or `f32`.
pub type Element = &'static str;

/// A kernel with its specialisation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kernel {
    /// `channels` is that of both input and output, or 0 to read them from each job.
    Map {
        input: Element,
        output: Element,
        normalize: bool,
        channels: u32,
    },
    Resample {
        input: Element,
        output: Element,
        nearest: bool,
        lanes: u32,
    },
    /// Moves bytes, whatever they mean.
    Paste,
    ConvertingPaste {
        input: Element,
        output: Element,
    },
    /// `channels` is 0 to read them from each job.
    Warp {
        element: Element,
        linear: bool,
        channels: u32,
        through_paste: bool,
    },
    Compute,
    /// A program from U8 to U8, whose first input has these channels.
    Pointwise {
        channels: u32,
    },
    Convolve {
        input: Element,
        output: Element,
    },
    /// For taps within [`TILE_MARGIN`].
    ConvolveTile {
        input: Element,
        output: Element,
    },
    /// For taps that follow one another along one axis.
    ConvolveLine {
        input: Element,
        output: Element,
        vertical: bool,
        /// Those that one job takes. Down a column it is 1.
        channels: u32,
    },
    /// For a window of the radii `network`, or else for any. The caller defines the macros that `median.cu` names.
    Median {
        element: Element,
        network: Option<[usize; 2]>,
    },
    /// The statistic is the mean, the least, the most or the deviation, from 0.
    Reduce {
        input: Element,
        statistic: u32,
    },
    Equalize,
    JpegPlanes,
    Rearrange(Element),
    /// The three steps of decoding JPEG.
    Huffman,
    Idct,
    YCbCr,
    General(General),
}

/// A pixel program, which runs alone or at the end of a resample or a warp.
pub struct Program {
    pub inputs: usize,
    pub results: usize,
    pub output: Element,
    /// What `steps` needs before it.
    pub declarations: String,
    /// The body of `evaluate` in `program.cuh`.
    pub steps: String,
}

impl Kernel {
    pub fn threads(&self) -> u32 {
        match self {
            Self::Huffman | Self::Equalize => 2 * THREADS,
            Self::ConvolveLine { .. } => 384,
            Self::JpegPlanes => 192,
            Self::Idct | Self::YCbCr => THREADS / 2,
            _ => THREADS,
        }
    }

    /// The whole translation unit. It needs no headers, and `--fmad=false` to match the CPU.
    pub fn source(&self, program: Option<&Program>) -> String {
        let is_general = matches!(self, Self::General(_));
        let (settings, body) = self.parts();
        let program = program.map(|Program { inputs, results, output, declarations, steps }| {
            format!(
                "{}{declarations}\
                 INLINE void evaluate(const Program& program, u32 y, u32 x, const f32* head, f32* results) {{\n{steps}}}\n",
                program_header(*inputs, *results, output)
            )
        });
        [
            include_str!("types.cuh"),
            &shared::declarations(),
            include_str!("batch.cuh"),
            if is_general { include_str!("any.cuh") } else { "" },
            &define("GENERAL", is_general.into()),
            &define("THREADS", self.threads()),
            &settings,
            &program.unwrap_or_default(),
            body,
        ]
        .concat()
    }

    /// Its definitions, and its files.
    fn parts(&self) -> (String, &'static str) {
        let types = |input, output| format!("typedef {input} In;\ntypedef {output} Out;\n");
        let paste = |converts| define("CONVERTS", converts) + &define("ROWS", PASTE_ROWS);
        let tile = |[rows, columns]: [u32; 2]| define("ROWS", rows) + &define("COLUMNS", columns);
        let jpeg = || define("SLOTS", HUFFMAN_SLOTS) + include_str!("jpeg.cuh");
        match *self {
            Self::Map { input, output, normalize, channels } => (
                types(input, output)
                    + &define("NORMALIZE", normalize.into())
                    + &define("CHANNELS", channels)
                    + &define("PIXELS", map_pixels(channels)),
                include_str!("map.cu"),
            ),
            Self::Resample { input, output, nearest, lanes } => (
                types(input, output)
                    + &define("NEAREST", nearest.into())
                    + &define("FIXED_POINT", ([input, output] == ["u8"; 2]).into())
                    + &define("LANES", lanes)
                    + &define("TILE", RESAMPLE_TILE),
                concat!(include_str!("sink.cuh"), include_str!("resample.cu")),
            ),
            Self::Paste => (paste(0), include_str!("paste.cu")),
            Self::ConvertingPaste { input, output } => {
                (types(input, output) + &paste(1), include_str!("paste.cu"))
            }
            Self::Warp { element, linear, channels, through_paste } => (
                types(element, element)
                    + &define("THROUGH_PASTE", through_paste.into())
                    + &define("LINEAR", linear.into())
                    + &define("CHANNELS", channels)
                    + &tile(WARP_TILE),
                concat!(include_str!("sink.cuh"), include_str!("warp.cu")),
            ),
            Self::Compute => (define("PIXELS", PROGRAM_PIXELS), include_str!("compute.cu")),
            Self::Pointwise { channels } => (
                define("PIXELS", POINTWISE_PIXELS) + &define("CHANNELS", channels),
                include_str!("pointwise.cu"),
            ),
            Self::Convolve { input, output } => {
                (types(input, output) + &define("ROWS", CONVOLVE_ROWS), include_str!("convolve.cu"))
            }
            Self::ConvolveTile { input, output } => (
                types(input, output)
                    + &define("ROWS", TILE_ROWS)
                    + &define("MAX_RADIUS_Y", TILE_MARGIN[0]),
                include_str!("convolve_tile.cu"),
            ),
            Self::ConvolveLine { input, output, vertical, channels } => (
                types(input, output)
                    + &define("VERTICAL", vertical.into())
                    + &define("CHANNELS", channels)
                    + &tile(LINE_TILES[usize::from(vertical)]),
                include_str!("convolve_line.cu"),
            ),
            Self::Median { element, .. } => {
                (types(element, element) + &define("BAND", MEDIAN_BAND), include_str!("median.cu"))
            }
            Self::Reduce { input, statistic } => {
                let output = if input == general::ANY { input } else { "f32" };
                (types(input, output) + &define("STATISTIC", statistic), include_str!("reduce.cu"))
            }
            Self::Huffman => (
                jpeg() + &define("PADDING", STREAM_PADDING),
                concat!(include_str!("unstuff.cuh"), include_str!("huffman.cu")),
            ),
            Self::Idct => (jpeg(), concat!(include_str!("idct.cuh"), include_str!("idct.cu"))),
            Self::JpegPlanes => {
                (tile(JPEG_TILE), concat!(include_str!("idct.cuh"), include_str!("jpeg_planes.cu")))
            }
            Self::YCbCr => (jpeg() + &define("ROWS", YCBCR_ROWS), include_str!("ycbcr.cu")),
            Self::Equalize => (String::new(), include_str!("equalize.cu")),
            Self::Rearrange(element) => (
                types(element, element) + &define("RUN", REARRANGE_RUN),
                include_str!("rearrange.cu"),
            ),
            Self::General(general) => general.parts(),
        }
    }
}

fn define(name: &str, value: u32) -> String {
    format!("#define {name} {value}\n")
}

fn program_header(inputs: usize, results: usize, output: Element) -> String {
    format!("#define INPUTS {inputs}\n#define RESULTS {results}\ntypedef {output} Result;\n")
        + include_str!("program.cuh")
}
