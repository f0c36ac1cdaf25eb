//! The menu bar, the status bar, and what floats over the canvas.

use super::action::Actions;
use super::canvas::Canvas;
use super::command::Command;
use super::document::Document;
use super::{theme, widgets};
use crate::examples::EXAMPLES;
use eframe::egui::containers::menu::{MenuBar, SubMenuButton};
use eframe::egui::{
    Align, Align2, Area, Button, Frame, Id, Layout, Rect, RichText, Sense, Stroke, TextStyle, Ui,
    UiBuilder, vec2,
};
use lucide_icons::Icon;
use pasteup_engine::preview::RanOn;

const EDIT_MENU: &[&[Command]] = &[
    &[Command::Undo, Command::Redo],
    &[Command::AddNode, Command::Rename, Command::Delete],
    &[Command::SelectAll, Command::Arrange],
];
const VIEW_MENU: &[&[Command]] =
    &[&[Command::ZoomIn, Command::ZoomOut, Command::ZoomToFit], &[Command::InspectLayout]];
const MENU_WIDTH: f32 = 220.0;

pub fn menu_entry(ui: &mut Ui, command: Command, enabled: bool, actions: &mut Actions) {
    let button = Button::new((widgets::icon(command.icon()), command.label()))
        .gap(7.0)
        .shortcut_text(command.shortcut_text(ui.ctx()));
    if ui.add_enabled(enabled, button).accessible_name(command.label()).clicked() {
        actions.command(command);
    }
}

fn tool(ui: &mut Ui, command: Command, enabled: bool, actions: &mut Actions) {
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
        ui.label(widgets::icon(Icon::Layers).color(theme::ACCENT).size(16.0));
        ui.add_space(4.0);
        ui.label(RichText::new("pasteup").font(theme::strong(14.0)));
        ui.add_space(12.0);
        ui.menu_button("File", |ui| file_menu(ui, actions));
        for (title, groups) in [("Edit", EDIT_MENU), ("View", VIEW_MENU)] {
            ui.menu_button(title, |ui| {
                style_menu(ui);
                for (index, group) in groups.iter().enumerate() {
                    if index > 0 {
                        ui.separator();
                    }
                    group
                        .iter()
                        .for_each(|&command| menu_entry(ui, command, enabled(command), actions));
                }
            });
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            for command in [Command::Save, Command::Redo, Command::Undo] {
                tool(ui, command, enabled(command), actions);
            }
        });
    });
    let middle = Rect::from_center_size(bar.response.rect.center(), vec2(320.0, theme::ROW));
    let (marker, color) =
        if document.is_dirty() { ("  •  edited", theme::TEXT) } else { ("", theme::MUTED) };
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
    let arrow = SubMenuButton::arrow_atom(Some(theme::FAINT));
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
            if widgets::labelled_button(ui, command.icon(), name).on_hover_text(summary).clicked() {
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

pub fn status_bar(ui: &mut Ui, document: &Document, preview: Option<RanOn>, hints: &str) {
    ui.horizontal(|ui| {
        let worst = document.problems().iter().min_by_key(|problem| !problem.is_error());
        let ((color, icon), text) = match worst {
            Some(worst) => {
                (theme::problem_look(worst), widgets::counted(document.problems().len(), "problem"))
            }
            None => ((theme::GOOD, Icon::CircleCheck), "No problems".to_owned()),
        };
        ui.label(widgets::icon(icon).color(color).size(12.0));
        ui.label(RichText::new(text).small().color(theme::MUTED));
        ui.add_space(10.0);
        ui.label(
            RichText::new(widgets::counted(document.graph().nodes.len(), "node")).small().weak(),
        );
        if let Some(ran_on) = preview {
            let text = match ran_on {
                RanOn::Cpu => "Preview on the CPU",
                RanOn::Cuda => "Preview on CUDA",
                RanOn::Wgpu => "Preview on wgpu",
            };
            ui.add_space(10.0);
            ui.label(RichText::new(text).small().weak())
                .on_hover_text("`pasteup doctor` says which back ends work here.");
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(RichText::new(hints).small().weak());
        });
    });
}

fn floating() -> Frame {
    Frame::new()
        .fill(theme::PANEL)
        .stroke(Stroke::new(1.0, theme::LINE))
        .corner_radius(8)
        .inner_margin(3)
}

pub fn canvas_tools(ui: &mut Ui, canvas: &Canvas, has_layout: bool, actions: &mut Actions) {
    let strip = canvas.view().shrink(10.0);
    let strip = strip.with_max_y(strip.top() + theme::ROW + 8.0);
    let mut left =
        ui.new_child(UiBuilder::new().max_rect(strip).layout(Layout::left_to_right(Align::Center)));
    let add = Command::AddNode;
    let button = Button::new((widgets::icon(add.icon()).color(theme::TEXT), add.label()));
    let button = left.add(button.fill(theme::ACCENT_FILL).min_size(vec2(104.0, 28.0)));
    if button.accessible_name("Add a node").on_hover_text(add.shortcut_text(ui.ctx())).clicked() {
        actions.command(add);
    }
    if has_layout {
        let inspect = Command::InspectLayout;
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
        for command in [Command::Arrange, Command::ZoomToFit, Command::ZoomIn] {
            tool(ui, command, true, actions);
        }
        let (rect, _) = ui.allocate_exact_size(vec2(38.0, theme::ROW), Sense::hover());
        let percent = format!("{:.0}%", canvas.zoom() * 100.0);
        widgets::paint_line(
            ui.painter(),
            rect,
            Align2::CENTER_CENTER,
            &percent,
            theme::regular(11.5),
            theme::MUTED,
        );
        tool(ui, Command::ZoomOut, true, actions);
    });
}

pub fn refusal(ui: &Ui, view: Rect, refusal: &mut Option<String>) {
    let Some(reason) = refusal.clone() else { return };
    let area = Area::new(Id::unique("refusal banner")).pivot(Align2::CENTER_BOTTOM);
    area.fixed_pos(view.center_bottom() - vec2(0.0, 12.0)).show(ui.ctx(), |ui| {
        let frame = floating().stroke(Stroke::new(1.0, theme::ERROR)).inner_margin(vec2(10.0, 5.0));
        frame.show(ui, |ui| {
            ui.horizontal(|ui| {
                // A quoted line of a file has a marker under it.
                let font = if reason.contains('\n') {
                    TextStyle::Monospace.resolve(ui.style())
                } else {
                    theme::regular(13.0)
                };
                let text = ui.painter().layout(reason, font, theme::TEXT, view.width() - 130.0);
                ui.label(widgets::icon(Icon::Ban).color(theme::ERROR));
                ui.label(text);
                if widgets::icon_button(ui, Icon::X, "Dismiss").clicked() {
                    *refusal = None;
                }
            });
        });
    });
}
