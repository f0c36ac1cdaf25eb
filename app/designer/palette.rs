//! The command palette: a fuzzy search over commands, examples, recent graphs and nodes.

use crate::action::{Action, Actions};
use crate::command::{Command, entries};
use crate::context::PanelContext;
use crate::{theme, widgets};
use eframe::egui::text_edit::TextEditState;
use eframe::egui::{
    Align2, Area, Context, Event, Frame, Id, Modal, Order, Response, Role, ScrollArea, Sense, Ui,
    vec2,
};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use lucide_icons::Icon;
use pasteup_assets::EXAMPLES;
use pasteup_document::name_of;
use std::cmp::Reverse;
use std::sync::LazyLock;

const WIDTH: f32 = 520.0;
const ROW: f32 = 30.0;
const ROWS: f32 = 11.5;

#[derive(Default)]
pub struct Palette {
    query: String,
    highlighted: usize,
}

struct Item {
    label: String,
    icon: Icon,
    /// The menu or list that also has this item.
    group: &'static str,
    shortcut: String,
    is_enabled: bool,
    action: Action,
}

fn palette_items(ctx: &Context, context: &PanelContext<'_>) -> Vec<Item> {
    let item = |command: Command, label, icon, group| Item {
        label,
        icon,
        group,
        shortcut: command.shortcut_text(ctx),
        is_enabled: context.is_enabled(command),
        action: Action::Command(command),
    };
    let mut listed: Vec<_> = entries().filter(|entry| entry.command != Command::Palette).collect();
    listed.sort_by_key(|entry| entry.menu);
    let commands = listed
        .into_iter()
        .map(|entry| item(entry.command, entry.label.to_owned(), entry.icon, entry.menu.0.title()));
    let nodes = context.graph().nodes.iter().map(|(id, node)| Item {
        label: format!("Go to {id} ({})", node.operator),
        icon: Icon::Crosshair,
        group: "Node",
        shortcut: String::new(),
        is_enabled: true,
        action: Action::Reveal(id.clone()),
    });
    let recent = context.preferences.recent().enumerate().map(|(index, file)| {
        item(Command::OpenRecent(index), format!("Open {}", name_of(file)), Icon::History, "Recent")
    });
    let examples = EXAMPLES.iter().map(|(name, _)| {
        item(
            Command::OpenExample(name),
            format!("Open the example {name}"),
            Icon::BookOpen,
            "Example",
        )
    });
    commands.chain(nodes).chain(recent).chain(examples).collect()
}

impl Palette {
    /// Returns whether the palette stays open.
    pub fn show(
        &mut self,
        ctx: &Context,
        context: &PanelContext<'_>,
        actions: &mut Actions,
    ) -> bool {
        let id = Id::unique("palette");
        let area = Area::new(id).order(Order::Foreground).sense(Sense::hover());
        let modal = Modal::new(id)
            .area(area.anchor(Align2::CENTER_TOP, [0.0, 64.0]))
            .backdrop_color(theme::colors().backdrop.gamma_multiply(0.5))
            .frame(Frame::popup(&ctx.global_style()).inner_margin(8).corner_radius(12))
            .show(ctx, |ui| self.show_search_list(ui, palette_items(ctx, context)));
        let is_dismissed = modal.should_close();
        match modal.inner {
            Some(action) => actions.push(action),
            None if is_dismissed => ctx.request_repaint(),
            None => return true,
        }
        false
    }

    /// Captures text typed in the frame or two before the field gets the focus.
    fn take_early_text(&mut self, ui: &Ui, field: Id) {
        let take = |event: &Event| match event {
            Event::Text(text) => {
                self.query += text;
                false
            }
            _ => true,
        };
        ui.input_mut(|input| input.events.retain(take));
        // A fresh state puts the cursor at the end.
        TextEditState::default().store(ui.ctx(), field);
    }

