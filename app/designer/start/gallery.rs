//! The examples, each with two of the images that it makes.

use crate::background::{Remote, Service, ServiceEndpoint};
use crate::preview::{RawRenderedSample, RenderedSample};
use crate::{drawing, theme, widgets};
use eframe::egui::text::LayoutJob;
use eframe::egui::{
    Align2, Context, CornerRadius, CursorIcon, Image, Rect, Role, Sense, Stroke, StrokeKind, Ui,
    vec2,
};
use pasteup_assets::EXAMPLES;
use pasteup_compiler::check::check;
use pasteup_compiler::graph::PortRef;
use pasteup_ir::annotation::Vocabulary;
use pasteup_overlay::annotations::Overlay;
use pasteup_overlay::bitmaps::MAX_SIDE;
use pasteup_overlay::geometry::Placement;
use pasteup_overlay::shape::{BitmapId, Drawing};
use pasteup_runtime::preview::{PreviewAnnotations, Previewer};
use pasteup_runtime::recognize::preview_request;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

const MIN_WIDTH: f32 = 156.0;
const GAP: f32 = 8.0;
const TEXT_HEIGHT: f32 = 78.0;
const RADIUS: u8 = 7;
/// The cap on an example's batch size, as examples that mix samples read a whole batch.
const BATCH: usize = 16;

/// A thumbnail, and the vocabulary of its annotations.
type Tile<S = RenderedSample> = (S, Vocabulary);

#[derive(Default)]
pub struct Gallery {
    work: Option<Remote<ExampleRenderer, (usize, Vec<Tile>)>>,
    tiles: HashMap<&'static str, Vec<Tile>>,
}

impl Gallery {
    /// Shows the gallery, and returns the clicked example. Thumbnails start rendering once
    /// `may_start` is true.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        open: Option<&str>,
        may_start: bool,
    ) -> Option<&'static str> {
        if may_start && self.work.is_none() {
            self.work = Some(Remote::start(ui.ctx(), ExampleRenderer, upload));
        }
        let made = self.work.iter().flat_map(|work| work.messages());
        self.tiles.extend(made.filter_map(|(index, tiles)| Some((EXAMPLES.get(index)?.0, tiles))));
        let columns = ((ui.available_width() + GAP) / (MIN_WIDTH + GAP)).floor().max(1.0);
        let width = ((ui.available_width() + GAP) / columns - GAP).floor();
        ui.spacing_mut().item_spacing = vec2(GAP, GAP);
        let mut clicked = None;
        for row in EXAMPLES.chunks(columns as usize) {
            ui.horizontal(|ui| {
                for &(name, text) in row {
                    if self.card(
                        ui,
                        width,
                        (name, pasteup_assets::summary(text)),
                        open == Some(name),
                    ) {
                        clicked = Some(name);
                    }
                }
            });
        }
        clicked
    }

    fn card(&self, ui: &mut Ui, width: f32, (name, summary): (&str, &str), is_open: bool) -> bool {
        let size = vec2(width, (width / 2.0).round() + TEXT_HEIGHT);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        widgets::name(&response, Role::Button, &format!("Example {name}"));
        if !ui.is_rect_visible(rect) {
            return response.clicked();
        }
        let (colors, painter) = (theme::colors(), ui.painter());
        painter.rect_filled(rect, RADIUS, colors.card);
        let (images, text) = rect.split_top_bottom_at_y(rect.bottom() - TEXT_HEIGHT);
        let (left, right) = images.split_left_right_at_fraction(0.5);
        let halves = [
            (
                left.with_max_x(left.right() - 0.5),
                CornerRadius { nw: RADIUS, ..CornerRadius::ZERO },
            ),
            (
                right.with_min_x(right.left() + 0.5),
                CornerRadius { ne: RADIUS, ..CornerRadius::ZERO },
            ),
        ];
        for (index, (room, corners)) in halves.into_iter().enumerate() {
            painter.rect_filled(room, corners, colors.field);
            if let Some(tile) = self.tiles.get(name).and_then(|tiles| tiles.get(index)) {
                paint(ui, tile, room, corners);
                let image = ui.interact(room, response.id.with(("picture", index)), Sense::hover());
                widgets::name(&image, Role::Image, &format!("Image {index} of {name}"));
            }
        }

        let text = text.shrink2(vec2(9.0, 7.0));
        widgets::paint_line(
            painter,
            text,
            Align2::LEFT_TOP,
            name,
            theme::strong(12.5),
            colors.text,
        );
        let mut job =
            LayoutJob::simple(summary.to_owned(), theme::regular(11.0), colors.muted, text.width());
        job.wrap.max_rows = 3;
        let lines = painter.layout_job(job);
        let is_cut = lines.elided;
        painter.galley(text.min + vec2(0.0, 19.0), lines, colors.muted);
        let stroke = match (is_open, response.hovered() || response.has_focus()) {
            (true, _) => Stroke::new(2.0, colors.accent),
            (_, true) => Stroke::new(1.0, colors.accent),
            _ => Stroke::new(1.0, colors.line),
        };
        painter.rect_stroke(rect, RADIUS, stroke, StrokeKind::Inside);
        let response = response.on_hover_cursor(CursorIcon::PointingHand);
        if is_cut { response.on_hover_text(summary) } else { response }.clicked()
    }
}

