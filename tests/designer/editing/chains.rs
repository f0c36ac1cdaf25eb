//! Wiring, inserting, deleting and bypassing.

use super::LONG;
use crate::user::User;
use eframe::egui::{Key, Modifiers, PointerButton, Shape, vec2};

/// A user with `LONG` and an unconnected Invert.
fn with_loose_node() -> User {
    let mut user = User::with_text(LONG);
    let spot = user.clear_spot();
    user.click_at(spot, PointerButton::Secondary, false);
    user.enter("invert");
    user.tap(Key::F);
    user
}

#[test]
fn plugging_replugging_and_unplugging() {
    let mut user = with_loose_node();
    user.undoably(|user| user.drag_onto("Port photo.image", "Socket invert.input"));
    assert_eq!(user.node("invert"), r#"Invert(input: From("photo"))"#);
    user.undoably(|user| user.drag_onto("Socket flip.input", "Socket invert.input"));
    assert_eq!(user.node("invert"), r#"Invert(input: From("small"))"#);
    user.undoably(|user| user.drag_onto("Socket flip.input", "Port invert.image"));
    assert!(user.node("flip").contains(r#"input: From("invert")"#));
    user.undoably(|user| user.drag_onto("Port small.image", "Socket for a new output"));
    assert_eq!(user.graph().outputs["small"], "small");
    user.undoably(|user| {
        user.drag_onto("Port coin.values", "Node invert");
        user.click("Wire into probability");
    });
    let nowhere = user.rect("Canvas").center_top() + vec2(0.0, 20.0);
    user.undoably(|user| user.drag(user.rect("Socket flip.horizontal").center(), nowhere));
    assert_eq!(user.node("flip"), r#"Flip(input: From("invert"))"#);

    user.drag_onto("Port files.data", "Socket for a new output");
    assert!(user.sees("cannot be an output") && user.graph().outputs.len() == 2);
}

#[test]
fn a_node_dropped_on_a_wire_goes_between_its_ends() {
    for (port, socket) in [("photo.image", "small.input"), ("flip.image", "Outputs.images")] {
        let mut user = with_loose_node();
        user.undoably(|user| {
            // Grab the card by its corner, so that only the pointer is over the wire.
            user.drag(
                user.card("invert").left_top() + vec2(8.0, 8.0),
                user.wire_middle(port, socket),
            )
        });
        let source = port.split('.').next().unwrap();
        assert_eq!(user.node("invert"), format!("Invert(input: From({source:?}))"));
        let takers = (
            user.node("small").contains(r#"From("invert")"#),
            user.graph().outputs["images"] == "invert",
        );
        assert_eq!(takers, (source == "photo", source == "flip"));
        user.assert_no_cards_overlap();
    }
}

#[test]
fn a_node_only_moves_if_it_does_not_fit_or_is_in_use_or_alt_is_held() {
    for (id, port, socket, modifiers) in [
        ("invert", "files.data", "photo.input", Modifiers::NONE),
        ("flip", "photo.image", "small.input", Modifiers::NONE),
        ("invert", "photo.image", "small.input", Modifiers::ALT),
    ] {
        let mut user = with_loose_node();
        let nodes = user.graph().nodes.clone();
        user.undoably(|user| {
            let (from, to) = (user.card(id).center(), user.wire_middle(port, socket));
            user.hold(modifiers);
            user.drag(from, to);
            user.hold(Modifiers::NONE);
        });
        assert_eq!(user.graph().nodes, nodes);
    }
}

#[test]
fn deleting_heals_the_chain() {
    let mut user = User::with_text(LONG);
    user.select(&["small"]);
    user.undoably(|user| user.tap(Key::Delete));
    assert_eq!(user.node("flip"), r#"Flip(input: From("photo"), horizontal: From("coin"))"#);

    user.undo();
    user.select(&["flip", "small", "coin"]);
    user.undoably(|user| user.tap(Key::Delete));
    assert_eq!(user.graph().outputs["images"], "photo");
    assert_eq!(pasteup_compiler::check::check(user.graph()).problems, []);
}

#[test]
fn a_gap_is_left_on_request_or_where_the_ends_do_not_fit() {
    let mut user = User::with_text(LONG);
    user.select(&["photo"]);
    user.undoably(|user| user.tap(Key::Delete));
    assert_eq!(user.node("small"), r#"Resize(size: Var("side"))"#);

    user.undo();
    user.select(&["small"]);
    user.undoably(|user| user.press(Modifiers::COMMAND, Key::Delete));
    assert_eq!(user.node("flip"), r#"Flip(horizontal: From("coin"))"#);
}

#[test]
fn a_cycle_can_be_deleted() {
    let mut user = User::with_text(
        r#"Graph(version: 1, outputs: {"out": "a"}, nodes: {"a": Flip(input: From("b")), "b": Flip(input: From("a"))})"#,
    );
    user.press(Modifiers::COMMAND, Key::A);
    user.undoably(|user| user.tap(Key::Delete));
    assert!(user.graph().nodes.is_empty() && user.graph().outputs.is_empty());
}

#[test]
fn a_bypassed_node_hands_on_its_input_until_it_is_put_back() {
    let mut user = User::with_scenes(&LONG.replace(
        r#"Flip(input: From("small"), "#,
        r#"Flip(input: From("small"), vertical: true, "#,
    ));
    let pixels = |user: &mut User, id: &str| {
        user.select(&[id]);
        user.preview().unwrap().samples[0].bytes.clone()
    };
    let (original, input) = (user.node("flip"), pixels(&mut user, "small"));
    assert_ne!(pixels(&mut user, "flip"), input);
    user.undoably(|user| user.tap(Key::M));
    assert!(user.node("flip").ends_with("bypass: true)") && user.paints("Bypassed"));
    assert_eq!(pixels(&mut user, "flip"), input);
    user.undoably(|user| {
        user.click_at(user.card("flip").center(), PointerButton::Secondary, false);
        user.click("Bypass");
    });
    assert_eq!(user.node("flip"), original);

    user.select(&["photo"]);
    user.tap(Key::M);
    assert!(user.sees("cannot be bypassed") && !user.node("photo").contains("bypass"));
}

#[test]
fn an_unknown_operator_keeps_its_arguments_and_its_wires() {
    let sparkle = r#"Sparkle(input: From("photo"), at: (1, 2), by: {"k": From("coin")})"#;
    let text = LONG.replace(r#"Resize(input: From("photo"), size: Var("side"))"#, sparkle);
    let mut user =
        User::with_scenes(&text.replace(r#""flip"}"#, r#""flip", "glow": "small.glow"}"#));
    assert!(
        user.paints("unknown operator")
            && user.sees("Port small.glow")
            && user.sees("Socket small.by")
    );
    user.select(&["photo"]);
    assert!(user.preview().is_some(), "what comes before it is still shown");

    user.select(&["coin"]);
    user.undoably(|user| {
        user.tap(Key::F2);
        user.enter("toss");
    });
    assert_eq!(user.node("small"), sparkle.replace("coin", "toss"));

    user.select(&["small"]);
    user.undoably(|user| user.tap(Key::M));
    user.select(&["flip"]);
    assert!(user.preview().is_some(), "with it bypassed, so is what comes after");
}

#[test]
fn the_wire_under_a_dragged_node_lights_up() {
    let mut user = with_loose_node();
    let widest_line = |user: &User| {
        let width =
            |shape: &Shape| if let Shape::Path(path) = shape { path.stroke.width } else { 0.0 };
        user.window.output().shapes.iter().map(|clipped| width(&clipped.shape)).fold(0.0, f32::max)
    };
    let grip = user.card("invert").center();
    user.window.hover_at(grip);
    user.window.drag_at(grip);
    user.hover(grip + vec2(12.0, 0.0));
    let plain = widest_line(&user);
    user.hover(user.wire_middle("photo.image", "small.input"));
    assert!(widest_line(&user) > 2.0 * plain);
}
