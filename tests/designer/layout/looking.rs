use super::{Inspecting, TWO_PASTES};
use crate::user::{CHAIN, User};
use eframe::egui::{Key, Modifiers};
use pasteup_compiler::ops;
use pasteup_compiler::schema::Category;
use pasteup_runtime::preview::{PreviewRequest, Previewer};

#[test]
fn the_pointer_tells_the_owner_its_pixel_and_what_it_hides() {
    let mut user = Inspecting::new(TWO_PASTES);
    user.point_at([35, 36]);
    assert!(user.sees("y 35, x 36  ·  paste 1 from cat/2.png at y 15, x 16  ·  hides 0"));
    user.point_at([150, 150]);
    assert!(user.sees("y 150, x 150  ·  unfilled"));
}

#[test]
fn each_paste_says_what_became_of_it() {
    let user = Inspecting::new(
        "in_anchors: [[0, 0], [0, 0], [0, 0], [90, 0], [0, 0], [0, 0]], \
         shapes: [[8, 8], [20, 20], [8, 8], [8, 8], [0, 8], [20, 20]], \
         out_anchors: [[0, 0], [0, 0], [300, 0], [0, 0], [0, 0], [190, 50]]",
    );
    for row in [
        "Paste 0: 8×8, covered by later pastes",
        "Paste 1: 20×20, whole",
        "Paste 2: 8×8, dropped: outside the canvas",
        "Paste 3: 8×8, dropped: outside its source",
        "Paste 4: 0×8, dropped: it has no area",
        "Paste 5: 20×20, 50% clipped",
    ] {
        assert!(user.sees(row), "{row}");
    }
}

#[test]
fn the_replay_takes_later_pastes_away_and_leaves_the_graph() {
    let mut user = Inspecting::new(TWO_PASTES);
    let before = user.graph().clone();
    user.click("Replay the pastes");
    user.point_at([35, 36]);
    assert!(user.sees("1 of 2 pastes") && user.sees("paste 0 from cat/0.png at y 35, x 36"));
    user.drag_pixels([20, 20], [90, 90]);
    assert_eq!(user.graph(), &before);
}

#[test]
fn stepping_and_re_rolling_show_other_draws() {
    let mut user = Inspecting::new("out_anchors: [[Integer(0, 150), Integer(0, 150)]]");
    let shown = |user: &mut Inspecting| {
        let sample = user.preview().unwrap().samples.remove(0);
        (sample.number, sample.layout.unwrap().patches[0].to)
    };
    let first = shown(&mut user);
    user.click("Next sample");
    assert_eq!(shown(&mut user).0, 1);
    user.press(Modifiers::NONE, Key::ArrowLeft);
    assert_eq!(shown(&mut user), first);
    user.click("Re-roll");
    let again = shown(&mut user);
    assert!(again.0 == 0 && again.1 != first.1);
}

#[test]
fn a_mosaic_lists_its_lost_instances_and_their_share() {
    let mut user = User::new(pasteup_assets::example("mosaic").unwrap(), None);
    user.click("Inspect layout");
    let annotations = user.preview().unwrap().samples.remove(0).annotations.unwrap();
    let (kept, lost) = (annotations.instances.len(), annotations.lost.len());
    assert!(kept > 0 && user.sees(&format!("Instances: {kept} kept, {lost} lost")));
    user.click("Coverage");
    user.preview();
    assert!(user.sees("Samples pasted: 100%") && user.sees("Instances lost: "));

    user.click("Coverage");
    user.fill("Epoch", "90");
    user.preview();
    assert!(user.sees("This sample was not pasted"));
}

#[test]
fn a_tile_of_the_preview_opens_its_sample_and_escape_goes_back() {
    let mut user = Inspecting::new(TWO_PASTES);
    user.press(Modifiers::NONE, Key::Escape);
    user.preview();
    let tile = user.rect("Sample 2").center();
    user.hover(tile);
    user.click("Inspect its layout");
    assert_eq!(user.preview().unwrap().samples[0].number, 2);
    assert!(user.sees("Pasted canvas") && !user.sees("Node photo"));
    user.click("Back to the graph");
    assert!(user.sees("Node photo"));
}

#[test]
fn an_edit_that_a_run_would_refuse_shows_the_error_and_can_be_undone() {
    let mut user = Inspecting::new(&format!("{TWO_PASTES}, out_of_bounds: Error"));
    let (from, to) = (user.spot([40, 40]), user.spot([40, 205]));
    user.drag(from, to);
    assert!(user.preview().is_none() && user.sees("paste 1 is out of bounds"));
    user.undo();
    assert!(user.preview().is_some() && user.sees("Pasted canvas"));
}

#[test]
fn it_opens_on_exactly_the_operators_that_lay_out_rectangles() {
    for schema in ops::schemas().filter(|schema| schema.category == Category::Paste) {
        let mut user = User::with_text(CHAIN);
        user.click("Node crop");
        user.add_node(schema.name);
        let request = PreviewRequest {
            graph: user.graph().to_string(),
            folder: Default::default(),
            wire: user.graph().nodes.last().unwrap().0.clone().into(),
            epoch: 0,
            samples: 0..1,
            layouts: true,
        };
        let preview = Previewer::default().preview(&request);
        let has_layout = preview.is_ok_and(|preview| preview.samples[0].layout.is_some());
        assert_eq!(user.sees("Inspect layout"), has_layout, "{}", schema.name);
    }
}

#[test]
fn coverage_does_not_depend_on_the_sample_in_view() {
    let mut user = Inspecting::new("shapes: [40, 40], probability: 0.5");
    let (mut skipped, mut pasted) = (Vec::new(), Vec::new());
    for sample in 0..5 {
        user.fill("Sample", &sample.to_string());
        let layout = user.preview().unwrap().samples.remove(0).layout;
        if layout.is_some() { &mut pasted } else { &mut skipped }.push(sample);
    }
    user.fill("Sample", &pasted[0].to_string());
    user.preview();
    let covered = user.spot([20, 20]);
    user.fill("Sample", &skipped[0].to_string());
    user.click("Coverage");
    user.preview();
    user.hover(covered);
    assert!(user.sees(&format!("Samples pasted: {}%", pasted.len() * 20)));
    assert!(user.sees("Canvas unfilled: 96%") && user.sees("1.00 pastes here"));
}

#[test]
fn pointing_at_a_source_tells_the_paste_that_takes_from_there() {
    let mut user = Inspecting::new(TWO_PASTES);
    let source = user.rect("Source cat/2.png");
    user.hover(source.lerp_inside([0.3, 0.4]));
    assert!(user.sees("paste 1  ·  20×20 at [10, 10] of cat/2.png, to [30, 30]"));
    user.hover(source.lerp_inside([0.9, 0.9]));
    assert!(user.sees("cat/2.png  ·  48×62"));
}
