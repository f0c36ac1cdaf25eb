//! A run in a web worker, which ends in the download of a zip archive.

use super::{ARCHIVE, Message, Outcome, RunService};
use crate::background::ServiceEndpoint;
use crate::platform::Archive;
use pasteup_ir::error::Result;
use pasteup_runtime::output::{self, Progress, Writer};
use pasteup_runtime::run::Pipeline;
use web_time::Instant;

pub async fn run(running: RunService, endpoint: &ServiceEndpoint<'_, RunService>) -> Outcome {
    write_archive(running, endpoint).await.into()
}

async fn write_archive(
    running: RunService,
    endpoint: &ServiceEndpoint<'_, RunService>,
) -> Result<Progress> {
    let (options, format, mut graph) = (running.options(), running.format, running.setup.graph);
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
            && endpoint.try_next().await.is_none()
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
    writer.map(|writer| writer.finish()?.download(ARCHIVE)).transpose()?;
    outcome.map(|()| progress)
}
