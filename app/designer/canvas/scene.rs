//! The canvas's cards, wires, frames and notes, in graph units. The scene is cached between UI
//! frames, and a move only updates positions.

use super::card::{self, Card};
use super::wires::{self, Wire};
use eframe::egui::{Pos2, Rect, Vec2, vec2};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{CanvasLayout, CanvasNote, Graph};
use pasteup_document::wiring::{self, Socket};
use pasteup_document::{Document, OUTPUTS, RemarkKind, remarks};
use std::collections::HashMap;

/// The largest coordinate. Further out, an `f32` is too coarse to draw with.
pub const MAX_COORDINATE: f32 = 1e6;
pub const SMALLEST_REMARK: Vec2 = vec2(96.0, 48.0);

/// A frame or a note.
pub struct RemarkCard {
    pub key: String,
    pub kind: RemarkKind,
    pub remark: CanvasNote,
    pub rect: Rect,
}

#[derive(Default)]
pub struct Scene {
    /// The nodes' cards in graph order, then the outputs' card.
    pub cards: Vec<Card>,
    pub wires: Vec<Wire>,
    /// The frames and notes, from back to front.
    pub remark_cards: Vec<RemarkCard>,
    card_indices: HashMap<String, usize>,
    /// The cache key of `cards` and `wires`: the document's revision, and whether cards have
    /// thumbnails.
    built_for: Option<(u64, bool)>,
    placed_for: CanvasLayout,
}

impl Scene {
    pub fn of(document: &Document, thumbnails: bool) -> Self {
        let mut scene = Self::default();
        scene.update(document, thumbnails);
        scene
    }

    pub fn update(&mut self, document: &Document, thumbnails: bool) {
        let wanted = Some((document.problems_revision(), thumbnails));
        let is_stale = std::mem::replace(&mut self.built_for, wanted) != wanted;
        if is_stale {
            self.build(document, thumbnails);
        }
        if is_stale || self.placed_for != document.graph().layout {
            self.place(document.graph());
        }
    }

    fn build(&mut self, document: &Document, thumbnails: bool) {
        let graph = document.graph();
        self.cards = card::cards(document, thumbnails);
        self.card_indices = self.cards.iter().map(|card| card.key.clone()).zip(0..).collect();
        let wires = wiring::links(graph).into_iter().filter_map(|link| {
            let (from, to) = (self.port(graph, &link.wire)?, self.socket(&link.socket)?);
            Some(Wire::new(document.carried(&link.wire), link, from, to))
        });
        self.wires = wires.collect();
    }

    fn place(&mut self, graph: &Graph) {
        let within_reach =
            |at: [f32; 2]| Pos2::from(at.map(|value| value.clamp(-MAX_COORDINATE, MAX_COORDINATE)));
        self.placed_for.clone_from(&graph.layout);
        for card in &mut self.cards {
            let corner = graph.layout.positions.get(&card.key).copied().unwrap_or_default();
            card.rect = Rect::from_min_size(within_reach(corner), card.rect.size());
        }
        for wire in &mut self.wires {
            wires::route(wire, &self.cards);
        }
        let sheet = |(key, kind, remark): (String, RemarkKind, &CanvasNote)| {
            let size = within_reach(remark.size).to_vec2().max(SMALLEST_REMARK);
            let rect = Rect::from_min_size(within_reach(remark.position), size);
            RemarkCard { key, kind, remark: remark.clone(), rect }
        };
        self.remark_cards = remarks(graph).map(sheet).collect();
        // Larger frames sort first, so that a nested frame is drawn on top.
        self.remark_cards
            .sort_by_key(|sheet| (sheet.kind == RemarkKind::Note, -sheet.rect.area() as i64));
    }

    pub fn card(&self, key: &str) -> Option<&Card> {
        self.cards.get(*self.card_indices.get(key)?)
    }

    /// The card that a wire comes from, and the row of its port.
    pub fn port(&self, graph: &Graph, wire: &PortRef) -> Option<(usize, usize)> {
        let (node, name) = wire.split(graph);
        let index = *self.card_indices.get(node)?;
        let row = self.cards.get(index)?.ports.iter().position(|port| Some(&*port.name) == name);
        Some((index, row.unwrap_or(0)))
    }

    /// The card that has a socket, and its row.
    pub fn socket(&self, socket: &Socket) -> Option<(usize, usize)> {
        let key = match socket {
            Socket::Argument { node, .. } => node,
            Socket::Output(_) | Socket::NewOutput => OUTPUTS,
        };
        let mut entries = self.card(key)?.entries.iter();
        let entry =
            entries.find(|entry| entry.socket.as_ref().is_some_and(|(own, _)| own == socket))?;
        Some((*self.card_indices.get(key)?, entry.row))
    }

    pub fn port_position(&self, graph: &Graph, wire: &PortRef) -> Option<Pos2> {
        let (card, row) = self.port(graph, wire)?;
        Some(self.cards.get(card)?.port_position(row))
    }

    pub fn socket_position(&self, socket: &Socket) -> Option<Pos2> {
        let (card, row) = self.socket(socket)?;
        Some(self.cards.get(card)?.socket_position(row))
    }

    /// The key and the place of each frame, note and card, in that order.
    pub fn items(&self) -> impl Iterator<Item = (&String, Rect)> {
        let remark_cards = self.remark_cards.iter().map(|sheet| (&sheet.key, sheet.rect));
        remark_cards.chain(self.cards.iter().map(|card| (&card.key, card.rect)))
    }

    pub fn frames(&self) -> impl Iterator<Item = &RemarkCard> {
        self.remark_cards.iter().filter(|sheet| sheet.kind == RemarkKind::Frame)
    }

    pub fn is_frame(&self, key: &str) -> bool {
        self.frames().any(|frame| frame.key == key)
    }

    pub fn bounds(&self) -> Option<Rect> {
        self.items().map(|(_, rect)| rect).reduce(Rect::union)
    }

    pub fn bounds_of(&self, keys: &[String]) -> Option<Rect> {
        self.items().filter(|(key, _)| keys.contains(key)).map(|(_, rect)| rect).reduce(Rect::union)
    }

    /// What a frame holds: the cards and notes whose middle is in it, and the frames that are wholly so.
    pub fn contents<'a>(
        &'a self,
        frame: &'a RemarkCard,
    ) -> impl Iterator<Item = (&'a String, Rect)> {
        self.items().filter(move |&(key, rect)| {
            frame.rect.contains(rect.center())
                && *key != frame.key
                && (frame.rect.contains_rect(rect) || !self.is_frame(key))
        })
    }

    /// `keys`, plus the keys of everything inside the frames among them.
    pub fn with_contents(&self, keys: &[String]) -> Vec<String> {
        let mut all = keys.to_vec();
        for frame in self.frames().filter(|frame| keys.contains(&frame.key)) {
            let more: Vec<_> = self.contents(frame).filter(|(key, _)| !all.contains(key)).collect();
            all.extend(more.into_iter().map(|(key, _)| key.clone()));
        }
        all
    }

    pub fn has_overlaps(&self) -> bool {
        (self.cards.iter().enumerate()).any(|(index, card)| {
            self.cards.iter().take(index).any(|other| other.rect.intersects(card.rect))
        })
    }
}
