//! What a drag does to a paste. Pairs are `[y, x]`.

use super::arguments::LiteralPastes;
use eframe::egui::CursorIcon;
use pasteup_overlay::geometry::{Frame, Point};
use pasteup_runtime::preview::PatchView;

/// How near, on screen, an edge has to be to be grabbed or snapped to.
pub const GRAB_DISTANCE: f32 = 6.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Grip {
    /// Moves the whole paste on the canvas.
    Whole,
    /// Resizes the paste. For each axis: its start edge (-1), its end edge (1) or neither (0).
    Edges([i8; 2]),
    /// Moves the paste's region within its source image.
    Region,
}

impl Grip {
    /// The edges of `frame` that are at a point, if any.
    pub fn of_edges(frame: Frame, [x, y]: Point) -> Option<Self> {
        let side = |at: f32, start: f32, len: f32| {
            // Keep the middle of a small paste free, so that it can still be moved.
            let inwards = GRAB_DISTANCE.min(len / 4.0);
            i8::from(at > start + len - inwards) - i8::from(at < start + inwards)
        };
        let sides = [side(y, frame.y, frame.height), side(x, frame.x, frame.width)];
        (frame.grown(GRAB_DISTANCE).holds([x, y]) && sides != [0; 2]).then_some(Self::Edges(sides))
    }

    pub fn cursor(self) -> CursorIcon {
        match self {
            Self::Whole | Self::Region => CursorIcon::Move,
            Self::Edges([0, _]) => CursorIcon::ResizeHorizontal,
            Self::Edges([_, 0]) => CursorIcon::ResizeVertical,
            Self::Edges([down, across]) if down == across => CursorIcon::ResizeNwSe,
            Self::Edges(_) => CursorIcon::ResizeNeSw,
        }
    }
}

pub struct Gesture {
    pub before: LiteralPastes,
    pub paste: usize,
    pub grip: Grip,
    pub start: Point,
    /// Screen points per pixel of the image in which the drag happens.
    pub scale: f32,
    /// The row and the column of the canvas that the paste has snapped to.
    pub guides: [Option<i64>; 2],
}

impl Gesture {
    /// The paste as dragged to `pointer`. Also updates the snap guides.
    pub fn follow(&mut self, pointer: Point, snaps: bool) -> PatchView {
        let mut patch = self.before.view.patches[self.paste].clone();
        let source = self.before.view.source(&patch).size;
        for axis in 0..2 {
            let pulled = ((pointer[1 - axis] - self.start[1 - axis]) / self.scale).round() as i64;
            let (from, size, to) = (patch.from[axis], patch.size[axis], patch.to[axis]);
            // A paste is not scaled, so it can grow only as far as its source reaches.
            let (least, most) = ((-from).min(0), (source[axis] - from - size).max(0));
            let (edges, least, most) = match self.grip {
                Grip::Whole => (vec![to, to + size, to + size / 2], i64::MIN, i64::MAX),
                Grip::Region => (vec![], least, most),
                Grip::Edges(sides) if sides[axis] < 0 => (vec![to], least, (size - 1).max(0)),
                Grip::Edges(sides) if sides[axis] > 0 => (vec![to + size], (1 - size).min(0), most),
                Grip::Edges(_) => continue,
            };
            let snap = self
                .snap(axis, &edges, pulled)
                .filter(|(shift, _)| snaps && (least..=most).contains(shift));
            self.guides[axis] = snap.map(|(_, line)| line);
            let shift = snap.map_or(pulled.clamp(least, most), |(shift, _)| shift);
            (patch.from[axis], patch.size[axis], patch.to[axis]) = match self.grip {
                Grip::Whole => (from, size, to + shift),
                Grip::Region => (from + shift, size, to),
                Grip::Edges(sides) if sides[axis] < 0 => (from + shift, size - shift, to + shift),
                Grip::Edges(_) => (from, size + shift, to),
            };
        }
        patch
    }

    /// The shift nearest to `pulled` that snaps one of `edges` to an edge or the centre of the
    /// canvas, or to another paste's edge. Also returns that line.
    fn snap(&self, axis: usize, edges: &[i64], pulled: i64) -> Option<(i64, i64)> {
        let view = &self.before.view;
        let others = view.patches.iter().enumerate().filter(|&(paste, _)| paste != self.paste);
        let lines =
            others.flat_map(|(_, other)| [other.to[axis], other.to[axis] + other.size[axis]]);
        let lines = [0, view.size[axis], view.size[axis] / 2].into_iter().chain(lines);
        lines
            .flat_map(|line| edges.iter().map(move |edge| (line - edge, line)))
            .min_by_key(|(shift, _)| (shift - pulled).abs())
            .filter(|(shift, _)| (shift - pulled).abs() as f32 * self.scale <= GRAB_DISTANCE)
    }
}
