//! Semantic masks as data sets have them: of many classes, in colours, lossy, and named otherwise.

use super::first;
use crate::support::*;
use image::{DynamicImage, ImageBuffer, ImageFormat, Luma, Rgb};
use pasteup_compiler::graph::Graph;
use pasteup_ir::tensor::DType;

const MASK: &str = "t.segmentation";

fn save(folder: &Folder, name: &str, image: impl Into<DynamicImage>) {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, ImageFormat::from_path(name).unwrap()).unwrap();
    folder.write(name, bytes.into_inner());
}

/// An image of 4×6 and its mask, each row of which is `row`.
fn with_mask(row: [u16; 6]) -> Folder {
    let folder = Folder::of_images(&["images/a.png"]);
    save(&folder, "masks/a.png", ImageBuffer::from_fn(6, 4, |x, _| Luma([row[x as usize]])));
    folder
}

fn through(folder: &Folder, arguments: &str, step: &str) -> Graph {
    let nodes = format!(
        r#""files": FileReader(file_root: "images", mask_root: "masks", {arguments}),
        "photo": Decode(input: From("files")), "x": {step}, "t": Targets(input: From("x"))"#
    );
    folder.graph(&nodes, &[MASK])
}

/// With a column of padding on the right.
fn padded(folder: &Folder, arguments: &str) -> Graph {
    through(folder, arguments, r#"Pad(input: From("photo"), axis_names: "W", shape: [7])"#)
}

#[track_caller]
fn assert_rows(folder: &Folder, arguments: &str, row: [i64; 7]) {
    for backend in backends() {
        let got = first(&run(&padded(folder, arguments), on(backend)), MASK);
        assert_eq!(got, row.map(|class| class as f64).repeat(4), "{arguments} on {backend}");
    }
}

#[test]
fn a_value_is_kept_or_refused_but_never_clamped() {
    let folder = with_mask([0, 1, 254, 300, 847, 65535]);
    assert_says(&failure(&padded(&folder, ""), cpu()), &["a.png", "300", "`mask_dtype`"]);
    assert_rows(
        &folder,
        "mask_dtype: U16, ignore_index: 65535",
        [0, 1, 254, 300, 847, 65535, 65535],
    );
    let signed = "mask_dtype: I32, ignore_index: -100, label_map: [[65535, -100], [1, 70000]]";
    assert_rows(&folder, signed, [0, 70000, 254, 300, 847, -100, -100]);
    assert_rows(
        &folder,
        "label_map: [[300, 2], [847, 3], [65535, 255]]",
        [0, 1, 254, 2, 3, 255, 255],
    );
    for (arguments, causes) in [
        ("label_map: [[300, 2]]", ["the value 847", "`mask_dtype`"]),
        ("ignore_index: -100", ["`ignore_index`", "U8 can't hold -100"]),
        ("mask_dtype: U16, label_map: [[1, 65536]]", ["`label_map`", "U16 can't hold 65536"]),
        ("label_map: [[1, 2], [1, 3]]", ["`label_map`", "replaces 1 twice"]),
        ("mask_colors: [1, 2]", ["`mask_colors`", "a colour for each class"]),
        ("mask_colors: [[1, 2, 3], [1, 2, 3]]", ["`mask_colors`", "[1, 2, 3] twice"]),
        (r#"mask_name: "_mask""#, ["`mask_name`", "two texts"]),
    ] {
        assert_says(&failure(&padded(&folder, arguments), cpu()), &causes);
    }
}

#[test]
fn every_move_carries_wide_classes_as_it_does_narrow_ones() {
    let folder = with_mask([1, 2, 3, 3, 2, 1]);
    folder.png("images/b.png", [4, 6], 0);
    save(&folder, "masks/b.png", ImageBuffer::from_fn(6, 4, |_, y| Luma([y as u8])));
    let steps = r#"RandomResizedCrop(input: From("photo"), size: [9, 7]),
        "flip": Flip(input: From("x")), "boxed": Letterbox(input: From("flip"), size: [12, 12]),
        "mosaic": Mosaic(input: From("boxed"), size: [12, 12]), "turn": Rotate(input: From("mosaic"), angle: 20, keep_size: true),
        "cut": CutMix(input: From("turn")), "mix": MixUp(input: From("cut")),
        "tilt": Perspective(input: From("mix"), distortion_scale: 0.3),
        "ripple": ElasticTransform(input: From("tilt"), alpha: 20, sigma: 2), "grid": GridDistortion(input: From("ripple")),
        "last": CropMirrorNormalize(input: From("grid"), crop: [20, 20], mirror: true, mean: 128, std: 64),
        "end": Targets(input: From("last"))"#;
    let masks = |arguments: &str, backend| {
        let mut graph = through(&folder, arguments, steps);
        graph.outputs = self::graph("", &["end.segmentation"]).outputs;
        samples(&run(&graph, on(backend).batch_size(2)), "end.segmentation")
    };
    // The last is the padding. F32 holds none of those above 2^24.
    for (dtype, ids) in [
        (DType::U16, [300, 847, 65534, 65535]),
        (DType::I32, [(1 << 24) + 1, i32::MAX.into(), -(1 << 30) - 1, -100]),
        (DType::I64, [(1 << 24) + 1, (1 << 52) + 1, -(1i64 << 40) - 1, -100]),
    ] {
        let [one, two, three, ignored] = ids;
        let arguments = format!(
            "mask_dtype: {dtype}, ignore_index: {ignored}, label_map: [[1, {one}], [2, {two}], [3, {three}]]"
        );
        let widened = |class: f64| match class as usize {
            0 => 0.0,
            class => ids[class.min(4) - 1] as f64,
        };
        for backend in backends() {
            let narrow: Vec<f64> = masks("", backend).iter().flat_map(values).collect();
            assert!([1.0, 2.0, 3.0, 255.0].iter().all(|class| narrow.contains(class)));
            let wide = masks(&arguments, backend);
            assert_eq!(wide[0].dtype(), dtype);
            let got: Vec<f64> = wide.iter().flat_map(values).collect();
            assert_eq!(
                got,
                Vec::from_iter(narrow.into_iter().map(widened)),
                "{dtype} on {backend}"
            );
        }
    }
}

#[test]
fn a_colours_place_in_the_list_is_its_class() {
    let colors = [[0, 0, 0], [128, 64, 128], [224, 224, 192]];
    let folder = Folder::of_images(&["images/a.png"]);
    save(
        &folder,
        "masks/a.png",
        ImageBuffer::from_fn(6, 4, |x, _| Rgb::<u8>(colors[x as usize / 2])),
    );
    assert_says(&failure(&padded(&folder, ""), cpu()), &["a.png", "`mask_colors`"]);
    let listed = format!("mask_colors: {colors:?}, label_map: [[2, 255]]");
    assert_rows(&folder, &listed, [0, 0, 1, 1, 255, 255, 255]);
    let lacking = padded(&folder, &format!("mask_colors: {:?}", &colors[..2]));
    assert_says(&failure(&lacking, cpu()), &["a.png", "[224, 224, 192]", "not in `mask_colors`"]);
}

#[test]
fn a_mask_that_is_only_in_its_alpha_is_refused() {
    let folder = Folder::of_images(&["images/a.png"]);
    save(&folder, "masks/a.png", ImageBuffer::from_fn(6, 4, |x, _| image::LumaA([1, x as u8])));
    assert_says(&failure(&padded(&folder, ""), cpu()), &["a.png", "only in its alpha"]);
}

#[test]
fn a_lossy_mask_needs_a_threshold() {
    let folder = Folder::of_images(&["images/a.png"]);
    save(
        &folder,
        "masks/a.jpg",
        ImageBuffer::from_fn(6, 4, |x, _| Rgb([if x < 2 { 250u8 } else { 0 }; 3])),
    );
    assert_says(&failure(&padded(&folder, ""), cpu()), &["a.jpg", "lossy", "`mask_threshold`"]);
    assert_rows(&folder, "mask_threshold: 128", [1, 1, 0, 0, 0, 0, 255]);
    let dim = with_mask([0, 0, 0, 0, 257, 257]);
    assert_says(&failure(&padded(&dim, "mask_threshold: 128"), cpu()), &["lower `mask_threshold`"]);
}

#[test]
fn a_set_whose_only_foreground_would_be_ignored_is_refused() {
    let folder = with_mask([0, 0, 0, 0, 255, 255]);
    assert_says(&failure(&padded(&folder, ""), cpu()), &["no class but 0 and 255", "`label_map"]);
    assert_rows(&folder, "label_map: [[255, 1]]", [0, 0, 0, 0, 1, 1, 255]);
    assert_rows(&folder, "ignore_index: 255", [0, 0, 0, 0, 255, 255, 255]);
    for n in 0..8 {
        folder.png(&format!("images/b{n}.png"), [4, 6], 0);
        folder.png(&format!("masks/b{n}.png"), [4, 6], u8::from(n == 7));
    }
    assert_rows(&folder, "", [0, 0, 0, 0, 255, 255, 255]);
}

#[test]
fn masks_may_be_named_otherwise_and_lie_beside_their_images() {
    let folder = Folder::of_images(&[
        "images/ulm/1_leftImg8bit.png",
        "masks/ulm/1_gtFine_color.png",
        "masks/ulm/1_gtFine_labelIds.png",
        "both/a.png",
        "both/a_mask.png",
    ]);
    assert_says(&failure(&padded(&folder, ""), cpu()), &["has no partner", "`mask_name`"]);
    assert_rows(
        &folder,
        r#"mask_name: ["_leftImg8bit", "_gtFine_labelIds"]"#,
        [2, 2, 2, 2, 2, 2, 255],
    );
    let other_end = padded(&folder, r#"mask_name: ["_right", ""]"#);
    assert_says(
        &failure(&other_end, cpu()),
        &["1_leftImg8bit.png doesn't end as `mask_name` says"],
    );
    let beside = r#""files": FileReader(file_root: "both", mask_root: "both", mask_name: ["", "_mask"]),
        "x": Decode(input: From("files")), "t": Targets(input: From("x"))"#;
    assert_eq!(firsts(&run(&folder.graph(beside, &[MASK]), cpu()), MASK), [4.0]);
}

#[test]
fn a_mask_for_the_unturned_image_is_refused_naming_exif() {
    use image::ImageEncoder;
    let folder = with_mask([0, 0, 0, 1, 1, 1]);
    let mut bytes = Vec::new();
    let mut encoder = image::codecs::png::PngEncoder::new(&mut bytes);
    let quarter_turn = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    encoder.set_exif_metadata(quarter_turn.to_vec()).unwrap();
    encoder.write_image(&[0; 24], 6, 4, image::ExtendedColorType::L8).unwrap();
    folder.write("images/a.png", bytes);
    assert_says(
        &failure(&padded(&folder, ""), cpu()),
        &["masks/a.png", "EXIF", "adjust_orientation"],
    );
}

#[test]
fn padding_is_no_class_of_a_wide_mask() {
    let folder = with_mask([0, 1, 254, 255, 256, 847]);
    for (arguments, padding) in [
        ("mask_dtype: U16", 65535),
        ("mask_dtype: I32", -100),
        ("mask_dtype: I64", -100),
        ("mask_dtype: I64, ignore_index: 255", 255),
    ] {
        assert_rows(&folder, arguments, [0, 1, 254, 255, 256, 847, padding]);
    }
    let binary = with_mask([0, 0, 0, 0, 0, 65535]);
    assert_says(&failure(&padded(&binary, "mask_dtype: U16"), cpu()), &["0 and 65535"]);
}

#[test]
fn resampling_indices_invents_none_unless_a_filter_is_given() {
    let folder = with_mask([0, 0, 300, 300, 700, 700]);
    let distinct = |step: &str| {
        let nodes = format!(
            r#""files": FileReader(file_root: "masks"), "ids": Decode(input: From("files"), output_type: Index, dtype: U16),
            "wide": Cast(input: From("ids"), dtype: I32), "flip": Flip(input: From("wide")), "x": {step} input: From("flip"))"#
        );
        let ids = first(&run(&folder.graph(&nodes, &["x"]), cpu()), "x");
        std::collections::BTreeSet::from_iter(ids.into_iter().map(|id| id as i32)).len()
    };
    for step in [
        "Resize(size: [3, 17],",
        "Letterbox(size: [17, 17], fill_value: 0,",
        "Rotate(angle: 9, fill_value: 0,",
    ] {
        assert_eq!(distinct(step), 3, "{step}");
    }
    assert!(distinct("Resize(size: [3, 17], interp_type: Linear,") > 3);
}
