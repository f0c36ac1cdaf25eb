//! Threads that answer questions, so that the window never waits for the engine.

use eframe::egui::Context;
use pasteup_engine::error::Result;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

pub type Compute<Q, T> = fn(&Context, &Q) -> Result<T>;

pub struct Reply<Q, T> {
    number: u64,
    pub question: Q,
    pub outcome: Result<T, String>,
}

struct Link<Q, T> {
    questions: Sender<(u64, Q)>,
    replies: Receiver<Reply<Q, T>>,
}

/// It skips questions that newer ones have overtaken. Its thread starts with the first question,
/// and ends when this is dropped.
pub struct Worker<Q, T> {
    compute: Compute<Q, T>,
    link: Option<Link<Q, T>>,
    latest: Option<Q>,
    asked: u64,
    answered: u64,
}

/// Frees something large without holding up the caller.
pub fn discard(value: impl Send + 'static) {
    let _ = std::thread::Builder::new().name("discard".into()).spawn(move || drop(value));
}

fn start<Q: Send + 'static, T: Send + 'static>(ctx: Context, compute: Compute<Q, T>) -> Link<Q, T> {
    let (questions, waiting) = mpsc::channel();
    let (outbox, replies) = mpsc::channel();
    // A thread that cannot start shows as one that has stopped.
    let _ = std::thread::Builder::new().name("preview".into()).spawn(move || {
        while let Ok(oldest) = waiting.recv() {
            let (number, question) = waiting.try_iter().last().unwrap_or(oldest);
            let outcome = compute(&ctx, &question).map_err(|error| error.to_string());
            let _ = outbox.send(Reply { number, question, outcome });
            ctx.request_repaint();
        }
    });
    Link { questions, replies }
}

impl<Q: Clone + PartialEq + Send + 'static, T: Send + 'static> Worker<Q, T> {
    pub fn new(compute: Compute<Q, T>) -> Self {
        Self { compute, link: None, latest: None, asked: 0, answered: 0 }
    }

    /// Does nothing if this is what was last asked.
    pub fn ask(&mut self, ctx: &Context, question: Q) {
        if self.latest.as_ref() != Some(&question) {
            self.asked += 1;
            self.latest = Some(question.clone());
            let link = self.link.get_or_insert_with(|| start(ctx.clone(), self.compute));
            let _ = link.questions.send((self.asked, question));
        }
    }

    pub fn latest(&self) -> Option<&Q> {
        self.latest.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        self.answered < self.asked
    }

    /// The newest reply that has come. With `wait`, the one to the last question.
    pub fn take_reply(&mut self, wait: bool) -> Option<Reply<Q, T>> {
        let mut newest = None;
        while self.is_busy() {
            let replies = &self.link.as_ref()?.replies;
            let reply =
                match if wait { replies.recv().map_err(Into::into) } else { replies.try_recv() } {
                    Ok(reply) => reply,
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => {
                        self.link = None;
                        let outcome =
                            Err("The preview has stopped. Reload to start it again.".to_owned());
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
pub struct Live<Q, T> {
    pub worker: Worker<Q, T>,
    pub reply: Option<Reply<Q, T>>,
}

impl<Q: Clone + PartialEq + Send + 'static, T: Send + 'static> Live<Q, T> {
    pub fn new(compute: Compute<Q, T>) -> Self {
        Self { worker: Worker::new(compute), reply: None }
    }

    /// Asks, and takes in whatever has come.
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
