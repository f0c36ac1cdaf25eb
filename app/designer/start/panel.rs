//! The panel that greets a new user, beside a working example.

use super::Start;
use crate::action::Actions;
use crate::command::Command;
use crate::context::PanelContext;
use crate::widgets::panel_frame;
use crate::{IN_BROWSER, theme, widgets};
use eframe::egui::containers::panel::PanelState;
use eframe::egui::{
    Align, Align2, Frame, Label, Layout, Margin, Panel, RichText, Role, ScrollArea, Sense, Ui, vec2,
};
use lucide_icons::Icon;
use pasteup_document::name_of;
use pasteup_runtime::recognize::DataSet;
use std::path::Path;

const WIDTH: f32 = 376.0;
const SHOWN_RECENT: usize = 4;

impl Start {
    /// Shows the start panel. `example` is the open example. The gallery renders no thumbnails
    /// until `may_render` is true.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        context: &PanelContext<'_>,
        example: Option<&str>,
        may_render: bool,
        actions: &mut Actions,
    ) {
        // Match the inspector's width, so that the canvas doesn't shift when the inspector returns.
        let inspector = PanelState::load(ui.ctx(), ui.scope_id().with("inspector"));
        let width = inspector.map_or(WIDTH, |panel| panel.size().x);
        let panel = Panel::right("start").frame(panel_frame(0, 0)).resizable(false);
        panel.exact_size(width).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                let frame = Frame::new().inner_margin(Margin::symmetric(14, 10));
                frame.show(ui, |ui| self.fill(ui, context, example, may_render, actions));
            });
        });
    }

    fn fill(
        &mut self,
        ui: &mut Ui,
        context: &PanelContext<'_>,
        example: Option<&str>,
        may_render: bool,
        actions: &mut Actions,
    ) {
        ui.horizontal(|ui| {
            ui.heading("Start from your images");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if widgets::icon_button(ui, Icon::X, "Close the start panel").clicked() {
                    actions.command(Command::Start);
                }
            });
        });
        widgets::well().show(ui, |ui| {
            ui.take_available_width();
            ui.spacing_mut().item_spacing.y = 8.0;
            match &self.data {
                Some(data) if own_data(ui, data, actions) => self.data = None,
                Some(_) => {}
                None => invitation(ui, actions),
            }
        });

        for (index, file) in context.preferences.recent().take(SHOWN_RECENT).enumerate() {
            if index == 0 {
                widgets::section(ui, "Recent");
            }
            if recent_row(ui, file) {
                actions.command(Command::OpenRecent(index));
            }
            ui.add_space(-ui.spacing().item_spacing.y);
        }

        widgets::section(ui, "Examples");
        if let Some(name) = self.gallery.show(ui, example, may_render) {
            actions.command(Command::OpenExample(name));
        }
    }
}

fn invitation(ui: &mut Ui, actions: &mut Actions) {
    let text = "Open a folder, or drop it here: class folders, loose images, or a COCO, YOLO or \
                Pascal VOC data set.";
    let promise = if IN_BROWSER { " Your files never leave this browser." } else { "" };
    ui.label(RichText::new(format!("{text}{promise}")).size(12.5).color(theme::colors().muted));
    ui.horizontal(|ui| {
        let (data, graph) = (Command::OpenData, Command::Open);
        if widgets::primary_labelled_button(ui, data.icon(), data.label(), vec2(0.0, theme::ROW))
            .clicked()
        {
            actions.command(data);
        }
        if widgets::labelled_button(ui, graph.icon(), "Open a graph…").clicked() {
            actions.command(graph);
        }
    });
}

/// Shows the user's data set. Returns whether the user wants it forgotten.
fn own_data(ui: &mut Ui, data: &DataSet, actions: &mut Actions) -> bool {
    let colors = theme::colors();
    ui.horizontal(|ui| {
        ui.label(widgets::icon(Icon::CircleCheck).color(colors.good));
        ui.add(Label::new(RichText::new(&data.name).font(theme::strong(13.0))).truncate());
    });
    ui.add_space(-8.0);
    let next = "Pick an example to try on them, select a node to tune it, and then export.";
    ui.label(RichText::new(format!("{}. {next}", data.summary)).size(12.5).color(colors.muted));
    let buttons = ui.horizontal(|ui| {
        if widgets::labelled_button(ui, Command::OpenData.icon(), "Other data…").clicked() {
            actions.command(Command::OpenData);
        }
        let forget = ui.button("Forget it");
        forget.on_hover_text("Open the next examples on the built-in scenes.").clicked()
    });
    buttons.inner
}

fn recent_row(ui: &mut Ui, file: &Path) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 26.0), Sense::click());
    let (colors, painter, name) = (theme::colors(), ui.painter(), name_of(file));
    widgets::name(&response, Role::Button, &format!("Open {name}"));
    if response.hovered() || response.has_focus() {
        painter.rect_filled(rect, theme::RADIUS, colors.field);
    }
    let (icon, text) = rect.split_left_right_at_x(rect.left() + 26.0);
    widgets::paint_icon(painter, icon, Icon::Workflow, 14.0, colors.muted);
    let left = Align2::LEFT_CENTER;
    let used = widgets::paint_line(painter, text, left, &name, theme::regular(13.0), colors.text);
    let (rest, folder) =
        (text.with_min_x(text.left() + used + 10.0), file.parent().unwrap_or(file));
    widgets::paint_line(
        painter,
        rest,
        left,
        &folder.display().to_string(),
        theme::regular(11.5),
        colors.faint,
    );
    response.on_hover_text(file.display().to_string()).clicked()
}
