//! Which outputs hold class numbers, for a framework that widens or pads them.

use super::CompiledGraph;
use crate::check::CheckedNode;
use crate::ops::Role;
use crate::ops::readers::masks;
use pasteup_ir::annotation::Layer;

/// What an output's class numbers label.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Classes {
    /// The whole sample, in the type that its reader gave.
    Label,
    /// Instances, with one row each.
    Instances,
    /// Pixels, with the reader's `ignore_index` for unlabelled ones.
    Pixels { ignore_index: f64 },
}

impl CompiledGraph {
    /// For each output, the kind of class numbers that it holds, if any.
    pub fn class_outputs(&self) -> Vec<Option<Classes>> {
        let mut by_port = vec![None; self.checked.types.len()];
        for node in self.running() {
            for (name, port) in node.ports.iter().zip(node.first_port..) {
                by_port[port] =
                    self.made_by(node, name).or_else(|| inherited_classes(node, &by_port));
            }
        }
        self.outputs().iter().map(|&port| by_port[port]).collect()
    }

    fn made_by(&self, node: &CheckedNode, port: &str) -> Option<Classes> {
        match (node.operator.is(&crate::ops::TARGETS), port) {
            (_, "label") if matches!(node.operator.role, Role::Reader(_)) => Some(Classes::Label),
            (true, "classes" | "category_ids") => Some(Classes::Instances),
            (true, Layer::SEGMENTATION) => self.openers().find_map(|(_, _, args)| {
                let pixels = || Classes::Pixels { ignore_index: masks::ignore_index(args) };
                args.given("mask_root").then(pixels)
            }),
            _ => None,
        }
    }
}

/// A node whose inputs are all class numbers of one kind gives that kind too, as Cast or Select do.
fn inherited_classes(node: &CheckedNode, by_port: &[Option<Classes>]) -> Option<Classes> {
    let mut inputs = node.args.all_inputs().map(|port| by_port[port]);
    let first = inputs.next()??;
    let sets_type = first == Classes::Label && node.args.given("dtype");
    (!sets_type && inputs.all(|other| other == Some(first))).then_some(first)
}
