//! Thread pools and parallel maps, which run serially in a browser.

use crate::error::{Error, Result};
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A boxed future, for the async methods of a trait object.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

pub type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

/// The threads that compute on the host: a dedicated pool, or by default the caller's. A browser's
/// worker has only its own thread.
#[derive(Default)]
pub struct Threads(Option<rayon::ThreadPool>);

impl Threads {
    pub fn start(count: usize) -> Result<Self> {
        if cfg!(target_arch = "wasm32") {
            return Ok(Self::default());
        }
        let builder = rayon::ThreadPoolBuilder::new().num_threads(count);
        let pool = builder.thread_name(|n| format!("pasteup-{n}")).build();
        Ok(Self(Some(pool.map_err(no_threads)?)))
    }

    pub fn count(&self) -> usize {
        self.0.as_ref().map_or_else(rayon::current_num_threads, |pool| pool.current_num_threads())
    }

    /// Runs `work` inside the pool, so that its parallel iterators use the pool's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Like [`Self::install`], for async work such as reading files.
    pub async fn install_async<T: Send>(&self, work: impl AsyncFnOnce() -> T + Send) -> T {
        match &self.0 {
            Some(pool) => pool.install(|| pollster::block_on(work())),
            None => work().await,
        }
    }

    /// Runs `work` on the calling thread, with a function that starts a task in the pool. It returns when
    /// the tasks have ended too.
    pub fn scope<'a, T>(&self, work: impl FnOnce(&dyn Fn(Task<'a>)) -> T) -> T {
        match &self.0 {
            Some(pool) => pool.in_place_scope(|scope| work(&|task| scope.spawn(|_| task()))),
            None => work(&|task| task()),
        }
    }
}

pub fn no_threads(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot start a thread: {cause}; ask for fewer"))
}

/// Locks a mutex, ignoring poisoning.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Maps items on the current thread pool. If several fail, the first item's error carries the
/// others.
pub fn map_in_parallel<T: Send, U: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    #[cfg(not(target_arch = "wasm32"))]
    let outcomes: Vec<Result<U>> = map_from_queue(items, work);
    #[cfg(target_arch = "wasm32")]
    let outcomes = items.into_iter().map(work).collect::<Vec<_>>();
    Error::first_of(outcomes.iter().filter_map(|outcome| outcome.as_ref().err().cloned()))?;
    outcomes.into_iter().collect()
}

/// Like [`map_in_parallel`], for async file reads. A browser has several in flight at a time.
pub async fn read_in_parallel<T: Send, U: Send>(
    items: Vec<T>,
    read: impl AsyncFn(T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    #[cfg(not(target_arch = "wasm32"))]
    return map_in_parallel(items, |item| pollster::block_on(read(item)));
    #[cfg(target_arch = "wasm32")]
    {
        use futures_util::stream::{StreamExt, TryStreamExt, iter};
        const AT_A_TIME: usize = 16;
        iter(items).map(|item| read(item)).buffered(AT_A_TIME).try_collect().await
    }
}

/// Maps items that the pool's threads take from one queue, one at a time, as images differ a lot in size.
///
/// A parallel iterator has its threads wait for each other, and a thread that waits takes on any job
/// of the pool. If that job is another batch's reading and planning, this batch stalls until it ends.
#[cfg(not(target_arch = "wasm32"))]
fn map_from_queue<T: Send, U: Send>(items: Vec<T>, work: impl Fn(T) -> U + Sync) -> Vec<U> {
    let threads = rayon::current_num_threads().min(items.len());
    let mut results: Vec<Option<U>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.into_iter().zip(&mut results));
    let take = || lock(&queue).next();
    let drain = || std::iter::from_fn(take).for_each(|(item, result)| *result = Some(work(item)));
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| drain()));
        drain();
    });
    drop(queue);
    results.into_iter().flatten().collect()
}

/// Times the first few items of some work, to see whether the rest is worth waking threads for.
pub struct WorkTimer(#[cfg(not(target_arch = "wasm32"))] std::time::Instant);

#[cfg(not(target_arch = "wasm32"))]
impl WorkTimer {
    /// A chunk of work shorter than this costs more to hand to a thread than it saves.
    const MIN_SECONDS: f64 = 300e-6;

    pub fn start() -> Self {
        Self(std::time::Instant::now())
    }

    /// The chunk size for the `left` remaining items, or `None` if one thread should do them all.
    pub fn chunk_size(&self, done: usize, left: usize) -> Option<usize> {
        let each = self.0.elapsed().as_secs_f64() / done as f64;
        let least = (Self::MIN_SECONDS / each).ceil() as usize;
        let chunk_size = least.max(left.div_ceil(rayon::current_num_threads())).max(1);
        (chunk_size <= left.div_ceil(2) && chunk_size < left).then_some(chunk_size)
    }
}

#[cfg(target_arch = "wasm32")]
impl WorkTimer {
    pub fn start() -> Self {
        Self()
    }

    pub fn chunk_size(&self, _: usize, _: usize) -> Option<usize> {
        None
    }
}
