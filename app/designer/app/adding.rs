//! New nodes, frames and notes: how they are wired, and where they go.

use super::Designer;
use crate::action::{Action, Actions, Placement};
use crate::add_node::search::OperatorMatch;
use crate::canvas::placing::{self, COLUMN_GAP, snapped};
use crate::canvas::{COLORS, Scene, TITLE_HEIGHT};
use crate::inspector::{as_number, tidy};
use eframe::egui::{Context, Pos2, Rect, Vec2, pos2, vec2};
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{CanvasNote, Node, Value};
use pasteup_compiler::schema::{Carries, Schema};
use pasteup_document::wiring::{self, Link, Socket};
use pasteup_document::{Document, Edit, OUTPUTS, RemarkKind, stem_for, unused_name};

const FRAME_MARGIN: f32 = 16.0;
const EMPTY_FRAME: Vec2 = vec2(440.0, 280.0);
const NOTE: Vec2 = vec2(200.0, 80.0);
/// The `(operator, argument)` pairs whose starter values are pixel levels, and so are rescaled to
/// the input's white level.
const PIXEL_LEVEL_ARGUMENTS: [(&str, &str); 5] = [
    ("CropMirrorNormalize", "mean"),
    ("CropMirrorNormalize", "std"),
    ("GaussianNoise", "stddev"),
    ("RandAugment", "fill_value"),
    ("Solarize", "threshold"),
];

impl Designer {
    /// The pointer if it is over the canvas, or else the canvas's middle, in graph units.
    pub(super) fn insertion_point(&self, ctx: &Context) -> Pos2 {
        let (canvas, view) = (&self.editor.canvas, self.editor.canvas.view());
        // Near the top the pointer is most likely on a tool or on a menu that has just closed.
        let open = view.with_min_y(view.top() + 48.0);
        let pointer =
            ctx.pointer_hover_pos().filter(|at| open.contains(*at) && !ctx.any_popup_open());
        canvas.in_graph(pointer.unwrap_or(view.center()))
    }

    pub(super) fn add_node(
        &self,
        found: &OperatorMatch,
        placement: &Placement,
        actions: &mut Actions,
    ) {
        let id =
            unused_name(&stem_for(found.schema.name), |id| self.graph().nodes.contains_key(id));
        let mut node = found.node();
        let input =
            placement.wire.as_ref().and_then(|wire| self.document.checked().wire_type(wire));
        if let Some(white) = input.and_then(|input| input.range().white()) {
            rescale_levels(&mut node, white);
        }
        let addition = Edit::AddNode { id: id.clone(), node, position: [0.0; 2] };
        // A node's ports and card size are known only once it is in a graph.
        let Ok(grown) = self.document.with(addition.clone()) else { return };
        let mut consumers = self.consumers_to_move(found.schema, placement).into_iter();
        let in_chain = consumers.next().map(|first| Placement::on(&first));
        let placement = in_chain.as_ref().unwrap_or(placement);
        let others = consumers.map(|link| Edit::Replug { link, wire: PortRef::first(&id) });
        let wiring = wires_for_new(&grown, &id, found.schema, placement)
            .map(|first| Edit::Several([first].into_iter().chain(others).collect()));
        let moves = self.place_new(&grown, &id, placement, wiring.is_some());
        actions
            .edit(Edit::Several([Some(addition), wiring, moves].into_iter().flatten().collect()));
        actions.push(Action::Reveal(id));
    }

    /// The links to rewire so that an image operator added after a node joins its chain. As a
    /// dangling branch, it would never run.
    fn consumers_to_move(&self, schema: &Schema, placement: &Placement) -> Vec<Link> {
        let Placement { pointer: None, wire: Some(wire), socket: None } = placement else {
            return Vec::new();
        };
        let is_image_step = self.document.carried(wire) == Carries::Image
            && matches!(schema.ports, [only] if only.carries == Carries::Image);
        let mut links = wiring::links(self.graph());
        links.retain(|link| is_image_step && link.wire == *wire);
        links
    }