    fn show_search_list(&mut self, ui: &mut Ui, items: Vec<Item>) -> Option<Action> {
        ui.set_width(WIDTH);
        let id = Id::unique("palette's field");
        if !ui.memory(|memory| memory.has_focus(id)) {
            self.take_early_text(ui, id);
        }
        let words = ("Command", "Type a command, a node or an example");
        let typed = widgets::search_field(ui, id, words, &mut self.query);

        let scored =
            items.into_iter().filter_map(|item| Some((score(&self.query, &item.label)?, item)));
        let mut found: Vec<_> = scored.collect();
        found.sort_by_key(|(score, item)| (Reverse(*score), !item.is_enabled));
        self.highlighted = typed.highlighted(self.highlighted, found.len());

        let (mut chosen, height) = (None, ROW * ROWS);
        let list = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
        list.auto_shrink([false, true]).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            if found.is_empty() {
                ui.add_space(6.0);
                widgets::note(ui, "  Nothing matches.");
                ui.add_space(6.0);
            }
            for (index, (_, item)) in found.into_iter().enumerate() {
                let is_highlighted = index == self.highlighted;
                let row =
                    ui.add_enabled_ui(item.is_enabled, |ui| row(ui, &item, is_highlighted)).inner;
                if is_highlighted && typed.has_moved() {
                    row.scroll_to_me(None);
                }
                if item.is_enabled && (row.clicked() || is_highlighted && typed.is_entered) {
                    chosen = Some(item.action);
                }
            }
        });
        chosen
    }
}

fn row(ui: &mut Ui, item: &Item, is_highlighted: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::CLICK);
    widgets::name(&response, Role::Button, &item.label);
    if !ui.is_rect_visible(rect) {
        return response;
    }
    let (colors, painter) = (theme::colors(), ui.painter());
    if is_highlighted || response.hovered() {
        painter.rect_filled(
            rect,
            theme::RADIUS,
            if is_highlighted { colors.hover } else { colors.field },
        );
    }
    let (icon, text) =
        rect.with_max_x(rect.right() - 10.0).split_left_right_at_x(rect.left() + 34.0);
    widgets::paint_icon(painter, icon, item.icon, 14.0, colors.muted);
    let small = || theme::regular(11.5);
    let keys = widgets::paint_line(
        painter,
        text,
        Align2::RIGHT_CENTER,
        &item.shortcut,
        small(),
        colors.muted,
    );
    let (text, left) = (text.with_max_x(text.right() - keys - 10.0), Align2::LEFT_CENTER);
    let used =
        widgets::paint_line(painter, text, left, &item.label, theme::regular(13.0), colors.text);
    let rest = text.with_min_x(text.left() + used + 10.0);
    widgets::paint_line(painter, rest, left, item.group, small(), colors.faint);
    response
}

/// How well `label` matches, if it has the query's letters in their order. Among equals the shorter
/// label wins, but an empty query keeps the list's order.
fn score(query: &str, label: &str) -> Option<(i64, Reverse<usize>)> {
    static MATCHER: LazyLock<SkimMatcherV2> =
        LazyLock::new(|| SkimMatcherV2::default().respect_case());
    let query: String = query.to_lowercase().split_whitespace().collect();
    let len = if query.is_empty() { 0 } else { label.len() };
    // Case is folded here, as the matcher would fold only ASCII's.
    Some((MATCHER.fuzzy_match(&label.to_lowercase(), &query)?, Reverse(len)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn initials_and_runs_of_letters_beat_scattered_ones() {
        let labels = ["Save as…", "Save", "Select all", "Zoom to fit", "Zoom out", "Open data…"];
        let best = |query| labels.into_iter().max_by_key(|label| score(query, label)).unwrap();
        let found = ["save", "sal", "ztf", "zo out", "DATA"].map(best);
        assert_eq!(found, ["Save", "Select all", "Zoom to fit", "Zoom out", "Open data…"]);
        assert_eq!(score("evas", "Save"), None);
    }
}
