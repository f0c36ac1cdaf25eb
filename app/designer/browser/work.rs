//! A service in a worker of its own: the page's end, and the worker's.

use super::host::{self, Port};
use crate::service::{Message, Service};
use crate::task::Task;
use crate::{debugger, running, start, viewer};
use eframe::egui::Context;
use pasteup_data::Pending;
use std::any::type_name;
use std::marker::PhantomData;
use wasm_bindgen::prelude::wasm_bindgen;

/// What can't be encoded is empty, which the other side can't decode.
pub fn encode(message: &impl serde::Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).unwrap_or_default()
}

pub async fn receive<T: Message>(bytes: js_sys::Promise) -> Option<T> {
    postcard::from_bytes(&host::bytes_of(bytes).await?).ok()
}

/// The page's end. Dropping it ends the worker at once.
pub struct Remote<S, T> {
    port: Port,
    pub replies: Task<T>,
    service: PhantomData<S>,
}

impl<S: Service, T: Send + 'static> Remote<S, T> {
    /// Each reply goes through `take`, which can make its textures.
    pub fn start(ctx: &Context, service: S, take: fn(&Context, S::Reply) -> T) -> Self {
        let port = Port::new(type_name::<S>());
        port.post(&encode(&service));
        let (heard, window) = (port.clone(), ctx.clone());
        let replies = Task::awaiting(ctx, async move |outbox| {
            while let Some(reply) = receive(heard.next()).await {
                outbox.send(take(&window, reply));
            }
        });
        Self { port, replies, service: PhantomData }
    }

    pub fn ask(&self, request: S::Request) {
        self.port.post(&encode(&request));
    }
}

impl<S, T> Drop for Remote<S, T> {
    fn drop(&mut self) {
        self.port.close();
    }
}

/// The worker's end.
pub struct ServiceEndpoint<'a, S>(PhantomData<&'a S>);

impl<S: Service> ServiceEndpoint<'_, S> {
    /// Someone always listens, or the worker would have been ended.
    pub fn send(&self, reply: S::Reply) -> bool {
        host::reply(&encode(&reply));
        true
    }

    pub async fn next(&self) -> Option<S::Request> {
        receive(host::next_request()).await
    }

    pub async fn waiting(&self) -> Option<S::Request> {
        if host::is_true(host::has_request()).await { self.next().await } else { None }
    }
}

type Job = (&'static str, fn() -> Pending<'static, ()>);

fn job<S: Service>() -> Job {
    (type_name::<S>(), || {
        Box::pin(async {
            if let Some(service) = receive::<S>(host::next_request()).await {
                service.serve(&ServiceEndpoint(PhantomData)).await;
            }
        })
    })
}

/// All that a worker does.
#[wasm_bindgen]
pub async fn work(name: String) {
    let jobs: [Job; _] = [
        (super::engine::JOB, || Box::pin(super::engine::serve())),
        job::<debugger::Stepping>(),
        job::<debugger::Profiler>(),
        job::<running::Running>(),
        job::<start::ExampleRenderer>(),
        job::<start::DatasetDetector>(),
        job::<viewer::Scanning>(),
    ];
    if let Some((_, run)) = jobs.into_iter().find(|(known, _)| *known == name) {
        run().await;
    }
}
