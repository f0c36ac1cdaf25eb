//! Runs work off Python's thread, which must stay free to notice Ctrl-C, and whose current CUDA
//! device any driver call would change.

use crate::Error;
use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::task::Poll;
use std::time::Duration;

/// How long Ctrl-C may go unnoticed.
pub const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Polls `ready` with the GIL released, and checks for signals between polls.
pub fn interruptible<T: Send>(
    py: Python<'_>,
    mut ready: impl FnMut() -> Poll<T> + Send,
) -> PyResult<T> {
    loop {
        match py.detach(&mut ready) {
            Poll::Ready(outcome) => return Ok(outcome),
            Poll::Pending => py.check_signals()?,
        }
    }
}

/// Runs `work` on a new thread and waits for it. After Ctrl-C the thread is left to finish alone.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    interruptible(py, move || match receiver.recv_timeout(SIGNAL_POLL_INTERVAL) {
        Ok(outcome) => Poll::Ready(outcome),
        Err(RecvTimeoutError::Timeout) => Poll::Pending,
        Err(RecvTimeoutError::Disconnected) => {
            Poll::Ready(Err(Error::new_err("a thread stopped; this is a fault in pasteup")))
        }
    })?
}
