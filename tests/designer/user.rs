//! `User`, the test harness that drives the designer's window.

use eframe::egui::{Event, Key, Modifiers, Pos2, Rect, Role, Shape};
use eframe::epaint::ClippedShape;
use egui_kittest::kittest::Queryable;
use egui_kittest::{Harness, Node};
use pasteup_compiler::graph::Graph;
use pasteup_designer::{Designer, install_theme};
use pasteup_runtime::preview::Preview;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub const CHAIN: &str = r#"Graph(
    version: 1,
    seed: 5,
    batch_size: 4,
    variables: {"data": "builtin:scenes"},
    nodes: {
        "files": FileReader(file_root: Var("data"), random_shuffle: true),
        "photo": Decode(input: From("files")),
        "crop": RandomResizedCrop(input: From("photo"), size: [32, 32]),
    },
    outputs: {"images": "crop", "labels": "files.label"},
)"#;

/// Fills `folder` with five small images in two classes.
pub fn write_photos(folder: &Path) {
    for index in 0..5u8 {
        let class = folder.join(["cat", "dog"][usize::from(index % 2)]);
        std::fs::create_dir_all(&class).unwrap();
        let pixel = |x: u32, y: u32| image::Rgb([x as u8 * 3, y as u8 * 5, index * 50]);
        let photo = image::RgbImage::from_fn(60 + u32::from(index), 48, pixel);
        photo.save(class.join(format!("{index}.png"))).unwrap();
    }
}

pub struct User {
    pub window: Harness<'static, Designer>,
}

impl User {
    pub fn with_text(ron: &str) -> Self {
        Self::new(ron.parse().unwrap(), None)
    }

    pub fn with_file(file: &Path) -> Self {
        Self::new(Graph::load(file).unwrap(), Some(file.to_owned()))
    }

    pub fn new(graph: Graph, file: Option<PathBuf>) -> Self {
        Self::at(Designer::new(graph, file))
    }

    pub fn at(designer: Designer) -> Self {
        Self::sized(designer, [1440.0, 1000.0])
    }

    pub fn sized(designer: Designer, size: [f32; 2]) -> Self {
        let designer = designer.without_system_dialogs();
        let window = Harness::builder()
            .with_size(size)
            .with_context_setup(install_theme)
            .build_ui_state(|ui, designer: &mut Designer| designer.show(ui), designer);
        let mut user = Self { window };
        user.settle();
        user
    }

    /// Runs a fixed number of frames, as the preview's thread may request repaints at any time.
    pub fn settle(&mut self) {
        self.window.run_steps(5);
    }

    /// Draws frames while other threads work. The limit only keeps a failing test from hanging.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut is_so: impl FnMut(&Self) -> bool) {
        let started = Instant::now();
        while !is_so(self) {
            assert!(
                started.elapsed().as_secs() < 120,
                "waited in vain for: {what}\n{:?}",
                self.painted_text()
            );
            std::thread::sleep(Duration::from_millis(20));
            self.window.step();
        }
        self.settle();
    }

    #[track_caller]
    pub fn wait_to_see(&mut self, text: &str) {
        self.wait_until(text, |user| user.sees(text));
    }

    pub fn graph(&self) -> &Graph {
        self.window.state().graph()
    }

    /// A node as the file would have it.
    pub fn node(&self, id: &str) -> String {
        self.graph().nodes[id].to_string()
    }

    pub fn preview(&mut self) -> Option<Preview> {
        let preview = self.window.state_mut().wait_for_preview().cloned();
        self.settle();
        preview
    }

    pub fn widget<'a>(&'a self, label: &'a str) -> Node<'a> {
        let is_control = |node: &Node<'_>| {
            use egui_kittest::kittest::NodeT;
            !matches!(node.accesskit_node().role(), Role::Label | Role::Menu)
        };
        // Take the last match, so that a popup's widget wins.
        self.window.get_all_by_label(label).rfind(is_control).unwrap()
    }

    pub fn rect(&self, label: &str) -> Rect {
        self.widget(label).rect()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.window.query_all_by_label_contains(text).next().is_some()
    }

    pub fn click(&mut self, label: &str) {
        self.widget(label).click();
        self.settle();
    }

    pub fn click_each<const N: usize>(&mut self, labels: [&str; N]) {
        labels.into_iter().for_each(|label| self.click(label));
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.window.key_press_modifiers(modifiers, key);
        self.settle();
    }

    pub fn undo(&mut self) {
        self.press(Modifiers::COMMAND, Key::Z);
    }

    pub fn write(&mut self, text: &str) {
        self.window.event(Event::Text(text.to_owned()));
        self.settle();
    }

    /// Replaces a field's text, and presses Enter.
    pub fn fill(&mut self, label: &str, text: &str) {
        self.click(label);
        self.press(Modifiers::COMMAND, Key::A);
        self.write(text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    pub fn add_node(&mut self, search: &str) {
        self.click("Add a node");
        self.write(search);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Keeps these keys down from now on.
    pub fn hold(&mut self, modifiers: Modifiers) {
        self.window.event(Event::ModifiersChanged(modifiers));
    }

    pub fn hover(&mut self, spot: Pos2) {
        self.window.hover_at(spot);
        self.settle();
    }

    /// Every text that the last frame painted, widget or not.
    pub fn painted_text(&self) -> Vec<String> {
        let text = |clipped: &ClippedShape| match &clipped.shape {
            Shape::Text(text) => Some(text.galley.text().to_owned()),
            _ => None,
        };
        self.window.output().shapes.iter().filter_map(text).collect()
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        self.window.hover_at(from);
        self.window.drag_at(from);
        for step in 1..=4 {
            self.window.hover_at(from.lerp(to, step as f32 / 4.0));
        }
        self.window.drop_at(to);
        self.settle();
    }

    pub fn drag_onto(&mut self, from: &str, to: &str) {
        self.drag(self.rect(from).center(), self.rect(to).center());
    }

    pub fn empty_spot(&self) -> Pos2 {
        self.rect("Canvas").left_bottom() + [60.0, -70.0].into()
    }
}
