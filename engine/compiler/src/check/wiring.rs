//! Warnings about wires that are valid, but most likely not what was meant.

use super::{Checked, CheckedNode};
use crate::argument::PortId;
use crate::ops::Role;
use crate::schema::{Carries, Category};
use pasteup_ir::error::Place;
use std::collections::HashSet;

type Warning = (Place, String);

pub fn warnings(checked: &Checked) -> Vec<Warning> {
    let runs = checked.running();
    let mut warnings = labels_beside_mixed_images(checked, &runs);
    warnings.extend(targets_before_a_change(checked));
    warnings.extend(readers_out_of_step(checked, &runs));
    warnings
}

fn mixes_images(node: &CheckedNode) -> bool {
    // Pad only measures the other samples.
    matches!(node.operator.role, Role::Mixer) && node.operator.schema.category != Category::Geometry
}

/// Whether the node may move the image's content to other pixel positions.
fn moves_pixels(node: &CheckedNode) -> bool {
    let (schema, args) = (&node.operator.schema, &node.args);
    match schema.category {
        // Pad only adds rows and columns at the end.
        Category::Geometry => !matches!(node.operator.role, Role::Mixer),
        Category::Paste | Category::Control => true,
        Category::Labels => mixes_images(node) || node.operator.is(&crate::ops::RANDOM_BBOX_CROP),
        Category::Convert => {
            ["crop", "crop_h", "crop_w"].into_iter().any(|name| args.given(name))
                || args.given("mirror") && args.constant("mirror") != Some(&[0.0])
        }
        Category::Read
        | Category::Color
        | Category::Filter
        | Category::Erase
        | Category::Numbers
        | Category::Code => false,
    }
}

/// Whether the node changes normalised coordinates, which a plain resize doesn't.
fn moves_fractions(node: &CheckedNode) -> bool {
    let only_stretches = node.operator.is(&crate::ops::RESIZE)
        && !["roi_start", "roi_end"].into_iter().any(|name| node.args.given(name))
        && ["size", "resize_y", "resize_x"].into_iter().filter(|name| node.args.given(name)).all(
            // A negative size mirrors.
            |name| {
                node.args.constant(name).is_some_and(|sides| sides.iter().all(|&side| side >= 0.0))
            },
        );
    moves_pixels(node) && !only_stretches
}

impl Checked {
    /// The last node that `changes` the image on some branch from the `fitting` ports to `photo`.
    fn last_change(
        &self,
        photo: PortId,
        fitting: &HashSet<PortId>,
        changes: fn(&CheckedNode) -> bool,
    ) -> Option<&CheckedNode> {
        let (mut branches, mut seen) = (vec![photo], HashSet::new());
        while let Some(branch) = branches.pop() {
            let chain = self.main_chain(branch);
            for (_, node) in
                chain.take_while(|&(port, _)| !fitting.contains(&port) && seen.insert(port))
            {
                if matches!(node.operator.role, Role::Chooser) {
                    branches.extend(node.args.all_inputs());
                } else if changes(node) {
                    return Some(node);
                }
            }
        }
        None
    }

    /// The port, then the main input of its node, and so on, each with its node.
    fn main_chain(&self, port: PortId) -> impl Iterator<Item = (PortId, &CheckedNode)> {
        let with_node = |port| (port, &self.nodes[self.owner(port)]);
        std::iter::successors(Some(with_node(port)), move |(_, node)| {
            node.args.main_input().or_else(|| node.args.all_inputs().next()).map(with_node)
        })
    }

    pub(crate) fn port_name(&self, port: PortId) -> &str {
        let node = &self.nodes[self.owner(port)];
        &node.ports[port - node.first_port]
    }
}

