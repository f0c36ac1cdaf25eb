//! Reads many files in parallel while a data set is opened.

use pasteup_ir::error::Result;
use pasteup_ir::parallel::read_in_parallel;

/// [`read_in_parallel`] on threads that end with the call. The global pool would not outlive a fork.
pub async fn read_each_in_parallel<T: Send, U: Send>(
    items: Vec<T>,
    read: impl AsyncFn(T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    #[cfg(not(target_arch = "wasm32"))]
    {
        /// Independent of the number of cores, as the threads mostly wait for a disk or a network.
        const THREADS: usize = 16;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(items.len().clamp(1, THREADS));
        let pool = pool.build().map_err(|cause| {
            pasteup_ir::error::Error::failed(format!("cannot start threads to read files: {cause}"))
        })?;
        pool.install(|| pollster::block_on(read_in_parallel(items, read)))
    }
    #[cfg(target_arch = "wasm32")]
    read_in_parallel(items, read).await
}
