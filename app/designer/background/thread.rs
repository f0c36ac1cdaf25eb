//! Runs a [`Service`] on a thread of the desktop.

use super::task::Mailbox;
use super::{Poll, Service, Task};
use eframe::egui::Context;

/// The window's handle to a service. Once it is dropped, the service stops at its next message.
pub struct Remote<S: Service, T>(Task<T, S::Request>);

/// The service's end of the channel to its [`Remote`].
pub struct ServiceEndpoint<'a, S: Service> {
    requests: &'a async_channel::Receiver<S::Request>,
    send: &'a dyn Fn(S::Reply) -> bool,
}

impl<S: Service, T: Send + 'static> Remote<S, T> {
    /// Starts the service. `receive` converts each reply, for example to upload its textures.
    pub fn start(ctx: &Context, service: S, receive: fn(&Context, S::Reply) -> T) -> Self {
        let window = ctx.clone();
        Self(Task::spawn(ctx, "service", async move |mailbox: &Mailbox<T, S::Request>| {
            let send = &|reply| mailbox.send(receive(&window, reply));
            service.serve(&ServiceEndpoint { requests: &mailbox.requests, send }).await;
        }))
    }

    pub fn ask(&self, request: S::Request) {
        self.0.ask(request);
    }

    pub fn poll(&self) -> Poll<T> {
        self.0.poll()
    }

    pub fn messages(&self) -> impl Iterator<Item = T> {
        self.0.messages()
    }
}

impl<S: Service> ServiceEndpoint<'_, S> {
    /// Sends a reply. Returns whether the [`Remote`] is still there.
    pub fn send(&self, reply: S::Reply) -> bool {
        (self.send)(reply)
    }

    pub async fn next(&self) -> Option<S::Request> {
        self.requests.recv().await.ok()
    }

    /// The next request, if one is queued.
    pub async fn try_next(&self) -> Option<S::Request> {
        self.requests.try_recv().ok()
    }
}
