//! Using several threads where there are any.

use crate::error::Result;

/// Spreads work over the current thread pool. Of several errors, the earliest item's is returned.
pub fn map_in_parallel<T: Send, U: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    #[cfg(not(target_arch = "wasm32"))]
    let outcomes: Vec<Result<U>> = {
        use rayon::prelude::*;
        // Images differ a lot in size, so threads share them out one by one.
        items.into_par_iter().with_max_len(1).map(work).collect()
    };
    #[cfg(target_arch = "wasm32")]
    let outcomes = items.into_iter().map(work).collect::<Vec<_>>();
    outcomes.into_iter().collect()
}
