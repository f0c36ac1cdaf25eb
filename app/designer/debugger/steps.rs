//! The list of steps.

use super::session::{Focus, Session};
use crate::action::{Action, Actions};
use crate::{theme, widgets};
use eframe::egui::{Align2, Color32, Rect, Response, Role, ScrollArea, Sense, Stroke, Ui, vec2};
use lucide_icons::Icon;
use pasteup_runtime::debug::{Step, Summary, brief_time};
use std::collections::BTreeSet;

pub const LINE: f32 = 22.0;
const GUTTER: f32 = 20.0;
/// Each column's title, minimum width, and fraction of the remaining width.
const COLUMNS: [(&str, f32, f32); 6] = [
    ("Node", 80.0, 0.4),
    ("Type", 32.0, 0.06),
    ("Shape", 152.0, 0.26),
    ("Device", 44.0, 0.05),
    ("Range", 98.0, 0.23),
    ("Time", 52.0, 0.0),
];

/// One wire of a step, or a node that has yet to run.
struct Line<'a> {
    node: &'a str,
    summary: Option<&'a Summary>,
    /// Set only on a node's first line.
    step: Option<&'a Step>,
    is_first: bool,
}

/// A list this narrow has only its names and times.
pub const NARROW: f32 = 190.0;

fn cells(rect: Rect) -> [Rect; COLUMNS.len()] {
    if rect.width() <= NARROW {
        let inner =
            Rect::from_x_y_ranges(rect.left() + GUTTER..=rect.right() - 10.0, rect.y_range());
        let (name, time) = inner.split_left_right_at_x(inner.right() - 52.0);
        return [name, Rect::NOTHING, Rect::NOTHING, Rect::NOTHING, Rect::NOTHING, time];
    }
    let (least, room): (f32, f32) =
        (COLUMNS.iter().map(|column| column.1).sum(), rect.width() - GUTTER - 6.0);
    let mut left = rect.left() + GUTTER;
    COLUMNS.map(|(_, width, fraction)| {
        let width = width * (room / least).min(1.0) + fraction * (room - least).max(0.0);
        left += width;
        Rect::from_x_y_ranges(left - width..=left - 4.0, rect.y_range())
    })
}

fn paint_cells(
    ui: &Ui,
    cells: [Rect; COLUMNS.len()],
    texts: [(&str, Color32); COLUMNS.len()],
    size: f32,
) {
    for (at, (cell, (text, color))) in cells.into_iter().zip(texts).enumerate() {
        let align =
            if at + 1 == COLUMNS.len() { Align2::RIGHT_CENTER } else { Align2::LEFT_CENTER };
        if cell.is_positive() {
            widgets::paint_line(ui.painter(), cell, align, text, theme::regular(size), color);
        }
    }
}

/// Allocates a clickable list row, and paints its background.
pub fn line(ui: &mut Ui, name: &str, is_selected: bool) -> (Rect, Response) {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), LINE), Sense::click());
    widgets::name(&response, Role::Button, name);
    if is_selected {
        ui.painter().rect_filled(
            rect,
            theme::RADIUS,
            theme::colors().accent_fill.gamma_multiply(0.45),
        );
    } else if response.contains_pointer() || response.has_focus() {
        ui.painter().rect_filled(rect, theme::RADIUS, theme::colors().text.gamma_multiply(0.05));
    }
    (rect, response)
}

