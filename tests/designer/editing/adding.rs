use super::LONG;
use crate::user::User;
use eframe::egui::{Key, PointerButton};

#[test]
fn other_libraries_names_find_the_operator_and_are_shown() {
    let mut user = User::at_short_chain();
    for (query, shown, start) in [
        (
            "RandomVerticalFlip",
            "torchvision: RandomVerticalFlip",
            "Flip(horizontal: false, vertical: Coin(0.5))",
        ),
        ("fn.noise.gaussian", "DALI: noise.gaussian", "GaussianNoise("),
        ("A.ToGray", "Albumentations: ToGray", "Grayscale("),
        ("v2.Normalize", "torchvision: Normalize", "CropMirrorNormalize(mean: [123.675"),
        ("fn.normalize", "DALI: normalize", "Normalize("),
        ("normalize", "torchvision: Normalize", "Normalize("),
        ("A.Rotate", "Albumentations: Rotate", "Rotate(angle: Uniform(-90, 90), keep_size: true"),
        ("v2.Resize", "torchvision: Resize", "Resize(resize_shorter: 256"),
        ("A.Resize", "Albumentations: Resize", "Resize(size: [256, 256], antialias: false"),
        ("timm.data.Mixup", "timm: Mixup", "MixUp(weight: PerBatch("),
        ("ToTensorV2", "Albumentations: ToTensorV2", "Transpose(perm: [2, 0, 1])"),
        ("ScaleJitter", "torchvision: ScaleJitter", "Resize(resize_longer: Uniform("),
        ("zeros", "DALI: zeros", "Constant(value: 0,"),
        ("blur", "Albumentations: Blur", "GaussianBlur("),
        ("mirror", "CropMirrorNormalize", "Flip("),
    ] {
        user.undoably(|user| {
            user.tap(Key::A);
            user.write(query);
            assert!(user.paints(shown), "{query}: {:?}", user.painted_text());
            user.tap(Key::Enter);
        });
        let added = user.graph().nodes.last().unwrap().1.to_string();
        assert!(added.starts_with(start), "{query}: {added}");
    }
    user.assert_no_cards_overlap();
}

#[test]
fn a_name_that_no_single_node_stands_for_adds_nothing_and_says_what_to_use() {
    let mut user = User::at_short_chain();
    let before = user.graph().clone();
    for (query, advice) in [
        ("ToRGB", "SelectChannels(channels: [0, 0, 0])"),
        ("v2.Pad", "Slice with a negative start"),
        ("fn.one_hot", "class_weights of Targets"),
    ] {
        user.tap(Key::A);
        user.enter(query);
        assert!(user.sees("No single node does") && user.sees(advice), "{query}");
        user.tap(Key::Escape);
        assert_eq!(*user.graph(), before);
    }
    user.add_node("pad");
    assert!(user.node("pad").starts_with("Pad("));
}

#[test]
fn normalize_after_to_tensor_has_levels_from_0_to_1() {
    let mut user = User::at_short_chain();
    user.select(&["crop"]);
    user.add_node("v2.ToTensor");
    user.add_node("v2.Normalize");
    let normalize = user.node("crop_mirror_normalize_2");
    assert!(
        normalize.contains("mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]"),
        "{normalize}"
    );
}

#[test]
fn a_right_click_adds_a_node_at_the_pointer() {
    let mut user = User::at_short_chain();
    let spot = user.clear_spot();
    user.undoably(|user| {
        user.click_at(spot, PointerButton::Secondary, false);
        user.enter("coin");
    });
    assert!(user.card("coin_flip").min.distance(spot) < 8.0);
}

#[test]
fn a_wire_dropped_on_the_canvas_offers_what_can_take_it() {
    let mut user = User::at_short_chain();
    let spot = user.clear_spot();
    user.undoably(|user| {
        user.drag(user.rect("Port files.data").center(), spot);
        assert!(user.sees("Add Decode") && !user.sees("Add Flip") && !user.sees("Add FileReader"));
        user.click("Add SampleInfo");
    });
    assert_eq!(user.node("sample_info"), r#"SampleInfo(input: From("files"))"#);
}

#[test]
fn a_wire_pulled_back_from_a_socket_offers_what_can_feed_it() {
    let mut user = User::at_short_chain();
    let spot = user.clear_spot();
    user.undoably(|user| {
        user.drag(user.rect("Socket crop.size").center(), spot);
        assert!(user.sees("Add Uniform") && !user.sees("Add Flip"));
        user.enter("choice");
    });
    assert!(user.node("crop").contains(r#"size: From("choice")"#));
}

#[test]
fn the_button_on_a_wire_inserts_a_node_and_makes_room() {
    let mut user = User::with_text(LONG);
    user.undoably(|user| {
        user.hover(user.wire_middle("photo.image", "small.input"));
        user.click("Insert a node here");
        assert!(!user.sees("Add Decode") && !user.sees("Add Targets"));
        user.enter("invert");
    });
    assert_eq!(user.node("invert"), r#"Invert(input: From("photo"))"#);
    assert!(user.node("small").contains(r#"input: From("invert")"#));
    user.assert_no_cards_overlap();
}

#[test]
fn an_image_step_goes_into_the_chain_after_the_selected_node() {
    let mut user = User::with_text(&LONG.replace(r#""flip"}"#, r#""flip", "plain": "small"}"#));
    user.select(&["small"]);
    user.undoably(|user| user.add_node("invert"));
    assert_eq!(user.node("invert"), r#"Invert(input: From("small"))"#);
    assert!(user.node("flip").contains(r#"input: From("invert")"#));
    assert_eq!(user.graph().outputs["plain"], "invert");

    user.undoably(|user| user.add_node("mean"));
    assert!(user.node("flip").contains(r#"input: From("invert")"#), "a statistic is a branch");
    user.assert_no_cards_overlap();
}
