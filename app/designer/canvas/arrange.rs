//! Automatic layout: columns in the order of the data's flow.

use super::READABLE_ZOOM;
use super::card::{self, Card};
use crate::designer::document::{Document, Edit, OUTPUTS, wiring};
use eframe::egui::{Pos2, Rect, Vec2, pos2, vec2};
use pasteup_engine::graph::Graph;
use pasteup_engine::schema::Carries;
use std::collections::HashMap;

pub const COLUMN_PITCH: f32 = card::WIDTH + 44.0;
/// The room kept for a node that does not exist yet.
pub const NEW_CARD_SIZE: Vec2 = vec2(card::WIDTH, 120.0);
const ROW_GAP: f32 = 36.0;
/// More room under a row that wraps, for the wire that runs back.
const WRAP_GAP: f32 = 12.0;
const MOST_ROWS: usize = 6;
/// Not the real window's, so that a graph is arranged alike everywhere.
const USUAL_ROOM: Vec2 = vec2(1008.0, 366.0);
/// Further out, an `f32` is too coarse to draw with.
const REACH: f32 = 1e6;

/// A place for every card.
pub fn arranged(document: &Document) -> Vec<(String, [f32; 2])> {
    let graph = document.graph();
    let columns = columns(graph);
    let last = columns.values().max().map_or(0, |last| last + 1);
    let column = |card: &Card| columns.get(card.key.as_str()).copied().unwrap_or(last);
    let gives_numbers =
        |card: &Card| card.ports.first().is_some_and(|port| port.carries == Carries::Numbers);

    // Images take the top row, so that the main chain is straight.
    let mut cards = card::cards(document);
    cards.sort_by_key(|card| (column(card), gives_numbers(card)));
    let single = in_rows(graph, &cards, column, last + 1);
    if zoom(&single) >= READABLE_ZOOM {
        return corners(single);
    }
    // A long chain wraps like text, so that it can be read without zooming in.
    let wrapped =
        (2..=MOST_ROWS).map(|rows| in_rows(graph, &cards, column, (last + 1).div_ceil(rows)));
    corners(
        wrapped.fold(
            single,
            |best, other| if zoom(&other) > zoom(&best) * 1.1 { other } else { best },
        ),
    )
}

/// Places `cards`, which are in the order of their columns, in rows of `width` columns.
fn in_rows<'a>(
    graph: &Graph,
    cards: &'a [Card],
    column: impl Fn(&Card) -> usize,
    width: usize,
) -> Vec<(&'a Card, Rect)> {
    let (mut places, mut row_top) = (Vec::new(), 0.0);
    for row in cards.chunk_by(|a, b| column(a) / width == column(b) / width) {
        let mut tops: HashMap<&str, f32> = HashMap::new();
        let mut free_from = vec![row_top; width];
        for card in row {
            let (feeder, column) = (
                card.entries.iter().find_map(|entry| entry.plugged.as_deref()),
                column(card) % width,
            );
            let level = feeder.and_then(|wire| tops.get(graph.split_wire(wire).0)).copied();
            let top = level.unwrap_or(row_top).max(free_from[column]);
            free_from[column] = top + card.rect.height() + ROW_GAP;
            tops.insert(&card.key, top);
            places.push((
                card,
                Rect::from_min_size(pos2(column as f32 * COLUMN_PITCH, top), card.rect.size()),
            ));
        }
        row_top = free_from.into_iter().fold(row_top, f32::max) + WRAP_GAP;
    }
    places
}

/// The zoom at which the cards fill the canvas of a new window.
fn zoom(places: &[(&Card, Rect)]) -> f32 {
    let bounds = places.iter().map(|&(_, rect)| rect).reduce(Rect::union);
    bounds.map_or(1.0, |bounds| (USUAL_ROOM / bounds.size()).min_elem())
}

fn corners(places: Vec<(&Card, Rect)>) -> Vec<(String, [f32; 2])> {
    places.into_iter().map(|(card, rect)| (card.key.clone(), rect.min.into())).collect()
}

