//! The keys of cached results. They are the same in every process of one release.

use pasteup_ir::error::Result;
use pasteup_ir::file::File;
use pasteup_ir::parallel::map_in_parallel;
use pasteup_ir::plan::Plan;
use pasteup_ir::primitive::{Decode, Job, JobId, Primitive, Processor};
use pasteup_ir::sparse_file::SparseFile;
use std::hash::Hash;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

pub fn digest(value: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

/// A hash of a file's bytes. A large file, which is never read whole, counts by its path and stamp.
pub fn of_file(file: &File) -> u128 {
    match file.bytes.sparse() {
        Some(SparseFile { known: Some(known), .. }) => known.digest,
        Some(sparse) => digest((std::path::absolute(&file.path).ok(), sparse)),
        None => xxh3_128(&file.bytes),
    }
}

/// A file that a cached job is computed from.
pub struct DecodedFile {
    pub job: JobId,
    pub digest: u128,
}

/// By job, the keys of `wanted` and of the jobs before them; and the files among those.
pub fn of(
    plan: &Plan,
    wanted: impl Iterator<Item = JobId>,
    processor: Processor,
) -> Result<(Vec<u128>, Vec<DecodedFile>)> {
    let is_wanted = plan.needed_for(wanted);
    let wanted = Vec::from_iter((0..plan.jobs.len()).filter(|&job| is_wanted[job]));
    let own = map_in_parallel(wanted.clone(), |job| Ok(without_inputs(&plan.jobs[job])))?;
    // Back ends may differ in a float's last bit, but the cards of one don't.
    let build = (env!("CARGO_PKG_VERSION"), std::mem::discriminant(&processor));
    let (mut keys, mut files) = (vec![0; plan.jobs.len()], Vec::new());
    for (job, (own, file)) in wanted.into_iter().zip(own) {
        let inputs = Vec::from_iter(plan.jobs[job].work.inputs().iter().map(|&input| keys[input]));
        keys[job] = digest((build, own, inputs));
        files.extend(file.map(|digest| DecodedFile { job, digest }));
    }
    Ok((keys, files))
}

/// A hash of a job apart from its inputs, whose ids differ from plan to plan; and one of its file.
fn without_inputs(job: &Job) -> (u128, Option<u128>) {
    if let Primitive::Decode(decode) = &job.work {
        let Decode { file, header: _, color, upright, window, prefers_hw_decoder, lookup } = decode;
        let file = of_file(file);
        return (
            digest((&job.output, file, color, upright, window, prefers_hw_decoder, lookup)),
            Some(file),
        );
    }
    let mut work = job.work.clone();
    work.inputs_mut().fill(0);
    (digest((&job.output, job.device, work)), None)
}
