//! The grid of samples.

use super::{Gallery, inside};
use crate::{theme, widgets};
use eframe::egui::{
    Align, Align2, Layout, Rect, Role, Sense, Stroke, StrokeKind, TextureHandle, Ui, UiBuilder,
    Vec2, vec2,
};
use lucide_icons::Icon;
use pasteup_overlay::{bitmaps, paste_table};
use pasteup_runtime::preview::{Place, PreviewFailure, PreviewSample};

const GAP: f32 = 8.0;
const CAPTION: f32 = 34.0;
const IDEAL_SIDE: f32 = 170.0;
/// A smaller tile has no room for a caption.
const CAPTIONED_SIDE: f32 = 84.0;
const MIN_SIDE: f32 = 40.0;
const ENLARGED_SIDE: f32 = 460.0;

/// How to show a gallery's tiles.
#[derive(Clone, Copy)]
pub struct TileOptions {
    pub is_annotated: bool,
    pub selected: Option<Place>,
    /// Whether the first tile is the pinned sample's.
    pub starts_pinned: bool,
    /// Whether the tiles are one file in several epochs.
    pub are_variations: bool,
    pub offers_pin: bool,
    pub offers_layout: bool,
}

impl Default for TileOptions {
    fn default() -> Self {
        let [starts_pinned, are_variations, offers_pin, offers_layout] = [false; 4];
        Self {
            is_annotated: true,
            selected: None,
            starts_pinned,
            are_variations,
            offers_pin,
            offers_layout,
        }
    }
}

/// A click on a tile or its buttons, with its sample's index in the gallery.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TileEvent {
    Select(usize),
    Open(usize),
    Pin(usize),
    Unpin,
    InspectLayout(usize),
}

#[derive(Clone, Copy)]
pub struct Grid {
    area: Rect,
    columns: usize,
    rows: usize,
    side: f32,
    caption: f32,
}

impl Grid {
    /// Fits square tiles of about `IDEAL_SIDE` into `area`. `more_rows` adds rows, or removes them
    /// if negative.
    pub fn filling(area: Rect, more_rows: i32) -> Self {
        let most = ((area.height() + GAP) / (MIN_SIDE + GAP)).floor().max(1.0);
        let ideal = (area.height() / (IDEAL_SIDE + CAPTION)).round().max(1.0);
        let rows = (ideal + more_rows as f32).clamp(1.0, most);
        let row = (area.height() + GAP) / rows - GAP;
        let caption = if row - CAPTION >= CAPTIONED_SIDE { CAPTION } else { 0.0 };
        let tallest = (row - caption).max(MIN_SIDE);
        let columns = ((area.width() + GAP) / (tallest + GAP) - 0.2).ceil().max(1.0);
        let side = ((area.width() + GAP) / columns - GAP).clamp(1.0, tallest).floor();
        Self { area, columns: columns as usize, rows: rows as usize, side, caption }
    }

