//! The jobs of a batch while it is planned.
//!
//! Threads plan a node's samples in parallel, each into its own list. Until the lists are joined, a
//! job's id packs its list's number and its index there. The first list's ids are already final.

use pasteup_ir::primitive::{Job, JobId};

const PLACE_BITS: u32 = usize::BITS / 2 + 8;

/// Splits a job's id into its list's number and its index in that list.
pub fn locate(job: JobId) -> (usize, usize) {
    (job >> PLACE_BITS, job & ((1 << PLACE_BITS) - 1))
}

/// One thread's list, and the finished ones.
pub struct JobList<'a> {
    pub finished: &'a [Vec<Job>],
    pub number: usize,
    pub own: &'a mut Vec<Job>,
}

impl JobList<'_> {
    pub fn push(&mut self, job: Job) -> JobId {
        self.own.push(job);
        self.number << PLACE_BITS | (self.own.len() - 1)
    }

    /// A job that this thread has pushed.
    pub fn own_mut(&mut self, job: JobId) -> &mut Job {
        &mut self.own[locate(job).1]
    }
}

impl std::ops::Index<JobId> for JobList<'_> {
    type Output = Job;

    fn index(&self, job: JobId) -> &Job {
        let (list, place) = locate(job);
        &self.finished.get(list).unwrap_or(self.own)[place]
    }
}

/// Concatenates the lists. Also gives a function from an old id to its index in the result.
pub fn join(lists: Vec<Vec<Job>>) -> (Vec<Job>, impl Fn(JobId) -> JobId) {
    let mut starts = vec![0];
    lists.iter().for_each(|list| starts.push(starts[starts.len() - 1] + list.len()));
    let mut lists = lists.into_iter();
    let mut jobs = lists.next().unwrap_or_default();
    let (first_len, len) = (jobs.len(), starts[starts.len() - 1]);
    jobs.reserve(len - first_len);
    lists.for_each(|list| jobs.extend(list));
    let index = move |job| {
        let (list, place) = locate(job);
        starts[list] + place
    };
    for input in jobs[first_len..].iter_mut().flat_map(|job| job.work.inputs_mut()) {
        *input = index(*input);
    }
    (jobs, index)
}
