//! `--trace FILE`: the engine's `tracing` spans as a timeline in Chrome's trace format.

use pasteup_ir::error::{Error, Result};
use pasteup_ir::escape::Escape;
use std::fs::File;
use std::path::PathBuf;
use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

#[derive(clap::Args)]
pub struct Trace {
    /// Write a timeline of reading, planning and each launch to a new file, for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

impl Trace {
    /// Records until the guard is dropped, which completes the file.
    pub fn start(&self) -> Result<Option<FlushGuard>> {
        let Some(path) = &self.trace else { return Ok(None) };
        let file = File::create_new(path).map_err(|cause| {
            Error::invalid(format!("cannot create {}: {cause}; name a new file", path.escaped()))
        })?;
        let (layer, guard) = ChromeLayerBuilder::new()
            .writer(file)
            .include_args(true)
            .include_locations(false)
            .build();
        let installed = tracing_subscriber::registry().with(layer).try_init();
        installed.map_err(|cause| Error::failed(format!("cannot trace: {cause}")))?;
        Ok(Some(guard))
    }
}
