//! Ctrl-C, which lets the batch that is being written finish. A second one ends the process at once.

use crate::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn watch() -> Self {
        let is_raised = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            // Without a handler the signal is a kill, which a run can be resumed from too.
            let _ = flag::register_conditional_shutdown(signal, 1, is_raised.clone())
                .and_then(|_| flag::register(signal, is_raised.clone()));
        }
        Self(is_raised)
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.0.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    pub fn unless_raised<T>(&self, outcome: T) -> Result<T> {
        self.flow()
            .continue_value()
            .map(|()| outcome)
            .ok_or_else(|| Error::failed("the run was interrupted"))
    }
}
