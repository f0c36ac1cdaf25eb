//! Drawing the cards.

use super::CanvasContext;
use super::card::{Card, Entry};
use super::wire_drag::WireDrag;
use crate::debugger::DebugMark;
use crate::viewer::Reading;
use crate::{theme, widgets};
use eframe::egui::epaint::RectShape;
use eframe::egui::{
    Align2, Color32, CornerRadius, Painter, Pos2, Rect, Shadow, Shape, Stroke, StrokeKind, Ui,
    pos2, vec2,
};
use lucide_icons::Icon;
use pasteup_compiler::schema::Carries;
use pasteup_document::wiring::Socket;
use pasteup_runtime::debug::brief_time;

/// Below this zoom a title takes the whole header, and so stays readable, and a card has no shadow.
const SUBTITLE_ZOOM: f32 = 0.55;
/// The smallest text that is worth drawing, in points.
const LEGIBLE: f32 = 7.5;

/// Paints a card. One that `is_over_wire` is translucent, so that the wire shows.
pub fn card(
    ui: &Ui,
    board: &CanvasContext<'_>,
    card: &Card,
    is_selected: bool,
    wire_drag: &WireDrag,
    is_over_wire: bool,
) {
    let mut painter = ui.painter().clone();
    painter.multiply_opacity(if is_over_wire { 0.6 } else { 1.0 });
    let (mark, reading) =
        (board.inputs.debugger.mark(&card.key), board.inputs.viewer.reading(&card.key));
    let (rect, radius) = (board.on_screen(card.rect), (8.0 * board.camera.zoom()) as u8);
    let own = CardPainter { painter: &painter, board, card, rect, radius, mark, reading };
    own.body();
    if card.has_thumbnail {
        own.thumbnail();
    }
    if board.camera.zoom() >= SUBTITLE_ZOOM {
        own.header();
    } else {
        own.title_alone();
    }
    if board.shows_detail() {
        own.rows();
        if card.is_node() {
            own.footer();
        }
    }
    if card.bypassed_row.is_some() || (mark.is_waiting && !mark.is_next) {
        painter.rect_filled(rect, radius, theme::colors().canvas.gamma_multiply(0.55));
    }
    own.outline(is_selected);
    own.breakpoint(ui.rect_contains_pointer(rect));
    if board.shows_detail() {
        own.bypass();
        own.tags();
        card.entries.iter().for_each(|entry| own.socket(entry, wire_drag));
        for (index, port) in card.ports.iter().enumerate() {
            own.dot(card.port_position(index), 4.5, theme::wire_color(port.carries), true);
        }
    }
}

struct CardPainter<'a> {
    painter: &'a Painter,
    board: &'a CanvasContext<'a>,
    card: &'a Card,
    /// The card's place on the screen.
    rect: Rect,
    radius: u8,
    mark: DebugMark,
    reading: Option<&'a Reading>,
}

