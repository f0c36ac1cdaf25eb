//! What the panels ask for during a frame.

use super::add_node::Placement;
use super::command::Command;
use super::files::PathTarget;
use super::paste_inspector::Opening;
use pasteup_document::{Edit, is_node_key};
use pasteup_ir::primitive::kernel::Language;

/// The keys of the selected cards, frames and notes. The inspector and the preview follow the last.
pub type Selection = Vec<String>;

pub fn selected_node(selection: &Selection) -> Option<&String> {
    selection.last().filter(|key| is_node_key(key))
}

pub enum Action {
    Edit(Edit),
    Command(Command),
    Select(Selection),
    /// Selects a card and brings it into view.
    Reveal(String),
    OfferNodes(Placement),
    InspectLayout(Opening),
    Browse(PathTarget),
    /// Shows the selected kernel's source.
    EditCode(Language),
    /// Says what an edit has done besides the obvious.
    Tell(String),
    /// Says why something that the user tried was not done.
    Refuse(String),
}

#[derive(Default)]
pub struct Actions(Vec<Action>);

impl Actions {
    pub fn push(&mut self, action: Action) {
        self.0.push(action);
    }

    pub fn edit(&mut self, edit: Edit) {
        self.push(Action::Edit(edit));
    }

    pub fn command(&mut self, command: Command) {
        self.push(Action::Command(command));
    }

    pub fn into_vec(self) -> Vec<Action> {
        self.0
    }
}
