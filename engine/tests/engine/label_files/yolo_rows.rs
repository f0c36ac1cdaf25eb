//! A row is never read as another kind of row.

use super::yolo::{HERE, one_image};
use super::*;

/// Each is from (4, 2) to (12, 6).
const BOX: &str = "0 0.5 0.5 0.5 0.5";
const TRIANGLE: &str = "0 0.25 0.25 0.75 0.25 0.5 0.75";
const ORIENTED: &str = "0 0.5 0.25 0.75 0.5 0.5 0.75 0.25 0.5";
/// Three keypoints with confidences.
const POSE: &str = "0 0.5 0.5 0.5 0.5 0.375 0.375 0.97 0.625 0.5 0.31 0.5 0.625 1";

#[test]
fn a_models_confidences_and_track_ids_are_passed_over() {
    for (settings, row) in [("", BOX), ("", TRIANGLE), ("", ORIENTED), ("kpt_shape: [3, 3]", POSE)]
    {
        let bare = Read::of(&one_image(settings, row), HERE);
        assert_eq!(bare.objects(), ["a.png 0 4 2 12 6"]);
        for ends in ["0.91,0.7,0.5,0.26", "1,3,2,4", ",0,3,4", "0.91 1,0.7 4,0.5 3,0.26 2"] {
            let rows = Vec::from_iter(ends.split(',').map(|end| format!("{row} {end}"))).join("\n");
            let read = Read::of(&one_image(settings, &rows), HERE);
            let keypoints = (row == POSE).then_some("keypoints");
            for port in ["boxes", "masks"].into_iter().chain(keypoints) {
                assert_eq!(read.port(port)[0], bare.port(port)[0].repeat(4), "{port} of {rows}");
            }
        }
    }
}

#[test]
fn a_keypoints_confidence_becomes_its_visibility() {
    let read = Read::of(&one_image("kpt_shape: [3, 3]", POSE), HERE);
    assert_eq!(read.port("keypoints"), [[6.0, 3.0, 2.0, 10.0, 4.0, 1.0, 8.0, 5.0, 2.0]]);
}

#[test]
fn a_row_that_could_be_of_two_kinds_is_refused_until_the_reader_says_which() {
    let folder = one_image("", &format!("{BOX} 0.75 1"));
    assert_says(&refusal(&folder, HERE), &["a.txt: line 1", "track id", "`extra_columns`"]);
    let with = |count| Read::of(&folder, &HERE.replace(')', &format!(", extra_columns: {count})")));
    assert_eq!(with(2).objects(), ["a.png 0 4 2 12 6"]);
    folder.write("labels/a.txt", "0 0.5 0.5 0.25 0.5 0.75 1");
    assert_eq!(with(0).objects(), ["a.png 0 4 4 12 8"]);

    let flat_pose = format!("{BOX} 0.3 0.3 0.7 0.7 0.7 0.3 0.3 0.7");
    for (settings, rows, cause) in [
        ("", POSE.to_owned(), "`kpt_shape`"),
        ("", format!("{BOX}\n{BOX} 0.75 1"), "line 2: its last two numbers"),
        ("", flat_pose.clone(), "`kpt_shape`"),
        ("", format!("{BOX} 0.4 0.4 1 0.6 0.6 1"), "`kpt_shape`, such as [2, 3]"),
        ("kpt_shape: [3, 2]", format!("{BOX} 0.4 0.4 1 0.6 0.6 1"), "`kpt_shape`, such as [2, 3]"),
        ("kpt_shape: [3, 2]", format!("{BOX} 0.4 0.4 0.5 0.5 0.6 0.6\n{flat_pose}"), "asks for 11"),
        ("", format!("{ORIENTED}\n{TRIANGLE} 0.5"), "line 2: it has 8 numbers"),
    ] {
        assert_says(&refusal(&one_image(settings, &rows), HERE), &["a.txt: line", cause]);
    }
}

#[test]
fn polygons_along_the_images_edge_stay_polygons() {
    for corners in ["0 0 1 0 1 1 0 1", "0 0.5 0.5 0 1 0.5 0.5 1", "0 0 0.5 0 1 0 1 1 0 1"] {
        let read = Read::of(&one_image("", &format!("0 {corners}")), HERE);
        assert_eq!(read.objects(), ["a.png 0 0 0 16 8"], "{corners}");
    }
}

#[test]
fn a_number_that_may_be_a_boxs_angle_is_refused_until_the_reader_passes_over_it() {
    let boxes = |ends: &str| {
        one_image("", &Vec::from_iter(ends.split(' ').map(|end| format!("{BOX} {end}"))).join("\n"))
    };
    let too_few = ["0.7", "0.785 0.52", &["0.7"; 20].join(" ")];
    let unlike = ["0.52 0.785", "0.1", "0.5 0", "1.57", "-0.3", "30", "0 90", "0 2 2", "30.5"];
    for angles in too_few.into_iter().chain(unlike) {
        let folder = boxes(angles);
        assert_says(&refusal(&folder, HERE), &["a.txt: line 1", "angle", "`extra_columns` to 1"]);
        let unturned = Read::of(&folder, &HERE.replace(')', ", extra_columns: 1)"));
        assert_eq!(unturned.objects()[0], "a.png 0 4 2 12 6");
    }
    for others in ["0.9 0.5 0.4 0.3 0.2 0.1 0.01 0.001", "0 0", "3 1 2", "20 400"] {
        assert_eq!(Read::of(&boxes(others), HERE).objects()[0], "a.png 0 4 2 12 6", "{others}");
    }
}

#[test]
fn a_short_pose_does_not_pass_for_a_polygon() {
    for keypoints in ["0.6 0.5", "0.55 0.5 0.7 0.6", "0.55 0.5 0.7 0.5 0.7 0.7", "0 0 0 0"] {
        let folder = one_image("", &format!("0 0.625 0.5 0.25 0.5 {keypoints}"));
        assert_says(&refusal(&folder, HERE), &["`kpt_shape`", "`extra_columns` to 0"]);
    }
    let mostly_large = format!("{BOX} 0.6 0.4\n{BOX} 0.4 0.6\n0 0.625 0.5 0.25 0.5 0.6 0.5");
    assert_says(&refusal(&one_image("", &mostly_large), HERE), &["`kpt_shape`"]);
    for small in ["0.5 0.5 0.625 0.5 0.625 0.625 0.5 0.625", "0.5 0.5 0.625 0.5 0.5 0.625"] {
        let read = Read::of(&one_image("", &format!("0 {small}")), HERE);
        assert_eq!(read.objects(), ["a.png 0 8 4 10 5"]);
    }
}
