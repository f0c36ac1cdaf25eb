use super::*;

fn paused_before_flip() -> Desk {
    let mut desk = Desk::new(GRAPH);
    desk.user.click("Node flip");
    desk.user.debug_key(Key::F9);
    desk.user.debug_key(Key::F5);
    assert!(desk.user.sees("Paused before flip"));
    desk
}

#[test]
fn a_value_replaced_at_a_breakpoint_reaches_the_output() {
    let mut desk = paused_before_flip();
    let (graph, untouched) = (desk.user.graph().clone(), desk.shown_bytes());
    desk.user.debug_click("Next sample");
    let crop = desk.shown_bytes();

    desk.user.debug_click("Replace this value");
    desk.user.debug_fill("Formula", "255 - ");
    assert!(desk.user.sees("the formula is wrong"));
    desk.user.debug_fill("Formula", "255 - a");
    assert!(!desk.user.sees("Replace crop") && desk.user.sees("Paused before flip"));
    desk.user.debug_key(Key::F5);
    assert_eq!(desk.shown_bytes(), Vec::from_iter(mirrored(&crop).iter().map(|level| 255 - level)));
    desk.user.debug_click("Previous sample");
    assert_eq!(desk.shown_bytes(), mirrored(&untouched));
    assert_eq!(*desk.user.graph(), graph);
}

#[test]
fn a_file_replaces_every_sample_if_it_fits() {
    let mut desk = paused_before_flip();
    let picture = image::RgbImage::from_fn(8, 6, |x, y| image::Rgb([x as u8, y as u8, 200]));
    picture.save(desk.path("mine.png")).unwrap();
    desk.user.click_each(["Replace this value", "All samples"]);
    for (name, is_refused) in [("photos/cat/0.png", true), ("mine.png", false)] {
        desk.user.click("Choose a file…");
        let file = desk.path(name);
        desk.user.debug_fill("Path", file.to_str().unwrap());
        assert_eq!(
            desk.user.sees("take U8 6×8×3 HWC, but the replacement is U8 48×60×3 HWC"),
            is_refused
        );
    }
    desk.user.debug_click("Step");
    desk.user.debug_fill("Sample", "2");
    assert_eq!(desk.shown_bytes(), mirrored(&picture));
}

#[test]
fn another_window_is_cropped() {
    let mut desk = paused_before_flip();
    desk.user.debug_click("Show the draws");
    for (field, value) in [("height", "6"), ("width", "8"), ("y", "10"), ("x", "20")] {
        desk.user.debug_fill(&format!("Drawn window {field}"), value);
    }
    let window = image::RgbImage::from_fn(8, 6, |x, y| {
        image::Rgb([(20 + x as u8) * 3, (10 + y as u8) * 5, 0])
    });
    assert_eq!(desk.shown_bytes(), *window);
    desk.user.debug_fill("Drawn window x", "59");
    assert!(desk.user.sees("is not inside the image of 48×60"));
    desk.user.debug_fill("Drawn window x", "left");
    assert!(desk.user.sees("`window` takes numbers, not \"left\""));
    desk.user.debug_click("Continue");
    assert_eq!(desk.shown_bytes(), mirrored(&window));
}

#[test]
fn the_numbers_of_a_draw_add_up_also_while_they_are_refused_or_on_their_way() {
    let mut desk = paused_before_flip();
    desk.user.debug_click("Show the draws");
    // No window of this height fits so far down, so it is refused until the height is typed.
    desk.user.debug_fill("Drawn window y", "42");
    assert!(desk.user.sees("is not inside the image"));
    desk.user.click("Drawn window x");
    for value in ["52", "6", "8"] {
        desk.user.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        desk.user.window.event(eframe::egui::Event::Text(value.to_owned()));
        desk.user.window.key_press(Key::Tab);
        desk.user.window.run_steps(2);
    }
    desk.user.wait_for_debugger();
    assert!(!desk.user.sees("is not inside the image"));
    let window = image::RgbImage::from_fn(8, 6, |x, y| {
        image::Rgb([(52 + x as u8) * 3, (42 + y as u8) * 5, 0])
    });
    assert_eq!(desk.shown_bytes(), *window);
}
