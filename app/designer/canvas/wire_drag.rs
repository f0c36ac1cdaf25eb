//! Dragging a wire: from a port, backwards from an empty socket, or out of a connected one.

use super::card::Card;
use super::{CanvasContext, wires};
use crate::action::{Action, Actions, Placement};
use crate::{theme, widgets};
use eframe::egui::containers::menu::menu_style;
use eframe::egui::{
    Align, CursorIcon, Id, Key, Layout, PointerButton, Popup, PopupCloseBehavior, PopupKind, Pos2,
    Rect, Response, Role, ScrollArea, Sense, Ui, Vec2, vec2,
};
use lucide_icons::Icon;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::ops;
use pasteup_compiler::schema::{Carries, Kind};
use pasteup_document::wiring::{self, Link, Socket};
use pasteup_document::{Edit, OUTPUTS};
use std::collections::HashSet;

/// How near a dragged wire must come to a port or socket to snap to it, in graph units.
const SNAP: f32 = 16.0;

enum DragSource {
    Wire { wire: PortRef, pulled_from: Option<Socket> },
    Socket(Socket),
}

/// What dropping the dragged wire would do.
enum DropOutcome {
    Connect(Link),
    Ask(ArgumentPrompt),
    Refuse(String),
    Nowhere,
}

/// A pending choice of argument, after a wire was dropped on a node's body and not on a socket.
struct ArgumentPrompt {
    wire: PortRef,
    pulled_from: Option<Socket>,
    node: String,
    arguments: Vec<&'static str>,
    position: Pos2,
}

#[derive(Default)]
pub struct WireDrag {
    held: Option<DragSource>,
    question: Option<ArgumentPrompt>,
    /// What the dragged wire carries, and its upstream nodes, where connecting it would make a
    /// cycle.
    fit: Option<(Carries, HashSet<String>)>,
}

impl WireDrag {
    /// Whether this wire is being dragged, and so not in its socket.
    pub fn has_pulled(&self, link: &Link) -> bool {
        matches!(&self.held, Some(DragSource::Wire { wire, pulled_from: Some(socket) })
            if *wire == link.wire && *socket == link.socket)
    }

    pub fn is_active(&self) -> bool {
        self.held.is_some()
    }

    /// Whether to highlight a socket of `card` as a valid target for the dragged wire.
    pub fn would_fit(&self, card: &str, wanted: Carries) -> bool {
        let fit = self.fit.as_ref().filter(|_| self.is_active());
        fit.is_some_and(|(carried, before)| {
            wiring::fits(*carried, wanted) && !before.contains(card)
        })
    }

    fn hold(&mut self, board: &CanvasContext<'_>, held: DragSource) {
        let (document, graph) =
            (board.inputs.context.document, board.inputs.context.document.graph());
        self.fit = match &held {
            DragSource::Wire { wire, .. } => {
                let before = wiring::upstream(graph, wire.node(graph));
                Some((document.carried(wire), before.into_iter().map(String::from).collect()))
            }
            DragSource::Socket(_) => None,
        };
        self.held = Some(held);
    }

    /// Makes a card's ports and sockets draggable.
    pub fn offer_handles(&mut self, ui: &Ui, board: &CanvasContext<'_>, card: &Card) {
        if !board.shows_detail() {
            return;
        }
        let handle = |position: Pos2, name: String| -> Response {
            let rect = board.on_screen(Rect::from_center_size(position, Vec2::splat(20.0)));
            let response = ui.interact(rect, Id::unique((&card.key, &name)), Sense::DRAG);
            widgets::name(&response, Role::Button, &name);
            response.on_hover_cursor(CursorIcon::Crosshair)
        };
        for (index, port) in card.ports.iter().enumerate() {
            let response =
                handle(card.port_position(index), format!("Port {}.{}", card.key, port.name));
            if response.drag_started_by(PointerButton::Primary) {
                self.hold(board, DragSource::Wire { wire: port.wire.clone(), pulled_from: None });
            }
            if response.hovered() {
                response.on_hover_ui(|ui| {
                    ui.label(format!("{}  {}", port.name, port.type_text));
                    widgets::note(ui, port.summary);
                });
            }
        }
        for entry in &card.entries {
            let Some((socket, _)) = &entry.socket else { continue };
            let name = match socket {
                Socket::NewOutput => "Socket for a new output".to_owned(),
                _ => format!("Socket {}.{}", card.title, entry.label),
            };
            if handle(card.socket_position(entry.row), name).drag_started_by(PointerButton::Primary)
            {
                self.hold(
                    board,
                    match entry.plugged.clone() {
                        Some((wire, _)) => {
                            DragSource::Wire { wire, pulled_from: Some(socket.clone()) }
                        }
                        None => DragSource::Socket(socket.clone()),
                    },
                );
            }
        }
    }

