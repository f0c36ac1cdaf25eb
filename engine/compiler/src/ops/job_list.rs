//! The jobs of a batch while it is planned.
//!
//! Threads plan a node's samples side by side, each into a list of its own. Until the lists are joined,
//! a job's id is its list's number and its place there. The ids of a single list need no joining.

use pasteup_ir::primitive::{Job, JobId};

const PLACE_BITS: u32 = usize::BITS / 2 + 8;

/// A job's list, and its place in that.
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

/// All jobs in order, and what turns an old id into its index among them.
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
