//! Finds free space for new cards, and moves the cards that are in their way.

use super::card::Card;
use super::scene::{RemarkCard, Scene};
use eframe::egui::{Pos2, Rect, Vec2, vec2};
use pasteup_compiler::graph::{CanvasNote, Graph};
use pasteup_document::wiring::Link;
use pasteup_document::{Edit, RemarkKind};
use std::collections::HashMap;

pub const COLUMN_GAP: f32 = 44.0;
pub const ROW_GAP: f32 = 36.0;

/// The new rectangle of each moved item, by key.
pub type Moves<'a> = HashMap<&'a str, Rect>;

/// Snaps a position to the grid, as whole numbers keep the file tidy.
pub fn snapped(position: Pos2) -> Pos2 {
    // Adding zero turns -0 into 0.
    (position / 4.0).round() * 4.0 + Vec2::ZERO
}

pub fn moved_to(rect: Rect, corner: Pos2) -> Rect {
    Rect::from_min_size(snapped(corner), rect.size())
}

/// Moves `wish` down until it overlaps nothing in `taken`.
pub fn free_place(mut wish: Rect, taken: &[Rect]) -> Rect {
    // Each step clears one obstacle for good, so this many steps are enough.
    for _ in taken {
        let Some(other) = taken.iter().find(|other| other.expand(8.0).intersects(wish)) else {
            break;
        };
        wish = wish.translate(vec2(0.0, other.bottom() + ROW_GAP - wish.top()));
    }
    wish
}

/// Puts `card` at `place`, and pushes right the cards in its way for which `yields` is true.
fn push_aside<'a>(
    scene: &'a Scene,
    card: &'a Card,
    place: Rect,
    yields: impl Fn(&Card) -> bool,
) -> Moves<'a> {
    let mut others: Vec<&Card> =
        scene.cards.iter().filter(|other| other.key != card.key && yields(other)).collect();
    others.retain(|other| other.rect.right() > place.left());
    others.sort_by(|a, b| a.rect.left().total_cmp(&b.rect.left()));
    let mut moves = Moves::from([(card.key.as_str(), place)]);
    for other in others {
        let pushers = moves.values().filter(|rect| rect.y_range().intersects(other.rect.y_range()));
        let left = pushers.map(|rect| rect.right() + COLUMN_GAP).fold(f32::MIN, f32::max);
        if left > other.rect.left() {
            moves.insert(&other.key, other.rect.translate(vec2(left - other.rect.left(), 0.0)));
        }
    }
    moves
}

/// The moves that put `card` on a wire, near `wish`: clear of the wire's source, and level with it if close.
pub fn onto_wire<'a>(
    scene: &'a Scene,
    graph: &Graph,
    card: &'a Card,
    wish: Rect,
    link: &Link,
) -> Moves<'a> {
    let ends = scene.port_position(graph, &link.wire).zip(scene.socket_position(&link.socket));
    let Some((from, to)) = ends else { return Moves::new() };
    let mut corner = wish.min;
    if to.x < from.x || corner.x < from.x + COLUMN_GAP {
        corner.x = from.x + COLUMN_GAP;
    }
    if to.x < from.x || (corner.y + card.first_row_offset() - from.y).abs() < card.rect.height() {
        corner.y = from.y - card.first_row_offset();
    }
    corner.x = corner.x.min(to.x.max(from.x + COLUMN_GAP));
    let place = Rect::from_min_size(corner.round(), card.rect.size());
    push_aside(scene, card, place, |other| other.rect.left() > from.x)
}

pub fn resized(sheet: &RemarkCard, rect: Rect) -> Edit {
    let remark =
        CanvasNote { position: rect.min.into(), size: rect.size().into(), ..sheet.remark.clone() };
    Edit::SetRemark { key: sheet.key.clone(), remark: Some(remark) }
}

/// The edit that applies `moves` and resizes each frame to keep its margins around its contents.
/// `newcomer` counts as in no frame.
pub fn with_frames(scene: &Scene, moves: &Moves<'_>, newcomer: Option<&str>) -> Edit {
    let mut edits = Vec::new();
    for frame in scene.frames() {
        let held: Vec<_> = (scene.contents(frame))
            .filter(|(key, _)| !scene.is_frame(key) && Some(key.as_str()) != newcomer)
            .collect();
        let before = held.iter().map(|&(_, rect)| rect).reduce(Rect::union);
        let after = held.iter().map(|(key, rect)| *moves.get(key.as_str()).unwrap_or(rect));
        if let Some((before, after)) = before.zip(after.reduce(Rect::union)).filter(|(a, b)| a != b)
        {
            let (min, max) = (frame.rect.min - before.min, frame.rect.max - before.max);
            edits.push(resized(frame, Rect::from_min_max(after.min + min, after.max + max)));
        }
    }
    let moved = scene.items().filter_map(|(key, _)| Some((key, moves.get(key.as_str())?)));
    edits.extend(
        moved.map(|(key, rect)| Edit::Move { card: key.clone(), position: rect.min.into() }),
    );
    Edit::Several(edits)
}

/// Moves the cards to `places`. Each note follows the card that it is nearest to.
pub fn rearranged(scene: &Scene, mut places: Vec<Rect>) -> Edit {
    let mut moves: Moves<'_> =
        scene.cards.iter().map(|card| card.key.as_str()).zip(places.iter().copied()).collect();
    for note in scene.remark_cards.iter().filter(|sheet| sheet.kind == RemarkKind::Note) {
        let distance = |card: &Card| card.rect.distance_to_pos(note.rect.center());
        let nearest =
            scene.cards.iter().zip(&places).min_by(|a, b| distance(a.0).total_cmp(&distance(b.0)));
        let shift = nearest.map_or(Vec2::ZERO, |(card, place)| place.min - card.rect.min);
        let place = free_place(note.rect.translate(shift), &places);
        places.push(place);
        moves.insert(&note.key, place);
    }
    with_frames(scene, &moves, None)
}
