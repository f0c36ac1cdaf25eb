//! Drawing the grid and the cards. Text is laid out at its zoomed size, so that it stays sharp.

use super::camera::Camera;
use super::card::{self, Card, Entry};
use crate::designer::document::Document;
use crate::designer::document::wiring::Socket;
use crate::designer::{theme, widgets};
use eframe::egui::{
    Align2, Color32, CornerRadius, Mesh, Painter, Pos2, Rect, Shadow, Stroke, StrokeKind, Vec2,
    pos2, vec2,
};

const GRID_PITCH: f32 = 24.0;
/// Below this zoom the rows of a card cannot be read, and are left out.
const DETAIL_ZOOM: f32 = 0.35;

pub fn grid(painter: &Painter, camera: &Camera) {
    let mut pitch = GRID_PITCH * camera.zoom();
    while pitch < 16.0 {
        pitch *= 2.0;
    }
    let (view, origin) = (camera.view, camera.screen_from_graph.translation);
    let steps = |low: f32, length: f32, origin: f32| {
        let first = low + (origin - low).rem_euclid(pitch);
        (0..=(length / pitch) as usize).map(move |step| (first + step as f32 * pitch).round())
    };
    let mut dots = Mesh::default();
    for y in steps(view.top(), view.height(), origin.y) {
        for x in steps(view.left(), view.width(), origin.x) {
            dots.add_colored_rect(
                Rect::from_min_size(pos2(x, y), Vec2::splat(2.0)),
                theme::colors().grid,
            );
        }
    }
    painter.add(dots);
}

pub struct CardPainter<'a> {
    pub painter: &'a Painter,
    pub camera: &'a Camera,
    pub document: &'a Document,
}

