//! Changing a value or a draw of a paused batch, which is then planned again.

use super::inspect::{check_sample, datum};
use super::replacement::{fit, read};
use super::walk::Changes;
use super::{Debugger, DrawForm, Replacement, Walk};
use pasteup_compiler::ops::PortValue;
use pasteup_compiler::plan::Substitute;
use pasteup_ir::error::{Error, Result, fail, suggestion};

impl Debugger {
    /// Replaces what a wire holds, for one sample or with `None` for all, and undoes the later steps.
    pub async fn replace(
        &mut self,
        wire: &str,
        sample: Option<usize>,
        with: &Replacement,
    ) -> Result<()> {
        let (walk, port) = self.reached(wire)?;
        let slots = match sample {
            Some(slot) => datum(walk, port, slot).map(|_| slot..slot + 1)?,
            None => 0..walk.data(port).len(),
        };
        let data = walk.data(port)[slots.clone()].iter().zip(slots);
        let checked = &self.compiled().checked;
        let substitutes = async || -> Result<Vec<(usize, Substitute)>> {
            if checked.types[port].is_file {
                let Replacement::File(path) = with else { fail!("only a file can replace a file") };
                let file = Substitute::File(read(&*self.shared.storage, path).await?);
                return Ok(data.map(|(_, slot)| (slot, file.clone())).collect());
            }
            let computed = data.filter_map(|(datum, slot)| match datum {
                PortValue::Array(image) => Some(((slot, image), walk.tensor(image.job)?.clone())),
                _ => None,
            });
            let (places, old): (Vec<_>, Vec<_>) = computed.unzip();
            if old.is_empty() {
                fail!("it is not computed here, as no output depends on it");
            }
            let range = |(_, image): &(usize, &pasteup_compiler::ops::PlannedTensor)| {
                &walk.jobs()[image.job].range
            };
            let ranges: Vec<_> = places.iter().map(range).collect();
            let new = with
                .tensors(&old, &ranges, &*self.shared.storage)
                .await?
                .into_iter()
                .zip(&old)
                .zip(places);
            new.map(|((new, old), (slot, image))| {
                Ok((slot, fit(new, old.info(), image, &checked.types[port])?))
            })
            .collect()
        };
        let substitutes = substitutes()
            .await
            .map_err(|cause| Error::invalid(format!("cannot replace {wire:?}: {cause}")))?;
        let node = checked.owner(port);
        let mut changes = self.changes_before(node + 1);
        changes.values.extend(substitutes.into_iter().map(|(slot, new)| ((port, slot), new)));
        let walk = self.plan_with(&changes).await?;
        self.adopt(walk, changes, node + 1).await
    }

    /// Gives one of a node's draws other values, for one sample or with `None` for all.
    pub async fn redraw(
        &mut self,
        node: &str,
        sample: Option<usize>,
        name: &str,
        values: &[f64],
    ) -> Result<()> {
        let (place, index) = self.find(node)?;
        let refuse = |cause: Error| {
            Error::invalid(format!("cannot replace `{name}` of node {node:?}: {cause}"))
        };
        let members = self.compiled().slots(&self.spec).len();
        sample.map_or(Ok(()), |sample| check_sample(sample, members))?;
        let port = self.compiled().checked.nodes[index].first_port;
        let slots = sample.map_or(0..members, |slot| slot..slot + 1);
        let walk = &self.planned().await?.0.walk;
        check_draw(walk, index, slots.clone(), name, values).map_err(refuse)?;
        let failed = |walk: &Walk, slot| match (walk.failure(), walk.datum(port, slot)) {
            (Some((stop, error)), _) if *stop == index => Some(error.clone()),
            (_, Some(PortValue::Failed(error))) => Some(Error::clone(error)),
            _ => None,
        };
        let healthy: Vec<usize> = slots.filter(|&slot| failed(walk, slot).is_none()).collect();

        let mut changes = self.changes_before(index);
        changes.draws.retain(|(at, own, _), _| sample.is_some() || (*at, &**own) != (index, name));
        changes.draws.insert((index, name.to_owned(), sample), values.to_vec());
        let walk = self.plan_with(&changes).await?;
        if let Some(error) = healthy.into_iter().find_map(|slot| failed(&walk, slot)) {
            return Err(Error::invalid(error.to_string()));
        }
        let has_run = place < self.steps.len();
        self.adopt(walk, changes, index).await?;
        if has_run { self.run_through(node).await } else { Ok(()) }
    }

