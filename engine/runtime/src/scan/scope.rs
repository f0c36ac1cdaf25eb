//! The parts of a graph that a scan's findings depend on, so that other edits don't outdate them.

use super::compile_all_outputs;
use super::sample::Contents;
use pasteup_compiler::check::Listing;
use pasteup_compiler::check::{Checked, CheckedNode};
use pasteup_compiler::ops::Role;

#[derive(PartialEq)]
pub struct Scope {
    readers: Vec<(Listing, Contents)>,
    /// The nodes that pair one reader's files with another's.
    attachers: Vec<String>,
}

impl Scope {
    pub fn of(checked: &Checked) -> Self {
        let compiled = compile_all_outputs(checked.clone());
        let readers = compiled.running().filter(|node| is_reader(node));
        let attachers =
            compiled.running().filter(|node| node.operator.is(&pasteup_compiler::ops::ATTACH));
        Self {
            readers: readers
                .map(|node| (node.listing(), Contents::of(&compiled, &node.id)))
                .collect(),
            attachers: attachers.map(|node| node.id.clone()).collect(),
        }
    }

    /// Whether a scan of this graph would find the same. An error after the readers changes nothing.
    pub fn holds_for(&self, checked: &Checked) -> bool {
        if !checked.has_errors() {
            return *self == Self::of(checked);
        }
        let readers = checked.nodes.iter().filter(|node| is_reader(node));
        let listings: Vec<_> = readers.map(CheckedNode::listing).collect();
        self.readers.iter().all(|(listing, _)| listings.contains(listing))
    }
}

fn is_reader(node: &CheckedNode) -> bool {
    matches!(node.operator.role, Role::Reader(_))
}
