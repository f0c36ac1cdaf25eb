//! Frames and notes.

use super::LONG;
use crate::user::User;
use eframe::egui::{Event, Key, Modifiers, Rect, vec2};

impl User {
    fn frame_around_loading() -> Self {
        let mut user = Self::with_text(LONG);
        user.select(&["files", "photo"]);
        user.press(Modifiers::COMMAND, Key::G);
        user.enter("Loading");
        user
    }

    /// The nodes that lie wholly inside the frame.
    fn framed(&mut self) -> Vec<&str> {
        self.tap(Key::F);
        let corner = |which: &str| self.rect(&format!("{which} corner of Frame Loading")).center();
        let frame = Rect::from_two_pos(corner("Top left"), corner("Bottom right"));
        self.graph()
            .nodes
            .keys()
            .map(String::as_str)
            .filter(|id| frame.contains_rect(self.card(id)))
            .collect()
    }
}

#[test]
fn a_frame_is_added_titled_coloured_and_deleted() {
    let mut user = User::with_text(LONG);
    user.select(&["files", "photo"]);
    user.undoably(|user| {
        user.press(Modifiers::COMMAND, Key::G);
        user.tap(Key::Escape);
    });
    user.click("Frame Frame");
    user.undoably(|user| user.fill("Frame title", "Loading"));
    user.undoably(|user| user.click("Pink"));
    assert_eq!(user.framed(), ["files", "photo"]);
    assert!(user.graph().to_string().contains(r#""frame": (text: "Loading", position: ("#));
    assert_eq!(user.graph().layout.frames["frame"].color, "Pink");

    user.undoably(|user| user.tap(Key::Delete));
    assert_eq!((user.graph().layout.frames.len(), user.graph().nodes.len()), (0, 5));
}

#[test]
fn a_frame_moves_what_it_holds_and_is_resized_by_a_corner() {
    let mut user = User::frame_around_loading();
    let (photo, small, grip) =
        (user.position("photo"), user.position("small"), user.rect("Frame Loading").center());
    user.undoably(|user| user.drag(grip, grip + vec2(0.0, 60.0)));
    assert!(user.position("photo")[1] > photo[1] && user.position("small") == small);
    assert_eq!(user.framed(), ["files", "photo"]);

    let corner = user.rect("Bottom right corner of Frame Loading").center();
    let to = corner - vec2(user.card("photo").width() + 20.0, 0.0);
    user.undoably(|user| user.drag(corner, to));
    assert_eq!(user.framed(), ["files"]);
}

#[test]
fn a_frame_keeps_its_nodes_when_they_are_arranged() {
    let mut user = User::frame_around_loading();
    let grip = user.rect("Frame Loading").center();
    user.drag(grip, grip + vec2(0.0, 200.0));
    user.undoably(|user| user.tap(Key::L));
    assert_eq!(user.framed(), ["files", "photo"]);
}

#[test]
fn a_frame_is_copied_with_what_it_holds() {
    let mut user = User::frame_around_loading();
    let text = user.clip(Event::Copy);
    user.undoably(|user| user.paste(&text));
    assert_eq!(user.node("photo_2"), r#"Decode(input: From("files_2"))"#);
    assert_eq!(user.graph().layout.frames["frame_2"].text, "Loading");
}

#[test]
fn a_note_is_added_written_moved_and_saved() {
    let mut user = User::with_text(LONG);
    user.undoably(|user| {
        user.tap(Key::N);
        user.tap(Key::Escape);
    });
    user.click("Note Note");
    user.undoably(|user| {
        user.tap(Key::F2);
        user.write("From");
        user.press(Modifiers::SHIFT, Key::Enter);
        user.enter("the paper");
    });
    let (nodes, grip) =
        (user.graph().layout.positions.clone(), user.rect("Note From\nthe paper").center());
    user.undoably(|user| user.drag(grip, grip - vec2(120.0, 0.0)));
    assert_eq!(user.graph().layout.positions, nodes);
    assert!(User::with_text(&user.graph().to_string()).paints("From\nthe paper"));
}

#[test]
fn absurd_places_and_sizes_do_no_harm() {
    let layout = r#"layout: (frames: {"a": (position: (3e38, -3e38), size: (3e38, -5), color: Plaid)}, notes: {"a": (size: (0, 0))}),"#;
    let mut user = User::with_text(&LONG.replace("batch_size: 2,", layout));
    let frames = user.graph().layout.frames.clone();
    [Key::L, Key::Plus, Key::F].into_iter().for_each(|key| user.tap(key));
    assert_eq!(
        user.graph().to_string().parse::<pasteup_compiler::graph::Graph>().unwrap().layout.frames,
        frames
    );
}
