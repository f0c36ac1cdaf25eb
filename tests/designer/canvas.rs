use crate::user::{CHAIN, User};
use eframe::egui::{
    Event, Key, Modifiers, MouseWheelSource, MouseWheelUnit, Pos2, TouchPhase, Vec2, vec2,
};
use pasteup_compiler::graph::{Graph, Node, Value};

fn scroll(user: &mut User, at: Pos2, unit: MouseWheelUnit, delta: Vec2) {
    let (phase, source, modifiers) = (TouchPhase::Move, MouseWheelSource::Unknown, Modifiers::NONE);
    user.window.hover_at(at);
    user.window.event(Event::MouseWheel { unit, delta, phase, source, modifiers });
    user.settle();
}

#[test]
fn a_graph_without_positions_opens_arranged_and_in_view() {
    for name in ["imagenet", "collage"] {
        let user = User::new(pasteup_assets::example(name).unwrap(), None);
        let ids = user.graph().nodes.keys().map(String::as_str).chain(["Outputs"]);
        let cards: Vec<_> = ids.map(|id| user.rect(&format!("Node {id}"))).collect();
        assert!(cards.iter().all(|card| user.rect("Canvas").contains_rect(*card)));
        assert!(cards.windows(2).all(|pair| pair[0].right() < pair[1].left()));
    }
}

#[test]
fn a_long_chain_wraps_so_that_it_stays_readable() {
    let mut graph = CHAIN.parse::<Graph>().unwrap();
    for (id, input) in ["a", "b", "c", "d", "e", "f", "g", "h"]
        .into_iter()
        .zip(["crop", "a", "b", "c", "d", "e", "f", "g"])
    {
        graph = graph.with_node(id, Node::new("Flip").with("input", Value::wire(input)));
    }
    graph.outputs = [("images".to_owned(), "h".into())].into();
    let user = User::new(graph, None);
    let [first, last] = ["Node files", "Node Outputs"].map(|label| user.rect(label));
    assert!(first.width() > 110.0 && last.top() > first.bottom(), "{first} {last}");
    assert!(user.rect("Canvas").contains_rect(first.union(last)));
}

#[test]
fn panning_and_zooming_move_the_view_and_not_the_graph() {
    let mut user = User::with_text(CHAIN);
    let (graph, start) = (user.graph().clone(), user.rect("Node photo"));

    user.drag(user.empty_spot(), user.empty_spot() + vec2(80.0, -40.0));
    assert!(user.rect("Node photo").min.distance(start.min + vec2(80.0, -40.0)) < 0.5);
    scroll(&mut user, start.center(), MouseWheelUnit::Point, vec2(-80.0, 40.0));
    assert!(user.rect("Node photo").min.distance(start.min) < 0.5);

    scroll(&mut user, start.center(), MouseWheelUnit::Line, vec2(0.0, 3.0));
    let zoomed = user.rect("Node photo");
    assert!(zoomed.width() > start.width() * 1.3 && zoomed.center().distance(start.center()) < 0.5);

    user.press(Modifiers::NONE, Key::F);
    assert_eq!(user.rect("Node photo"), start);
    assert_eq!(user.graph(), &graph);
}

#[test]
fn a_move_changes_one_line_and_is_one_undo_step() {
    let mut user = User::with_text(CHAIN);
    let before = user.graph().to_string();
    let grip = user.rect("Node photo").center();
    user.drag(grip, grip + vec2(30.0, 120.0));
    let after = user.graph().to_string();
    assert_eq!(before.lines().zip(after.lines()).filter(|(old, new)| old != new).count(), 1);

    user.undo();
    assert_eq!(user.graph().to_string(), before);
    user.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert_eq!(user.graph().to_string(), after);
}