    /// Draws the dragged wire, and drops it when the button is released.
    pub fn show(&mut self, ui: &Ui, board: &CanvasContext<'_>, actions: &mut Actions) {
        self.ask(ui, actions);
        let Some(held) = self.held.take() else { return };
        let Some(pointer) = ui.input(|input| input.pointer.latest_pos()) else { return };
        if ui.input(|input| input.key_pressed(Key::Escape)) {
            return;
        }
        let position = board.camera.graph_from_screen() * pointer;
        let is_inside = board.camera.view.contains(pointer);
        let landing =
            if is_inside { board.landing(&held, position, pointer) } else { DropOutcome::Nowhere };
        if ui.input(|input| input.pointer.primary_down()) {
            board.paint_held(ui, &held, &landing, pointer);
            self.held = Some(held);
            return;
        }
        ui.ctx().request_repaint();
        match (landing, held) {
            (DropOutcome::Connect(link), DragSource::Wire { pulled_from, .. }) => {
                replug(link, pulled_from, actions)
            }
            (DropOutcome::Connect(link), DragSource::Socket(_)) => replug(link, None, actions),
            (DropOutcome::Ask(question), _) => self.question = Some(question),
            (DropOutcome::Refuse(reason), _) => actions.push(Action::Refuse(reason)),
            (DropOutcome::Nowhere, DragSource::Wire { wire, pulled_from: Some(socket) }) => {
                actions.edit(Edit::Disconnect { wire, socket });
            }
            (DropOutcome::Nowhere, held) if is_inside && board.card_at(position).is_none() => {
                let (wire, socket) = match held {
                    DragSource::Wire { wire, .. } => (Some(wire), None),
                    DragSource::Socket(socket) => (None, Some(socket)),
                };
                actions.push(Action::OfferNodes(Placement {
                    pointer: Some(pointer),
                    wire,
                    socket,
                }));
            }
            (DropOutcome::Nowhere, _) => {}
        }
    }

    fn ask(&mut self, ui: &Ui, actions: &mut Actions) {
        let Some(question) = &self.question else { return };
        let mut is_open = true;
        Popup::new(
            Id::unique("which argument"),
            ui.ctx().clone(),
            question.position,
            ui.layer_id(),
        )
        .kind(PopupKind::Menu)
        .style(menu_style)
        .layout(Layout::top_down_justified(Align::Min))
        .close_behavior(PopupCloseBehavior::CloseOnClick)
        .open_bool(&mut is_open)
        .show(|ui| {
            ui.set_width(190.0);
            widgets::note(ui, &format!("Wire “{}” into", question.wire));
            ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
                for name in &question.arguments {
                    if ui.button(*name).accessible_name(format!("Wire into {name}")).clicked() {
                        let socket = Socket::argument(&question.node, name);
                        let link = Link { wire: question.wire.clone(), socket };
                        replug(link, question.pulled_from.clone(), actions);
                    }
                }
            });
        });
        if !is_open {
            self.question = None;
        }
    }
}

fn replug(Link { wire, socket }: Link, pulled_from: Option<Socket>, actions: &mut Actions) {
    if pulled_from.as_ref() != Some(&socket) {
        let unplug = pulled_from.map(|socket| Edit::Disconnect { wire: wire.clone(), socket });
        actions.edit(Edit::Several(
            unplug.into_iter().chain([Edit::Connect { wire, socket }]).collect(),
        ));
    }
}

fn nearest<T>(candidates: impl Iterator<Item = (Pos2, T)>, position: Pos2) -> Option<T> {
    let near = candidates.map(|(at, item)| (at.distance(position), item));
    let best = near.filter(|(distance, _)| *distance < SNAP).min_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, item)| item)
}

