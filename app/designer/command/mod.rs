//! The one list behind menus, buttons and shortcuts.

mod debug;
mod edit;
mod view;

pub use debug::DebugCommand;
pub use edit::EditCommand;
pub use view::{View, ViewCommand};

use crate::desktop_or_browser as either;
use eframe::egui::{Context, Key, KeyboardShortcut, Modifiers, ThemePreference};
use lucide_icons::Icon;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    New,
    Open,
    /// Holds an index into the recent graphs.
    OpenRecent(usize),
    OpenExample(&'static str),
    OpenData,
    OpenLabels,
    /// Opens the start panel, or closes it.
    Start,
    Save,
    SaveAs,
    CopyLink,
    Export,
    Quit,
    Run,
    Palette,
    Help,
    Theme(ThemePreference),
    Edit(EditCommand),
    View(ViewCommand),
    Debug(DebugCommand),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Menu {
    File,
    Edit,
    View,
    Run,
    Help,
}

impl Menu {
    pub const ALL: [Self; 5] = [Self::File, Self::Edit, Self::View, Self::Run, Self::Help];

    pub fn title(self) -> &'static str {
        match self {
            Self::File => "File",
            Self::Edit => "Edit",
            Self::View => "View",
            Self::Run => "Run",
            Self::Help => "Help",
        }
    }
}

/// A command's shortcuts. Menus show the first.
pub type Shortcuts = &'static [(Modifiers, Key)];

pub struct Entry {
    pub command: Command,
    pub label: &'static str,
    pub icon: Icon,
    /// The menu, and the group in it. Separators divide the groups.
    pub menu: (Menu, u8),
    pub shortcuts: Shortcuts,
}

pub const fn entry(
    command: Command,
    label: &'static str,
    icon: Icon,
    menu: (Menu, u8),
    shortcuts: Shortcuts,
) -> Entry {
    Entry { command, label, icon, menu, shortcuts }
}

pub const PLAIN: Modifiers = Modifiers::NONE;
pub const CTRL: Modifiers = Modifiers::COMMAND;
pub const CTRL_SHIFT: Modifiers = Modifiers::COMMAND.plus(Modifiers::SHIFT);

/// Shortcuts that only the desktop has, as a browser reserves their keys.
const fn on_desktop(shortcuts: Shortcuts) -> Shortcuts {
    either(shortcuts, &[])
}

#[rustfmt::skip]
const ENTRIES: &[Entry] = &[
    entry(Command::New, "New", Icon::File, (Menu::File, 0), on_desktop(&[(CTRL, Key::N)])),
    entry(Command::Open, "Open…", Icon::FolderOpen, (Menu::File, 0), &[(CTRL, Key::O)]),
    entry(Command::Start, "Start panel", Icon::House, (Menu::File, 0), on_desktop(&[(CTRL_SHIFT, Key::N)])),
    entry(Command::OpenData, either("Open data…", "Open a folder…"), Icon::Images, (Menu::File, 1), &[(CTRL_SHIFT, Key::O)]),
    entry(Command::OpenLabels, either("Open a COCO or YOLO file…", "Open files…"), either(Icon::Tag, Icon::Files), (Menu::File, 1), &[]),
    entry(Command::Save, either("Save", "Download the graph"), either(Icon::Save, Icon::Download), (Menu::File, 2), &[(CTRL, Key::S)]),
    entry(Command::SaveAs, "Save as…", Icon::SaveAll, (Menu::File, 2), &[(CTRL_SHIFT, Key::S)]),
    entry(Command::CopyLink, "Copy link", Icon::Link, (Menu::File, 2), &[]),
    entry(Command::Export, "Export…", Icon::Share, (Menu::File, 2), &[(CTRL, Key::E)]),
    entry(Command::Quit, "Quit", Icon::LogOut, (Menu::File, 9), &[(CTRL, Key::Q)]),
    entry(Command::Theme(ThemePreference::Light), "Light theme", Icon::Sun, (Menu::View, 9), &[]),
    entry(Command::Theme(ThemePreference::Dark), "Dark theme", Icon::Moon, (Menu::View, 9), &[]),
    entry(Command::Theme(ThemePreference::System), "System's theme", Icon::SunMoon, (Menu::View, 9), &[]),
    entry(Command::Run, "Run…", Icon::Play, (Menu::Run, 0), on_desktop(&[(CTRL, Key::R)])),
    entry(Command::Palette, "Find a command…", Icon::Search, (Menu::Help, 0), &[(CTRL, Key::K), (CTRL, Key::P), (CTRL_SHIFT, Key::P)]),
    entry(Command::Help, "Gestures and shortcuts", Icon::Keyboard, (Menu::Help, 0), &[(PLAIN, Key::F1)]),
];

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    let lacking: &[Command] = either(&[Command::CopyLink], &[Command::SaveAs, Command::Quit]);
    let all = [ENTRIES, edit::ENTRIES, view::ENTRIES, debug::ENTRIES].into_iter().flatten();
    all.filter(|entry| !lacking.contains(&entry.command))
}

impl Command {
    fn entry(self) -> Option<&'static Entry> {
        entries().find(|entry| entry.command == self)
    }

    pub fn label(self) -> &'static str {
        self.entry().map_or("", |entry| entry.label)
    }

    pub fn icon(self) -> Icon {
        self.entry().map_or(Icon::Workflow, |entry| entry.icon)
    }

    /// The shortcut as this platform spells it; empty if there is none.
    pub fn shortcut_text(self, ctx: &Context) -> String {
        let first = self.entry().and_then(|entry| entry.shortcuts.first());
        first.map_or_else(String::new, |&(modifiers, key)| {
            ctx.format_shortcut(&KeyboardShortcut::new(modifiers, key))
        })
    }

    /// The command whose shortcut was pressed. A focused widget keeps the keys that it may need.
    pub fn pressed(ctx: &Context) -> Option<Self> {
        let typing = ctx.text_edit_focused();
        let focused = ctx.memory(|memory| memory.focused().is_some());
        let mut shortcuts: Vec<_> = entries()
            .flat_map(|entry| entry.shortcuts.iter().map(|&shortcut| (entry.command, shortcut)))
            .collect();
        // egui ignores an extra Shift or Alt, so the shortcuts with those are tried first.
        shortcuts.sort_by_key(|(_, (modifiers, _))| (!modifiers.alt, !modifiers.shift));
        let found = shortcuts.into_iter().find(|&(command, (modifiers, key))| {
            let is_global = ENTRIES.iter().any(|entry| entry.command == command);
            let always = is_global || (Key::F3..=Key::F12).contains(&key);
            let taken = typing || (focused && key == Key::Space);
            (always || !taken) && ctx.input_mut(|input| input.consume_key(modifiers, key))
        });
        found.map(|(command, _)| command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    #[test]
    fn no_two_commands_share_a_shortcut_or_a_label() {
        let (mut shortcuts, mut labels) = (HashMap::new(), HashMap::new());
        for entry in entries() {
            assert_eq!(labels.insert(entry.label, entry.command), None, "{}", entry.label);
            for (modifiers, key) in entry.shortcuts {
                // Ctrl is the command key, except on macOS.
                let keys =
                    (modifiers.command || modifiers.ctrl, modifiers.shift, modifiers.alt, key);
                assert_eq!(shortcuts.insert(keys, entry.label), None, "{}", entry.label);
            }
        }
    }
}
