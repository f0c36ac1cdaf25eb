//! The grid of samples.

use super::picture;
use crate::designer::{theme, widgets};
use eframe::egui::{
    Align2, Id, Image, Rect, Role, Sense, TextureHandle, Ui, UiBuilder, Vec2, vec2,
};
use lucide_icons::Icon;
use pasteup_engine::preview::{Preview, PreviewFailure, PreviewSample};

const GAP: f32 = 8.0;
const CAPTION: f32 = 34.0;
const IDEAL_SIDE: f32 = 170.0;

pub struct Grid {
    area: Rect,
    columns: usize,
    rows: usize,
    side: f32,
}

impl Grid {
    /// As many square tiles as fit into `area` at a good size.
    pub fn filling(area: Rect) -> Self {
        let rows = (area.height() / (IDEAL_SIDE + CAPTION)).round().max(1.0);
        let tallest = ((area.height() + GAP) / rows - GAP - CAPTION).max(48.0);
        let columns = ((area.width() + GAP) / (tallest + GAP)).ceil().max(1.0);
        let side = ((area.width() + GAP) / columns - GAP).clamp(1.0, tallest).floor();
        Self { area, columns: columns as usize, rows: rows as usize, side }
    }

    pub fn capacity(&self) -> usize {
        self.columns * self.rows
    }

    /// `textures` has one entry for each of the preview's samples.
    pub fn show(&self, ui: &mut Ui, preview: &Preview, textures: &[Option<TextureHandle>]) {
        let numbers = preview.samples.iter().map(|sample| sample.number);
        let first = numbers.chain(preview.failures.iter().map(|failure| failure.number)).min();
        let frame = |number: usize| self.frames().nth(number - first?);
        for (sample, texture) in preview.samples.iter().zip(textures) {
            if let Some(frame) = frame(sample.number) {
                tile(ui, frame, sample, texture.as_ref());
            }
        }
        for failure in &preview.failures {
            if let Some(frame) = frame(failure.number) {
                failed_tile(ui, frame, failure);
            }
        }
    }

    /// Holds the place of samples that are on their way.
    pub fn show_blanks(&self, ui: &Ui) {
        for frame in self.frames() {
            ui.painter().rect_filled(frame, theme::RADIUS, theme::CANVAS);
        }
    }

    fn frames(&self) -> impl Iterator<Item = Rect> {
        let pitch = vec2(self.side + GAP, self.side + CAPTION + GAP);
        (0..self.capacity()).map(move |index| {
            let cell = vec2((index % self.columns) as f32, (index / self.columns) as f32);
            Rect::from_min_size(self.area.min + cell * pitch, Vec2::splat(self.side))
        })
    }
}

fn caption(ui: &Ui, frame: Rect, source: &str, detail: &str) -> Rect {
    let rect = Rect::from_min_size(
        frame.left_bottom() + vec2(1.0, 4.0),
        vec2(frame.width(), CAPTION - 5.0),
    );
    for (align, text, size, color) in [
        (Align2::LEFT_TOP, source, 11.5, theme::MUTED),
        (Align2::LEFT_BOTTOM, detail, 11.0, theme::FAINT),
    ] {
        widgets::paint_line(ui.painter(), rect, align, text, theme::regular(size), color);
    }
    rect
}

fn failed_tile(ui: &mut Ui, frame: Rect, failure: &PreviewFailure) {
    ui.painter().rect_filled(frame, theme::RADIUS, theme::CANVAS);
    caption(ui, frame, &failure.source, "A run stops here");
    let mut inside = ui.new_child(UiBuilder::new().max_rect(frame.shrink(8.0)));
    inside.shrink_clip_rect(frame.shrink(4.0));
    widgets::message(&mut inside, (theme::ERROR, Icon::CircleAlert), &failure.message)
        .on_hover_text(&failure.message);
}

fn tile(ui: &Ui, frame: Rect, sample: &PreviewSample, texture: Option<&TextureHandle>) {
    let painter = ui.painter();
    painter.rect_filled(frame, theme::RADIUS, theme::CANVAS);
    if let Some(texture) = texture {
        let size = texture.resolution_vec2() * frame.width() / texture.resolution_vec2().max_elem();
        let image = Image::new(texture).corner_radius(theme::RADIUS);
        image.paint_at(ui, Rect::from_center_size(frame.center(), size));
    } else {
        let font =
            if sample.info.elements() == 1 { theme::strong(22.0) } else { theme::regular(13.0) };
        let text =
            painter.layout(picture::numbers(sample), font, theme::TEXT, frame.width() - 16.0);
        let place = Align2::CENTER_CENTER.align_size_within_rect(text.size(), frame);
        painter.with_clip_rect(frame.shrink(4.0)).galley(place.min, text, theme::TEXT);
    }

    let numbered = format!("Sample {}", sample.number);
    let source = if sample.source.is_empty() { &numbered } else { &sample.source };
    let info = sample.info.to_string();
    let caption = caption(ui, frame, source, &info);

    let response = ui.interact(frame.union(caption), Id::unique(&numbered), Sense::hover());
    widgets::name(&response, Role::Image, &numbered);
    response.on_hover_ui(|ui| {
        if let Some(texture) = texture {
            let size = texture.resolution_vec2() * 336.0 / texture.resolution_vec2().max_elem();
            ui.add(Image::new(texture).fit_to_exact_size(size).corner_radius(theme::RADIUS));
        }
        ui.label(source);
        widgets::note(ui, &format!("{numbered}  ·  {info}"));
    });
}
