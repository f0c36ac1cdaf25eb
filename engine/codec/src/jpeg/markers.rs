//! A JPEG's header, read from its markers without building a decoder.

use crate::orientation;
use pasteup_ir::error::Result;
use pasteup_ir::primitive::header::{BaselineJpeg, Format, Header};
use pasteup_ir::tensor::Extent;

const BASELINE_FRAME: u8 = 0xC0;
const PROGRESSIVE_FRAME: u8 = 0xC2;
const HUFFMAN_TABLES: u8 = 0xC4;
pub(super) const END_OF_IMAGE: u8 = 0xD9;
pub(super) const START_OF_SCAN: u8 = 0xDA;
const APP_JFIF: u8 = 0xE0;
const APP_EXIF: u8 = 0xE1;
const APP_ADOBE: u8 = 0xEE;

/// What the segments before the first scan say.
#[derive(Default)]
struct Preamble<'a> {
    frame: Option<Frame<'a>>,
    exif: Option<&'a [u8]>,
    xmp: Option<&'a [u8]>,
    has_huffman_tables: bool,
    is_jfif: bool,
    adobe_transform: Option<u8>,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    marker: u8,
    height: usize,
    width: usize,
    /// Each component's id, sampling factors and quantisation table.
    components: &'a [[u8; 3]],
}

/// What comes before the coded pixels.
struct Start<'a> {
    preamble: Preamble<'a>,
    frame: Frame<'a>,
    scan: &'a [u8],
}

pub fn probe(bytes: &[u8]) -> Result<Header> {
    let Start { preamble, frame, scan } = read_start(bytes)?;
    let channels = match frame.components.len() {
        1 => 1,
        3 | 4 => 3,
        count => return Err(Format::Jpeg.unsupported(format_args!("{count} channels"))),
    };
    Ok(Header {
        orientation: orientation::find(preamble.exif, preamble.xmp),
        baseline_jpeg: preamble.as_baseline(frame, scan),
        ..Header::new(Format::Jpeg, Extent { channels, ..frame.size() })
    })
}

/// The size with all components, and whether a JFIF marker says that they are YCbCr.
pub(super) fn probe_chunk(bytes: &[u8]) -> Result<(Extent, bool)> {
    read_start(bytes).map(|start| (start.frame.size(), start.preamble.is_jfif))
}

/// For a progressive file that is grey or YCbCr with a usual sampling, the luma blocks in an MCU,
/// down and across.
pub(super) fn progressive_luma(bytes: &[u8]) -> Option<[usize; 2]> {
    let Start { preamble, frame, .. } = read_start(bytes).ok()?;
    preamble.usual_luma(frame).filter(|_| frame.marker == PROGRESSIVE_FRAME)
}

fn read_start(bytes: &[u8]) -> Result<Start<'_>> {
    let mut rest = bytes.get(2..).unwrap_or_default();
    let mut preamble = Preamble::default();
    let scan = loop {
        let (marker, body) = next_segment(&mut rest).ok_or_else(|| Format::Jpeg.truncated())?;
        match marker {
            START_OF_SCAN => break body,
            END_OF_IMAGE => return Err(Format::Jpeg.corrupt("it ends before any pixels")),
            _ => preamble.note(marker, body)?,
        }
    };
    let frame = preamble.frame.ok_or_else(|| Format::Jpeg.corrupt("it has no frame header"))?;
    // Entropy-coded data never holds the end marker. Nearly every file ends with it, so try that
    // first.
    let end = [0xFF, END_OF_IMAGE];
    if !rest.ends_with(&end) && memchr::memmem::find(rest, &end).is_none() {
        return Err(Format::Jpeg.truncated());
    }
    Ok(Start { preamble, frame, scan })
}

/// What the scans so far hold of a component, with a bit for each of a block's coefficients.
#[derive(Clone, Copy, Default)]
struct Coverage {
    begun: u64,
    /// The coefficients that have been coded down to their lowest bit.
    finished: u64,
}

/// Whether there is a scan after which the components' coverage is `enough`.
fn scans_reach(bytes: &[u8], enough: impl Fn(&[Coverage]) -> bool) -> bool {
    let mut rest = bytes.get(2..).unwrap_or_default();
    let (mut frame, mut coverage) = (None, Vec::new());
    while let Some((marker, body)) = next_segment(&mut rest) {
        match (marker, body, frame) {
            (BASELINE_FRAME..=PROGRESSIVE_FRAME, _, None) => {
                frame = Frame::parse(marker, body).ok();
                coverage =
                    vec![Coverage::default(); frame.map_or(0, |frame| frame.components.len())];
            }
            (START_OF_SCAN, &[_, ref selectors @ .., first, last, bits], Some(frame)) => {
                let is_progressive = frame.marker == PROGRESSIVE_FRAME;
                let (first, last, lowest_bit) = if is_progressive {
                    (first.min(63), last.min(63), bits & 15)
                } else {
                    (0, 63, 0)
                };
                let band = u64::MAX << first & u64::MAX >> (63 - last);
                for ([id, ..], own) in frame.components.iter().zip(&mut coverage) {
                    if selectors.iter().step_by(2).any(|selected| selected == id) {
                        own.begun |= band;
                        own.finished |= if lowest_bit == 0 { band } else { 0 };
                    }
                }
                if enough(&coverage) {
                    return true;
                }
            }
            (END_OF_IMAGE, ..) => break,
            _ => {}
        }
    }
    false
}