    /// Places a new node at the pointer, else beside what it is wired to, else in the middle of the view.
    fn place_new(
        &self,
        grown: &Document,
        id: &str,
        placement: &Placement,
        is_wired: bool,
    ) -> Option<Edit> {
        let (canvas, graph) = (&self.editor.canvas, grown.graph());
        let scene = Scene::of(grown, canvas.shows_thumbnails());
        let card = scene.card(id)?;
        let size = card.rect.size();
        let socket_at =
            |at: Pos2| Rect::from_min_size(at.round() - vec2(0.0, card.first_row_offset()), size);
        let port_at = |at: Pos2| socket_at(at - vec2(size.x, 0.0));
        let pointer = placement.pointer.map(|at| canvas.in_graph(at));
        let wire = placement.wire.as_ref().filter(|_| is_wired);
        let after_source = wire
            .and_then(|wire| scene.port_position(graph, wire))
            .map(|port| socket_at(port + vec2(COLUMN_GAP, 0.0)));

        if let (Some(wire), Some(socket)) = (wire, &placement.socket) {
            let link = Link { wire: wire.clone(), socket: socket.clone() };
            let moves = placing::onto_wire(&scene, graph, card, after_source?, &link);
            return Some(placing::with_frames(&scene, &moves, Some(id)));
        }
        let consumer = placement.socket.as_ref().and_then(|socket| scene.socket_position(socket));
        let place = match pointer {
            Some(at) if consumer.is_some() => port_at(snapped(at)),
            Some(at) if is_wired => socket_at(snapped(at)),
            Some(at) => placing::moved_to(card.rect, at),
            None => {
                let middle = canvas.in_graph(canvas.view().center()) - size / 2.0;
                let corner = if graph.nodes.len() == 1 { Pos2::ZERO } else { middle };
                let before_consumer =
                    consumer.map(|socket| port_at(socket - vec2(COLUMN_GAP, 0.0)));
                let wish = after_source
                    .or(before_consumer)
                    .unwrap_or(placing::moved_to(card.rect, corner));
                let others = scene
                    .items()
                    .filter(|(key, _)| *key != id && *key != OUTPUTS && !scene.is_frame(key));
                placing::free_place(wish, &Vec::from_iter(others.map(|(_, rect)| rect)))
            }
        };
        let mut moves = placing::Moves::from([(id, place)]);
        // The outputs' card moves out of the new node's way.
        if let Some(outputs) = scene.card(OUTPUTS).filter(|outputs| outputs.rect.intersects(place))
        {
            let wish = Rect::from_min_size(
                pos2(place.right() + COLUMN_GAP, outputs.rect.top()),
                outputs.rect.size(),
            );
            let others = scene.cards.iter().filter(|other| other.is_node() && other.key != id);
            moves.insert(
                OUTPUTS,
                placing::free_place(wish, &Vec::from_iter(others.map(|other| other.rect))),
            );
        }
        Some(placing::with_frames(&scene, &moves, Some(id)))
    }

    /// Adds a frame, around the selection, if there is one.
    pub(super) fn add_frame(&mut self, ctx: &Context) {
        let empty = Rect::from_center_size(snapped(self.insertion_point(ctx)), EMPTY_FRAME);
        let held = self.editor.canvas.scene(&self.document).bounds_of(&self.selection);
        let around = held
            .map(|held| held.expand(FRAME_MARGIN))
            .map(|rect| rect.with_min_y(rect.top() - TITLE_HEIGHT));
        // Each new frame takes the next colour, leaving out grey.
        let color = COLORS.iter().skip(1).cycle().nth(self.graph().layout.frames.len());
        self.add_remark(ctx, RemarkKind::Frame, around.unwrap_or(empty), color.unwrap_or(&"Grey"));
    }

    pub(super) fn add_note(&mut self, ctx: &Context) {
        let wish = Rect::from_center_size(snapped(self.insertion_point(ctx)), NOTE);
        let scene = self.editor.canvas.scene(&self.document);
        let taken = scene.items().filter(|(key, _)| !scene.is_frame(key)).map(|(_, rect)| rect);
        let rect = placing::free_place(wish, &Vec::from_iter(taken));
        self.add_remark(ctx, RemarkKind::Note, rect, "Amber");
    }

    /// Adds a frame or a note, with its text ready to be typed over.
    fn add_remark(&mut self, ctx: &Context, kind: RemarkKind, rect: Rect, color: &str) {
        let (key, text) = (kind.unused_key(self.graph()), kind.noun().to_owned());
        let remark = CanvasNote {
            text,
            position: rect.min.into(),
            size: rect.size().into(),
            color: color.to_owned(),
        };
        self.edit(ctx, Edit::SetRemark { key: key.clone(), remark: Some(remark) });
        self.reveal(key);
        self.editor.inspector.begin_rename();
    }
}

/// Rescales a new node's pixel levels from 0..255 to `white`. After ToTensor, a mean of 123.675
/// must be 0.485.
fn rescale_levels(node: &mut Node, white: f64) {
    fn scale(value: &mut Value, factor: f64) {
        match as_number(value) {
            Some(level) => *value = tidy(level * factor),
            None => value.children_mut().iter_mut().for_each(|part| scale(part, factor)),
        }
    }
    for (name, value) in &mut node.arguments {
        if PIXEL_LEVEL_ARGUMENTS.contains(&(&node.operator, name)) {
            scale(value, white / 255.0);
        }
    }
}

fn wires_for_new(
    grown: &Document,
    id: &str,
    schema: &Schema,
    placement: &Placement,
) -> Option<Edit> {
    match (placement.wire.clone(), placement.socket.clone()) {
        (Some(wire), Some(socket)) => grown.insertion(id, &Link { wire, socket }),
        (Some(wire), None) => {
            let input = wiring::input_for(schema, grown.carried(&wire))?;
            Some(Edit::Connect { wire, socket: Socket::argument(id, input.name) })
        }
        (None, Some(socket)) => {
            let wanted = grown.wanted_by(&socket);
            let port =
                grown.ports(id).into_iter().find(|port| wiring::fits(port.carries, wanted))?;
            Some(Edit::Connect { wire: port.wire, socket })
        }
        (None, None) => None,
    }
}
