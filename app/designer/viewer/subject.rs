//! The wire that the viewer shows: a port of the selected node, or else an output.

use crate::action::{Selection, selected_node};
use crate::{theme, widgets};
use eframe::egui::Ui;
use pasteup_compiler::graph::PortRef;
use pasteup_document::Document;

pub struct Subject<'a> {
    pub name: &'a str,
    /// The label and the wire of each thing that could be shown.
    choices: Vec<(String, PortRef)>,
}

impl<'a> Subject<'a> {
    pub fn of(document: &'a Document, selection: &'a Selection) -> Self {
        let graph = document.graph();
        let stand_in = graph.nodes.keys().next_back().filter(|_| graph.outputs.is_empty());
        if let Some(id) = selected_node(selection).or(stand_in) {
            let ports = document.ports(id).into_iter().map(|port| (port.name, port.wire));
            return Self { name: id, choices: ports.collect() };
        }
        let only = graph.outputs.keys().next().filter(|_| graph.outputs.len() == 1);
        Self {
            name: only.map_or("", String::as_str),
            choices: graph.outputs.clone().into_iter().collect(),
        }
    }

    /// The label and the wire to show, which is the one last `picked` if that is among the choices.
    pub fn shown(&self, picked: &PortRef) -> Option<&(String, PortRef)> {
        self.choices.iter().find(|(_, wire)| wire == picked).or(self.choices.first())
    }

    /// Shows the choice of wires as tabs, or as a drop-down list if tabs would not fit.
    pub fn show_choices(&self, ui: &mut Ui, picked: &mut PortRef) {
        let Some((shown, _)) = self.shown(picked).filter(|_| self.choices.len() > 1) else {
            return;
        };
        let (room, ink) = (ui.available_width(), theme::colors().text);
        let labels = || self.choices.iter().map(|(label, _)| label);
        let width = |label: &String| {
            widgets::line(ui.painter(), label, theme::regular(13.0), ink, room).size().x + 22.0
        };
        let label = if labels().map(width).sum::<f32>() > room {
            let options = || labels().cloned().collect();
            widgets::drop_down(
                ui,
                "What to preview",
                room.clamp(100.0, 180.0),
                (shown, ink),
                options,
            )
        } else {
            let clicked = labels().filter(|&label| {
                let tab = widgets::tab(ui, label == shown, label);
                tab.accessible_name(format!("Preview {label}")).clicked()
            });
            clicked.cloned().collect::<Vec<_>>().pop()
        };
        if let Some((_, wire)) = self.choices.iter().find(|(own, _)| Some(own) == label.as_ref()) {
            picked.clone_from(wire);
            ui.ctx().request_repaint();
        }
    }
}
