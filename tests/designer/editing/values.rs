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
fn a_value_becomes_a_draw_around_all_of_it_and_comes_back_as_it_was() {
    for (operator, name, value, draw, drawn) in [
        ("RandomErasing", "scale", "[0.08, 1]", "Uniform", "Uniform(0.08, 1)"),
        (
            "CropMirrorNormalize",
            "mean",
            "[120, 100, 80]",
            "Uniform",
            "[Uniform(90, 150), Uniform(75, 125), Uniform(60, 100)]",
        ),
        ("CropMirrorNormalize", "mean", "[1, 2, 3]", "Schedule", "Schedule([[0, [1, 2, 3]]])"),
        ("Crop", "crop", "[8, 16]", "Integer", "[Integer(6, 10), Integer(12, 20)]"),
        ("Crop", "crop", "[8, 8]", "Integer", "Integer(6, 10)"),
        ("Invert", "probability", "1", "Uniform", "Uniform(0.75, 1)"),
        ("GaussianNoise", "stddev", "0.0004", "Uniform", "Uniform(0.0003, 0.0005)"),
        ("MedianBlur", "window_size", "7", "Choice", "Choice([5, 7, 9])"),
        ("Flip", "vertical", "false", "Coin", "Coin(0.5)"),
    ] {
        let node = format!(r#"{operator}(input: From("small"), {name}: {value})"#);
        let flip = r#"Flip(input: From("small"), horizontal: From("coin"))"#;
        let mut user = User::with_text(&LONG.replace(flip, &node));
        let (before, options) = (user.graph().clone(), format!("Options for {name}"));
        user.select(&["flip"]);
        user.click_each([&options, "Random draw", draw]);
        assert_eq!(user.graph().nodes["flip"].arguments[name].to_string(), drawn);
        assert!(!pasteup_compiler::check::check(user.graph()).has_errors(), "{drawn}");
        user.click_each([&options, "Fixed value"]);
        assert_eq!(*user.graph(), before, "{drawn}");
    }
}

#[test]
fn a_window_is_offered_only_odd_sizes_and_a_typed_draw_of_even_ones_is_a_problem() {
    let mut user = at_rotate();
    user.add_node("MedianBlur");
    user.click_each(["Options for window_size", "Random draw"]);
    assert!(user.sees("Choice") && !user.sees("Uniform") && !user.sees("Integer"));
    user.click_each(["Choice", "Options for window_size", "Edit as RON"]);
    user.fill("window_size", "Integer(3, 7)");
    assert!(user.sees("a window of 4 has no middle"));
}

#[test]
fn a_drag_stops_at_the_sliders_end_and_typing_goes_further() {
    let mut user = at_rotate();
    let (low, _) =
        pasteup_compiler::ops::schema("Rotate").unwrap().param("angle").unwrap().slider.unwrap();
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
