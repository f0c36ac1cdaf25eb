//! The grid of samples.

use crate::designer::drawing::{self, Textures};
use crate::designer::{theme, widgets};
use crate::layout::geometry::Placement;
use crate::layout::overlay::Overlay;
use crate::layout::shape::{Drawing, Sheet};
use crate::layout::{ledger, picture};
use eframe::egui::{
    Align2, CursorIcon, Id, Image, Rect, Role, Sense, TextureHandle, Ui, UiBuilder, Vec2, vec2,
};
use lucide_icons::Icon;
use pasteup_engine::preview::{Preview, PreviewFailure, PreviewSample};

const GAP: f32 = 8.0;
const CAPTION: f32 = 34.0;
const IDEAL_SIDE: f32 = 170.0;
const ENLARGED_SIDE: f32 = 460.0;

/// The samples to show, and how.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub preview: &'a Preview,
    /// One entry for each of the preview's samples.
    pub textures: &'a [Textures],
    pub is_annotated: bool,
    /// Whether a click on a sample opens the layout inspector.
    pub has_layout: bool,
}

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

    /// Returns the sample whose layout was asked for.
    pub fn show(&self, ui: &mut Ui, page: Page<'_>) -> Option<usize> {
        let (preview, mut clicked) = (page.preview, None);
        let numbers = preview.samples.iter().map(|sample| sample.number);
        let first = numbers.chain(preview.failures.iter().map(|failure| failure.number)).min();
        let frame = |number: usize| self.frames().nth(number - first?);
        for (sample, textures) in preview.samples.iter().zip(page.textures) {
            if frame(sample.number).is_some_and(|frame| page.tile(ui, frame, sample, textures)) {
                clicked = Some(sample.number);
            }
        }
        for failure in &preview.failures {
            if let Some(frame) = frame(failure.number) {
                failed_tile(ui, frame, failure);
            }
        }
        clicked
    }

    /// Holds the place of samples that are on their way.
    pub fn show_blanks(&self, ui: &Ui) {
        for frame in self.frames() {
            ui.painter().rect_filled(frame, theme::RADIUS, theme::colors().canvas);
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
        (Align2::LEFT_TOP, source, 11.5, theme::colors().muted),
        (Align2::LEFT_BOTTOM, detail, 11.0, theme::colors().faint),
    ] {
        widgets::paint_line(ui.painter(), rect, align, text, theme::regular(size), color);
    }
    rect
}

fn failed_tile(ui: &mut Ui, frame: Rect, failure: &PreviewFailure) {
    ui.painter().rect_filled(frame, theme::RADIUS, theme::colors().canvas);
    caption(ui, frame, &failure.source, "A run stops here");
    let mut inside = ui.new_child(UiBuilder::new().max_rect(frame.shrink(8.0)));
    inside.shrink_clip_rect(frame.shrink(4.0));
    widgets::message(&mut inside, (theme::colors().error, Icon::CircleAlert), &failure.message)
        .on_hover_text(&failure.message);
}

impl Page<'_> {
    /// Returns whether the tile was clicked to see its layout.
    fn tile(&self, ui: &Ui, frame: Rect, sample: &PreviewSample, textures: &Textures) -> bool {
        let painter = ui.painter();
        painter.rect_filled(frame, theme::RADIUS, theme::colors().canvas);
        let texture = textures.get(&Sheet::Output);
        if texture.is_some() {
            self.picture(ui, frame, sample, textures);
        } else {
            let font = if sample.info.elements() == 1 {
                theme::strong(22.0)
            } else {
                theme::regular(11.5)
            };
            let text = painter.layout(
                picture::numbers(sample),
                font,
                theme::colors().text,
                frame.width() - 16.0,
            );
            let place = Align2::CENTER_CENTER.align_size_within_rect(text.size(), frame);
            painter.with_clip_rect(frame.shrink(4.0)).galley(place.min, text, theme::colors().text);
        }

        let numbered = format!("Sample {}", sample.number);
        let source = if sample.source.is_empty() { &numbered } else { &sample.source };
        let info = sample.info.to_string();
        let caption = caption(ui, frame, source, &info);

        let sense = if self.has_layout { Sense::click() } else { Sense::hover() };
        let response = ui.interact(frame.union(caption), Id::unique(&numbered), sense);
        widgets::name(&response, Role::Image, &numbered);
        if self.has_layout && response.hovered() {
            ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
        }
        let response = response.on_hover_ui(|ui| {
            if let Some(size) = texture.map(TextureHandle::resolution_vec2) {
                let side = ENLARGED_SIDE.min(ui.ctx().content_rect().height() * 0.55);
                ui.set_max_width(side);
                let (room, _) =
                    ui.allocate_exact_size(size * side / size.max_elem(), Sense::hover());
                self.picture(ui, room, sample, textures);
            }
            ui.label(source);
            widgets::note(ui, &format!("{numbered}  ·  {info}"));
            for line in sample.notes.iter().flat_map(ledger::tally) {
                widgets::note(ui, &line);
            }
            if self.has_layout {
                widgets::note(ui, "Click to inspect its layout.");
            }
        });
        response.clicked()
    }

    /// The sample, as large as fits in `room`.
    fn picture(&self, ui: &Ui, room: Rect, sample: &PreviewSample, textures: &Textures) {
        let Some(texture) = textures.get(&Sheet::Output) else { return };
        let placement = Placement::fitting(picture::sides(&sample.info), drawing::frame(room));
        Image::new(texture).corner_radius(2).paint_at(ui, drawing::rect(placement.frame));
        if let Some(notes) = sample.notes.as_ref().filter(|_| self.is_annotated) {
            let (mut shapes, vocabulary) = (Drawing::default(), &self.preview.vocabulary);
            shapes.clip(placement.frame.grown(1.0));
            Overlay { notes, vocabulary, placement }.draw(&mut shapes, Vec::new());
            drawing::paint(ui.painter(), shapes, textures);
        }
    }
}
