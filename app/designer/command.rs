//! The one list behind menus, buttons and shortcuts.

use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers};
use lucide_icons::Icon;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    New,
    Open,
    OpenExample(&'static str),
    Save,
    SaveAs,
    Quit,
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
    /// Opens the layout inspector, or closes it.
    InspectLayout,
}

const COMMAND_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Menus show a command's first entry. egui ignores an extra Shift, so those with it come first.
const SHORTCUTS: &[(Command, Modifiers, Key)] = &[
    (Command::SaveAs, COMMAND_SHIFT, Key::S),
    (Command::Redo, COMMAND_SHIFT, Key::Z),
    (Command::Redo, Modifiers::COMMAND, Key::Y),
    (Command::New, Modifiers::COMMAND, Key::N),
    (Command::Open, Modifiers::COMMAND, Key::O),
    (Command::Save, Modifiers::COMMAND, Key::S),
    (Command::Quit, Modifiers::COMMAND, Key::Q),
    (Command::Undo, Modifiers::COMMAND, Key::Z),
    (Command::SelectAll, Modifiers::COMMAND, Key::A),
    (Command::AddNode, Modifiers::NONE, Key::A),
    (Command::AddNode, Modifiers::NONE, Key::Space),
    (Command::Rename, Modifiers::NONE, Key::F2),
    (Command::Delete, Modifiers::NONE, Key::Delete),
    (Command::Delete, Modifiers::NONE, Key::Backspace),
    (Command::Arrange, Modifiers::NONE, Key::L),
    (Command::ZoomIn, Modifiers::NONE, Key::Plus),
    (Command::ZoomIn, Modifiers::NONE, Key::Equals),
    (Command::ZoomOut, Modifiers::NONE, Key::Minus),
    (Command::ZoomToFit, Modifiers::NONE, Key::F),
    (Command::InspectLayout, Modifiers::NONE, Key::I),
];

impl Command {
    pub fn label(self) -> &'static str {
        self.appearance().0
    }

    pub fn icon(self) -> Icon {
        self.appearance().1
    }

    fn appearance(self) -> (&'static str, Icon) {
        match self {
            Self::New => ("New", Icon::File),
            Self::Open => ("Open…", Icon::FolderOpen),
            Self::OpenExample(name) => (name, Icon::Workflow),
            Self::Save => ("Save", Icon::Save),
            Self::SaveAs => ("Save as…", Icon::SaveAll),
            Self::Quit => ("Quit", Icon::LogOut),
            Self::Undo => ("Undo", Icon::Undo2),
            Self::Redo => ("Redo", Icon::Redo2),
            Self::AddNode => ("Add node", Icon::Plus),
            Self::Rename => ("Rename", Icon::Pencil),
            Self::Delete => ("Delete", Icon::Trash),
            Self::SelectAll => ("Select all", Icon::SquareDashed),
            Self::Arrange => ("Arrange nodes", Icon::Network),
            Self::ZoomIn => ("Zoom in", Icon::ZoomIn),
            Self::ZoomOut => ("Zoom out", Icon::ZoomOut),
            Self::ZoomToFit => ("Zoom to fit", Icon::Scan),
            Self::InspectLayout => ("Inspect layout", Icon::LayoutDashboard),
        }
    }

    /// The shortcut as this platform spells it; empty if there is none.
    pub fn shortcut_text(self, ctx: &Context) -> String {
        let entry = SHORTCUTS.iter().find(|(command, ..)| *command == self);
        entry.map_or_else(String::new, |&(_, modifiers, key)| {
            ctx.format_shortcut(&KeyboardShortcut::new(modifiers, key))
        })
    }

    /// Whether the command puts the open graph away.
    pub fn closes_document(self) -> bool {
        matches!(self, Self::New | Self::Open | Self::OpenExample(_) | Self::Quit)
    }

    /// The command whose shortcut was pressed. A focused widget keeps the keys that it may need.
    pub fn pressed(ctx: &Context) -> Option<Self> {
        let typing = ctx.text_edit_focused();
        let focused = ctx.memory(|memory| memory.focused().is_some());
        let found = SHORTCUTS.iter().find(|&&(command, modifiers, key)| {
            let always = command.closes_document() || matches!(command, Self::Save | Self::SaveAs);
            let taken = typing || (focused && key == Key::Space);
            (always || !taken) && ctx.input_mut(|input| input.consume_key(modifiers, key))
        });
        found.map(|&(command, ..)| command)
    }
}
