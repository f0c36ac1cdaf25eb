//! Finding the samples that are asked for, and the batches that hold them.

use super::{Anchor, Pick, Place};
use indexmap::{IndexMap, IndexSet};
use pasteup_compiler::plan::CompiledGraph;
use pasteup_data::sampler::{BatchSpec, Epoch};

/// A wire's compiled graph, with its data sets open.
pub struct Prepared {
    pub compiled: CompiledGraph,
    /// The graph compiled for its outputs as well, if their readers could be opened.
    pub whole: Option<CompiledGraph>,
    /// The epoch that a run would go through.
    pub epoch: Epoch,
}

/// A batch, and the slots that are wanted of it.
#[derive(Clone)]
pub struct Group {
    pub spec: BatchSpec,
    pub wanted: Vec<usize>,
}

impl Prepared {
    pub fn epoch_len(&self) -> usize {
        self.epoch.len as usize
    }

    /// The compiled graphs that have a data set, the wire's own first.
    pub fn reading(&self) -> impl Iterator<Item = &CompiledGraph> {
        let both = [Some(&self.compiled), self.whole.as_ref()].into_iter().flatten();
        both.filter(|compiled| compiled.main_dataset().is_some())
    }

    /// Finds a pick's place in its epoch. `hint` caches the entry last found by name.
    pub fn find(&self, pick: &Pick, hint: &mut usize) -> Option<Place> {
        let number = match &pick.anchor {
            Anchor::At(place) if place.number >= self.epoch_len() => return None,
            Anchor::At(place) => {
                match self.reading().next().filter(|_| place.epoch != pick.epoch) {
                    Some(compiled) => compiled.position_of(
                        pick.epoch,
                        compiled.entry_at(place.epoch, place.number as u64)?,
                    ),
                    None => place.number as u64,
                }
            }
            Anchor::Listed(entry) => {
                let compiled = self.reading().next()?;
                compiled.main_dataset()?.entries.get(*entry)?;
                compiled.position_of(pick.epoch, *entry)
            }
            Anchor::Named(name) => self.reading().find_map(|compiled| {
                let entries = &compiled.main_dataset()?.entries;
                if entries.get(*hint).is_none_or(|entry| entry.source() != *name) {
                    *hint = entries.iter().position(|entry| entry.source() == *name)?;
                }
                Some(compiled.position_of(pick.epoch, *hint))
            })?,
        };
        let place = Place { epoch: pick.epoch, number: number as usize };
        (place.number < self.epoch_len()).then_some(place)
    }
}

/// Groups places by batch, dropping duplicates. The places must be inside the epoch.
pub fn groups(epoch: &Epoch, places: impl IntoIterator<Item = Place>) -> Vec<Group> {
    let mut batches: IndexMap<(u32, usize), IndexSet<usize>> = IndexMap::new();
    for Place { epoch: which, number } in places {
        let batch = batches.entry((which, number / epoch.batch_size)).or_default();
        batch.insert(number % epoch.batch_size);
    }
    let group = |((which, index), slots): ((u32, usize), IndexSet<usize>)| Group {
        spec: epoch.batch(which, index as u64),
        wanted: slots.into_iter().collect(),
    };
    batches.into_iter().map(group).collect()
}

impl Group {
    /// Leaves the other slots out, unless the compiled graph mixes them in.
    pub fn narrowed(mut self, compiled: &CompiledGraph) -> Self {
        if !compiled.mixes_samples() {
            self.spec.slots = self.wanted.iter().map(|&slot| self.spec.slots[slot]).collect();
            self.wanted = (0..self.spec.slots.len()).collect();
        }
        self
    }

    /// A group for each wanted slot.
    pub fn singles(&self) -> impl Iterator<Item = Self> {
        self.wanted.iter().map(|&slot| Self { spec: self.spec.clone(), wanted: vec![slot] })
    }
}
