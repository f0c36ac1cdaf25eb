//! Debug mode's panel: the toolbar, the message banners, and the layout of the step list and the
//! value view.

use super::messages::Request;
use super::session::{Focus, Following, Session};
use super::{Debugger, steps};
use crate::action::{Action, Actions};
use crate::command::{Command, DebugCommand};
use crate::preview::{failure, hint, inside};
use crate::{theme, widgets};
use eframe::egui::{
    Align, Button, Color32, Frame, Label, Layout, Margin, Response, RichText, Ui, Vec2,
};
use lucide_icons::Icon;
use pasteup_document::Document;

const GAP: f32 = 14.0;
pub const FOOTNOTE: f32 = 18.0;

/// Gives a button its command's label and shortcut as a tooltip, and pushes the command on a click.
fn bind_command(response: Response, command: DebugCommand, actions: &mut Actions) {
    let command = Command::Debug(command);
    let help = format!("{}  ({})", command.label(), command.shortcut_text(&response.ctx));
    if response.on_hover_text(help).clicked() {
        actions.command(command);
    }
}

pub fn command_button(ui: &mut Ui, command: DebugCommand, label: &str, actions: &mut Actions) {
    bind_command(
        widgets::labelled_button(ui, Command::Debug(command).icon(), label),
        command,
        actions,
    );
}

pub fn title(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text).font(theme::strong(13.0)));
    ui.add_space(4.0);
}

/// A tinted strip with a message and an optional button. Returns whether the button was clicked.
pub fn banner(ui: &mut Ui, look: (Color32, Icon), text: &str, button: Option<&str>) -> bool {
    let frame = Frame::new().fill(look.0.gamma_multiply(0.12)).corner_radius(theme::RADIUS);
    let content = |ui: &mut Ui| {
        ui.spacing_mut().interact_size.y = 15.0;
        let size = Vec2::new(ui.available_width(), 15.0);
        ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Min), |ui| {
            let link = |label| ui.link(RichText::new(label).font(theme::strong(12.0))).clicked();
            let is_clicked = button.is_some_and(link);
            ui.with_layout(Layout::top_down(Align::Min), |ui| widgets::message(ui, look, text));
            is_clicked
        })
    };
    frame.inner_margin(Margin::symmetric(8, 4)).show(ui, content).inner.inner
}

pub fn warning() -> (Color32, Icon) {
    (theme::colors().warning, Icon::TriangleAlert)
}

impl Debugger {
    pub(super) fn show_panel(&mut self, ui: &mut Ui, document: &Document, actions: &mut Actions) {
        let Some(session) = &mut self.session else { return };
        ui.horizontal(|ui| tools(ui, session, &mut self.place, actions));
        if session.revision != document.revision() {
            let text = "The graph has been edited. This batch goes on with the graph as it was.";
            if banner(ui, warning(), text, Some("Restart with the edits")) {
                actions.command(Command::Debug(DebugCommand::Restart));
            }
        }
        if let Some(startup_error) = &session.startup_error {
            return failure(ui, startup_error);
        }
        if session.status.nodes.is_empty() {
            return hint(ui, "Opening the data set…");
        }
        messages(ui, session, actions);

        let room = ui.available_rect_before_wrap();
        let tools_edge = room.left() + (room.width() * 0.56).min(640.0).round();
        // In a small window, the one-sample view takes the space of the list's middle columns.
        let is_narrow = session.view.is_one_sample() && room.right() - tools_edge < 560.0;
        let edge = if is_narrow { room.left() + steps::NARROW } else { tools_edge };
        let (list, foot) = room.with_max_x(edge).split_top_bottom_at_y(room.bottom() - FOOTNOTE);
        let toggled =
            session.show_steps(&mut inside(ui, "steps", list), &self.breakpoints, actions);
        footnote(&mut inside(ui, "footnote", foot), &session.status.backend, is_narrow);

        let (top, body) =
            room.with_min_x(edge + GAP).split_top_bottom_at_y(room.top() + theme::ROW + 4.0);
        inside(ui, "value tools", top.with_min_x(tools_edge + GAP))
            .horizontal(|ui| session.value_tools(ui, !is_narrow));
        if is_narrow {
            inside(ui, "source", top.with_max_x(tools_edge))
                .horizontal(|ui| session.show_source(ui));
        }
        session.show_value(&mut inside(ui, "value", body));
        toggled.into_iter().for_each(|node| self.toggle_breakpoint(&node));
    }
}

