//! Debug mode: a batch, one operator at a time.

use super::action::Actions;
use super::app::Designer;
use super::command::Entry;
use eframe::egui::{Context, Ui};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugCommand {}

pub const ENTRIES: &[Entry] = &[];

/// What a node's card shows of debug mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    pub has_breakpoint: bool,
    /// The batch is paused before this node.
    pub is_next: bool,
    /// The batch is paused, and this node has not run.
    pub is_waiting: bool,
    pub is_replaced: bool,
}

#[derive(Default)]
pub struct Debugger {
    breakpoints: BTreeSet<String>,
}

impl Debugger {
    /// While it is, its panel takes the viewer's place.
    pub fn is_open(&self) -> bool {
        false
    }

    /// Whether a dialog has the keyboard.
    pub fn is_asking(&self) -> bool {
        false
    }

    pub fn toggle_breakpoint(&mut self, node: &str) {
        if !self.breakpoints.remove(node) {
            self.breakpoints.insert(node.to_owned());
        }
    }

    /// A breakpoint follows its node to a new name.
    pub fn rename(&mut self, old: &str, new: &str) {
        if self.breakpoints.remove(old) {
            self.breakpoints.insert(new.to_owned());
        }
    }

    pub fn mark(&self, node: &str) -> Mark {
        Mark { has_breakpoint: self.breakpoints.contains(node), ..Mark::default() }
    }
}

impl Designer {
    /// Called in every frame, before the viewer and the canvas take their room.
    pub(super) fn show_debugger(&mut self, _ui: &mut Ui, _actions: &mut Actions) {}

    pub(super) fn can_debug(&self, command: DebugCommand) -> bool {
        match command {}
    }

    pub(super) fn run_debug(&mut self, _ctx: &Context, command: DebugCommand) {
        match command {}
    }
}
