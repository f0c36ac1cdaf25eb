//! Selecting, moving and automatic layout.

use super::LONG;
use crate::user::User;
use eframe::egui::{Key, Modifiers, vec2};

const BRANCHES: &str = r#"Graph(version: 1, outputs: {"images": "either"}, nodes: {
    "b2": Flip(input: From("b1"), vertical: From("coin")),
    "either": OneOf(inputs: [From("a3"), From("b2"), From("c1")]),
    "a2": Invert(input: From("a1")),
    "coin": CoinFlip(),
    "c1": Equalize(input: From("photo")),
    "a3": Flip(input: From("a2")),
    "photo": Decode(input: From("files")),
    "b1": Invert(input: From("photo")),
    "a1": Flip(input: From("photo")),
    "files": FileReader(file_root: "nowhere"),
})"#;

#[test]
fn a_box_selects_what_it_touches_and_those_move_together() {
    let mut user = User::with_text(LONG);
    let before = user.graph().layout.positions.clone();
    user.hold(Modifiers::SHIFT);
    user.drag(user.card("files").center_top() - vec2(0.0, 12.0), user.card("photo").center());
    user.hold(Modifiers::NONE);
    user.undoably(|user| {
        user.drag(user.card("photo").center(), user.card("photo").center() + vec2(0.0, 90.0))
    });
    let drop = |key: &str| user.position(key)[1] - before[key][1];
    assert!(drop("photo") > 50.0);
    assert_eq!([drop("files"), drop("small"), drop("flip")], [drop("photo"), 0.0, 0.0]);
}

#[test]
fn escape_takes_back_a_move() {
    let mut user = User::with_text(LONG);
    let (before, grip) = (user.graph().clone(), user.card("photo").center());
    user.window.hover_at(grip);
    user.window.drag_at(grip);
    user.hover(grip + vec2(0.0, 80.0));
    assert_ne!(user.graph(), &before);
    user.tap(Key::Escape);
    user.window.drop_at(grip + vec2(0.0, 80.0));
    user.undo();
    assert_eq!(user.graph(), &before);
}

#[test]
fn each_branch_gets_a_straight_row_of_its_own() {
    let mut user = User::with_text(BRANCHES);
    let arranged = user.graph().clone();
    user.drag(user.card("a2").center(), user.card("b1").center());
    user.undoably(|user| user.tap(Key::L));
    assert_eq!(user.graph(), &arranged);
    user.assert_no_cards_overlap();

    let top = |id: &str| user.position(id)[1];
    assert!(["files", "photo", "a2", "a3", "either"].iter().all(|id| top(id) == top("a1")));
    assert!(
        top("a1") < top("b1")
            && top("b1") == top("b2")
            && top("b2") < top("coin")
            && top("b2") < top("c1")
    );
    for (id, node) in &user.graph().nodes {
        let mut sources = node.arguments.values().flat_map(|value| value.wires());
        assert!(
            sources.all(|source| user.position(source.as_str())[0] < user.position(id)[0]),
            "{id}"
        );
    }
    assert_eq!(user.position("coin")[0], user.position("b1")[0], "it is next to its taker");
}

#[test]
fn no_example_has_a_card_on_another() {
    for name in
        ["timm", "simclr", "depth", "super-resolution", "perturbation", "segmentation", "pose"]
    {
        User::without_data(pasteup_assets::example(name).unwrap()).assert_no_cards_overlap();
    }
}

#[test]
fn a_graph_that_was_laid_out_without_thumbnails_opens_without_them() {
    let mut user = User::with_text(BRANCHES);
    let tall = user.card("a1").aspect_ratio();
    user.tap(Key::T);
    assert!(user.card("a1").aspect_ratio() > 1.5 * tall);
    user.undoably(|user| user.tap(Key::L));
    User::new(user.graph().clone(), None).assert_no_cards_overlap();
}
