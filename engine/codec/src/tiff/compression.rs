//! From a strip's or tile's stored bytes to its packed rows.

use super::fax::{self, Coding};
use super::page::Page;
use crate::ifd::{Directory, tag};
use crate::samples::Samples;
use crate::{jpeg, webp};
use miniz_oxide::inflate::{TINFLStatus, decompress_slice_iter_to_slice};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::header::Format;
use std::io::Read;
use weezl::{BitOrder, LzwStatus, decode::Configuration};

/// The memory limit for an LZMA stream. The highest preset takes 65 MiB.
const MAX_LZMA_KIB: u32 = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    None,
    Fax(Coding),
    Lzw,
    Jpeg,
    /// JPEG whose decoder also turns YCbCr into RGB.
    JpegYCbCr,
    Deflate,
    PackBits,
    Lzma,
    Zstandard,
    WebP,
}

impl Compression {
    pub fn of(directory: &Directory<'_>) -> Result<Self> {
        let refused = |name| Err(Format::Tiff.unsupported(format_args!("{name} compression")));
        Ok(match directory.number(tag::COMPRESSION)?.unwrap_or(1) {
            1 => Self::None,
            2 => Self::Fax(Coding::ModifiedHuffman),
            3 if directory.number(tag::T4_OPTIONS)?.unwrap_or(0) & 1 == 0 => {
                Self::Fax(Coding::Group3)
            }
            3 => Self::Fax(Coding::Group3TwoDimensional),
            4 => Self::Fax(Coding::Group4),
            5 => Self::Lzw,
            7 => Self::Jpeg,
            8 | 32946 => Self::Deflate,
            32773 => Self::PackBits,
            34925 => Self::Lzma,
            50000 | 34926 => Self::Zstandard,
            50001 | 34927 => Self::WebP,
            6 => return refused("old-style JPEG"),
            32766 => return refused("NeXT"),
            32771 => return refused("word-aligned fax"),
            32809 => return refused("ThunderScan"),
            32909 => return refused("PixarLog"),
            33003..=33005 | 34712 => return refused("JPEG 2000"),
            34661 => return refused("JBIG"),
            34676 | 34677 => return refused("LogLuv"),
            34887 => return refused("LERC"),
            34933 => return refused("PNG"),
            22610 | 34934 => return refused("JPEG XR"),
            50002 | 52546 => return refused("JPEG XL"),
            other => return Err(Format::Tiff.unsupported(format_args!("compression {other}"))),
        })
    }

    /// Whether the Predictor tag applies.
    pub fn predicts(self) -> bool {
        matches!(self, Self::Lzw | Self::Deflate | Self::PackBits | Self::Lzma | Self::Zstandard)
    }

    /// Whether each chunk is an image file of its own.
    pub fn is_image(self) -> bool {
        matches!(self, Self::Jpeg | Self::JpegYCbCr | Self::WebP)
    }
}

/// Fills `out` with a chunk's first rows. Rows below the image are left unread.
pub fn decompress(page: &Page<'_>, stored: &[u8], out: &mut [u8]) -> Result<()> {
    let reversed: Vec<u8>;
    let mut stored = stored;
    // libtiff applies the fill order to all but JPEG.
    if page.reverses_bits && !matches!(page.compression, Compression::Jpeg | Compression::JpegYCbCr)
    {
        reversed = stored.iter().map(|byte| byte.reverse_bits()).collect();
        stored = &reversed;
    }
    match page.compression {
        Compression::None => {
            out.copy_from_slice(stored.get(..out.len()).ok_or_else(too_short)?);
            Ok(())
        }
        Compression::Fax(coding) => fax::decode(coding, stored, page.chunk.width, out),
        Compression::Lzw => lzw(stored, out),
        Compression::Deflate => deflate(stored, out),
        Compression::PackBits => pack_bits(stored, out).ok_or_else(too_short),
        Compression::Lzma => lzma_rust2::XzReader::new_mem_limit(stored, false, MAX_LZMA_KIB)
            .read_exact(out)
            .map_err(|error| damaged("LZMA", error)),
        Compression::Zstandard => ruzstd::decoding::StreamingDecoder::new(stored)
            .map_err(|error| damaged("Zstandard", error))?
            .read_exact(out)
            .map_err(|error| damaged("Zstandard", error)),
        Compression::Jpeg | Compression::JpegYCbCr => {
            // The tables are a JPEG with no image: drop its end marker, and the chunk's start marker.
            let file = match (page.directory.field(tag::JPEG_TABLES)?.bytes, stored) {
                ([tables @ .., 0xFF, 0xD9], [0xFF, 0xD8, rest @ ..]) => &[tables, rest].concat(),
                _ => stored,
            };
            jpeg::read_chunk(file, page.chunk, page.compression == Compression::JpegYCbCr, out)
        }
        Compression::WebP => webp_chunk(page, stored, out),
    }
}