impl CanvasContext<'_> {
    fn card_at(&self, position: Pos2) -> Option<&Card> {
        self.scene.cards.iter().rfind(|card| card.rect.expand(SNAP).contains(position))
    }

    fn attempt(&self, wire: &PortRef, socket: &Socket) -> DropOutcome {
        let link = Link { wire: wire.to_owned(), socket: socket.clone() };
        self.inputs
            .context
            .document
            .refusal(wire, socket)
            .map_or(DropOutcome::Connect(link), DropOutcome::Refuse)
    }

    fn landing(&self, held: &DragSource, position: Pos2, pointer: Pos2) -> DropOutcome {
        let Some(card) = self.card_at(position) else { return DropOutcome::Nowhere };
        match held {
            DragSource::Socket(Socket::Argument { node, .. }) if *node == card.key => {
                DropOutcome::Nowhere
            }
            DragSource::Socket(socket) => {
                let ports = card.ports.iter().enumerate();
                let near =
                    nearest(ports.map(|(index, port)| (card.port_position(index), port)), position);
                let port = near.or(card.ports.first());
                port.map_or(DropOutcome::Nowhere, |port| self.attempt(&port.wire, socket))
            }
            DragSource::Wire { wire, pulled_from } => {
                let sockets = card.entries.iter().filter_map(|entry| {
                    Some((card.socket_position(entry.row), &entry.socket.as_ref()?.0))
                });
                match nearest(sockets, position) {
                    Some(socket) => self.attempt(wire, socket),
                    None if card.key == OUTPUTS => self.attempt(wire, &Socket::NewOutput),
                    None if card.key == wire.node(self.inputs.context.document.graph()) => {
                        DropOutcome::Nowhere
                    }
                    None => self.landing_on_body(card, wire, pulled_from.clone(), pointer),
                }
            }
        }
    }

    fn landing_on_body(
        &self,
        card: &Card,
        wire: &PortRef,
        pulled_from: Option<Socket>,
        pointer: Pos2,
    ) -> DropOutcome {
        let node = self.inputs.context.document.graph().nodes.get(&card.key);
        let params =
            node.and_then(|node| ops::schema(&node.operator)).map(|schema| schema.params());
        let wirable: Vec<_> =
            params.into_iter().flatten().filter(|param| wiring::wanted(param).is_some()).collect();
        let socket = |name: &str| Socket::argument(&card.key, name);
        let open: Vec<_> = wirable
            .iter()
            .filter(|param| {
                self.inputs.context.document.refusal(wire, &socket(param.name)).is_none()
            })
            .collect();
        match (open.as_slice(), wirable.first()) {
            ([], None) => DropOutcome::Refuse(format!("“{}” takes no wires.", card.key)),
            ([], Some(first)) => self.attempt(wire, &socket(first.name)),
            ([only], _) if matches!(only.kind, Kind::Input(_)) => {
                self.attempt(wire, &socket(only.name))
            }
            _ => DropOutcome::Ask(ArgumentPrompt {
                wire: wire.to_owned(),
                pulled_from,
                node: card.key.clone(),
                arguments: open.iter().map(|param| param.name).collect(),
                position: pointer,
            }),
        }
    }

    fn paint_held(&self, ui: &Ui, held: &DragSource, landing: &DropOutcome, pointer: Pos2) {
        let graph = self.inputs.context.document.graph();
        let (wire, socket) = match (landing, held) {
            (DropOutcome::Connect(link), _) => (Some(&link.wire), Some(&link.socket)),
            (_, DragSource::Wire { wire, .. }) => (Some(wire), None),
            (_, DragSource::Socket(socket)) => (None, Some(socket)),
        };
        let loose = self.camera.graph_from_screen() * pointer;
        let from = wire.and_then(|wire| self.scene.port_position(graph, wire));
        let to = socket.and_then(|socket| self.scene.socket_position(socket));
        let mut color = wire.map_or(theme::colors().muted, |wire| {
            theme::wire_color(self.inputs.context.document.carried(wire))
        });
        if let DropOutcome::Refuse(reason) = landing {
            color = theme::colors().error;
            Popup::new(
                Id::unique("refusal"),
                ui.ctx().clone(),
                pointer + vec2(14.0, 18.0),
                ui.layer_id(),
            )
            .kind(PopupKind::Tooltip)
            .interactable(false)
            .width(280.0)
            .show(|ui| widgets::message(ui, (theme::colors().error, Icon::Ban), reason));
        }
        let polyline = wires::curve(from.unwrap_or(loose), to.unwrap_or(loose));
        wires::paint(ui.painter(), self.camera, &polyline, 2.0, color);
    }
}
