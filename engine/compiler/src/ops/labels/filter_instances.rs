//! Drops instances that are barely visible, tiny or thin.

use super::*;
use crate::schema::{Category, PROBABILITY};
use pasteup_ir::annotation::{Annotations, Instance, Loss};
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
    let loss = |instance: &Instance| {
        let bounds = instance.outline.bounds();
        let (short, long) =
            (bounds.width().min(bounds.height()), bounds.width().max(bounds.height()));
        let faults = [
            (instance.visibility < visibility, Loss::BarelyVisible),
            (short < size, Loss::TooSmall),
            (long > short * ratio, Loss::TooThin),
        ];
        faults.into_iter().find_map(|(applies, loss)| applies.then_some(loss))
    };
    let mut filtered = image.clone();
    let drops_any =
        |own: &&mut Arc<Annotations>| own.instances.iter().any(|one| loss(one).is_some());
    if let Some(annotations) = filtered.annotations.as_mut().filter(drops_any) {
        // Keeps the previous step's losses, so that one preview explains every missing instance.
        let Annotations { instances, lost, .. } = Arc::make_mut(annotations);
        let dropped = instances.extract_if(.., |instance| loss(instance).is_some());
        lost.extend(dropped.filter_map(|instance| loss(&instance).map(|loss| (instance, loss))));
    }
    Ok(one(filtered.into()))
}
