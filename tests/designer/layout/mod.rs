//! The paste inspector.

mod editing;
mod looking;

use crate::user::{User, write_photos};
use eframe::egui::{Pos2, vec2};
use std::ops::{Deref, DerefMut};
use tempfile::TempDir;

const SIDE: usize = 200;
const FILL: [u8; 3] = [7; 3];

/// MultiPaste arguments that put the middle of `cat/2.png` over the corner of `cat/0.png`.
const TWO_PASTES: &str = "in_ids: [0, 1], in_anchors: [[0, 0], [10, 10]], \
    shapes: [[40, 40], [20, 20]], out_anchors: [[0, 0], [30, 30]]";

/// The colour of a pixel in the photograph that `write_photos` gives this number.
fn photo_pixel(photo: u8, [y, x]: [u8; 2]) -> [u8; 3] {
    [x * 3, y * 5, photo * 50]
}

/// A user with the inspector open on a MultiPaste called `paste`.
struct Inspecting {
    user: User,
    _folder: TempDir,
}

impl Inspecting {
    fn new(arguments: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_photos(&folder.path().join("photos"));
        let file = folder.path().join("graph.ron");
        let graph = format!(
            r#"Graph(version: 1, batch_size: 4, outputs: {{"images": "paste"}}, nodes: {{
                "files": FileReader(file_root: "photos"),
                "photo": Decode(input: From("files")),
                "paste": MultiPaste(input: From("photo"), {arguments}, output_size: [{SIDE}, {SIDE}], fill_value: 7),
            }})"#
        );
        std::fs::write(&file, graph).unwrap();
        let mut user = User::with_file(&file);
        user.click("Inspect layout");
        user.preview().unwrap();
        Self { user, _folder: folder }
    }

    /// Where the middle of a pixel of the canvas is on the screen.
    fn spot(&self, [y, x]: [i32; 2]) -> Pos2 {
        let canvas = self.rect("Pasted canvas");
        canvas.min + vec2(x as f32 + 0.5, y as f32 + 0.5) * canvas.width() / SIDE as f32
    }

    fn drag_pixels(&mut self, from: [i32; 2], to: [i32; 2]) {
        let (from, to) = (self.spot(from), self.spot(to));
        self.drag(from, to);
        self.preview().unwrap();
    }

    fn point_at(&mut self, pixel: [i32; 2]) {
        let spot = self.spot(pixel);
        self.hover(spot);
    }

    /// What the engine puts at a pixel of the canvas.
    fn pixel(&mut self, [y, x]: [usize; 2]) -> [u8; 3] {
        self.preview().unwrap().samples[0].bytes.as_chunks().0[y * SIDE + x]
    }

    fn argument(&self, name: &str) -> String {
        self.graph().nodes["paste"].arguments[name].to_string()
    }
}

impl Deref for Inspecting {
    type Target = User;

    fn deref(&self) -> &User {
        &self.user
    }
}

impl DerefMut for Inspecting {
    fn deref_mut(&mut self) -> &mut User {
        &mut self.user
    }
}
