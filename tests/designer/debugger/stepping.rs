use super::*;
use pasteup_runtime::run::{Options, Pipeline};

#[test]
fn steps_come_one_at_a_time_with_their_shapes_and_ranges() {
    let mut fixture = DebugFixture::new(GRAPH);
    let user = &mut fixture.user;
    user.debug_key(Key::F10);
    assert!(
        user.sees("Paused before photo") && user.sees("slower. The times are of unfused steps")
    );
    assert!(!user.paints_text("48×[60–64]×3 HWC"));
    user.debug_click("Step");
    // The cats are photographs 0, 2 and 4. Their largest value is the last row's green, 47 × 5.
    assert!(
        user.sees("Paused before crop")
            && user.paints_text("48×[60–64]×3 HWC")
            && user.paints_text("0 to 235")
    );
    user.debug_click("Continue");
    assert!(user.sees("Finished"));
    assert!(user.paints_text("cat"));
    user.debug_click("Hide annotations");
    assert!(!user.paints_text("cat") && user.sees("Show annotations"));

    user.debug_click("Pause before crop");
    user.debug_click("Restart");
    assert!(user.sees("Paused before crop"));
    user.press(Modifiers::SHIFT, Key::F5);
    assert!(!user.sees("Paused before"));
    user.click_each(["Run", "Remove all breakpoints"]);
    user.debug_key(Key::F5);
    assert!(user.sees("Finished"));
}

#[test]
fn another_batch_and_epoch_have_the_bytes_of_a_run() {
    let mut fixture = DebugFixture::new(GRAPH);
    let options = Options::new().epochs(3);
    let run = Pipeline::new(fixture.user.graph(), options).unwrap().last().unwrap().unwrap();
    let expected: Vec<u8> = run.output("images").unwrap()[1].to_vec().unwrap();
    fixture.user.debug_key(Key::F5);
    fixture.user.debug_fill("Epoch", "2");
    fixture.user.debug_fill("Batch", "1");
    fixture.user.debug_click("Next sample");
    assert_eq!(fixture.shown_bytes(), expected);
    assert_eq!(image::open(fixture.save("PNG")).unwrap().into_bytes(), expected);
    fixture.user.debug_click("Step crop");
    assert_eq!(fixture.shown_bytes(), mirrored(&expected));
    // The focused step stays focused in another epoch.
    fixture.user.debug_fill("Epoch", "1");
    assert_ne!(fixture.shown_bytes(), mirrored(&expected));
    fixture.user.debug_fill("Epoch", "2");
    assert_eq!(fixture.shown_bytes(), mirrored(&expected));
}

#[test]
fn the_first_nan_is_flagged_and_a_float_image_saves_as_png() {
    let nodes = r#""info": SampleInfo(input: From("crop")),
        "root": Expression(formula: "a * sqrt(1 - b)", a: From("crop"), b: From("info.index")), "flip": Flip(input: From("root")"#;
    let mut fixture =
        DebugFixture::new(&GRAPH.replace(r#""flip": Flip(input: From("crop")"#, nodes));
    fixture.user.debug_key(Key::F5);
    assert!(fixture.user.sees("root is the first node to make a NaN, in 1 sample."));
    let png = image::open(fixture.save("PNG")).unwrap().into_rgb8().into_raw();
    assert!(fixture.user.sees("as 8-bit colours"));
    let values = fixture.shown().to_vec::<f32>().unwrap();
    assert_eq!(png, Vec::from_iter(values.into_iter().map(|value| value as u8)));
    fixture.user.debug_click("Show the first");
    assert!(fixture.shown().to_vec::<f32>().unwrap().iter().all(|value| value.is_nan()));
}

#[test]
fn an_edit_waits_for_a_restart() {
    let mut fixture = DebugFixture::new(GRAPH);
    fixture.user.debug_key(Key::F10);
    fixture.user.click("Node crop");
    assert!(!fixture.user.sees("The graph has been edited"));
    fixture.user.fill("size width", "5");
    assert!(fixture.user.sees("goes on with the graph as it was"));
    fixture.user.debug_click("Continue");
    assert_eq!(fixture.shown().shape(), [6, 8, 3]);
    fixture.user.debug_click("Restart with the edits");
    assert!(!fixture.user.sees("The graph has been edited"));
    assert_eq!(fixture.shown().shape(), [6, 5, 3]);
}

#[test]
fn a_bad_file_or_folder_is_named() {
    let mut fixture = DebugFixture::new(GRAPH);
    std::fs::write(fixture.path("photos/cat/2.png"), "not an image").unwrap();
    fixture.user.debug_key(Key::F5);
    assert!(fixture.user.sees("Failed at photo") && fixture.user.sees("cat/2.png: "));
    fixture.user.debug_fill("Batch", "1");
    fixture.user.debug_click("Continue");
    assert!(fixture.user.sees("Finished"));

    std::fs::remove_dir_all(fixture.path("photos")).unwrap();
    fixture.user.debug_click("Restart");
    assert!(fixture.user.sees("node \"files\": ") && !fixture.user.sees("Finished"));
}
