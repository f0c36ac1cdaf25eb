//! The inspector's list of the checker's errors and warnings.

use crate::action::{Action, Actions, Selection};
use crate::{theme, widgets};
use eframe::egui::{
    Align2, Button, CursorIcon, Rect, RichText, Role, ScrollArea, Sense, Ui, Vec2, vec2,
};
use lucide_icons::Icon;
use pasteup_document::{Document, OUTPUTS};
use pasteup_ir::error::{Place, Problem};

const MAX_HEIGHT: f32 = 140.0;

/// The card on which a problem shows.
fn key_of(problem: &Problem) -> &str {
    problem.place.node().unwrap_or(OUTPUTS)
}

fn errors_first(document: &Document) -> Vec<&Problem> {
    let mut problems: Vec<&Problem> = document.problems().iter().collect();
    problems.sort_by_key(|problem| !problem.is_error());
    problems
}

#[derive(Default)]
pub struct ProblemList {
    is_folded: bool,
    /// Whether the list has yet to scroll to the problem that the user jumped to.
    has_jumped: bool,
}

impl ProblemList {
    /// The key of the next card that has a problem, after the selected card and wrapping around.
    pub fn next(&mut self, document: &Document, selection: &Selection) -> Option<String> {
        (self.is_folded, self.has_jumped) = (false, true);
        let mut keys: Vec<&str> = Vec::new();
        for key in errors_first(document).into_iter().map(key_of) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        let current = keys.iter().position(|key| selection.last().is_some_and(|last| last == key));
        current.and_then(|at| keys.get(at + 1)).or(keys.first()).map(|key| (*key).to_owned())
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        document: &Document,
        selection: &Selection,
        actions: &mut Actions,
    ) {
        let chevron =
            widgets::icon(if self.is_folded { Icon::ChevronRight } else { Icon::ChevronDown });
        let title = RichText::new("Problems").font(theme::strong(12.5));
        let count = RichText::new(document.problems().len().to_string()).small().weak();
        let heading = ui.add(Button::new((chevron, title, count)).frame(false));
        self.is_folded ^= heading.accessible_name("Problems").clicked();
        if self.is_folded {
            return;
        }
        let list = ScrollArea::vertical().max_height(MAX_HEIGHT).min_scrolled_height(MAX_HEIGHT);
        list.auto_shrink([false, true]).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            for problem in errors_first(document) {
                let is_current = selection.last().is_some_and(|key| key == key_of(problem));
                let scrolls = is_current && std::mem::take(&mut self.has_jumped);
                if row(ui, problem, is_current, scrolls) {
                    actions.push(Action::Reveal(key_of(problem).to_owned()));
                }
            }
        });
    }
}

/// Shows one problem. Returns whether it was clicked.
fn row(ui: &mut Ui, problem: &Problem, is_current: bool, scrolls: bool) -> bool {
    let (colors, width) = (theme::colors(), ui.available_width());
    let message = ui.painter().layout(
        problem.message.clone(),
        theme::regular(12.0),
        colors.muted,
        width - 34.0,
    );
    let (rect, response) =
        ui.allocate_exact_size(vec2(width, message.size().y + 25.0), Sense::click());
    widgets::name(&response, Role::Button, &problem.to_string());
    if scrolls {
        response.scroll_to_me(None);
    }
    if ui.is_rect_visible(rect) {
        let painter = ui.painter();
        if is_current || response.hovered() || response.has_focus() {
            painter.rect_filled(rect, theme::RADIUS, colors.field);
        }
        let (color, icon) = theme::problem_look(problem);
        widgets::paint_icon(
            painter,
            Rect::from_min_size(rect.min, Vec2::splat(24.0)),
            icon,
            13.0,
            color,
        );
        let place = match &problem.place {
            Place::Node(node) => node.clone(),
            Place::Argument(node, name) | Place::Value(node, name) => format!("{node}  ›  {name}"),
            Place::Output(name) => format!("Outputs  ›  {name}"),
            Place::Field(_) => "Graph".to_owned(),
        };
        let text = Rect::from_min_max(rect.min + vec2(25.0, 4.0), rect.max - vec2(8.0, 4.0));
        widgets::paint_line(
            painter,
            text,
            Align2::LEFT_TOP,
            &place,
            theme::strong(12.0),
            colors.text,
        );
        painter.galley(text.min + vec2(0.0, 16.0), message, colors.muted);
    }
    response.on_hover_cursor(CursorIcon::PointingHand).clicked()
}
