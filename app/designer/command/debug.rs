//! The commands of debug mode and the profile.

use super::{CTRL_SHIFT, Command, Entry, Menu, PLAIN, entry};
use eframe::egui::{Key, Modifiers};
use lucide_icons::Icon;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugCommand {
    /// Runs to the next breakpoint, after starting if need be.
    Continue,
    Step,
    Restart,
    Stop,
    /// Toggles the breakpoints of the selected nodes.
    ToggleBreakpoint,
    ClearBreakpoints,
    Profile,
    CloseProfile,
}

/// The key that continues. F5 would reload a page, so a browser takes F8, as its own debugger does.
const GO: Key = crate::desktop_or_browser(Key::F5, Key::F8);

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    entry(Command::Debug(DebugCommand::Continue), "Debug or continue", Icon::BugPlay, (Menu::Run, 1), &[(PLAIN, GO)]),
    entry(Command::Debug(DebugCommand::Step), "Step one node", Icon::StepForward, (Menu::Run, 1), &[(PLAIN, Key::F10)]),
    entry(Command::Debug(DebugCommand::Restart), "Restart the batch", Icon::RotateCcw, (Menu::Run, 1), &[(CTRL_SHIFT, GO)]),
    entry(Command::Debug(DebugCommand::Stop), "Stop debugging", Icon::Square, (Menu::Run, 1), &[(Modifiers::SHIFT, GO)]),
    entry(Command::Debug(DebugCommand::ToggleBreakpoint), "Toggle breakpoint", Icon::CircleDot, (Menu::Run, 2), &[(PLAIN, Key::F9)]),
    entry(Command::Debug(DebugCommand::ClearBreakpoints), "Remove all breakpoints", Icon::CircleOff, (Menu::Run, 2), &[]),
    entry(Command::Debug(DebugCommand::Profile), "Profile", Icon::Gauge, (Menu::Run, 3), &[(PLAIN, Key::F6)]),
    entry(Command::Debug(DebugCommand::CloseProfile), "Close the profile", Icon::X, (Menu::Run, 3), &[(Modifiers::SHIFT, Key::F6)]),
];
