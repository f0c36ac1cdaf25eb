//! Work that the window must not wait for.

use eframe::egui::Context;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

/// Work on a thread of its own, which sends back messages. Dropping it tells the work to stop.
pub struct Task<T>(Receiver<T>);

/// The work's end of a [`Task`].
pub struct Outbox<T> {
    sender: Sender<T>,
    ctx: Context,
}

pub enum Poll<T> {
    Waiting,
    Sent(T),
    /// Nothing more will come: the work is over, or could not start.
    Ended,
}

impl<T> Outbox<T> {
    /// Wakes the window. Returns whether anyone still listens.
    pub fn send(&self, message: T) -> bool {
        let is_heard = self.sender.send(message).is_ok();
        self.ctx.request_repaint();
        is_heard
    }
}

impl<T: Send + 'static> Task<T> {
    /// Work on the page's own thread, which must do little but wait.
    #[cfg(target_arch = "wasm32")]
    pub fn awaiting(ctx: &Context, work: impl AsyncFnOnce(&Outbox<T>) + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        let (outbox, ctx) = (Outbox { sender, ctx: ctx.clone() }, ctx.clone());
        wasm_bindgen_futures::spawn_local(async move {
            work(&outbox).await;
            ctx.request_repaint();
        });
        Self(receiver)
    }

    /// Work that sends any number of messages.
    pub fn streaming(
        ctx: &Context,
        name: &str,
        work: impl FnOnce(&Outbox<T>) + Send + 'static,
    ) -> Self {
        let (sender, receiver) = mpsc::channel();
        let outbox = Outbox { sender, ctx: ctx.clone() };
        // A thread that cannot start shows as one that has ended.
        let _ = std::thread::Builder::new().name(name.into()).spawn(move || {
            work(&outbox);
            let Outbox { sender, ctx } = outbox;
            drop(sender);
            ctx.request_repaint();
        });
        Self(receiver)
    }

    /// Work with one result.
    pub fn start(ctx: &Context, name: &str, work: impl FnOnce() -> T + Send + 'static) -> Self {
        Self::streaming(ctx, name, |outbox| {
            outbox.send(work());
        })
    }

    pub fn poll(&self) -> Poll<T> {
        match self.0.try_recv() {
            Ok(message) => Poll::Sent(message),
            Err(TryRecvError::Empty) => Poll::Waiting,
            Err(TryRecvError::Disconnected) => Poll::Ended,
        }
    }

    /// The messages that have come since the last call.
    pub fn messages(&self) -> impl Iterator<Item = T> {
        self.0.try_iter()
    }
}
