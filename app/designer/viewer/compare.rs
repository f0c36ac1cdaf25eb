//! One sample before and after, side by side or wiped.

use super::samples::Samples;
use crate::preview::{Camera, Gallery, Pane, SampleView, badge, hint, inside, paint_numbers};
use crate::{theme, widgets};
use eframe::egui::{Align2, CursorIcon, Rect, Role, Sense, Stroke, Ui, Vec2};
use lucide_icons::Icon;
use pasteup_runtime::preview::Tap;
use std::sync::Arc;

const GAP: f32 = 8.0;
const NAMES: [&str; 2] = ["Before", "After"];
const TAPS: [(Tap, &str); 2] = [(Tap::Input, "Node's input"), (Tap::Original, "Original")];

pub struct Compare {
    /// Where the "before" image is taken: at the node's input, or from the original file.
    pub tap: Tap,
    is_wiped: bool,
    /// The fraction of the width, from the left, that shows the "before" image.
    wipe: f32,
    camera: Camera,
    panes: [Pane; 2],
}

impl Default for Compare {
    fn default() -> Self {
        let (camera, panes) = Default::default();
        Self { tap: Tap::Input, is_wiped: false, wipe: 0.5, camera, panes }
    }
}

fn seen(gallery: &Arc<Gallery>) -> SampleView {
    SampleView { gallery: gallery.clone(), index: 0, channel: None }
}

impl Compare {
    pub fn wait(&mut self) {
        self.panes.iter_mut().for_each(Pane::wait);
    }

    pub fn controls(&mut self, ui: &mut Ui) {
        let shown = TAPS.iter().find(|(tap, _)| *tap == self.tap).map_or("", |(_, name)| name);
        let options = || TAPS.map(|(_, name)| name.to_owned()).into();
        let picked =
            widgets::drop_down(ui, "Compare with", 124.0, (shown, theme::colors().text), options);
        if let Some(&(tap, _)) = TAPS.iter().find(|(_, name)| Some(*name) == picked.as_deref()) {
            self.tap = tap;
            ui.ctx().request_repaint();
        }
        self.is_wiped ^= widgets::toggle(
            ui,
            self.is_wiped,
            "Wipe",
            "Lay one over the other, with an edge to drag.",
        );
    }

    pub fn show(&mut self, ui: &mut Ui, samples: &Samples, is_annotated: bool) {
        let (all, after) = (ui.max_rect(), seen(&samples.gallery));
        let before = match &samples.before {
            Some(Ok(gallery)) => Ok(seen(gallery)),
            Some(Err(error)) => Err(format!("Nothing to compare with: {error}.")),
            None => Err(String::new()),
        };
        let is_image = |seen: &SampleView| seen.gallery.texture(0).is_some();
        let is_wiped = self.is_wiped && is_image(&after) && before.as_ref().is_ok_and(is_image);
        // For each side, the rectangle that its image is fitted into, and the visible part of it.
        let sides = if is_wiped {
            let (left, right) = all.split_left_right_at_fraction(self.wipe);
            [(all, left), (all, right)]
        } else {
            let middle = all.center().x.round();
            [all.with_max_x(middle - GAP / 2.0), all.with_min_x(middle + GAP / 2.0)]
                .map(|room| (room, room))
        };
        let both = [before, Ok(after.clone())];
        for ((seen, (room, _)), name) in both.iter().zip(sides).zip(NAMES) {
            ui.painter().rect_filled(room, theme::RADIUS, theme::colors().canvas);
            if let Some(seen) = seen.as_ref().ok().filter(|_| !is_wiped || name == NAMES[1]) {
                self.camera.follow(ui, name, seen.size(), room);
            }
        }
        let pointer = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(all));
        for (((seen, (room, part)), pane), name) in
            both.iter().zip(sides).zip(&mut self.panes).zip(NAMES)
        {
            let seen = match seen {
                Ok(seen) => seen,
                Err(reason) => {
                    hint(&mut inside(ui, name, room.shrink(12.0)), reason);
                    continue;
                }
            };
            let Ok(sample) = seen.sample() else { continue };
            match is_image(seen) {
                true => pane.paint(&ui.painter_at(part), room, self.camera, seen, is_annotated),
                false => paint_numbers(ui, room, sample),
            }
            let readout = |point| seen.readout(self.camera.placement(seen.size(), room), point);
            let detail = pointer.filter(|&point| room.contains(point)).and_then(readout);
            let detail = detail.unwrap_or_else(|| sample.info.to_string());
            let part = part.with_max_x(part.right().min(all.right() - Camera::TOOLS));
            if part.width() > 70.0 {
                badge(
                    ui,
                    part,
                    Align2::LEFT_TOP,
                    &format!("{name}: {}  ·  {detail}", seen.gallery.preview.wire),
                );
            }
        }
        if is_wiped {
            self.edge(ui, all);
        }
        self.camera.tools(ui, after.size(), sides[1].0);
    }

    fn edge(&mut self, ui: &Ui, room: Rect) {
        let (x, colors) = (room.left() + self.wipe * room.width(), theme::colors());
        let grip = Rect::from_x_y_ranges(x - 9.0..=x + 9.0, room.y_range());
        let response = ui.interact(grip, ui.make_persistent_id("wipe"), Sense::drag());
        widgets::name(&response, Role::Slider, "Edge of the wipe");
        if let Some(pointer) = response.interact_pointer_pos() {
            self.wipe = ((pointer.x - room.left()) / room.width()).clamp(0.0, 1.0);
            ui.ctx().request_repaint();
        }
        response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        ui.painter().vline(x, room.y_range(), Stroke::new(2.0, colors.accent));
        let knob = Rect::from_center_size(grip.center(), Vec2::splat(22.0));
        ui.painter().circle(knob.center(), 11.0, colors.panel, Stroke::new(1.5, colors.accent));
        widgets::paint_icon(ui.painter(), knob, Icon::ChevronsLeftRight, 13.0, colors.text);
    }
}
