//! Runs what the samples on screen need of a plan, and packs it for the designer.

use super::executor::Executor;
use super::{LayoutView, PatchView, Pixels, Preview, PreviewNotes, PreviewSample, SourceView};
use crate::annotation::{Annotations, Layer, PasteRecord};
use crate::error::Result;
use crate::plan::{BatchSpec, Output, Plan, Program, Slot};
use crate::primitive::{Device, JobId};
use indexmap::{IndexMap, IndexSet};
use std::ops::Range;

fn segmentation(notes: &Annotations) -> Option<JobId> {
    notes.layers.iter().find(|layer| *layer.name == *Layer::SEGMENTATION).map(|layer| layer.job)
}

/// Adds the `wanted` slots of the plan's one output to the preview.
pub fn samples(
    program: &Program,
    spec: &BatchSpec,
    mut plan: Plan,
    wanted: Range<usize>,
    executor: &mut Executor,
    preview: &mut Preview,
) -> Result<()> {
    let Some(output) = plan.outputs.pop() else { return Ok(()) };
    let mut shown: IndexSet<JobId> = output.jobs[wanted.clone()].iter().copied().collect();
    for notes in output.notes[wanted.clone()].iter().flatten() {
        shown.extend(segmentation(notes));
        shown.extend(notes.paste.iter().flat_map(|paste| &paste.patches).map(|patch| patch.source));
    }
    plan.outputs = vec![Output {
        device: Device::Cpu,
        jobs: shown.iter().copied().collect(),
        notes: Vec::new(),
    }];
    plan.prune();
    let tensors = executor.run(&plan)?.concat();
    preview.ran_on = executor.ran_on;
    let pixels = |job: JobId| -> Result<Pixels> {
        let tensor = &tensors[shown.get_index_of(&job).unwrap_or_default()];
        Ok(Pixels { info: tensor.info().clone(), bytes: tensor.bytes()?.into_owned() })
    };

    let slots = program.slots(spec);
    let name = |slot: &Slot| program.source(spec.epoch, slot);
    let layout = |paste: &PasteRecord| -> Result<LayoutView> {
        let sources: IndexMap<JobId, &Slot> =
            paste.patches.iter().map(|patch| (patch.source, &slots[patch.slot])).collect();
        let patches = paste.patches.iter().map(|patch| PatchView {
            source: sources.get_index_of(&patch.source).unwrap_or_default(),
            from: patch.from,
            size: patch.size,
            to: patch.to,
            kept: patch.kept,
        });
        let source = |(&job, slot): (&JobId, &&Slot)| {
            Ok(SourceView { name: name(slot), index: slot.index, pixels: pixels(job)? })
        };
        Ok(LayoutView {
            patches: patches.collect(),
            sources: sources.iter().map(source).collect::<Result<_>>()?,
            grid: paste.grid.clone(),
        })
    };
    let describe = |notes: &Annotations| -> Result<PreviewNotes> {
        let shares = (0..).zip(notes.class_weights()).filter(|&(_, share)| share > 0.0);
        Ok(PreviewNotes {
            instances: notes.instances.clone(),
            lost: notes.lost.clone(),
            classes: shares.map(|(class, share)| (class, share as f32)).collect(),
            segmentation: segmentation(notes).map(pixels).transpose()?,
        })
    };
    for at in wanted {
        let (Pixels { info, bytes }, notes) =
            (pixels(output.jobs[at])?, output.notes[at].as_deref());
        if let Some(notes) = notes.filter(|_| preview.samples.is_empty()) {
            preview.vocabulary.clone_from(&notes.vocabulary);
        }
        preview.samples.push(PreviewSample {
            number: slots[at].position as usize,
            source: name(&slots[at]),
            info,
            bytes,
            notes: notes.map(describe).transpose()?,
            layout: notes.and_then(|notes| notes.paste.as_deref()).map(layout).transpose()?,
        });
    }
    Ok(())
}
