//! `--dump`: what every node gives, laid out like the outputs of `--out`.

use super::folder::{Folder, PARTNER, cannot};
use super::sink::write_file;
use super::stepping::Numbered;
use crate::output::{Format, INDEX, index_line};
use crate::{Debugger, Pipeline, Result};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Well below the 255 bytes that a file's name may have.
const LONGEST_NAME: usize = 50;

pub struct Dump {
    path: PathBuf,
    /// Until the first value is written.
    claimed: Option<Folder>,
}

impl Dump {
    pub fn claim(path: &Path, overwrite: bool) -> Result<Self> {
        let claimed = Some(Folder::claim("--dump", path, overwrite, None)?);
        Ok(Self { path: path.to_owned(), claimed })
    }

    pub fn spare_data_of(&self, pipeline: &Pipeline) -> Result<()> {
        self.claimed.iter().try_for_each(|folder| folder.spare_data_of(pipeline))
    }

    /// Writes the values of a wire, which is the batch's `order`th.
    pub fn write(
        &mut self,
        debugger: &Debugger,
        order: usize,
        wire: &str,
        numbered: &[Numbered],
    ) -> Result<()> {
        let Some(first) = numbered.first() else { return Ok(()) };
        if order == 0 {
            self.begin_batch(debugger, numbered)?;
        }
        let folder = self.path.join(folder_name(order, wire));
        fs::create_dir_all(&folder).map_err(|cause| cannot("create", &folder, cause))?;
        for slot in 0..debugger.samples().len() + debugger.partners().len() {
            let stem = match numbered.binary_search_by_key(&slot, |sample| sample.slot) {
                Ok(at) => format!("{:06}", numbered[at].n),
                Err(_) => format!("{:06}{PARTNER}{slot}", first.n),
            };
            if let Some(tensor) = debugger.value(wire, slot)? {
                write_file(&folder.join(stem), &tensor, Format::Npy)?;
            }
        }
        Ok(())
    }

    /// The index comes first, as a run that fails midway is the one that gets looked into.
    fn begin_batch(&mut self, debugger: &Debugger, numbered: &[Numbered]) -> Result<()> {
        let path = self.path.join(INDEX);
        let index = match self.claimed.take().map(|folder| folder.clear(None)).transpose()? {
            Some(_) => File::create(&path),
            None => File::options().append(true).open(&path),
        };
        let line = |sample: &Numbered| index_line(sample.n, debugger.place(), &sample.sample);
        let lines: String = numbered.iter().map(line).collect();
        index
            .and_then(|mut index| index.write_all(lines.as_bytes()))
            .map_err(|cause| cannot("write", &path, cause))
    }
}

/// A node's id may be any text, so only harmless characters are kept. The number tells wires apart.
fn folder_name(order: usize, wire: &str) -> String {
    let harmless = |c: char| if c.is_alphanumeric() || "_-.".contains(c) { c } else { '_' };
    let name: String = wire.chars().take(LONGEST_NAME).map(harmless).collect();
    format!("{order:02}-{}", name.trim_end_matches('.'))
}
