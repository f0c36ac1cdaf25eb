//! Runs what the samples on screen need of a plan, and packs it for the designer.

use super::{
    LayoutView, PatchView, Pixels, Planned, Preview, PreviewNotes, PreviewSample, SourceView, draws,
};
use crate::annotation::{Annotations, Layer, PasteRecord};
use crate::error::Result;
use crate::plan::{Output, Plan, Program, Slot};
use crate::primitive::{Device, Job, JobId};
use crate::tensor::Tensor;
use indexmap::{IndexMap, IndexSet};

fn segmentation(notes: &Annotations) -> Option<JobId> {
    notes.layers.iter().find(|layer| *layer.name == *Layer::SEGMENTATION).map(|layer| layer.job)
}

/// The black and white of each channel of a job's result, as far as they are known.
pub fn levels(jobs: &[Job], job: JobId) -> Vec<[f32; 2]> {
    let ends = jobs[job].range.ends(jobs[job].output.extent().channels);
    ends.into_iter().map(|ends| ends.map(|end| end as f32)).collect()
}

/// Adds the `wanted` slots of the plan's one output to the preview.
pub async fn samples(
    program: &Program,
    Planned { mut plan, spec, wanted, log }: Planned,
    run: impl AsyncFnOnce(&Plan) -> Result<Vec<Vec<Tensor>>>,
    preview: &mut Preview,
) -> Result<()> {
    let Some(output) = plan.outputs.pop() else { return Ok(()) };
    let mut shown: IndexSet<JobId> = wanted.iter().map(|&at| output.jobs[at]).collect();
    let told = |&at: &usize| {
        (
            levels(&plan.jobs, output.jobs[at]),
            draws::of_sample(program, &plan, &log, at, output.jobs[at]),
        )
    };
    let told: Vec<_> = wanted.iter().map(told).collect();
    for notes in wanted.iter().flat_map(|&at| &output.notes[at]) {
        shown.extend(segmentation(notes));
        shown.extend(notes.paste.iter().flat_map(|paste| &paste.patches).map(|patch| patch.source));
    }
    plan.outputs = vec![Output {
        device: Device::Cpu,
        jobs: shown.iter().copied().collect(),
        notes: Vec::new(),
    }];
    plan.prune();
    let tensors = run(&plan).await?.concat();
    let pixels = |job: JobId| Pixels::of(&tensors[shown.get_index_of(&job).unwrap_or_default()]);

    let slots = program.slots(&spec);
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
        Ok(PreviewNotes::of(notes, segmentation(notes).map(pixels).transpose()?))
    };
    for (at, (levels, draws)) in wanted.into_iter().zip(told) {
        let (Pixels { info, bytes }, notes) =
            (pixels(output.jobs[at])?, output.notes[at].as_deref());
        if let Some(notes) = notes.filter(|_| preview.samples.is_empty()) {
            preview.vocabulary.clone_from(&notes.vocabulary);
        }
        preview.samples.push(PreviewSample {
            epoch: spec.epoch,
            levels,
            draws,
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
