//! A run on the desktop, through the code of `pasteup run`.

use super::{Message, Outcome, RunService};
use crate::background::ServiceEndpoint;
use pasteup_runtime::out_folder::{Destination, holds_run, perform};
use pasteup_runtime::output::Progress;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// The minimum time between progress reports, as each repaint takes time from the run.
const BETWEEN_REPORTS: Duration = Duration::from_millis(200);

pub async fn run(running: RunService, endpoint: &ServiceEndpoint<'_, RunService>) -> Outcome {
    let options = running.options();
    let RunService { setup, format, out, overwrite, .. } = running;
    if !overwrite && out.as_deref().is_some_and(holds_run) {
        return Outcome::WouldReplace;
    }
    let destination = out.map(|folder| Destination { folder, format, overwrite, resume: false });
    let (mut started, mut next_report, mut unsent) = (None, Duration::ZERO, None);
    let mut is_stopping = false;
    let ended = perform(setup.graph, options, destination.as_ref(), &mut |progress: &Progress| {
        let elapsed = started.get_or_insert_with(Instant::now).elapsed();
        unsent = Some(Message::Progress(progress.clone(), elapsed));
        if elapsed >= next_report {
            next_report = elapsed + BETWEEN_REPORTS;
            unsent.take().map(|message| endpoint.send(message));
        }
        is_stopping |= pollster::block_on(endpoint.try_next()).is_some();
        if is_stopping { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    unsent.map(|message| endpoint.send(message));
    ended.into()
}