impl CardPainter<'_> {
    /// `is_open` says which sockets would take the wire that is being dragged.
    pub fn card(&self, card: &Card, selected: bool, is_open: impl Fn(&Socket) -> bool) {
        if !self.camera.view.expand(24.0).intersects(self.on_screen(card.rect)) {
            return;
        }
        self.body(card, selected);
        self.header(card);
        if self.camera.zoom() >= DETAIL_ZOOM {
            self.rows(card);
        }
        for entry in &card.entries {
            self.socket(card, entry, &is_open);
        }
        for (index, port) in card.ports.iter().enumerate() {
            self.dot(card.port_position(index), 4.5, theme::wire_color(port.carries), true);
        }
    }

    fn on_screen(&self, rect: Rect) -> Rect {
        self.camera.screen_from_graph * rect
    }

    /// In steps, so that zooming does not fill the glyph cache.
    fn font_size(&self, size: f32) -> f32 {
        (size * self.camera.zoom() * 4.0).round() / 4.0
    }

    fn body(&self, card: &Card, selected: bool) {
        let (rect, zoom) = (self.on_screen(card.rect), self.camera.zoom());
        let radius = (8.0 * zoom) as u8;
        let color = Color32::from_black_alpha(90);
        let shadow = Shadow { offset: [0, 3], blur: (14.0 * zoom) as u8, spread: 0, color };
        self.painter.add(shadow.as_shape(rect, radius));
        self.painter.rect_filled(rect, radius, theme::colors().card);
        self.painter.rect_filled(
            rect.with_max_y(rect.top() + card::HEADER * zoom),
            CornerRadius { nw: radius, ne: radius, sw: 0, se: 0 },
            theme::colors().card.lerp_to_gamma(card.look.0, 0.2),
        );
        let outline = match &card.problem {
            _ if selected => Stroke::new(2.0, theme::colors().accent),
            Some(problem) => Stroke::new(1.0, theme::problem_look(problem).0),
            None => Stroke::new(1.0, theme::colors().hover),
        };
        self.painter.rect_stroke(rect, radius, outline, StrokeKind::Outside);
    }

    fn header(&self, card: &Card) {
        let part = |left: f32, top: f32, right: f32, bottom: f32| {
            let corner = card.rect.min;
            self.on_screen(Rect::from_min_max(
                corner + vec2(left, top),
                corner + vec2(right, bottom),
            ))
        };
        let (color, icon) = card.look;
        let (width, icon_size) = (card.rect.width(), self.font_size(16.0));
        widgets::paint_icon(
            self.painter,
            part(4.0, 0.0, 34.0, card::HEADER),
            icon,
            icon_size,
            color,
        );
        let mut end = width - 8.0;
        if let Some(problem) = &card.problem {
            let (color, icon) = theme::problem_look(problem);
            let place = part(width - 28.0, 4.0, width - 4.0, 24.0);
            widgets::paint_icon(self.painter, place, icon, self.font_size(14.0), color);
            end -= 18.0;
        }
        let font = theme::strong(self.font_size(13.5));
        let title = part(35.0, 5.0, end, 23.0);
        widgets::paint_line(
            self.painter,
            title,
            Align2::LEFT_CENTER,
            &card.title,
            font,
            theme::colors().text,
        );
        let subtitle = part(35.0, 22.0, width - 6.0, 37.0);
        self.text(
            subtitle,
            Align2::LEFT_CENTER,
            &card.subtitle,
            color.lerp_to_gamma(theme::colors().text, 0.3),
        );
    }

    fn text(&self, rect: Rect, align: Align2, text: &str, color: Color32) -> f32 {
        let font = theme::regular(self.font_size(11.5));
        widgets::paint_line(self.painter, rect, align, text, font, color)
    }

    fn rows(&self, card: &Card) {
        let gap = 8.0 * self.camera.zoom();
        let row = |index: usize| self.on_screen(card.row_rect(index).shrink2(vec2(11.0, 0.0)));
        let mut port_rows: Vec<Rect> = (0..card.ports.len()).map(row).collect();
        for entry in &card.entries {
            let mut rest = row(entry.row);
            let is_offer = matches!(entry.socket, Some((Socket::NewOutput, _)));
            let color = if is_offer { theme::colors().faint } else { theme::colors().muted };
            rest.min.x += self.text(rest, Align2::LEFT_CENTER, &entry.label, color) + gap;
            self.text(rest, Align2::RIGHT_CENTER, &entry.value, theme::colors().text);
            if let Some(shared) = port_rows.get_mut(entry.row) {
                *shared = rest;
            }
        }
        for (port, mut rest) in card.ports.iter().zip(port_rows) {
            if card.ports.len() > 1 || port.type_text.is_empty() {
                rest.max.x -=
                    self.text(rest, Align2::RIGHT_CENTER, &port.name, theme::colors().muted) + gap;
            }
            self.text(rest, Align2::RIGHT_CENTER, &port.type_text, theme::wire_color(port.carries));
        }
    }

    fn socket(&self, card: &Card, entry: &Entry, is_open: impl Fn(&Socket) -> bool) {
        let Some((socket, wanted)) = &entry.socket else { return };
        let carried = entry.plugged.as_deref().map(|wire| self.document.carried(wire));
        let color = theme::wire_color(carried.unwrap_or(*wanted));
        let position = card.socket_position(entry.row);
        if is_open(socket) {
            let center = self.camera.screen_from_graph * position;
            self.painter.circle_filled(
                center,
                10.0 * self.camera.zoom(),
                color.gamma_multiply(0.3),
            );
        }
        let radius = if entry.is_input || carried.is_some() { 4.5 } else { 3.2 };
        self.dot(position, radius, color, carried.is_some());
    }

    fn dot(&self, position: Pos2, radius: f32, color: Color32, filled: bool) {
        let (center, zoom) = (self.camera.screen_from_graph * position, self.camera.zoom());
        self.painter.circle_filled(center, (radius + 1.5) * zoom, theme::colors().canvas);
        self.painter.circle_filled(center, radius * zoom, color);
        if !filled {
            self.painter.circle_filled(center, (radius - 1.4) * zoom, theme::colors().canvas);
        }
    }
}
