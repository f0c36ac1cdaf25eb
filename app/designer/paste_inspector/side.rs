//! The column beside the canvas: the sources and the list of pastes.

use super::PasteInspector;
use super::arguments::OPERATOR;
use super::editing::Subject;
use super::gesture::Grip;
use crate::action::Actions;
use crate::drawing::{self, Textures};
use crate::{theme, widgets};
use eframe::egui::{Frame, Id, Margin, Panel, Role, ScrollArea, Sense, Ui, vec2};
use pasteup_overlay::paste_table;
use pasteup_overlay::shape::Drawing;
use pasteup_overlay::sources::SourceTiles;
use pasteup_overlay::view::Focus;

impl PasteInspector {
    /// Shows the side panel. Returns the hovered paste or source.
    pub(super) fn side(
        &mut self,
        ui: &mut Ui,
        subject: Subject<'_>,
        textures: &Textures,
        actions: &mut Actions,
    ) -> Option<Focus> {
        let padded = |y| Frame::new().inner_margin(Margin::symmetric(12, y));
        if subject.node.operator == OPERATOR && self.replayed.is_none() {
            Panel::bottom("paste tools")
                .frame(padded(8))
                .show(ui, |ui| self.editor.tools(ui, subject, actions));
        }
        let content = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let in_sources = self.sources(ui, subject, textures, actions);
            in_sources.or(self.rows(ui, subject, actions))
        };
        ScrollArea::vertical()
            .auto_shrink(false)
            .show(ui, |ui| padded(12).show(ui, content).inner)
            .inner
    }

    fn sources(
        &mut self,
        ui: &mut Ui,
        subject: Subject<'_>,
        textures: &Textures,
        actions: &mut Actions,
    ) -> Option<Focus> {
        let shelf = SourceTiles::new(subject.view, ui.cursor().min.into(), ui.available_width());
        for (index, source) in subject.view.sources.iter().enumerate() {
            let rect = drawing::rect(shelf.placement(index).frame);
            let image = ui.interact(rect, Id::unique(("paste source", index)), Sense::hover());
            widgets::name(&image, Role::Image, &format!("Source {}", source.title()));
        }
        let response = ui.allocate_rect(drawing::rect(shelf.frame()), Sense::CLICK | Sense::DRAG);
        let grab = |point| match shelf.focus_at(point)? {
            Focus::Paste(paste) => Some((
                paste,
                Grip::Region,
                shelf.placement(subject.view.patches[paste].source).scale,
            )),
            _ => None,
        };
        self.editor.handle(ui, &response, subject, grab, actions);
        let mut shapes = Drawing::default();
        shelf.draw(&mut shapes, self.look.focus);
        drawing::paint(ui.painter(), shapes, textures);
        shelf.focus_at(response.hover_pos()?.into())
    }

    fn rows(&mut self, ui: &mut Ui, subject: Subject<'_>, actions: &mut Actions) -> Option<Focus> {
        let (mut shapes, mut hovered) = (Drawing::default(), None);
        for row in paste_table::rows(subject.view) {
            let (id, rect) = ui.allocate_space(vec2(ui.available_width(), row.height()));
            let (role, sense, paste) = match row.about() {
                Some(Focus::Paste(paste)) => {
                    (Role::Button, Sense::CLICK | Sense::DRAG, Some(paste))
                }
                _ => (Role::Label, Sense::hover(), None),
            };
            let response = ui.interact(rect, id, sense);
            widgets::name(&response, role, &row.text());
            if let Some(paste) = paste {
                self.editor.handle_row(ui, &response, paste, subject, actions);
            }
            hovered = hovered.or(row.about().filter(|_| response.hovered() && !response.dragged()));
            let plate = rect.expand2(vec2(5.0, 0.0));
            if paste.is_some() && paste == self.editor.selected {
                ui.painter().rect_filled(
                    plate,
                    theme::RADIUS,
                    theme::colors().accent_fill.gamma_multiply(0.6),
                );
            } else if row.about().is_some() && row.about() == self.look.focus {
                ui.painter().rect_filled(plate, theme::RADIUS, theme::colors().field);
            }
            if ui.is_rect_visible(rect) {
                row.draw(&mut shapes, drawing::frame(rect));
            }
        }
        drawing::paint(ui.painter(), shapes, &Textures::new());
        hovered
    }
}
