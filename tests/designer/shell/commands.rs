use crate::user::{CHAIN, User};
use eframe::egui::{Event, Key, Modifiers, Theme};
use egui_kittest::kittest::NodeT;

#[test]
fn the_palette_finds_commands_nodes_and_examples_by_a_few_letters() {
    let mut user = User::with_text(CHAIN);
    user.command("lt th");
    assert_eq!(user.window.ctx.theme(), Theme::Light);
    user.command("go crop");
    user.command("delete");
    assert!(!user.graph().nodes.contains_key("crop"));
    user.command("undo");
    assert!(user.graph().nodes.contains_key("crop"));

    user.press(Modifiers::COMMAND, Key::K);
    user.write("example imagenet");
    user.press(Modifiers::NONE, Key::ArrowDown);
    user.press(Modifiers::NONE, Key::Enter);
    assert_eq!(user.graph().nodes, pasteup_assets::example("imagenet-val").unwrap().nodes);
}

#[test]
fn the_palette_shows_shortcuts_and_does_not_run_what_is_disabled() {
    let mut user = User::with_text(CHAIN);
    let before = user.graph().clone();
    user.command("undo");
    assert!(user.widget("Undo").accesskit_node().is_disabled());
    assert!(user.painted_text().contains(&"Ctrl+Z".to_owned()));
    // Letters are text here, and not shortcuts.
    user.press(Modifiers::NONE, Key::L);
    user.write("qqq");
    assert!(user.sees("Nothing matches"));
    user.press(Modifiers::NONE, Key::Escape);
    assert!(!user.sees("Nothing matches") && *user.graph() == before);
}

#[test]
fn the_palette_loses_no_letter_of_a_quick_typist() {
    let key = |modifiers, key| Event::Key {
        key,
        physical_key: None,
        pressed: true,
        repeat: false,
        modifiers,
    };
    let text = |text: &str| Event::Text(text.to_owned());
    let events = [
        key(Modifiers::COMMAND, Key::K),
        text("li"),
        text("g"),
        text("ht"),
        key(Modifiers::NONE, Key::Enter),
    ];
    let mut user = User::with_text(CHAIN);
    for in_one_frame in [5, 2, 1] {
        user.window.ctx.set_theme(Theme::Dark);
        for events in events.chunks(in_one_frame) {
            user.window.input_mut().events.extend_from_slice(events);
            user.window.step();
        }
        user.settle();
        assert_eq!(user.window.ctx.theme(), Theme::Light, "{in_one_frame}");
    }
}

#[test]
fn the_help_sheet_lists_gestures_and_shortcuts() {
    let mut user = User::with_text(CHAIN);
    user.press(Modifiers::NONE, Key::F1);
    assert!(user.sees("Drop it on the window") && user.sees("Ctrl+Shift+S"));
    user.press(Modifiers::NONE, Key::Escape);
    assert!(!user.sees("Ctrl+Shift+S"));
}

#[test]
fn the_count_of_problems_leads_to_them() {
    let mut user =
        User::with_text(&CHAIN.replace("size: [32, 32]", "size: [32, 32], probabilty: 1"));
    user.click_each(["File", "Start panel"]);
    assert!(!user.sees("Problems"));
    user.click("1 problem");
    assert!(user.sees("Problems") && user.sees("probabilty"));
}

#[test]
fn an_idle_window_asks_for_no_frames() {
    let mut user = User::at_first_start();
    user.preview();
    user.wait_until("the window rests", |user| {
        user.window
            .output()
            .viewport_output
            .values()
            .all(|viewport| viewport.repaint_delay.as_secs() > 3600)
    });
}
