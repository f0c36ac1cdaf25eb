//! Writes the designer's own small files, in order and without holding up the window.

use super::Task;
use super::task::Mailbox;
use std::io;

type Job<State> = Box<dyn FnOnce(&mut State) -> io::Result<()> + Send>;

/// A task that does jobs on its own `State`. Dropping it waits for the jobs that are left.
pub struct BackgroundWriter<State>(Task<io::Error, Job<State>>);

impl<State: Send + 'static> BackgroundWriter<State> {
    pub fn start(name: &str, mut state: State) -> Self {
        Self(Task::spawn(None, name, async move |mailbox: &Mailbox<_, Job<State>>| {
            let mut has_failed = false;
            while let Some(job) = mailbox.next().await {
                if let Err(cause) = job(&mut state)
                    && !std::mem::replace(&mut has_failed, true)
                {
                    mailbox.send(cause);
                }
            }
        }))
    }

    pub fn ask(&self, job: impl FnOnce(&mut State) -> io::Result<()> + Send + 'static) {
        self.0.ask(Box::new(job));
    }

    /// Returns the first write error, once. Later errors are dropped, as a full disk would fail
    /// again after every edit.
    pub fn failure(&self) -> Option<io::Error> {
        self.0.messages().next()
    }
}

impl<State> Drop for BackgroundWriter<State> {
    fn drop(&mut self) {
        self.0.finish();
    }
}
