use crate::user::{CHAIN, User};
use eframe::egui::{Key, Modifiers, vec2};
use pasteup_compiler::ops;
use pasteup_compiler::schema::passed_inputs;

#[test]
fn every_operator_can_be_added_and_inspected() {
    let mut user = User::with_text(&CHAIN.replace("builtin:scenes", "nowhere"));
    for schema in ops::schemas() {
        user.click("Node crop");
        user.add_node(schema.name);
        let added = user.graph().nodes.last().unwrap().1.clone();
        assert_eq!(added.operator, schema.name);
        assert!(schema.starter.iter().all(|(name, _)| added.arguments.contains_key(*name)));
        user.click("Advanced");
        for param in schema.params() {
            let is_offered = param.name != "bypass" || passed_inputs(Some(schema)).count() > 0;
            assert_eq!(
                user.sees(&format!("Options for {}", param.name)),
                is_offered,
                "{}",
                schema.name
            );
        }
        assert_eq!(user.graph().nodes.last().unwrap().1, &added, "looking changed the node");
        user.undo();
    }
}

#[test]
fn a_slider_drag_is_one_undo_step_and_stays_in_range() {
    let mut user = User::with_text(CHAIN);
    let before = user.graph().clone();
    user.click("Node crop");
    let grip = user.rect("size height").center();
    user.drag(grip, grip - vec2(400.0, 0.0));
    assert!(user.node("crop").contains("size: [0, 32]"));
    user.undo();
    assert_eq!(user.graph(), &before);
}

#[test]
fn a_value_switches_between_draw_variable_wire_and_default() {
    let mut user = User::with_text(CHAIN);
    user.click("Node crop");
    user.add_node("flip");
    let options = "Options for vertical";
    let flip = |vertical: &str| format!(r#"Flip(input: From("crop"), vertical: {vertical})"#);

    user.click("vertical");
    assert_eq!(user.node("flip"), flip("true"));
    user.click_each([options, "Variable", "New variable from this value"]);
    assert_eq!(user.node("flip"), flip(r#"Var("vertical")"#));
    assert_eq!(user.graph().variables["vertical"], true.into());
    user.click_each([options, "Random draw", "Coin"]);
    user.fill("vertical p", "0.25");
    assert_eq!(user.node("flip"), flip("Coin(0.25)"));
    user.click_each([options, "Wire", "files.label"]);
    assert_eq!(user.node("flip"), flip(r#"From("files.label")"#));
    user.click_each([options, "Reset to default"]);
    assert_eq!(user.node("flip"), r#"Flip(input: From("crop"))"#);
}

#[test]
fn ron_is_taken_only_if_it_parses() {
    let mut user = User::with_text(CHAIN);
    user.click_each(["Node crop", "Options for size", "Edit as RON"]);
    user.fill("size", "[Integer(8, 16), 20]");
    assert!(user.node("crop").contains("size: [Integer(8, 16), 20]"));
    user.fill("size", "[8,");
    assert!(user.sees("size is unchanged") && user.node("crop").contains("Integer(8, 16)"));
}

#[test]
fn wires_and_outputs_follow_a_rename() {
    let mut user = User::with_text(CHAIN);
    user.click("Node files");
    user.press(Modifiers::NONE, Key::F2);
    user.write("reader");
    user.press(Modifiers::NONE, Key::Enter);
    assert_eq!(user.node("photo"), r#"Decode(input: From("reader"))"#);
    assert_eq!(user.graph().outputs["labels"], "reader.label");

    user.fill("Node name", "photo");
    assert!(user.sees("already a node called") && user.graph().nodes.contains_key("reader"));
}

#[test]
fn text_is_handed_in_when_another_node_is_clicked() {
    let mut user = User::with_text(CHAIN);
    user.click("Node photo");
    user.press(Modifiers::NONE, Key::F2);
    user.write("image");
    user.click("Node crop");
    assert!(user.node("crop").contains(r#"From("image")"#));
}

#[test]
fn the_graph_page_edits_settings_variables_and_outputs() {
    let mut user = User::with_text(CHAIN);
    user.fill("Seed", "42");
    user.fill("Batch size", "9");
    user.fill("Name of variable data", "photos");
    user.fill("Name of output images", "pixels");
    user.click_each(["Remove output labels", "Add output", "photo"]);
    let graph = user.graph();
    assert_eq!((graph.seed, graph.batch_size), (42, 9));
    assert!(user.node("files").contains(r#"Var("photos")"#));
    assert_eq!(graph.outputs.keys().collect::<Vec<_>>(), ["pixels", "photo"]);
}

#[test]
fn data_that_cannot_be_read_is_a_problem_until_the_path_is_mended() {
    let folder = tempfile::tempdir().unwrap();
    crate::user::write_photos(folder.path());
    let mut user = User::with_text(&CHAIN.replace("builtin:scenes", "nowhere"));
    user.wait_to_see("1 problem");
    assert!(
        user.sees("node \"files\": cannot list the folder nowhere"),
        "{:?}",
        user.painted_text()
    );
    user.fill("variable data", folder.path().to_str().unwrap());
    user.wait_to_see("No problems");
}
