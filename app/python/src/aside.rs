//! Work on other threads than Python's, which must notice Ctrl-C, and whose current CUDA device any
//! call of the driver would change.

use crate::Error;
use pyo3::prelude::*;
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::task::Poll;
use std::time::Duration;

/// How long Ctrl-C may go unnoticed.
pub const PATIENCE: Duration = Duration::from_millis(50);

/// Lets other threads and signal handlers run until `ready` has something.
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

/// Waits for the work. After Ctrl-C it goes on unseen.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || drop(sender.send(work())))?;
    interruptible(py, move || match receiver.recv_timeout(PATIENCE) {
        Ok(outcome) => Poll::Ready(outcome),
        Err(RecvTimeoutError::Timeout) => Poll::Pending,
        Err(RecvTimeoutError::Disconnected) => {
            Poll::Ready(Err(Error::new_err("a thread stopped; this is a fault in pasteup")))
        }
    })?
}

/// Drops an output's samples on the GPU, which share their memory. A framework lets go of a tensor
/// when its kernels are queued, not when they are done.
pub fn give_back(samples: Vec<pasteup::Tensor>) {
    fn release(samples: Vec<pasteup::Tensor>) {
        samples.iter().take(1).for_each(pasteup::Tensor::outlast_queued_work);
    }
    static RETURNS: OnceLock<Sender<Vec<pasteup::Tensor>>> = OnceLock::new();
    let returns = RETURNS.get_or_init(|| {
        let (sender, receiver) = mpsc::channel();
        // Without the thread, sending fails.
        let _ = std::thread::Builder::new().spawn(move || receiver.into_iter().for_each(release));
        sender
    });
    if let Err(unsent) = returns.send(samples) {
        release(unsent.0);
    }
}
