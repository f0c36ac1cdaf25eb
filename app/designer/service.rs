//! Work with the engine that shares no memory with the window: on a thread, or in a browser's worker.

use crate::preferences::BACKENDS;
use pasteup_compiler::graph::Graph;
use pasteup_runtime::preview::{Cache, Previewer};
use pasteup_runtime::run::{Backend, Options};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[cfg(target_arch = "wasm32")]
pub use super::browser::{Remote, ServiceEndpoint, storage};
#[cfg(not(target_arch = "wasm32"))]
pub use on_a_thread::{Remote, ServiceEndpoint, storage};

pub trait Message: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Message for T {}

/// A browser finds each by its type's name, so `browser/work.rs` lists them all.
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
    /// Never in a browser, which can't run such code.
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

/// One that reads the user's files, on the disk or in a browser.
pub fn previewer() -> Previewer {
    Previewer::new(Cache::over(storage()).into())
}

pub fn backend_named(name: &str) -> Backend {
    BACKENDS.iter().copied().find(|backend| backend.to_string() == name).unwrap_or_default()
}

#[cfg(not(target_arch = "wasm32"))]
mod on_a_thread {
    use super::Service;
    use crate::task::Task;
    use eframe::egui::Context;
    use pasteup_data::{Disk, Storage};
    use std::sync::Arc;
    use std::sync::mpsc::{self, Receiver, Sender};

    /// The window's end. The work stops at its next message once this is dropped.
    pub struct Remote<S: Service, T> {
        requests: Sender<S::Request>,
        pub replies: Task<T>,
    }

    /// The work's end.
    pub struct ServiceEndpoint<'a, S: Service> {
        requests: Receiver<S::Request>,
        send: &'a dyn Fn(S::Reply) -> bool,
    }

    impl<S: Service, T: Send + 'static> Remote<S, T> {
        /// Each reply goes through `receive`, which can make its textures.
        pub fn start(ctx: &Context, service: S, receive: fn(&Context, S::Reply) -> T) -> Self {
            let ((sender, requests), window) = (mpsc::channel(), ctx.clone());
            let replies = Task::streaming(ctx, "service", move |outbox| {
                let send = &|reply| outbox.send(receive(&window, reply));
                pollster::block_on(service.serve(&ServiceEndpoint { requests, send }));
            });
            Self { requests: sender, replies }
        }

        pub fn ask(&self, request: S::Request) {
            // The end of the work shows in its replies.
            let _ = self.requests.send(request);
        }
    }

    impl<S: Service> ServiceEndpoint<'_, S> {
        /// Says whether anyone still listens.
        pub fn send(&self, reply: S::Reply) -> bool {
            (self.send)(reply)
        }

        pub async fn next(&self) -> Option<S::Request> {
            self.requests.recv().ok()
        }

        /// The next request, if it has come already.
        pub async fn waiting(&self) -> Option<S::Request> {
            self.requests.try_recv().ok()
        }
    }

    pub fn storage() -> Arc<dyn Storage> {
        Arc::new(Disk::default())
    }
}
