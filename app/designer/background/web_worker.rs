//! Runs a [`Service`] in a web worker of its own: the page's end, and the worker's.

use super::{Message, Poll, Service, Task};
use crate::platform::host::{self, Port};
use eframe::egui::Context;
use pasteup_ir::parallel::Pending;
use std::any::type_name;
use std::marker::PhantomData;

/// A message that can't be encoded gives no bytes, which the other side then fails to decode.
pub fn encode(message: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).unwrap_or_default()
}

pub async fn receive<T: Message>(bytes: js_sys::Promise) -> Option<T> {
    postcard::from_bytes(&host::bytes_of(bytes).await?).ok()
}

/// The page's handle to a service. Dropping it terminates the web worker at once.
pub struct Remote<S, T> {
    port: Port,
    replies: Task<T>,
    service: PhantomData<S>,
}

impl<S: Service, T: Send + 'static> Remote<S, T> {
    /// Starts the service. `take` converts each reply, for example to upload its textures.
    pub fn start(ctx: &Context, service: S, take: fn(&Context, S::Reply) -> T) -> Self {
        let port = Port::new(type_name::<S>());
        port.post(&encode(&service));
        let (heard, window) = (port.clone(), ctx.clone());
        let replies = Task::spawn(ctx, "service", async move |outbox| {
            while let Some(reply) = receive(heard.next()).await {
                outbox.send(take(&window, reply));
            }
        });
        Self { port, replies, service: PhantomData }
    }

    pub fn ask(&self, request: S::Request) {
        self.port.post(&encode(&request));
    }

    pub fn poll(&self) -> Poll<T> {
        self.replies.poll()
    }

    pub fn messages(&self) -> impl Iterator<Item = T> {
        self.replies.messages()
    }
}

impl<S, T> Drop for Remote<S, T> {
    fn drop(&mut self) {
        self.port.close();
    }
}

/// The web worker's end of the channel to its [`Remote`].
pub struct ServiceEndpoint<'a, S>(PhantomData<&'a S>);

impl<S: Service> ServiceEndpoint<'_, S> {
    /// Sends a reply. Always returns `true`, as dropping the [`Remote`] terminates the worker.
    pub fn send(&self, reply: S::Reply) -> bool {
        host::reply(&encode(&reply));
        true
    }

    pub async fn next(&self) -> Option<S::Request> {
        receive(host::next_request()).await
    }

    pub async fn try_next(&self) -> Option<S::Request> {
        if host::is_true(host::has_request()).await { self.next().await } else { None }
    }
}

/// The name by which a page asks for a worker, and what that worker runs.
pub type Job = (&'static str, fn() -> Pending<'static, ()>);

pub fn job<S: Service>() -> Job {
    (type_name::<S>(), || {
        Box::pin(async {
            if let Some(service) = receive::<S>(host::next_request()).await {
                service.serve(&ServiceEndpoint(PhantomData)).await;
            }
        })
    })
}
