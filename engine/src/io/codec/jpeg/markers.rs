//! A JPEG's header, read from its markers without building a decoder.

use crate::error::Result;
use crate::io::codec::orientation::Orientation;
use crate::io::codec::{Format, Header, PlainJpeg};
use crate::tensor::Extent;

const BASELINE_FRAME: u8 = 0xC0;
const PROGRESSIVE_FRAME: u8 = 0xC2;
const HUFFMAN_TABLES: u8 = 0xC4;
const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;
const APP_JFIF: u8 = 0xE0;
const APP_EXIF: u8 = 0xE1;
const APP_ADOBE: u8 = 0xEE;

/// What the segments before the first scan say.
#[derive(Default)]
struct Preamble<'a> {
    frame: Option<Frame<'a>>,
    orientation: Option<Orientation>,
    has_huffman_tables: bool,
    is_jfif: bool,
    adobe_transform: Option<u8>,
}

#[derive(Clone, Copy)]
struct Frame<'a> {
    marker: u8,
    height: usize,
    width: usize,
    /// Each one's id, sampling factors and quantisation table.
    components: &'a [[u8; 3]],
}

pub fn probe(bytes: &[u8]) -> Result<Header> {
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
    // Coded pixels never hold these two bytes. Nearly every file ends with them.
    let end = [0xFF, END_OF_IMAGE];
    if !rest.ends_with(&end) && memchr::memmem::find(rest, &end).is_none() {
        return Err(Format::Jpeg.truncated());
    }
    let channels = frame.components.len().min(3);
    Ok(Header {
        orientation: preamble.orientation.unwrap_or_default(),
        plain_jpeg: preamble.plain(frame, scan),
        ..Header::new(Format::Jpeg, Extent { height: frame.height, width: frame.width, channels })
    })
}

/// Whether the scans reach each component, and go beyond the blocks' means. If not, the file was cut
/// and given a new end, and what is missing would be grey.
pub(super) fn has_enough_scans(bytes: &[u8]) -> bool {
    let mut rest = bytes.get(2..).unwrap_or_default();
    let (mut missing, mut has_detail) = (0, false);
    while let Some((marker, body)) = next_segment(&mut rest) {
        match (marker, body) {
            (BASELINE_FRAME..=PROGRESSIVE_FRAME, _) => {
                missing = Frame::parse(marker, body).map_or(0, |frame| frame.components.len());
                has_detail = marker != PROGRESSIVE_FRAME;
            }
            (START_OF_SCAN, [count, .., first_coefficient, _, _]) => {
                missing = missing.saturating_sub(usize::from(*count));
                has_detail |= *first_coefficient > 0;
                if has_detail && missing == 0 {
                    return true;
                }
            }
            (END_OF_IMAGE, _) => break,
            _ => {}
        }
    }
    false
}

/// Takes a marker and its body off `rest`, passing over stray bytes as libjpeg does.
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
            0xC3 | 0xC5..=0xC7 => return Err(Format::Jpeg.unsupported("lossless or hierarchical")),
            0xC9..=0xCB | 0xCD..=0xCF => return Err(Format::Jpeg.unsupported("arithmetic coding")),
            APP_JFIF => self.is_jfif |= body.starts_with(b"JFIF\0"),
            APP_EXIF if body.starts_with(b"Exif\0\0") => {
                self.orientation.get_or_insert_with(|| Orientation::from_exif(body));
            }
            APP_ADOBE if body.starts_with(b"Adobe") => self.adobe_transform = body.get(11).copied(),
            _ => {}
        }
        Ok(())
    }

    fn plain(&self, frame: Frame<'_>, scan: &[u8]) -> Option<PlainJpeg> {
        let has_one_scan = scan.first() == Some(&(frame.components.len() as u8));
        if frame.marker != BASELINE_FRAME || !has_one_scan || !self.has_huffman_tables {
            return None;
        }
        match *frame.components {
            [[_, 0x11, _]] => Some(PlainJpeg { mcu: [8, 8] }),
            [[a, luma @ (0x11 | 0x12 | 0x21 | 0x22), _], [b, 0x11, _], [c, 0x11, _]] => {
                let named_rgb = [a, b, c] == *b"RGB" && !self.is_jfif;
                let is_ycbcr = self.adobe_transform.map_or(!named_rgb, |transform| transform == 1);
                let mcu = [luma & 15, luma >> 4].map(|blocks| 8 * usize::from(blocks));
                is_ycbcr.then_some(PlainJpeg { mcu })
            }
            _ => None,
        }
    }
}

impl<'a> Frame<'a> {
    fn parse(marker: u8, body: &'a [u8]) -> Result<Self> {
        let too_short = || Format::Jpeg.corrupt("its frame header is too short");
        let (&[bits, h0, h1, w0, w1, count], rest) =
            body.split_first_chunk().ok_or_else(too_short)?;
        if bits != 8 {
            return Err(Format::Jpeg.unsupported(format_args!("{bits} bits a sample")));
        }
        if !matches!(count, 1 | 3 | 4) {
            return Err(Format::Jpeg.unsupported(format_args!("{count} channels")));
        }
        let components = rest.as_chunks().0.get(..count.into()).ok_or_else(too_short)?;
        let [height, width] = [[h0, h1], [w0, w1]].map(|side| u16::from_be_bytes(side).into());
        Ok(Self { marker, height, width, components })
    }
}