    pub fn capacity(&self) -> usize {
        self.columns * self.rows
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn side(&self) -> f32 {
        self.side
    }

    pub fn show(&self, ui: &mut Ui, gallery: &Gallery, marks: &TileOptions) -> Option<TileEvent> {
        let (preview, mut event) = (&gallery.preview, None);
        for (cell, (frame, &place)) in self.frames().zip(&preview.places).enumerate() {
            let is_pinned = marks.starts_pinned && cell == 0;
            // Try the cell's own index first: samples from different sources may share a `Place`,
            // but are then in cell order.
            let mut indices = [cell].into_iter().chain(0..preview.samples.len());
            let is_here = |&index: &usize| gallery.sample(index).map(PreviewSample::place) == place;
            if let Some(index) = indices.find(is_here).filter(|_| place.is_some()) {
                let tile = Tile { grid: self, gallery, marks, frame, index, is_pinned };
                event = event.or(tile.show(ui, cell));
            } else if let Some(failure) =
                preview.failures.iter().find(|one| Some(one.place()) == place)
            {
                self.failed_tile(ui, frame, failure);
            } else if is_pinned {
                let mut room = self.blank(ui, frame);
                widgets::note(&mut room, "The pinned file is not in this data set.");
            }
        }
        event
    }

    /// Paints placeholder tiles while the samples are computed.
    pub fn show_blanks(&self, ui: &Ui) {
        for frame in self.frames() {
            ui.painter().rect_filled(frame, theme::RADIUS, theme::colors().canvas);
        }
    }

    fn frames(&self) -> impl Iterator<Item = Rect> {
        let pitch = vec2(self.side + GAP, self.side + self.caption + GAP);
        (0..self.capacity()).map(move |index| {
            let cell = vec2((index % self.columns) as f32, (index / self.columns) as f32);
            Rect::from_min_size(self.area.min + cell * pitch, Vec2::splat(self.side))
        })
    }

    fn caption(&self, ui: &Ui, frame: Rect, title: &str, detail: &str) -> Rect {
        if self.caption == 0.0 {
            return frame;
        }
        let size = vec2(frame.width() - 1.0, CAPTION - 5.0);
        let rect = Rect::from_min_size(frame.left_bottom() + vec2(1.0, 5.0), size);
        for (align, text, size, color) in [
            (Align2::LEFT_TOP, title, 11.5, theme::colors().muted),
            (Align2::LEFT_BOTTOM, detail, 11.0, theme::colors().faint),
        ] {
            widgets::paint_line(ui.painter(), rect, align, text, theme::regular(size), color);
        }
        rect
    }

    /// Paints an empty tile, and returns a `Ui` for text inside it.
    fn blank(&self, ui: &mut Ui, frame: Rect) -> Ui {
        ui.painter().rect_filled(frame, theme::RADIUS, theme::colors().canvas);
        inside(ui, "blank tile", frame.shrink(8.0))
    }

    fn failed_tile(&self, ui: &mut Ui, frame: Rect, failure: &PreviewFailure) {
        self.caption(ui, frame, &failure.source, "A run stops here");
        let look = (theme::colors().error, Icon::CircleAlert);
        widgets::message(&mut self.blank(ui, frame), look, &failure.message)
            .on_hover_text(&failure.message);
    }
}

struct Tile<'a> {
    grid: &'a Grid,
    gallery: &'a Gallery,
    marks: &'a TileOptions,
    frame: Rect,
    index: usize,
    is_pinned: bool,
}

