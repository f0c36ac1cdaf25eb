//! The thread that computes previews, so that the window never waits for the engine.

use eframe::egui::Context;
use pasteup_engine::error::Result;
use pasteup_engine::preview::{PreviewRequest, Previewer};
use pasteup_engine::runtime::Options;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex, PoisonError};

/// Workers take turns at one previewer, so that a large data set is listed once.
#[derive(Clone)]
pub struct SharedPreviewer(Arc<Mutex<Previewer>>);

impl Default for SharedPreviewer {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Previewer::default().on_backend_of(Options::new()))))
    }
}

struct Job {
    number: u64,
    request: PreviewRequest,
}

pub struct Reply<T> {
    number: u64,
    pub request: PreviewRequest,
    pub outcome: Result<T, String>,
}

/// The thread ends when this is dropped.
pub struct Worker<T> {
    jobs: Sender<Job>,
    replies: Receiver<Reply<T>>,
    latest: Option<PreviewRequest>,
    asked: u64,
    answered: u64,
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(
        ctx: &Context,
        previewer: &SharedPreviewer,
        compute: fn(&mut Previewer, &PreviewRequest) -> Result<T>,
    ) -> Self {
        let (ctx, previewer) = (ctx.clone(), previewer.clone());
        let (jobs, job_queue) = mpsc::channel::<Job>();
        let (reply_queue, replies) = mpsc::channel();
        // A thread that cannot start shows as one that has stopped.
        let _ = std::thread::Builder::new().name("preview".into()).spawn(move || {
            while let Ok(oldest) = job_queue.recv() {
                let mut previewer = previewer.0.lock().unwrap_or_else(PoisonError::into_inner);
                let Job { number, request } = job_queue.try_iter().last().unwrap_or(oldest);
                let outcome = compute(&mut previewer, &request).map_err(|error| error.to_string());
                let _ = reply_queue.send(Reply { number, request, outcome });
                ctx.request_repaint();
            }
        });
        Self { jobs, replies, latest: None, asked: 0, answered: 0 }
    }

    /// Does nothing if this is what was last asked for.
    pub fn ask(&mut self, request: PreviewRequest) {
        if self.latest.as_ref() != Some(&request) {
            self.asked += 1;
            self.latest = Some(request.clone());
            let _ = self.jobs.send(Job { number: self.asked, request });
        }
    }

    pub fn is_busy(&self) -> bool {
        self.answered < self.asked
    }

    /// The newest reply that has come. With `wait`, the one to the last request.
    pub fn take_reply(&mut self, wait: bool) -> Option<Reply<T>> {
        let mut newest = None;
        while self.is_busy() {
            let received = if wait {
                self.replies.recv().map_err(Into::into)
            } else {
                self.replies.try_recv()
            };
            let reply = match received {
                Ok(reply) => reply,
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => Reply {
                    number: self.asked,
                    request: self.latest.clone()?,
                    outcome: Err("The preview has stopped. Reload to start it again.".to_owned()),
                },
            };
            self.answered = reply.number;
            newest = Some(reply);
        }
        newest
    }
}
