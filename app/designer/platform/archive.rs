//! Downloads: one file, or a run's files as a zip archive.

use super::host::Download;
use pasteup_codec::npy;
use pasteup_document::name_of;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::tensor::Tensor;
use pasteup_runtime::output::{Format, INDEX, Sink};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

/// The browser takes the archive in pieces of this size, so that it need not fit in memory.
const PIECE: usize = 4 << 20;

pub fn download(file: &Path, bytes: &[u8]) {
    let download = Download::new();
    download.add(bytes);
    download.save(&name_of(file));
}

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A zip archive of what `pasteup run --out` would put in a folder.
pub struct Archive {
    zip: ZipWriter<StreamWriter<BufWriter<Download>>>,
    index: String,
}

fn cannot_pack(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot pack the download: {cause}"))
}

impl Archive {
    pub fn new() -> Self {
        let zip = ZipWriter::new_stream(BufWriter::with_capacity(PIECE, Download::new()));
        Self { zip, index: String::new() }
    }

    fn start(&mut self, file: &Path) -> Result<()> {
        self.zip.start_file(file.display(), SimpleFileOptions::default()).map_err(cannot_pack)
    }

    pub fn download(mut self, name: &str) -> Result<()> {
        let index = std::mem::take(&mut self.index);
        self.write(Path::new(INDEX), index.as_bytes())?;
        let buffered = self.zip.finish().map_err(cannot_pack)?.into_inner();
        buffered.into_inner().map_err(cannot_pack)?.save(name);
        Ok(())
    }
}

impl Sink for Archive {
    fn write(&mut self, file: &Path, bytes: &[u8]) -> Result<()> {
        self.start(file)?;
        self.zip.write_all(bytes).map_err(cannot_pack)
    }

    fn write_tensors(&mut self, files: &[(PathBuf, &Tensor)], format: Format) -> Result<()> {
        files.iter().try_for_each(|(stem, tensor)| {
            if format.writes_as_png(tensor) {
                return self
                    .write(&stem.with_extension("png"), &pasteup_codec::encode_png(tensor)?);
            }
            self.start(&stem.with_extension("npy"))?;
            npy::write(tensor, &mut self.zip).map_err(cannot_pack)
        })
    }

    fn add_to_index(&mut self, lines: &str) -> Result<()> {
        self.index += lines;
        Ok(())
    }
}
