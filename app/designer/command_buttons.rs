//! Menu entries and tool buttons that push a command.

use crate::action::Actions;
use crate::command::Command;
use crate::{theme, widgets};
use eframe::egui::{Button, Ui};
use lucide_icons::Icon;

pub fn menu_entry(ui: &mut Ui, command: Command, enabled: bool, actions: &mut Actions) {
    let mut button = Button::new((widgets::icon(command.icon()), command.label())).gap(7.0);
    button = if command == Command::Theme(ui.ctx().options(|options| options.theme_preference)) {
        button.right_text(widgets::icon(Icon::Check).color(theme::colors().accent))
    } else {
        button.shortcut_text(command.shortcut_text(ui.ctx()))
    };
    if ui.add_enabled(enabled, button).accessible_name(command.label()).clicked() {
        actions.command(command);
    }
}

/// The label, with the shortcut if there is one.
pub fn tooltip(ui: &Ui, command: Command) -> String {
    match command.shortcut_text(ui.ctx()) {
        keys if keys.is_empty() => command.label().to_owned(),
        keys => format!("{} ({keys})", command.label()),
    }
}

pub fn tool(ui: &mut Ui, command: Command, enabled: bool, actions: &mut Actions) {
    if widgets::icon_clicked(ui, enabled, command.icon(), &tooltip(ui, command)) {
        actions.command(command);
    }
}
