//! Exports a paste layout, or paste coverage, as JSON.

use crate::annotations::class_name;
use crate::view::View;
use pasteup_ir::annotation::{Bounds, Instance};
use pasteup_runtime::preview::PasteCoverage;
use serde_json::{Value, json};

fn instance(view: &View, instance: &Instance) -> Value {
    let Bounds { min, max } = instance.outline.bounds();
    let keypoints = instance.keypoints.iter();
    let keypoints = keypoints.map(|key| json!([key.point[0], key.point[1], key.visibility]));
    json!({
        "class": instance.class,
        "name": class_name(&view.vocabulary, instance.class),
        "box": [min[0], min[1], max[0], max[1]],
        "visibility": instance.visibility,
        "is_crowd": instance.is_crowd,
        "outline": instance.is_outlined.then_some(&instance.shape().rings),
        "keypoints": keypoints.collect::<Vec<_>>(),
    })
}

fn cells(view: &View) -> Vec<Value> {
    let kept: Vec<_> =
        (0..view.patches.len()).filter(|&at| view.patches[at].kept.is_some()).collect();
    let mut all = Vec::new();
    for (rows, cells) in view.grid.rows() {
        let mut x = 0;
        for cell in cells {
            let (height, width, paste) =
                (rows.len(), cell.end_x - x, kept.get(cell.owner as usize));
            all.push(
                json!({"y": rows.start, "x": x, "height": height, "width": width, "paste": paste}),
            );
            x = cell.end_x;
        }
    }
    all
}

pub fn coverage_json(paste_coverage: &PasteCoverage, epoch: u32) -> Value {
    let lost = paste_coverage.lost_instances.iter();
    let lost = lost.map(|(loss, count)| json!({"reason": loss.reason(), "count": count}));
    json!({
        "epoch": epoch,
        "samples": paste_coverage.samples,
        "pasted": paste_coverage.pasted,
        "unfilled": paste_coverage.unfilled,
        "kept": paste_coverage.kept_instances,
        "lost": lost.collect::<Vec<_>>(),
        "depth": paste_coverage.depth.chunks(PasteCoverage::SIDE).collect::<Vec<_>>(),
    })
}

pub fn sample_json(view: &View, epoch: u32) -> Value {
    let sources = view.sources.iter();
    let sources =
        sources.map(|one| json!({"name": one.name, "index": one.index, "size": one.size}));
    let pastes = view.patches.iter().enumerate().map(|(paste, patch)| {
        json!({
            "source": patch.source,
            "in_anchor": patch.from,
            "shape": patch.size,
            "out_anchor": patch.to,
            "kept": patch.kept,
            "seen": view.seen[paste],
            "reason": view.fate(paste).reason(),
        })
    });
    let annotations = || view.annotations.iter();
    let instances =
        annotations().flat_map(|annotations| &annotations.instances).map(|one| instance(view, one));
    let lost = annotations().flat_map(|annotations| &annotations.lost).map(|(one, loss)| {
        let mut facts = instance(view, one);
        facts["reason"] = loss.reason().into();
        facts
    });
    let classes = annotations().flat_map(|annotations| &annotations.classes).map(|&(class, fraction)| {
        json!({"class": class, "name": class_name(&view.vocabulary, class), "share": fraction})
    });
    json!({
        "epoch": epoch,
        "sample": view.sample,
        "source": view.name,
        "size": view.size,
        "unfilled": view.unfilled_fraction(),
        "sources": sources.collect::<Vec<_>>(),
        "pastes": pastes.collect::<Vec<_>>(),
        "cells": cells(view),
        "instances": instances.collect::<Vec<_>>(),
        "lost": lost.collect::<Vec<_>>(),
        "classes": classes.collect::<Vec<_>>(),
    })
}
