use super::*;

fn paused_before_flip() -> DebugFixture {
    let mut fixture = DebugFixture::new(GRAPH);
    fixture.user.click("Node flip");
    fixture.user.debug_key(Key::F9);
    fixture.user.debug_key(Key::F5);
    assert!(fixture.user.sees("Paused before flip"));
    fixture
}

#[test]
fn a_value_replaced_at_a_breakpoint_reaches_the_output() {
    let mut fixture = paused_before_flip();
    let (graph, untouched) = (fixture.user.graph().clone(), fixture.shown_bytes());
    fixture.user.debug_click("Next sample");
    let crop = fixture.shown_bytes();

    fixture.user.debug_click("Replace this value");
    fixture.user.debug_fill("Formula", "255 - ");
    assert!(fixture.user.sees("the formula is wrong"));
    fixture.user.debug_fill("Formula", "255 - a");
    assert!(!fixture.user.sees("Replace crop") && fixture.user.sees("Paused before flip"));
    fixture.user.debug_key(Key::F5);
    assert_eq!(
        fixture.shown_bytes(),
        Vec::from_iter(mirrored(&crop).iter().map(|level| 255 - level))
    );
    fixture.user.debug_click("Previous sample");
    assert_eq!(fixture.shown_bytes(), mirrored(&untouched));
    assert_eq!(*fixture.user.graph(), graph);
}

#[test]
fn a_file_replaces_every_sample_if_it_fits() {
    let mut fixture = paused_before_flip();
    let image = image::RgbImage::from_fn(8, 6, |x, y| image::Rgb([x as u8, y as u8, 200]));
    image.save(fixture.path("mine.png")).unwrap();
    fixture.user.click_each(["Replace this value", "All samples"]);
    for (name, is_refused) in [("photos/cat/0.png", true), ("mine.png", false)] {
        fixture.user.click("Choose a file…");
        let file = fixture.path(name);
        fixture.user.debug_fill("Path", file.to_str().unwrap());
        assert_eq!(
            fixture.user.sees("take U8 6×8×3 HWC, but the replacement is U8 48×60×3 HWC"),
            is_refused
        );
    }
    fixture.user.debug_click("Step");
    fixture.user.debug_fill("Sample", "2");
    assert_eq!(fixture.shown_bytes(), mirrored(&image));
}

#[test]
fn another_window_is_cropped() {
    let mut fixture = paused_before_flip();
    fixture.user.debug_click("Show the draws");
    for (field, value) in [("height", "6"), ("width", "8"), ("y", "10"), ("x", "20")] {
        fixture.user.debug_fill(&format!("Drawn window {field}"), value);
    }
    let window = image::RgbImage::from_fn(8, 6, |x, y| {
        image::Rgb([(20 + x as u8) * 3, (10 + y as u8) * 5, 0])
    });
    assert_eq!(fixture.shown_bytes(), *window);
    fixture.user.debug_fill("Drawn window x", "59");
    assert!(fixture.user.sees("is not inside the image of 48×60"));
    fixture.user.debug_fill("Drawn window x", "left");
    assert!(fixture.user.sees("`window` takes numbers, not \"left\""));
    fixture.user.debug_click("Continue");
    assert_eq!(fixture.shown_bytes(), mirrored(&window));
}

#[test]
fn the_numbers_of_a_draw_add_up_also_while_they_are_refused_or_on_their_way() {
    let mut fixture = paused_before_flip();
    fixture.user.debug_click("Show the draws");
    // No window of this height fits so far down, so it is refused until the height is typed.
    fixture.user.debug_fill("Drawn window y", "42");
    assert!(fixture.user.sees("is not inside the image"));
    fixture.user.click("Drawn window x");
    for value in ["52", "6", "8"] {
        fixture.user.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        fixture.user.window.event(eframe::egui::Event::Text(value.to_owned()));
        fixture.user.window.key_press(Key::Tab);
        fixture.user.window.run_steps(2);
    }
    fixture.user.wait_for_debugger();
    assert!(!fixture.user.sees("is not inside the image"));
    let window = image::RgbImage::from_fn(8, 6, |x, y| {
        image::Rgb([(52 + x as u8) * 3, (42 + y as u8) * 5, 0])
    });
    assert_eq!(fixture.shown_bytes(), *window);
}
