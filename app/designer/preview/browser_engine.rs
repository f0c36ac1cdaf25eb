//! The browser's preview engine. Its two web workers outlive each graph, to keep their compiled
//! shaders and rendered scenes.

use crate::background::web_worker::{encode, receive};
use crate::platform::backend_named;
use crate::platform::host::{self, Port};
use crate::preview::queries::{Page, PasteCoverageRequest, Query, Thumbnails, Unreadable};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::parallel::Pending;
use pasteup_runtime::preview::{
    BrowseRequest, DatasetStatsRequest, GraphText, PickRequest, Previewer, ReadingRequest,
};
use pasteup_runtime::run::{Backend, Options};
use serde::{Deserialize, Serialize};
use std::any::type_name;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub const JOB: &str = "previews";

const STOPPED: &str = "The preview's worker has stopped, most likely for want of memory. Try smaller \
    images or a smaller batch; the next edit starts it again.";

thread_local! {
    /// The foreground and the background worker, each with the number of the last engine that it served.
    static WORKERS: [RefCell<Option<(Port, u64)>>; 2] = const { [const { RefCell::new(None) }; 2] };
}

/// A handle to the workers. Each new engine has a higher number, which makes the workers drop their
/// caches.
pub struct Engine {
    number: u64,
    backend: Backend,
}

#[derive(Serialize, Deserialize)]
struct Call {
    engine: u64,
    backend: String,
    graph: GraphText,
    kind: String,
    query: Vec<u8>,
}

impl Engine {
    pub fn new(backend: Backend) -> Arc<Self> {
        static LAST: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self { number: LAST.fetch_add(1, Ordering::Relaxed) + 1, backend })
    }

    pub fn on(&self, backend: Backend) -> Arc<Self> {
        Self::new(backend)
    }

    /// Starts the foreground worker early, so that it loads in parallel with the page.
    pub fn warm_up() {
        WORKERS.with(|[front, _]| front.replace(Some((Port::new(JOB), 0))));
    }

    pub async fn in_foreground<Q: Query>(&self, graph: &GraphText, query: Q) -> Result<Q::Answer> {
        self.ask(0, graph, query).await
    }

    pub async fn in_background<Q: Query>(&self, graph: &GraphText, query: Q) -> Result<Q::Answer> {
        self.ask(1, graph, query).await
    }

    async fn ask<Q: Query>(&self, worker: usize, graph: &GraphText, query: Q) -> Result<Q::Answer> {
        let port = WORKERS.with(|workers| self.claim(&mut workers[worker].borrow_mut()));
        let port = port.ok_or_else(|| Error::failed("This graph has been closed."))?;
        port.post(&encode(&Call {
            engine: self.number,
            backend: self.backend.to_string(),
            graph: graph.clone(),
            kind: type_name::<Q>().to_owned(),
            query: encode(&query),
        }));
        let answer: Option<Result<Q::Answer>> = receive(port.next()).await;
        answer.unwrap_or_else(|| Err(Error::failed(STOPPED)))
    }

    /// Takes the worker, and restarts it if it is busy for an earlier engine. `None` if a later engine has it.
    fn claim(&self, worker: &mut Option<(Port, u64)>) -> Option<Port> {
        match worker {
            Some((_, last)) if *last > self.number => return None,
            Some((port, last)) if *last < self.number && port.is_awaited() => port.close(),
            _ => {}
        }
        let working = worker.take().map(|(port, _)| port).filter(|port| !port.is_closed());
        Some(worker.insert((working.unwrap_or_else(|| Port::new(JOB)), self.number)).0.clone())
    }
}

type Answer = for<'a> fn(&'a mut Previewer, &'a Call) -> Pending<'a, Option<Vec<u8>>>;

fn kind<Q: Query>() -> (&'static str, Answer) {
    (type_name::<Q>(), |previewer, call| {
        Box::pin(async move {
            let query: Q = postcard::from_bytes(&call.query).ok()?;
            let answer = query.answer(previewer, &call.graph).await;
            Some(encode(&answer))
        })
    })
}

/// A web worker's main loop. It sends one reply to each call, in order.
pub async fn serve() {
    let kinds = [
        kind::<Page>(),
        kind::<Thumbnails>(),
        kind::<ReadingRequest>(),
        kind::<PickRequest>(),
        kind::<BrowseRequest>(),
        kind::<DatasetStatsRequest>(),
        kind::<PasteCoverageRequest>(),
        kind::<Unreadable>(),
    ];
    let (mut engine, mut previewer) = (0, crate::platform::previewer());
    while let Some(call) = receive::<Call>(host::next_request()).await {
        if std::mem::replace(&mut engine, call.engine) != call.engine {
            let options = Options::new().backend(backend_named(&call.backend));
            previewer = crate::platform::previewer().on_backend_of(options);
        }
        let Some((_, answer)) = kinds.iter().find(|(name, _)| *name == call.kind) else { return };
        let Some(bytes) = answer(&mut previewer, &call).await else { return };
        host::reply(&bytes);
    }
}
