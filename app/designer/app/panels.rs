//! Lays out the panels.

use super::Designer;
use crate::action::Actions;
use crate::canvas::{self, Canvas, CanvasInputs};
use crate::context::PanelContext;
use crate::debugger::Debugger;
use crate::inspector::Inspector;
use crate::viewer::Viewer;
use crate::widgets::panel_frame;
use crate::{IN_BROWSER, bars, code, theme};
use eframe::egui::{CentralPanel, Context, Frame, Panel, Rect, Ui};
use lucide_icons::Icon;

impl Designer {
    pub(super) fn show_panels(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let (title, is_unsaved, disabled) =
            (self.title(), self.is_unsaved(), self.disabled_commands());
        let Self {
            document, selection, preferences, editor, viewer, debugger, files, start, ..
        } = self;
        let context = &PanelContext { document, selection, preferences, disabled };

        Panel::top("menu bar")
            .frame(panel_frame(10, 6))
            .show(ui, |ui| bars::show_menu_bar(ui, context, &title, is_unsaved, actions));
        files.show_file_change(ui, context.document, actions);
        code::ask_permission(ui, context, actions);
        Panel::bottom("status bar").frame(panel_frame(8, 1)).show(ui, |ui| {
            bars::show_status_bar(ui, context, actions, |ui, actions| {
                viewer.show_status(ui, actions);
                self.runner.show_status(ui);
                viewer.hints().unwrap_or(canvas::HINTS)
            });
        });

        start.is_open &= context.selection.is_empty();
        if start.is_open {
            // In a browser the gallery would compete with the first preview, which has only one core.
            let may_render = !IN_BROWSER || viewer.has_answered();
            start.show(ui, context, files.source.example, may_render, actions);
        } else {
            show_inspector(ui, context, &mut editor.inspector, actions);
        }

        let mut view = ui.available_rect_before_wrap();
        debugger
            .update(ui.ctx(), context, |wanted| files.picker(ui.ctx(), context.document, wanted));
        if debugger.is_open() && !viewer.covers_canvas() {
            debugger.show(ui, context, actions);
        } else {
            viewer.show(ui, context, actions);
        }
        if !viewer.covers_canvas() {
            self.code.show(ui, context, actions);
            view = ui.available_rect_before_wrap();
            show_canvas(ui, context, &mut editor.canvas, viewer, debugger, actions);
        }
        self.show_banner(ui, view);
    }

    pub(super) fn show_palette(&mut self, ctx: &Context, actions: &mut Actions) {
        let Some(mut palette) = self.palette.take() else { return };
        let Self { document, selection, preferences, .. } = &*self;
        let context =
            PanelContext { document, selection, preferences, disabled: self.disabled_commands() };
        self.palette = palette.show(ctx, &context, actions).then_some(palette);
    }

    /// Shows at most one banner at the bottom of `view`: data set detection in progress, else an
    /// error, else a notice.
    fn show_banner(&mut self, ui: &Ui, view: Rect) {
        let (colors, now) = (theme::colors(), ui.ctx().time());
        self.notice.take_if(|(_, until)| *until <= now);
        if let Some(name) = self.start.recognizing() {
            if bars::banner(
                ui,
                view,
                (colors.accent, Icon::Search),
                &format!("Looking at “{name}”…"),
            ) {
                self.start.stop_recognizing();
            }
        } else if self.refusal.is_some() {
            self.refusal
                .take_if(|reason| bars::banner(ui, view, (colors.error, Icon::Ban), reason));
        } else if let Some((_, until)) = self.notice {
            ui.ctx().request_repaint_after_secs((until - now) as f32);
            self.notice
                .take_if(|(text, _)| bars::banner(ui, view, (colors.accent, Icon::Info), text));
        }
    }
}

fn show_inspector(
    ui: &mut Ui,
    context: &PanelContext<'_>,
    inspector: &mut Inspector,
    actions: &mut Actions,
) {
    let width = ui.available_width();
    Panel::right("inspector")
        .frame(panel_frame(0, 0))
        .resizable(true)
        .default_size(376.0)
        .size_range(350.0..=(width * 0.5).max(376.0))
        .show(ui, |ui| inspector.show(ui, context.document, context.selection, actions));
}

fn show_canvas(
    ui: &mut Ui,
    context: &PanelContext<'_>,
    canvas: &mut Canvas,
    viewer: &mut Viewer,
    debugger: &mut Debugger,
    actions: &mut Actions,
) {
    let inputs = CanvasInputs { context, viewer, debugger };
    let panel = CentralPanel::no_frame().frame(Frame::new().fill(theme::colors().canvas));
    let shown = panel.show(ui, |ui| {
        let report = canvas.show(ui, &inputs, actions);
        canvas::tools::show(ui, canvas, &inputs, actions);
        report
    });
    viewer.set_visible_nodes(shown.inner.visible_nodes);
    if let Some(node) = shown.inner.toggled_breakpoint {
        debugger.toggle_breakpoint(&node);
        ui.ctx().request_repaint();
    }
}
