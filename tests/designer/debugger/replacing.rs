use super::*;

fn paused_before_flip() -> ServiceEndpoint {
    let mut endpoint = ServiceEndpoint::new(GRAPH);
    endpoint.user.click("Node flip");
    endpoint.user.debug_key(Key::F9);
    endpoint.user.debug_key(Key::F5);
    assert!(endpoint.user.sees("Paused before flip"));
    endpoint
}

#[test]
fn a_value_replaced_at_a_breakpoint_reaches_the_output() {
    let mut endpoint = paused_before_flip();
    let (graph, untouched) = (endpoint.user.graph().clone(), endpoint.shown_bytes());
    endpoint.user.debug_click("Next sample");
    let crop = endpoint.shown_bytes();

    endpoint.user.debug_click("Replace this value");
    endpoint.user.debug_fill("Formula", "255 - ");
    assert!(endpoint.user.sees("the formula is wrong"));
    endpoint.user.debug_fill("Formula", "255 - a");
    assert!(!endpoint.user.sees("Replace crop") && endpoint.user.sees("Paused before flip"));
    endpoint.user.debug_key(Key::F5);
    assert_eq!(
        endpoint.shown_bytes(),
        Vec::from_iter(mirrored(&crop).iter().map(|level| 255 - level))
    );
    endpoint.user.debug_click("Previous sample");
    assert_eq!(endpoint.shown_bytes(), mirrored(&untouched));
    assert_eq!(*endpoint.user.graph(), graph);
}

#[test]
fn a_file_replaces_every_sample_if_it_fits() {
    let mut endpoint = paused_before_flip();
    let picture = image::RgbImage::from_fn(8, 6, |x, y| image::Rgb([x as u8, y as u8, 200]));
    picture.save(endpoint.path("mine.png")).unwrap();
    endpoint.user.click_each(["Replace this value", "All samples"]);
    for (name, is_refused) in [("photos/cat/0.png", true), ("mine.png", false)] {
        endpoint.user.click("Choose a file…");
        let file = endpoint.path(name);
        endpoint.user.debug_fill("Path", file.to_str().unwrap());
        assert_eq!(
            endpoint.user.sees("take U8 6×8×3 HWC, but the replacement is U8 48×60×3 HWC"),
            is_refused
        );
    }
    endpoint.user.debug_click("Step");
    endpoint.user.debug_fill("Sample", "2");
    assert_eq!(endpoint.shown_bytes(), mirrored(&picture));
}

#[test]
fn another_window_is_cropped() {
    let mut endpoint = paused_before_flip();
    endpoint.user.debug_click("Show the draws");
    for (field, value) in [("height", "6"), ("width", "8"), ("y", "10"), ("x", "20")] {
        endpoint.user.debug_fill(&format!("Drawn window {field}"), value);
    }
    let window = image::RgbImage::from_fn(8, 6, |x, y| {
        image::Rgb([(20 + x as u8) * 3, (10 + y as u8) * 5, 0])
    });
    assert_eq!(endpoint.shown_bytes(), *window);
    endpoint.user.debug_fill("Drawn window x", "59");
    assert!(endpoint.user.sees("is not inside the image of 48×60"));
    endpoint.user.debug_fill("Drawn window x", "left");
    assert!(endpoint.user.sees("`window` takes numbers, not \"left\""));
    endpoint.user.debug_click("Continue");
    assert_eq!(endpoint.shown_bytes(), mirrored(&window));
}

#[test]
fn the_numbers_of_a_draw_add_up_also_while_they_are_refused_or_on_their_way() {
    let mut endpoint = paused_before_flip();
    endpoint.user.debug_click("Show the draws");
    // No window of this height fits so far down, so it is refused until the height is typed.
    endpoint.user.debug_fill("Drawn window y", "42");
    assert!(endpoint.user.sees("is not inside the image"));
    endpoint.user.click("Drawn window x");
    for value in ["52", "6", "8"] {
        endpoint.user.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        endpoint.user.window.event(eframe::egui::Event::Text(value.to_owned()));
        endpoint.user.window.key_press(Key::Tab);
        endpoint.user.window.run_steps(2);
    }
    endpoint.user.wait_for_debugger();
    assert!(!endpoint.user.sees("is not inside the image"));
    let window = image::RgbImage::from_fn(8, 6, |x, y| {
        image::Rgb([(52 + x as u8) * 3, (42 + y as u8) * 5, 0])
    });
    assert_eq!(endpoint.shown_bytes(), *window);
}
