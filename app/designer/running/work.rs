//! A run on a thread of its own, through the code of `pasteup run`.

use super::Settings;
use super::job::{Message, Outcome};
use crate::task::{Outbox, Poll, Task};
use eframe::egui::Context;
use pasteup_compiler::graph::Graph;
use pasteup_runtime::out_folder::{Destination, holds_run, perform};
use pasteup_runtime::output::Progress;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Drawing the window more often would take time from the run.
const BETWEEN_REPORTS: Duration = Duration::from_millis(200);

pub struct Work {
    task: Task<Message>,
    is_stopping: Arc<AtomicBool>,
}

impl Work {
    pub fn start(ctx: &Context, graph: &Graph, settings: &Settings, overwrite: bool) -> Self {
        let (out, format, options) = (settings.out(graph), settings.format, settings.options());
        let destination =
            out.map(|folder| Destination { folder, format, overwrite, resume: false });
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
        Self { task, is_stopping }
    }

    pub fn poll(&self) -> Poll<Message> {
        self.task.poll()
    }

    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
    }
}

type Report<'a> = &'a mut dyn FnMut(&Progress) -> ControlFlow<()>;

fn run(
    outbox: &Outbox<Message>,
    is_stopping: &AtomicBool,
    perform: impl FnOnce(Report<'_>) -> pasteup_ir::error::Result<Progress>,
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
    ended.into()
}
