//! Background workers that answer only the newest request, so that the window never waits for the
//! engine.

use super::{Poll, Task};
use eframe::egui::Context;
use pasteup_ir::error::{Error, Result};

pub trait Compute<Q, T>: AsyncFn(&Context, &Q) -> Result<T> + Copy + Send + 'static {}

impl<Q, T, F: AsyncFn(&Context, &Q) -> Result<T> + Copy + Send + 'static> Compute<Q, T> for F {}

pub struct Reply<Q, T> {
    number: u64,
    pub question: Q,
    pub outcome: Result<T>,
}

/// A worker's task. Each request carries a sequence number, which its reply repeats.
type WorkerTask<Q, T> = Task<Reply<Q, T>, (u64, Q)>;
type Start<Q, T> = Box<dyn Fn(&Context) -> WorkerTask<Q, T>>;

/// Answers requests in the background, and skips those that a newer one supersedes. Its task starts
/// with the first request, and ends when the worker is dropped.
pub struct Worker<Q, T> {
    start: Start<Q, T>,
    task: Option<WorkerTask<Q, T>>,
    latest: Option<Q>,
    asked: u64,
    answered: u64,
}

fn start<Q: Send + 'static, T: Send + 'static>(
    ctx: &Context,
    compute: impl Compute<Q, T>,
) -> WorkerTask<Q, T> {
    let window = ctx.clone();
    WorkerTask::spawn(ctx, "preview", async move |mailbox| {
        while let Some(oldest) = mailbox.next().await {
            let (number, question) =
                std::iter::from_fn(|| mailbox.try_next()).last().unwrap_or(oldest);
            let outcome = compute(&window, &question).await;
            mailbox.send(Reply { number, question, outcome });
        }
    })
}

impl<Q: Clone + PartialEq + Send + 'static, T: Send + 'static> Worker<Q, T> {
    pub fn new(compute: impl Compute<Q, T>) -> Self {
        let start = Box::new(move |ctx: &Context| start(ctx, compute));
        Self { start, task: None, latest: None, asked: 0, answered: 0 }
    }

    /// Sends a request, unless it equals the previous one.
    pub fn ask(&mut self, ctx: &Context, question: Q) {
        if self.latest.as_ref() != Some(&question) {
            self.asked += 1;
            self.latest = Some(question.clone());
            let task = self.task.get_or_insert_with(|| (self.start)(ctx));
            task.ask((self.asked, question));
        }
    }

    pub fn latest(&self) -> Option<&Q> {
        self.latest.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.answered < self.asked
    }

    /// Takes the newest reply received. With `wait`, blocks until the last request is answered.
    pub fn take_reply(&mut self, wait: bool) -> Option<Reply<Q, T>> {
        let mut newest = None;
        while self.is_busy() {
            let task = self.task.as_ref()?;
            let reply = match if wait { task.wait() } else { task.poll() } {
                Poll::Sent(reply) => reply,
                Poll::Waiting => break,
                Poll::Ended => {
                    self.task = None;
                    let outcome =
                        Err(Error::failed("The preview has stopped. Reload to start it again."));
                    Reply { number: self.asked, question: self.latest.clone()?, outcome }
                }
            };
            self.answered = reply.number;
            newest = Some(reply);
        }
        newest
    }
}

/// A worker, with its newest reply.
pub struct LatestReply<Q, T> {
    pub worker: Worker<Q, T>,
    pub reply: Option<Reply<Q, T>>,
}

impl<Q: Clone + PartialEq + Send + 'static, T: Send + 'static> LatestReply<Q, T> {
    pub fn new(compute: impl Compute<Q, T>) -> Self {
        Self { worker: Worker::new(compute), reply: None }
    }

    /// Sends the request if it is new, and stores any reply that has arrived.
    pub fn follow(&mut self, ctx: &Context, question: Q) {
        self.worker.ask(ctx, question);
        self.receive(false);
    }

    pub fn receive(&mut self, wait: bool) {
        if let Some(reply) = self.worker.take_reply(wait) {
            self.reply = Some(reply);
        }
    }

    /// The newest reply, unless it is an error.
    pub fn answer(&self) -> Option<(&Q, &T)> {
        let reply = self.reply.as_ref()?;
        Some((&reply.question, reply.outcome.as_ref().ok()?))
    }
}
