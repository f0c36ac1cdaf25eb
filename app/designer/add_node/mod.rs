//! The searchable list from which nodes are added.

pub mod search;

use crate::action::Placement;
use crate::{theme, widgets};
use eframe::egui::{
    Align2, Area, Color32, Context, Frame, Id, Modal, Order, Rect, Response, RichText, Role,
    ScrollArea, Sense, Ui, vec2,
};
use pasteup_compiler::aliases::Alias;
use pasteup_compiler::schema::{Carries, Category};
use pasteup_document::Document;
use pasteup_document::wiring::{self, Socket};
use search::{Matches, OperatorMatch, matches};

const WIDTH: f32 = 440.0;
const LIST_HEIGHT: f32 = 340.0;

pub struct AddNodePopup {
    pub placement: Placement,
    /// Whether to list only the operators that can be wired as the placement says.
    must_fit: bool,
    query: String,
    /// The cached results for `query`, or `None` before the first search.
    matches: Option<Matches>,
    highlighted: usize,
}

impl AddNodePopup {
    pub fn new(placement: Placement, must_fit: bool) -> Self {
        Self { placement, must_fit, query: String::new(), matches: None, highlighted: 0 }
    }

    /// Returns the chosen operator, if any, and whether the popup stays open.
    pub fn show(
        &mut self,
        ctx: &Context,
        document: &Document,
        canvas: Rect,
    ) -> (Option<OperatorMatch>, bool) {
        let id = Id::unique("add node");
        let corner = self.placement.pointer.unwrap_or(canvas.min + vec2(10.0, 48.0));
        let modal = Modal::new(id)
            .area(Area::new(id).order(Order::Foreground).sense(Sense::hover()).fixed_pos(corner))
            .backdrop_color(Color32::TRANSPARENT)
            .frame(Frame::popup(&ctx.global_style()).inner_margin(8))
            .show(ctx, |ui| self.show_search_list(ui, document));
        (modal.inner, !modal.should_close())
    }

    fn search(&self, document: &Document) -> Matches {
        let Matches { mut found, recipe } = matches(&self.query);
        let Placement { wire, socket, .. } = &self.placement;
        if let Some(wire) = wire.as_ref().filter(|_| self.must_fit) {
            let carried = document.carried(wire);
            found.retain(|found| wiring::input_for(found.schema, carried).is_some());
        }
        if let Some(wanted) = socket.as_ref().map(|socket| document.wanted_by(socket)) {
            found.retain(|OperatorMatch { schema, .. }| {
                let fits = schema.ports.iter().any(|port| wiring::fits(port.carries, wanted));
                fits && (wire.is_none() || schema.ports.len() == 1)
            });
            if wanted == Carries::Numbers && self.query.is_empty() {
                found.sort_by_key(|found| found.schema.category != Category::Numbers);
            }
        }
        Matches { found, recipe }
    }

    fn purpose(&self) -> Option<String> {
        let consumer = |socket: &Socket| match socket {
            Socket::Argument { node, name } => format!("“{name}” of “{node}”"),
            Socket::Output(name) => format!("the output “{name}”"),
            Socket::NewOutput => "a new output".to_owned(),
        };
        match (&self.placement.wire, &self.placement.socket) {
            (Some(wire), Some(socket)) => {
                Some(format!("What fits between “{wire}” and {}", consumer(socket)))
            }
            (Some(wire), None) if self.must_fit => Some(format!("What can take “{wire}”")),
            (None, Some(socket)) => Some(format!("What can feed {}", consumer(socket))),
            _ => None,
        }
    }

    fn show_search_list(&mut self, ui: &mut Ui, document: &Document) -> Option<OperatorMatch> {
        ui.set_width(WIDTH);
        let words =
            ("Search operators", "Search, also by DALI, torchvision, timm or Albumentations name");
        let typed =
            widgets::search_field(ui, Id::unique("operator search"), words, &mut self.query);
        if let Some(purpose) = self.purpose() {
            widgets::note(ui, &format!("  {purpose}"));
        }

        let Matches { found, recipe } = self
            .matches
            .take()
            .filter(|_| !typed.is_changed)
            .unwrap_or_else(|| self.search(document));
        self.highlighted = typed.highlighted(self.highlighted, found.len());

        let mut chosen = found.get(self.highlighted).copied().filter(|_| typed.is_entered);
        let list = ScrollArea::vertical().max_height(LIST_HEIGHT).min_scrolled_height(LIST_HEIGHT);
        list.auto_shrink([false, true]).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            let mut category = None;
            for (index, one) in found.iter().enumerate() {
                let own = one.schema.category;
                if self.query.is_empty() && category.replace(own) != Some(own) {
                    ui.add_space(6.0);
                    ui.label(RichText::new(format!("  {own:?}")).small().weak());
                }
                let row = operator_row(ui, one, index == self.highlighted);
                if index == self.highlighted && typed.has_moved() {
                    row.scroll_to_me(None);
                }
                if row.clicked() {
                    chosen = Some(*one);
                }
            }
            if let Some(alias) = recipe {
                Frame::new().inner_margin(8).show(ui, |ui| show_recipe(ui, &alias));
            } else if found.is_empty() {
                ui.add_space(8.0);
                widgets::note(
                    ui,
                    if self.must_fit {
                        "  No operator that fits here matches."
                    } else {
                        "  No operator matches."
                    },
                );
            }
        });
        self.matches = Some(Matches { found, recipe });
        chosen
    }
}

fn show_recipe(ui: &mut Ui, alias: &Alias) {
    let title = format!("No single node does what {} does in {}.", alias.name, alias.library);
    ui.label(RichText::new(title).font(theme::strong(13.0)));
    widgets::note(ui, &format!("Use {}.", alias.advice().replace('`', "")));
}

fn operator_row(
    ui: &mut Ui,
    OperatorMatch { schema, alias }: &OperatorMatch,
    highlighted: bool,
) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 40.0), Sense::CLICK);
    widgets::name(&response, Role::Button, &format!("Add {}", schema.name));
    if !ui.is_rect_visible(rect) {
        return response;
    }
    let (painter, colors) = (ui.painter(), theme::colors());
    if highlighted || response.hovered() {
        painter.rect_filled(
            rect,
            theme::RADIUS,
            if highlighted { colors.hover } else { colors.field },
        );
    }
    let (color, icon) = theme::category_look(schema.category);
    widgets::paint_icon(painter, rect.with_max_x(rect.left() + 36.0), icon, 16.0, color);
    let text = Rect::from_min_max(rect.min + vec2(36.0, 4.0), rect.max - vec2(10.0, 4.0));
    let small = || theme::regular(11.5);
    let width = widgets::paint_line(
        painter,
        text,
        Align2::LEFT_TOP,
        schema.name,
        theme::strong(13.0),
        colors.text,
    );
    if let Some(alias) = alias {
        let rest = Rect::from_min_max(text.min + vec2(width + 12.0, 1.0), text.max);
        let theirs = format!("{}: {}", alias.library, alias.name);
        widgets::paint_line(painter, rest, Align2::RIGHT_TOP, &theirs, small(), colors.accent);
    }
    widgets::paint_line(painter, text, Align2::LEFT_BOTTOM, schema.summary, small(), colors.muted);
    response.on_hover_text(schema.summary)
}
