//! The formats of `pasteup layout`. Each file carries its own checksum, so that the command can
//! recognise an unedited file, which it may replace.

use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use pasteup_runtime::out_folder::checksum::Checksum;
use std::path::Path;

/// A larger file can't be a layout, so it is not read.
const MAX_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub enum Format {
    Png,
    Svg,
    Json,
}

impl Format {
    pub fn of(file: &Path) -> Result<Self> {
        match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("png") => Ok(Self::Png),
            Some("svg") => Ok(Self::Svg),
            Some("json") => Ok(Self::Json),
            _ => Err(Error::invalid(format!(
                "--out {}: the name must end in .png, .svg or .json",
                file.escaped()
            ))),
        }
    }

    /// How many bytes at the end of a file follow its signature.
    fn closing_len(self) -> usize {
        match self {
            // The IEND chunk.
            Self::Png => 12,
            Self::Svg => "</svg>\n".len(),
            Self::Json => "}\n".len(),
        }
    }

    /// The bytes that embed a checksum in a file. Their length doesn't depend on the checksum.
    fn signature(self, checksum: Checksum) -> Vec<u8> {
        let text = format!("pasteup layout {:08x}", checksum.crc);
        match self {
            Self::Png => {
                let chunk = format!("tEXtSoftware\0{text}").into_bytes();
                let (len, crc) = (chunk.len() as u32 - 4, Checksum::default().then(&chunk).crc);
                [&len.to_be_bytes()[..], &chunk, &crc.to_be_bytes()].concat()
            }
            Self::Svg => format!("<!-- {text} -->").into_bytes(),
            Self::Json => format!(r#","written_by":"{text}""#).into_bytes(),
        }
    }

    pub fn signed(self, file: &[u8]) -> Vec<u8> {
        let (body, closing) = file.split_at(file.len().saturating_sub(self.closing_len()));
        [body, &self.signature(Checksum::default().then(file)), closing].concat()
    }

    /// Whether the file is byte for byte as this command wrote it.
    pub fn is_unedited(self, file: &Path) -> bool {
        let is_small = file.metadata().is_ok_and(|own| own.is_file() && own.len() <= MAX_BYTES);
        let Some(Ok(bytes)) = is_small.then(|| std::fs::read(file)) else { return false };
        let end = bytes.len().saturating_sub(self.closing_len());
        let start = end.saturating_sub(self.signature(Checksum::default()).len());
        self.signed(&[&bytes[..start], &bytes[end..]].concat()) == bytes
    }
}
