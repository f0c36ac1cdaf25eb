//! Reading JPEG: usual baseline and progressive files with decoders that work only on the window,
//! and the rest with zune-jpeg.

pub mod baseline;
mod general;
mod markers;
pub mod progressive;

pub use general::read_chunk;
pub use markers::{lacks_scans, probe};

use baseline::Scan;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::header::{Format, Header};
use pasteup_ir::primitive::{Color, Rect};
use progressive::Frame;

pub struct Decoder<'a> {
    kind: Kind<'a>,
    bytes: &'a [u8],
    header: &'a Header,
    color: Color,
}

enum Kind<'a> {
    Baseline(Box<Scan<'a>>),
    Progressive(Frame<'a>),
    General(Box<general::Decoder<'a>>),
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], header: &'a Header, color: Color) -> Result<Self> {
        let kind = if let Some(scan) = Scan::of(bytes, header) {
            Kind::Baseline(scan.into())
        } else if let Some(frame) = Frame::of(bytes, header) {
            Kind::Progressive(frame)
        } else {
            Kind::General(general::Decoder::new(bytes, header, color)?.into())
        };
        Ok(Self { kind, bytes, header, color })
    }

    /// The channels that [`Self::read`] gives: 1 or 3.
    pub fn channels(&self) -> usize {
        match (&self.kind, self.color) {
            (Kind::General(decoder), _) => decoder.channels(),
            (_, Color::Rgb) => 3,
            (_, Color::Gray) => 1,
            _ => self.header.stored.channels,
        }
    }

    /// Writes the pixels of `part`, which is not empty.
    pub fn read(self, part: Rect, out: &mut [u8]) -> Result<()> {
        let channels = self.channels();
        match self.kind {
            // Falls back to zune-jpeg, which tolerates some oddities and explains real damage.
            Kind::Baseline(scan) => baseline::read(&scan, part, channels, out).map_or_else(
                || general::Decoder::new(self.bytes, self.header, self.color)?.read(part, out),
                Ok,
            ),
            // zune-jpeg would make up the rest of a progressive scan that has run out.
            Kind::Progressive(frame) => progressive::read(&frame, part, channels, out)
                .ok_or_else(|| Format::Jpeg.corrupt("a scan is damaged or truncated")),
            Kind::General(decoder) => decoder.read(part, out),
        }
    }
}
