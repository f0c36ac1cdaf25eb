//! Threads that answer questions, so that the window never waits for the engine.

use eframe::egui::Context;
use pasteup_ir::error::Result;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

pub trait Compute<Q, T>: AsyncFn(&Context, &Q) -> Result<T> + Copy + Send + 'static {}

impl<Q, T, F: AsyncFn(&Context, &Q) -> Result<T> + Copy + Send + 'static> Compute<Q, T> for F {}

pub struct Reply<Q, T> {
    number: u64,
    pub question: Q,
    pub outcome: Result<T, String>,
}

struct Link<Q, T> {
    ask: Box<dyn Fn((u64, Q))>,
    replies: Receiver<Reply<Q, T>>,
}

/// It skips questions that newer ones have overtaken. Its thread starts with the first question,
/// and ends when this is dropped.
pub struct Worker<Q, T> {
    start: Box<dyn Fn(Context) -> Link<Q, T>>,
    link: Option<Link<Q, T>>,
    latest: Option<Q>,
    asked: u64,
    answered: u64,
}

#[cfg(not(target_arch = "wasm32"))]
fn start<Q: Send + 'static, T: Send + 'static>(
    ctx: Context,
    compute: impl Compute<Q, T>,
) -> Link<Q, T> {
    let (questions, waiting) = mpsc::channel();
    let (outbox, replies) = mpsc::channel();
    // A thread that cannot start shows as one that has stopped.
    let _ = std::thread::Builder::new().name("preview".into()).spawn(move || {
        while let Ok(oldest) = waiting.recv() {
            let newest = waiting.try_iter().last().unwrap_or(oldest);
            pollster::block_on(answer(&ctx, compute, newest, &outbox));
        }
    });
    Link { ask: Box::new(move |question| drop(questions.send(question))), replies }
}

/// The page's own thread waits for the engine's worker, between frames.
#[cfg(target_arch = "wasm32")]
fn start<Q: 'static, T: 'static>(ctx: Context, compute: impl Compute<Q, T>) -> Link<Q, T> {
    use futures_util::StreamExt;
    let (questions, waiting) = futures_channel::mpsc::unbounded();
    let (outbox, replies) = mpsc::channel();
    wasm_bindgen_futures::spawn_local(async move {
        let mut waiting = waiting.ready_chunks(256);
        while let Some(newest) = waiting.next().await.and_then(|mut all| all.pop()) {
            answer(&ctx, compute, newest, &outbox).await;
        }
    });
    Link { ask: Box::new(move |question| drop(questions.unbounded_send(question))), replies }
}

/// Long work calls it now and then. In a browser it shares the page's thread, which then draws.
pub async fn pause() {
    #[cfg(target_arch = "wasm32")]
    crate::browser::host::next_turn().await;
}

async fn answer<Q, T>(
    ctx: &Context,
    compute: impl Compute<Q, T>,
    (number, question): (u64, Q),
    outbox: &Sender<Reply<Q, T>>,
) {
    let outcome = compute(ctx, &question).await.map_err(|error| error.to_string());
    let _ = outbox.send(Reply { number, question, outcome });
    ctx.request_repaint();
}

impl<Q: Clone + PartialEq + Send + 'static, T: Send + 'static> Worker<Q, T> {
    pub fn new(compute: impl Compute<Q, T>) -> Self {
        let start = Box::new(move |ctx| start(ctx, compute));
        Self { start, link: None, latest: None, asked: 0, answered: 0 }
    }

    /// Does nothing if this is what was last asked.
    pub fn ask(&mut self, ctx: &Context, question: Q) {
        if self.latest.as_ref() != Some(&question) {
            self.asked += 1;
            self.latest = Some(question.clone());
            let link = self.link.get_or_insert_with(|| (self.start)(ctx.clone()));
            (link.ask)((self.asked, question));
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
    pub fn new(compute: impl Compute<Q, T>) -> Self {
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
