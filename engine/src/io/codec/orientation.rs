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
    /// Metadata that cannot be read leaves the picture as it is stored.
    pub fn from_exif(exif: &[u8]) -> Self {
        let tiff = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
        image::metadata::Orientation::from_exif_chunk(tiff).map(Self::from).unwrap_or_default()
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

impl From<image::metadata::Orientation> for Orientation {
    fn from(orientation: image::metadata::Orientation) -> Self {
        let code = orientation.to_exif();
        Self {
            reverses_rows: matches!(code, 3 | 4 | 6 | 7),
            reverses_columns: matches!(code, 2 | 3 | 7 | 8),
            transposes: code >= 5,
        }
    }
}
