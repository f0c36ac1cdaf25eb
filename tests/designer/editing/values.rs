//! The inspector's gestures.

use super::LONG;
use crate::user::User;
use eframe::egui::vec2;

fn at_rotate() -> User {
    let mut user = User::with_text(&LONG.replace(
        r#"Flip(input: From("small"), horizontal: From("coin"))"#,
        r#"Rotate(input: From("small"), angle: 20)"#,
    ));
    user.select(&["flip"]);
    user
}

impl User {
    /// Makes a gesture that can be undone, and checks what it makes of the angle.
    #[track_caller]
    fn turns_angle_into(&mut self, angle: &str, gesture: impl FnOnce(&mut Self)) {
        self.undoably(gesture);
        assert_eq!(self.graph().nodes["flip"].arguments["angle"].to_string(), angle);
    }
}

#[test]
fn a_number_switches_in_place_between_value_draw_variable_and_wire() {
    let (mut user, options) = (at_rotate(), "Options for angle");
    user.turns_angle_into("Uniform(15, 25)", |user| {
        user.click_each([options, "Random draw", "Uniform"])
    });
    user.turns_angle_into("Uniform(15, 35)", |user| user.fill("angle high", "35"));
    user.turns_angle_into(r#"Var("angle")"#, |user| {
        user.click_each([options, "Variable", "New variable from this value"])
    });
    assert_eq!(user.graph().variables["angle"].to_string(), "Uniform(15, 35)");
    user.turns_angle_into("25", |user| user.click_each([options, "Fixed value"]));
    user.turns_angle_into(r#"From("coin")"#, |user| user.click_each([options, "Wire", "coin"]));
    user.turns_angle_into(r#"From("normal")"#, |user| {
        user.click_each([options, "Wire", "From a new node…"]);
        user.enter("normal");
    });
}

#[test]
fn so_does_a_number_inside_a_draw_or_a_list() {
    let mut user = at_rotate();
    user.click_each(["Options for angle", "Random draw", "Uniform"]);
    user.turns_angle_into(r#"Uniform(From("coin"), 25)"#, |user| {
        user.click_each(["Options for angle low", "Wire", "coin"])
    });
    user.turns_angle_into(r#"Uniform(From("coin"), Var("side"))"#, |user| {
        user.click_each(["Options for angle high", "Variable", "side"])
    });

    user.click_each(["size", "Unfold size"]);
    user.undoably(|user| user.click_each(["Options for size width", "Random draw", "Integer"]));
    assert!(user.node("flip").contains(", Integer("), "{}", user.node("flip"));
}

#[test]
fn a_drag_stops_at_the_sliders_end_and_typing_goes_further() {
    let mut user = at_rotate();
    let (low, _) =
        pasteup_engine::ops::schema("Rotate").unwrap().param("angle").unwrap().slider.unwrap();
    let grip = user.rect("angle").center();
    user.turns_angle_into(&low.to_string(), |user| user.drag(grip, grip - vec2(600.0, 0.0)));
    user.turns_angle_into("-900", |user| user.fill("angle", "-900"));
}

#[test]
fn the_graphs_own_settings_can_be_undone() {
    let mut user = User::with_text(LONG);
    for (field, text) in [
        ("Seed", "42"),
        ("Batch size", "3"),
        ("variable side", "[8, 9]"),
        ("Name of variable side", "size"),
        ("Name of output images", "pixels"),
    ] {
        user.undoably(|user| user.fill(field, text));
    }
    for button in ["Add variable", "Remove variable size", "Remove output pixels"] {
        user.undoably(|user| user.click(button));
    }
    assert!(user.node("small").contains("size: [8, 9]"));
}
