//! Automatic layout: columns in the order of the data's flow, and a straight row for each chain.

use super::READABLE_ZOOM;
use super::card::{self, Card};
use super::placing::{COLUMN_GAP, ROW_GAP, free_place};
use super::scene::{MAX_COORDINATE, Scene};
use eframe::egui::{Rect, Vec2, pos2, vec2};
use pasteup_compiler::graph::Graph;
use pasteup_compiler::schema::Carries;
use pasteup_document::{Document, OUTPUTS};

pub const COLUMN_PITCH: f32 = card::WIDTH + COLUMN_GAP;
/// The extra gap under a wrapped band, for the wires that run back to the next band.
const WRAP_GAP: f32 = 12.0;
const MAX_BANDS: usize = 24;
/// The canvas size to arrange for. It is fixed, so that a graph is arranged alike everywhere.
const REFERENCE_VIEWPORT: Vec2 = vec2(1016.0, 380.0);

/// The cards as indices, with the wires between them.
struct Flow<'a> {
    cards: &'a [Card],
    /// For each card, the cards that it takes wires from. The one that continues its chain is first.
    sources: Vec<Vec<usize>>,
    consumers: Vec<Vec<usize>>,
    columns: Vec<usize>,
}

/// Cards that feed one another, from right to left.
struct Chain {
    cards: Vec<usize>,
    /// The first and last column covered by the chain and by its wires to other chains.
    span: (usize, usize),
}

/// Lays out the scene. Returns a rectangle for each card, in the scene's order.
pub fn arranged(scene: &Scene) -> Vec<Rect> {
    let flow = Flow::new(scene);
    let (chains, columns) = (flow.chains(), flow.columns.iter().max().map_or(1, |last| last + 1));
    let single = flow.in_bands(&chains, columns);
    if zoom(&single) >= READABLE_ZOOM {
        return single;
    }
    // A long graph wraps like text, if the gain in zoom outweighs the wires that then run
    // backwards.
    let wrapped = (2..=MAX_BANDS.min(columns)).map(|bands| {
        let width = columns.div_ceil(bands);
        let places = flow.in_bands(&chains, width);
        (zoom(&places) / (1.0 + 0.15 * flow.max_wires_cut(width) as f32), places)
    });
    let first = (zoom(&single), single);
    wrapped.fold(first, |best, other| if other.0 > best.0 * 1.02 { other } else { best }).1
}

/// The zoom at which the cards fill the canvas of a new window.
fn zoom(places: &[Rect]) -> f32 {
    let bounds = places.iter().copied().reduce(Rect::union);
    bounds.map_or(1.0, |bounds| (REFERENCE_VIEWPORT / bounds.size()).min_elem())
}

impl<'a> Flow<'a> {
    fn new(scene: &'a Scene) -> Self {
        let (cards, count) = (scene.cards.as_slice(), scene.cards.len());
        let (sources, consumers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut flow = Self { cards, sources, consumers, columns: vec![0; count] };
        for (from, to) in scene.wires.iter().map(|wire| (wire.from.0, wire.to.0)) {
            if from != to && !flow.sources[to].contains(&from) {
                flow.sources[to].push(from);
                flow.consumers[from].push(to);
            }
        }
        flow.assign_columns();
        let Self { sources, columns, .. } = &mut flow;
        let is_aside = |card: usize| {
            let gives_numbers =
                cards[card].ports.iter().all(|port| port.carries == Carries::Numbers);
            gives_numbers && cards[card].ports.len() == 1
        };
        for sources in sources {
            sources.sort_by_key(|&source| (is_aside(source), std::cmp::Reverse(columns[source])));
        }
        flow
    }

    /// The cards in topological order. A cycle is broken at its first remaining card.
    fn in_order(&self) -> Vec<usize> {
        let mut missing: Vec<usize> = self.sources.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..missing.len()).filter(|&card| missing[card] == 0).collect();
        let mut order = Vec::new();
        while let Some(card) = ready.pop().or_else(|| missing.iter().position(|&count| count > 0)) {
            missing[card] = 0;
            order.push(card);
            for &consumer in &self.consumers[card] {
                if missing[consumer] == 1 {
                    ready.push(consumer);
                }
                missing[consumer] = missing[consumer].saturating_sub(1);
            }
        }
        order
    }

    fn assign_columns(&mut self) {
        let order = self.in_order();
        // Whether a card's sources, and theirs, feed nothing else.
        let mut is_feeder = vec![false; order.len()];
        for &card in &order {
            let sources = self.sources[card].iter();
            is_feeder[card] =
                sources.clone().all(|&at| is_feeder[at] && self.consumers[at].len() == 1);
            self.columns[card] = sources.map(|&at| self.columns[at] + 1).max().unwrap_or(0);
        }
        if let Some((outputs, nodes)) = self.columns.split_last_mut() {
            *outputs = nodes.iter().max().map_or(0, |last| last + 1);
        }
        // Move each feeder right, next to its first consumer.
        for &card in order.iter().rev().filter(|&&card| is_feeder[card]) {
            if let Some(first) =
                self.consumers[card].iter().map(|&consumer| self.columns[consumer]).min()
            {
                self.columns[card] = self.columns[card].max(first.saturating_sub(1));
            }
        }
    }