impl CardPainter<'_> {
    fn zoom(&self) -> f32 {
        self.board.camera.zoom()
    }

    fn text(&self, rect: Rect, align: Align2, text: &str, size: f32, color: Color32) -> f32 {
        if text.is_empty() || rect.width() < 12.0 * self.zoom() {
            return 0.0;
        }
        let font = theme::regular(self.board.font_size(size));
        widgets::paint_line(self.painter, rect, align, text, font, color)
    }

    fn body(&self) {
        let (colors, radius) = (theme::colors(), self.radius);
        if self.zoom() >= SUBTITLE_ZOOM {
            let shadow = Shadow {
                offset: [0, 3],
                blur: (14.0 * self.zoom()) as u8,
                spread: 0,
                color: colors.shadow,
            };
            self.painter.add(shadow.as_shape(self.rect, radius));
        }
        self.painter.rect_filled(self.rect, radius, colors.card);
        self.painter.rect_filled(
            self.board.on_screen(self.card.header_rect()),
            CornerRadius { nw: radius, ne: radius, sw: 0, se: 0 },
            colors.card.lerp_to_gamma(
                self.card.look().0,
                if self.board.shows_detail() { 0.18 } else { 0.35 },
            ),
        );
    }

    fn outline(&self, is_selected: bool) {
        let colors = theme::colors();
        if self.mark.is_next {
            let halo = Stroke::new(6.0, colors.warning.gamma_multiply(0.35));
            self.painter.rect_stroke(self.rect, self.radius, halo, StrokeKind::Outside);
        }
        let outline = match &self.card.problem {
            _ if self.mark.is_next => Stroke::new(2.0, colors.warning),
            _ if is_selected => Stroke::new(2.0, colors.accent),
            Some(problem) if problem.is_error() => Stroke::new(1.5, colors.error),
            _ => Stroke::new(1.0, colors.hover),
        };
        self.painter.rect_stroke(self.rect, self.radius, outline, StrokeKind::Outside);
    }

    fn title_alone(&self) {
        let room = self.board.on_screen(self.card.header_rect()).shrink2(vec2(2.0, 0.0));
        if room.height() >= LEGIBLE {
            let font = theme::strong((room.height() * 0.7).round().clamp(LEGIBLE, 11.0));
            widgets::paint_line(
                self.painter,
                room,
                Align2::CENTER_CENTER,
                &self.card.title,
                font,
                theme::colors().text,
            );
        }
    }

    fn header(&self) {
        let (card, colors) = (self.card, theme::colors());
        let part = |left: f32, top: f32, right: f32, bottom: f32| {
            let corner = card.rect.min;
            self.board.on_screen(Rect::from_min_max(
                corner + vec2(left, top),
                corner + vec2(right, bottom),
            ))
        };
        let (width, (color, icon)) = (card.rect.width(), card.look());
        let (icon_color, icon) = card.problem.as_ref().map_or((color, icon), theme::problem_look);
        let place = part(4.0, 0.0, 34.0, card.header_rect().height());
        widgets::paint_icon(self.painter, place, icon, self.board.font_size(16.0), icon_color);
        let (title, font) =
            (part(35.0, 4.0, width - 24.0, 22.0), theme::strong(self.board.font_size(13.5)));
        widgets::paint_line(
            self.painter,
            title,
            Align2::LEFT_CENTER,
            &card.title,
            font,
            colors.text,
        );
        let subtitle = part(35.0, 21.0, width - 4.0, 36.0);
        self.text(
            subtitle,
            Align2::LEFT_CENTER,
            &card.subtitle,
            11.5,
            color.lerp_to_gamma(colors.text, 0.3),
        );
    }

    fn thumbnail(&self) {
        let (well, colors) = (self.board.on_screen(self.card.thumbnail_rect()), theme::colors());
        self.painter.rect_filled(well, 0, colors.card.lerp_to_gamma(colors.canvas, 0.6));
        if let Some(texture) = self.reading.and_then(|reading| reading.thumbnail.as_ref()) {
            let room = well.shrink(4.0 * self.zoom());
            let size =
                texture.resolution_vec2() * (room.size() / texture.resolution_vec2()).min_elem();
            let image = RectShape::filled(
                Rect::from_center_size(room.center(), size),
                self.radius / 3,
                Color32::WHITE,
            );
            self.painter.add(
                image.with_texture(texture.id(), Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0))),
            );
        } else if let Some(file) = self.file().filter(|_| self.board.shows_detail()) {
            let (upper, lower) = well.shrink(10.0 * self.zoom()).split_top_bottom_at_fraction(0.68);
            let size = self.board.font_size(24.0);
            widgets::paint_icon(self.painter, upper, Icon::FileImage, size, colors.faint);
            self.text(lower, Align2::CENTER_TOP, file, 11.5, colors.muted);
        } else if self.board.shows_detail() {
            let icon = if self.is_broken() { Icon::ImageOff } else { Icon::Image };
            widgets::paint_icon(self.painter, well, icon, self.board.font_size(24.0), colors.hover);
        }
    }

    /// The name of the file that a reader gave, which its card shows in place of a thumbnail.
    fn file(&self) -> Option<&str> {
        let gives_files = self.card.ports.first().is_some_and(|port| port.carries == Carries::File);
        Some(&self.reading.filter(|_| gives_files && self.card.has_thumbnail)?.summary)
    }

    /// Whether this node, or one upstream, has an error.
    fn is_broken(&self) -> bool {
        self.card.ports.first().is_none_or(|port| port.type_text.is_empty())
    }

    fn rows(&self) {
        let (card, colors, gap) = (self.card, theme::colors(), 8.0 * self.zoom());
        let row =
            |index: usize| self.board.on_screen(card.row_rect(index).shrink2(vec2(11.0, 0.0)));
        let mut port_rows: Vec<Rect> = (0..card.ports.len()).map(row).collect();
        // Skip the bypassed row, as the wire across the card would strike out its name.
        for entry in card.entries.iter().filter(|entry| Some(entry.row) != card.bypassed_row) {
            let mut rest = row(entry.row);
            let is_offer = matches!(entry.socket, Some((Socket::NewOutput, _)));
            let color = if is_offer { colors.faint } else { colors.muted };
            rest.min.x += self.text(rest, Align2::LEFT_CENTER, &entry.label, 11.5, color) + gap;
            self.text(rest, Align2::RIGHT_CENTER, &entry.value, 11.5, colors.text);
            if let Some(shared) = port_rows.get_mut(entry.row) {
                *shared = rest;
            }
        }
        for (port, rest) in card.ports.iter().zip(port_rows).filter(|_| card.bypassed_row.is_none())
        {
            self.text(
                rest,
                Align2::RIGHT_CENTER,
                &port.name,
                11.5,
                theme::wire_color(port.carries),
            );
        }
    }

    /// Paints the footer: the node's error, else its value for the previewed sample, else its
    /// checked type.
    fn footer(&self) {
        let (card, colors) = (self.card, theme::colors());
        let strip = self.board.on_screen(card.footer_rect());
        self.painter.hline(strip.x_range(), strip.top(), Stroke::new(1.0, colors.line));
        let mut rest = strip.shrink2(vec2(9.0 * self.zoom(), 0.0));
        let error = card.problem.as_ref().filter(|problem| problem.is_error());
        let (text, color) = match (error, self.reading, card.ports.first()) {
            (Some(_), ..) if card.category.is_none() && card.bypassed_row.is_none() => {
                ("unknown operator, kept as it is", colors.error)
            }
            (Some(problem), ..) => (problem.message.as_str(), colors.error),
            _ if self.is_broken() => ("waits for a broken node", colors.faint),
            (_, Some(reading), _) if card.bypassed_row.is_none() => {
                let device = if reading.is_on_gpu { "GPU" } else { "CPU" };
                let cost = reading.time.map_or_else(
                    || device.to_owned(),
                    |time| format!("{device} {}", brief_time(time)),
                );
                rest.max.x -= self.text(rest, Align2::RIGHT_CENTER, &cost, 10.5, colors.faint)
                    + 5.0 * self.zoom();
                (
                    if self.file().is_some() { "undecoded file" } else { &reading.summary },
                    colors.muted,
                )
            }
            (.., port) => (port.map_or("", |port| port.type_text.as_str()), colors.faint),
        };
        self.text(rest, Align2::LEFT_CENTER, text, 10.5, color);
    }

    fn breakpoint(&self, is_hovered: bool) {
        let (center, colors) =
            (self.board.on_screen(self.card.breakpoint_rect()).center(), theme::colors());
        let radius = (5.0 * self.zoom()).max(2.5);
        if self.mark.has_breakpoint {
            self.painter.circle_filled(center, radius, colors.error);
        } else if is_hovered && self.card.is_node() && self.board.shows_detail() {
            self.painter.circle_stroke(center, radius - 0.5, Stroke::new(1.0, colors.faint));
        }
    }

    /// Paints the dashed wire across a bypassed node.
    fn bypass(&self) {
        let (Some(row), Some(port)) = (self.card.bypassed_row, self.card.ports.first()) else {
            return;
        };
        let ends = [self.card.socket_position(row), self.card.port_position(0)];
        let ends = ends.map(|end| self.board.camera.screen_from_graph * end);
        let stroke = Stroke::new(2.0 * self.zoom(), theme::wire_color(port.carries));
        self.painter.extend(Shape::dashed_line(
            &ends,
            stroke,
            7.0 * self.zoom(),
            5.0 * self.zoom(),
        ));
    }

    /// Paints the node's states as tags, side by side over the card.
    fn tags(&self) {
        let (colors, zoom) = (theme::colors(), self.zoom());
        let tags = [
            (self.mark.is_next, "Runs next", colors.warning),
            (self.mark.is_replaced, "Replaced", colors.violet),
            (self.card.bypassed_row.is_some(), "Bypassed", colors.muted),
        ];
        let mut corner = self.rect.left_top() + vec2(8.0, -9.0) * zoom;
        for (_, label, color) in tags.into_iter().filter(|(is_shown, ..)| *is_shown) {
            let font = theme::strong(self.board.font_size(10.5));
            let text = self.painter.layout_no_wrap(label.to_owned(), font, colors.canvas);
            let tag = Rect::from_min_size(
                corner - vec2(0.0, 4.0 * zoom),
                vec2(text.size().x + 14.0 * zoom, 16.0 * zoom),
            );
            self.painter.rect_filled(tag, tag.height() / 2.0, color);
            self.painter.galley(tag.center() - text.size() / 2.0, text, colors.canvas);
            corner.x = tag.right() + 4.0 * zoom;
        }
    }

    fn socket(&self, entry: &Entry, wire_drag: &WireDrag) {
        let Some((_, wanted)) = entry.socket else { return };
        let carried = entry.plugged.as_ref().map(|&(_, carried)| carried);
        let color = theme::wire_color(carried.unwrap_or(wanted));
        let position = self.card.socket_position(entry.row);
        if wire_drag.would_fit(&self.card.key, wanted) {
            let center = self.board.camera.screen_from_graph * position;
            self.painter.circle_filled(center, 10.0 * self.zoom(), color.gamma_multiply(0.3));
        }
        let radius = if entry.is_input || carried.is_some() { 4.5 } else { 3.2 };
        self.dot(position, radius, color, carried.is_some());
    }

    fn dot(&self, position: Pos2, radius: f32, color: Color32, filled: bool) {
        let (center, zoom) = (self.board.camera.screen_from_graph * position, self.zoom());
        self.painter.circle_filled(center, (radius + 1.5) * zoom, theme::colors().canvas);
        self.painter.circle_filled(center, radius * zoom, color);
        if !filled {
            self.painter.circle_filled(center, (radius - 1.4) * zoom, theme::colors().canvas);
        }
    }
}