impl Session {
    /// Shows the list of steps. Returns the node whose breakpoint was clicked.
    pub fn show_steps(
        &mut self,
        ui: &mut Ui,
        breakpoints: &BTreeSet<String>,
        actions: &mut Actions,
    ) -> Option<String> {
        ui.spacing_mut().item_spacing.y = 0.0;
        let (head, _) =
            ui.allocate_exact_size(vec2(ui.available_width(), theme::ROW), Sense::hover());
        paint_cells(
            ui,
            cells(head),
            COLUMNS.map(|(title, ..)| (title, theme::colors().faint)),
            11.5,
        );
        ui.painter().hline(head.x_range(), head.bottom(), Stroke::new(1.0, theme::colors().line));
        ui.add_space(3.0);

        let scrolls = std::mem::take(&mut self.has_new_focus);
        let (status, shown) = (&self.status, self.summary().map(|summary| &summary.wire));
        let done = status.rows.iter().flat_map(|row| {
            row.summaries.iter().enumerate().map(|(at, summary)| Line {
                node: &row.step.node,
                summary: Some(summary),
                step: (at == 0).then_some(&row.step),
                is_first: at == 0,
            })
        });
        let waiting = status.nodes.iter().skip(status.rows.len());
        let lines = done.chain(waiting.map(|node| Line {
            node,
            summary: None,
            step: None,
            is_first: true,
        }));
        let (mut toggled, mut focus) = (None, None);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for one in lines {
                let wire = one.summary.map(|summary| &summary.wire);
                let is_shown = one.node == self.focus.node && wire == shown;
                let name = format!("Step {}", wire.map_or(one.node, String::as_str));
                let (rect, response) = line(ui, &name, is_shown);
                if is_shown && scrolls {
                    // Also scroll the following line into view, as that node runs next.
                    ui.scroll_to_rect(rect.with_max_y(rect.bottom() + LINE), None);
                }
                if response.clicked() {
                    focus = Some(Focus { node: one.node.to_owned(), wire: wire.cloned() });
                }
                if ui.is_rect_visible(rect) {
                    self.paint_line(ui, rect, &one);
                    response.on_hover_ui(|ui| details(ui, &one));
                }
                if one.is_first && breakpoint(ui, rect, one.node, breakpoints.contains(one.node)) {
                    toggled = Some(one.node.to_owned());
                }
            }
        });
        if let Some(focus) = focus {
            actions.push(Action::Reveal(focus.node.clone()));
            self.focus = focus;
        }
        toggled
    }

    fn paint_line(&self, ui: &Ui, rect: Rect, line: &Line<'_>) {
        let (colors, status, mut cells) = (theme::colors(), &self.status, cells(rect));
        let [name, _, shape, _, range, _] = &mut cells;
        if line.is_first && status.replaced.iter().any(|node| node == line.node) {
            let badge = name.with_min_x(name.right() - 14.0);
            widgets::paint_icon(ui.painter(), badge, Icon::Replace, 12.0, colors.violet);
            name.max.x -= 16.0;
        }
        let Some(summary) = line.summary else {
            let (remark, color) = match (status.next_node() == Some(line.node), &status.failure) {
                (true, Some(_)) => ("fails", colors.error),
                (true, None) => ("runs next", colors.warning),
                (false, _) => ("", colors.faint),
            };
            let mut texts = [("", color); COLUMNS.len()];
            (texts[0].0, texts[2].0) = (line.node, remark);
            return paint_cells(ui, cells, texts, 12.0);
        };
        let was_run = !summary.dtype.is_empty();
        if !was_run {
            shape.max.x = rect.right() - 60.0;
        }
        let fitting = |cell: Rect, long: &str, short: &str| {
            let whole =
                ui.painter().layout_no_wrap(long.to_owned(), theme::regular(12.0), colors.text);
            if whole.size().x <= cell.width() { long } else { short }.to_owned()
        };
        let axes = summary.shape.split(' ').next().unwrap_or_default();
        let shape = fitting(*shape, &summary.shape, axes);
        let range = match (summary.range_text(), summary.with_nan.is_empty()) {
            (text, true) => (text, colors.muted),
            (text, false) => (fitting(*range, &format!("NaN  {text}"), "NaN"), colors.warning),
        };
        let port = summary.wire.strip_prefix(line.node).filter(|_| !line.is_first);
        let name = port.map_or(summary.wire.clone(), |port| format!("  {port}"));
        let time = line.step.map(|step| brief_time(step.time())).unwrap_or_default();
        let texts = [
            (&*name, if line.is_first { colors.text } else { colors.muted }),
            (&*summary.dtype, colors.muted),
            if was_run {
                (&*shape, colors.muted)
            } else {
                ("no sample takes this branch", colors.faint)
            },
            (summary.device(), colors.muted),
            (&*range.0, range.1),
            (&*time, colors.muted),
        ];
        paint_cells(ui, cells, texts, 12.0);
    }
}

/// A line's tooltip, with the details that its cells may have truncated.
fn details(ui: &mut Ui, line: &Line<'_>) {
    let Some(summary) = line.summary else { return widgets::note(ui, "It has not run yet.") };
    ui.label(format!("{}  {} {}", summary.wire, summary.dtype, summary.shape));
    if summary.range.is_some() {
        widgets::note(ui, &format!("Values: {}", summary.range_text()));
    }
    if !summary.with_nan.is_empty() {
        widgets::note(
            ui,
            &format!("NaN in {}", widgets::counted(summary.with_nan.len(), "sample")),
        );
    }
    line.step.into_iter().for_each(|step| widgets::note(ui, &super::profile::parts_in_words(step)));
}

/// The breakpoint dot before a line. Returns whether it was clicked.
fn breakpoint(ui: &Ui, line: Rect, node: &str, is_set: bool) -> bool {
    let rect = line.with_max_x(line.left() + GUTTER);
    let response = ui.interact(rect, ui.make_persistent_id(("breakpoint", node)), Sense::click());
    widgets::name(&response, Role::Button, &format!("Pause before {node}"));
    if is_set {
        ui.painter().circle_filled(rect.center(), 4.5, theme::colors().error);
    } else if ui.rect_contains_pointer(line) || response.has_focus() {
        ui.painter().circle_stroke(rect.center(), 4.0, Stroke::new(1.0, theme::colors().faint));
    }
    response.on_hover_text("A breakpoint pauses the batch before this node.").clicked()
}
