//! The buttons that float over the canvas.

use super::{Canvas, CanvasInputs};
use crate::action::Actions;
use crate::command::{Command, EditCommand, ViewCommand};
use crate::command_buttons::tool;
use crate::widgets::floating;
use crate::{theme, widgets};
use eframe::egui::{Align, Align2, Button, Layout, Sense, Ui, UiBuilder, vec2};

pub fn show(ui: &mut Ui, canvas: &Canvas, inputs: &CanvasInputs<'_>, actions: &mut Actions) {
    let strip = canvas.view().shrink(10.0);
    let strip = strip.with_max_y(strip.top() + theme::ROW + 8.0);
    let mut left =
        ui.new_child(UiBuilder::new().max_rect(strip).layout(Layout::left_to_right(Align::Center)));
    let add = Command::Edit(EditCommand::AddNode);
    let button =
        widgets::primary_labelled_button(&mut left, add.icon(), add.label(), vec2(104.0, 28.0));
    if button.accessible_name("Add a node").on_hover_text(add.shortcut_text(ui.ctx())).clicked() {
        actions.command(add);
    }
    let inspect = Command::View(ViewCommand::InspectLayout);
    if inputs.context.is_enabled(inspect) {
        let button = Button::new((widgets::icon(inspect.icon()), inspect.label()));
        let button = left.add(button.min_size(vec2(0.0, 28.0))).accessible_name(inspect.label());
        if button.on_hover_text(inspect.shortcut_text(ui.ctx())).clicked() {
            actions.command(inspect);
        }
    }

    let mut right =
        ui.new_child(UiBuilder::new().max_rect(strip).layout(Layout::right_to_left(Align::Center)));
    floating().show(&mut right, |ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let tools = |ui: &mut Ui, commands: &[EditCommand], actions: &mut Actions| {
            commands.iter().for_each(|&command| tool(ui, Command::Edit(command), true, actions));
        };
        tools(ui, &[EditCommand::ZoomToFit, EditCommand::ZoomIn], actions);
        let (rect, _) = ui.allocate_exact_size(vec2(38.0, theme::ROW), Sense::hover());
        let percent = format!("{:.0}%", canvas.zoom() * 100.0);
        widgets::paint_line(
            ui.painter(),
            rect,
            Align2::CENTER_CENTER,
            &percent,
            theme::regular(11.5),
            theme::colors().muted,
        );
        tools(ui, &[EditCommand::ZoomOut], actions);
        ui.separator();
        use EditCommand::{AddFrame, AddNote, Arrange, ToggleThumbnails};
        tools(ui, &[ToggleThumbnails, Arrange, AddNote, AddFrame], actions);
    });
}
