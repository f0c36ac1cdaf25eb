//! Engine work that shares no memory with the window, so that a browser can run it in a web worker.

use super::ServiceEndpoint;
use crate::platform::{backend_named, storage};
use pasteup_compiler::graph::Graph;
use pasteup_runtime::run::{Backend, Options};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub trait Message: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Message for T {}

/// A browser finds a service by its type's name, so `browser/worker.rs` lists them all.
pub trait Service: Message {
    type Request: Message;
    type Reply: Message;

    async fn serve(self, endpoint: &ServiceEndpoint<'_, Self>);
}

/// A graph, and what it is to run on.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "SetupText", try_from = "SetupText")]
pub struct Setup {
    pub graph: Graph,
    pub backend: Backend,
    /// Whether the graph's Python and CUDA code may run. A browser can run neither.
    pub allows_code: bool,
}

impl Setup {
    pub fn options(&self) -> Options {
        Options::new().storage(storage()).backend(self.backend).allow_code(self.allows_code)
    }
}

#[derive(Serialize, Deserialize)]
struct SetupText {
    ron: String,
    folder: PathBuf,
    backend: String,
}

impl From<Setup> for SetupText {
    fn from(Setup { graph, backend, .. }: Setup) -> Self {
        Self { ron: graph.to_string(), folder: graph.folder, backend: backend.to_string() }
    }
}

impl TryFrom<SetupText> for Setup {
    type Error = pasteup_ir::error::Error;

    fn try_from(SetupText { ron, folder, backend }: SetupText) -> pasteup_ir::error::Result<Self> {
        let mut graph: Graph = ron.parse()?;
        graph.folder = folder;
        Ok(Self { graph, backend: backend_named(&backend), allows_code: false })
    }
}
