//! The desktop's preview engine. A query blocks the worker thread that makes it.

use super::queries::Query;
use crate::background::Task;
use pasteup_ir::error::Result;
use pasteup_runtime::preview::{Cache, GraphText, Previewer, block_on};
use pasteup_runtime::run::{Backend, Options};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Two previewers that share a cache. The foreground one uses all cores, and the background one a
/// single thread.
pub struct Engine {
    cache: Arc<Cache>,
    front: Mutex<Previewer>,
    back: Mutex<Previewer>,
    back_thread: OnceLock<Option<ThreadPool>>,
}

impl Engine {
    /// An engine with an empty cache. The device is opened lazily, by the first query.
    pub fn new(backend: Backend) -> Arc<Self> {
        Self::with(backend, Arc::default())
    }

    /// An engine on another back end, which keeps this one's cache.
    pub fn on(&self, backend: Backend) -> Arc<Self> {
        Self::with(backend, self.cache.clone())
    }

    fn with(backend: Backend, cache: Arc<Cache>) -> Arc<Self> {
        let previewer =
            || Previewer::new(cache.clone()).on_backend_of(Options::new().backend(backend)).into();
        Arc::new(Self {
            front: previewer(),
            back: previewer(),
            back_thread: OnceLock::new(),
            cache,
        })
    }

    pub async fn in_foreground<Q: Query>(&self, graph: &GraphText, query: Q) -> Result<Q::Answer> {
        let mut previewer = self.front.lock().unwrap_or_else(PoisonError::into_inner);
        block_on(query.answer(&mut previewer, graph))
    }

    pub async fn in_background<Q: Query>(&self, graph: &GraphText, query: Q) -> Result<Q::Answer> {
        let mut turn = self.back.lock().unwrap_or_else(PoisonError::into_inner);
        let previewer = &mut *turn;
        let run = move || block_on(query.answer(previewer, graph));
        let start = || ThreadPoolBuilder::new().num_threads(1).build().ok();
        match self.back_thread.get_or_init(start) {
            Some(thread) => thread.install(run),
            None => run(),
        }
    }
}

impl Drop for Engine {
    /// Frees the cache on another thread, as freeing it here would stall the window.
    fn drop(&mut self) {
        let Self { cache, front, back, .. } = self;
        let large = (std::mem::take(cache), std::mem::take(front), std::mem::take(back));
        Task::<()>::once(None, "discard", move || drop(large));
    }
}