fn columns(graph: &Graph) -> HashMap<&str, usize> {
    let nodes: Vec<(&str, Vec<&str>)> =
        graph.nodes.keys().map(|id| (id.as_str(), wiring::sources(graph, id))).collect();
    let mut columns: HashMap<&str, usize> = HashMap::new();
    let mut waiting: Vec<_> = nodes.iter().collect();
    while !waiting.is_empty() {
        let is_ready = |sources: &[&str]| sources.iter().all(|source| columns.contains_key(source));
        // In a cycle no node is ready, and the first one has to do.
        let next = waiting.iter().position(|(_, sources)| is_ready(sources)).unwrap_or(0);
        let (id, sources) = waiting.remove(next);
        let after = sources.iter().filter_map(|source| columns.get(source)).max();
        columns.insert(id, after.map_or(0, |column| column + 1));
    }
    // A node without inputs belongs next to its first user.
    for (id, _) in nodes.iter().filter(|(_, sources)| sources.is_empty()) {
        let users = nodes.iter().filter(|(_, sources)| sources.contains(id));
        if let Some(&first) = users.filter_map(|(user, _)| columns.get(user)).min() {
            columns.insert(id, first.saturating_sub(1));
        }
    }
    columns
}

/// The graph with a position for every card. Those that it has are kept.
pub fn with_positions(mut graph: Graph) -> Graph {
    let (nodes, positions) = (&graph.nodes, &mut graph.layout.positions);
    positions.retain(|key, [x, y]| {
        (nodes.contains_key(key) || key == OUTPUTS) && x.abs() < REACH && y.abs() < REACH
    });
    let document = Document::new(graph.clone(), None);
    let (placed, unplaced): (Vec<Card>, Vec<Card>) = card::cards(&document)
        .into_iter()
        .partition(|card| graph.layout.positions.contains_key(&card.key));
    let mut taken: Vec<Rect> = placed.iter().map(|card| card.rect).collect();
    let wishes: HashMap<String, [f32; 2]> = arranged(&document).into_iter().collect();
    for card in unplaced {
        let wish = wishes.get(&card.key).copied().unwrap_or_default();
        let rect = free_place(Rect::from_min_size(wish.into(), card.rect.size()), &taken);
        taken.push(rect);
        graph.layout.positions.insert(card.key, rect.min.into());
    }
    graph.layout.positions.entry(OUTPUTS.to_owned()).or_insert([3.0 * COLUMN_PITCH, 0.0]);
    graph
}

/// `wish`, moved down until it covers nothing.
pub fn free_place(mut wish: Rect, taken: &[Rect]) -> Rect {
    while let Some(other) = taken.iter().find(|other| other.expand(8.0).intersects(wish)) {
        wish = wish.translate(vec2(0.0, other.bottom() + ROW_GAP - wish.top()));
    }
    wish
}

/// Moves the outputs to the right of a new node that would cover them.
pub fn outputs_step_aside(document: &Document, new_node: [f32; 2]) -> Option<Edit> {
    let cards = card::cards(document);
    let (outputs, nodes) = cards.split_last()?;
    let covered = Rect::from_min_size(new_node.into(), NEW_CARD_SIZE);
    let wish =
        outputs.rect.translate(vec2(covered.left() + COLUMN_PITCH - outputs.rect.left(), 0.0));
    let taken: Vec<Rect> = nodes.iter().map(|card| card.rect).collect();
    let position = snapped(free_place(wish, &taken).min);
    covered.intersects(outputs.rect).then(|| Edit::Move { card: OUTPUTS.to_owned(), position })
}

/// Whole numbers keep the file tidy.
pub fn snapped(position: Pos2) -> [f32; 2] {
    // Adding zero turns -0 into 0.
    [position.x, position.y].map(|value| (value / 4.0).round() * 4.0 + 0.0)
}
