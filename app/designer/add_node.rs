//! The searchable list from which nodes are added.

use super::action::{Action, Actions};
use super::canvas::{Canvas, outputs_step_aside};
use super::document::wiring::{self, Socket};
use super::document::{Document, Edit, unused_name};
use super::{theme, widgets};
use eframe::egui::{
    Align2, Area, Color32, Context, Frame, Id, Key, Margin, Modal, Modifiers, Order, Pos2, Rect,
    Response, RichText, Role, ScrollArea, Sense, TextEdit, Ui, vec2,
};
use pasteup_engine::graph::Node;
use pasteup_engine::ops;
use pasteup_engine::schema::{Carries, Kind, Param, Schema};

const WIDTH: f32 = 420.0;
const LIST_HEIGHT: f32 = 340.0;

pub struct Placement {
    /// Where on the screen the node is wanted.
    pub pointer: Option<Pos2>,
    /// What to feed it, if it can take that.
    pub wire: Option<String>,
}

pub struct AddNodePopup {
    placement: Placement,
    /// Whether to list only the operators that can take the wire.
    must_fit: bool,
    query: String,
    highlighted: usize,
}

impl AddNodePopup {
    pub fn new(placement: Placement, must_fit: bool) -> Self {
        Self { placement, must_fit, query: String::new(), highlighted: 0 }
    }

    /// Returns whether the popup stays open.
    pub fn show(
        &mut self,
        ctx: &Context,
        document: &Document,
        canvas: &Canvas,
        actions: &mut Actions,
    ) -> bool {
        let id = Id::unique("add node");
        let corner = self.placement.pointer.unwrap_or(canvas.view().min + vec2(10.0, 48.0));
        let modal = Modal::new(id)
            .area(Area::new(id).order(Order::Foreground).sense(Sense::hover()).fixed_pos(corner))
            .backdrop_color(Color32::TRANSPARENT)
            .frame(Frame::popup(&ctx.global_style()).inner_margin(8))
            .show(ctx, |ui| self.choose(ui, document));
        if let Some(schema) = modal.inner {
            self.add(schema, document, canvas, actions);
        }
        modal.inner.is_none() && !modal.should_close()
    }

    fn choose(&mut self, ui: &mut Ui, document: &Document) -> Option<&'static Schema> {
        ui.set_width(WIDTH);
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let search = TextEdit::singleline(&mut self.query).hint_text("Search operators");
        let search = ui.add(search.margin(Margin::symmetric(9, 7)).desired_width(f32::INFINITY));
        let search = search.accessible_name("Search operators");
        if !search.has_focus() {
            search.request_focus();
        }

        let carried = self
            .placement
            .wire
            .as_deref()
            .filter(|_| self.must_fit)
            .map(|wire| document.carried(wire));
        let mut found = matches(&self.query);
        found.retain(|schema| carried.is_none_or(|carried| input_for(schema, carried).is_some()));
        let moved = (self.highlighted + usize::from(down)).saturating_sub(usize::from(up));
        self.highlighted =
            if search.changed() { 0 } else { moved.min(found.len().saturating_sub(1)) };

        let mut chosen = found.get(self.highlighted).copied().filter(|_| enter);
        let list = ScrollArea::vertical().max_height(LIST_HEIGHT).min_scrolled_height(LIST_HEIGHT);
        list.auto_shrink([false, true]).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            let mut category = None;
            for (index, &schema) in found.iter().enumerate() {
                if self.query.is_empty()
                    && category.replace(schema.category) != Some(schema.category)
                {
                    ui.add_space(6.0);
                    ui.label(RichText::new(format!("  {:?}", schema.category)).small().weak());
                }
                let row = operator_row(ui, schema, index == self.highlighted);
                if index == self.highlighted && (up || down || search.changed()) {
                    row.scroll_to_me(None);
                }
                if row.clicked() {
                    chosen = Some(schema);
                }
            }
            if found.is_empty() {
                ui.add_space(8.0);
                widgets::note(ui, "  No operator matches.");
            }
        });
        chosen
    }

    fn add(&self, schema: &Schema, document: &Document, canvas: &Canvas, actions: &mut Actions) {
        let id =
            unused_name(&snake_case(schema.name), |id| document.graph().nodes.contains_key(id));
        let mut node = Node::new(schema.name);
        let starters = schema
            .starter
            .iter()
            .filter_map(|(name, ron)| Some(((*name).to_owned(), ron.parse().ok()?)));
        node.arguments.extend(starters);

        let wire = self.placement.wire.as_deref();
        let (wire, input) =
            wire.and_then(|wire| Some((wire, input_for(schema, document.carried(wire))?))).unzip();
        let position = canvas.place_for_node(document, self.placement.pointer, wire);
        let connection = wire.zip(input).map(|(wire, input)| Edit::Connect {
            wire: wire.to_owned(),
            socket: Socket::argument(&id, input.name),
        });
        let addition = Edit::AddNode { id: id.clone(), node, position };
        let edits = [Some(addition), connection, outputs_step_aside(document, position)];
        actions.edit(Edit::Several(edits.into_iter().flatten().collect()));
        actions.push(Action::Reveal(id));
    }
}

/// The operator's main input, if that can take such a wire.
fn input_for(schema: &Schema, carried: Carries) -> Option<&'static Param> {
    let mut inputs = schema.params().filter(|param| param.required || param.name == "input");
    inputs.find(|param| matches!(param.kind, Kind::Input(wanted) if wiring::fits(carried, wanted)))
}

/// The operators that match, best first.
fn matches(query: &str) -> Vec<&'static Schema> {
    let query = query.trim().to_lowercase();
    let squeezed = query.replace([' ', '_'], "");
    let rank = |schema: &Schema| {
        let name = schema.name.to_lowercase();
        let initials: String = schema.name.chars().filter(char::is_ascii_uppercase).collect();
        let about = format!("{name} {} {:?}", schema.summary, schema.category).to_lowercase();
        let tests = [
            name == squeezed,
            name.starts_with(&squeezed),
            name.contains(&squeezed) || initials.eq_ignore_ascii_case(&squeezed),
            query.split_whitespace().all(|word| about.contains(word)),
        ];
        tests.into_iter().position(|passed| passed)
    };
    let mut found: Vec<_> = ops::schemas().filter(|schema| rank(schema).is_some()).collect();
    found.sort_by_key(|schema| (rank(schema), schema.category));
    found
}

fn operator_row(ui: &mut Ui, schema: &Schema, highlighted: bool) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 40.0), Sense::CLICK);
    widgets::name(&response, Role::Button, &format!("Add {}", schema.name));
    let painter = ui.painter();
    if highlighted || response.hovered() {
        painter.rect_filled(
            rect,
            theme::RADIUS,
            if highlighted { theme::colors().hover } else { theme::colors().field },
        );
    }
    let (color, icon) = theme::category_look(schema.category);
    widgets::paint_icon(painter, rect.with_max_x(rect.left() + 36.0), icon, 16.0, color);
    let text = Rect::from_min_max(rect.min + vec2(36.0, 4.0), rect.max - vec2(10.0, 4.0));
    widgets::paint_line(
        painter,
        text,
        Align2::LEFT_TOP,
        schema.name,
        theme::strong(13.0),
        theme::colors().text,
    );
    widgets::paint_line(
        painter,
        text,
        Align2::LEFT_BOTTOM,
        schema.summary,
        theme::regular(11.5),
        theme::colors().muted,
    );
    response.on_hover_text(schema.summary)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.extend(letter.to_lowercase());
    }
    snake
}
