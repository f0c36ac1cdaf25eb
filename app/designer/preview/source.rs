//! The engine that previews come from, and the graph as it is given to it.

use super::worker::discard;
use pasteup_engine::graph::{CanvasLayout, Graph};
use pasteup_engine::preview::{Cache, GraphText, Previewer, block_on};
use pasteup_engine::runtime::{Backend, Options};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Two previewers with one cache. What the user waits for has one to itself, and all the cores.
pub struct Engine {
    cache: Arc<Cache>,
    front: Mutex<Previewer>,
    back: Mutex<Previewer>,
    back_thread: OnceLock<Option<ThreadPool>>,
}

impl Engine {
    /// No device is opened before a worker asks for something.
    pub fn new(backend: Backend, cache: Arc<Cache>) -> Arc<Self> {
        let previewer =
            || Previewer::new(cache.clone()).on_backend_of(Options::new().backend(backend)).into();
        Arc::new(Self {
            front: previewer(),
            back: previewer(),
            back_thread: OnceLock::new(),
            cache,
        })
    }

    pub fn cache(&self) -> Arc<Cache> {
        self.cache.clone()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let Self { cache, front, back, .. } = self;
        discard((std::mem::take(cache), std::mem::take(front), std::mem::take(back)));
    }
}

/// Cloning and comparing it take no longer for a larger graph.
#[derive(Clone)]
pub struct Source {
    pub engine: Arc<Engine>,
    graph: Arc<GraphText>,
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.engine, &other.engine) && Arc::ptr_eq(&self.graph, &other.graph)
    }
}

impl Source {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, graph: Arc::default() }
    }

    pub fn set_graph(&mut self, graph: &Graph) {
        let mut bare = graph.clone();
        bare.layout = CanvasLayout::default();
        let text = GraphText { ron: bare.to_string(), folder: bare.folder, allows_code: false };
        if text != *self.graph {
            self.graph = Arc::new(text);
        }
    }

    /// For what the user is waiting to see. It blocks, so only a worker calls it.
    pub fn now<T>(&self, work: impl AsyncFnOnce(&mut Previewer, &GraphText) -> T) -> T {
        let mut previewer = self.engine.front.lock().unwrap_or_else(PoisonError::into_inner);
        block_on(work(&mut previewer, &self.graph))
    }

    /// For all else, which takes turns on one core.
    pub fn meanwhile<T: Send>(
        &self,
        work: impl AsyncFnOnce(&mut Previewer, &GraphText) -> T + Send,
    ) -> T {
        let mut turn = self.engine.back.lock().unwrap_or_else(PoisonError::into_inner);
        let previewer = &mut *turn;
        let run = move || block_on(work(previewer, &self.graph));
        let start = || ThreadPoolBuilder::new().num_threads(1).build().ok();
        match self.engine.back_thread.get_or_init(start) {
            Some(thread) => thread.install(run),
            None => run(),
        }
    }
}
