//! Keeps many reads in flight while the storage is slow, as a cold disk or a network file system is.
//!
//! Files in the page cache are read fastest by the threads that go on to use them, so reads start there.

use pasteup_data::{Listed, Stamp, Storage};
use pasteup_ir::file::{Bytes, StagingAllocator};
use pasteup_ir::parallel::{Pending, Threads};
use std::io;
use std::ops::Deref;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicIsize, AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use web_time::Instant;

/// At 5 ms a file, this many give at most 51,000 files a second.
const IO_THREADS: usize = 256;
/// A few reads that were merely preempted start no threads.
const SLOW_SCORE: isize = 16;
/// A read has waited if it took this much longer than a slow copy of its bytes.
const MIN_WAIT_SECONDS: f64 = 300e-6;
const SLOW_COPY_BYTES_PER_SECOND: f64 = 500e6;

#[derive(Default)]
pub struct SlowReads {
    /// The recent reads that waited, less those that didn't, kept from 0 to twice [`SLOW_SCORE`].
    score: AtomicIsize,
    /// Started at the first need. `None` if the system refuses so many threads.
    io_threads: OnceLock<Option<Threads>>,
    /// The time taken by batches in which most reads waited.
    waited_micros: AtomicU64,
}

impl SlowReads {
    /// Reads one batch: on the caller's thread pool, or on I/O threads if recent reads were slow.
    pub async fn read<T: Send>(
        &self,
        storage: &dyn Storage,
        read: impl AsyncFnOnce(&dyn Storage) -> T + Send,
    ) -> T {
        let begun = Instant::now();
        let timed = Timed { storage, slow_less_fast: AtomicIsize::new(0) };
        let start = || self.io_threads.get_or_init(|| Threads::start(IO_THREADS).ok()).as_ref();
        let files = match (self.score.load(Relaxed) >= SLOW_SCORE).then(start).flatten() {
            Some(threads) => threads.install_async(async || read(&timed).await).await,
            None => read(&timed).await,
        };
        let slow_less_fast = timed.slow_less_fast.into_inner();
        if slow_less_fast > 0 {
            self.waited_micros.fetch_add(begun.elapsed().as_micros() as u64, Relaxed);
        }
        let score = self.score.load(Relaxed) + slow_less_fast;
        self.score.store(score.clamp(0, 2 * SLOW_SCORE), Relaxed);
        files
    }

    pub fn waited(&self) -> Duration {
        Duration::from_micros(self.waited_micros.load(Relaxed))
    }
}

struct Timed<'a> {
    storage: &'a dyn Storage,
    /// The number of samples' reads that waited, less the number that didn't.
    slow_less_fast: AtomicIsize,
}

impl Timed<'_> {
    fn timed<'a, B: Deref<Target = [u8]> + 'a>(
        &'a self,
        file: &'a Path,
        read: Pending<'a, io::Result<B>>,
    ) -> Pending<'a, io::Result<B>> {
        Box::pin(async move {
            let start = Instant::now();
            let bytes = read.await?;
            let waited =
                start.elapsed().as_secs_f64() - bytes.len() as f64 / SLOW_COPY_BYTES_PER_SECOND;
            // Rendering a built-in scene is slow too, but needs a core.
            let is_slow = waited > MIN_WAIT_SECONDS && !pasteup_data::path::is_builtin(file);
            self.slow_less_fast.fetch_add(if is_slow { 1 } else { -1 }, Relaxed);
            Ok(bytes)
        })
    }
}

impl Storage for Timed<'_> {
    fn list<'a>(&'a self, folder: &'a Path) -> Pending<'a, io::Result<Vec<Listed>>> {
        self.storage.list(folder)
    }

    fn read<'a>(&'a self, file: &'a Path, limit: usize) -> Pending<'a, io::Result<Vec<u8>>> {
        self.storage.read(file, limit)
    }

    fn stamp<'a>(&'a self, file: &'a Path) -> Pending<'a, Option<Stamp>> {
        self.storage.stamp(file)
    }

    fn read_part<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
    ) -> Pending<'a, io::Result<Vec<u8>>> {
        self.timed(file, Box::pin(async move { self.storage.read_part(file, start, len).await }))
    }

    fn read_staged<'a>(
        &'a self,
        file: &'a Path,
        limit: usize,
        allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        self.timed(
            file,
            Box::pin(async move { self.storage.read_staged(file, limit, allocator).await }),
        )
    }

    fn read_part_staged<'a>(
        &'a self,
        file: &'a Path,
        start: u64,
        len: usize,
        name: &'a Path,
        allocator: Option<&'a dyn StagingAllocator>,
    ) -> Pending<'a, io::Result<Bytes>> {
        self.timed(
            file,
            Box::pin(async move {
                self.storage.read_part_staged(file, start, len, name, allocator).await
            }),
        )
    }
}
