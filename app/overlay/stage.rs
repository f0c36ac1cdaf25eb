//! Draws the canvas with its pastes, surrounded by their clipped parts and lost instances.

use super::annotations::{Overlay, class_name};
use super::color::Color;
use super::geometry::{Frame, Placement};
use super::shape::{BitmapId, Drawing, Pen, WHOLE};
use super::view::{DisplayOptions, Focus, PasteOutcome, View};
use pasteup_ir::annotation::Loss;

/// The margin around the canvas, as a fraction of the stage. It is fixed, so that the canvas
/// doesn't move during edits.
const MARGIN: f32 = 0.11;

pub struct Stage<'a> {
    pub view: &'a View,
    pub frame: Frame,
    pub canvas: Placement,
}

/// Where a canvas of this size lies on a stage in `frame`.
pub fn canvas(size: [i64; 2], frame: Frame) -> Placement {
    Placement::fitting(size, frame.grown(-MARGIN * frame.width.min(frame.height)))
}

impl<'a> Stage<'a> {
    pub fn new(view: &'a View, frame: Frame) -> Self {
        Self { view, frame, canvas: canvas(view.size, frame) }
    }

    /// A paste's requested rectangle, before clipping, in figure units.
    pub fn asked(&self, paste: usize) -> Frame {
        let patch = &self.view.patches[paste];
        self.canvas.place(Frame::of_pairs(patch.to, patch.size))
    }

    pub fn draw(&self, drawing: &mut Drawing, look: DisplayOptions) {
        drawing.clip(self.frame);
        self.clipped_parts(drawing);
        self.pixels(drawing);
        self.dim_the_rest(drawing, look.focus);
        self.outlines(drawing, look.focus);
        if look.cells {
            self.cells(drawing);
        }
        // The paste numbers are drawn last but laid out first, so that class labels can avoid them.
        let mut badges = Drawing::default();
        let taken = self.badges(&mut badges);
        if let Some(annotations) = self.view.annotations.as_ref().filter(|_| look.annotations) {
            let vocabulary = &self.view.vocabulary;
            Overlay { annotations, vocabulary, placement: self.canvas }.draw(drawing, taken);
        }
        self.lost(drawing, look);
        drawing.0.append(&mut badges.0);
    }

    /// Draws the part of a paste's source that lands in `window`.
    fn source_part(&self, drawing: &mut Drawing, paste: usize, window: Frame) {
        let patch = &self.view.patches[paste];
        let corner = [0, 1].map(|axis| patch.to[axis] - patch.from[axis]);
        let whole = self.canvas.place(Frame::of_pairs(corner, self.view.source(patch).size));
        let Some(frame) = whole.within(window) else { return };
        let (x, y) = ((frame.x - whole.x) / whole.width, (frame.y - whole.y) / whole.height);
        let part = Frame::new(x, y, frame.width / whole.width, frame.height / whole.height);
        drawing.image(BitmapId::Source(patch.source), part, frame);
    }

    fn clipped_parts(&self, drawing: &mut Drawing) {
        for paste in (0..self.view.patches.len()).filter(|&paste| self.is_clipped(paste)) {
            if let Some(window) = self.asked(paste).within(self.frame) {
                self.source_part(drawing, paste, window);
                drawing.fill(window, Color::BACKDROP.alpha(185));
            }
        }
    }

    fn is_clipped(&self, paste: usize) -> bool {
        self.view.hidden_fractions(paste)[0] > 0.0
    }

    fn pixels(&self, drawing: &mut Drawing) {
        drawing.fill(self.canvas.frame.grown(1.0), Color::FAINT);
        drawing.fill(self.canvas.frame, Color::PANEL);
        if self.view.annotations.is_some() {
            drawing.image(BitmapId::Output, WHOLE, self.canvas.frame);
        } else {
            for (paste, rects) in self.view.seen.iter().enumerate() {
                for &rect in rects {
                    self.source_part(drawing, paste, self.canvas.place(rect));
                }
            }
        }
        for &rect in &self.view.unfilled {
            // Hatch in dark and light, so that it shows on any fill colour.
            drawing.hatch(self.canvas.place(rect), Pen::solid(3.0, Color::BLACK.alpha(35)));
            drawing.hatch(self.canvas.place(rect), Pen::solid(1.0, Color::WHITE.alpha(60)));
        }
    }

