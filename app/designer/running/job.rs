//! One run, as the window sees it.

use super::Settings;
use super::work::Work;
use crate::task::Poll;
use eframe::egui::Context;
use pasteup_compiler::graph::Graph;
use pasteup_runtime::output::Progress;
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Finished,
    Stopped,
    /// Nothing was run, as the folder holds an earlier run.
    WouldReplace,
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Progress(Progress, Duration),
    End(Outcome),
}

impl From<pasteup_ir::error::Result<Progress>> for Outcome {
    fn from(ended: pasteup_ir::error::Result<Progress>) -> Self {
        match ended {
            Ok(done) if done.samples < done.total_samples => Self::Stopped,
            Ok(_) => Self::Finished,
            Err(error) => Self::Failed(without_flags(&error.to_string())),
        }
    }
}

pub struct Job {
    work: Work,
    is_stopping: Cell<bool>,
    pub out: Option<PathBuf>,
    /// `None` until the data set has been listed.
    pub progress: Option<Progress>,
    pub elapsed: Duration,
    pub outcome: Option<Outcome>,
}

impl Job {
    pub fn start(ctx: &Context, graph: &Graph, settings: &Settings, overwrite: bool) -> Self {
        let (work, out) = (Work::start(ctx, graph, settings, overwrite), settings.out(graph));
        let (is_stopping, elapsed) = Default::default();
        Self { work, is_stopping, out, progress: None, elapsed, outcome: None }
    }

    pub fn update(&mut self) {
        while self.outcome.is_none() {
            match self.work.poll() {
                Poll::Waiting => return,
                Poll::Sent(Message::Progress(progress, elapsed)) => {
                    (self.progress, self.elapsed) = (Some(progress), elapsed);
                }
                Poll::Sent(Message::End(outcome)) => self.outcome = Some(outcome),
                Poll::Ended => {
                    self.outcome = Some(Outcome::Failed(
                        "it ended without a word; if memory ran out, lower the batch size".into(),
                    ))
                }
            }
        }
    }

    /// The batch that is being written is finished first, so that what was written is whole.
    pub fn stop(&self) {
        self.is_stopping.set(true);
        self.work.stop();
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.get()
    }

    /// How much is done, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.progress
            .as_ref()
            .map_or(0.0, |done| done.samples as f32 / done.total_samples.max(1) as f32)
    }

    /// Samples a second, once there are any.
    pub fn rate(&self) -> Option<f64> {
        let rate = self.progress.as_ref()?.samples as f64 / self.elapsed.as_secs_f64();
        rate.is_normal().then_some(rate)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The messages were written for the command line.
fn without_flags(message: &str) -> String {
    let words = [
        ("--out ", ""),
        (", and holds no earlier run for --overwrite to replace", ""),
        ("pass --format", "choose the format"),
        ("--format", "the formats"),
    ];
    words.into_iter().fold(message.to_owned(), |text, (flag, plain)| text.replace(flag, plain))
}
