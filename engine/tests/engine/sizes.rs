//! How sizes and corners round. The answers are DALI 2.4's, or torchvision's where a case says so.

use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};

/// What a node makes of an image whose pixels are their own `[y, x]`.
fn apply(operator: &str, arguments: &str, [height, width]: [usize; 2]) -> TestImage {
    let input =
        TestImage::from_fn(DType::F32, Layout::Hwc, [height, width, 2], |y, x, c| [y, x][c] as f64);
    let nodes = format!(r#""x": Feed(), "y": {operator}(input: From("x"), {arguments})"#);
    test_images(&run(&graph(&nodes, &["y"]), fed(cpu(), &[("x", vec![input.tensor()])])), "y")
        .remove(0)
}

#[test]
fn resize_finds_its_size() {
    let region = "roi_start: [0.1, 0.2], roi_end: [0.8, 0.7], roi_relative: true";
    for (arguments, input, expected) in [
        ("size: [60, 0]", [375, 500], [60, 80]),
        ("size: [60.5, 33.3]", [375, 500], [61, 33]),
        ("resize_x: 51", [375, 500], [38, 51]),
        ("resize_y: -70, mode: Stretch", [375, 500], [70, 500]),
        ("size: [60, 90], mode: NotLarger", [375, 500], [60, 80]),
        ("size: [60, 90], mode: NotSmaller", [375, 500], [68, 90]),
        ("size: [60, 90], max_size: 55", [375, 500], [55, 55]),
        ("size: 0, max_size: 55", [75, 50], [75, 50]),
        ("resize_shorter: 50", [375, 500], [50, 67]),
        ("resize_shorter: 50, max_size: 70", [17, 200], [6, 70]),
        ("resize_longer: 50, max_size: [100, 40]", [375, 500], [30, 40]),
        (&format!("size: [60, 0], mode: Stretch, {region}"), [123, 457], [60, 229]),
        (&format!("size: [60.5, 33.3], mode: NotSmaller, {region}"), [123, 457], [61, 161]),
        ("resize_shorter: 50, roi_start: -5, roi_end: 60", [30, 20], [50, 50]),
        // torchvision's.
        ("resize_shorter: 50, size_rounding: Truncate", [375, 500], [50, 66]),
    ] {
        assert_eq!(apply("Resize", arguments, input).size[..2], expected, "{arguments}");
    }
}

#[test]
fn subpixel_scale_keeps_the_exact_scale_of_a_rounded_side() {
    for (subpixel, step) in [(true, 7.5), (false, 500.0 / 67.0)] {
        let output =
            apply("Resize", &format!("resize_shorter: 50, subpixel_scale: {subpixel}"), [375, 500]);
        assert!((output.at(9, 33, 1) - 249.5).abs() < 0.02);
        assert!((output.at(9, 63, 1) - 249.5 - 30.0 * step).abs() < 0.05);
    }
}

#[test]
fn crop_finds_its_corner() {
    for (arguments, expected) in [
        ("crop: 2", [3.0, 4.0]),
        ("crop: 2, rounding: Truncate", [2.0, 3.0]),
        ("crop: [2.7, 4], crop_pos_y: 1, crop_pos_x: 0.3", [5.0, 2.0]),
        ("crop_h: 3, crop_w: 0", [2.0, 0.0]),
        // torchvision's.
        ("crop: 2, rounding: HalfEven", [2.0, 4.0]),
    ] {
        assert_eq!(apply("Crop", arguments, [7, 9]).values[..2], expected, "{arguments}");
    }
}
