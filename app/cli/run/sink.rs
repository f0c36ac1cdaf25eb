//! A run's files, on the disk.

use super::folder::{Folder, cannot};
use crate::output::{Format, INDEX, Sink};
use crate::{Error, Result, Tensor};
use pasteup_engine::io::{codec, npy};
use rayon::prelude::*;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

pub struct FolderSink {
    folder: PathBuf,
    index: File,
    threads: rayon::ThreadPool,
}

impl FolderSink {
    /// Clears the folder, and makes the `inner` ones.
    pub fn open(folder: Folder, inner: &[&str], threads: usize) -> Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let threads = threads.map_err(|cause| {
            Error::failed(format!("cannot start a thread: {cause}; ask for fewer"))
        })?;
        let folder = folder.clear()?;
        let index = folder.join(INDEX);
        let index = File::create(&index).map_err(|cause| cannot("create", &index, cause))?;
        for path in inner.iter().map(|name| folder.join(name)) {
            fs::create_dir_all(&path).map_err(|cause| cannot("create", &path, cause))?;
        }
        Ok(Self { folder, index, threads })
    }
}

impl Sink for FolderSink {
    fn write(&mut self, file: &Path, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(file);
        fs::write(&path, bytes).map_err(|cause| cannot("write", &path, cause))
    }

    fn write_tensors(&mut self, files: &[(PathBuf, &Tensor)], format: Format) -> Result<()> {
        let write = |(stem, tensor): &(PathBuf, &Tensor)| {
            write_file(&self.folder.join(stem), tensor, format)
        };
        let outcomes: Vec<_> = self.threads.install(|| files.par_iter().map(write).collect());
        outcomes.into_iter().collect()
    }

    fn add_to_index(&mut self, lines: &str) -> Result<()> {
        self.index
            .write_all(lines.as_bytes())
            .map_err(|cause| cannot("write", &self.folder.join(INDEX), cause))
    }
}

pub fn write_file(stem: &Path, tensor: &Tensor, format: Format) -> Result<()> {
    let as_png = format.writes_as_png(tensor);
    let path = stem.with_extension(if as_png { "png" } else { "npy" });
    let name_file = |error| Error::failed(format!("{}: {error}", path.display()));
    if as_png {
        let png = codec::encode_png(tensor).map_err(name_file)?;
        return fs::write(&path, png).map_err(|cause| cannot("write", &path, cause));
    }
    let mut file = File::create(&path).map_err(|cause| cannot("create", &path, cause))?;
    npy::write(tensor, &mut file).map_err(name_file)
}
