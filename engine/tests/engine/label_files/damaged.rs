//! A damaged label file is read or refused. It never makes the engine panic.

use super::*;

const COCO: &str = r#"{"images": [{"id": 1, "file_name": "a.png", "height": 8, "width": 16}],
"categories": [{"id": 3, "name": "a", "keypoints": ["left", "right"], "flip_idx": [1, 0]}, {"id": 4}],
"annotations": [
{"id": 1, "image_id": 1, "category_id": 3, "bbox": [1, 2, 3, 4], "keypoints": [2, 3, 2, 3, 3, 1]},
{"id": 2, "image_id": 1, "category_id": 4, "segmentation": [[4, 4, 2, 4, 2, 2, 4, 4, 9, 4, 9, 6, 12, 6, 9, 4]]},
{"id": 3, "image_id": 1, "category_id": 4, "segmentation": {"size": [8, 16], "counts": [9, 3, 5, 3, 108]}},
{"id": 4, "image_id": 1, "category_id": 4, "segmentation": {"size": [8, 16], "counts": "9350W3"}}]}"#;

const SETTINGS: &str = "path: .\ntrain: [images]\nnc: 2\nnames:\n  0: a\n  1: b\n\
    kpt_shape: [2, 3]\nflip_idx: [1, 0]\nkpt_names:\n  0: [left, right]\n";

const ROWS: &str = "0 0.5 0.5 0.2 0.2\n1 0.5 0.5 1 1 0.2 0.3 2 0.4 0.3 1\n\
    1 0.3 0.3 0.1 0.3 0.1 0.1 0.3 0.3 0.6 0.6 0.9 0.6 0.9 0.9 0.6 0.6\n";

const NUMBERS: &str = "0 1 2 3 -1 0.5 1.2 -0.0 1e-45 1e-30 1e39 NaN 4096 131071 16777216 -16777216 \
    4294967296 9223372036854775807 -9223372036854775808 null [] \"\"";

/// Mostly another number, as that gets past the parser.
fn damage(text: &str, rng: &mut TestRng) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
    for _ in 0..=rng.below(2) {
        let at = rng.below(bytes.len());
        match rng.below(8) {
            0 => bytes[at] = rng.bits() as u8,
            1 => bytes.truncate(at + 1),
            2 => drop(bytes.splice(at..at, bytes[rng.below(at + 1)..at].to_vec())),
            _ => {
                let start = at + bytes[at..].iter().position(is_numeric).unwrap_or(0);
                let end = start + bytes[start..].iter().take_while(|byte| is_numeric(byte)).count();
                let number = rng.pick(&NUMBERS.split(' ').collect::<Vec<_>>());
                bytes.splice(start..end, number.bytes());
            }
        }
    }
    bytes
}

#[test]
fn damaged_files_give_boxes_inside_the_image_or_an_error_that_names_a_file() {
    let sheet = voc::sheet(&[voc::dog(), voc::dog()]);
    let files =
        [("a.json", COCO), ("data.yaml", SETTINGS), ("labels/a.txt", ROWS), ("a.xml", &sheet)];
    let readers =
        ["CocoReader(file_root", "YoloReader(path", "YoloReader(path", "VocReader(file_root"];
    for ((file, sound), reader) in files.into_iter().zip(readers) {
        let folder = data_set(&["images/a.png"], &files);
        let graph = graph_through(&folder, &format!(r#"{reader}: ".")"#), MIRROR);
        run(&graph, cpu());
        let mut read = 0;
        for seed in 0..300 {
            folder.write(file, damage(sound, &mut TestRng::new(seed)));
            match try_run(&graph, cpu()) {
                Ok(batches) => {
                    read += 1;
                    for &[x0, y0, x1, y1] in Read(batches).port("boxes")[0].as_chunks().0 {
                        let is_inside =
                            [0.0, x0, x1, 16.0].is_sorted() && [0.0, y0, y1, 8.0].is_sorted();
                        assert!(is_inside, "{file}, seed {seed}: {x0} {y0} {x1} {y1}");
                    }
                }
                Err(error) if error.to_string().contains("identity `flip_idx") => {}
                Err(error) => assert_says(&error.to_string(), &[folder.path().to_str().unwrap()]),
            }
        }
        assert!((10..290).contains(&read), "{read} damaged copies of {file} were read");
    }
}
