//! The eight EXIF orientations.

use crate::primitive::Rect;
use crate::tensor::Extent;

/// How to get the upright picture from the stored one: reverse, then transpose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Orientation {
    pub reverses_rows: bool,
    pub reverses_columns: bool,
    pub transposes: bool,
}

impl Orientation {
    /// From EXIF, or else from XMP, as in Pillow. Metadata that cannot be read turns nothing.
    pub fn find(exif: Option<&[u8]>, xmp: Option<&[u8]>) -> Self {
        let code = exif.and_then(code_in_exif).or_else(|| code_in_xmp(xmp?)).unwrap_or(1);
        Self {
            reverses_rows: matches!(code, 3 | 4 | 6 | 7),
            reverses_columns: matches!(code, 2 | 3 | 7 | 8),
            transposes: matches!(code, 5..=8),
        }
    }

    /// Where a window of the upright picture lies in the stored one.
    pub fn stored_window(self, window: Rect, stored: Extent) -> Rect {
        let Rect { y, x, height, width } = window;
        let mut part = if self.transposes {
            Rect { y: x, x: y, height: width, width: height }
        } else {
            window
        };
        if self.reverses_rows {
            part.y = stored.height - part.y - part.height;
        }
        if self.reverses_columns {
            part.x = stored.width - part.x - part.width;
        }
        part
    }
}

fn code_in_exif(mut exif: &[u8]) -> Option<usize> {
    // The prefix belongs to JPEG, but writers copy it into other formats, and some double it.
    while let Some(rest) = exif.strip_prefix(b"Exif\0\0") {
        exif = rest;
    }
    super::tiff::orientation_tag(exif)
}

/// It is an attribute, or an element.
fn code_in_xmp(xmp: &[u8]) -> Option<usize> {
    const NAME: &[u8] = b"tiff:Orientation";
    memchr::memmem::find_iter(xmp, NAME).find_map(|at| match xmp[at + NAME.len()..] {
        [b'=', b'"', digit @ b'0'..=b'9', ..] | [b'>', digit @ b'0'..=b'9', ..] => {
            Some(usize::from(digit - b'0'))
        }
        _ => None,
    })
}
