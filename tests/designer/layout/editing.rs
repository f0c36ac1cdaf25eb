use super::{FILL, Inspecting, TWO_PASTES, photo_pixel};
use eframe::egui::{Key, Modifiers, vec2};

const SECOND: &str = "Paste 1: 20×20, whole";

#[test]
fn dragging_a_paste_moves_its_pixels_in_one_undo_step() {
    let mut user = Inspecting::new(TWO_PASTES);
    let (graph, preview) = (user.graph().clone(), user.preview());
    user.drag_pixels([40, 40], [140, 70]);
    assert_eq!(user.argument("out_anchors"), "[[0, 0], [130, 60]]");
    assert_eq!(user.pixel([130, 60]), photo_pixel(2, [10, 10]));
    assert_eq!(user.pixel([149, 79]), photo_pixel(2, [29, 29]));
    assert_eq!(user.pixel([35, 35]), photo_pixel(0, [35, 35]));
    assert_eq!(user.pixel([45, 45]), FILL);

    user.undo();
    assert_eq!(user.graph(), &graph);
    assert!(user.preview() == preview);
}

#[test]
fn a_drag_that_comes_back_leaves_no_undo_step() {
    let mut user = Inspecting::new(TWO_PASTES);
    let before = user.graph().clone();
    user.drag_pixels([40, 40], [140, 70]);
    let (start, away) = (user.spot([140, 70]), user.spot([160, 160]));
    user.window.hover_at(start);
    user.window.drag_at(start);
    user.hover(away);
    assert_eq!(user.argument("out_anchors"), "[[0, 0], [150, 150]]");
    user.hover(start);
    user.window.drop_at(start);
    user.undo();
    assert_eq!(user.graph(), &before);
}

#[test]
fn a_paste_snaps_to_its_neighbour_and_the_canvas_unless_alt_is_held() {
    let mut user = Inspecting::new(TWO_PASTES);
    user.drag_pixels([40, 40], [189, 51]);
    assert_eq!(user.argument("out_anchors"), "[[0, 0], [180, 40]]");

    user.undo();
    user.preview();
    user.hold(Modifiers::ALT);
    user.drag_pixels([40, 40], [189, 51]);
    assert_eq!(user.argument("out_anchors"), "[[0, 0], [179, 41]]");
}

#[test]
fn resizing_shows_more_of_the_source_as_far_as_that_reaches() {
    let mut user = Inspecting::new(TWO_PASTES);
    user.click(SECOND);
    user.drag_pixels([49, 49], [150, 59]);
    assert_eq!(user.argument("shapes"), "[[40, 40], [38, 30]]");
    assert_eq!(user.pixel([67, 59]), photo_pixel(2, [47, 39]));

    user.drag_pixels([50, 30], [50, 25]);
    assert_eq!(user.argument("in_anchors"), "[[0, 0], [10, 5]]");
    assert_eq!(user.argument("out_anchors"), "[[0, 0], [30, 25]]");
    assert_eq!(user.pixel([67, 59]), photo_pixel(2, [47, 39]));
}

#[test]
fn dragging_in_the_source_changes_what_a_paste_takes() {
    let mut user = Inspecting::new(TWO_PASTES);
    let second = user.rect("Source cat/2.png");
    let inside = second.min + second.size() * vec2(20.0 / 62.0, 20.0 / 48.0);
    user.drag(inside, inside - vec2(80.0, 80.0));
    assert_eq!(user.argument("in_anchors"), "[[0, 0], [0, 0]]");
    assert_eq!(user.pixel([31, 32]), photo_pixel(2, [1, 2]));
}

#[test]
fn pastes_are_reordered_with_their_sources() {
    let mut user = Inspecting::new(TWO_PASTES);
    let before = user.graph().clone();
    user.click_each([SECOND, "Paste earlier, beneath"]);
    assert_eq!(user.argument("in_ids"), "[1, 0]");
    assert_eq!(user.argument("out_anchors"), "[[30, 30], [0, 0]]");
    assert_eq!(user.pixel([35, 35]), photo_pixel(0, [35, 35]));
    user.click("Paste later, on top");
    assert_eq!(user.graph(), &before);
}

