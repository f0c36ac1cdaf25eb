//! Editing the graph: the canvas, the inspector, and their commands.

use super::action::{Actions, selected_node};
use super::add_node::{AddNodePopup, Placement};
use super::app::{Designer, panel_frame};
use super::canvas::{self, Canvas};
use super::command::{CTRL, CTRL_SHIFT, Command, Entry, Menu, PLAIN, Shortcuts, entry};
use super::document::{Edit, OUTPUTS};
use super::inspector::Inspector;
use super::theme;
use super::viewer::ViewCommand;
use eframe::egui::{CentralPanel, Context, Frame, Key, Panel, Ui};
use lucide_icons::Icon;

const ZOOM_STEP: f32 = 1.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditCommand {
    Undo,
    Redo,
    AddNode,
    Rename,
    Delete,
    SelectAll,
    Arrange,
    ZoomIn,
    ZoomOut,
    ZoomToFit,
    ShowProblems,
}

const fn edit(
    command: EditCommand,
    label: &'static str,
    icon: Icon,
    menu: (Menu, u8),
    shortcuts: Shortcuts,
) -> Entry {
    entry(Command::Edit(command), label, icon, menu, shortcuts)
}

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    edit(EditCommand::Undo, "Undo", Icon::Undo2, (Menu::Edit, 0), &[(CTRL, Key::Z)]),
    edit(EditCommand::Redo, "Redo", Icon::Redo2, (Menu::Edit, 0), &[(CTRL_SHIFT, Key::Z), (CTRL, Key::Y)]),
    edit(EditCommand::AddNode, "Add node", Icon::Plus, (Menu::Edit, 2), &[(PLAIN, Key::A), (PLAIN, Key::Space)]),
    edit(EditCommand::Rename, "Rename", Icon::Pencil, (Menu::Edit, 2), &[(PLAIN, Key::F2)]),
    edit(EditCommand::Delete, "Delete", Icon::Trash, (Menu::Edit, 2), &[(PLAIN, Key::Delete), (PLAIN, Key::Backspace)]),
    edit(EditCommand::SelectAll, "Select all", Icon::SquareDashed, (Menu::Edit, 4), &[(CTRL, Key::A)]),
    edit(EditCommand::Arrange, "Arrange nodes", Icon::Network, (Menu::Edit, 4), &[(PLAIN, Key::L)]),
    edit(EditCommand::ZoomIn, "Zoom in", Icon::ZoomIn, (Menu::View, 0), &[(PLAIN, Key::Plus), (PLAIN, Key::Equals)]),
    edit(EditCommand::ZoomOut, "Zoom out", Icon::ZoomOut, (Menu::View, 0), &[(PLAIN, Key::Minus)]),
    edit(EditCommand::ZoomToFit, "Zoom to fit", Icon::Scan, (Menu::View, 0), &[(PLAIN, Key::F)]),
    edit(EditCommand::ShowProblems, "Go to next problem", Icon::CircleAlert, (Menu::View, 1), &[(CTRL_SHIFT, Key::M)]),
];

#[derive(Default)]
pub struct Editor {
    canvas: Canvas,
    inspector: Inspector,
    add_node: Option<AddNodePopup>,
}

impl Editor {
    /// Whether a popup has the keyboard.
    pub fn is_asking(&self) -> bool {
        self.add_node.is_some()
    }
}

impl Designer {
    pub(super) fn show_inspector(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let width = ui.available_width();
        Panel::right("inspector")
            .frame(panel_frame(0, 0))
            .resizable(true)
            .default_size(376.0)
            .size_range(350.0..=(width * 0.5).max(376.0))
            .show(ui, |ui| {
                self.editor.inspector.show(ui, &self.document, &self.selection, actions)
            });
    }

    pub(super) fn show_canvas(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let has_layout = self.is_enabled(Command::View(ViewCommand::InspectLayout));
        CentralPanel::no_frame().frame(Frame::new().fill(theme::colors().canvas)).show(ui, |ui| {
            self.editor.canvas.show(ui, &self.document, &self.selection, actions);
            canvas::tools::show(ui, &self.editor.canvas, has_layout, actions);
        });
    }

    pub(super) fn show_editor_popups(&mut self, ctx: &Context, actions: &mut Actions) {
        let Editor { canvas, add_node, .. } = &mut self.editor;
        add_node.take_if(|popup| !popup.show(ctx, &self.document, canvas, actions));
    }

    pub(super) fn reveal(&mut self, key: String) {
        self.editor.canvas.reveal(&self.document, &key);
        self.selection = vec![key];
    }

    pub(super) fn edit(&mut self, ctx: &Context, edit: Edit) {
        let renamed = match &edit {
            Edit::RenameNode { to, .. } => Some(to.clone()),
            _ => None,
        };
        self.refusal = self.document.apply(edit, ctx.dragged_id().or(ctx.drag_stopped_id())).err();
        if let (Some(id), None) = (renamed, &self.refusal) {
            self.selection = vec![id];
        }
    }

    /// Drops from the selection what is no longer there.
    pub(super) fn prune_selection(&mut self) {
        let nodes = &self.document.graph().nodes;
        self.selection.retain(|key| key == OUTPUTS || nodes.contains_key(key));
    }

    pub(super) fn offer_nodes(&mut self, mut placement: Placement) {
        let is_pulled = placement.wire.is_some();
        placement.wire = placement.wire.or_else(|| selected_node(&self.selection).cloned());
        self.editor.add_node = Some(AddNodePopup::new(placement, is_pulled));
    }

    pub(super) fn can_edit(&self, command: EditCommand) -> bool {
        match command {
            EditCommand::Undo => self.document.can_undo(),
            EditCommand::Redo => self.document.can_redo(),
            EditCommand::Rename => selected_node(&self.selection).is_some(),
            EditCommand::Delete => self.selection.iter().any(|key| key != OUTPUTS),
            _ => !self.viewer.covers_canvas(),
        }
    }

    pub(super) fn run_edit(&mut self, ctx: &Context, command: EditCommand) {
        match command {
            EditCommand::Undo => self.document.undo(),
            EditCommand::Redo => self.document.redo(),
            EditCommand::AddNode => self.offer_nodes(Placement { pointer: None, wire: None }),
            EditCommand::Rename => self.editor.inspector.begin_rename(),
            EditCommand::Delete => {
                let nodes = self.selection.iter().filter(|key| *key != OUTPUTS);
                self.edit(ctx, Edit::Several(nodes.cloned().map(Edit::RemoveNode).collect()));
            }
            EditCommand::SelectAll => {
                let nodes = self.graph().nodes.keys().cloned();
                self.selection = std::iter::once(OUTPUTS.to_owned()).chain(nodes).collect();
            }
            EditCommand::Arrange => {
                let places = canvas::arranged(&self.document).into_iter();
                let moves = places.map(|(card, position)| Edit::Move { card, position });
                self.edit(ctx, Edit::Several(moves.collect()));
                self.editor.canvas.fit(&self.document);
            }
            EditCommand::ShowProblems => {
                if let Some(problem) = self.document.problems().first() {
                    self.reveal(problem.place.node().unwrap_or(OUTPUTS).to_owned());
                }
            }
            EditCommand::ZoomIn => self.editor.canvas.zoom_by(ZOOM_STEP),
            EditCommand::ZoomOut => self.editor.canvas.zoom_by(1.0 / ZOOM_STEP),
            EditCommand::ZoomToFit => self.editor.canvas.fit(&self.document),
        }
    }
}
