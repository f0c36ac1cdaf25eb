//! A benchmark: `cargo test --release --test designer frame_time -- --ignored --nocapture`.

use eframe::egui::{Context, Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, vec2};
use pasteup_compiler::graph::{Graph, Node, Value};
use pasteup_designer::{Designer, install_theme};

const FRAMES: u32 = 300;

/// A reader, a decoder, and eleven branches of eighteen nodes.
fn two_hundred_nodes() -> Graph {
    let mut graph = Graph::new()
        .with_batch_size(4)
        .with_node("files", Node::new("FileReader").with("file_root", "builtin:scenes"))
        .with_node("photo", Node::new("Decode").with("input", Value::wire("files")));
    let draw = |text: &str| text.parse::<Value>().unwrap();
    for branch in 0..11 {
        let mut last = "photo".to_owned();
        for step in 0..18 {
            let node = match step % 4 {
                0 => Node::new("RandomResizedCrop").with("size", [64, 64]),
                1 => Node::new("ColorTwist")
                    .with("hue", draw("Uniform(-9, 9)"))
                    .with("probability", 0.8),
                2 => Node::new("Flip").with("horizontal", draw("Coin(0.5)")),
                _ => Node::new("GaussianBlur").with("sigma", 1),
            };
            let id = format!("step_{branch}_{step}");
            graph = graph.with_node(&id, node.with("input", Value::wire(&last)));
            last = id;
        }
        graph = graph.with_output(&format!("view_{branch}"), &last);
    }
    graph
}

/// This thread's CPU time in milliseconds, which excludes the preview's thread and other load.
fn thread_time() -> f64 {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    statistics.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e6
}

/// A bare egui context. The test harness would skew timings: it builds an accessibility tree every
/// frame and doesn't tessellate.
struct Window {
    ctx: Context,
    designer: Designer,
}

impl Window {
    fn frame(&mut self, events: Vec<Event>) -> Option<eframe::egui::accesskit::TreeUpdate> {
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1920.0, 1080.0)));
        let input = RawInput { screen_rect, events, ..RawInput::default() };
        let mut output = self.ctx.run_ui(input, |ui| self.designer.show(ui));
        output.textures_delta.clear();
        std::hint::black_box(self.ctx.tessellate(output.shapes, output.pixels_per_point));
        output.platform_output.accesskit_update
    }

    fn rect(&mut self, label: &str) -> Rect {
        self.ctx.enable_accesskit();
        let nodes = self.frame(Vec::new()).unwrap().nodes;
        self.ctx.disable_accesskit();
        let (_, node) = nodes.iter().find(|(_, node)| node.label() == Some(label)).unwrap();
        let bounds = node.bounds().unwrap();
        Rect::from_x_y_ranges(
            bounds.x0 as f32..=bounds.x1 as f32,
            bounds.y0 as f32..=bounds.y1 as f32,
        )
    }

    fn button(&mut self, pos: Pos2, pressed: bool) {
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        self.frame(vec![Event::PointerMoved(pos)]);
        self.frame(vec![Event::PointerButton { pos, button, pressed, modifiers }]);
    }

    fn tap(&mut self, key: Key) {
        for pressed in [true, false] {
            let modifiers = Modifiers::NONE;
            self.frame(vec![Event::Key {
                key,
                physical_key: None,
                pressed,
                repeat: false,
                modifiers,
            }]);
        }
    }

    fn time(&mut self, events: impl Fn(u32) -> Vec<Event>) -> f64 {
        let start = thread_time();
        (0..FRAMES).for_each(|frame| drop(self.frame(events(frame))));
        (thread_time() - start) / f64::from(FRAMES)
    }

    /// Drags the pointer in circles, and returns the mean time of a frame.
    fn time_drag(&mut self, from: Pos2) -> f64 {
        let at = |frame: u32| {
            from + (eframe::egui::Vec2::angled(frame as f32 * 0.4) - vec2(1.0, 0.0)) * 30.0
        };
        self.button(from, true);
        let time = self.time(|frame| vec![Event::PointerMoved(at(frame))]);
        self.button(from + vec2(0.0, 8.0), false);
        time
    }
}

#[test]
#[ignore = "a benchmark, for Linux"]
fn frame_time_with_200_nodes() {
    let (ctx, graph) = (Context::default(), two_hundred_nodes());
    assert_eq!(graph.nodes.len(), 200);
    install_theme(&ctx);
    let mut window = Window { ctx, designer: Designer::new(graph, None) };
    (0..5).for_each(|_| drop(window.frame(Vec::new())));
    let card = window.rect("Node step_5_9").center();
    [true, false].into_iter().for_each(|pressed| window.button(card, pressed));

    println!("CPU time of a frame at 1920×1080, with tessellation, in ms");
    for (view, key, zooms_out) in
        [("fitted", Key::F, 0), ("41%", Key::Period, 5), ("100%", Key::Period, 1)]
    {
        window.tap(key);
        (0..zooms_out).for_each(|_| window.tap(Key::Minus));
        // Thumbnails are part of the cost.
        for _ in 0..3 {
            window.designer.wait_for_preview();
            window.frame(Vec::new());
        }
        let idle = window.time(|_| Vec::new());
        let (before, card) = (window.designer.graph().clone(), window.rect("Node step_5_9"));
        let panning = window.time_drag(card.right_top() + vec2(card.width() * 0.12, 0.0));
        assert_eq!(window.designer.graph(), &before);
        let card = window.rect("Node step_5_9").center();
        let dragging = window.time_drag(card);
        assert_ne!(window.designer.graph().layout, before.layout);
        let slider = window.rect("hue high").center();
        let sliding = window.time_drag(slider);
        println!(
            "{view:>7}: idle {idle:.2}, panning {panning:.2}, dragging a node {dragging:.2}, dragging a slider {sliding:.2}"
        );
    }
}
