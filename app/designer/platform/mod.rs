//! What differs between the desktop and the browser: files, downloads and back ends.

#[cfg(target_arch = "wasm32")]
mod archive;
#[cfg(target_arch = "wasm32")]
pub mod host;
#[cfg(target_arch = "wasm32")]
mod page_files;

#[cfg(target_arch = "wasm32")]
pub use archive::{Archive, download};
#[cfg(target_arch = "wasm32")]
pub use page_files::{load_graph, storage};

use crate::desktop_or_browser;
use pasteup_compiler::graph::Graph;
use pasteup_ir::error::Result;
use pasteup_runtime::preview::{Cache, Previewer};
use pasteup_runtime::run::Backend;
use std::io;
use std::path::Path;

pub const BACKENDS: &[Backend] = desktop_or_browser(
    &[Backend::Auto, Backend::Cpu, Backend::Cuda, Backend::Wgpu],
    &[Backend::Auto, Backend::Cpu, Backend::Wgpu],
);

pub fn backend_named(name: &str) -> Backend {
    BACKENDS.iter().copied().find(|backend| backend.to_string() == name).unwrap_or_default()
}

#[cfg(not(target_arch = "wasm32"))]
pub fn storage() -> std::sync::Arc<dyn pasteup_data::Storage> {
    std::sync::Arc::new(pasteup_data::Disk::default())
}

/// A previewer that reads the user's files, on the disk or in a browser.
pub fn previewer() -> Previewer {
    Previewer::new(Cache::over(storage()).into())
}

#[cfg(not(target_arch = "wasm32"))]
pub fn load_graph(file: &Path) -> Result<Graph> {
    Graph::load(file)
}

#[cfg(not(target_arch = "wasm32"))]
pub fn save_graph(graph: &Graph, file: &Path) -> Result<()> {
    graph.save(file)
}

#[cfg(target_arch = "wasm32")]
pub fn save_graph(graph: &Graph, file: &Path) -> Result<()> {
    download(file, graph.to_string().as_bytes());
    Ok(())
}

/// Writes a file atomically, and makes its folder if need be.
pub fn write_file(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = std::fs::create_dir_all(file.parent().unwrap_or(file));
    folder.and_then(|()| pasteup_data::atomic_write::atomic_write(file, bytes)).map_err(|cause| {
        io::Error::new(cause.kind(), format!("cannot write {}: {cause}", file.display()))
    })
}