    /// The ids of the nodes that have a replaced value or draw.
    pub fn replaced_nodes(&self) -> Vec<String> {
        let (compiled, Changes { draws, values }) = (self.compiled(), &self.changes);
        let owners = values.keys().map(|&(port, _)| compiled.checked.owner(port));
        let nodes: std::collections::BTreeSet<usize> =
            owners.chain(draws.keys().map(|&(node, ..)| node)).collect();
        nodes.into_iter().map(|node| compiled.node_ids[node].clone()).collect()
    }

    /// The changes without the values replaced at `node` or later, which would hide an earlier
    /// change. Forced draws are kept.
    fn changes_before(&self, node: usize) -> Changes {
        let mut changes = self.changes.clone();
        changes.values.retain(|&(port, _), _| self.compiled().checked.owner(port) < node);
        changes
    }

    async fn plan_with(&mut self, changes: &Changes) -> Result<Walk> {
        let (shared, spec, only) = (self.shared.clone(), self.spec.clone(), self.only);
        let (planned, driver) = self.planned().await?;
        let mut walk =
            Walk::changed(&shared.compiled, &spec, &planned.files, changes, driver).await;
        only.into_iter().for_each(|slot| walk.only(slot));
        Ok(walk)
    }

    /// Switches to a new plan, keeping the results of the nodes before `node`, where the two agree.
    async fn adopt(&mut self, walk: Walk, changes: Changes, node: usize) -> Result<()> {
        let shared = self.shared.clone();
        let order = shared.compiled.order();
        self.steps.truncate(order.partition_point(|&index| index < node));
        self.changes = changes;
        let done = self.steps.len();
        let (planned, driver) = self.planned().await?;
        let earlier = std::mem::replace(&mut planned.walk, walk);
        planned.walk.inherit(earlier, node);
        // A sample may now take a branch whose nodes were already stepped past, so rerun those.
        for (place, &index) in order[..done].iter().enumerate() {
            if planned.walk.run(&shared.compiled, index, driver).await.is_err() {
                self.steps.truncate(place);
                break;
            }
        }
        Ok(())
    }
}

fn check_draw(
    walk: &Walk,
    node: usize,
    slots: std::ops::Range<usize>,
    name: &str,
    values: &[f64],
) -> Result<()> {
    let drawn: Vec<_> = slots.flat_map(|slot| walk.draws(node, slot)).collect();
    if drawn.iter().all(|draw| draw.name != name) {
        let names: indexmap::IndexSet<&str> = drawn.iter().map(|draw| &*draw.name).collect();
        fail!("nothing of that name is drawn here{}", suggestion(name, names));
    }
    if !values.iter().all(|&value| (value as f32).is_finite()) {
        fail!("it takes finite numbers");
    }
    for draw in drawn.into_iter().filter(|draw| draw.name == name) {
        match (&draw.form, values) {
            (DrawForm::Told(_), _) => fail!("it can only be looked at; replace the node's result"),
            _ if values.len() != draw.values.len() => {
                fail!("it has {} values ({draw}), not {}", draw.values.len(), values.len())
            }
            (DrawForm::Choice(options), &[pick])
                if pick.fract() != 0.0 || !(0.0..options.len() as f64).contains(&pick) =>
            {
                let options = (0..).zip(options).map(|(at, option)| format!("{at} for {option}"));
                fail!("it takes {}", options.collect::<Vec<_>>().join(", "))
            }
            _ => {}
        }
    }
    Ok(())
}