impl Tile<'_> {
    fn show(&self, ui: &mut Ui, cell: usize) -> Option<TileEvent> {
        let Self { gallery, marks, frame, index, .. } = *self;
        let (sample, colors) = (gallery.sample(index)?, theme::colors());
        ui.painter().rect_filled(frame, theme::RADIUS, colors.canvas);
        match gallery.texture(index) {
            Some(_) => gallery.paint(ui, frame, index, marks.is_annotated),
            None => paint_numbers(ui, frame, sample),
        }
        let name = match (self.is_pinned, marks.are_variations) {
            (true, _) => "Pinned sample".to_owned(),
            (_, true) => format!("Epoch {}, sample {}", sample.epoch, sample.number),
            _ => format!("Sample {}", sample.number),
        };
        let is_named = !marks.are_variations && !sample.source.is_empty();
        let title = if is_named { &sample.source } else { &name };
        let caption = self.grid.caption(ui, frame, title, &sample.info.to_string());

        let id = ui.make_persistent_id(("tile", cell));
        let response = ui.interact(frame.union(caption), id, Sense::click());
        widgets::name(&response, Role::Image, &name);
        let is_selected = match marks.starts_pinned {
            true => self.is_pinned,
            false => marks.selected == Some(sample.place()),
        };
        let is_hovered = response.contains_pointer();
        if is_selected || is_hovered {
            let stroke = Stroke::new(2.0, if is_selected { colors.accent } else { colors.faint });
            ui.painter().rect_stroke(frame, theme::RADIUS, stroke, StrokeKind::Outside);
        }
        let pressed = (is_hovered || self.is_pinned).then(|| self.buttons(ui, is_hovered));
        let response = response.on_hover_ui(|ui| self.enlarged(ui, sample));
        if response.double_clicked() {
            return Some(TileEvent::Open(index));
        }
        pressed.flatten().or(response.clicked().then_some(TileEvent::Select(index)))
    }

    /// The tile's buttons, along its top edge from the right.
    fn buttons(&self, ui: &mut Ui, is_hovered: bool) -> Option<TileEvent> {
        let Self { marks, index, is_pinned, .. } = *self;
        let buttons = [
            (is_pinned, Icon::Pin, "Unpin", TileEvent::Unpin),
            (marks.offers_pin && !is_pinned, Icon::Pin, "Pin this file", TileEvent::Pin(index)),
            (is_hovered, Icon::ScanSearch, "Look closer", TileEvent::Open(index)),
            (
                marks.offers_layout && is_hovered,
                Icon::LayoutDashboard,
                "Inspect its layout",
                TileEvent::InspectLayout(index),
            ),
        ];
        let room = self.frame.shrink(4.0);
        // A small tile shows only Unpin, as more buttons would leave nowhere to click to select it.
        let fitting = if room.width() < 3.0 * theme::ROW { usize::from(is_pinned) } else { 3 };
        let layout = Layout::right_to_left(Align::Min);
        let mut row = ui.new_child(
            UiBuilder::new().id_salt(("buttons", index, is_pinned)).max_rect(room).layout(layout),
        );
        row.spacing_mut().item_spacing.x = 2.0;
        let mut pressed = None;
        for (_, icon, label, event) in buttons.into_iter().filter(|button| button.0).take(fitting) {
            let plate = Align2::RIGHT_TOP
                .align_size_within_rect(Vec2::splat(theme::ROW), row.available_rect_before_wrap());
            row.painter().rect_filled(plate, theme::RADIUS, theme::colors().panel);
            let ink = if event == TileEvent::Unpin {
                theme::colors().accent
            } else {
                theme::colors().muted
            };
            pressed = pressed.or(widgets::tinted_icon_button(&mut row, icon, ink, label)
                .clicked()
                .then_some(event));
        }
        pressed
    }

    fn enlarged(&self, ui: &mut Ui, sample: &PreviewSample) {
        if let Some(size) = self.gallery.texture(self.index).map(TextureHandle::resolution_vec2) {
            let side = ENLARGED_SIDE
                .min(ui.ctx().content_rect().height() * 0.5)
                .min(2.0 * size.max_elem().max(128.0));
            ui.set_max_width(side);
            let (room, _) = ui.allocate_exact_size(size * side / size.max_elem(), Sense::hover());
            self.gallery.paint(ui, room, self.index, self.marks.is_annotated);
        }
        if !sample.source.is_empty() {
            ui.label(&sample.source);
        }
        let PreviewSample { epoch, number, info, .. } = sample;
        widgets::note(ui, &format!("Sample {number} of epoch {epoch}  ·  {info}"));
        for line in sample.annotations.iter().flat_map(paste_table::tally) {
            widgets::note(ui, &line);
        }
    }
}

/// Paints the first few values of a sample that isn't an image.
pub fn paint_numbers(ui: &Ui, frame: Rect, sample: &PreviewSample) {
    let is_single = sample.info.elements() == 1 && frame.width() >= CAPTIONED_SIDE;
    let font = if is_single { theme::strong(22.0) } else { theme::regular(11.5) };
    let ink = theme::colors().text;
    let text = ui.painter().layout(bitmaps::numbers(sample), font, ink, frame.width() - 16.0);
    let place = Align2::CENTER_CENTER.align_size_within_rect(text.size(), frame);
    let corner = place.min.max(frame.min + vec2(4.0, 4.0));
    ui.painter().with_clip_rect(frame.shrink(4.0)).galley(corner, text, ink);
}
