//! What the canvas shows of a node, and where. Lengths are in graph units.

use crate::designer::document::wiring::{self, NodePort, Socket};
use crate::designer::document::{Document, OUTPUTS};
use crate::designer::{layout, theme};
use eframe::egui::{Color32, Pos2, Rect, pos2, vec2};
use lucide_icons::Icon;
use pasteup_engine::error::{Place, Problem};
use pasteup_engine::graph::{Node, Value};
use pasteup_engine::ops;
use pasteup_engine::schema::{Carries, Kind, Param};

pub const WIDTH: f32 = 184.0;
pub const HEADER: f32 = 42.0;
const OUTPUTS_WIDTH: f32 = 128.0;
const ROW: f32 = 21.0;
const PADDING: f32 = 5.0;

pub struct Card {
    /// The node's id, or [`OUTPUTS`].
    pub key: String,
    pub title: String,
    pub subtitle: String,
    pub look: (Color32, Icon),
    pub rect: Rect,
    pub entries: Vec<Entry>,
    /// On the right, each in the row of its index.
    pub ports: Vec<NodePort>,
    /// Whether the layout inspector opens on it.
    pub has_layout: bool,
    /// The worst of its problems.
    pub problem: Option<Problem>,
}

/// A line on the left of a card: an input, an argument that is set, or an output of the graph.
pub struct Entry {
    pub row: usize,
    pub label: String,
    pub value: String,
    /// `None` if no wire can end here.
    pub socket: Option<(Socket, Carries)>,
    pub is_input: bool,
    /// The last wire that ends here.
    pub plugged: Option<String>,
}

impl Card {
    pub fn row_rect(&self, row: usize) -> Rect {
        let top = self.rect.top() + HEADER + PADDING + row as f32 * ROW;
        Rect::from_x_y_ranges(self.rect.x_range(), top..=top + ROW)
    }

    pub fn socket_position(&self, row: usize) -> Pos2 {
        self.row_rect(row).left_center()
    }

    pub fn port_position(&self, index: usize) -> Pos2 {
        self.row_rect(index).right_center()
    }
}

/// One card a node, then the one for the outputs.
pub fn cards(document: &Document) -> Vec<Card> {
    let nodes = document.graph().nodes.iter().map(|(id, node)| node_card(document, id, node));
    let has_content = !document.graph().nodes.is_empty() || !document.graph().outputs.is_empty();
    nodes.chain(has_content.then(|| outputs_card(document))).collect()
}

pub fn bounds(cards: &[Card]) -> Option<Rect> {
    cards.iter().map(|card| card.rect).reduce(Rect::union)
}

fn frame(document: &Document, key: &str, width: f32, rows: usize) -> Rect {
    let [x, y] = document.graph().layout.positions.get(key).copied().unwrap_or_default();
    Rect::from_min_size(pos2(x, y), vec2(width, HEADER + 2.0 * PADDING + rows as f32 * ROW))
}

fn worst_problem(document: &Document, concerns: impl Fn(&Place) -> bool) -> Option<Problem> {
    let problems = document.problems().iter().filter(|problem| concerns(&problem.place));
    problems.min_by_key(|problem| !problem.is_error()).cloned()
}

fn node_card(document: &Document, id: &str, node: &Node) -> Card {
    let schema = ops::schema(&node.operator);
    let ports = document.ports(id);
    let is_input = |param: &Param| matches!(param.kind, Kind::Input(_));
    let entry = |row: usize, name: &str| {
        let (param, value) =
            (schema.and_then(|schema| schema.param(name)), node.arguments.get(name));
        let plugged = value.and_then(|value| value.wires().last()).map(str::to_owned);
        let wanted = param.and_then(wiring::wanted).or(plugged.as_ref().map(|_| Carries::Anything));
        let is_input = param.is_some_and(is_input);
        Entry {
            row,
            label: name.to_owned(),
            value: value.filter(|_| !is_input).map(summary).unwrap_or_default(),
            socket: wanted.map(|wanted| (Socket::argument(id, name), wanted)),
            is_input,
            plugged,
        }
    };
    let inputs: Vec<&str> = (schema.into_iter().flat_map(|schema| schema.params()))
        .filter(|param| {
            is_input(param) && (!param.advanced || node.arguments.contains_key(param.name))
        })
        .map(|param| param.name)
        .collect();
    let arguments = node.arguments.keys().map(String::as_str).filter(|name| !inputs.contains(name));
    let wire_rows = inputs.len().max(ports.len());
    let rows = inputs.iter().copied().zip(0..).chain(arguments.zip(wire_rows..));
    let entries: Vec<Entry> = rows.map(|(name, row)| entry(row, name)).collect();

    let unknown = (theme::colors().faint, Icon::CircleDashed);
    Card {
        key: id.to_owned(),
        title: id.to_owned(),
        subtitle: node.operator.clone(),
        look: schema.map_or(unknown, |schema| theme::category_look(schema.category)),
        rect: frame(document, id, WIDTH, wire_rows + entries.len() - inputs.len()),
        entries,
        ports,
        has_layout: layout::is_shown_for(document.graph(), id),
        problem: worst_problem(document, |place| place.node() == Some(id)),
    }
}

fn outputs_card(document: &Document) -> Card {
    let graph = document.graph();
    let named = graph
        .outputs
        .iter()
        .map(|(name, wire)| (name.as_str(), Socket::Output(name.clone()), Some(wire.clone())));
    let entries: Vec<Entry> = (named.chain([("new output", Socket::NewOutput, None)]).enumerate())
        .map(|(row, (label, socket, plugged))| Entry {
            row,
            label: label.to_owned(),
            value: String::new(),
            socket: Some((socket, Carries::Anything)),
            is_input: true,
            plugged,
        })
        .collect();
    Card {
        key: OUTPUTS.to_owned(),
        title: "Outputs".to_owned(),
        subtitle: format!("batch of {}", graph.batch_size),
        look: (theme::colors().muted, Icon::LogOut),
        rect: frame(document, OUTPUTS, OUTPUTS_WIDTH, entries.len()),
        entries,
        ports: Vec::new(),
        has_layout: false,
        problem: worst_problem(document, |place| matches!(place, Place::Output(_))),
    }
}

/// A value without the punctuation that only a parser needs.
fn summary(value: &Value) -> String {
    let list = |items: &[Value]| items.iter().map(summary).collect::<Vec<_>>().join(", ");
    match value {
        Value::Float(number) => number.to_string(),
        Value::Text(text) | Value::Wire(text) => text.clone(),
        Value::Var(name) => format!("${name}"),
        Value::List(items) => format!("[{}]", list(items)),
        Value::Draw(name, items) => format!("{name}({})", list(items)),
        other => other.to_string(),
    }
}
