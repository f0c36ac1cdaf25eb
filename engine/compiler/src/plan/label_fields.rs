//! Which fields of a reader's labels a compiled graph uses, so that a mistake in another doesn't stop it.

use crate::check::CheckedNode;
use crate::ops::{COPY_PASTE, RANDOM_BBOX_CROP, TARGETS};
use crate::plan::CompiledGraph;
use pasteup_data::Dataset;
use pasteup_data::labels::Field;

/// The ports of Targets that have a row for each object.
const ROW_PORTS: &[&str] = &[
    "boxes",
    "classes",
    "category_ids",
    "is_crowd",
    "keypoints",
    "masks",
    "oriented_boxes",
    "polygons",
    "instance_map",
];
/// The ports of Targets that are computed from outlines.
const OUTLINE_PORTS: &[&str] = &["masks", "oriented_boxes", "polygons", "instance_map"];

impl CompiledGraph {
    /// The label fields that have errors in a reader's data set and that the graph uses. A run that
    /// `exports` labels uses all the fields that it writes.
    pub fn fields_used(&self, reader: &str, dataset: &Dataset, exports: bool) -> Vec<Field> {
        let is_used = |&field: &Field| {
            let users = self.running().filter(|node| self.uses(node, field));
            let mut ports = Vec::from_iter(users.map(|node| node.first_port));
            if exports && !field.is_only_for_targets() {
                ports.extend(self.outputs());
            }
            let mut nodes = self.checked.nodes.iter().zip(self.checked.upstream_of(&ports));
            nodes.any(|(node, is_upstream)| is_upstream && node.id == reader)
        };
        let has_errors =
            |field: &Field| dataset.field_errors.iter().any(|own| own.is_in(&[*field]));
        Field::ALL.into_iter().filter(has_errors).filter(is_used).collect()
    }

    fn uses(&self, node: &CheckedNode, field: Field) -> bool {
        let gives = |names: &[&str]| {
            let mut ports = node.ports.iter().zip(node.first_port..);
            ports.any(|(name, port)| self.is_wanted(port) && names.contains(&name.as_str()))
        };
        let targets_give = |names: &[&str]| node.operator.is(&TARGETS) && gives(names);
        let pastes_objects = node.operator.is(&COPY_PASTE);
        match field {
            Field::Class => gives(&["label", "class_weights"]),
            Field::ClassCount => targets_give(&["class_weights"]),
            Field::Objects => {
                targets_give(ROW_PORTS) || pastes_objects || node.operator.is(&RANDOM_BBOX_CROP)
            }
            Field::Outlines => targets_give(OUTLINE_PORTS) || pastes_objects,
            Field::Keypoints | Field::KeypointsFile => targets_give(&["keypoints"]),
            Field::CrowdFlags => targets_give(ROW_PORTS) && !node.args.given("keep_crowds"),
        }
    }
}
