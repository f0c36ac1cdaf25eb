//! Debug mode.

mod profile;
mod replacing;
mod stepping;

use crate::user::{User, write_photos};
use eframe::egui::{Key, Modifiers};
use pasteup_codec::npy;
use pasteup_ir::tensor::Tensor;
use std::path::PathBuf;
use tempfile::TempDir;

const GRAPH: &str = r#"Graph(
    version: 1,
    batch_size: 3,
    nodes: {
        "files": FileReader(file_root: "photos"),
        "photo": Decode(input: From("files")),
        "crop": RandomResizedCrop(input: From("photo"), size: [6, 8]),
        "flip": Flip(input: From("crop")),
    },
    outputs: {"images": "flip"},
)"#;

/// A user with a graph over five photographs.
struct DebugFixture {
    user: User,
    folder: TempDir,
}

impl DebugFixture {
    fn new(graph: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_photos(&folder.path().join("photos"));
        std::fs::write(folder.path().join("graph.ron"), graph).unwrap();
        Self { user: User::with_file(&folder.path().join("graph.ron")), folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Saves the value on show under a new name.
    fn save(&mut self, format: &str) -> PathBuf {
        let count = std::fs::read_dir(self.folder.path()).unwrap().count();
        let file = self.path(&format!("saved-{count}.{}", format.to_lowercase()));
        self.user.debug_click("Save this value");
        self.user.debug_click(&format!("As {format}…"));
        self.user.fill("Path", file.to_str().unwrap());
        self.user.wait_for_debugger();
        file
    }

    fn shown(&mut self) -> Tensor {
        npy::read(&std::fs::read(self.save("npy")).unwrap()).unwrap()
    }

    fn shown_bytes(&mut self) -> Vec<u8> {
        self.shown().to_vec().unwrap()
    }
}

impl User {
    fn wait_for_debugger(&mut self) {
        self.settle();
        // A reply may trigger one more request, for the new values' preview.
        for _ in 0..2 {
            self.wait_until("the debugger", |user| !user.window.state().is_debugger_busy());
        }
    }

    fn debug_click(&mut self, label: &str) {
        self.click(label);
        self.wait_for_debugger();
    }

    fn debug_key(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
        self.wait_for_debugger();
    }

    fn debug_fill(&mut self, label: &str, text: &str) {
        self.fill(label, text);
        self.wait_for_debugger();
    }

    fn paints_text(&self, text: &str) -> bool {
        self.painted_text().iter().any(|painted| painted == text)
    }
}

/// Flips an RGB image that is 8 pixels wide horizontally.
fn mirrored(bytes: &[u8]) -> Vec<u8> {
    bytes.chunks(8 * 3).flat_map(|row| row.chunks(3).rev().flatten()).copied().collect()
}
