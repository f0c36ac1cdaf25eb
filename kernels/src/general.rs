//! The few kernels that do any job, more slowly than a specialised one but with the same bytes.

use super::{Element, Kernel, PROGRAM_PIXELS, REGISTERS, define, program_header};

/// Where an address holds the number of its element type, for a kernel that [`General::reads_types`].
pub const TYPE_SHIFT: u32 = 56;

/// The type of `any.cuh`.
pub(super) const ANY: Element = "Any";

/// None takes fused jobs, and each job of a resample has one channel. The caller defines `EACH_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum General {
    /// The caller defines what `interpreter.cu` names.
    Interpreter,
    Map,
    Nearest,
    /// From U8 to U8.
    FixedPointResample,
    FloatResample,
    ConvertingPaste,
    Warp,
    Convolve,
    Median,
    Reduce,
    Rearrange,
}

impl General {
    /// Whether its jobs' addresses say their types.
    pub fn reads_types(self) -> bool {
        self != Self::FixedPointResample
    }

    pub(super) fn parts(self) -> (String, &'static str) {
        let (input, output, element) = (ANY, ANY, ANY);
        let kernel = match self {
            Self::Interpreter => {
                let sizes = define("PIXELS", PROGRAM_PIXELS) + &define("REGISTERS", REGISTERS);
                return (sizes + &program_header(0, 1, ANY), include_str!("interpreter.cu"));
            }
            Self::Map => Kernel::Map { input, output, normalize: false, channels: 0 },
            Self::Nearest => Kernel::Resample { input, output, nearest: true, lanes: 1 },
            Self::FixedPointResample => {
                Kernel::Resample { input: "u8", output: "u8", nearest: false, lanes: 1 }
            }
            Self::FloatResample => Kernel::Resample { input, output, nearest: false, lanes: 1 },
            Self::ConvertingPaste => Kernel::ConvertingPaste { input, output },
            Self::Warp => {
                Kernel::Warp { element, linear: false, channels: 0, through_paste: false }
            }
            Self::Convolve => Kernel::Convolve { input, output },
            Self::Median => Kernel::Median { element, network: None },
            Self::Reduce => Kernel::Reduce { input, statistic: 0 },
            Self::Rearrange => Kernel::Rearrange(element),
        };
        kernel.parts()
    }
}

impl Kernel {
    /// All that [`Self::general`] gives, the slowest to compile first.
    pub const GENERAL: [Self; 17] = [
        Self::Huffman,
        Self::JpegPlanes,
        Self::YCbCr,
        Self::General(General::FloatResample),
        Self::General(General::Interpreter),
        Self::Idct,
        Self::General(General::FixedPointResample),
        Self::Equalize,
        Self::General(General::Median),
        Self::General(General::Convolve),
        Self::General(General::Warp),
        Self::General(General::Reduce),
        Self::General(General::Nearest),
        Self::General(General::Map),
        Self::General(General::ConvertingPaste),
        Self::General(General::Rearrange),
        Self::Paste,
    ];

    /// The kernel that can do this one's jobs, and many others'. One that has no specialisation is its own.
    pub fn general(self) -> Self {
        Self::General(match self {
            Self::Compute | Self::Pointwise { .. } => General::Interpreter,
            Self::Map { .. } => General::Map,
            Self::Resample { nearest: true, .. } => General::Nearest,
            Self::Resample { input: "u8", output: "u8", .. } => General::FixedPointResample,
            Self::Resample { .. } => General::FloatResample,
            Self::ConvertingPaste { .. } => General::ConvertingPaste,
            Self::Warp { .. } => General::Warp,
            Self::Convolve { .. } | Self::ConvolveTile { .. } | Self::ConvolveLine { .. } => {
                General::Convolve
            }
            Self::Median { .. } => General::Median,
            Self::Reduce { .. } => General::Reduce,
            Self::Rearrange(_) => General::Rearrange,
            Self::Paste
            | Self::Equalize
            | Self::JpegPlanes
            | Self::Huffman
            | Self::Idct
            | Self::YCbCr
            | Self::General(_) => return self,
        })
    }
}