/// Whether the scans cover every component and some AC coefficient. If not, the file was truncated
/// and given a new end marker, and the missing part would be grey.
pub(super) fn has_enough_scans(bytes: &[u8]) -> bool {
    scans_reach(bytes, |all| {
        all.iter().all(|own| own.begun != 0) && all.iter().any(|own| own.begun > 1)
    })
}

/// Whether a JPEG leaves out some of its detail, as a progressive one does that was cut between scans.
pub fn lacks_scans(bytes: &[u8]) -> bool {
    !scans_reach(bytes, |all| all.iter().all(|own| own.finished == u64::MAX))
}

/// Takes a marker and its body off `rest`, skipping stray bytes as libjpeg does.
pub(super) fn next_segment<'a>(rest: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let at = rest.windows(2).position(|pair| pair[0] == 0xFF && !matches!(pair[1], 0 | 0xFF))?;
    let marker = rest[at + 1];
    *rest = &rest[at + 2..];
    let stands_alone = matches!(marker, 0x01 | 0xD0..=END_OF_IMAGE);
    if stands_alone {
        return Some((marker, &[]));
    }
    let length = usize::from(u16::from_be_bytes(*rest.first_chunk()?));
    Some((marker, &rest.split_off(..length.max(2))?[2..]))
}

impl<'a> Preamble<'a> {
    fn note(&mut self, marker: u8, body: &'a [u8]) -> Result<()> {
        match marker {
            BASELINE_FRAME..=PROGRESSIVE_FRAME if self.frame.is_some() => {
                return Err(Format::Jpeg.corrupt("it has two frame headers"));
            }
            BASELINE_FRAME..=PROGRESSIVE_FRAME => self.frame = Some(Frame::parse(marker, body)?),
            HUFFMAN_TABLES => self.has_huffman_tables = true,
            0xC3 | 0xC5..=0xC7 | 0xDE => {
                return Err(Format::Jpeg.unsupported("lossless or hierarchical"));
            }
            0xF7 => return Err(Format::Jpeg.unsupported("JPEG-LS")),
            0xC9..=0xCB | 0xCD..=0xCF => return Err(Format::Jpeg.unsupported("arithmetic coding")),
            APP_JFIF => self.is_jfif |= body.starts_with(b"JFIF\0"),
            APP_EXIF if body.starts_with(b"Exif\0\0") => {
                self.exif.get_or_insert(body);
            }
            APP_EXIF if body.starts_with(b"http://ns.adobe.com/xap/1.0/\0") => {
                self.xmp = Some(body)
            }
            APP_ADOBE if body.starts_with(b"Adobe") => self.adobe_transform = body.get(11).copied(),
            _ => {}
        }
        Ok(())
    }

    fn as_baseline(&self, frame: Frame<'_>, scan: &[u8]) -> Option<BaselineJpeg> {
        let has_one_scan = scan.first() == Some(&(frame.components.len() as u8));
        if frame.marker != BASELINE_FRAME || !has_one_scan || !self.has_huffman_tables {
            return None;
        }
        self.usual_luma(frame).map(|luma| BaselineJpeg { mcu: luma.map(|blocks| 8 * blocks) })
    }

    /// The luma blocks in an MCU, down and across, of a grey or YCbCr frame with a usual sampling.
    fn usual_luma(&self, frame: Frame<'_>) -> Option<[usize; 2]> {
        match *frame.components {
            [[_, 0x11, _]] => Some([1, 1]),
            // A lone component is never interleaved, so its factors make no difference.
            [[_, 0x12 | 0x21 | 0x22, _]] if frame.marker == PROGRESSIVE_FRAME => Some([1, 1]),
            [[a, luma @ (0x11 | 0x12 | 0x21 | 0x22), _], [b, 0x11, _], [c, 0x11, _]] => {
                let named_rgb = [a, b, c] == *b"RGB" && !self.is_jfif;
                let is_ycbcr = self.adobe_transform.map_or(!named_rgb, |transform| transform == 1);
                is_ycbcr.then_some([luma & 15, luma >> 4].map(usize::from))
            }
            _ => None,
        }
    }
}

impl<'a> Frame<'a> {
    fn size(self) -> Extent {
        Extent { height: self.height, width: self.width, channels: self.components.len() }
    }

    fn parse(marker: u8, body: &'a [u8]) -> Result<Self> {
        let too_short = || Format::Jpeg.corrupt("its frame header is too short");
        let (&[bits, h0, h1, w0, w1, count], rest) =
            body.split_first_chunk().ok_or_else(too_short)?;
        if bits != 8 {
            return Err(Format::Jpeg.unsupported(format_args!("{bits} bits a sample")));
        }
        let components = rest.as_chunks().0.get(..count.into()).ok_or_else(too_short)?;
        let [height, width] = [[h0, h1], [w0, w1]].map(|side| u16::from_be_bytes(side).into());
        if height == 0 && width != 0 {
            return Err(
                Format::Jpeg.unsupported("a height that follows the pixels, in a DNL marker")
            );
        }
        check_sampling(components)?;
        Ok(Self { marker, height, width, components })
    }
}

/// Reports as unsupported the valid sampling factors that zune-jpeg would call corrupt.
fn check_sampling(components: &[[u8; 3]]) -> Result<()> {
    let factors = || components.iter().map(|[_, factors, _]| (factors >> 4, factors & 15));
    let tallest = factors().map(|(_, down)| down).max().unwrap_or(1);
    if factors().any(|(across, down)| across == 3 || (down > 1 && down < tallest)) {
        let all: Vec<_> = factors().map(|(across, down)| format!("{across}×{down}")).collect();
        return Err(Format::Jpeg.unsupported(format_args!("sampling factors {}", all.join(", "))));
    }
    Ok(())
}
