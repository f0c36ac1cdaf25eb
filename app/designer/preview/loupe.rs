//! The one-sample view: a zoomable image with channel tabs and a histogram.

use super::histogram::{HistogramView, channel_name};
use super::pane::MAX_CHANNELS;
use super::{Camera, Gallery, Pane, SampleView, badge, inside, table};
use crate::{theme, widgets};
use eframe::egui::{Align2, RichText, Ui};
use std::sync::Arc;

const SIDE: [f32; 2] = [196.0, 300.0];
const GAP: f32 = 10.0;

#[derive(Default)]
pub struct Loupe {
    camera: Camera,
    pane: Pane,
    histogram: HistogramView,
    channel: Option<usize>,
}

impl Loupe {
    /// Blocks until the detail texture and the histogram are ready.
    pub fn wait(&mut self) {
        self.pane.wait();
        self.histogram.wait();
    }

    /// Shows the gallery's sample `index` in the remaining space of `ui`.
    pub fn show(&mut self, ui: &mut Ui, gallery: &Arc<Gallery>, index: usize, is_annotated: bool) {
        let Some(sample) = gallery.sample(index) else { return };
        let all = ui.available_rect_before_wrap();
        ui.advance_cursor_after_rect(all);
        if !sample.values().is_image() {
            ui.painter().rect_filled(all, theme::RADIUS, theme::colors().canvas);
            return table::show(&mut inside(ui, "table", all.shrink(6.0)), sample.values());
        }
        let channels = sample.info.extent().channels;
        self.channel = self.channel.filter(|&channel| channel < channels && channels > 1);
        let edge = all.right() - (all.width() * 0.3).clamp(SIDE[0], SIDE[1]).round();
        let mut side = inside(ui, "channels", all.with_min_x(edge));
        self.channels(&mut side, channels);
        let seen = SampleView { gallery: gallery.clone(), index, channel: self.channel };
        self.histogram.show(&mut side, &seen);

        let room = all.with_max_x((edge - GAP).max(all.left() + 1.0));
        ui.painter().rect_filled(room, theme::RADIUS, theme::colors().canvas);
        let response = self.camera.follow(ui, "Picture", seen.size(), room);
        self.pane.paint(&ui.painter_at(room), room, self.camera, &seen, is_annotated);
        let placement = self.camera.placement(seen.size(), room);
        if let Some(text) = response.hover_pos().and_then(|point| seen.readout(placement, point)) {
            badge(ui, room.with_max_x(room.right() - Camera::TOOLS), Align2::LEFT_TOP, &text);
        }
        self.camera.tools(ui, seen.size(), room);
    }

    fn channels(&mut self, ui: &mut Ui, channels: usize) {
        ui.horizontal(|ui| {
            if channels == 1 {
                ui.label(RichText::new("Histogram").font(theme::strong(12.0)));
                return;
            }
            ui.spacing_mut().item_spacing.x = 2.0;
            let mut tab = |ui: &mut Ui, channel: Option<usize>, label: &str, name: &str| {
                let tab = widgets::tab(ui, self.channel == channel, label);
                if tab.accessible_name(name).on_hover_text(name).clicked() {
                    self.channel = channel;
                }
            };
            tab(ui, None, "All", "All channels");
            if channels <= MAX_CHANNELS {
                for channel in 0..channels {
                    let name = channel_name(channel, channels);
                    tab(ui, Some(channel), &name, &format!("Channel {name}"));
                }
            } else if let Some(channel) = widgets::counter(
                ui,
                "Channel",
                self.channel.unwrap_or(0) as f64,
                (channels - 1) as f64,
            ) {
                self.channel = Some(channel as usize);
            }
        });
    }
}
