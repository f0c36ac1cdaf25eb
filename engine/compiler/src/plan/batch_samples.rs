//! The samples to plan for a batch: its own, then the partners that nodes draw from the data set.

use super::CompiledGraph;
use crate::argument::RngCounter;
use crate::ops::partners;
use pasteup_data::sampler::{BatchSpec, Slot};
use std::collections::HashMap;
use std::sync::Arc;

pub(super) struct Member {
    pub slot: Slot,
    /// For a partner, whether each node plans it. `None` for the batch's own samples, which all
    /// nodes plan.
    needs: Option<Arc<[bool]>>,
}

impl Member {
    pub fn needs(&self, node: usize) -> bool {
        self.needs.as_ref().is_none_or(|needs| needs[node])
    }
}

pub(super) struct BatchSamples {
    pub members: Vec<Member>,
    /// By node and member, the index of its first partner in `members`. The others follow that one.
    pub partners: HashMap<(usize, usize), usize>,
}

impl CompiledGraph {
    /// The sample in each slot of a batch's plan, partners included.
    pub fn slots(&self, spec: &BatchSpec) -> Vec<Slot> {
        self.batch_samples(spec).members.iter().map(|member| member.slot).collect()
    }

    pub(super) fn batch_samples(&self, spec: &BatchSpec) -> BatchSamples {
        let members = spec.slots.iter().map(|&slot| Member { slot, needs: None }).collect();
        let mut batch_samples = BatchSamples { members, partners: HashMap::new() };
        // Later nodes go first, because their partners have partners of their own further up.
        for &index in self.running.iter().rev() {
            let node = &self.checked.nodes[index];
            let Some(input) = node.args.main_input().filter(|_| partners::from_dataset(&node.args))
            else {
                continue;
            };
            let needs: Arc<[bool]> = self.checked.upstream_of(&[input]).into();
            for member in 0..batch_samples.members.len() {
                if !batch_samples.members[member].needs(index) {
                    continue;
                }
                let slot = batch_samples.members[member].slot;
                let counter =
                    RngCounter { epoch: spec.epoch, batch: spec.index, position: slot.position };
                let mut stream = counter.stream(node.key.name("partners"));
                batch_samples.partners.insert((index, member), batch_samples.members.len());
                for _ in 0..partners::count(&node.args) {
                    // A position far past the epoch's end selects a random sample, with independent
                    // draws.
                    let position = (stream.below(1 << 30) as u64 | 1 << 30) << 31
                        | stream.below(1 << 30) as u64;
                    batch_samples.members.push(Member {
                        slot: Slot { position: spec.bad.next_good(position), ..slot },
                        needs: Some(needs.clone()),
                    });
                }
            }
        }
        batch_samples
    }
}
