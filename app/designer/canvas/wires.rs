//! Routes wires across the canvas.

use super::camera::Camera;
use super::card::Card;
use eframe::egui::epaint::CubicBezierShape;
use eframe::egui::{Color32, Painter, Pos2, Rect, Stroke, pos2, vec2};
use pasteup_compiler::schema::Carries;
use pasteup_document::wiring::Link;

const CURVE_STEPS: usize = 28;
const CLEARANCE: f32 = 16.0;

pub struct Wire {
    pub link: Link,
    pub carries: Carries,
    /// The source's card index and row. `to` is the consumer's.
    pub from: (usize, usize),
    pub to: (usize, usize),
    pub polyline: Vec<Pos2>,
    pub bounds: Rect,
}

impl Wire {
    pub fn new(carries: Carries, link: Link, from: (usize, usize), to: (usize, usize)) -> Self {
        Self { link, carries, from, to, polyline: Vec::new(), bounds: Rect::NOTHING }
    }

    fn segments(&self) -> impl Iterator<Item = (Pos2, Pos2)> {
        self.polyline.iter().copied().zip(self.polyline.iter().copied().skip(1))
    }

    fn nearest_to(&self, point: Pos2) -> Option<Pos2> {
        let on_segment = |(from, to): (Pos2, Pos2)| {
            let fraction = (point - from).dot(to - from) / (to - from).length_sq().max(1e-6);
            from.lerp(to, fraction.clamp(0.0, 1.0))
        };
        (self.segments().map(on_segment))
            .min_by(|a, b| a.distance_sq(point).total_cmp(&b.distance_sq(point)))
    }

    /// The point on the wire that is nearest to the midpoint of its ends.
    pub fn middle(&self) -> Option<Pos2> {
        self.nearest_to(self.polyline.first()?.lerp(*self.polyline.last()?, 0.5))
    }
}

/// Of the wires that pass through `area`, the nearest to its middle.
pub fn nearest<'a>(wires: impl Iterator<Item = &'a Wire>, area: Rect) -> Option<&'a Wire> {
    let through = wires.filter(|wire| wire.bounds.intersects(area)).filter_map(|wire| {
        let point = wire.nearest_to(area.center()).filter(|point| area.contains(*point))?;
        Some((point.distance(area.center()), wire))
    });
    through.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, wire)| wire)
}

pub fn route(wire: &mut Wire, cards: &[Card]) {
    if let (Some(source), Some(consumer)) = (cards.get(wire.from.0), cards.get(wire.to.0)) {
        let (from, to) = (source.port_position(wire.from.1), consumer.socket_position(wire.to.1));
        wire.polyline = polyline(cards, from, to);
        wire.bounds = Rect::from_points(&wire.polyline);
    }
}

pub fn curve(from: Pos2, to: Pos2) -> Vec<Pos2> {
    let across = to.x - from.x;
    if across > 0.0 && from.y == to.y {
        return vec![from, to];
    }
    let reach = if across > 0.0 { across * 0.5 } else { (-across * 0.5).min(140.0) };
    let handle = vec2(reach.max(((to.y - from.y).abs() * 0.3).min(36.0)), 0.0);
    sampled([from, from + handle, to - handle, to])
}

/// A bend that bulges to the right (`side` 1) or to the left (-1).
fn u_turn(from: Pos2, to: Pos2, side: f32) -> Vec<Pos2> {
    let handle = vec2(side * 30.0, 0.0);
    sampled([from, from + handle, to + handle, to])
}

/// For a wire that runs back to a lower row, a height at which it passes between the cards.
fn lane_back(cards: &[Card], from: Pos2, to: Pos2) -> Option<f32> {
    if to.x >= from.x || to.y <= from.y {
        return None;
    }
    let span = Rect::from_two_pos(from, to);
    let in_the_way: Vec<Rect> =
        cards.iter().map(|card| card.rect).filter(|rect| rect.intersects(span)).collect();
    let is_free = |lane: f32| in_the_way.iter().all(|rect| !rect.y_range().contains(lane));
    let lanes = in_the_way.iter().map(|rect| rect.top() - 1.5 * CLEARANCE);
    lanes.filter(|&lane| lane > from.y && is_free(lane)).reduce(f32::max)
}

fn sampled(points: [Pos2; 4]) -> Vec<Pos2> {
    let bezier =
        CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, Stroke::NONE);
    (0..=CURVE_STEPS).map(|step| bezier.sample(step as f32 / CURVE_STEPS as f32)).collect()
}

/// The height nearest to a wire's ends at which it passes the cards between them.
fn lane_ahead(between: &[Rect], from: Pos2, to: Pos2) -> Option<f32> {
    // Wires that end lower take a lower lane, so that they stay apart.
    let offset = |rect: &Rect| (to.y - rect.top()).clamp(0.0, 300.0) * 0.08;
    let detour = |lane: f32| (lane - from.y).abs() + (lane - to.y).abs();
    let below = between
        .iter()
        .map(|rect| rect.bottom() + 6.0 + offset(rect))
        .map(|lane| (detour(lane), lane));
    // Prefer a lane below the cards, as tags and frame titles are above them.
    let above = between
        .iter()
        .map(|rect| rect.top() - 26.0 + offset(rect) / 2.0)
        .map(|lane| (detour(lane) + 60.0, lane));
    let mut lanes: Vec<(f32, f32)> =
        [(0.0, from.y), (1.0, to.y)].into_iter().chain(below).chain(above).collect();
    lanes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let is_free =
        |lane: &f32| between.iter().all(|rect| !rect.y_range().expand(4.0).contains(*lane));
    lanes.into_iter().map(|(_, lane)| lane).find(is_free)
}

/// A wire's polyline. It detours around the cards between its ends that would hide it.
fn polyline(cards: &[Card], from: Pos2, to: Pos2) -> Vec<Pos2> {
    if let Some(lane) = lane_back(cards, from, to) {
        let (leave, arrive) = (pos2(from.x, lane), pos2(to.x, lane));
        return [u_turn(from, leave, 1.0), u_turn(arrive, to, -1.0)].concat();
    }
    let (direct, span) = (curve(from, to), Rect::from_two_pos(from, to));
    let between: Vec<Rect> = (cards.iter().map(|card| card.rect))
        .filter(|rect| rect.left() > from.x + CLEARANCE && rect.right() < to.x - CLEARANCE)
        .collect();
    let hides_it = |rect: &Rect| {
        rect.intersects(span)
            && (from.y == to.y || direct.iter().any(|point| rect.contains(*point)))
    };
    let lane = between.iter().any(hides_it).then(|| lane_ahead(&between, from, to)).flatten();
    let Some((lane, obstacle)) = lane.zip(between.into_iter().reduce(Rect::union)) else {
        return direct;
    };
    let (enter, leave) = (pos2(obstacle.left() - 8.0, lane), pos2(obstacle.right() + 8.0, lane));
    [curve(from, enter), curve(leave, to)].concat()
}

/// Paints a wire's polyline. `width` is in graph units.
pub fn paint(painter: &Painter, camera: &Camera, polyline: &[Pos2], width: f32, color: Color32) {
    let points = polyline.iter().map(|point| camera.screen_from_graph * *point).collect();
    painter.line(points, Stroke::new(width * camera.zoom().max(0.6), color));
}