/// Warns of a reader's `label` output beside mixed images, as it names only one of their classes.
fn labels_beside_mixed_images(checked: &Checked, runs: &[bool]) -> Vec<Warning> {
    // By node, the first running mixer that depends on it.
    let mut mixers = vec![usize::MAX; checked.nodes.len()];
    for (index, node) in checked.nodes.iter().enumerate().rev().filter(|&(index, _)| runs[index]) {
        let mixer = if mixes_images(node) { index } else { mixers[index] };
        for source in node.upstream.iter().map(|&port| checked.owner(port)) {
            mixers[source] = mixers[source].min(mixer);
        }
    }
    let warning = |(name, port): &(String, PortId)| {
        let (port, _) =
            checked.main_chain(*port).find(|(_, node)| !node.operator.is(&crate::ops::CAST))?;
        let mixer = checked.nodes.get(mixers[checked.owner(port)])?;
        (checked.port_name(port) == "label").then(|| {
            let message = format!(
                "it is one class a sample, but node {:?} mixes samples; use `class_weights` of a Targets node",
                mixer.id
            );
            (Place::Output(name.clone()), message)
        })
    };
    checked.outputs.iter().filter_map(warning).collect()
}

/// Warns of labels that are taken before a flip, crop or mix, and so don't fit the output images.
fn targets_before_a_change(checked: &Checked) -> Vec<Warning> {
    let is_targets = |node: &CheckedNode| node.operator.is(&crate::ops::TARGETS);
    let is_photo = |&port: &PortId| {
        checked.types[port].carries() == Carries::Image
            && !checked.main_chain(port).any(|(_, node)| is_targets(node))
    };
    let photos: Vec<PortId> =
        checked.outputs.iter().map(|&(_, port)| port).filter(is_photo).collect();
    let warning = |(name, output): &(String, PortId)| {
        // No warning if the graph moves a mask itself after Targets, as that is deliberate.
        let (port, targets) = checked
            .main_chain(*output)
            .find(|(_, node)| is_targets(node) || moves_pixels(node))
            .filter(|(_, node)| is_targets(node))?;
        let changes: fn(&CheckedNode) -> bool = match checked.port_name(port) {
            "image_id" | "source_size" => return None,
            "classes" | "category_ids" | "is_crowd" | "class_weights" => mixes_images,
            "boxes" | "keypoints" | "polygons" if targets.args.is_true("normalize") => {
                moves_fractions
            }
            _ => moves_pixels,
        };
        // The ports whose images these labels fit.
        let mut fitting = HashSet::new();
        for (port, node) in checked.main_chain(targets.args.main_input()?) {
            fitting.insert(port);
            if changes(node) || checked.types[port].is_file {
                break;
            }
        }
        // For each output image derived from those ports, the last node that has changed it since.
        let mut culprits = photos
            .iter()
            .filter(|&&photo| checked.main_chain(photo).any(|(port, _)| fitting.contains(&port)))
            .map(|&photo| checked.last_change(photo, &fitting, changes));
        let culprit = culprits.next()??;
        culprits.all(|culprit| culprit.is_some()).then(|| {
            let message = format!(
                "node {:?} takes it before node {:?} changes the image, so it doesn't fit the image that comes out; wire {0:?} after {1:?}",
                targets.id, culprit.id
            );
            (Place::Output(name.clone()), message)
        })
    };
    checked.outputs.iter().filter_map(warning).collect()
}

/// Warns if one reader shuffles and another doesn't, as readers pair their files by position.
fn readers_out_of_step(checked: &Checked, runs: &[bool]) -> Option<Warning> {
    let running =
        || checked.nodes.iter().zip(runs).filter_map(|(node, &runs)| runs.then_some(node));
    // The reader of an attached image pairs its files by name, so it is exempt.
    let [images, attached] = ["input", "other"].map(|name| {
        let attaching = running().filter(|node| node.operator.is(&crate::ops::ATTACH));
        checked.upstream_of(&Vec::from_iter(
            attaching.flat_map(|node| node.args.inputs(name)).copied(),
        ))
    });
    let reader = |shuffles: bool| {
        running().find(|node| {
            let index = checked.owner(node.first_port);
            matches!(node.operator.role, Role::Reader(_))
                && (images[index] || !attached[index])
                && node.args.is_true("random_shuffle") == shuffles
        })
    };
    let (shuffled, ordered) = (reader(true)?, reader(false)?);
    let message = format!(
        "it keeps its order while node {:?} shuffles, so their files don't pair up; if they should, give both the same `random_shuffle`",
        shuffled.id
    );
    Some((Place::Node(ordered.id.clone()), message))
}
