//! No mirror leaves left and right keypoints wrong.

use super::yolo::one_image;
use super::*;
use pasteup_runtime::run::OnError;

const YOLO: &str = r#"YoloReader(path: ".")"#;

/// The first keypoint is hidden and the second visible, which tells them apart.
const POSE: &str = "0 0.5 0.5 0.5 0.5 0.375 0.5 1 0.625 0.5 2";

const MIRRORS: [&str; 6] = [
    MIRROR,
    r#"Flip(input: From("photo"), horizontal: false, vertical: true)"#,
    r#"CropMirrorNormalize(input: From("photo"), mirror: true)"#,
    r#"WarpAffine(input: From("photo"), matrix: [-1, 0, 16, 0, 1, 0])"#,
    r#"Transpose(input: From("photo"), perm: [1, 0, 2], output_layout: "HWC")"#,
    r#"WarpAffine(input: From("photo"), matrix: [0, 1, 0, 1, 0, 0], size: [16, 8])"#,
];

fn flags(folder: &Folder, reader: &str, step: &str) -> [f64; 2] {
    let keypoints = Read::through(folder, reader, step).port("keypoints").concat();
    [keypoints[2], keypoints[5]]
}

#[test]
fn every_mirror_swaps_keypoints_by_their_names() {
    let folder = one_image("kpt_shape: [2, 3]\nkpt_names:\n  0: [LPaw, RPaw]", POSE);
    for step in MIRRORS {
        assert_eq!(flags(&folder, YOLO, step), [2.0, 1.0], "{step}");
    }
    let folder = one_image("kpt_shape: [2, 3]\nkpt_names: [head, tail]", POSE);
    assert_eq!(flags(&folder, YOLO, MIRROR), [1.0, 2.0]);
}

#[test]
fn keypoints_whose_twins_are_unknown_refuse_every_mirror() {
    let folder = one_image("kpt_shape: [2, 3]", POSE);
    for step in MIRRORS {
        let message = failure(&graph_through(&folder, YOLO, step), cpu().on_error(OnError::Skip));
        assert_says(&message, &["mirrored", "identity `flip_idx: [0, 1]`"]);
        assert!(!message.contains("nearly every"), "{message}");
    }
    let half_turn = r#"Flip(input: From("photo"), vertical: true)"#;
    assert_eq!(flags(&folder, YOLO, half_turn), [1.0, 2.0]);
    assert_eq!(flags(&folder, r#"YoloReader(path: ".", flip_idx: [0, 1])"#, MIRROR), [1.0, 2.0]);
    assert_eq!(flags(&folder, r#"YoloReader(path: ".", flip_idx: [1, 0])"#, MIRROR), [2.0, 1.0]);
    let mut boxes_only = graph_through(&folder, YOLO, MIRROR);
    boxes_only.outputs.shift_remove("t.keypoints");
    assert_eq!(Read(run(&boxes_only, cpu())).objects(), ["a.png 0 4 2 12 6"]);

    let by_class = "kpt_shape: [2, 3]\nkpt_names: {0: [left, right], 1: [head, tail]}";
    let graph = |folder: &Folder| graph_through(folder, YOLO, MIRROR);
    assert_says(&failure(&graph(&one_image(by_class, POSE)), cpu()), &["`flip_idx`"]);
}

#[test]
fn a_coco_category_needs_names_or_a_flip_idx() {
    let reader = r#"CocoReader(file_root: ".")"#;
    let with = |settings: &str| {
        let text = coco::labels(&[r#""category_id": 1, "keypoints": [6, 4, 1, 10, 4, 2]"#]);
        let text = text.replace(r#""name": "cat""#, settings);
        data_set(&["a.png"], &[("a.json", &text)])
    };
    for unnamed in [r#""name": "cat""#, r#""keypoints": ["kp1", "kp2"]"#] {
        let folder = with(unnamed);
        assert_says(&failure(&graph_through(&folder, reader, MIRROR), cpu()), &["`flip_idx`"]);
    }
    assert_eq!(flags(&with(r#""flip_idx": [1, 0]"#), reader, MIRROR), [2.0, 1.0]);
    assert_eq!(flags(&with(r#""flip_idx": [0, 1]"#), reader, MIRROR), [1.0, 2.0]);
}
