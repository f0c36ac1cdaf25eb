//! The column beside the canvas: the sources, the list of pastes, and the tools that change it.

use super::LayoutInspector;
use super::arguments::{self, OPERATOR};
use super::editing::{Step, Subject};
use super::gesture::Grip;
use crate::designer::action::Actions;
use crate::designer::drawing::{self, Textures};
use crate::designer::{theme, widgets};
use crate::layout::ledger::{self, Row};
use crate::layout::shape::Drawing;
use crate::layout::sources::Shelf;
use crate::layout::view::{Focus, View};
use eframe::egui::{Align, Frame, Layout, Margin, Panel, Role, ScrollArea, Sense, Ui, vec2};
use lucide_icons::Icon;

impl LayoutInspector {
    /// Returns what the pointer is on.
    pub(super) fn side(
        &mut self,
        ui: &mut Ui,
        subject: Subject<'_>,
        textures: &Textures,
        actions: &mut Actions,
    ) -> Option<Focus> {
        let padded = |y| Frame::new().inner_margin(Margin::symmetric(12, y));
        if subject.node.operator == OPERATOR && !self.shows_coverage && self.replayed.is_none() {
            Panel::bottom("paste tools").frame(padded(8)).show(ui, |ui| self.tools(ui, subject, actions));
        }
        let content = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            if self.shows_coverage {
                let survey = self.survey.as_ref()?.as_ref().ok()?;
                return self.rows(ui, subject.view, &ledger::survey_rows(&survey.0));
            }
            let in_sources = self.sources(ui, subject, textures, actions);
            in_sources.or(self.rows(ui, subject.view, &ledger::rows(subject.view)))
        };
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| padded(12).show(ui, content).inner).inner
    }

    fn sources(
        &mut self,
        ui: &mut Ui,
        subject: Subject<'_>,
        textures: &Textures,
        actions: &mut Actions,
    ) -> Option<Focus> {
        let shelf = Shelf::new(subject.view, ui.cursor().min.into(), ui.available_width());
        let response = ui.allocate_rect(drawing::rect(shelf.frame()), Sense::CLICK | Sense::DRAG);
        widgets::name(&response, Role::Image, "Sources");
        let grab = |point| match shelf.focus_at(point)? {
            Focus::Paste(paste) => {
                Some((paste, Grip::Region, shelf.placement(subject.view.patches[paste].source).scale))
            }
            _ => None,
        };
        self.editor.handle(ui, &response, subject, grab, actions);
        let mut shapes = Drawing::default();
        shelf.draw(&mut shapes, self.look.focus);
        drawing::paint(ui.painter(), shapes, textures);
        shelf.focus_at(response.hover_pos()?.into())
    }

    fn rows(&mut self, ui: &mut Ui, view: &View, rows: &[Row]) -> Option<Focus> {
        let (mut shapes, mut hovered) = (Drawing::default(), None);
        for row in rows {
            let paste = match row.about() {
                Some(Focus::Paste(paste)) => Some(paste),
                _ => None,
            };
            let sense = if paste.is_some() { Sense::click() } else { Sense::hover() };
            let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), row.height()), sense);
            widgets::name(&response, if paste.is_some() { Role::Button } else { Role::Label }, &row.text());
            if response.clicked() {
                self.editor.selected = paste;
            }
            hovered = hovered.or(row.about().filter(|_| response.hovered()));
            let plate = rect.expand2(vec2(5.0, 0.0));
            if paste.is_some() && paste == self.editor.selected {
                ui.painter().rect_filled(plate, theme::RADIUS, theme::ACCENT_FILL.gamma_multiply(0.6));
            } else if row.about().is_some() && row.about() == self.look.focus {
                ui.painter().rect_filled(plate, theme::RADIUS, theme::FIELD);
            }
            if ui.is_rect_visible(rect) {
                row.draw(&mut shapes, view, drawing::frame(rect));
            }
        }
        drawing::paint(ui.painter(), shapes, &Textures::new());
        hovered
    }

    fn tools(&mut self, ui: &mut Ui, subject: Subject<'_>, actions: &mut Actions) {
        if !subject.is_literal {
            widgets::note(ui, "Draws, wires or variables place these pastes. Freeze them as they are here to drag them.");
            if widgets::labelled_button(ui, Icon::Pin, "Freeze this layout").clicked() && subject.is_current {
                actions.edit(arguments::freeze(subject.id, subject.node, subject.view));
            }
            return;
        }
        ui.horizontal(|ui| {
            if widgets::labelled_button(ui, Icon::Plus, "Add a paste").clicked() {
                self.editor.step(Step::Add, subject, actions);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                for (step, icon, label) in [
                    (Step::Delete, Icon::Trash, "Delete the paste"),
                    (Step::Later, Icon::ArrowDown, "Paste later, on top"),
                    (Step::Earlier, Icon::ArrowUp, "Paste earlier, beneath"),
                ] {
                    let can = self.editor.can(step, subject.view);
                    if ui.add_enabled_ui(can, |ui| widgets::icon_button(ui, icon, label)).inner.clicked() {
                        self.editor.step(step, subject, actions);
                    }
                }
            });
        });
    }
}
