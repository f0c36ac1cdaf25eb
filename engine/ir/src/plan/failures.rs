//! The failures of single samples in a plan that goes on without them.

use crate::error::{Error, Result};
use crate::parallel::lock;
use std::sync::{Arc, Mutex};

/// The default tolerates none, so the first stops the plan.
#[derive(Clone, Debug, Default)]
pub struct Failures(Option<Arc<Mutex<Vec<Error>>>>);

impl Failures {
    /// A failed job's result, and all that is computed from it, is then undefined.
    pub fn tolerated() -> Self {
        Self(Some(Arc::default()))
    }

    /// Records an error that is tolerated, and returns any other.
    pub fn record(&self, error: Error) -> Result<()> {
        let Some(errors) = self.0.as_ref().filter(|_| error.is_of_a_sample()) else {
            return Err(error);
        };
        lock(errors).push(error);
        Ok(())
    }

    /// Those recorded, in no fixed order.
    pub fn take(&self) -> Vec<Error> {
        self.0.as_ref().map(|errors| std::mem::take(&mut *lock(errors))).unwrap_or_default()
    }
}
