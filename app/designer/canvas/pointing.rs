//! Clicks on the canvas and its items, and their context menus.

use super::card::Card;
use super::moving::MoveDrag;
use super::wires::Wire;
use super::{CanvasContext, CanvasOutput};
use crate::action::{Action, Actions, Placement, Selection};
use crate::command::{Command, EditCommand, ViewCommand};
use crate::{command_buttons, theme, widgets};
use eframe::egui::{Id, PointerButton, Rect, Response, Role, Sense, Ui};
use lucide_icons::Icon;
use pasteup_compiler::graph::PortRef;
use pasteup_document::Edit;
use pasteup_document::wiring::Socket;

pub fn background(response: &Response, pointed_wire: Option<&Wire>, actions: &mut Actions) {
    if response.secondary_clicked() || response.double_clicked() {
        let placement =
            pointed_wire.map_or_else(Placement::default, |wire| Placement::on(&wire.link));
        actions.push(Action::OfferNodes(Placement {
            pointer: response.interact_pointer_pos(),
            ..placement
        }));
    } else if response.clicked() {
        actions.push(Action::Select(Selection::new()));
    }
}

/// Makes `rect` the handle by which a card, a frame or a note is selected and moved.
pub fn grip(
    ui: &Ui,
    board: &CanvasContext<'_>,
    (key, name): (&String, &str),
    rect: Rect,
    moving: &mut MoveDrag,
    actions: &mut Actions,
) -> Response {
    let response =
        ui.interact(board.on_screen(rect), Id::unique(("grip", key)), Sense::CLICK | Sense::DRAG);
    widgets::name(&response, Role::Button, name);
    let selection = board.inputs.context.selection;
    let alone = || vec![key.clone()];
    if response.clicked() && ui.input(|input| input.modifiers.shift || input.modifiers.command) {
        let others = selection.iter().filter(|other| *other != key).cloned();
        actions.push(Action::Select(
            others.chain((!board.is_selected(key)).then(|| key.clone())).collect(),
        ));
    } else if response.clicked() || (response.secondary_clicked() && !board.is_selected(key)) {
        actions.push(Action::Select(alone()));
    }
    if response.drag_started_by(PointerButton::Primary) {
        let moved = if board.is_selected(key) { selection.clone() } else { alone() };
        moving.begin(ui, board, key, &moved);
        actions.push(Action::Select(moved));
    }
    response
}

/// Menu entries for commands, with a line between the groups.
pub fn menu(
    ui: &mut Ui,
    board: &CanvasContext<'_>,
    groups: &[&[EditCommand]],
    actions: &mut Actions,
) {
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        for command in group.iter().copied().map(Command::Edit) {
            command_buttons::menu_entry(
                ui,
                command,
                board.inputs.context.is_enabled(command),
                actions,
            );
        }
    }
}

pub fn card(
    ui: &Ui,
    board: &CanvasContext<'_>,
    card: &Card,
    moving: &mut MoveDrag,
    report: &mut CanvasOutput,
    actions: &mut Actions,
) {
    let response =
        grip(ui, board, (&card.key, &format!("Node {}", card.title)), card.rect, moving, actions);
    if response.double_clicked() && card.has_layout {
        actions.command(Command::View(ViewCommand::InspectLayout));
    }
    if card.is_node() {
        let has_breakpoint = board.inputs.debugger.mark(&card.key).has_breakpoint;
        let label = if has_breakpoint { "Remove breakpoint" } else { "Add breakpoint" };
        let mut is_toggled = false;
        response.context_menu(|ui| is_toggled = node_menu(ui, board, card, label, actions));
        if board.shows_detail() {
            let id = Id::unique(("breakpoint", &card.key));
            let dot = ui.interact(board.on_screen(card.breakpoint_rect()), id, Sense::CLICK);
            widgets::name(&dot, Role::Button, &format!("Breakpoint at {}", card.key));
            is_toggled |= dot.clicked();
            if dot.hovered() {
                dot.on_hover_text(label);
            }
        }
        if is_toggled {
            report.toggled_breakpoint = Some(card.key.clone());
        }
    }
    // Only the hovered card gets a tooltip, as registering hundreds is slow.
    if !response.hovered() {
        return;
    }
    if let Some(problem) = &card.problem {
        response.on_hover_ui(|ui| {
            drop(widgets::message(ui, theme::problem_look(problem), &problem.to_string()))
        });
    } else if !board.shows_detail() {
        response.on_hover_ui(|ui| drop(ui.label(format!("{}  ·  {}", card.title, card.subtitle))));
    }
}

/// Returns whether the breakpoint's entry was clicked.
fn node_menu(
    ui: &mut Ui,
    board: &CanvasContext<'_>,
    card: &Card,
    breakpoint: &str,
    actions: &mut Actions,
) -> bool {
    use EditCommand::*;
    widgets::style_menu(ui);
    if card.has_layout {
        command_buttons::menu_entry(ui, Command::View(ViewCommand::InspectLayout), true, actions);
    }
    if widgets::labelled_button(ui, Icon::LogOut, "Add to outputs").clicked() {
        actions.edit(Edit::Connect { wire: PortRef::first(&card.key), socket: Socket::NewOutput });
    }
    let is_toggled = widgets::labelled_button(ui, Icon::CircleDot, breakpoint).clicked();
    menu(
        ui,
        board,
        &[&[Bypass, Rename, AddFrame], &[Cut, Copy, Duplicate], &[Delete, DeleteWithWires]],
        actions,
    );
    is_toggled
}
