//! The Cache operator. It lowers to copies, which a run's cache recognises and replaces.

use super::*;
use crate::schema::Category;
use pasteup_ir::primitive::{JobId, Map, Primitive};
use std::sync::Arc;

pub static CACHE: Operator = Operator {
    schema: Schema {
        name: "Cache",
        summary: "Keeps each sample's image and masks, so that later epochs don't make them again.",
        details: "It changes no byte. What doesn't fit is computed as before, and a changed file or \
            step is noticed. It must come before any random step. See [Caching](speed.md#caching).",
        category: Category::Read,
        groups: &[&[
            IMAGE_INPUT,
            Param::choice("store", &["Memory", "Gpu", "Disk"])
                .about("Where samples are kept. Ranks and later runs share those on disk.")
                .default("Memory")
                .fixed(),
            Param::float("max_gb")
                .about("The budget, in 10⁹ bytes. Without it, a quarter of what is free.")
                .at_least(0.0)
                .slider(0.0, 256.0)
                .fixed(),
            Param::folder("cache_dir")
                .about("For `Disk`, an existing folder to use in place of the user's cache folder.")
                .advanced(),
        ]],
        ports: IMAGE_PORT,
        starter: &[],
    },
    role: Role::Pixels,
    check: |cx| {
        if cx.args.given("cache_dir") && cx.args.constant_choice("store") != Some("Disk") {
            return CheckError::argument(
                "cache_dir",
                "it is only for `store: Disk`; set that, or remove it",
            );
        }
        check_same(cx)
    },
    plan,
};

fn plan(cx: &mut LowerContext<'_>) -> Result<Ports<PortValue>> {
    let mut image = cx.image()?.0.clone();
    image.job = mark(cx, image.job)?;
    if let Some(annotations) = image.annotations.as_mut().filter(|own| !own.layers.is_empty()) {
        for layer in &mut Arc::make_mut(annotations).layers {
            layer.job = mark(cx, layer.job)?;
        }
    }
    Ok(one(image.into()))
}

/// A copy of a job's result, unless there is nothing to compute or it is too large to hold.
fn mark(cx: &mut LowerContext<'_>, input: JobId) -> Result<JobId> {
    let info = cx.info(input).clone();
    if cx.known(input).is_some() || info.elements() == 0 || cx.jobs[input].check_window().is_err() {
        return Ok(input);
    }
    cx.emit(Primitive::Map(Map::inside(input, [0; 2], info.extent().channels)), info)
}
