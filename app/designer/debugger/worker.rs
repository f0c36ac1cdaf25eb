//! The background service that owns the paused batch.

use super::messages::{ReplacementSource, Request, Row, Status, ValueQuery};
use super::saving;
use crate::background::{Service, ServiceEndpoint, Setup};
use crate::preview::{Gallery, RenderedPreview};
use eframe::egui::Context;
use pasteup_ir::annotation::Vocabulary;
use pasteup_ir::error::Result;
use pasteup_overlay::bitmaps::MAX_SIDE;
use pasteup_runtime::debug::{Debugger, Draw, Replacement};
use pasteup_runtime::preview::{Pixels, Preview, PreviewAnnotations, PreviewSample, levels};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A reply to the window. Its images are bitmaps in transit, and textures in the window.
#[derive(Serialize, Deserialize)]
pub enum Reply<Images> {
    Status(Status),
    ValuePreview(ValuePreview<Images>),
    /// The last reply to each request: an optional message for the user, or the error.
    Done(Result<Option<String>, String>),
    /// The run could not start. Nothing more comes.
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct ValuePreview<Images = Arc<Gallery>> {
    pub look: ValueQuery,
    /// The samples, without those that have no value on this wire.
    pub gallery: Images,
    pub draws: Vec<Draw>,
}

pub fn upload(ctx: &Context, reply: Reply<RenderedPreview>) -> Reply<Arc<Gallery>> {
    match reply {
        Reply::Status(status) => Reply::Status(status),
        Reply::ValuePreview(ValuePreview { look, gallery, draws }) => {
            Reply::ValuePreview(ValuePreview { look, gallery: Gallery::new(ctx, gallery), draws })
        }
        Reply::Done(outcome) => Reply::Done(outcome),
        Reply::Failed(message) => Reply::Failed(message),
    }
}

#[derive(Serialize, Deserialize)]
pub struct DebugService(pub Setup);

impl Service for DebugService {
    type Request = Request;
    type Reply = Reply<RenderedPreview>;

    async fn serve(self, endpoint: &ServiceEndpoint<'_, Self>) {
        let debugger = match Debugger::new(&self.0.graph, self.0.options().annotated()).await {
            Ok(debugger) => debugger,
            Err(error) => {
                endpoint.send(Reply::Failed(error.to_string()));
                return;
            }
        };
        let mut worker = Worker { debugger, status: Status::default(), endpoint };
        while let Some(request) = endpoint.next().await {
            let outcome = worker.serve(request).await.map_err(|error| error.to_string());
            if !endpoint.send(Reply::Done(outcome)) {
                break;
            }
        }
    }
}

struct Worker<'a> {
    debugger: Debugger,
    status: Status,
    endpoint: &'a ServiceEndpoint<'a, DebugService>,
}