fn footnote(ui: &mut Ui, backend: &str, is_narrow: bool) {
    let backend = super::profile::backend_name(backend);
    let note = match is_narrow {
        true => "Slower than a run, and unfused.".to_owned(),
        false => format!(
            "The same results as a run {backend}, but slower. The times are of unfused steps."
        ),
    };
    let note = RichText::new(note).size(11.5).color(theme::colors().faint);
    ui.with_layout(Layout::bottom_up(Align::Min), |ui| ui.add(Label::new(note).truncate()));
}

fn tools(ui: &mut Ui, session: &mut Session, place: &mut (u32, u64), actions: &mut Actions) {
    title(ui, "Debug");
    let has_more = session.startup_error.is_none() && session.status.next_node().is_some();
    ui.add_enabled_ui(has_more, |ui| {
        let go = widgets::primary_labelled_button(ui, Icon::Play, "Continue", Vec2::ZERO);
        bind_command(go, DebugCommand::Continue, actions);
        command_button(ui, DebugCommand::Step, "Step", actions);
    });
    for (command, name) in [(DebugCommand::Restart, "Restart"), (DebugCommand::Stop, "Stop")] {
        let icon = widgets::icon(Command::Debug(command).icon());
        let button = Button::new(icon).min_size(Vec2::splat(theme::ROW));
        bind_command(ui.add(button).accessible_name(name), command, actions);
    }
    ui.add_space(8.0);

    let status = &session.status;
    let last = status.batches.checked_sub(1).unwrap_or(place.1);
    place.1 = place.1.min(last);
    let epoch = widgets::counter(ui, "Epoch", place.0.into(), 1e6);
    let batch = widgets::counter(ui, "Batch", place.1 as f64, last as f64);
    *place =
        (epoch.map_or(place.0, |epoch| epoch as u32), batch.map_or(place.1, |batch| batch as u64));
    // Seek only while the worker is idle, so that dragging the counter doesn't queue every batch on
    // the way.
    if *place != (status.epoch, status.batch) && status.version > 0 && !session.is_moving() {
        let steps = status.rows.len();
        session.ask(Request::Seek { epoch: place.0, batch: place.1 });
        session.ask(Request::StepTo(steps));
        session.following = Following::Nothing;
    }
    ui.add_space(8.0);
    widgets::split_bar(ui, session, Session::value_buttons, |session, ui| {
        ui.add(
            Label::new(RichText::new(status_text(session)).color(theme::colors().muted)).truncate(),
        );
    });
}

fn status_text(session: &Session) -> String {
    let status = &session.status;
    match (status.next_node(), &status.failure) {
        _ if status.nodes.is_empty() => String::new(),
        (Some(next), _) if session.is_moving() => format!("Running {next}…"),
        (Some(next), Some(_)) => format!("Failed at {next}"),
        (Some(next), None) => format!("Paused before {next}"),
        (None, Some(_)) => "Failed at the outputs".to_owned(),
        (None, None) => "Finished".to_owned(),
    }
}

fn messages(ui: &mut Ui, session: &mut Session, actions: &mut Actions) {
    let (error, good) =
        ((theme::colors().error, Icon::CircleAlert), (theme::colors().good, Icon::Check));
    if let Some(failure) = &session.status.failure {
        banner(ui, error, failure, None);
    }
    if let Some((node, summary)) = session.status.first_nan() {
        let count = widgets::counted(summary.with_nan.len(), "sample");
        let text = format!("{node} is the first node to make a NaN, in {count}.");
        if banner(ui, warning(), &text, Some("Show the first")) {
            let focus = Focus { node: node.to_owned(), wire: Some(summary.wire.clone()) };
            session.view.sample = summary.with_nan.first().copied().unwrap_or(0);
            actions.push(Action::Reveal(focus.node.clone()));
            session.set_focus(focus);
        }
    }
    let is_dismissed = match session.outcome.as_ref().filter(|_| session.question.is_none()) {
        Some(Ok(text)) => banner(ui, good, text, Some("Dismiss")),
        Some(Err(text)) => banner(ui, error, text, Some("Dismiss")),
        None => false,
    };
    session.outcome.take_if(|_| is_dismissed);
}
