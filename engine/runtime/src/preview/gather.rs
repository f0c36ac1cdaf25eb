//! Runs what the samples on screen need of a plan, and packs it for the designer.

use super::{
    LayoutView, PatchView, Pixels, Planned, Preview, PreviewAnnotations, PreviewSample, SourceView,
    draws,
};
use indexmap::{IndexMap, IndexSet};
use pasteup_compiler::plan::CompiledGraph;
use pasteup_data::sampler::Slot;
use pasteup_ir::annotation::{Annotations, Layer, PasteRecord};
use pasteup_ir::error::Result;
use pasteup_ir::plan::{Output, Plan};
use pasteup_ir::primitive::{Device, Job, JobId};
use pasteup_ir::tensor::Tensor;

fn segmentation(annotations: &Annotations) -> Option<JobId> {
    annotations
        .layers
        .iter()
        .find(|layer| *layer.name == *Layer::SEGMENTATION)
        .map(|layer| layer.job)
}

/// The black and white of each channel of a job's result, as far as they are known.
pub fn levels(jobs: &[Job], job: JobId) -> Vec<[f32; 2]> {
    let ends = jobs[job].range.ends(jobs[job].output.extent().channels);
    ends.into_iter().map(|ends| ends.map(|end| end as f32)).collect()
}

/// Adds the `wanted` slots of the plan's one output to the preview.
pub async fn samples(
    compiled: &CompiledGraph,
    Planned { mut plan, spec, wanted, log }: Planned,
    run: impl AsyncFnOnce(&Plan) -> Result<Vec<Vec<Tensor>>>,
    preview: &mut Preview,
) -> Result<()> {
    let Some(output) = plan.outputs.pop() else { return Ok(()) };
    let mut shown: IndexSet<JobId> = wanted.iter().map(|&at| output.jobs[at]).collect();
    let told = |&at: &usize| {
        (
            levels(&plan.jobs, output.jobs[at]),
            draws::of_sample(compiled, &plan, &log, at, output.jobs[at]),
        )
    };
    let told: Vec<_> = wanted.iter().map(told).collect();
    for annotations in wanted.iter().flat_map(|&at| &output.annotations[at]) {
        shown.extend(segmentation(annotations));
        shown.extend(
            annotations.paste.iter().flat_map(|paste| &paste.patches).map(|patch| patch.source),
        );
    }
    plan.outputs = vec![Output {
        device: Device::Cpu,
        jobs: shown.iter().copied().collect(),
        annotations: Vec::new(),
    }];
    plan.prune();
    let tensors = run(&plan).await?.concat();
    let pixels = |job: JobId| Pixels::of(&tensors[shown.get_index_of(&job).unwrap_or_default()]);

    let slots = compiled.slots(&spec);
    let name = |slot: &Slot| compiled.source(spec.epoch, slot);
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
    let describe = |annotations: &Annotations| -> Result<PreviewAnnotations> {
        Ok(PreviewAnnotations::of(annotations, segmentation(annotations).map(pixels).transpose()?))
    };
    for (at, (levels, draws)) in wanted.into_iter().zip(told) {
        let (Pixels { info, bytes }, annotations) =
            (pixels(output.jobs[at])?, output.annotations[at].as_deref());
        if let Some(annotations) = annotations.filter(|_| preview.samples.is_empty()) {
            preview.vocabulary.clone_from(&annotations.vocabulary);
        }
        preview.samples.push(PreviewSample {
            epoch: spec.epoch,
            levels,
            draws,
            number: slots[at].position as usize,
            source: name(&slots[at]),
            info,
            bytes,
            annotations: annotations.map(describe).transpose()?,
            layout: annotations
                .and_then(|annotations| annotations.paste.as_deref())
                .map(layout)
                .transpose()?,
        });
    }
    Ok(())
}
