//! The second read of a batch: the parts of large files that a plan's crops cover.

use pasteup_data::Storage;
use pasteup_data::windows::with_window;
use pasteup_ir::error::Result;
use pasteup_ir::parallel::read_in_parallel;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Job, Primitive};

fn is_windowed(job: &Job) -> bool {
    job.has_windows()
        || matches!(&job.work, Primitive::Decode(own) if own.file.bytes.sparse().is_some())
}

/// Whether a plan must go through [`read_windows`] before it runs.
pub fn has_windows(plan: &Plan) -> bool {
    plan.jobs.iter().any(is_windowed)
}

/// Narrows the decoders to their crops, even in an unoptimised plan, and reads what they need.
pub async fn read_windows(plan: &Plan, storage: &dyn Storage) -> Result<Plan> {
    let mut plan = plan.clone();
    plan.push_crops_into_decoders();
    let windowed = plan.jobs.iter().enumerate().filter_map(|(id, job)| match &job.work {
        Primitive::Decode(decode) if is_windowed(job) => Some((id, decode)),
        _ => None,
    });
    let read = read_in_parallel(windowed.collect(), async |(id, decode)| {
        let blame = |error| plan.blame(&plan.jobs[id], error);
        plan.jobs[id].check_window().map_err(blame)?;
        Ok((id, with_window(storage, decode).await.map_err(blame)?))
    });
    for (id, decode) in read.await? {
        plan.jobs[id].work = Primitive::Decode(decode);
    }
    Ok(plan)
}
