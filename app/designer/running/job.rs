//! One run, on a thread of its own and through the code of `pasteup run`.

use super::Settings;
use crate::Graph;
use crate::cli::run::{Destination, Progress, holds_run, perform};
use crate::designer::task::{Outbox, Poll, Task};
use eframe::egui::Context;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use web_time::Instant;

/// Drawing the window more often would take time from the run.
const BETWEEN_REPORTS: Duration = Duration::from_millis(200);

pub enum Outcome {
    Finished,
    Stopped,
    /// Nothing was run, as the folder holds an earlier run.
    WouldReplace,
    Failed(String),
}

enum Message {
    Progress(Progress, Duration),
    End(Outcome),
}

pub struct Job {
    task: Task<Message>,
    is_stopping: Arc<AtomicBool>,
    pub out: Option<PathBuf>,
    /// `None` until the data set has been listed.
    pub progress: Option<Progress>,
    pub elapsed: Duration,
    pub outcome: Option<Outcome>,
}

impl Job {
    pub fn start(ctx: &Context, graph: &Graph, settings: &Settings, overwrite: bool) -> Self {
        let (out, format, options) = (settings.out(graph), settings.format, settings.options());
        let destination = out.clone().map(|folder| Destination { folder, format, overwrite });
        let is_stopping = Arc::new(AtomicBool::new(false));
        let (graph, flag) = (graph.clone(), is_stopping.clone());
        let task = Task::streaming(ctx, "run", move |outbox| {
            let outcome = match &destination {
                Some(out) if !overwrite && holds_run(&out.folder) => Outcome::WouldReplace,
                _ => run(outbox, &flag, |report| {
                    perform(graph, options, destination.as_ref(), report)
                }),
            };
            outbox.send(Message::End(outcome));
        });
        Self { task, is_stopping, out, progress: None, elapsed: Duration::ZERO, outcome: None }
    }

    pub fn update(&mut self) {
        while self.outcome.is_none() {
            match self.task.poll() {
                Poll::Waiting => return,
                Poll::Sent(Message::Progress(progress, elapsed)) => {
                    (self.progress, self.elapsed) = (Some(progress), elapsed);
                }
                Poll::Sent(Message::End(outcome)) => self.outcome = Some(outcome),
                Poll::Ended => self.outcome = Some(Outcome::Failed("its thread has ended".into())),
            }
        }
    }

    /// The batch that is being written is finished first, so that what was written is whole.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    /// How much is done, from 0 to 1.
    pub fn share(&self) -> f32 {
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

type Report<'a> = &'a mut dyn FnMut(&Progress) -> ControlFlow<()>;

fn run(
    outbox: &Outbox<Message>,
    is_stopping: &AtomicBool,
    perform: impl FnOnce(Report<'_>) -> crate::Result<Progress>,
) -> Outcome {
    let (mut started, mut next_report, mut latest) = (None, Duration::ZERO, None);
    let ended = perform(&mut |progress| {
        let elapsed = started.get_or_insert_with(Instant::now).elapsed();
        latest = Some(Message::Progress(progress.clone(), elapsed));
        if elapsed >= next_report {
            next_report = elapsed + BETWEEN_REPORTS;
            latest.take().map(|message| outbox.send(message));
        }
        if is_stopping.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    latest.map(|message| outbox.send(message));
    match ended {
        Ok(done) if done.samples < done.total_samples => Outcome::Stopped,
        Ok(_) => Outcome::Finished,
        Err(error) => Outcome::Failed(without_flags(&error.to_string())),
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
