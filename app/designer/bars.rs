//! The menu bar, the status bar, and what floats over the canvas.

use super::action::Actions;
use super::command::{Command, Menu, entries};
use super::document::Document;
use super::editor::EditCommand;
use super::{theme, widgets};
use crate::examples::EXAMPLES;
use eframe::egui::containers::menu::{MenuBar, SubMenuButton};
use eframe::egui::{
    Align, Align2, Area, Button, Frame, Id, Layout, Rect, RichText, Stroke, TextStyle, Ui, vec2,
};
use lucide_icons::Icon;

const MENU_WIDTH: f32 = 220.0;

pub fn menu_entry(ui: &mut Ui, command: Command, enabled: bool, actions: &mut Actions) {
    let button = Button::new((widgets::icon(command.icon()), command.label()))
        .gap(7.0)
        .shortcut_text(command.shortcut_text(ui.ctx()));
    if ui.add_enabled(enabled, button).accessible_name(command.label()).clicked() {
        actions.command(command);
    }
}

pub fn tool(ui: &mut Ui, command: Command, enabled: bool, actions: &mut Actions) {
    let label = format!("{} ({})", command.label(), command.shortcut_text(ui.ctx()));
    if widgets::icon_clicked(ui, enabled, command.icon(), &label) {
        actions.command(command);
    }
}

pub fn menu_bar(
    ui: &mut Ui,
    document: &Document,
    enabled: impl Fn(Command) -> bool,
    actions: &mut Actions,
) {
    let bar = MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.label(widgets::icon(Icon::Layers).color(theme::colors().accent).size(16.0));
        ui.add_space(4.0);
        ui.label(RichText::new("pasteup").font(theme::strong(14.0)));
        ui.add_space(12.0);
        ui.menu_button("File", |ui| file_menu(ui, actions));
        for (title, menu) in [("Edit", Menu::Edit), ("View", Menu::View), ("Run", Menu::Run)] {
            ui.menu_button(title, |ui| {
                style_menu(ui);
                let mut entries: Vec<_> = entries().filter(|entry| entry.menu.0 == menu).collect();
                entries.sort_by_key(|entry| entry.menu.1);
                for (index, group) in entries.chunk_by(|a, b| a.menu == b.menu).enumerate() {
                    if index > 0 {
                        ui.separator();
                    }
                    for entry in group {
                        menu_entry(ui, entry.command, enabled(entry.command), actions);
                    }
                }
            });
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for command in
                [Command::Save, Command::Edit(EditCommand::Redo), Command::Edit(EditCommand::Undo)]
            {
                tool(ui, command, enabled(command), actions);
            }
        });
    });
    let middle = Rect::from_center_size(bar.response.rect.center(), vec2(320.0, theme::ROW));
    let (marker, color) = if document.is_dirty() {
        ("  •  edited", theme::colors().text)
    } else {
        ("", theme::colors().muted)
    };
    let title = document.title() + marker;
    widgets::paint_line(
        ui.painter(),
        middle,
        Align2::CENTER_CENTER,
        &title,
        theme::regular(13.0),
        color,
    );
}

pub fn style_menu(ui: &mut Ui) {
    ui.set_min_width(MENU_WIDTH);
    ui.spacing_mut().button_padding.x = 7.0;
    ui.spacing_mut().item_spacing.y = 2.0;
}

pub fn submenu(ui: &mut Ui, icon: Icon, label: &str, content: impl FnOnce(&mut Ui)) {
    let arrow = SubMenuButton::arrow_atom(Some(theme::colors().faint));
    let button = Button::new((widgets::icon(icon), label)).gap(7.0).right_text(arrow);
    let (response, _) = SubMenuButton::from_button(button).ui(ui, |ui| {
        style_menu(ui);
        content(ui);
    });
    response.accessible_name(label);
}

fn file_menu(ui: &mut Ui, actions: &mut Actions) {
    style_menu(ui);
    menu_entry(ui, Command::New, true, actions);
    menu_entry(ui, Command::Open, true, actions);
    submenu(ui, Icon::BookOpen, "Examples", |ui| {
        for (name, text) in EXAMPLES {
            let command = Command::OpenExample(name);
            let summary = text.lines().next().unwrap_or_default().trim_start_matches("// ");
            if widgets::labelled_button(ui, Icon::Workflow, name).on_hover_text(summary).clicked() {
                actions.command(command);
            }
        }
    });
    ui.separator();
    menu_entry(ui, Command::Save, true, actions);
    menu_entry(ui, Command::SaveAs, true, actions);
    ui.separator();
    menu_entry(ui, Command::Quit, true, actions);
}

pub fn status_bar(ui: &mut Ui, document: &Document, hints: &str, states: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        let worst = document.problems().iter().min_by_key(|problem| !problem.is_error());
        let ((color, icon), text) = match worst {
            Some(worst) => {
                (theme::problem_look(worst), widgets::counted(document.problems().len(), "problem"))
            }
            None => ((theme::colors().good, Icon::CircleCheck), "No problems".to_owned()),
        };
        ui.label(widgets::icon(icon).color(color).size(12.0));
        ui.label(RichText::new(text).small().color(theme::colors().muted));
        ui.add_space(10.0);
        ui.label(
            RichText::new(widgets::counted(document.graph().nodes.len(), "node")).small().weak(),
        );
        states(ui);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(RichText::new(hints).small().weak());
        });
    });
}

pub fn floating() -> Frame {
    Frame::new()
        .fill(theme::colors().panel)
        .stroke(Stroke::new(1.0, theme::colors().line))
        .corner_radius(8)
        .inner_margin(3)
}

pub fn refusal(ui: &Ui, view: Rect, refusal: &mut Option<String>) {
    let Some(reason) = refusal.clone() else { return };
    let area = Area::new(Id::unique("refusal banner")).pivot(Align2::CENTER_BOTTOM);
    area.fixed_pos(view.center_bottom() - vec2(0.0, 12.0)).show(ui.ctx(), |ui| {
        let frame = floating()
            .stroke(Stroke::new(1.0, theme::colors().error))
            .inner_margin(vec2(10.0, 5.0));
        frame.show(ui, |ui| {
            ui.horizontal(|ui| {
                // A quoted line of a file has a marker under it.
                let font = if reason.contains('\n') {
                    TextStyle::Monospace.resolve(ui.style())
                } else {
                    theme::regular(13.0)
                };
                let text =
                    ui.painter().layout(reason, font, theme::colors().text, view.width() - 130.0);
                ui.label(widgets::icon(Icon::Ban).color(theme::colors().error));
                ui.label(text);
                if widgets::icon_button(ui, Icon::X, "Dismiss").clicked() {
                    *refusal = None;
                }
            });
        });
    });
}
