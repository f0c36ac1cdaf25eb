//! The browser's `Storage`: the files that the user has picked or dropped, read lazily, and the
//! built-in scenes.

use super::host;
use js_sys::{Array, Promise, Uint8Array};
use pasteup_compiler::graph::Graph;
use pasteup_data::{Disk, Listed, Storage};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::parallel::Pending;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::LazyLock;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

/// The built-in scenes, each cached once it has been rendered.
static BUILT_IN: LazyLock<Disk> = LazyLock::new(Disk::default);

struct Files;

/// The page's files. Only web workers read them.
pub fn storage() -> std::sync::Arc<dyn Storage> {
    std::sync::Arc::new(Files)
}

fn is_built_in(path: &Path) -> bool {
    path.to_string_lossy().starts_with("builtin:")
}

async fn outcome(promise: Promise) -> io::Result<JsValue> {
    JsFuture::from(promise).await.map_err(|error| {
        let error: js_sys::Error = error.unchecked_into();
        let is_missing = error.name() == "NotFoundError";
        let kind = if is_missing { ErrorKind::NotFound } else { ErrorKind::Other };
        io::Error::new(kind, String::from(error.message()))
    })
}

impl Storage for Files {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        if is_built_in(folder) {
            return BUILT_IN.list(folder);
        }
        let listed = |name: String| match name.strip_suffix('/') {
            Some(folder) => Listed { name: folder.into(), is_folder: true },
            None => Listed { name: name.into(), is_folder: false },
        };
        Box::pin(async move {
            let names: Array =
                outcome(host::list(&folder.to_string_lossy())).await?.unchecked_into();
            Ok(names.iter().filter_map(|name| name.as_string()).map(listed).collect())
        })
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        self.read_part(file, 0, limit)
    }

    fn read_part<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
    ) -> Pending<'a, io::Result<Vec<u8>>> {
        if is_built_in(file) {
            return BUILT_IN.read_part(file, start, len);
        }
        Box::pin(async move {
            let part = host::read(&file.to_string_lossy(), start as f64, len);
            let part: Uint8Array = outcome(part).await?.unchecked_into();
            let mut bytes =
                bytemuck::try_zeroed_vec(part.length() as usize).or(Err(ErrorKind::OutOfMemory))?;
            part.copy_to(&mut bytes);
            Ok(bytes)
        })
    }
}

/// Loads a graph file that was picked or dropped.
pub fn load_graph(file: &Path) -> Result<Graph> {
    let name = file.to_string_lossy();
    match host::graph_text(&name) {
        Some(text) => Graph::parse_named(&text, &name),
        None => Err(Error::invalid(format!(
            "cannot read the graph {name}; open a .ron file, saved as UTF-8"
        ))),
    }
}