    /// Splits the cards into chains, ordered top to bottom: the chain to the outputs, each branch
    /// under the chain that it joins, then unconnected chains.
    fn chains(&self) -> Vec<Chain> {
        let mut is_placed = vec![false; self.cards.len()];
        let mut pending: Vec<(usize, Option<usize>)> =
            (0..is_placed.len()).map(|card| (card, None)).collect();
        pending.sort_by_key(|&(card, _)| (self.columns[card], std::cmp::Reverse(card)));
        let mut chains = Vec::new();
        while let Some((end, consumer)) = pending.pop() {
            let (mut cards, mut next) = (Vec::new(), Some(end).filter(|&end| !is_placed[end]));
            while let Some(card) = next {
                is_placed[card] = true;
                cards.push(card);
                pending.extend(self.sources[card].iter().rev().map(|&source| (source, Some(card))));
                next = self.sources[card].first().copied().filter(|&source| {
                    !is_placed[source] && self.columns[source] < self.columns[card]
                });
            }
            let Some(&start) = cards.last() else { continue };
            let fed_from = self.sources[start].first().map(|&source| self.columns[source] + 1);
            let feeds_at = consumer.map(|consumer| self.columns[consumer].saturating_sub(1));
            let first = self.columns[start].min(fed_from.unwrap_or(usize::MAX));
            chains
                .push(Chain { cards, span: (first, self.columns[end].max(feeds_at.unwrap_or(0))) });
        }
        chains
    }

    /// Stacks the chains, each as high as it fits, in bands of `width` columns.
    fn in_bands(&self, chains: &[Chain], width: usize) -> Vec<Rect> {
        let mut places = vec![Rect::ZERO; self.cards.len()];
        let (mut band_top, bands) =
            (0.0, self.columns.iter().max().map_or(0, |last| last / width + 1));
        for band in 0..bands {
            let mut free_from = vec![band_top; width];
            let first = band * width;
            for chain in chains {
                let cards =
                    || chain.cards.iter().filter(|&&card| self.columns[card] / width == band);
                let Some(first_row_offset) =
                    cards().map(|&card| self.cards[card].first_row_offset()).reduce(f32::max)
                else {
                    continue;
                };
                let crossed =
                    chain.span.0.max(first) - first..=(chain.span.1 - first).min(width - 1);
                let level = crossed.clone().map(|at| free_from[at]).fold(band_top, f32::max)
                    + first_row_offset;
                crossed.for_each(|at| free_from[at] = level + ROW_GAP);
                for &card in cards() {
                    let (at, own) = (self.columns[card] - first, &self.cards[card]);
                    let corner = pos2(at as f32 * COLUMN_PITCH, level - own.first_row_offset());
                    places[card] = Rect::from_min_size(corner, own.rect.size());
                    free_from[at] = places[card].bottom() + ROW_GAP;
                }
            }
            band_top = free_from.into_iter().fold(band_top, f32::max) + WRAP_GAP;
        }
        places
    }

    /// The largest number of cards whose wires cross any one boundary between bands of `width`
    /// columns.
    fn max_wires_cut(&self, width: usize) -> usize {
        let mut counts = vec![0; self.cards.len()];
        for (consumers, column) in self.consumers.iter().zip(&self.columns) {
            let last =
                consumers.iter().map(|&consumer| self.columns[consumer] / width).max().unwrap_or(0);
            counts.iter_mut().take(last).skip(column / width).for_each(|count| *count += 1);
        }
        counts.into_iter().max().unwrap_or(0)
    }
}

/// Gives a position to every card that lacks a valid one. Existing positions are kept.
pub fn with_positions(mut graph: Graph) -> Graph {
    let (nodes, positions) = (&graph.nodes, &mut graph.layout.positions);
    positions.retain(|key, [x, y]| {
        (nodes.contains_key(key) || key == OUTPUTS)
            && x.abs() < MAX_COORDINATE
            && y.abs() < MAX_COORDINATE
    });
    let scene = Scene::of(&Document::new(graph.clone(), None), true);
    let positions = &mut graph.layout.positions;
    let placed = scene.cards.iter().filter(|card| positions.contains_key(&card.key));
    let mut taken: Vec<Rect> = placed.map(|card| card.rect).collect();
    for (card, wish) in scene.cards.iter().zip(arranged(&scene)) {
        positions.entry(card.key.clone()).or_insert_with(|| {
            let rect = free_place(wish, &taken);
            taken.push(rect);
            rect.min.into()
        });
    }
    positions.entry(OUTPUTS.to_owned()).or_insert([3.0 * COLUMN_PITCH, 0.0]);
    graph
}
