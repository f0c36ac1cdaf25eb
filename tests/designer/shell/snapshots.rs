//! Snapshot tests of the window in both themes. `UPDATE_SNAPSHOTS=1` regenerates the images.

use super::write;
use crate::user::{CHAIN, User, write_photos};
use eframe::egui::{Context, FullOutput, Key, Modifiers, Plugin, Shape, Theme};
use egui_kittest::{SnapshotOptions, SnapshotResults};
use pasteup_compiler::graph::Graph;
use pasteup_designer::Designer;
use std::io::Write;
use std::process::Command;

/// Leaves out the times on the cards, which differ from run to run.
struct Timeless;

impl Plugin for Timeless {
    fn debug_name(&self) -> &'static str {
        "timeless"
    }

    fn output_hook(&mut self, _: &Context, output: &mut FullOutput) {
        let is_time = |text: &str| text.ends_with(" ms") || text.ends_with(" µs");
        output.shapes.retain(
            |clipped| !matches!(&clipped.shape, Shape::Text(text) if is_time(text.galley.text())),
        );
    }
}

fn has_lavapipe() -> bool {
    let mut doctor = Command::new(env!("CARGO_BIN_EXE_pasteup"));
    doctor.arg("doctor").env("WGPU_ADAPTER_NAME", "llvmpipe").env("CUDA_VISIBLE_DEVICES", "");
    String::from_utf8_lossy(&doctor.output().unwrap().stdout).contains("ok  adapter")
}

impl User {
    fn compare_looks(&mut self, name: &str, results: &mut SnapshotResults) {
        // The tolerance covers rounding differences between Mesa versions, but not a missing word.
        let options = SnapshotOptions::new().threshold(8.0).max_failed_pixels(60);
        let options = options.output_path("tests/designer/snapshots");
        // The cards' thumbnails are asked for once the preview is there.
        for _ in 0..3 {
            self.preview();
        }
        for (theme, suffix) in [(Theme::Dark, "dark"), (Theme::Light, "light")] {
            self.window.ctx.set_theme(theme);
            self.window.remove_cursor();
            self.settle();
            results.add(self.window.try_snapshot_options(format!("{name}-{suffix}"), &options));
        }
    }
}

#[test]
fn the_window_looks_as_it_did() {
    if !has_lavapipe() {
        return std::io::stderr().write_all(b"SKIPPED (wgpu): there is no lavapipe\n").unwrap();
    }
    let home = tempfile::tempdir().unwrap();
    write_photos(&home.path().join("photos"));
    write(home.path().join("preferences.json"), r#"{"preview_backend": "cpu"}"#);
    let mut graph: Graph = CHAIN.replace("builtin:scenes", "photos").parse().unwrap();
    graph.folder = home.path().to_owned();
    let designer = Designer::new(graph, None).with_storage_dirs(home.path(), home.path());
    let mut user = User::sized(designer, [1100.0, 620.0]);
    user.window.ctx.add_plugin(Timeless);
    let mut results = SnapshotResults::new();

    user.command("go to crop");
    user.compare_looks("editing", &mut results);

    user.command("start panel");
    user.wait_to_see("Image 1 of collage");
    user.press(Modifiers::COMMAND, Key::K);
    user.write("save");
    user.compare_looks("starting", &mut results);
    results.unwrap();
}
