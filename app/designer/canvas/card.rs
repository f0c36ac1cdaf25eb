//! What the canvas shows of a node, and where. Lengths are in graph units.

use crate::{paste_inspector, theme};
use eframe::egui::{Color32, Pos2, Rect, Vec2, vec2};
use lucide_icons::Icon;
use pasteup_compiler::graph::PortRef;
use pasteup_compiler::graph::{Node, Value};
use pasteup_compiler::ops;
use pasteup_compiler::schema::{BYPASS, Carries, Category, Kind, Param, Schema};
use pasteup_document::wiring::{self, NodePort, Socket};
use pasteup_document::{Document, OUTPUTS, passed_wire};
use pasteup_ir::error::{Place, Problem};

pub const WIDTH: f32 = 184.0;
pub const HEADER: f32 = 40.0;
const THUMBNAIL: f32 = 96.0;
const FOOTER: f32 = 20.0;
const OUTPUTS_WIDTH: f32 = 128.0;
const ROW: f32 = 20.0;
const PADDING: f32 = 4.0;

pub struct Card {
    /// The node's id, or [`OUTPUTS`].
    pub key: String,
    pub title: String,
    pub subtitle: String,
    /// `None` for the outputs, and for an unknown operator.
    pub category: Option<Category>,
    pub rect: Rect,
    pub entries: Vec<Entry>,
    /// The outputs on the card's right, each in the row of its index.
    pub ports: Vec<NodePort>,
    /// Whether the card has a thumbnail area. It depends on the operator and not on the preview, so
    /// that the card keeps its size.
    pub has_thumbnail: bool,
    /// For a bypassed node, the row of the input that it passes through.
    pub bypassed_row: Option<usize>,
    /// Whether the paste inspector can open on this node.
    pub has_layout: bool,
    /// The node's most severe problem.
    pub problem: Option<Problem>,
}

/// A line on the left of a card: an input, an argument that is set, or an output of the graph.
pub struct Entry {
    pub row: usize,
    pub label: String,
    pub value: String,
    /// The row's socket and the kind of wire that it accepts, or `None` if it takes no wire.
    pub socket: Option<(Socket, Carries)>,
    pub is_input: bool,
    /// The last wire that ends here, and what it carries.
    pub plugged: Option<(PortRef, Carries)>,
}

impl Card {
    pub fn is_node(&self) -> bool {
        self.key != OUTPUTS
    }

    pub fn look(&self) -> (Color32, Icon) {
        match self.category {
            Some(category) => theme::category_look(category),
            None if self.is_node() => (theme::colors().faint, Icon::Puzzle),
            None => (theme::colors().muted, Icon::LogOut),
        }
    }

    /// How far below the card's top its first row begins.
    fn rows_top(&self) -> f32 {
        HEADER + PADDING + if self.has_thumbnail { THUMBNAIL } else { 0.0 }
    }

    /// How far below the card's top its first socket and port are. A chain is straight if those are level.
    pub fn first_row_offset(&self) -> f32 {
        self.rows_top() + ROW / 2.0
    }

    fn band(&self, top: f32, height: f32) -> Rect {
        Rect::from_min_size(self.rect.min + vec2(0.0, top), vec2(self.rect.width(), height))
    }

    pub fn header_rect(&self) -> Rect {
        self.band(0.0, HEADER)
    }

    pub fn thumbnail_rect(&self) -> Rect {
        self.band(HEADER, THUMBNAIL)
    }

    pub fn row_rect(&self, row: usize) -> Rect {
        self.band(self.rows_top() + row as f32 * ROW, ROW)
    }

    pub fn footer_rect(&self) -> Rect {
        self.band(self.rect.height() - FOOTER, FOOTER)
    }

    pub fn breakpoint_rect(&self) -> Rect {
        Rect::from_center_size(self.rect.right_top() + vec2(-14.0, 14.0), Vec2::splat(20.0))
    }

    pub fn socket_position(&self, row: usize) -> Pos2 {
        self.row_rect(row).left_center()
    }

    pub fn port_position(&self, index: usize) -> Pos2 {
        self.row_rect(index).right_center()
    }

    fn sized(mut self, width: f32) -> Self {
        let rows =
            self.entries.iter().map(|entry| entry.row + 1).fold(self.ports.len(), usize::max);
        let footer = if self.is_node() { FOOTER } else { 0.0 };
        self.rect.set_width(width);
        self.rect.set_height(self.rows_top() + rows as f32 * ROW + PADDING + footer);
        self
    }
}

/// Builds a card for each node, then the outputs' card, all at the origin.
pub fn cards(document: &Document, thumbnails: bool) -> Vec<Card> {
    let graph = document.graph();
    let nodes = graph.nodes.iter().map(|(id, node)| node_card(document, id, node, thumbnails));
    let has_content = !graph.nodes.is_empty() || !graph.outputs.is_empty();
    nodes.chain(has_content.then(|| outputs_card(document))).collect()
}

