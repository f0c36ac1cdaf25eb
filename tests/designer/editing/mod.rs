//! Each editing gesture, with its undo and redo.

mod adding;
mod arranging;
mod cards;
mod chains;
mod clipboard;
mod looking;
mod remarks;
mod speed;
mod values;

use crate::user::{CHAIN, User};
use eframe::egui::{Key, Modifiers, PointerButton, Pos2, Rect, vec2};
use pasteup_compiler::graph::Graph;

/// A chain with a removable node and a wired argument. Its data folder doesn't exist, to skip slow
/// previews.
const LONG: &str = r#"Graph(
    version: 1,
    batch_size: 2,
    variables: {"data": "nowhere", "side": 32},
    nodes: {
        "files": FileReader(file_root: Var("data")),
        "photo": Decode(input: From("files")),
        "small": Resize(input: From("photo"), size: Var("side")),
        "coin": CoinFlip(),
        "flip": Flip(input: From("small"), horizontal: From("coin")),
    },
    outputs: {"images": "flip"},
)"#;

impl User {
    fn without_data(graph: Graph) -> Self {
        Self::new(graph.with_variable("data", "nowhere"), None)
    }

    fn at_short_chain() -> Self {
        Self::without_data(CHAIN.parse().unwrap())
    }

    fn with_scenes(ron: &str) -> Self {
        Self::with_text(&ron.replace("nowhere", "builtin:scenes"))
    }

    /// Makes a gesture, and checks that one undo takes all of it back and one redo repeats it.
    #[track_caller]
    fn undoably(&mut self, gesture: impl FnOnce(&mut Self)) {
        let before = self.graph().to_string();
        gesture(self);
        let after = self.graph().to_string();
        assert_ne!(after, before, "the gesture changed nothing");
        self.undo();
        assert_eq!(self.graph().to_string(), before, "after undo");
        self.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
        assert_eq!(self.graph().to_string(), after, "after redo");
    }

    fn tap(&mut self, key: Key) {
        self.press(Modifiers::NONE, key);
    }

    /// Types into whatever has the keyboard, and presses Enter.
    fn enter(&mut self, text: &str) {
        self.write(text);
        self.tap(Key::Enter);
    }

    fn card(&self, id: &str) -> Rect {
        self.rect(&format!("Node {id}"))
    }

    fn select(&mut self, ids: &[&str]) {
        for (index, id) in ids.iter().enumerate() {
            self.hold(if index == 0 { Modifiers::NONE } else { Modifiers::SHIFT });
            self.click_at(self.card(id).center(), PointerButton::Primary, index > 0);
        }
        self.hold(Modifiers::NONE);
    }

    fn click_at(&mut self, pos: Pos2, button: PointerButton, with_shift: bool) {
        let modifiers = if with_shift { Modifiers::SHIFT } else { Modifiers::NONE };
        self.window.hover_at(pos);
        for pressed in [true, false] {
            self.window.event(eframe::egui::Event::PointerButton {
                pos,
                button,
                pressed,
                modifiers,
            });
        }
        self.settle();
    }

    /// The middle of a straight wire into a socket.
    fn wire_middle(&self, port: &str, socket: &str) -> Pos2 {
        let from = self.rect(&format!("Port {port}")).center();
        from.lerp(self.rect(&format!("Socket {socket}")).center(), 0.5)
    }

    /// Zooms out a little, and gives a spot that nothing covers.
    fn clear_spot(&mut self) -> Pos2 {
        (0..2).for_each(|_| self.tap(Key::Minus));
        self.rect("Canvas").left_bottom() + vec2(150.0, -110.0)
    }

    fn position(&self, key: &str) -> [f32; 2] {
        self.graph().layout.positions[key]
    }

    fn paints(&self, text: &str) -> bool {
        self.painted_text().iter().any(|painted| painted.contains(text))
    }

    #[track_caller]
    fn assert_no_cards_overlap(&mut self) {
        self.tap(Key::F);
        let ids: Vec<&str> =
            self.graph().nodes.keys().map(String::as_str).chain(["Outputs"]).collect();
        let cards: Vec<Rect> = ids.iter().map(|id| self.card(id)).collect();
        for (index, card) in cards.iter().enumerate() {
            let covered = cards[..index].iter().position(|other| other.intersects(*card));
            assert_eq!(covered.map(|other| ids[other]), None, "under {}", ids[index]);
        }
    }
}
