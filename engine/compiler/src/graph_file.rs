//! Loading a graph from a file, and saving it to one.

use crate::check::limits::too_many_nodes;
use crate::graph::Graph;
use crate::parse::count;
use crate::paths;
use pasteup_data::atomic_write::atomic_write;
use pasteup_data::text::text_of;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The size limit of a graph file. A larger one is most likely a data set named by mistake.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Editing,
    /// A graph with too many nodes to run is refused before the seconds that parsing it takes.
    Running,
}

impl Graph {
    /// Reads a graph file. Relative paths in it start at the file's folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_for(path.as_ref(), Purpose::Editing)
    }

    pub fn load_for(path: &Path, purpose: Purpose) -> Result<Self> {
        let text = read_text(path).map_err(|cause| {
            let cause = match cause.kind() {
                ErrorKind::IsADirectory => "it is a folder; name a .ron file".into(),
                ErrorKind::InvalidData => {
                    "it is not UTF-8 text; name a .ron file, saved as UTF-8".into()
                }
                ErrorKind::FileTooLarge => {
                    format!("it is past the limit of {} MiB; name a .ron file", MAX_BYTES >> 20)
                }
                _ => cause.to_string(),
            };
            Error::invalid(format!("cannot read the graph {}: {cause}", path.escaped()))
        })?;
        if purpose == Purpose::Running
            && let Some(cause) = too_many_nodes(count::nodes(&text))
        {
            return Err(Error::invalid(cause).in_file(path));
        }
        let mut graph = Self::parse_named(&text, &path.escaped().to_string())?;
        graph.folder = path.parent().map(Path::to_owned).unwrap_or_default();
        Ok(graph)
    }

    /// Writes the graph and its comments to a file, atomically. Paths in it are written unchanged.
    /// Refuses to overwrite a file that the graph reads.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if paths::is_input_data(self, path) {
            return Err(Error::invalid(format!(
                "cannot save the graph to {}, which is among the data that it reads; name another file",
                path.escaped()
            )));
        }
        atomic_write(path, self.to_string().as_bytes()).map_err(|cause| {
            Error::failed(format!("cannot save the graph to {}: {cause}", path.escaped()))
        })
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe reports no length, so the read is limited too.
    if file.metadata()?.len() > MAX_BYTES
        || file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES
    {
        return Err(ErrorKind::FileTooLarge.into());
    }
    text_of(&bytes).map(String::from).map_err(|_| ErrorKind::InvalidData.into())
}
