//! `--dump`: what every node gives, laid out like the outputs of `--out`.

use super::stepping::Numbered;
use pasteup_compiler::graph::Graph;
use pasteup_ir::error::Result;
use pasteup_runtime::debug::Debugger;
use pasteup_runtime::out_folder::atomic::Lines;
use pasteup_runtime::out_folder::claim::{Folder, PARTNER, cannot};
use pasteup_runtime::out_folder::dump::folder_name;
use pasteup_runtime::out_folder::manifest::Manifest;
use pasteup_runtime::out_folder::sink::write_tensors;
use pasteup_runtime::output::{Format, INDEX, index_line};
use pasteup_runtime::run::{Options, Pipeline};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Dump {
    path: PathBuf,
    /// The claimed folder, until the first value is written.
    claimed: Option<Folder>,
    /// The folder's manifest, once the first value is written.
    manifest: Option<Manifest>,
    index: Lines,
}

impl Dump {
    pub fn claim(path: &Path, overwrite: bool) -> Result<Self> {
        let claimed = Some(Folder::claim("--dump", path, overwrite, None)?);
        let index = Lines::new(path.join(INDEX));
        Ok(Self { path: path.to_owned(), claimed, manifest: None, index })
    }

    pub fn refuse_overwriting_inputs(
        &self,
        graph: &Graph,
        options: &Options,
        pipeline: &Pipeline,
    ) -> Result<()> {
        self.claimed
            .iter()
            .try_for_each(|folder| folder.refuse_overwriting_inputs(graph, options, pipeline))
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
        if let Some(folder) = self.claimed.take() {
            self.manifest = Some(folder.claim_again()?.clear(None)?);
        }
        let Some(manifest) = &mut self.manifest else { return Ok(()) };
        // Write the index first, so that a run that fails midway can still be inspected.
        if order == 0 {
            let line = |sample: &Numbered| index_line(sample.n, debugger.place(), &sample.sample);
            let lines: String = numbered.iter().map(line).collect();
            manifest.append(INDEX, &mut self.index, &lines)?;
        }
        let inner = PathBuf::from(folder_name(order, wire));
        let folder = self.path.join(&inner);
        fs::create_dir_all(&folder).map_err(|cause| cannot("create", &folder, cause))?;
        for slot in 0..debugger.samples().len() + debugger.partners().len() {
            let stem = match numbered.binary_search_by_key(&slot, |sample| sample.slot) {
                Ok(at) => format!("{:06}", numbered[at].n),
                Err(_) => format!("{:06}{PARTNER}{slot}", first.n),
            };
            if let Some(tensor) = debugger.value(wire, slot)? {
                write_tensors(manifest, &[(inner.join(stem), &tensor)], Format::Npy)?;
            }
        }
        Ok(())
    }
}