fn too_short() -> Error {
    Format::Tiff.corrupt("a strip or tile has too few pixels")
}

fn damaged(compression: &str, cause: impl std::fmt::Display) -> Error {
    Format::Tiff.corrupt(format_args!("{compression}: {cause}"))
}

fn lzw(mut stored: &[u8], mut out: &mut [u8]) -> Result<()> {
    // Before TIFF 5.0, codes were packed from the low bit. The first code, Clear, shows which.
    let configuration = match stored {
        [0, second, ..] if second & 1 == 1 => Configuration::new(BitOrder::Lsb, 8),
        _ => Configuration::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    loop {
        let step = decoder.decode_bytes(stored, out);
        (stored, out) = (&stored[step.consumed_in..], &mut out[step.consumed_out..]);
        if out.is_empty() {
            return Ok(());
        }
        let status = step.status.map_err(|error| damaged("LZW", error))?;
        if !matches!(status, LzwStatus::Ok) {
            return Err(too_short());
        }
    }
}

fn deflate(stored: &[u8], out: &mut [u8]) -> Result<()> {
    match decompress_slice_iter_to_slice(out, std::iter::once(stored), true, false) {
        Ok(len) if len < out.len() => Err(too_short()),
        Ok(_) | Err(TINFLStatus::HasMoreOutput) => Ok(()),
        Err(status) => Err(damaged("Deflate", format_args!("{status:?}"))),
    }
}

fn pack_bits(mut stored: &[u8], mut out: &mut [u8]) -> Option<()> {
    while !out.is_empty() {
        match usize::from(*stored.split_off_first()?) {
            128 => {}
            code @ ..128 => {
                let len = (code + 1).min(out.len());
                out.split_off_mut(..len)?.copy_from_slice(stored.split_off(..len)?);
            }
            code => {
                let len = (257 - code).min(out.len());
                out.split_off_mut(..len)?.fill(*stored.split_off_first()?);
            }
        }
    }
    Some(())
}

fn webp_chunk(page: &Page<'_>, stored: &[u8], out: &mut [u8]) -> Result<()> {
    let (header, chunk) = (crate::probe(stored)?, page.chunk);
    let size = header.stored;
    if header.format != Format::WebP
        || size.width != chunk.width
        || chunk.channels < 3
        || size.height > chunk.height
        || size.height * size.width < out.len() / chunk.channels
    {
        return Err(Format::Tiff.corrupt("a strip or tile is not a WebP of its size"));
    }
    let Samples::U8(pixels) = webp::decode(stored)?.samples else { return Err(too_short()) };
    // An encoder leaves out an alpha that is opaque.
    out.fill(u8::MAX);
    for (out, pixel) in out.chunks_exact_mut(chunk.channels).zip(pixels.chunks_exact(size.channels))
    {
        out.iter_mut().zip(pixel).for_each(|(out, &sample)| *out = sample);
    }
    Ok(())
}
