use super::LONG;
use crate::user::{CHAIN, User};
use eframe::egui::{Event, Key, Modifiers, OutputCommand, ViewportCommand, ViewportId};
use pasteup_compiler::graph::Graph;

impl User {
    /// Sends `Copy` or `Cut` as a window does, and gives what is put on the clipboard.
    pub(super) fn clip(&mut self, event: Event) -> String {
        self.window.event(event);
        self.window.step();
        let copied = |command: &OutputCommand| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        };
        let text = self.window.output().platform_output.commands.iter().find_map(copied);
        self.settle();
        text.unwrap()
    }

    pub(super) fn paste(&mut self, text: &str) {
        self.window.event(Event::Paste(text.to_owned()));
        self.settle();
    }
}

#[test]
fn a_copy_is_a_graph_file_with_the_variables_that_it_uses() {
    let mut user = User::with_text(LONG);
    user.select(&["small", "flip"]);
    let copy: Graph = user.clip(Event::Copy).parse().unwrap();
    assert_eq!(Vec::from_iter(copy.nodes.keys()), ["small", "flip"]);
    assert_eq!(Vec::from_iter(copy.variables.keys()), ["side"]);
}

#[test]
fn pasted_nodes_get_new_names_and_keep_their_wires() {
    let mut user = User::with_text(LONG);
    user.select(&["small", "flip"]);
    let text = user.clip(Event::Copy);
    user.undoably(|user| user.paste(&text));
    assert_eq!(user.node("small_2"), user.node("small"));
    assert_eq!(user.node("flip_2"), r#"Flip(input: From("small_2"), horizontal: From("coin"))"#);
    assert_eq!((user.graph().variables.len(), user.graph().outputs.len()), (2, 1));
    user.assert_no_cards_overlap();
}

#[test]
fn in_another_graph_a_variable_keeps_its_value_and_loose_wires_are_dropped() {
    let mut user = User::with_text(LONG);
    user.select(&["small", "flip"]);
    let text = user.clip(Event::Copy);

    let mut other = User::with_text(&CHAIN.replace(r#"{"data""#, r#"{"side": 8, "data""#));
    other.undoably(|other| other.paste(&text));
    assert_eq!(other.node("small"), r#"Resize(input: From("photo"), size: Var("side_2"))"#);
    assert_eq!(other.node("flip"), r#"Flip(input: From("small"))"#);
    let variables = &other.graph().variables;
    assert_eq!((&variables["side"], &variables["side_2"]), (&8.into(), &32.into()));
}

#[test]
fn cutting_copies_and_heals() {
    let (mut user, mut text) = (User::with_text(LONG), String::new());
    user.select(&["small"]);
    user.undoably(|user| text = user.clip(Event::Cut));
    assert!(text.contains(r#""small": Resize("#) && user.node("flip").contains(r#"From("photo")"#));
}

#[test]
fn a_duplicate_is_selected_and_numbered_on() {
    let mut user = User::with_text(LONG);
    user.select(&["flip"]);
    user.press(Modifiers::COMMAND, Key::D);
    user.undoably(|user| user.press(Modifiers::COMMAND, Key::D));
    assert_eq!([user.node("flip_2"), user.node("flip_3")], [user.node("flip"), user.node("flip")]);
    user.assert_no_cards_overlap();
}

#[test]
fn a_whole_file_some_of_its_lines_or_one_operator_can_be_pasted() {
    let mut user = User::new(Graph::new(), None);
    user.undoably(|user| user.paste(LONG));
    let original: Graph = LONG.parse().unwrap();
    assert_eq!((&user.graph().nodes, &user.graph().outputs), (&original.nodes, &original.outputs));
    user.undoably(|user| {
        user.paste(
            "\"a\": Invert(input: From(\"flip\")), // Why.\n\"b\": Invert(input: From(\"a\")),",
        )
    });
    user.undoably(|user| user.paste("GaussianBlur(sigma: 2)"));
    assert_eq!(user.node("b"), r#"Invert(input: From("a"))"#);
    assert_eq!(user.node("gaussian_blur"), "GaussianBlur(sigma: 2)");
    user.assert_no_cards_overlap();
}

#[test]
fn other_text_is_refused_with_a_message() {
    let mut user = User::at_short_chain();
    let before = user.graph().clone();
    for (text, message) in [
        ("Dear all,", "holds no nodes"),
        ("Graph(version: 1, nodes: {", "cannot be read"),
        ("print(3)", "holds no nodes"),
        ("Graph(version: 9)", "needs a newer pasteup"),
        (" ", "holds no nodes"),
    ] {
        user.paste(text);
        assert!(user.sees(message), "{text}");
    }
    assert_eq!(user.graph(), &before);
}

#[test]
fn a_text_field_keeps_the_clipboard_to_itself() {
    let mut user = User::at_short_chain();
    user.select(&["crop"]);
    user.tap(Key::F2);
    assert_eq!(user.clip(Event::Cut), "crop");
    user.paste("Flip()");
    assert_eq!(Vec::from_iter(user.graph().nodes.keys()), ["files", "photo", "crop"]);
}

#[test]
fn the_paste_command_asks_the_window_for_the_text() {
    let mut user = User::at_short_chain();
    let (key, modifiers) = (Key::V, Modifiers::COMMAND);
    user.window.event(Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers,
    });
    user.window.step();
    let commands = &user.window.output().viewport_output[&ViewportId::ROOT].commands;
    assert!(commands.contains(&ViewportCommand::RequestPaste));
}