fn paint(ui: &Ui, (still, vocabulary): &Tile, room: Rect, corners: CornerRadius) {
    let Some(texture) = still.named_bitmaps.get(&BitmapId::Output) else { return };
    let placement = Placement::fitting(still.size, drawing::frame(room));
    Image::new(texture).corner_radius(corners).paint_at(ui, drawing::rect(placement.frame));
    let mut shapes = Drawing::default();
    shapes.clip(placement.frame);
    Overlay { annotations: &still.annotations, vocabulary, placement }
        .draw(&mut shapes, vec![placement.frame]);
    drawing::paint(ui.painter(), shapes, &still.named_bitmaps);
}

/// The service that renders the thumbnails, example by example.
#[derive(Serialize, Deserialize)]
pub struct ExampleRenderer;

impl Service for ExampleRenderer {
    type Request = ();
    /// The example's index, and its images.
    type Reply = (usize, Vec<Tile<RawRenderedSample>>);

    async fn serve(self, endpoint: &ServiceEndpoint<'_, Self>) {
        let mut previewer = crate::platform::previewer();
        for (index, &(name, _)) in EXAMPLES.iter().enumerate() {
            // Start each example at another sample, as most share a seed and would show the same
            // scene.
            let tiles = tiles(&mut previewer, name, index * 2 % (BATCH - 1)).await;
            if !endpoint.send((index, tiles.unwrap_or_default())) {
                break;
            }
        }
    }
}

fn upload(
    ctx: &Context,
    (index, tiles): (usize, Vec<Tile<RawRenderedSample>>),
) -> (usize, Vec<Tile>) {
    let upload = |(still, vocabulary): Tile<RawRenderedSample>| (still.upload(ctx), vocabulary);
    (index, tiles.into_iter().map(upload).collect())
}

/// Drops class tags and keypoints, which would cover so small an image.
fn sparse(mut annotations: PreviewAnnotations, keeps_keypoints: bool) -> PreviewAnnotations {
    annotations.classes.clear();
    if !keeps_keypoints {
        annotations
            .instances
            .iter_mut()
            .for_each(|instance| instance.keypoints = Default::default());
    }
    annotations
}

/// Renders an example's two thumbnails: one sample of two image outputs if it has two, or else two
/// samples.
async fn tiles(
    previewer: &mut Previewer,
    name: &str,
    first: usize,
) -> Option<Vec<Tile<RawRenderedSample>>> {
    let mut graph = pasteup_assets::example(name).ok()?;
    graph.batch_size = graph.batch_size.min(BATCH);
    let checked = check(&graph);
    let is_image = |wire: &&PortRef| {
        checked.wire_type(wire).is_some_and(|carried| carried.image_dtype().is_some())
    };
    let wires: Vec<&PortRef> = graph.outputs.values().filter(is_image).take(2).collect();
    let samples = first..first + if wires.len() == 1 { 2 } else { 1 };
    let mut tiles = Vec::new();
    for wire in wires {
        let preview =
            previewer.preview_async(&preview_request(&graph, wire, samples.clone())).await.ok()?;
        for mut sample in preview.samples {
            sample.annotations = sample
                .annotations
                .map(|annotations| sparse(annotations, graph.outputs.contains_key("keypoints")));
            tiles.push((RawRenderedSample::of(sample, MAX_SIDE), preview.vocabulary.clone()));
        }
    }
    Some(tiles)
}
