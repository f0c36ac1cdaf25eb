//! Writing the designer's own small files, in order and without holding up the window.

use std::io;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

type Job<State> = Box<dyn FnOnce(&mut State) -> io::Result<()> + Send>;

/// A thread that does jobs on its own `State`. Dropping it waits for those that are left.
pub struct BackgroundWriter<State> {
    jobs: Option<Sender<Job<State>>>,
    thread: Option<JoinHandle<()>>,
    first_failure: Receiver<io::Error>,
}

impl<State: Send + 'static> BackgroundWriter<State> {
    pub fn start(name: &str, mut state: State) -> Self {
        let (jobs, queue) = mpsc::channel::<Job<State>>();
        let (report, first_failure) = mpsc::channel();
        let thread = std::thread::Builder::new().name(name.into()).spawn(move || {
            let mut report = Some(report);
            for failure in queue.into_iter().filter_map(|job| job(&mut state).err()) {
                report.take().map(|report| report.send(failure));
            }
        });
        Self { jobs: Some(jobs), thread: thread.ok(), first_failure }
    }

    pub fn ask(&self, job: impl FnOnce(&mut State) -> io::Result<()> + Send + 'static) {
        if let Some(jobs) = &self.jobs {
            let _ = jobs.send(Box::new(job));
        }
    }

    /// Given only once, as a full disk would fail again after every edit.
    pub fn failure(&self) -> Option<io::Error> {
        self.first_failure.try_recv().ok()
    }
}

impl<State> Drop for BackgroundWriter<State> {
    fn drop(&mut self) {
        self.jobs = None;
        self.thread.take().map(JoinHandle::join);
    }
}

/// Writes a file whole or not at all, in a folder that is made if need be.
pub fn write_whole(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = std::fs::create_dir_all(file.parent().unwrap_or(file));
    folder.and_then(|()| pasteup_data::atomic_write::atomic_write(file, bytes)).map_err(|cause| {
        io::Error::new(cause.kind(), format!("cannot write {}: {cause}", file.display()))
    })
}
