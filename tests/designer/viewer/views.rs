//! The views of samples, against a run and against the files.

use super::Project;
use crate::user::User;
use eframe::egui::{Key, Modifiers, Pos2, Rect, vec2};

/// Where the middle of a pixel is, in an image that is fitted into `room`.
fn spot(room: Rect, [height, width]: [u32; 2], [y, x]: [u32; 2]) -> Pos2 {
    let size = vec2(width as f32, height as f32);
    let scale = (room.size() / size).min_elem();
    room.center() + (vec2(x as f32 + 0.5, y as f32 + 0.5) - size / 2.0) * scale
}

fn pixel(bytes: &[u8], [y, x]: [usize; 2]) -> [u8; 3] {
    bytes.as_chunks().0[32 * y + x]
}

#[test]
fn the_variations_are_one_file_in_the_epochs_of_a_run() {
    let project = Project::new();
    let (mut user, run) = (project.open(), project.run(40));
    user.click("Sample 3");
    let mut shown = user.open_view("Variations").samples;
    assert!(user.sees(&format!("What a run makes of {} in each epoch", run[3].source)));
    user.click("Next epochs");
    shown.extend(user.look().samples);

    let expected: Vec<_> = run.iter().filter(|written| written.source == run[3].source).collect();
    assert!((6..=40).contains(&shown.len()) && shown[0].bytes != shown[1].bytes);
    for (sample, written) in shown.iter().zip(expected) {
        assert_eq!((sample.epoch, &sample.bytes), (written.epoch, &written.bytes));
    }
    // The file stays on show in the epoch that was paged to.
    assert_eq!(user.open_view("Pixels").samples[0], shown[shown.len() / 2]);
}

#[test]
fn before_is_the_file_and_after_is_the_run() {
    let project = Project::new();
    let (mut user, run) = (project.open(), project.run(1));
    user.click_each(["Sample 1", "Compare"]);
    user.look();
    let photo = project.photo(&run[1].source);
    let size = [photo.height(), photo.width()];
    assert!(user.sees(&format!("Before: photo  ·  U8 48×{}×3 HWC", photo.width())));

    user.hover(spot(user.rect("Before"), size, [30, 41]));
    let [red, green, blue] = photo.get_pixel(41, 30).0;
    assert!(user.sees(&format!("Before: photo  ·  y 30, x 41:  {red}, {green}, {blue}")));
    user.hover(spot(user.rect("After"), [32, 32], [20, 9]));
    let [red, green, blue] = pixel(&run[1].bytes, [20, 9]);
    assert!(user.sees(&format!("After: crop  ·  y 20, x 9:  {red}, {green}, {blue}")));

    user.click("Wipe");
    let (room, edge) = (user.rect("After"), user.rect("Edge of the wipe").center());
    assert!((edge.x - room.center().x).abs() < 1.0);
    user.drag(edge, edge - vec2(60.0, 0.0));
    assert!((user.rect("Edge of the wipe").center().x - (edge.x - 60.0)).abs() < 1.0);

    user.click("Node files");
    user.look();
    assert!(user.sees("Nothing to compare with: node \"files\" has no input."));
}

#[test]
fn zooming_in_writes_the_values_of_the_run_into_the_pixels() {
    let project = Project::new();
    let (mut user, run) = (project.open(), project.run(1));
    user.open_view("Pixels");
    let middle = [[16, 15], [16, 16]]
        .map(|place| pixel(&run[0].bytes, place).map(|value| value.to_string()));
    let is_written = |user: &User, values: &[String]| {
        user.painted_text().windows(values.len()).any(|run| run == values)
    };
    assert!(!is_written(&user, &middle.concat()));
    user.click("Zoom to pixel values");
    assert!(is_written(&user, &middle.concat()));

    user.click("Channel G");
    user.look();
    let greens = (14..18).map(|x| pixel(&run[0].bytes, [16, x])[1].to_string()).collect::<Vec<_>>();
    assert!(is_written(&user, &greens) && !is_written(&user, &middle.concat()));

    // Dragging left by three image pixels, of 54 points each, moves the pointer from x 16 to x 19.
    let spot = user.rect("Picture").center() + vec2(20.0, 20.0);
    user.drag(spot, spot - vec2(3.0 * 54.0, 0.0));
    user.hover(spot);
    assert!(user.sees(&format!("y 16, x 19:  {}", pixel(&run[0].bytes, [16, 19])[1])));
}

