//! What every panel may read.

use crate::action::Selection;
use crate::command::Command;
use crate::preferences::Preferences;
use pasteup_compiler::graph::Graph;
use pasteup_document::Document;

/// A read-only view of the window's state. To change any of it, a panel pushes an action.
pub struct PanelContext<'a> {
    pub document: &'a Document,
    pub selection: &'a Selection,
    pub preferences: &'a Preferences,
    /// The commands that could not run when the frame began.
    pub disabled: Vec<Command>,
}

impl PanelContext<'_> {
    pub fn graph(&self) -> &Graph {
        self.document.graph()
    }

    pub fn is_enabled(&self, command: Command) -> bool {
        !self.disabled.contains(&command)
    }
}
