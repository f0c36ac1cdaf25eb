//! The course of a wire across the canvas.

use super::camera::Camera;
use super::card::Card;
use crate::designer::document::wiring::{Link, Socket};
use eframe::egui::epaint::CubicBezierShape;
use eframe::egui::{Color32, Painter, Pos2, Rect, Stroke, pos2, vec2};
use pasteup_engine::graph::Graph;

const CURVE_STEPS: usize = 28;
const CLEARANCE: f32 = 16.0;

pub fn port_position(graph: &Graph, cards: &[Card], wire: &str) -> Option<Pos2> {
    let (node, name) = graph.split_wire(wire);
    let card = cards.get(graph.nodes.get_index_of(node)?)?;
    let index = card.ports.iter().position(|port| Some(port.name.as_str()) == name);
    Some(card.port_position(index.unwrap_or(0)))
}

pub fn socket_position(graph: &Graph, cards: &[Card], socket: &Socket) -> Option<Pos2> {
    let card = match socket {
        Socket::Argument { node, .. } => cards.get(graph.nodes.get_index_of(node)?)?,
        Socket::Output(_) | Socket::NewOutput => cards.last()?,
    };
    let mut entries = card.entries.iter();
    let entry =
        entries.find(|entry| entry.socket.as_ref().is_some_and(|(own, _)| own == socket))?;
    Some(card.socket_position(entry.row))
}

pub fn curve(from: Pos2, to: Pos2) -> Vec<Pos2> {
    let across = to.x - from.x;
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
    let is_free = |lane: f32| {
        let course = Rect::from_x_y_ranges(to.x..=from.x, lane..=lane);
        cards.iter().all(|card| !card.rect.intersects(course))
    };
    let lanes = cards.iter().map(|card| card.rect.top() - 1.5 * CLEARANCE);
    lanes
        .filter(|&lane| to.x < from.x && (from.y..to.y).contains(&lane) && is_free(lane))
        .reduce(f32::max)
}

fn sampled(points: [Pos2; 4]) -> Vec<Pos2> {
    let bezier =
        CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, Stroke::NONE);
    (0..=CURVE_STEPS).map(|step| bezier.sample(step as f32 / CURVE_STEPS as f32)).collect()
}

/// A wire that would run behind the cards between its ends passes below them.
pub fn course(graph: &Graph, cards: &[Card], link: &Link) -> Option<Vec<Pos2>> {
    let from = port_position(graph, cards, &link.wire)?;
    let to = socket_position(graph, cards, &link.socket)?;
    if let Some(lane) = lane_back(cards, from, to) {
        let (leave, arrive) = (pos2(from.x, lane), pos2(to.x, lane));
        return Some([u_turn(from, leave, 1.0), u_turn(arrive, to, -1.0)].concat());
    }
    let direct = curve(from, to);
    let span = Rect::from_two_pos(from, to);
    let between: Vec<Rect> = (cards.iter().map(|card| card.rect))
        .filter(|rect| rect.left() > from.x + CLEARANCE && rect.right() < to.x - CLEARANCE)
        .filter(|rect| rect.intersects(span))
        .collect();
    let is_hidden = between.iter().any(|rect| direct.iter().any(|point| rect.contains(*point)));
    let Some(obstacle) = between.into_iter().reduce(Rect::union).filter(|_| is_hidden) else {
        return Some(direct);
    };
    // Wires that end lower take a lower lane, so that they stay apart.
    let lane = obstacle.bottom() + CLEARANCE + (to.y - obstacle.top()).clamp(0.0, 300.0) * 0.15;
    let (enter, leave) = (pos2(obstacle.left(), lane), pos2(obstacle.right(), lane));
    Some([curve(from, enter), curve(leave, to)].concat())
}

pub fn paint(painter: &Painter, camera: &Camera, course: &[Pos2], color: Color32) {
    let points = course.iter().map(|point| camera.screen_from_graph * *point).collect();
    painter.line(points, Stroke::new((2.0 * camera.zoom()).max(1.2), color));
}
