//! Orders a node's jobs into few launches, where samples take their steps in different orders.

use indexmap::IndexMap;
use std::hash::Hash;

#[derive(Default)]
struct Group {
    /// The jobs whose inputs are all made.
    ready: Vec<usize>,
    /// How many have not run yet, ready or not.
    left: usize,
}

/// Groups jobs of one kind so that each runs after its inputs. Jobs are numbered from 0, and `reads`
/// are the pairs `[input, reader]`. Each turn goes to the kind that has the largest fraction of its
/// jobs ready, so a kind that can run in one launch is never split.
pub(super) fn schedule<Kind: Copy + Eq + Hash>(
    kinds: impl Iterator<Item = Kind>,
    mut reads: Vec<[usize; 2]>,
) -> Vec<(Kind, Vec<usize>)> {
    let mut groups = IndexMap::<Kind, Group, foldhash::fast::FixedState>::default();
    let join = |kind| {
        let entry = groups.entry(kind);
        let group = entry.index();
        entry.or_default().left += 1;
        group
    };
    let group_of: Vec<usize> = kinds.map(join).collect();
    let mut missing = vec![0; group_of.len()];
    reads.iter().for_each(|&[_, reader]| missing[reader] += 1);
    reads.sort_unstable();
    for job in (0..missing.len()).filter(|&job| missing[job] == 0) {
        groups[group_of[job]].ready.push(job);
    }

    let mut launches = Vec::new();
    while let Some((&kind, group)) = groups
        .iter_mut()
        .filter(|(_, group)| !group.ready.is_empty())
        .min_by(|(_, a), (_, b)| (a.left * b.ready.len()).cmp(&(b.left * a.ready.len())))
    {
        let mut jobs = std::mem::take(&mut group.ready);
        group.left -= jobs.len();
        // Results lie in the order of their samples, so that equal ones are one array.
        jobs.sort_unstable();
        for &job in &jobs {
            let first = reads.partition_point(|&[input, _]| input < job);
            for &[_, reader] in reads[first..].iter().take_while(|[input, _]| *input == job) {
                missing[reader] -= 1;
                if missing[reader] == 0 {
                    groups[group_of[reader]].ready.push(reader);
                }
            }
        }
        launches.push((kind, jobs));
    }
    launches
}

#[cfg(test)]
mod tests {
    use super::schedule;

    /// Each word is a sample's chain of steps. Gives the launches' kinds, after checking their order.
    fn launches(chains: &[&str]) -> String {
        let steps: Vec<_> = chains.iter().flat_map(|chain| chain.chars().enumerate()).collect();
        let follows = |&job: &usize| steps[job].0 > 0;
        let reads = (0..steps.len()).filter(follows).map(|job| [job - 1, job]).collect();
        let launches = schedule(steps.iter().map(|step| step.1), reads);
        let mut done = vec![false; steps.len()];
        for (kind, jobs) in &launches {
            assert!(jobs.is_sorted());
            for &job in jobs {
                assert!(steps[job].1 == *kind && !done[job] && (!follows(&job) || done[job - 1]));
            }
            jobs.iter().for_each(|&job| done[job] = true);
        }
        assert!(!done.contains(&false));
        launches.iter().map(|launch| launch.0).collect()
    }

    #[test]
    fn jobs_wait_for_others_of_their_kind() {
        assert_eq!(launches(&["az", "az", "bcz", "z"]), "abcz");
        assert_eq!(launches(&["aa", "a"]), "aa");
        assert_eq!(launches(&["abc", "acb", "bac", "bca", "cab", "cba"]).len(), 7);
    }
}