#[test]
fn deleting_a_node_takes_its_wires_and_outputs_along() {
    let mut user = User::with_text(CHAIN);
    let before = user.graph().clone();
    user.click("Node files");
    user.press(Modifiers::NONE, Key::Delete);
    assert_eq!(user.node("photo"), "Decode()");
    assert_eq!(user.graph().outputs.keys().collect::<Vec<_>>(), ["images"]);
    assert!(user.sees("Problems"));

    user.undo();
    assert_eq!(user.graph(), &before);
    assert!(user.sees("No problems"));
}

#[test]
fn wires_are_replugged_and_unplugged() {
    let mut user = User::with_text(CHAIN);
    user.add_node("flip");
    user.drag_onto("Socket crop.input", "Socket flip.input");
    assert_eq!(user.node("flip"), r#"Flip(input: From("photo"))"#);
    assert_eq!(user.node("crop"), "RandomResizedCrop(size: [32, 32])");

    user.drag_onto("Socket crop.input", "Port flip.image");
    assert_eq!(user.node("crop"), r#"RandomResizedCrop(input: From("flip"), size: [32, 32])"#);

    user.drag(user.rect("Socket flip.input").center(), user.empty_spot());
    assert_eq!(user.node("flip"), "Flip()");
}

#[test]
fn a_refused_wire_says_why_and_changes_nothing() {
    let mut user = User::with_text(CHAIN);
    let before = user.graph().clone();
    user.drag_onto("Port crop.image", "Socket photo.input");
    assert!(user.sees("would make a cycle"));
    user.drag_onto("Port files.data", "Socket crop.input");
    assert!(user.sees("Put a Decode node between them"));
    user.drag_onto("Port photo.image", "Socket crop.size");
    assert!(user.sees("takes numbers"));
    assert_eq!(user.graph(), &before);
}

#[test]
fn numbers_dropped_on_a_node_ask_for_their_argument() {
    let mut user = User::with_text(CHAIN);
    user.click("Node crop");
    user.add_node("flip");
    user.drag_onto("Port files.label", "Node flip");
    user.click("Wire into vertical");
    assert_eq!(user.node("flip"), r#"Flip(input: From("crop"), vertical: From("files.label"))"#);
}

#[test]
fn a_wire_dropped_on_the_outputs_becomes_one() {
    let mut user = User::with_text(CHAIN);
    user.drag_onto("Port photo.image", "Socket for a new output");
    assert_eq!(user.graph().outputs["photo"], "photo");
}

#[test]
fn a_wire_pulled_out_of_a_list_leaves_the_rest() {
    let mut user = User::new(pasteup_assets::example("collage").unwrap(), None);
    user.drag(user.rect("Socket collage.in_ids").center(), user.empty_spot());
    assert!(user.node("collage").contains("in_ids: [0, Integer("));
}

#[test]
fn a_broken_graph_opens_and_keeps_what_it_says() {
    let broken = r#"Graph(version: 1, outputs: {"out": "nowhere"}, nodes: {
        "a": Flip(input: From("b"), sideways: 1, vertical: Coin(), horizontal: Var("missing")),
        "b": Flip(input: From("a.what"), probability: [[], "x"]),
        "c": Sparkle(input: From("c"), amount: Uniform(1, 2)),
    })"#;
    let mut user = User::with_text(broken);
    let before = user.graph().clone();
    user.click_each(["Node a", "Node b", "Node c", "Node Outputs"]);
    assert!(user.preview().is_none() && user.sees("Sparkle"));
    assert_eq!(user.graph(), &before);
}

#[test]
fn a_growing_graph_stays_readable_with_its_newest_node_in_view() {
    let mut user = User::with_text(CHAIN);
    user.click("Node crop");
    let start = user.rect("Node crop").width();
    (0..12).for_each(|_| user.add_node("flip"));
    let newest = user.rect(&format!("Node {}", user.graph().nodes.keys().last().unwrap()));
    assert!(user.rect("Canvas").contains_rect(newest));
    assert!(newest.width() > start / 2.0);
}

#[test]
fn an_empty_canvas_has_no_problems() {
    assert!(User::new(pasteup_compiler::graph::Graph::new(), None).sees("No problems"));
}
