//! Semantic masks and attached images.

use crate::support::*;
use pasteup_compiler::check::check;

fn grey(folder: &Folder, name: &str, [height, width]: [u32; 2], level: impl Fn(u32, u32) -> u8) {
    let mut bytes = std::io::Cursor::new(Vec::new());
    let image = image::GrayImage::from_fn(width, height, |x, y| image::Luma([level(y, x)]));
    image.write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    folder.write(name, bytes.into_inner());
}

#[test]
fn a_mask_gains_no_value_but_the_ignore_index() {
    let folder = Folder::of_images(&["images/a.jpg"]);
    grey(&folder, "masks/a.png", [4, 6], |_, x| [3, 200][x as usize / 3]);
    let nodes = r#""files": FileReader(file_root: "images", mask_root: "masks", ignore_index: 99, label_map: [[200, 7]]),
        "photo": Decode(input: From("files")), "big": Resize(input: From("photo"), size: [7, 10], interp_type: Cubic),
        "x": Crop(input: From("big"), crop: [7, 12], out_of_bounds_policy: Pad), "t": Targets(input: From("x"))"#;
    for backend in backends() {
        let batches = run(&folder.graph(nodes, &["t.segmentation"]), on(backend));
        assert_eq!(samples(&batches, "t.segmentation")[0].shape(), [7, 12]);
        assert_eq!(
            super::first(&batches, "t.segmentation"),
            [99, 3, 3, 3, 3, 3, 7, 7, 7, 7, 7, 99].map(f64::from).repeat(7)
        );
    }
    grey(&folder, "masks/a.png", [4, 7], |_, _| 0);
    assert_says(
        &failure(&folder.graph(nodes, &["t.segmentation"]), cpu()),
        &["masks/a.png", "4×7", "4×6"],
    );
    folder.png("images/b.png", [4, 6], 0);
    assert_says(
        &failure(&folder.graph(nodes, &["x"]), cpu()),
        &["b.png has no partner", "masks/b.*"],
    );
}

#[test]
fn a_larger_image_pairs_by_name_and_stays_aligned() {
    let folder = Folder::new();
    for (sample, name) in (0..).zip(["a", "b", "c"]) {
        let level = |y: u32, x: u32| (sample * 80 + y * 9 + x) as u8;
        grey(&folder, &format!("low/{name}.png"), [8, 9], level);
        grey(&folder, &format!("high/{name}.PNG"), [24, 27], |y, x| level(y / 3, x / 3));
    }
    grey(&folder, "high/0-spare.png", [1, 1], |_, _| 0);
    let nodes = r#""files": FileReader(file_root: "low", random_shuffle: true), "low": Decode(input: From("files")),
        "others": FileReader(file_root: "high"), "high": Decode(input: From("others"), output_type: Gray),
        "pair": Attach(input: From("low"), other: From("high"), name: "large", fill_value: 250),
        "crop": Crop(input: From("pair"), crop: [5, 11], crop_pos_y: Uniform(0, 1), out_of_bounds_policy: Pad, fill_values: 250),
        "mosaic": Mosaic(input: From("crop"), size: [6, 9], fill_value: 250, partners: Dataset),
        "x": Flip(input: From("mosaic"), vertical: true), "t": Targets(input: From("x"))"#;
    for backend in backends() {
        let batches = run(&folder.graph(nodes, &["x", "t.large"]), on(backend).epochs(4));
        assert_eq!(samples(&batches, "x").len(), 12);
        for (low, high) in test_images(&batches, "x").iter().zip(test_images(&batches, "t.large")) {
            assert_eq!(high.size, [36, 54, 1]);
            assert!(
                (0..36 * 54)
                    .all(|at| high.at(at / 54, at % 54, 0) == low.at(at / 54 / 3, at % 54 / 3, 0))
            );
        }
    }
}

#[test]
fn an_attached_name_must_be_free_and_is_suggested() {
    let problem = |name: &str, output: &str| {
        let nodes = format!(
            r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")),
            "x": Attach(input: From("photo"), other: From("photo"), name: {name:?}), "t": Targets(input: From("x"))"#
        );
        check(&graph(&nodes, &[output])).problems[0].to_string()
    };
    assert_says(&problem("boxes", "t"), &["already has a port `boxes`"]);
    assert_says(&problem("a.b", "t"), &["letters, digits"]);
    assert_says(&problem("depth", "t.deph"), &["no port `deph`", "did you mean `depth`"]);
}
