//! The window's side of a debug session: pending requests, the worker's replies, and the view's
//! state.

use super::draws::TypedDraw;
use super::messages::{Request, Status, is_image};
use super::questions::ValueDialog;
use super::value::ValueView;
use super::worker::{self, DebugService, Reply, ValuePreview};
use crate::background::{Poll, Remote, Setup};
use crate::preview::Gallery;
use eframe::egui::Context;
use pasteup_runtime::debug::Summary;
use std::collections::VecDeque;
use std::sync::Arc;

/// The kind of a pending request, which decides what is disabled until its reply.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RequestKind {
    Moving,
    Looking,
    Changing,
}

/// The step whose values are on show.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Focus {
    pub node: String,
    /// The node's wire to show, if the user has chosen one.
    pub wire: Option<String>,
}

/// Which step gets the focus while the batch is stepped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Following {
    LatestStep,
    /// The latest step, but at the batch's end the last image, as the final steps are usually
    /// labels.
    ToLastImage,
    Nothing,
}

pub struct Session {
    work: Remote<DebugService, Reply<Arc<Gallery>>>,
    pending: VecDeque<RequestKind>,
    /// The document's revision when the batch started.
    pub revision: u64,
    pub status: Status,
    /// Why the session could not start, or has died.
    pub startup_error: Option<String>,
    pub seen: Option<ValuePreview>,
    /// The last request's message or error, for a banner.
    pub outcome: Option<Result<String, String>>,
    pub typed: Option<TypedDraw>,
    pub focus: Focus,
    pub following: Following,
    /// Whether the list has yet to scroll to the focus.
    pub has_new_focus: bool,
    pub view: ValueView,
    pub question: Option<ValueDialog>,
}

impl Session {
    pub fn start(ctx: &Context, setup: Setup, revision: u64) -> Self {
        Self {
            work: Remote::start(ctx, DebugService(setup), worker::upload),
            pending: VecDeque::new(),
            revision,
            status: Status::default(),
            startup_error: None,
            seen: None,
            outcome: None,
            typed: None,
            focus: Focus::default(),
            following: Following::LatestStep,
            has_new_focus: false,
            view: ValueView::default(),
            question: None,
        }
    }

    pub fn ask(&mut self, request: Request) {
        let kind = match request {
            Request::Seek { .. } | Request::StepTo(_) | Request::Continue { .. } => {
                RequestKind::Moving
            }
            Request::ValueQuery(_) => RequestKind::Looking,
            _ => RequestKind::Changing,
        };
        match request {
            Request::StepTo(_) => self.following = Following::LatestStep,
            Request::Continue { .. } => self.following = Following::ToLastImage,
            _ => {}
        }
        if kind != RequestKind::Looking {
            self.outcome = None;
        }
        if self.startup_error.is_none() {
            self.work.ask(request);
            self.pending.push_back(kind);
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn is_moving(&self) -> bool {
        self.pending.contains(&RequestKind::Moving)
    }

    pub fn is_changing(&self) -> bool {
        self.pending.contains(&RequestKind::Changing)
    }

    pub fn can_move(&self) -> bool {
        self.startup_error.is_none() && self.status.next_node().is_some() && !self.is_moving()
    }

    pub fn receive(&mut self) {
        while self.startup_error.is_none() {
            match self.work.poll() {
                Poll::Waiting => return,
                Poll::Sent(Reply::Status(status)) => self.take_status(status),
                Poll::Sent(Reply::ValuePreview(seen)) => self.seen = Some(seen),
                Poll::Sent(Reply::Done(outcome)) => {
                    // An accepted change clears the refusal of the change before it.
                    let is_change = self.pending.pop_front() == Some(RequestKind::Changing);
                    self.outcome =
                        outcome.transpose().or(self.outcome.take().filter(|_| !is_change));
                }
                Poll::Sent(Reply::Failed(message)) => self.startup_error = Some(message),
                Poll::Ended => {
                    self.startup_error =
                        Some("The debugger stopped; this is a fault in pasteup.".into());
                }
            }
        }
        self.pending.clear();
    }

    fn take_status(&mut self, status: Status) {
        self.status = status;
        self.view.sample = self.view.sample.min(self.status.sources.len().saturating_sub(1));
        if self.pending.front() == Some(&RequestKind::Moving)
            && self.following != Following::Nothing
        {
            let rows = &self.status.rows;
            let is_at_end =
                self.following == Following::ToLastImage && self.status.next_node().is_none();
            let image =
                rows.iter().rfind(|row| is_at_end && row.summaries.first().is_some_and(is_image));
            let latest = image.or(rows.last()).map(|row| &row.step.node);
            let node = latest.or(self.status.nodes.first()).cloned().unwrap_or_default();
            self.set_focus(Focus { node, wire: None });
        }
    }

    pub fn set_focus(&mut self, focus: Focus) {
        (self.focus, self.has_new_focus) = (focus, true);
    }

    /// The summary of the focused wire, or `None` if its node has yet to run.
    pub fn summary(&self) -> Option<&Summary> {
        let summaries = &self.status.row(&self.focus.node)?.summaries;
        let named =
            summaries.iter().find(|summary| Some(&summary.wire) == self.focus.wire.as_ref());
        named.or(summaries.first())
    }
}
