//! Reading many files side by side, where there are threads. Results come in the items' order, and of
//! several errors the earliest item's is returned.

use crate::error::Result;

/// On the current thread pool.
pub async fn read_each<T: Send, U: Send>(
    items: Vec<T>,
    read: impl AsyncFn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    #[cfg(not(target_arch = "wasm32"))]
    return crate::parallel::map_in_parallel(items, |item| pollster::block_on(read(item)));
    #[cfg(target_arch = "wasm32")]
    {
        let mut results = Vec::with_capacity(items.len());
        for item in items {
            results.push(read(item).await?);
        }
        Ok(results)
    }
}

/// On threads that end with the call, for opening a data set. The global pool would not outlive a fork.
pub async fn open_each<T: Send, U: Send>(
    items: Vec<T>,
    read: impl AsyncFn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    #[cfg(not(target_arch = "wasm32"))]
    {
        /// Whatever the number of cores, as they mostly wait for a disk or a network.
        const THREADS: usize = 16;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(items.len().clamp(1, THREADS));
        let pool = pool.build().map_err(|cause| {
            crate::error::Error::failed(format!("cannot start threads to read files: {cause}"))
        })?;
        let read = &read;
        pool.install(|| pollster::block_on(read_each(items, read)))
    }
    #[cfg(target_arch = "wasm32")]
    read_each(items, read).await
}
