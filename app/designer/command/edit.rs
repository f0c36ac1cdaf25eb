//! The commands that edit the graph and move the canvas.

use crate::command::{CTRL, CTRL_SHIFT, Command, Entry, Menu, PLAIN, Shortcuts, entry};
use eframe::egui::Key;
use lucide_icons::Icon;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditCommand {
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    Duplicate,
    AddNode,
    AddFrame,
    AddNote,
    Rename,
    Bypass,
    Delete,
    DeleteWithWires,
    SelectAll,
    Arrange,
    ZoomIn,
    ZoomOut,
    ZoomToFit,
    ZoomToSelection,
    ToggleThumbnails,
    ToggleMinimap,
    /// Opens the list of problems, and goes to the next.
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
    edit(EditCommand::Cut, "Cut", Icon::Scissors, (Menu::Edit, 1), &[(CTRL, Key::X)]),
    edit(EditCommand::Copy, "Copy", Icon::Copy, (Menu::Edit, 1), &[(CTRL, Key::C)]),
    edit(EditCommand::Paste, "Paste", Icon::ClipboardPaste, (Menu::Edit, 1), &[(CTRL, Key::V)]),
    edit(EditCommand::Duplicate, "Duplicate", Icon::CopyPlus, (Menu::Edit, 1), &[(CTRL, Key::D)]),
    edit(EditCommand::AddNode, "Add node", Icon::Plus, (Menu::Edit, 2), &[(PLAIN, Key::A), (PLAIN, Key::Space)]),
    edit(EditCommand::AddFrame, "Add frame", Icon::Frame, (Menu::Edit, 2), &[(CTRL, Key::G)]),
    edit(EditCommand::AddNote, "Add note", Icon::StickyNote, (Menu::Edit, 2), &[(PLAIN, Key::N)]),
    edit(EditCommand::Rename, "Rename", Icon::Pencil, (Menu::Edit, 3), &[(PLAIN, Key::F2)]),
    edit(EditCommand::Bypass, "Bypass", Icon::RedoDot, (Menu::Edit, 3), &[(PLAIN, Key::M)]),
    edit(EditCommand::Delete, "Delete", Icon::Trash, (Menu::Edit, 3), &[(PLAIN, Key::Delete), (PLAIN, Key::Backspace)]),
    edit(EditCommand::DeleteWithWires, "Delete, leaving a gap", Icon::Unlink, (Menu::Edit, 3), &[(CTRL, Key::Delete), (CTRL, Key::Backspace)]),
    edit(EditCommand::SelectAll, "Select all", Icon::SquareDashed, (Menu::Edit, 4), &[(CTRL, Key::A)]),
    edit(EditCommand::Arrange, "Arrange nodes", Icon::Network, (Menu::Edit, 4), &[(PLAIN, Key::L)]),
    edit(EditCommand::ZoomIn, "Zoom in", Icon::ZoomIn, (Menu::View, 0), &[(PLAIN, Key::Plus), (PLAIN, Key::Equals)]),
    edit(EditCommand::ZoomOut, "Zoom out", Icon::ZoomOut, (Menu::View, 0), &[(PLAIN, Key::Minus)]),
    edit(EditCommand::ZoomToFit, "Zoom to fit", Icon::Scan, (Menu::View, 0), &[(PLAIN, Key::F)]),
    edit(EditCommand::ZoomToSelection, "Zoom to selection", Icon::Focus, (Menu::View, 0), &[(PLAIN, Key::Period)]),
    edit(EditCommand::ToggleThumbnails, "Show or hide thumbnails", Icon::Image, (Menu::View, 1), &[(PLAIN, Key::T)]),
    edit(EditCommand::ToggleMinimap, "Show or hide the minimap", Icon::Map, (Menu::View, 1), &[]),
    edit(EditCommand::ShowProblems, "Go to next problem", Icon::CircleAlert, (Menu::View, 1), &[(CTRL_SHIFT, Key::M)]),
];
