//! Navigation: zooming, the minimap and the list of problems.

use super::LONG;
use crate::user::User;
use eframe::egui::{Event, Key, Modifiers, PointerButton, Shape, vec2};

#[test]
fn zooming_to_the_selection_centres_it_and_the_minimap_leads_back() {
    let mut user = User::without_data(pasteup_assets::example("simclr").unwrap());
    assert!(!user.sees("Minimap"));
    user.select(&["view1"]);
    user.tap(Key::Period);
    assert!((user.card("view1").center().x - user.rect("Canvas").center().x).abs() < 1.0);
    assert!(user.card("view1").width() > 200.0 && !user.sees("Node files"));

    user.click_at(
        user.rect("Minimap").left_top() + vec2(12.0, 16.0),
        PointerButton::Primary,
        false,
    );
    assert!(user.rect("Canvas").contains_rect(user.card("files")));
}

#[test]
fn a_pinch_zooms_and_text_is_laid_out_anew_so_that_it_stays_sharp() {
    let mut user = User::with_text(LONG);
    let title_size = |user: &User| {
        let shapes = user.window.output().shapes.iter();
        let size = |shape: &Shape| match shape {
            Shape::Text(text) if text.galley.text() == "Decode" => {
                Some(text.galley.job.sections[0].format.font_id.size)
            }
            _ => None,
        };
        shapes.rev().find_map(|clipped| size(&clipped.shape)).unwrap()
    };
    let (card, size) = (user.card("photo"), title_size(&user));
    user.hover(card.center());
    user.window.event(Event::Zoom(2.0));
    user.settle();
    assert!((user.card("photo").width() / card.width() - 2.0).abs() < 0.01);
    assert!((title_size(&user) / size - 2.0).abs() < 0.05);
}

#[test]
fn a_problem_leads_to_its_node() {
    let broken = LONG
        .replace("nowhere", "builtin:scenes")
        .replace(r#"Var("side")"#, "-1, sise: 3")
        .replace("CoinFlip()", "CoinFlip(probability: 7)");
    let mut user = User::with_text(&broken);
    assert!(user.paints("waits for a broken node"));
    user.drag(user.empty_spot(), user.empty_spot() + vec2(900.0, 0.0));
    assert!(!user.sees("Node coin"));
    user.click(r#"node "coin", argument `probability`: 7 is too large; the most is 1"#);
    assert!(user.rect("Canvas").contains_rect(user.card("coin")) && user.sees("Options for shape"));

    user.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::M);
    assert!(user.rect("Canvas").contains_rect(user.card("small")) && user.sees("Remove sise"));
}
