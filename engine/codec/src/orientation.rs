//! Finding the orientation in EXIF or XMP.

use crate::ifd::{Directory, tag};
use pasteup_ir::primitive::header::Orientation;

/// The orientation from EXIF, or else from XMP, as in Pillow. Unreadable metadata is ignored.
pub fn find(exif: Option<&[u8]>, xmp: Option<&[u8]>) -> Orientation {
    of_tag(exif.and_then(code_in_exif), xmp)
}

/// [`find`] for a TIFF, which has the EXIF tag among its own.
pub fn of_tag(code: Option<usize>, xmp: Option<&[u8]>) -> Orientation {
    let code = code.or_else(|| code_in_xmp(xmp?)).unwrap_or(1);
    Orientation {
        reverses_rows: matches!(code, 3 | 4 | 6 | 7),
        reverses_columns: matches!(code, 2 | 3 | 7 | 8),
        transposes: matches!(code, 5..=8),
    }
}

fn code_in_exif(mut exif: &[u8]) -> Option<usize> {
    // The prefix belongs to JPEG, but writers copy it into other formats, and some double it.
    while let Some(rest) = exif.strip_prefix(b"Exif\0\0") {
        exif = rest;
    }
    Directory::first(exif)?.number(tag::ORIENTATION).ok()?
}

/// Finds `tiff:Orientation` in XMP, as an attribute or as an element.
fn code_in_xmp(xmp: &[u8]) -> Option<usize> {
    const NAME: &[u8] = b"tiff:Orientation";
    memchr::memmem::find_iter(xmp, NAME).find_map(|at| match xmp[at + NAME.len()..] {
        [b'=', b'"', digit @ b'0'..=b'9', ..] | [b'>', digit @ b'0'..=b'9', ..] => {
            Some(usize::from(digit - b'0'))
        }
        _ => None,
    })
}
