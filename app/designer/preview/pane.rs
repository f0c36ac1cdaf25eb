//! One image at any zoom, down to the values of its pixels.

use super::{Camera, Gallery};
use crate::background::{LatestReply, yield_now};
use crate::{drawing, theme};
use eframe::egui::{Align2, Color32, Context, Painter, Pos2, Rect, Stroke, TextureHandle, vec2};
use pasteup_ir::error::{Error, Result};
use pasteup_ir::primitive::Rect as Window;
use pasteup_overlay::bitmaps::{self, Bitmap};
use pasteup_overlay::geometry::Placement;
use pasteup_overlay::shape::WHOLE;
use pasteup_runtime::preview::{BAND_VALUES, ChannelRange, PreviewSample};
use std::ops::Range;
use std::sync::Arc;

/// A detail window's edges snap to multiples of this many texels, so that a small pan reuses its
/// texture.
const SNAP: usize = 128;
/// The scale, in points per pixel, from which the pixel grid is drawn.
const PIXEL_GRID_SCALE: f32 = 14.0;
const TEXT_SIZES: [f32; 2] = [8.0, 13.0];
/// The most channels whose values are written in a pixel.
pub const MAX_CHANNELS: usize = 4;

/// A sample, and how to show it.
#[derive(Clone, PartialEq)]
pub struct SampleView {
    pub gallery: Arc<Gallery>,
    pub index: usize,
    /// The channel to show alone.
    pub channel: Option<usize>,
}

impl SampleView {
    pub fn sample(&self) -> Result<&PreviewSample> {
        self.gallery.sample(self.index).ok_or_else(|| Error::failed("there is no such sample"))
    }

    /// The image's height and width.
    pub fn size(&self) -> [i64; 2] {
        self.sample().map_or([1; 2], |sample| bitmaps::sides(&sample.info))
    }

    /// The channels whose values are written out.
    pub fn channels(&self) -> Range<usize> {
        let all = self.sample().map_or(0, |sample| sample.info.extent().channels);
        self.channel.map_or(0..all.min(MAX_CHANNELS), |only| only..only + 1)
    }

    /// The place and values of the pixel under a point.
    pub fn readout(&self, placement: Placement, point: Pos2) -> Option<String> {
        let sample = self.sample().ok().filter(|sample| sample.values().is_image())?;
        let [y, x] = placement.pixel(point.into());
        let [height, width] = self.size();
        let value =
            |channel| bitmaps::number(sample.values().at([y as usize, x as usize, channel]));
        ((0..height).contains(&y) && (0..width).contains(&x)).then(|| {
            format!("y {y}, x {x}:  {}", self.channels().map(value).collect::<Vec<_>>().join(", "))
        })
    }
}

/// A window of an image to render on demand, at a higher resolution than the gallery's texture or
/// for one channel.
#[derive(Clone, PartialEq)]
struct Detail {
    seen: SampleView,
    window: Window,
    step: usize,
}

async fn render(
    ctx: &Context,
    Detail { seen, window, step }: &Detail,
) -> Result<(TextureHandle, Vec<ChannelRange>)> {
    let values = seen.sample()?.values();
    let shades = seen.gallery.levels.shades(values, seen.channel);
    let mut bitmap = Bitmap::of(values, Window { height: 0, ..*window }, *step, &shades);
    let band = step * (BAND_VALUES / shades.len().max(1)).div_ceil((window.width * step).max(1));
    for top in (0..window.height).step_by(band) {
        let part = Window { y: window.y + top, height: band.min(window.height - top), ..*window };
        let Bitmap { size: [_, rows], pixels } = Bitmap::of(values, part, *step, &shades);
        bitmap.size[1] += rows;
        bitmap.pixels.extend(pixels);
        yield_now().await;
    }
    Ok((drawing::texture(ctx, &bitmap, true), shades))
}

pub struct Pane {
    detail: LatestReply<Detail, (TextureHandle, Vec<ChannelRange>)>,
}

impl Default for Pane {
    fn default() -> Self {
        Self { detail: LatestReply::new(render) }
    }
}

/// The window of pixels inside `clip`, expanded to multiples of `snap`.
fn in_sight(placement: Placement, size: [i64; 2], clip: Rect, snap: usize) -> Window {
    let [first, last] = [clip.min, clip.max].map(|corner| placement.pixel(corner.into()));
    let [(y, height), (x, width)] = [0, 1].map(|axis| {
        let within = |pixel: i64| pixel.max(0).min(size[axis]) as usize;
        let start = within(first[axis]) / snap * snap;
        let end = within(last[axis] + 1).next_multiple_of(snap).min(size[axis] as usize);
        (start, end.saturating_sub(start))
    });
    Window { y, x, height, width }
}

impl Pane {
    pub fn wait(&mut self) {
        self.detail.receive(true);
    }

