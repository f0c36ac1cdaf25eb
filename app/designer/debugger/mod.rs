//! Debug mode, which steps through a batch one operator at a time, and the profiler.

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
pub use {profile::Profiler, worker::DebugService};

use crate::action::{Actions, Selection, selected_node};
use crate::background::Setup;
use crate::command::DebugCommand;
use crate::context::PanelContext;
use crate::files::{PathRequest, Picker};
use crate::widgets::panel_frame;
use eframe::egui::{Context, Panel, Ui};
use messages::Request;
use pasteup_document::{Document, OUTPUTS};
use pasteup_runtime::run::Backend;
use profile::Profiling;
use session::{Focus, Session};
use std::collections::BTreeSet;

/// What a node's card shows of debug mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DebugMark {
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
    /// The profile, which covers the session's panel.
    profiling: Option<Profiling>,
    /// The epoch and the batch that the next start goes to.
    place: (u32, u64),
    /// The node that was selected in the last frame.
    selected: Option<String>,
}

impl Debugger {
    /// An open debugger's panel takes the viewer's place.
    pub fn is_open(&self) -> bool {
        self.session.is_some() || self.profiling.is_some()
    }

    /// A one-line summary of the debugger's state, for screen readers.
    #[cfg(target_arch = "wasm32")]
    pub fn summary(&self) -> Option<String> {
        let Some(Session { status, startup_error, .. }) = &self.session else {
            return self.profiling.as_ref().map(|_| "Profile".to_owned());
        };
        let steps = format!("{} of {} steps", status.rows.len(), status.nodes.len());
        Some(format!(
            "Debugging: {}",
            startup_error.as_ref().or(status.failure.as_ref()).unwrap_or(&steps)
        ))
    }

    /// Whether a dialog has the keyboard.
    pub fn has_modal(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.question.is_some())
    }

    pub fn toggle_breakpoint(&mut self, node: &str) {
        if !self.breakpoints.remove(node) {
            self.breakpoints.insert(node.to_owned());
        }
    }

    /// Moves a breakpoint to its node's new name.
    pub fn rename(&mut self, old: &str, new: &str) {
        if self.breakpoints.remove(old) {
            self.breakpoints.insert(new.to_owned());
        }
    }

    pub fn mark(&self, node: &str) -> DebugMark {
        let mark =
            DebugMark { has_breakpoint: self.breakpoints.contains(node), ..DebugMark::default() };
        let Some(Session { status, .. }) = &self.session else { return mark };
        DebugMark {
            is_next: status.next_node() == Some(node),
            is_waiting: status.nodes.iter().skip(status.rows.len()).any(|id| id == node),
            is_replaced: status.replaced.iter().any(|id| id == node),
            ..mark
        }
    }

    /// Focuses the step of a newly selected card.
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

    /// Whether debug mode or the profile waits for its thread.
    pub fn is_busy(&self) -> bool {
        let Debugger { session, profiling, .. } = self;
        session.as_ref().is_some_and(Session::is_busy)
            || profiling.as_ref().is_some_and(Profiling::is_busy)
    }

    /// Takes in replies and shows any open dialog. Called in every frame, also while the panel is hidden.
    pub fn update(
        &mut self,
        ctx: &Context,
        context: &PanelContext<'_>,
        pick: impl FnOnce(PathRequest) -> Picker,
    ) {
        let document = context.document;
        self.breakpoints.retain(|node| document.graph().nodes.contains_key(node));
        self.follow(selected_node(context.selection));
        self.profiling.iter_mut().for_each(Profiling::receive);
        if let Some(session) = &mut self.session {
            session.receive();
            session.show_question(ctx, pick);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, context: &PanelContext<'_>, actions: &mut Actions) {
        let document = context.document;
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
                match &mut self.profiling {
                    Some(profiling) => {
                        profiling.show(ui, document, self.selected.as_deref(), actions)
                    }
                    None => self.show_panel(ui, document, actions),
                }
            });
    }

    pub fn can_run(
        &self,
        command: DebugCommand,
        document: &Document,
        selection: &Selection,
    ) -> bool {
        let Debugger { breakpoints, session, profiling, .. } = self;
        let has_nodes = !document.graph().nodes.is_empty();
        match command {
            DebugCommand::Continue | DebugCommand::Step => {
                session.as_ref().map_or(has_nodes, Session::can_move)
            }
            DebugCommand::Restart | DebugCommand::Stop => session.is_some(),
            DebugCommand::ToggleBreakpoint => selected_node(selection).is_some(),
            DebugCommand::ClearBreakpoints => !breakpoints.is_empty(),
            DebugCommand::Profile => {
                has_nodes && !profiling.as_ref().is_some_and(Profiling::is_busy)
            }
            DebugCommand::CloseProfile => profiling.is_some(),
        }
    }

    pub fn run(
        &mut self,
        ctx: &Context,
        command: DebugCommand,
        document: &Document,
        selection: &Selection,
        backend: Backend,
    ) {
        let allows_code = document.allows_code();
        let setup = Setup { graph: document.graph().clone(), backend, allows_code };
        match command {
            DebugCommand::Continue | DebugCommand::Step | DebugCommand::Restart => {
                let is_restart = command == DebugCommand::Restart;
                let (paused, (epoch, batch)) = (self.session.take(), self.place);
                let leaves = paused.is_some() && !is_restart;
                let session = self.session.insert(match paused {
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
                    _ => Request::Continue { breakpoints: self.breakpoints.clone(), leaves },
                });
                self.profiling = None;
            }
            DebugCommand::Stop => self.session = None,
            DebugCommand::ToggleBreakpoint => {
                let nodes = selection.iter().filter(|key| *key != OUTPUTS);
                nodes.for_each(|node| self.toggle_breakpoint(node));
            }
            DebugCommand::ClearBreakpoints => self.breakpoints.clear(),
            DebugCommand::Profile => {
                self.profiling = Some(Profiling::start(ctx, setup, document.revision()))
            }
            DebugCommand::CloseProfile => self.profiling = None,
        }
    }
}