impl Worker<'_> {
    async fn serve(&mut self, request: Request) -> Result<Option<String>> {
        match request {
            Request::Seek { epoch, batch } => self.seek(epoch, batch)?,
            Request::StepTo(count) => while self.status.rows.len() < count && self.step().await {},
            Request::Continue { breakpoints, mut leaves } => {
                while let Some(next) = self.status.next_node()
                    && (std::mem::take(&mut leaves) || !breakpoints.contains(next))
                    && self.step().await
                {}
            }
            Request::ValueQuery(look) => {
                let (preview, draws) = self.look(&look).await?;
                let gallery = RenderedPreview::new(preview, MAX_SIDE);
                self.endpoint.send(Reply::ValuePreview(ValuePreview { look, gallery, draws }));
            }
            Request::Replace { wire, sample, with } => {
                let with = match with {
                    ReplacementSource::Formula(formula) => Replacement::Formula(formula),
                    ReplacementSource::File(file) => Replacement::File(file),
                };
                self.debugger.replace(&wire, sample, &with).await?;
                self.refresh_after_change().await?;
            }
            Request::Redraw { node, sample, name, values } => {
                self.debugger.redraw(&node, sample, &name, &values).await?;
                self.refresh_after_change().await?;
            }
            Request::Save { wire, sample, file } => {
                let shown = self.sample(&wire, sample, &mut Vocabulary::default()).await?;
                return saving::save(self.debugger.value(&wire, sample)?.zip(shown), &file)
                    .map(Some);
            }
        }
        Ok(None)
    }

    fn seek(&mut self, epoch: u32, batch: u64) -> Result<()> {
        let pipeline = self.debugger.pipeline();
        let (batches, backend) = (pipeline.batches_per_epoch(), pipeline.backend().to_string());
        let batch = batch.min(batches.saturating_sub(1));
        self.debugger.seek(epoch, batch)?;
        let own = self.debugger.samples().into_iter().map(|sample| sample.source);
        let partners = self.debugger.partners().into_iter().map(|file| format!("{file} (partner)"));
        self.status = Status {
            version: self.status.version,
            epoch,
            batch,
            batches,
            backend,
            sources: own.chain(partners).collect(),
            nodes: self.debugger.nodes().map(String::from).collect(),
            ..Status::default()
        };
        self.send_status();
        Ok(())
    }

    /// Runs one node. Returns whether the batch can go on.
    async fn step(&mut self) -> bool {
        let outcome = self.debugger.step().await.map(|step| step.is_some());
        let outcome = outcome.and_then(|has_stepped| self.catch_up().map(|()| has_stepped));
        self.status.failure = outcome.as_ref().err().map(ToString::to_string);
        self.check_outputs().await;
        self.send_status() && outcome.unwrap_or(false)
    }

    /// Adds a row for each step that has none yet.
    fn catch_up(&mut self) -> Result<()> {
        for step in self.debugger.steps().iter().skip(self.status.rows.len()) {
            let summaries = self.debugger.summaries(&step.node)?;
            self.status.rows.push(Row { step: step.clone(), summaries });
        }
        Ok(())
    }

    /// Checks the outputs after the last step, as a failure on a branch that was taken may show only there.
    async fn check_outputs(&mut self) {
        if self.status.next_node().is_none() {
            self.status.failure = self.debugger.finish().await.err().map(|error| error.to_string());
        }
    }

    /// Rebuilds all rows after a replacement, as samples may now take other branches.
    async fn refresh_after_change(&mut self) -> Result<()> {
        self.status.rows.clear();
        (self.status.replaced, self.status.failure) = (self.debugger.replaced_nodes(), None);
        let outcome = self.catch_up();
        self.check_outputs().await;
        self.send_status();
        outcome
    }

    /// Sends the status. Returns whether the window still listens.
    fn send_status(&mut self) -> bool {
        self.status.version += 1;
        self.endpoint.send(Reply::Status(self.status.clone()))
    }

    async fn look(&mut self, look: &ValueQuery) -> Result<(Preview, Vec<Draw>)> {
        // A batch that can't be read has no draws, and says why when it is stepped.
        let draws = self.debugger.draws(&look.node, look.sample).await.unwrap_or_default();
        let mut preview = Preview::default();
        let Some(wire) = &look.wire else { return Ok((preview, draws)) };
        for number in look.samples.start..look.samples.end.min(self.status.sources.len()) {
            let sample = self.sample(wire, number, &mut preview.vocabulary).await?;
            preview.places.push(sample.as_ref().map(PreviewSample::place));
            preview.samples.extend(sample);
        }
        Ok((preview, draws))
    }

    /// One sample's value on `wire`, as a preview sample. Sets `vocabulary` to that of its
    /// annotations.
    async fn sample(
        &mut self,
        wire: &str,
        number: usize,
        vocabulary: &mut Vocabulary,
    ) -> Result<Option<PreviewSample>> {
        let Some(tensor) = self.debugger.value(wire, number)? else { return Ok(None) };
        let Pixels { info, bytes } = Pixels::of(&tensor)?;
        let making = self.debugger.making(wire, number);
        let mut sample = PreviewSample {
            epoch: self.status.epoch,
            number,
            source: self.status.sources.get(number).cloned().unwrap_or_default(),
            levels: making.map(|(jobs, job)| levels(jobs, job)).unwrap_or_default(),
            ..PreviewSample::of(info, bytes)
        };
        if let Some((annotations, mask)) = self.debugger.annotations(wire, number).await? {
            sample.annotations = Some(PreviewAnnotations::of(
                &annotations,
                mask.as_ref().map(Pixels::of).transpose()?,
            ));
            vocabulary.clone_from(&annotations.vocabulary);
        }
        Ok(Some(sample))
    }
}
