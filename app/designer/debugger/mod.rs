//! Debug mode: a batch, one operator at a time, and the profile of a few.

mod draws;
mod messages;
mod panel;
mod profile;
mod questions;
mod saving;
mod session;
mod steps;
mod value;
mod worker;

#[cfg(target_arch = "wasm32")]
pub use {profile::Profiler, worker::Stepping};

use super::action::{Actions, selected_node};
use super::app::{Designer, panel_frame};
use super::background::Setup;
use super::command::{CTRL_SHIFT, Command, Entry, Menu, PLAIN, entry};
use eframe::egui::{Context, Key, Modifiers, Panel, Ui};
use lucide_icons::Icon;
use messages::Request;
use pasteup_document::OUTPUTS;
use profile::Profiling;
use session::{Focus, Session};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugCommand {
    /// Runs to the next breakpoint, after starting if need be.
    Continue,
    Step,
    Restart,
    Stop,
    /// For the selected nodes.
    ToggleBreakpoint,
    ClearBreakpoints,
    Profile,
    CloseProfile,
}

/// F5 reloads a page. F8 is what browsers' own debuggers take.
const GO: Key = super::desktop_or_browser(Key::F5, Key::F8);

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
    session: Option<Session>,
    /// It covers the session's panel.
    profiling: Option<Profiling>,
    /// The epoch and the batch that the next start goes to.
    place: (u32, u64),
    /// The node that was selected in the last frame.
    selected: Option<String>,
}

impl Debugger {
    /// While it is, its panel takes the viewer's place.
    pub fn is_open(&self) -> bool {
        self.session.is_some() || self.profiling.is_some()
    }

    /// What is on show, in a few words.
    #[cfg(target_arch = "wasm32")]
    pub fn summary(&self) -> Option<String> {
        let Some(Session { status, breakdown, .. }) = &self.session else {
            return self.profiling.as_ref().map(|_| "Profile".to_owned());
        };
        let steps = format!("{} of {} steps", status.rows.len(), status.nodes.len());
        Some(format!(
            "Debugging: {}",
            breakdown.as_ref().or(status.failure.as_ref()).unwrap_or(&steps)
        ))
    }

    /// Whether a dialog has the keyboard.
    pub fn is_asking(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.question.is_some())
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
        let mark = Mark { has_breakpoint: self.breakpoints.contains(node), ..Mark::default() };
        let Some(Session { status, .. }) = &self.session else { return mark };
        Mark {
            is_next: status.next_node() == Some(node),
            is_waiting: status.nodes.iter().skip(status.rows.len()).any(|id| id == node),
            is_replaced: status.replaced.iter().any(|id| id == node),
            ..mark
        }
    }

    /// Selecting a card shows its step.
    fn follow(&mut self, selected: Option<&String>) {
        if self.selected.as_ref() == selected {
            return;
        }
        self.selected = selected.cloned();
        if let (Some(session), Some(node)) = (&mut self.session, selected)
            && session.focus.node != *node
            && session.status.nodes.contains(node)
        {
            session.set_focus(Focus { node: node.clone(), wire: None });
        }
    }
}

impl Designer {
    /// Whether debug mode or the profile waits for its thread.
    pub fn is_debugger_busy(&self) -> bool {
        let Debugger { session, profiling, .. } = &self.debugger;
        session.as_ref().is_some_and(Session::is_busy)
            || profiling.as_ref().is_some_and(Profiling::is_busy)
    }

    /// Called in every frame, before the viewer and the canvas take their room.
    pub(super) fn show_debugger(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let (debugger, document) = (&mut self.debugger, &self.document);
        debugger.breakpoints.retain(|node| document.graph().nodes.contains_key(node));
        debugger.follow(selected_node(&self.selection));
        debugger.profiling.iter_mut().for_each(Profiling::receive);
        if let Some(session) = &mut debugger.session {
            session.receive();
            session.show_question(ui.ctx(), |wanted| self.files.picker(ui.ctx(), document, wanted));
        }
        if !debugger.is_open() || self.viewer.covers_canvas() {
            return;
        }
        let height = ui.ctx().content_rect().height();
        Panel::bottom("debugger")
            .frame(panel_frame(12, 8))
            .resizable(true)
            .default_size((height * 0.42).round())
            .size_range(220.0..=(height * 0.75).max(220.0))
            .show(ui, |ui| {
                let room = ui.available_rect_before_wrap();
                ui.advance_cursor_after_rect(room);
                let ui = &mut super::preview::inside(ui, "debugger", room);
                match &mut debugger.profiling {
                    Some(profiling) => {
                        profiling.show(ui, document, debugger.selected.as_deref(), actions)
                    }
                    None => debugger.show_panel(ui, document, actions),
                }
            });
    }

    pub(super) fn can_debug(&self, command: DebugCommand) -> bool {
        let Debugger { breakpoints, session, profiling, .. } = &self.debugger;
        let has_nodes = !self.graph().nodes.is_empty();
        match command {
            DebugCommand::Continue | DebugCommand::Step => {
                session.as_ref().map_or(has_nodes, Session::can_move)
            }
            DebugCommand::Restart | DebugCommand::Stop => session.is_some(),
            DebugCommand::ToggleBreakpoint => selected_node(&self.selection).is_some(),
            DebugCommand::ClearBreakpoints => !breakpoints.is_empty(),
            DebugCommand::Profile => {
                has_nodes && !profiling.as_ref().is_some_and(Profiling::is_busy)
            }
            DebugCommand::CloseProfile => profiling.is_some(),
        }
    }

    pub(super) fn run_debug(&mut self, ctx: &Context, command: DebugCommand) {
        let (backend, allows_code) = (self.viewer.backend(), self.document.allows_code());
        let setup = Setup { graph: self.graph().clone(), backend, allows_code };
        let (debugger, document) = (&mut self.debugger, &self.document);
        match command {
            DebugCommand::Continue | DebugCommand::Step | DebugCommand::Restart => {
                let is_restart = command == DebugCommand::Restart;
                let (paused, (epoch, batch)) = (debugger.session.take(), debugger.place);
                let leaves = paused.is_some() && !is_restart;
                let session = debugger.session.insert(match paused {
                    Some(session) if leaves => session,
                    earlier => {
                        let mut session = Session::start(ctx, setup, document.revision());
                        session.view =
                            earlier.map(|earlier| earlier.view.reset()).unwrap_or_default();
                        session.ask(Request::Seek { epoch, batch });
                        session
                    }
                });
                session.ask(match command {
                    DebugCommand::Step => Request::StepTo(session.status.rows.len() + 1),
                    _ => Request::Continue { breakpoints: debugger.breakpoints.clone(), leaves },
                });
                debugger.profiling = None;
            }
            DebugCommand::Stop => debugger.session = None,
            DebugCommand::ToggleBreakpoint => {
                let nodes = self.selection.iter().filter(|key| *key != OUTPUTS);
                nodes.for_each(|node| debugger.toggle_breakpoint(node));
            }
            DebugCommand::ClearBreakpoints => debugger.breakpoints.clear(),
            DebugCommand::Profile => {
                debugger.profiling = Some(Profiling::start(ctx, setup, document.revision()))
            }
            DebugCommand::CloseProfile => debugger.profiling = None,
        }
    }
}
