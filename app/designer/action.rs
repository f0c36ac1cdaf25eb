//! What the panels ask for during a frame.

use crate::command::Command;
use eframe::egui::Pos2;
use pasteup_compiler::graph::PortRef;
use pasteup_document::wiring::{Link, Socket};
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
    /// Lets the graph's Python and CUDA code run.
    AllowCode,
    /// Shows a notice about a side effect of an edit.
    ShowNotice(String),
    /// Shows an error banner that says why the user's action was refused.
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

/// Where a new node goes. With both a wire and a socket, the node goes between them.
#[derive(Default)]
pub struct Placement {
    /// Where on the screen the node is wanted.
    pub pointer: Option<Pos2>,
    /// The wire to connect to the node's input, if it fits.
    pub wire: Option<PortRef>,
    /// The socket to connect the node's output to.
    pub socket: Option<Socket>,
}

impl Placement {
    pub fn on(link: &Link) -> Self {
        Self { pointer: None, wire: Some(link.wire.clone()), socket: Some(link.socket.clone()) }
    }
}

/// Where a picked path goes.
#[derive(Clone, Debug)]
pub enum PathTarget {
    Argument { node: String, name: String, is_file: bool },
    Variable { name: String, is_file: bool },
}

/// The sample that the paste inspector opens on.
pub struct Opening {
    pub node: String,
    pub epoch: u32,
    pub sample: usize,
}
