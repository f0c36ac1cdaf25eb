//! Reading JPEG: baseline files with a decoder that works only on the window, and the rest with
//! zune-jpeg.

pub mod baseline;
mod general;
mod markers;

pub use general::read_chunk;
pub use markers::{lacks_scans, probe};

use baseline::Scan;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::header::Header;
use pasteup_ir::primitive::{Color, Rect};

pub enum Decoder<'a> {
    Baseline { scan: Box<Scan<'a>>, bytes: &'a [u8], header: &'a Header, color: Color },
    General(Box<general::Decoder<'a>>),
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], header: &'a Header, color: Color) -> Result<Self> {
        match Scan::of(bytes, header) {
            Some(scan) => Ok(Self::Baseline { scan: scan.into(), bytes, header, color }),
            None => Ok(Self::General(general::Decoder::new(bytes, header, color)?.into())),
        }
    }

    /// The channels that [`Self::read`] gives: 1 or 3.
    pub fn channels(&self) -> usize {
        match self {
            Self::Baseline { color: Color::Rgb, .. } => 3,
            Self::Baseline { color: Color::Gray, .. } => 1,
            Self::Baseline { scan, .. } => scan.size.channels,
            Self::General(decoder) => decoder.channels(),
        }
    }

    /// Writes the pixels of `part`, which is not empty.
    pub fn read(self, part: Rect, out: &mut [u8]) -> Result<()> {
        let channels = self.channels();
        match self {
            // Falls back to zune-jpeg, which tolerates some oddities and explains real damage.
            Self::Baseline { scan, bytes, header, color } => baseline::read(
                &scan, part, channels, out,
            )
            .map_or_else(|| general::Decoder::new(bytes, header, color)?.read(part, out), Ok),
            Self::General(decoder) => decoder.read(part, out),
        }
    }
}
