//! Lowers every node for every sample of a batch.

use super::{BatchSpec, Output, Plan, Program, Slot};
use crate::argument::Moment;
use crate::check::{CheckedNode, may_skip};
use crate::error::{Error, Result, fail};
use crate::io::Loaded;
use crate::ops::{Datum, Planning, Ports, Sample, Supply};

impl Program {
    /// `files` are those of [`Self::read_files`]. The plan still has jobs that no output needs.
    pub(crate) fn plan(&self, spec: &BatchSpec, files: &[Loaded]) -> Result<Plan> {
        let roster = self.roster(spec);
        let mut files = files.iter();
        let reads = roster
            .members
            .iter()
            .flat_map(|member| self.readers.iter().map(|reader| member.needs(reader.node)));
        let files: Vec<Option<&Loaded>> =
            reads.map(|read| read.then(|| files.next()).flatten()).collect();
        let mut data: Vec<Vec<Datum>> = vec![Vec::new(); self.checked.types.len()];
        let mut jobs = Vec::with_capacity(self.running.len() * spec.slots.len());
        for &index in &self.running {
            let node = &self.checked.nodes[index];
            let reader = self.readers.iter().position(|reader| reader.node == index);
            let fed = self.feeds.get(&node.id).filter(|batches| !batches.is_empty());
            let fed = fed.map(|batches| {
                &batches[(spec.epoch as usize + spec.index as usize) % batches.len()]
            });
            let may_skip = may_skip(node.operator, &node.args);
            let (before, own) = data.split_at_mut(node.first_port);
            let ports = self.checked.ports_of(index);
            let own = &mut own[..ports.len()];
            for (slot, member) in roster.members.iter().enumerate() {
                if !member.needs(index) {
                    own.iter_mut().for_each(|port| port.push(Datum::Absent));
                    continue;
                }
                let place = &member.slot;
                let read = reader.and_then(|at| {
                    Some((&self.readers[at], files[slot * self.readers.len() + at]?))
                });
                let supply = match (read, fed.and_then(|batch| batch.get(place.index))) {
                    (Some((reader, loaded)), _) => {
                        Supply::Read(&reader.dataset, self.entry(reader, spec.epoch, place), loaded)
                    }
                    (None, Some(tensor)) => Supply::Fed(tensor),
                    (None, None) => Supply::Nothing,
                };
                let moment =
                    Moment { epoch: spec.epoch, batch: spec.index, position: place.position };
                let batch_size = self.checked.batch_size;
                let mut cx = Planning {
                    args: &node.args,
                    sample: Sample {
                        moment,
                        slot,
                        planned: spec.slots.len(),
                        index: place.index,
                        batch_len: spec.len,
                        batch_size,
                    },
                    supply,
                    node: index,
                    device: self.devices[index],
                    key: node.key,
                    ports: &node.ports,
                    watch: self.watch,
                    first_partner: roster.partners.get(&(index, slot)).copied(),
                    wanted: &self.wanted[ports.clone()],
                    data: before,
                    jobs: &mut jobs,
                };
                let made = plan_sample(&mut cx, node, may_skip)
                    .map_err(|error| self.blame(error, node, spec.epoch, place, slot))?;
                own.iter_mut().zip(made).for_each(|(port, datum)| port.push(datum));
            }
        }
        let output = |&port: &usize| {
            let picture = |datum: &Datum| match datum {
                Datum::Array(picture) => Ok((picture.job, picture.notes.clone())),
                _ => fail!("a file can't be an output; put a Decode node after it"),
            };
            let (jobs, notes) =
                data[port][..spec.slots.len()].iter().map(picture).collect::<Result<_>>()?;
            Ok(Output { device: self.devices[self.checked.owner(port)], jobs, notes })
        };
        let outputs = self.outputs.iter().map(output).collect::<Result<_>>()?;
        Ok(Plan { jobs, outputs, node_ids: self.node_ids.clone() })
    }

    fn blame(
        &self,
        error: Error,
        node: &CheckedNode,
        epoch: u32,
        place: &Slot,
        slot: usize,
    ) -> Error {
        let source = self.source(epoch, place);
        // An error that knows its slot names its file already.
        let named =
            if error.slot().is_some() || source.is_empty() { error } else { error.about(source) };
        named.in_node(&node.id).in_slot(slot)
    }
}

fn plan_sample(cx: &mut Planning<'_>, node: &CheckedNode, may_skip: bool) -> Result<Ports<Datum>> {
    if may_skip
        && let Some(input) = node.args.main_input()
        && !cx.sample.moment.stream(node.key.name("applies")).coin(cx.number("probability")?)
    {
        return Ok(std::iter::once(cx.data[input][cx.sample.slot].clone()).collect());
    }
    (node.operator.plan)(cx)
}