    fn dim_the_rest(&self, drawing: &mut Drawing, focus: Option<Focus>) {
        if matches!(focus, Some(Focus::Paste(_) | Focus::Source(_))) {
            let pastes = self.view.seen.iter().enumerate();
            let others = pastes.filter(|&(paste, _)| !self.view.is_highlighted(paste, focus));
            let rects = others.flat_map(|(_, rects)| rects);
            drawing.area(rects.map(|&rect| self.canvas.place(rect)), Color::BACKDROP.alpha(80));
        }
    }

    /// Draws the borders of the grid's bands and cells, which the paste kernels iterate over.
    fn cells(&self, drawing: &mut Drawing) {
        for pen in [Pen::solid(3.0, Color::BLACK.alpha(110)), Pen::solid(1.0, Color::WHITE)] {
            for (rows, cells) in self.view.grid.rows() {
                let point = |x: f32, y: usize| self.canvas.point([x, y as f32]);
                if rows.start > 0 {
                    let width = self.view.size[1] as f32;
                    drawing.line(point(0.0, rows.start), point(width, rows.start), pen);
                }
                for x in cells.iter().rev().skip(1).map(|cell| cell.end_x as f32) {
                    drawing.line(point(x, rows.start), point(x, rows.end), pen);
                }
            }
        }
    }

    /// Draws each paste's outline: solid where it is visible, and dashed where it is clipped or
    /// covered.
    fn outlines(&self, drawing: &mut Drawing, focus: Option<Focus>) {
        for (paste, patch) in self.view.patches.iter().enumerate() {
            let (color, is_highlighted) =
                (self.view.color(paste), self.view.is_highlighted(paste, focus));
            if self.view.hidden_fractions(paste) != [0.0; 2]
                && (is_highlighted || !self.view.is_crowded())
                && let Some(asked) = self.asked(paste).within(self.frame.grown(4.0))
            {
                let pen = if is_highlighted {
                    Pen::dashed(1.5, color)
                } else {
                    Pen::dashed(1.0, color.alpha(170))
                };
                drawing.border(asked.grown(-0.5), pen);
            }
            let Some(kept) = patch.kept else { continue };
            let width = if is_highlighted { 3.0 } else { 2.0 };
            let edge = self.canvas.place(kept).grown(-width / 2.0);
            for &rect in &self.view.seen[paste] {
                drawing.clip(self.canvas.place(rect));
                drawing.border(edge.grown(-1.0), Pen::solid(width, Color::BLACK.alpha(120)));
                drawing.border(edge, Pen::solid(width, color));
            }
            drawing.clip(self.frame);
        }
    }

    fn badges(&self, drawing: &mut Drawing) -> Vec<Frame> {
        let badge = |paste: usize| {
            let is_roomy = |frame: &Frame| frame.width.min(frame.height) >= 18.0;
            let mut seen = self.view.seen[paste].iter().map(|&rect| self.canvas.place(rect));
            let home = match self.view.fate(paste) {
                PasteOutcome::Shown => seen.clone().find(is_roomy).or(seen.next())?,
                PasteOutcome::Covered | PasteOutcome::Empty => return None,
                PasteOutcome::OutsideCanvas | PasteOutcome::OutsideSource => {
                    self.asked(paste).within(self.frame)?
                }
            };
            Some(drawing.badge([home.x + 1.0, home.y + 1.0], paste, 12.0, self.view.color(paste)))
        };
        (0..self.view.patches.len()).filter_map(badge).collect()
    }

    fn lost(&self, drawing: &mut Drawing, look: DisplayOptions) {
        let lost = self.view.annotations.iter().flat_map(|annotations| &annotations.lost);
        for (index, (instance, loss)) in lost.enumerate() {
            let is_highlighted = look.focus == Some(Focus::Lost(index));
            let place = self.canvas.place(instance.outline.bounds());
            // An instance outside its paste's region would be drawn over other pastes, which
            // misleads.
            let misleads = *loss == Loss::Outside && place.within(self.canvas.frame).is_some();
            let is_shown =
                is_highlighted || (look.annotations && !misleads && !self.view.is_crowded());
            let Some(frame) = place.within(self.frame.grown(4.0)).filter(|_| is_shown) else {
                continue;
            };
            drawing.border(frame, Pen::dashed(if is_highlighted { 2.0 } else { 1.0 }, Color::LOST));
            if is_highlighted {
                drawing.fill(frame, Color::LOST.alpha(60));
                let name = class_name(&self.view.vocabulary, instance.class);
                let corner = [frame.x.max(self.frame.x), (frame.y - 16.0).max(self.frame.y)];
                drawing.chip(
                    Drawing::chip_frame(corner, &name, 11.0),
                    &name,
                    Color::LOST,
                    Color::BACKDROP,
                );
            }
        }
    }
}
