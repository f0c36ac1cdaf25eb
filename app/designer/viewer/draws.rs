//! The list of the shown sample's random draws.

use crate::action::{Action, Actions};
use crate::{theme, widgets};
use eframe::egui::{Align2, CursorIcon, Label, RichText, Role, ScrollArea, Sense, Ui, vec2};
use pasteup_runtime::preview::{NodeDraws, PreviewSample};

const LINE: f32 = 16.0;

pub fn show(ui: &mut Ui, sample: Option<&PreviewSample>, actions: &mut Actions) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let title = match sample {
        Some(sample) => format!("Drawn for sample {}, epoch {}", sample.number, sample.epoch),
        None => "Drawn for this sample".to_owned(),
    };
    ui.add_space(4.0);
    ui.add(Label::new(RichText::new(title).font(theme::strong(12.0))).truncate());
    let Some(sample) = sample else { return };
    if sample.draws.is_empty() {
        return widgets::note(ui, "No node up to here draws anything.");
    }
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        sample.draws.iter().for_each(|node| show_node(ui, node, actions));
    });
}

fn show_node(ui: &mut Ui, NodeDraws { node, draws }: &NodeDraws, actions: &mut Actions) {
    let (colors, width) = (theme::colors(), ui.available_width() - 8.0);
    ui.add_space(4.0);
    let (rect, response) = ui.allocate_exact_size(vec2(width, LINE), Sense::click());
    widgets::name(&response, Role::Link, &format!("Go to {node}"));
    widgets::paint_line(
        ui.painter(),
        rect,
        Align2::LEFT_CENTER,
        node,
        theme::regular(12.0),
        colors.accent,
    );
    if response.on_hover_cursor(CursorIcon::PointingHand).clicked() {
        actions.push(Action::Reveal(node.clone()));
    }
    for draw in draws {
        let name = widgets::line(
            ui.painter(),
            &draw.name,
            theme::regular(12.0),
            colors.faint,
            width - 8.0,
        );
        // Lines break after commas, so that a number stays with its name.
        let text = draw.to_string().replace(' ', "\u{a0}").replace(",\u{a0}", ", ");
        let value = ui.painter().layout(text, theme::regular(12.0), colors.text, width - 8.0);
        let label = format!("{node}, {}: {draw}", draw.name);
        // A long value goes under its name.
        let fits = name.size().x + value.size().x + 16.0 <= width;
        let offset = if fits { vec2(width - value.size().x, 0.0) } else { vec2(8.0, LINE) };
        let (rect, response) =
            ui.allocate_exact_size(vec2(width, offset.y + value.size().y), Sense::hover());
        widgets::name(&response, Role::Label, &label);
        ui.painter().galley(rect.min + vec2(8.0, 0.0), name, colors.faint);
        ui.painter().galley(rect.min + offset, value, colors.text);
    }
}
