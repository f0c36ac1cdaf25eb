//! Applies edits and runs the Edit commands.

use super::Designer;
use crate::action::{Actions, Placement, selected_node};
use crate::add_node::AddNodePopup;
use crate::canvas::{self, Canvas, placing};
use crate::command::EditCommand;
use crate::inspector::Inspector;
use eframe::egui::Context;
use pasteup_compiler::graph::PortRef;
use pasteup_document::{Edit, GestureId, OUTPUTS, is_node_key, remark};

const ZOOM_STEP: f32 = 1.25;

/// The panels in which the graph is edited.
#[derive(Default)]
pub struct Editor {
    pub canvas: Canvas,
    pub inspector: Inspector,
    pub add_node: Option<AddNodePopup>,
}

impl Editor {
    /// Whether a popup has the keyboard.
    pub fn has_modal(&self) -> bool {
        self.add_node.is_some()
    }
}

impl Designer {
    pub(super) fn show_editor_popups(&mut self, ctx: &Context, actions: &mut Actions) {
        let Some(mut popup) = self.editor.add_node.take() else {
            return self.take_clipboard_events(ctx, actions);
        };
        let (choice, stays_open) = popup.show(ctx, &self.document, self.editor.canvas.view());
        match choice {
            Some(found) => self.add_node(&found, &popup.placement, actions),
            None => self.editor.add_node = stays_open.then_some(popup),
        }
    }

    pub(super) fn reveal(&mut self, key: String) {
        self.select_and_reveal(vec![key]);
    }

    pub(super) fn select_and_reveal(&mut self, keys: Vec<String>) {
        self.editor.canvas.reveal(&self.document, &keys);
        self.selection = keys;
    }

    pub(super) fn edit(&mut self, ctx: &Context, edit: Edit) {
        let renamed = match &edit {
            Edit::RenameNode { from, to } => Some((from.clone(), to.clone())),
            _ => None,
        };
        let drag = ctx.dragged_id().or(ctx.drag_stopped_id()).map(|id| GestureId(id.value()));
        self.refusal = self.document.apply(edit, drag).err();
        if let (Some((from, to)), None) = (renamed, &self.refusal) {
            self.debugger.rename(&from, &to);
            self.selection = vec![to];
        }
    }

    /// Deselects the items that are no longer in the graph.
    pub(super) fn prune_selection(&mut self) {
        let graph = self.document.graph();
        self.selection.retain(|key| {
            key == OUTPUTS || graph.nodes.contains_key(key) || remark(graph, key).is_some()
        });
    }

    /// Opens the add-node popup. Unless `placement` names a wire or a socket, the selected node
    /// feeds the new one, if it fits.
    pub(super) fn offer_nodes(&mut self, mut placement: Placement) {
        let must_fit = placement.wire.is_some() || placement.socket.is_some();
        if !must_fit {
            placement.wire = selected_node(&self.selection).map(|id| PortRef::first(id));
        }
        self.editor.add_node = Some(AddNodePopup::new(placement, must_fit));
    }

    pub(super) fn can_edit(&self, command: EditCommand) -> bool {
        use EditCommand::*;
        let has_things = || self.selection.iter().any(|key| key != OUTPUTS);
        let has_nodes = || self.selection.iter().any(|key| is_node_key(key));
        match command {
            Undo => self.document.can_undo(),
            Redo => self.document.can_redo(),
            ShowProblems => true,
            Rename => self.selection.last().is_some_and(|key| key != OUTPUTS),
            Delete | Copy => has_things(),
            DeleteWithWires | Bypass => has_nodes(),
            _ if self.viewer.covers_canvas() => false,
            Cut | Duplicate => has_things(),
            ZoomToSelection => !self.selection.is_empty(),
            _ => true,
        }
    }

    pub(super) fn run_edit(&mut self, ctx: &Context, command: EditCommand) {
        use EditCommand::*;
        let (canvas, document) = (&mut self.editor.canvas, &self.document);
        match command {
            Undo => self.document.undo(),
            Redo => self.document.redo(),
            Cut | Copy => self.copy(ctx, command == Cut),
            Paste => super::clipboard::ask_for_text(ctx),
            Duplicate => self.duplicate(ctx),
            AddNode => self.offer_nodes(Placement::default()),
            AddFrame => self.add_frame(ctx),
            AddNote => self.add_note(ctx),
            Rename => self.editor.inspector.begin_rename(),
            Bypass => match document.bypass_switch(&self.selection) {
                Ok(edit) => self.edit(ctx, edit),
                Err(reason) => self.refusal = Some(reason),
            },
            Delete | DeleteWithWires => {
                self.edit(ctx, self.document.removal(&self.selection, command == Delete));
            }
            SelectAll => {
                self.selection =
                    canvas.scene(document).items().map(|(key, _)| key.clone()).collect();
                // Nodes go last, as the inspector shows the last selected item.
                self.selection.sort_by_key(|key| is_node_key(key));
            }
            Arrange => {
                let scene = canvas.scene(document);
                let edit = placing::rearranged(scene, canvas::arranged(scene));
                self.edit(ctx, edit);
                self.editor.canvas.fit(&self.document);
            }
            ZoomIn => canvas.zoom_by(ZOOM_STEP),
            ZoomOut => canvas.zoom_by(1.0 / ZOOM_STEP),
            ZoomToFit => canvas.fit(document),
            ZoomToSelection => canvas.fit_to(document, &self.selection),
            ToggleThumbnails => canvas.toggle_thumbnails(document),
            ToggleMinimap => canvas.hides_minimap ^= true,
            ShowProblems => {
                if let Some(key) = self.editor.inspector.next_problem(document, &self.selection) {
                    self.reveal(key);
                }
            }
        }
    }
}