#[test]
fn the_histogram_is_a_naive_count() {
    let project = Project::new();
    let (mut user, run) = (project.open(), project.run(1));
    user.open_view("Pixels");
    user.click("Next sample");
    user.look();
    let channel = |channel: usize| run[1].bytes.iter().copied().skip(channel).step_by(3);
    for (index, name) in ["R", "G"].into_iter().enumerate() {
        let (least, most) = (channel(index).min().unwrap(), channel(index).max().unwrap());
        let mean = channel(index).map(f64::from).sum::<f64>() / 1024.0;
        let text = user.text_with(&format!("{name}: min {least}, mean "));
        let (shown, rest) = text.split_once("mean ").unwrap().1.split_once(", ").unwrap();
        assert!(
            (shown.parse::<f64>().unwrap() - mean).abs() < 1e-3 && rest == format!("max {most}")
        );
    }
    let (plot, mut counted) = (user.rect("Histogram"), 0);
    for step in 2..18 {
        user.hover(plot.lerp_inside([step as f32 / 20.0, 0.5]));
        user.settle();
        let text = user.text_with("Level ");
        let level: u8 = text.lines().next().unwrap()["Level ".len()..].parse().unwrap();
        let [red, green, blue] =
            [0, 1, 2].map(|index| channel(index).filter(|&value| value == level).count());
        assert!(text.ends_with(&format!("R {red}, G {green}, B {blue}")), "{text}");
        counted += red + green;
    }
    assert!(counted > 0);
}

#[test]
fn the_draws_tell_the_window_and_the_flip_that_made_the_image() {
    let crop = r#""crop": RandomResizedCrop(input: From("photo"), size: [32, 32]),"#;
    let flipped = r#""cut": RandomResizedCrop(input: From("photo"), size: [32, 32], interp_type: Nearest),
        "crop": Flip(input: From("cut"), probability: 0.5),"#;
    let project = Project::with(crop, flipped);
    let (mut user, run) = (project.open(), project.run(1));
    user.open_view("Pixels");
    let mut outcomes = std::collections::BTreeSet::new();
    for written in &run {
        // The photographs' red is three times x, and their green five times y.
        let [first, last] =
            [[0, 0], [31, 31]].map(|place| pixel(&written.bytes, place).map(f64::from));
        let applies = if first[0] > last[0] { "yes" } else { "no" };
        assert!(user.sees(&format!("crop, applies: {applies}")));
        outcomes.insert(applies);

        let window = user.text_with("cut, window: ");
        let numbers =
            window.split([' ', ',']).filter_map(|word| word.parse().ok()).collect::<Vec<f64>>();
        let seen = [
            first[1] / 5.0,
            first[0].min(last[0]) / 3.0,
            (last[1] - first[1]) / 5.0 + 1.0,
            (last[0] - first[0]).abs() / 3.0 + 1.0,
        ];
        assert!(
            numbers.len() == 4
                && numbers.iter().zip(seen).all(|(told, seen)| (told - seen).abs() <= 1.0),
            "{window}"
        );
        user.hover(user.rect("Picture").center());
        user.press(Modifiers::NONE, Key::ArrowRight);
        user.look();
    }
    assert_eq!(outcomes.len(), 2);
}

#[test]
fn numbers_are_shown_as_a_table() {
    let mut user = User::new(pasteup_assets::example("yolo-val").unwrap(), None);
    user.click_each(["Pixels", "Preview boxes"]);
    let boxes = user.look().samples.remove(0).bytes;
    let first: Vec<f32> =
        boxes.as_chunks().0[..4].iter().map(|&bytes| f32::from_ne_bytes(bytes)).collect();
    let row = user.text_with("Row 0: ");
    let shown: Vec<f32> =
        row["Row 0: ".len()..].split(", ").map(|cell| cell.parse().unwrap()).collect();
    assert!(
        shown.len() == 4 && shown.iter().zip(first).all(|(a, b)| (a - b).abs() < 1e-3),
        "{row}"
    );
}

#[test]
fn smaller_tiles_and_the_whole_window_show_more_of_the_batch() {
    let mut user = User::with_text(crate::user::CHAIN);
    let mut counts = vec![user.look().samples.len()];
    for control in ["Smaller tiles", "Give the preview the graph's room"] {
        user.click(control);
        counts.push(user.look().samples.len());
    }
    assert!(counts.is_sorted_by(|a, b| a < b) && !user.sees("Node photo"), "{counts:?}");
    user.press(Modifiers::NONE, Key::Escape);
    assert!(user.sees("Node photo"));
}
