//! The per-channel histogram of an image.

use super::{SampleView, inside, plots};
use crate::background::{LatestReply, yield_now};
use crate::{theme, widgets};
use eframe::egui::{Align2, Color32, Context, Rect, Role, Sense, Ui, vec2};
use egui_plot::Line;
use pasteup_ir::error::Result;
use pasteup_overlay::bitmaps::number;
use pasteup_runtime::preview::{ChannelCounts, Histogram};

const ROW: f32 = 16.0;
/// The plot's minimum height. The table of min, mean and max is dropped to keep it.
const MIN_PLOT: f32 = 56.0;

pub fn channel_name(channel: usize, channels: usize) -> String {
    match ["R", "G", "B", "A"].get(channel) {
        Some(name) if matches!(channels, 3 | 4) => (*name).to_owned(),
        _ => channel.to_string(),
    }
}

fn channel_color(channel: usize, channels: usize) -> Color32 {
    let colors = theme::colors();
    match [colors.error, colors.green, colors.blue].get(channel) {
        Some(&color) if channels > 1 => color,
        _ => colors.muted,
    }
}

async fn count(_: &Context, seen: &SampleView) -> Result<Histogram> {
    Ok(seen.sample()?.values().histogram(&seen.channels().collect::<Vec<_>>(), yield_now).await)
}

pub struct HistogramView(LatestReply<SampleView, Histogram>);

impl Default for HistogramView {
    fn default() -> Self {
        Self(LatestReply::new(count))
    }
}

impl HistogramView {
    pub fn wait(&mut self) {
        self.0.receive(true);
    }

    pub fn show(&mut self, ui: &mut Ui, seen: &SampleView) {
        self.0.follow(ui.ctx(), seen.clone());
        let Some((counted, histogram)) = self.0.answer() else { return };
        let channels = counted.sample().map_or(1, |sample| sample.info.extent().channels);
        let room = ui.available_rect_before_wrap();
        let figures = ROW * (histogram.channels.len() + 1) as f32 + 4.0;
        let has_figures = room.height() - figures >= MIN_PLOT;
        let bottom = if has_figures { room.bottom() - figures } else { room.bottom() };
        plot(&mut inside(ui, "histogram", room.with_max_y(bottom)), histogram, channels);
        if has_figures {
            summaries(ui, room.with_min_y(bottom + 4.0), histogram, channels);
        }
    }
}

fn plot(ui: &mut Ui, histogram: &Histogram, channels: usize) {
    let [low, high] = histogram.ends;
    let bins = histogram.channels.first().map_or(1, |first| first.counts.len());
    let edge = |bin: usize| low + (high - low) * bin as f64 / bins as f64;
    // Cap the height, as padding puts a spike in one bin that would flatten all the others.
    let height = |channel: &ChannelCounts| {
        let mut counts = channel.counts.clone();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let usual = counts.get(2).filter(|&&third| third > 0).map_or(usize::MAX, |third| 2 * third);
        counts.first().map_or(1, |&most| most.min(usual))
    };
    let top = histogram.channels.iter().map(height).max().unwrap_or(1).max(1) as f64;
    ui.painter().rect_filled(
        ui.max_rect().with_max_y(ui.max_rect().bottom() - 14.0),
        3,
        theme::colors().canvas,
    );
    let shown = plots::plot(ui, "histogram")
        .show_axes([true, false])
        .show_grid([true, false])
        .show(ui, |plot| {
            for channel in &histogram.channels {
                let step = |(bin, &count): (usize, &usize)| {
                    [bin, bin + 1].map(|at| [edge(at), top.min(count as f64)])
                };
                let points: Vec<[f64; 2]> =
                    channel.counts.iter().enumerate().flat_map(step).collect();
                let color = channel_color(channel.channel, channels);
                plot.line(
                    Line::new("", points)
                        .color(color)
                        .width(1.0)
                        .fill(0.0)
                        .fill_alpha(0.18)
                        .allow_hover(false),
                );
            }
            plot.pointer_coordinate()
        });
    widgets::name(&shown.response, Role::Image, "Histogram");
    let Some(pointer) = shown.inner else { return };
    let bin = (((pointer.x - low) / (high - low) * bins as f64) as usize).min(bins - 1);
    let is_level = edge(1) - edge(0) == 1.0 && low == -0.5;
    let span = if is_level {
        format!("Level {bin}")
    } else {
        format!("{} to {}", number(edge(bin)), number(edge(bin + 1)))
    };
    let count = |own: &ChannelCounts| {
        format!("{} {}", channel_name(own.channel, channels), own.counts.get(bin).unwrap_or(&0))
    };
    let counts: Vec<_> = histogram.channels.iter().map(count).collect();
    shown.response.on_hover_text_at_pointer(format!("{span}\nPixels: {}", counts.join(", ")));
}

fn summaries(ui: &Ui, room: Rect, histogram: &Histogram, channels: usize) {
    let (colors, width) = (theme::colors(), (room.width() - 20.0) / 3.0);
    let row = |line: usize, (name, ink): (&str, Color32), cells: &[String; 3], color| {
        let rect =
            Rect::from_min_size(room.min + vec2(0.0, line as f32 * ROW), vec2(room.width(), ROW));
        widgets::paint_line(
            ui.painter(),
            rect,
            Align2::LEFT_CENTER,
            name,
            theme::strong(11.0),
            ink,
        );
        for (column, text) in cells.iter().enumerate() {
            let cell = Rect::from_min_size(
                rect.min + vec2(20.0 + column as f32 * width, 0.0),
                vec2(width, ROW),
            );
            widgets::paint_line(
                ui.painter(),
                cell,
                Align2::RIGHT_CENTER,
                text,
                theme::regular(11.0),
                color,
            );
        }
        rect
    };
    let heading =
        row(0, ("", colors.faint), &["min", "mean", "max"].map(String::from), colors.faint);
    let odd: usize = histogram.channels.iter().map(|own| own.not_finite).sum();
    if odd > 0 {
        let text = format!("{odd} values are NaN or infinite");
        super::badge(ui, heading.with_min_y(heading.top() - 60.0), Align2::CENTER_TOP, &text);
    }
    for (line, own) in histogram.channels.iter().enumerate() {
        let name = channel_name(own.channel, channels);
        let [least, most] = own.range.map_or([f64::NAN; 2], |range| range.map(f64::from));
        let cells = [least, own.mean, most].map(number);
        let rect =
            row(line + 1, (&name, channel_color(own.channel, channels)), &cells, colors.muted);
        let [least, mean, most] = cells;
        let response = ui.interact(rect, ui.make_persistent_id(("summary", line)), Sense::hover());
        widgets::name(
            &response,
            Role::Label,
            &format!("{name}: min {least}, mean {mean}, max {most}"),
        );
    }
}
