//! In place of `work.rs`: a run in a browser's worker, which ends in a download.

use super::Settings;
use super::job::Message;
use crate::browser::Archive;
use crate::service::{Remote, Service, ServiceEndpoint, Setup};
use crate::task::Poll;
use eframe::egui::Context;
use pasteup_compiler::graph::Graph;
use pasteup_ir::error::Result;
use pasteup_runtime::output::{self, Format, Progress, Writer};
use pasteup_runtime::run::Pipeline;
use serde::{Deserialize, Serialize};
use web_time::Instant;

pub struct Work(Remote<Running, Message>);

impl Work {
    pub fn start(ctx: &Context, graph: &Graph, settings: &Settings, _: bool) -> Self {
        let Settings { format, count, counts_batches, backend, .. } = *settings;
        let setup = Setup { graph: graph.clone(), backend, allows_code: false };
        Self(Remote::start(ctx, Running { setup, format, count, counts_batches }, |_, news| news))
    }

    pub fn poll(&self) -> Poll<Message> {
        self.0.replies.poll()
    }

    pub fn stop(&self) {
        self.0.ask(());
    }
}

#[derive(Serialize, Deserialize)]
pub struct Running {
    setup: Setup,
    format: Format,
    count: u32,
    counts_batches: bool,
}

impl Service for Running {
    /// To stop.
    type Request = ();
    type Reply = Message;

    async fn serve(self, endpoint: &ServiceEndpoint<'_, Self>) {
        endpoint.send(Message::End(self.run(endpoint).await.into()));
    }
}

impl Running {
    async fn run(self, endpoint: &ServiceEndpoint<'_, Self>) -> Result<Progress> {
        let Self { setup: Setup { mut graph, backend, .. }, format, count, counts_batches } = self;
        let options = Settings { count, counts_batches, backend, ..Settings::default() }.options();
        let (options, notes) = output::adapt(&mut graph, options, format);
        let mut pipeline = Pipeline::open(&graph, options).await?;
        let mut progress = Progress {
            backend: pipeline.backend().to_string(),
            threads: pipeline.threads(),
            total_samples: pipeline.total_samples(),
            notes: [&notes, pipeline.notes()].concat(),
            ..Progress::default()
        };
        let (started, mut writer, mut outcome) = (Instant::now(), None, Ok(()));
        while endpoint.send(Message::Progress(progress.clone(), started.elapsed()))
            && endpoint.waiting().await.is_none()
            // A run that fails midway still gives what it has made.
            && let Some(batch) = pipeline.next_batch().await.unwrap_or_else(|error| {
                outcome = Err(error);
                None
            })
        {
            if writer.is_none() {
                writer = Some(Writer::start(format, &batch, 0, |_| Ok(Archive::new()))?);
            }
            if let Some(writer) = &mut writer {
                writer.write(&batch)?;
                progress.notes.extend(writer.new_notes(&graph, &batch));
            }
            progress.count(&batch);
        }
        writer.map(|writer| writer.finish()?.download(super::ARCHIVE)).transpose()?;
        outcome.map(|()| progress)
    }
}
