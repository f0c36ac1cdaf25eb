//! The thread that holds the paused batch.

use super::messages::{Look, Request, Row, Sight, Status, With};
use super::saving;
use crate::designer::preview::Gallery;
use crate::designer::task::{Outbox, Task};
use crate::{Debugger, Draw, Graph, Options, Replacement, Result};
use eframe::egui::Context;
use pasteup_engine::annotation::Vocabulary;
use pasteup_engine::preview::{Pixels, Preview, PreviewNotes, PreviewSample, levels};
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

pub enum Reply {
    Status(Status),
    Seen(Seen),
    /// Ends the answer to each request: with what to tell the user, or why it was refused.
    Done(Result<Option<String>, String>),
    /// The run could not start. Nothing more comes.
    Failed(String),
}

/// A [`Sight`] with its textures.
pub struct Seen {
    pub look: Look,
    pub gallery: Arc<Gallery>,
    pub draws: Vec<Draw>,
}

/// The thread ends, after the step that it is in, when these are dropped.
pub fn start(ctx: &Context, graph: Graph, options: Options) -> (Sender<Request>, Task<Reply>) {
    let ((sender, requests), window) = (mpsc::channel(), ctx.clone());
    let task = Task::streaming(ctx, "debugger", move |outbox| {
        let debugger = match Debugger::new(&graph, options.annotated()) {
            Ok(debugger) => debugger,
            Err(error) => {
                outbox.send(Reply::Failed(error.to_string()));
                return;
            }
        };
        let mut worker = Worker { debugger, status: Status::default(), outbox, window };
        for request in requests {
            let outcome = worker.serve(request).map_err(|error| error.to_string());
            if !outbox.send(Reply::Done(outcome)) {
                break;
            }
        }
    });
    (sender, task)
}

struct Worker<'a> {
    debugger: Debugger,
    status: Status,
    outbox: &'a Outbox<Reply>,
    window: Context,
}

impl Worker<'_> {
    fn serve(&mut self, request: Request) -> Result<Option<String>> {
        match request {
            Request::Seek { epoch, batch } => self.seek(epoch, batch)?,
            Request::StepTo(count) => while self.status.rows.len() < count && self.step() {},
            Request::Continue { breakpoints, mut leaves } => {
                while let Some(next) = self.status.next_node()
                    && (std::mem::take(&mut leaves) || !breakpoints.contains(next))
                    && self.step()
                {}
            }
            Request::Look(look) => {
                let Sight { preview, draws } = self.look(&look)?;
                let gallery = Gallery::new(&self.window, preview);
                self.outbox.send(Reply::Seen(Seen { look, gallery, draws }));
            }
            Request::Replace { wire, sample, with } => {
                let with = match with {
                    With::Formula(formula) => Replacement::Formula(formula),
                    With::File(file) => Replacement::File(file),
                };
                self.debugger.replace(&wire, sample, &with)?;
                self.take_in_change()?;
            }
            Request::Redraw { node, sample, name, values } => {
                self.debugger.redraw(&node, sample, &name, &values)?;
                self.take_in_change()?;
            }
            Request::Save { wire, sample, file } => {
                let shown = self.sample(&wire, sample, &mut Vocabulary::default())?;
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
        self.tell();
        Ok(())
    }

    /// Says whether there is any point in going on.
    fn step(&mut self) -> bool {
        let outcome = self.debugger.step().map(|step| step.is_some());
        let outcome = outcome.and_then(|has_stepped| self.catch_up().map(|()| has_stepped));
        self.status.failure = outcome.as_ref().err().map(ToString::to_string);
        self.check_outputs();
        self.tell() && outcome.unwrap_or(false)
    }

    /// Gives each step that lacks one its row.
    fn catch_up(&mut self) -> Result<()> {
        for step in self.debugger.steps().iter().skip(self.status.rows.len()) {
            let summaries = self.debugger.summaries(&step.node)?;
            self.status.rows.push(Row { step: step.clone(), summaries });
        }
        Ok(())
    }

    /// A sample that failed on a branch, and took it, may say so only at an output.
    fn check_outputs(&mut self) {
        if self.status.next_node().is_none() {
            self.status.failure = self.debugger.finish().err().map(|error| error.to_string());
        }
    }

    /// Earlier rows may change too, as samples take other branches.
    fn take_in_change(&mut self) -> Result<()> {
        self.status.rows.clear();
        (self.status.replaced, self.status.failure) = (self.debugger.replaced_nodes(), None);
        let outcome = self.catch_up();
        self.check_outputs();
        self.tell();
        outcome
    }

    /// Says whether anyone still listens.
    fn tell(&mut self) -> bool {
        self.status.version += 1;
        self.outbox.send(Reply::Status(self.status.clone()))
    }

    fn look(&mut self, look: &Look) -> Result<Sight> {
        // A batch that can't be read has no draws, and says why when it is stepped.
        let draws = self.debugger.draws(&look.node, look.sample).unwrap_or_default();
        let mut preview = Preview::default();
        let Some(wire) = &look.wire else { return Ok(Sight { preview, draws }) };
        for number in look.samples.start..look.samples.end.min(self.status.sources.len()) {
            let sample = self.sample(wire, number, &mut preview.vocabulary)?;
            preview.places.push(sample.as_ref().map(PreviewSample::place));
            preview.samples.extend(sample);
        }
        Ok(Sight { preview, draws })
    }

    /// A value as previews have it. `vocabulary` becomes that of its annotations.
    fn sample(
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
        if let Some((notes, mask)) = pollster::block_on(self.debugger.annotations(wire, number))? {
            sample.notes =
                Some(PreviewNotes::of(&notes, mask.as_ref().map(Pixels::of).transpose()?));
            vocabulary.clone_from(&notes.vocabulary);
        }
        Ok(Some(sample))
    }
}
