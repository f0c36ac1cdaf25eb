//! Collects the failures of single samples, so that a plan can go on without them.

use crate::error::{Error, Result};
use crate::parallel::lock;
use std::sync::{Arc, Mutex};

/// A list of tolerated errors. The default tolerates none, so the first error stops the plan.
#[derive(Clone, Debug, Default)]
pub struct Failures(Option<Arc<Mutex<Vec<Error>>>>);

impl Failures {
    /// Tolerates samples' failures. A failed job's result, and all computed from it, is undefined.
    pub fn tolerated() -> Self {
        Self(Some(Arc::default()))
    }

    /// Records an error that is tolerated, and returns any other.
    pub fn record(&self, error: Error) -> Result<()> {
        let Some(errors) = self.0.as_ref().filter(|_| error.is_sample_error()) else {
            return Err(error);
        };
        lock(errors).push(error);
        Ok(())
    }

    /// Takes the recorded errors, in no fixed order.
    pub fn take(&self) -> Vec<Error> {
        self.0.as_ref().map(|errors| std::mem::take(&mut *lock(errors))).unwrap_or_default()
    }
}
