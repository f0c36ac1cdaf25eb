//! The background side of a run. The desktop writes it to a folder, and a browser to a download.

#[cfg(target_arch = "wasm32")]
mod to_archive;
#[cfg(not(target_arch = "wasm32"))]
mod to_folder;

#[cfg(target_arch = "wasm32")]
use to_archive::run;
#[cfg(not(target_arch = "wasm32"))]
use to_folder::run;

use crate::background::{Service, ServiceEndpoint, Setup};
use pasteup_runtime::output::{Format, Progress};
use pasteup_runtime::run::{OnError, Options};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;

/// The name of the archive that a run in a browser downloads.
pub const ARCHIVE: &str = "outputs.zip";

#[derive(Serialize, Deserialize)]
pub struct RunService {
    pub setup: Setup,
    pub format: Format,
    pub count: u32,
    /// Whether `count` is of batches, or else of epochs.
    pub counts_batches: bool,
    pub skips_errors: bool,
    /// The folder to write to. A browser has none.
    pub out: Option<PathBuf>,
    pub overwrite: bool,
}

/// Asks a run to stop after the batch that it is writing.
#[derive(Serialize, Deserialize)]
pub struct Stop;

impl RunService {
    fn options(&self) -> Options {
        let on_error = if self.skips_errors { OnError::Skip } else { OnError::Stop };
        let options = self.setup.options().on_error(on_error);
        if self.counts_batches {
            options.batches(self.count.into())
        } else {
            options.epochs(self.count)
        }
    }
}

impl Service for RunService {
    type Request = Stop;
    type Reply = Message;

    async fn serve(self, endpoint: &ServiceEndpoint<'_, Self>) {
        endpoint.send(Message::End(run(self, endpoint).await));
    }
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Finished,
    Stopped,
    /// Nothing was run, as the folder holds an earlier run.
    WouldReplace,
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Progress(Progress, Duration),
    End(Outcome),
}

impl From<pasteup_ir::error::Result<Progress>> for Outcome {
    fn from(ended: pasteup_ir::error::Result<Progress>) -> Self {
        match ended {
            Ok(done) if done.samples < done.total_samples => Self::Stopped,
            Ok(_) => Self::Finished,
            Err(error) => Self::Failed(without_flags(&error.to_string())),
        }
    }
}

/// Rewords an error that names the command line's flags.
fn without_flags(message: &str) -> String {
    let words = [
        ("--out ", ""),
        (", and holds no earlier run for --overwrite to replace", ""),
        ("pass --format", "choose the format"),
        ("--format", "the formats"),
    ];
    words.into_iter().fold(message.to_owned(), |text, (flag, plain)| text.replace(flag, plain))
}
