//! Benchmarks, which print times but assert nothing about them:
//!
//! `cargo test --release --test designer viewer::speed -- --ignored --nocapture --test-threads 1`
//!
//! A frame here is all of the window's work but rendering.

use super::data_set::many_files;
use crate::user::User;
use eframe::egui::{Event, Modifiers, PointerButton, Rect, Shape, TextureId, vec2};
use pasteup_compiler::graph::Value;
use std::time::{Duration, Instant};

/// Names a folder of photographs to take in place of the built-in scenes.
const DATA: &str = "PASTEUP_BENCH_DATA";
const MOVES: usize = 60;

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort_unstable();
    let [median, most, longest] = [0.5, 0.95, 1.0]
        .map(|fraction| times[((times.len() - 1) as f64 * fraction) as usize].as_secs_f64() * 1e3);
    println!(
        "{what}: median {median:.1} ms, 95% {most:.1} ms, longest {longest:.1} ms, of {}",
        times.len()
    );
}

impl User {
    /// Draws the next frame when something asks for it, as a window does, and gives its time.
    fn next_frame(&mut self) -> Duration {
        let asked = Instant::now();
        while !self.window.ctx.has_requested_repaint() {
            assert!(asked.elapsed() < Duration::from_secs(120), "nothing asks for a frame");
            std::thread::sleep(Duration::from_micros(200));
        }
        let start = Instant::now();
        self.window.step();
        start.elapsed()
    }

    fn texture_in(&self, tile: Rect) -> Option<TextureId> {
        self.window.output().shapes.iter().find_map(|clipped| match &clipped.shape {
            Shape::Rect(shape) if tile.contains(shape.rect.center()) => {
                Some(shape.brush.as_ref()?.fill_texture_id)
            }
            _ => None,
        })
    }
}

#[test]
#[ignore = "a benchmark"]
fn from_a_drag_to_its_preview() {
    let mut graph = pasteup_assets::example("imagenet").unwrap();
    if let Ok(folder) = std::env::var(DATA) {
        graph.variables.insert("data".into(), Value::from(folder.as_str()));
    }
    let mut user = User::new(graph, None);
    user.use_the_cpu();
    for (node, field) in [("crop", "random_area low"), ("crop", "size width"), ("tensor", "mean 0")]
    {
        user.click(&format!("Node {node}"));
        let samples = user.look().samples.len();
        let (tile, mut pointer) = (user.rect("Sample 0"), user.rect(field).center());
        user.window.hover_at(pointer);
        user.window.drag_at(pointer);
        pointer += vec2(10.0, 0.0);
        user.window.hover_at(pointer);
        user.look();

        let mut times = Vec::new();
        for _ in 0..MOVES {
            let (before, shown, start) = (user.node(node), user.texture_in(tile), Instant::now());
            pointer += vec2(2.0, 0.0);
            user.window.event(Event::PointerMoved(pointer));
            user.window.step();
            if user.node(node) == before {
                continue;
            }
            while user.texture_in(tile) == shown {
                user.next_frame();
            }
            times.push(start.elapsed());
        }
        user.window.drop_at(pointer);
        user.settle();
        report(&format!("`{field}` of {node}, {samples} samples on show"), times);
    }
}

#[test]
#[ignore = "a benchmark"]
fn frames_while_a_hundred_thousand_files_are_listed() {
    let project = many_files(100_000);
    let mut user = project.open();
    let click = |user: &User, label: &str| {
        let (pos, button, modifiers) =
            (user.rect(label).center(), PointerButton::Primary, Modifiers::NONE);
        let [press, release] =
            [true, false].map(|pressed| Event::PointerButton { pos, button, pressed, modifiers });
        vec![Event::PointerMoved(pos), press, release]
    };
    for (what, control, sign) in [
        ("listing", Some("Reload the files"), "of 100000"),
        ("browsing", Some("Files"), "100000 files"),
        ("searching", None, "File 099999.png"),
        ("counting", Some("Statistics"), "Count all"),
    ] {
        let mut events = control
            .map_or_else(|| vec![Event::Text("99999".into())], |label| click(&user, label))
            .into_iter();
        let (start, mut frames) = (Instant::now(), Vec::new());
        // Repaint continuously, as if the pointer kept moving.
        while frames.len() < 6 || !user.sees(sign) || user.sees("updating…") {
            events.next().into_iter().for_each(|event| user.window.event(event));
            user.window.ctx.request_repaint();
            frames.push(user.next_frame());
            std::thread::sleep(Duration::from_millis(8));
        }
        report(
            &format!("frames while {what}, which took {:.2} s", start.elapsed().as_secs_f64()),
            frames,
        );
    }
}
