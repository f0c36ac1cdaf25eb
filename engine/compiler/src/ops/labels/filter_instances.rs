//! Drops instances that are barely visible, tiny or thin.

use super::*;
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::annotation::{Annotations, Loss};
use std::sync::Arc;

pub static FILTER_INSTANCES: Operator = Operator {
    schema: Schema {
        name: "FilterInstances",
        summary: "Drops instances that are barely visible, tiny or thin. The pixels stay.",
        details: "Visibility is the fraction of an instance's whole area that is left after all steps so \
            far, counting what pastes cover. Its box, mask and keypoints go together.",
        category: Category::Labels,
        groups: &[&[
            IMAGE_INPUT,
            Param::float("min_visibility")
                .about("The least fraction of an instance that must be left.")
                .default("0")
                .range(0.0, 1.0),
            Param::float("min_size")
                .about("The least height and width of its box, in pixels.")
                .default("0")
                .pixels(0.0)
                .slider(0.0, 64.0),
            Param::float("max_aspect_ratio")
                .about("The most that its box's long side may be of its short one.")
                .at_least(1.0)
                .slider(1.0, 100.0),
            PROBABILITY,
        ]],
        ports: IMAGE_PORT,
        starter: &[("min_visibility", "0.1"), ("min_size", "2")],
    },
    role: Role::Pixels,
    check: check_same,
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let (image, _) = cx.image()?;
    let (visibility, size) = (cx.number("min_visibility")? as f32, cx.number("min_size")? as f32);
    let ratio = cx.optional("max_aspect_ratio")?.map_or(f32::INFINITY, |[ratio]| ratio as f32);
    let filter = |annotations: &Annotations| {
        // Keeps the previous step's losses, so that one preview explains every missing instance.
        let mut kept = annotations.clone();
        for instance in std::mem::take(&mut kept.instances) {
            let bounds = instance.outline.bounds();
            let (short, long) =
                (bounds.width().min(bounds.height()), bounds.width().max(bounds.height()));
            let faults = [
                (instance.visibility < visibility, Loss::BarelyVisible),
                (short < size, Loss::TooSmall),
                (long > short * ratio, Loss::TooThin),
            ];
            match faults.into_iter().find(|&(applies, _)| applies) {
                Some((_, loss)) => kept.lost.push((instance, loss)),
                None => kept.instances.push(instance),
            }
        }
        Arc::new(kept)
    };
    Ok(one(PlannedTensor { job: image.job, annotations: image.annotations.as_deref().map(filter) }
        .into()))
}