#[test]
fn dragging_a_row_of_the_list_reorders_in_one_undo_step() {
    let mut user = Inspecting::new(
        "in_ids: [0, 1, 2], shapes: [9, 9], out_anchors: [[0, 0], [20, 20], [40, 40]]",
    );
    let before = user.graph().clone();
    user.drag_onto("Paste 0: 9×9, whole", "Paste 2: 9×9, whole");
    assert_eq!(user.argument("in_ids"), "[1, 2, 0]");
    assert_eq!(user.argument("out_anchors"), "[[20, 20], [40, 40], [0, 0]]");
    user.undo();
    assert_eq!(user.graph(), &before);
}

#[test]
fn a_paste_is_added_given_a_source_nudged_and_deleted() {
    let mut user = Inspecting::new(TWO_PASTES);
    let before = user.graph().clone();
    user.click("Add a paste");
    assert_eq!(user.argument("in_ids"), "[0, 1, 1]");
    assert_eq!(user.pixel([100, 100]), photo_pixel(2, [24, 31]));
    user.fill("Source", "2");
    assert_eq!(user.argument("in_ids"), "[0, 1, 2]");
    assert_eq!(user.pixel([100, 100]), photo_pixel(4, [24, 31]));
    user.press(Modifiers::SHIFT, Key::ArrowRight);
    user.press(Modifiers::NONE, Key::ArrowUp);
    assert_eq!(user.pixel([99, 110]), photo_pixel(4, [24, 31]));
    user.press(Modifiers::NONE, Key::Delete);
    assert_eq!(user.graph(), &before);
}

#[test]
fn delete_spares_the_node_and_its_last_paste() {
    let mut user = Inspecting::new("shapes: [9, 9]");
    let before = user.graph().clone();
    user.press(Modifiers::NONE, Key::Delete);
    user.click("Paste 0: 9×9, whole");
    user.press(Modifiers::NONE, Key::Delete);
    assert_eq!(user.graph(), &before);
}

#[test]
fn fractions_stay_fractions() {
    let mut user = Inspecting::new("shapes: [20, 20], out_anchors_rel: [[0.1, 0.1], [0.5, 0.5]]");
    user.drag_pixels([110, 110], [160, 70]);
    assert_eq!(user.argument("out_anchors_rel"), "[[0.1, 0.1], [0.75, 0.3]]");
    assert_eq!(user.argument("shapes"), "[20, 20]");
    assert_eq!(user.pixel([151, 61]), photo_pixel(0, [1, 1]));
}

#[test]
fn drawn_positions_move_only_after_they_are_frozen() {
    let mut user = Inspecting::new("shapes: [40, 40], out_anchors: [[Integer(20, 30), 20]]");
    let (graph, drawn) = (user.graph().clone(), user.preview().unwrap().samples.remove(0));
    user.drag_pixels([45, 40], [145, 40]);
    assert_eq!(user.graph(), &graph);

    user.click("Freeze this layout");
    let frozen = user.preview().unwrap().samples.remove(0);
    assert!(frozen.bytes == drawn.bytes && frozen.layout == drawn.layout);
    assert!(!user.argument("out_anchors").contains("Integer"));
    user.drag_pixels([45, 40], [145, 40]);
    assert_eq!(user.pixel([45, 40]), FILL);
}

#[test]
fn pastes_with_drawn_sources_keep_their_images_when_others_move_or_go() {
    let sources = ["Integer(0, 3)"; 5].join(", ");
    let places = "[0, Integer(0, 0)], [20, 20], [40, 40], [60, 60], [80, 80]";
    let mut user =
        Inspecting::new(&format!("in_ids: [{sources}], shapes: [9, 9], out_anchors: [{places}]"));
    let test_images = |user: &mut Inspecting| [0, 20, 40, 60, 80].map(|at| user.pixel([at, at]));
    user.click("Freeze this layout");
    let mut frozen = test_images(&mut user);
    assert!(frozen[1..].iter().any(|&pixel| pixel != frozen[1]));

    user.click_each(["Paste 3: 9×9, whole", "Paste later, on top"]);
    assert_eq!(test_images(&mut user), frozen);
    assert!(user.sees("now have fixed sources"));
    user.click_each(["Paste 1: 9×9, whole", "Delete the paste"]);
    frozen[1] = FILL;
    assert_eq!(test_images(&mut user), frozen);
    assert_eq!(user.argument("in_ids").matches("Integer").count(), 1, "the first has not moved");
}