fn worst_problem(document: &Document, concerns: impl Fn(&Place) -> bool) -> Option<Problem> {
    let problems = document.problems().iter().filter(|problem| concerns(&problem.place));
    problems.min_by_key(|problem| !problem.is_error()).cloned()
}

fn wire_with_kind(document: &Document, wire: &PortRef) -> (PortRef, Carries) {
    (wire.clone(), document.carried(wire))
}

fn may_output_image(schema: &Schema) -> bool {
    let gives_numbers = schema.ports.first().is_none_or(|port| port.carries == Carries::Numbers);
    !gives_numbers && (schema.category != Category::Numbers || schema.name == "Expression")
}

fn node_card(document: &Document, id: &str, node: &Node, thumbnails: bool) -> Card {
    let schema = ops::schema(&node.operator);
    let (ports, is_bypassed) = (document.ports(id), document.is_bypassed(id));
    let is_input = |param: &Param| matches!(param.kind, Kind::Input(_));
    let inputs: Vec<&str> = match schema {
        Some(schema) => (schema.params())
            .filter(|param| {
                is_input(param) && (!param.advanced || node.arguments.contains_key(param.name))
            })
            .map(|param| param.name)
            .collect(),
        None => (node.arguments.iter())
            .filter_map(|(name, value)| matches!(value, Value::Wire(_)).then_some(name.as_str()))
            .collect(),
    };
    let entry = |row: usize, name: &str| {
        let (param, value) =
            (schema.and_then(|schema| schema.param(name)), node.arguments.get(name));
        let plugged =
            value.and_then(|value| value.wires().last()).map(|wire| wire_with_kind(document, wire));
        let wanted = param.and_then(wiring::wanted).or(plugged.as_ref().map(|_| Carries::Anything));
        let is_input = inputs.contains(&name);
        Entry {
            row,
            label: name.to_owned(),
            value: value.filter(|_| !is_input).map(summary).unwrap_or_default(),
            socket: wanted.map(|wanted| (Socket::argument(id, name), wanted)),
            is_input,
            plugged,
        }
    };
    // A bypassed card is drawn differently, so a literal bypass argument needs no row.
    let arguments = (node.arguments.iter())
        .filter(|(name, value)| *name != BYPASS.name || matches!(value, Value::Var(_)))
        .map(|(name, _)| name.as_str())
        .filter(|name| !inputs.contains(name));
    let wire_rows = inputs.len().max(ports.len());
    let rows = inputs.iter().copied().zip(0..).chain(arguments.zip(wire_rows..));
    let passed = passed_wire(node).and_then(|(name, _)| inputs.iter().position(|own| *own == name));

    let card = Card {
        key: id.to_owned(),
        title: id.to_owned(),
        subtitle: node.operator.clone(),
        category: schema.map(|schema| schema.category),
        rect: Rect::ZERO,
        entries: rows.map(|(name, row)| entry(row, name)).collect(),
        ports,
        has_thumbnail: thumbnails && schema.is_some_and(may_output_image),
        bypassed_row: is_bypassed.then(|| passed.unwrap_or(0)),
        has_layout: !is_bypassed && paste_inspector::is_shown_for(document.graph(), id),
        problem: worst_problem(document, |place| place.node() == Some(id)),
    };
    card.sized(WIDTH)
}

fn outputs_card(document: &Document) -> Card {
    let graph = document.graph();
    let named = (graph.outputs.iter()).map(|(name, wire)| {
        (name.as_str(), Socket::Output(name.clone()), Some(wire_with_kind(document, wire)))
    });
    let entries = (named.chain([("new output", Socket::NewOutput, None)]).enumerate())
        .map(|(row, (label, socket, plugged))| Entry {
            row,
            label: label.to_owned(),
            value: String::new(),
            socket: Some((socket, Carries::Array)),
            is_input: true,
            plugged,
        })
        .collect();
    let card = Card {
        key: OUTPUTS.to_owned(),
        title: "Outputs".to_owned(),
        subtitle: format!("batch of {}", graph.batch_size),
        category: None,
        rect: Rect::ZERO,
        entries,
        ports: Vec::new(),
        has_thumbnail: false,
        bypassed_row: None,
        has_layout: false,
        problem: worst_problem(document, |place| place.node().is_none()),
    };
    card.sized(OUTPUTS_WIDTH)
}

/// A value without the punctuation that only a parser needs.
fn summary(value: &Value) -> String {
    let list = |items: &[Value]| items.iter().map(summary).collect::<Vec<_>>().join(", ");
    match value {
        Value::Float(number) => number.to_string(),
        Value::Text(text) => text.clone(),
        Value::Wire(wire) => wire.to_string(),
        Value::Var(name) => format!("${name}"),
        Value::List(items) => format!("[{}]", list(items)),
        Value::Draw(name, items) => format!("{name}({})", list(items)),
        Value::Foreign(parts) => parts.iter().map(summary).collect(),
        other => other.to_string(),
    }
}
