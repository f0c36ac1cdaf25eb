//! The menu bar, the status bar, and what floats over the canvas.

use crate::action::Actions;
use crate::command::{Command, EditCommand, Menu, entries};
use crate::command_buttons::{menu_entry, tool, tooltip};
use crate::context::PanelContext;
use crate::widgets::{floating, style_menu, submenu};
use crate::{IN_BROWSER, theme, widgets};
use eframe::egui::containers::menu::MenuBar;
use eframe::egui::{
    Align, Align2, Area, Button, Color32, Id, Label, Layout, Rect, RichText, ScrollArea, Stroke,
    TextStyle, Ui, vec2,
};
use lucide_icons::Icon;
use pasteup_assets::EXAMPLES;
use pasteup_document::name_of;

pub fn show_menu_bar(
    ui: &mut Ui,
    context: &PanelContext<'_>,
    title: &str,
    is_unsaved: bool,
    actions: &mut Actions,
) {
    let mut free = Rect::NOTHING;
    let bar = MenuBar::new().ui(ui, |ui| {
        ui.spacing_mut().button_padding.x = 8.0;
        ui.spacing_mut().item_spacing.x = 2.0;
        ui.label(widgets::icon(Icon::Layers).color(theme::colors().accent).size(16.0));
        ui.add_space(4.0);
        ui.label(RichText::new("pasteup").font(theme::strong(14.0)));
        ui.add_space(12.0);
        for menu in Menu::ALL {
            ui.menu_button(menu.title(), |ui| {
                let height = ui.ctx().content_rect().height() - 64.0;
                let area = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
                area.show(ui, |ui| fill_menu(ui, context, menu, actions));
            });
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            show_tools(ui, context, actions);
            free = ui.available_rect_before_wrap().shrink2(vec2(12.0, 0.0));
        });
    });
    let (marker, color) = if is_unsaved {
        ("  •  edited", theme::colors().text)
    } else {
        ("", theme::colors().muted)
    };
    let title = widgets::line(
        ui.painter(),
        &format!("{title}{marker}"),
        theme::regular(13.0),
        color,
        free.width(),
    );
    let middle = Align2::CENTER_CENTER.align_size_within_rect(title.size(), bar.response.rect);
    let left = middle.left().min(free.right() - middle.width()).max(free.left());
    ui.painter().galley([left, middle.top()].into(), title, color);
}

fn fill_menu(ui: &mut Ui, context: &PanelContext<'_>, menu: Menu, actions: &mut Actions) {
    style_menu(ui);
    let mut entries: Vec<_> = entries().filter(|entry| entry.menu.0 == menu).collect();
    entries.sort_by_key(|entry| entry.menu);
    for (index, group) in entries.chunk_by(|a, b| a.menu == b.menu).enumerate() {
        if index > 0 {
            ui.separator();
        }
        for entry in group {
            menu_entry(ui, entry.command, context.is_enabled(entry.command), actions);
            if entry.command == Command::Open {
                list_graphs(ui, context, actions);
            }
        }
    }
}

fn list_graphs(ui: &mut Ui, context: &PanelContext<'_>, actions: &mut Actions) {
    let mut entry = |ui: &mut Ui, command, label: &str, help: &str| {
        if widgets::labelled_button(ui, Icon::Workflow, label).on_hover_text(help).clicked() {
            actions.command(command);
        }
    };
    // A page can't open a file by its path.
    if !IN_BROWSER {
        submenu(ui, Icon::History, "Open recent", |ui| {
            for (index, file) in context.preferences.recent().enumerate() {
                entry(ui, Command::OpenRecent(index), &name_of(file), &file.to_string_lossy());
            }
            if context.preferences.recent().next().is_none() {
                widgets::note(ui, "  Graphs that you open or save are listed here.");
            }
        });
    }
    submenu(ui, Icon::BookOpen, "Examples", |ui| {
        for (name, text) in EXAMPLES {
            entry(ui, Command::OpenExample(name), name, pasteup_assets::summary(text));
        }
    });
}

/// The menu bar's buttons, laid out from the right.
fn show_tools(ui: &mut Ui, context: &PanelContext<'_>, actions: &mut Actions) {
    let (export, run, size) = (Command::Export, Command::Run, vec2(0.0, theme::ROW));
    let button = widgets::primary_labelled_button(ui, export.icon(), export.label(), size);
    if button.on_hover_text(tooltip(ui, export)).clicked() {
        actions.command(export);
    }
    ui.add_space(2.0);
    if widgets::labelled_button(ui, run.icon(), run.label())
        .on_hover_text(tooltip(ui, run))
        .clicked()
    {
        actions.command(run);
    }
    let link = Command::CopyLink;
    if IN_BROWSER && widgets::labelled_button(ui, link.icon(), link.label()).clicked() {
        actions.command(link);
    }
    ui.separator();
    for command in
        [Command::Save, Command::Edit(EditCommand::Redo), Command::Edit(EditCommand::Undo)]
    {
        tool(ui, command, context.is_enabled(command), actions);
    }
    ui.separator();
    for command in [Command::Palette, Command::Start, Command::OpenData] {
        tool(ui, command, true, actions);
    }
}

/// Shows the status bar. `show_activity` adds other panels' status, and returns the hints for the
/// bar's right end.
pub fn show_status_bar(
    ui: &mut Ui,
    context: &PanelContext<'_>,
    actions: &mut Actions,
    show_activity: impl FnOnce(&mut Ui, &mut Actions) -> &'static str,
) {
    ui.horizontal(|ui| {
        let (colors, problems) = (theme::colors(), context.document.problems());
        let ((color, icon), text) = match problems.iter().min_by_key(|problem| !problem.is_error())
        {
            Some(worst) => {
                (theme::problem_look(worst), widgets::counted(problems.len(), "problem"))
            }
            None => ((colors.good, Icon::CircleCheck), "No problems".to_owned()),
        };
        let label = RichText::new(&text).small().color(colors.muted);
        let count = Button::new((widgets::icon(icon).color(color).size(12.0), label));
        let count = ui.add(count.frame_when_inactive(false)).accessible_name(&text);
        if count.on_hover_text("Show the list of problems").clicked() {
            actions.command(Command::Edit(EditCommand::ShowProblems));
        }
        ui.label(
            RichText::new(widgets::counted(context.graph().nodes.len(), "node")).small().weak(),
        );
        let hints = show_activity(ui, actions);
        ui.add_space(16.0);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add(Label::new(RichText::new(hints).small().weak()).truncate());
        });
    });
}

/// Shows a message at the foot of `view`. Returns whether it was dismissed.
pub fn banner(ui: &Ui, view: Rect, (color, icon): (Color32, Icon), text: &str) -> bool {
    // A multi-line message quotes a file with a caret under it, which needs a monospace font.
    let font = if text.contains('\n') {
        TextStyle::Monospace.resolve(ui.style())
    } else {
        theme::regular(13.0)
    };
    let text =
        ui.painter().layout(text.to_owned(), font, theme::colors().text, view.width() - 130.0);
    let area = Area::new(Id::unique("banner")).pivot(Align2::CENTER_BOTTOM);
    let frame = floating().stroke(Stroke::new(1.0, color)).inner_margin(vec2(10.0, 5.0));
    let content = |ui: &mut Ui| {
        ui.label(widgets::icon(icon).color(color));
        ui.label(text);
        widgets::icon_button(ui, Icon::X, "Dismiss").clicked()
    };
    let area = area.fixed_pos(view.center_bottom() - vec2(0.0, 12.0));
    area.show(ui.ctx(), |ui| frame.show(ui, |ui| ui.horizontal(content).inner).inner).inner
}
