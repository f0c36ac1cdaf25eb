//! Background work that exchanges messages with the window.

use eframe::egui::Context;
use std::sync::mpsc::{self, TryRecvError};

/// The window's handle to background work. Dropping it closes the work's [`Mailbox`], which is the
/// signal to stop.
pub struct Task<Reply, Request = ()> {
    requests: async_channel::Sender<Request>,
    replies: mpsc::Receiver<Reply>,
}

/// The work's end of a [`Task`].
pub struct Mailbox<Reply, Request = ()> {
    pub(super) requests: async_channel::Receiver<Request>,
    replies: mpsc::Sender<Reply>,
    window: Option<Context>,
}

pub enum Poll<T> {
    Waiting,
    Sent(T),
    /// Nothing more will come: the work is over, or could not start.
    Ended,
}

/// `Send`, except in a browser, where a task stays on the page's thread.
#[cfg(not(target_arch = "wasm32"))]
pub trait MaybeSend: Send {}
#[cfg(not(target_arch = "wasm32"))]
impl<T: Send> MaybeSend for T {}
#[cfg(target_arch = "wasm32")]
pub trait MaybeSend {}
#[cfg(target_arch = "wasm32")]
impl<T> MaybeSend for T {}

impl<Reply: Send + 'static, Request: Send + 'static> Task<Reply, Request> {
    /// Starts `work`. Each reply, and the work's end, repaints the `window` if one is given.
    ///
    /// In a browser the work shares the page's thread, so it must do little but await.
    pub fn spawn<'a>(
        window: impl Into<Option<&'a Context>>,
        name: &str,
        work: impl AsyncFnOnce(&Mailbox<Reply, Request>) + MaybeSend + 'static,
    ) -> Self {
        let (request_sender, requests) = async_channel::unbounded();
        let (replies, reply_receiver) = mpsc::channel();
        let mailbox = Mailbox { requests, replies, window: window.into().cloned() };
        run_detached(name, async move || {
            work(&mailbox).await;
            // The channels close first, so that the repainted window sees the end.
            let Mailbox { requests, replies, window } = mailbox;
            drop((requests, replies));
            window.inspect(Context::request_repaint);
        });
        Self { requests: request_sender, replies: reply_receiver }
    }

    /// Starts blocking work that has one result.
    pub fn once<'a>(
        window: impl Into<Option<&'a Context>>,
        name: &str,
        work: impl FnOnce() -> Reply + Send + 'static,
    ) -> Self {
        Self::spawn(window, name, async |mailbox| {
            mailbox.send(work());
        })
    }
}

impl<Reply, Request> Task<Reply, Request> {
    /// Sends a request. If the work has ended, the request is dropped and polling gives
    /// [`Poll::Ended`].
    pub fn ask(&self, request: Request) {
        let _ = self.requests.try_send(request);
    }

    pub fn poll(&self) -> Poll<Reply> {
        match self.replies.try_recv() {
            Ok(reply) => Poll::Sent(reply),
            Err(TryRecvError::Empty) => Poll::Waiting,
            Err(TryRecvError::Disconnected) => Poll::Ended,
        }
    }

    /// Blocks until the next reply or the work's end. A browser can't block.
    pub fn wait(&self) -> Poll<Reply> {
        self.replies.recv().map_or(Poll::Ended, Poll::Sent)
    }

    /// The replies that have come since the last call.
    pub fn messages(&self) -> impl Iterator<Item = Reply> {
        self.replies.try_iter()
    }

    /// Blocks until the work has served the requests that are queued, and has ended.
    pub fn finish(&self) {
        self.requests.close();
        self.replies.iter().for_each(drop);
    }
}

impl<Reply, Request> Mailbox<Reply, Request> {
    /// Sends a reply and wakes the window. Returns whether the [`Task`] is still there.
    pub fn send(&self, reply: Reply) -> bool {
        let is_heard = self.replies.send(reply).is_ok();
        self.window.iter().for_each(Context::request_repaint);
        is_heard
    }

    /// Waits for the next request. `None` once the [`Task`] is dropped and the queue is empty.
    pub async fn next(&self) -> Option<Request> {
        self.requests.recv().await.ok()
    }

    /// The next request, if one is queued.
    pub fn try_next(&self) -> Option<Request> {
        self.requests.try_recv().ok()
    }
}

#[cfg(not(target_arch = "wasm32"))]
fn run_detached(name: &str, work: impl AsyncFnOnce() + Send + 'static) {
    // A thread that cannot start drops its mailbox, and so shows as one that has ended.
    let _ = std::thread::Builder::new().name(name.into()).spawn(|| pollster::block_on(work()));
}

#[cfg(target_arch = "wasm32")]
fn run_detached(_name: &str, work: impl AsyncFnOnce() + 'static) {
    wasm_bindgen_futures::spawn_local(async { work().await });
}

/// Lets a browser's page draw and handle input. A long task calls it now and then.
pub async fn yield_now() {
    #[cfg(target_arch = "wasm32")]
    crate::platform::host::next_turn().await;
}