    /// Paints the image in the viewport `room`, within the painter's clip rectangle.
    pub fn paint(
        &mut self,
        painter: &Painter,
        room: Rect,
        camera: Camera,
        seen: &SampleView,
        is_annotated: bool,
    ) {
        let (Ok(sample), Some(texture)) = (seen.sample(), seen.gallery.texture(seen.index)) else {
            return;
        };
        let (size, ctx) = (seen.size(), painter.ctx());
        let placement = camera.placement(size, room);
        let painter = &painter.with_clip_rect(drawing::rect(placement.frame).expand(1.0));
        let paint = |texture: &TextureHandle, window: Window, step: usize| {
            // The last row and column of a shrunk image may stand for fewer pixels than the others.
            let used = vec2(window.width as f32, window.height as f32)
                / (texture.resolution_vec2() * step as f32);
            let part = drawing::rect(WHOLE).with_max_x(used.x).with_max_y(used.y);
            painter.image(
                texture.id(),
                drawing::rect(placement.place(window)),
                part,
                Color32::WHITE,
            );
        };

        let coarse = bitmaps::downscale_factor(&sample.info, seen.gallery.side);
        let longest = ctx.input(|input| input.max_texture_side) - 3 * SNAP;
        let finest = (1.0 / (placement.scale * painter.pixels_per_point())) as usize;
        let fitting = (room.size().max_elem() / placement.scale).min(size[0].max(size[1]) as f32)
            / longest as f32;
        let step = finest.max(fitting.ceil() as usize).max(1);
        let window = in_sight(placement, size, room, SNAP * step);
        let needs_detail =
            (seen.channel.is_some() || step < coarse) && window.height * window.width > 0;
        if needs_detail {
            self.detail.follow(ctx, Detail { seen: seen.clone(), window, step });
        }
        // Keep the detail from before an edit until the new one arrives, as it beats the blurry
        // coarse texture.
        let detail = self.detail.answer().filter(|(old, _)| {
            let is_same =
                |old: &PreviewSample| (old.place(), &old.info) == (sample.place(), &sample.info);
            needs_detail && old.seen.channel == seen.channel && old.seen.sample().is_ok_and(is_same)
        });
        if seen.channel.is_none() || detail.is_none() {
            paint(texture, Window::whole(sample.info.extent()), coarse);
        }
        if let Some((Detail { window, step, .. }, (texture, _))) = detail {
            paint(texture, *window, *step);
        }
        if is_annotated {
            seen.gallery.annotate(painter, seen.index, placement);
        }
        if placement.scale >= PIXEL_GRID_SCALE {
            let shades = match detail {
                Some((_, (_, shades))) => shades.clone(),
                None => seen.gallery.levels.shades(sample.values(), None),
            };
            write_values(painter, placement, seen, sample, &shades);
        }
    }
}

fn write_values(
    painter: &Painter,
    placement: Placement,
    seen: &SampleView,
    sample: &PreviewSample,
    shades: &[ChannelRange],
) {
    let window = in_sight(placement, seen.size(), painter.clip_rect(), 1);
    let (rows, columns) = (window.y..window.y + window.height, window.x..window.x + window.width);
    let (area, rule) =
        (drawing::rect(placement.place(window)), Stroke::new(1.0, Color32::from_black_alpha(45)));
    for y in rows.clone() {
        painter.hline(area.x_range(), placement.point([0.0, y as f32])[1], rule);
    }
    for x in columns.clone() {
        painter.vline(placement.point([x as f32, 0.0])[0], area.y_range(), rule);
    }

    let (values, channels) = (sample.values(), seen.channels());
    let digits = if sample.info.dtype.size() == 1 { 3.0 } else { 7.0 };
    let room = placement.scale - 6.0;
    let size = (room / (0.6 * digits))
        .min(room / (1.2 * channels.len() as f32))
        .min(TEXT_SIZES[1])
        .floor();
    if size < TEXT_SIZES[0] {
        return;
    }
    let places = rows.flat_map(|y| columns.clone().map(move |x| (y, x)));
    for ((y, x), [red, green, blue, _]) in places.zip(values.paint(window, 1, shades)) {
        let is_light = 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue) > 1300;
        let ink = if is_light { Color32::BLACK } else { Color32::WHITE };
        let middle = Pos2::from(placement.point([x as f32 + 0.5, y as f32 + 0.5]));
        for (line, channel) in channels.clone().enumerate() {
            let down = (line as f32 - (channels.len() - 1) as f32 / 2.0) * size * 1.2;
            let text = bitmaps::number(values.at([y, x, channel]));
            painter.text(
                middle + vec2(0.0, down),
                Align2::CENTER_CENTER,
                text,
                theme::regular(size),
                ink,
            );
        }
    }
}
