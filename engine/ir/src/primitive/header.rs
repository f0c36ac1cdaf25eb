//! What the header of an image file says, which is all that planning needs of the file.

use crate::error::{Error, Result, fail};
use crate::primitive::{Color, Rect};
use crate::tensor::Extent;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The most pixels that are decoded from an image file at once.
pub const MAX_PIXELS: usize = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Jpeg,
    Png,
    Bmp,
    Gif,
    Tiff,
    WebP,
    /// Netpbm's PBM, PGM and PPM.
    Pnm,
    /// A large array that NumpyReader reads by windows. Decode doesn't take it.
    Npy,
}

impl Format {
    /// Detects the format from a file's magic bytes.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        Ok(match bytes {
            [] => fail!("the file is empty; replace or remove it"),
            [0xFF, 0xD8, 0xFF, ..] => Self::Jpeg,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [b'B', b'M', ..] => Self::Bmp,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Gif,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::WebP,
            [b'P', b'1'..=b'6', b' ' | b'\t'..=b'\r', ..] => Self::Pnm,
            _ => fail!(
                "not a JPEG, PNG, BMP, GIF, TIFF, WebP or PNM image; convert or remove the file"
            ),
        })
    }

    /// An upper bound on the pixels that one byte of such a file can encode.
    pub fn max_pixels_per_byte(self) -> usize {
        match self {
            // A block takes a bit, and may be subsampled.
            Self::Jpeg => 8 * 64 * 4,
            // A pixel takes a bit, and deflate's best ratio is 1,032.
            Self::Png => 8 * 1032,
            Self::Pnm => 8,
            Self::Bmp | Self::Gif | Self::Tiff | Self::WebP | Self::Npy => usize::MAX,
        }
    }

    /// Turns a decoder's panic into an error for its file, which a run can then report or skip.
    pub fn catching_panics<T>(self, decode: impl FnOnce() -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str);
            let cause = cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            fail!("the {self} decoder failed on it ({cause}); convert or remove the file")
        })
    }

    pub fn truncated(self) -> Error {
        Error::failed(format!("the {self} file is truncated; copy it again or remove it"))
    }

    pub fn corrupt(self, cause: impl fmt::Display) -> Error {
        let cause = cause.to_string();
        let cause = cause.trim().trim_end_matches('.');
        Error::failed(format!("the {self} file is corrupt ({cause}); replace or remove it"))
    }

    pub fn unsupported(self, feature: impl fmt::Display) -> Error {
        Error::failed(format!(
            "this kind of {self} is not supported ({feature}); convert the file to PNG"
        ))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Jpeg => "JPEG",
            Self::Png => "PNG",
            Self::Bmp => "BMP",
            Self::Gif => "GIF",
            Self::Tiff => "TIFF",
            Self::WebP => "WebP",
            Self::Pnm => "PNM",
            Self::Npy => "npy",
        })
    }
}

/// A JPEG that pasteup's own decoders and hardware engines support: 8-bit baseline Huffman in one
/// scan, grey or YCbCr, and 4:4:4, 4:2:2, 4:2:0 or 4:4:0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BaselineJpeg {
    /// The height and width of a minimum coded unit, in pixels.
    pub mcu: [usize; 2],
}

/// What is known of an image without decoding it.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub format: Format,
    /// The size before EXIF orientation is applied, and the channels that [`Color::Any`] gives.
    pub stored: Extent,
    pub orientation: Orientation,
    pub baseline_jpeg: Option<BaselineJpeg>,
    /// Whether its compression changes values: JPEG, also inside a TIFF, and lossy WebP.
    pub is_lossy: bool,
    pub is_unsigned: bool,
    /// Whether it decodes to CHW, as only an npy file does.
    pub is_planar: bool,
    /// Whether a window is decoded without the rest. Such an image may be past the limits as a whole.
    pub has_windows: bool,
    /// For a TIFF of integers, the highest value of their depth.
    pub integer_white: Option<f64>,
}

impl Header {
    pub fn new(format: Format, stored: Extent) -> Self {
        let is_lossy = format == Format::Jpeg;
        Self {
            format,
            stored,
            orientation: Orientation::default(),
            baseline_jpeg: None,
            is_lossy,
            is_unsigned: true,
            is_planar: false,
            has_windows: false,
            integer_white: None,
        }
    }

    /// The size of the whole decoded image.
    pub fn extent(&self, color: Color, upright: bool) -> Extent {
        let Extent { height, width, channels } = self.stored;
        let channels = match color {
            Color::Gray | Color::Index => 1,
            Color::Rgb => 3,
            Color::Rgba => 4,
            Color::Any => channels,
        };
        if upright && self.orientation.transposes {
            Extent { height: width, width: height, channels }
        } else {
            Extent { height, width, channels }
        }
    }

    /// The orientation to apply: the file's if `upright`, else none.
    pub fn orientation(&self, upright: bool) -> Orientation {
        if upright { self.orientation } else { Orientation::default() }
    }

    /// Whether the EXIF orientation rotates or mirrors the image.
    pub fn turns(&self) -> bool {
        self.orientation != Orientation::default()
    }

    /// False for signed integers and floats, which are measurements with no white level.
    pub fn is_unsigned(&self) -> bool {
        self.is_unsigned
    }

    pub fn baseline_jpeg(&self) -> Option<BaselineJpeg> {
        self.baseline_jpeg
    }
}

/// How to get the upright image from the stored one: reverse, then transpose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Orientation {
    pub reverses_rows: bool,
    pub reverses_columns: bool,
    pub transposes: bool,
}

impl Orientation {
    /// Where a window of the upright image lies in the stored one.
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
