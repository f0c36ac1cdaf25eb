//! Ctrl-C, which lets the batch that is being written finish. A later one ends the process at once.

use pasteup_ir::error::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

/// Signals this close count as one: `timeout` sends its own to the process and then to its group.
const DEBOUNCE: Duration = Duration::from_millis(250);

pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn watch() -> Self {
        let [is_raised, ends_at_once] = [false; 2].map(|flag| Arc::new(AtomicBool::new(flag)));
        for signal in [SIGINT, SIGTERM] {
            // If no handler can be set, the signal kills the run, which can be resumed too.
            let _ = flag::register_conditional_shutdown(signal, 1, ends_at_once.clone())
                .and_then(|_| flag::register(signal, is_raised.clone()));
        }
        let raised = is_raised.clone();
        // A handler can only set a flag, so a thread times the delay.
        let _ = thread::Builder::new().name("pasteup-signals".into()).spawn(move || {
            while !raised.load(Ordering::Relaxed) {
                thread::sleep(DEBOUNCE);
            }
            thread::sleep(DEBOUNCE);
            ends_at_once.store(true, Ordering::Relaxed);
        });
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
