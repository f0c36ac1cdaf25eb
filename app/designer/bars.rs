//! The menu bar, the status bar, and what floats over the canvas.

use super::action::Actions;
use super::app::Designer;
use super::command::{Command, Menu, entries};
use super::editor::EditCommand;
use super::{IN_BROWSER, canvas, theme, widgets};
use eframe::egui::containers::menu::{MenuBar, SubMenuButton};
use eframe::egui::{
    Align, Align2, Area, Button, Color32, Frame, Id, Label, Layout, Rect, RichText, ScrollArea,
    Stroke, TextStyle, Ui, vec2,
};
use lucide_icons::Icon;
use pasteup_assets::EXAMPLES;
use pasteup_document::name_of;

const MENU_WIDTH: f32 = 220.0;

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
fn tooltip(ui: &Ui, command: Command) -> String {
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

impl Designer {
    pub(super) fn show_menu_bar(&self, ui: &mut Ui, actions: &mut Actions) {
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
                    let area =
                        ScrollArea::vertical().max_height(height).min_scrolled_height(height);
                    area.show(ui, |ui| self.fill_menu(ui, menu, actions));
                });
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                self.show_tools(ui, actions);
                free = ui.available_rect_before_wrap().shrink2(vec2(12.0, 0.0));
            });
        });
        let (marker, color) = if self.is_unsaved() {
            ("  •  edited", theme::colors().text)
        } else {
            ("", theme::colors().muted)
        };
        let title = widgets::line(
            ui.painter(),
            &(self.title() + marker),
            theme::regular(13.0),
            color,
            free.width(),
        );
        let middle = Align2::CENTER_CENTER.align_size_within_rect(title.size(), bar.response.rect);
        let left = middle.left().min(free.right() - middle.width()).max(free.left());
        ui.painter().galley([left, middle.top()].into(), title, color);
    }

    fn fill_menu(&self, ui: &mut Ui, menu: Menu, actions: &mut Actions) {
        style_menu(ui);
        let mut entries: Vec<_> = entries().filter(|entry| entry.menu.0 == menu).collect();
        entries.sort_by_key(|entry| entry.menu);
        for (index, group) in entries.chunk_by(|a, b| a.menu == b.menu).enumerate() {
            if index > 0 {
                ui.separator();
            }
            for entry in group {
                menu_entry(ui, entry.command, self.is_enabled(entry.command), actions);
                if entry.command == Command::Open {
                    self.list_graphs(ui, actions);
                }
            }
        }
    }

    fn list_graphs(&self, ui: &mut Ui, actions: &mut Actions) {
        let mut entry = |ui: &mut Ui, command, label: &str, help: &str| {
            if widgets::labelled_button(ui, Icon::Workflow, label).on_hover_text(help).clicked() {
                actions.command(command);
            }
        };
        // A page can't open a file by its path.
        if !IN_BROWSER {
            submenu(ui, Icon::History, "Open recent", |ui| {
                for (index, file) in self.preferences.recent().enumerate() {
                    entry(ui, Command::OpenRecent(index), &name_of(file), &file.to_string_lossy());
                }
                if self.preferences.recent().next().is_none() {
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

    /// Laid out from the right.
    fn show_tools(&self, ui: &mut Ui, actions: &mut Actions) {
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
            tool(ui, command, self.is_enabled(command), actions);
        }
        ui.separator();
        for command in [Command::Palette, Command::Start, Command::OpenData] {
            tool(ui, command, true, actions);
        }
    }

    pub(super) fn show_status_bar(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.horizontal(|ui| {
            let (colors, problems) = (theme::colors(), self.document.problems());
            let ((color, icon), text) =
                match problems.iter().min_by_key(|problem| !problem.is_error()) {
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
                RichText::new(widgets::counted(self.graph().nodes.len(), "node")).small().weak(),
            );
            self.viewer.show_status(ui, actions);
            self.runner.show_status(ui);
            ui.add_space(16.0);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let hints = self.viewer.hints().unwrap_or(canvas::HINTS);
                ui.add(Label::new(RichText::new(hints).small().weak()).truncate());
            });
        });
    }

    /// One message at the foot of `view`: what is being waited for, was refused, or has been done.
    pub(super) fn show_banner(&mut self, ui: &Ui, view: Rect) {
        let (colors, now) = (theme::colors(), ui.ctx().time());
        self.notice.take_if(|(_, until)| *until <= now);
        if let Some(name) = self.start.looking_at() {
            if banner(ui, view, (colors.accent, Icon::Search), &format!("Looking at “{name}”…"))
            {
                self.start.stop_looking();
            }
        } else if self.refusal.is_some() {
            self.refusal.take_if(|reason| banner(ui, view, (colors.error, Icon::Ban), reason));
        } else if let Some((_, until)) = self.notice {
            ui.ctx().request_repaint_after_secs((until - now) as f32);
            self.notice.take_if(|(text, _)| banner(ui, view, (colors.accent, Icon::Info), text));
        }
    }
}

pub fn floating() -> Frame {
    Frame::new()
        .fill(theme::colors().panel)
        .stroke(Stroke::new(1.0, theme::colors().line))
        .corner_radius(8)
        .inner_margin(3)
}

/// Returns whether it was dismissed.
fn banner(ui: &Ui, view: Rect, (color, icon): (Color32, Icon), text: &str) -> bool {
    // A quoted line of a file has a marker under it.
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
