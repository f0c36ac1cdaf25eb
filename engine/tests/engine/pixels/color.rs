//! Hsv and HsvGains.

use super::results;
use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};

fn images(dtype: DType, layout: Layout) -> Vec<TestImage> {
    let rng = &mut TestRng::new(4);
    let image = |size| TestImage::from_fn(dtype, layout, size, |_, _, _| rng.below(256) as f64);
    [[1, 1, 3], [3, 43, 3], [37, 41, 3], [32, 32, 3]].map(image).into()
}

fn pixel(image: &TestImage, y: usize, x: usize) -> [f64; 3] {
    [0, 1, 2].map(|c| image.at(y, x, c))
}

#[test]
fn hsv_applies_dalis_matrix() {
    // What DALI makes of pure red, green and blue, in columns.
    let matrix = [
        [0.8711659, -0.2824736, 0.2106334],
        [0.0911769, 0.8723015, -0.1629623],
        [-0.6561348, 0.3685848, 1.086662],
    ];
    for (from, to, layout) in [
        (DType::U8, DType::U8, Layout::Hwc),
        (DType::U8, DType::F32, Layout::Chw),
        (DType::I16, DType::I16, Layout::Hwc),
        (DType::F16, DType::U8, Layout::Hwc),
    ] {
        let (node, inputs) = (
            format!("Hsv(hue: 25, saturation: 1.4, value: 0.8, dtype: {to})"),
            images(from, layout),
        );
        for (input, got) in inputs.iter().zip(results(&node, &inputs)) {
            let [low, high] = [-1e-3, 1e-3].map(|slack| {
                TestImage::from_fn(to, layout, input.size, |y, x, c| {
                    matrix[c].iter().zip(pixel(input, y, x)).map(|(a, b)| a * b).sum::<f64>()
                        + slack
                })
            });
            got.assert_between(&low, &high, &node);
        }
    }
}

/// OpenCV's 8-bit HSV, in its integer arithmetic.
fn to_hsv(rgb: [f64; 3]) -> [f64; 3] {
    let [r, g, b] = rgb.map(|level| level as i64);
    let (value, spread) = (r.max(g).max(b), r.max(g).max(b) - r.min(g).min(b));
    let scaled = |n: i64, full: f64, of: i64| {
        (n * (full * 4096.0 / of.max(1) as f64).round() as i64 + 2048) >> 12
    };
    let turn = match value {
        _ if value == r => g - b,
        _ if value == g => b - r + 2 * spread,
        _ => r - g + 4 * spread,
    };
    [scaled(turn, 30.0, spread).rem_euclid(180), scaled(spread, 255.0, value), value]
        .map(|n| n as f64)
}

fn to_rgb([hue, saturation, value]: [f64; 3]) -> [f64; 3] {
    let along = (hue / 30.0).fract();
    let [low, falling, rising] =
        [1.0, along, 1.0 - along].map(|by| value * (1.0 - by * saturation / 255.0));
    let sectors = [
        [value, rising, low],
        [falling, value, low],
        [low, value, rising],
        [low, falling, value],
        [rising, low, value],
        [value, low, falling],
    ];
    sectors[hue as usize / 30]
}

#[test]
fn hsv_gains_without_gains_is_the_round_trip() {
    for layout in [Layout::Hwc, Layout::Chw] {
        let inputs = images(DType::U8, layout);
        for (input, got) in
            inputs.iter().zip(results("HsvGains(hgain: 0, sgain: 0, vgain: 0)", &inputs))
        {
            let [low, high] = [-1e-3, 1e-3].map(|slack| {
                TestImage::from_fn(DType::U8, layout, input.size, |y, x, c| {
                    to_rgb(to_hsv(pixel(input, y, x)))[c] + slack
                })
            });
            got.assert_between(&low, &high, "round trip");
        }
    }
}

#[test]
fn each_gain_spans_its_range_and_leaves_the_others_alone() {
    let cases = [
        ([0.1, 0.0, 0.0], "Shift", 10.0, [[-8.0, 28.0], [150.0; 2], [160.0; 2]]),
        ([0.5, 0.0, 0.0], "Scale", 40.0, [[20.0, 60.0], [150.0; 2], [160.0; 2]]),
        ([0.0, 0.4, 0.0], "Shift", 40.0, [[40.0; 2], [90.0, 210.0], [160.0; 2]]),
        ([0.0, 0.0, 0.7], "Shift", 40.0, [[40.0; 2], [150.0; 2], [48.0, 255.0]]),
    ];
    for ([h, s, v], mode, hue, ranges) in cases {
        let input = TestImage::from_fn(DType::U8, Layout::Hwc, [1, 1, 3], |_, _, c| {
            to_rgb([hue, 150.0, 160.0])[c]
        });
        let node = format!("HsvGains(hgain: {h}, sgain: {s}, vgain: {v}, hue_mode: {mode})");
        let all = results(&node, &vec![input; 300]);
        for (axis, [low, high]) in ranges.into_iter().enumerate() {
            let levels = all.iter().map(|got| to_hsv(pixel(got, 0, 0))[axis]);
            let levels =
                levels.map(|level| if axis == 0 && level > 90.0 { level - 180.0 } else { level });
            let (least, most) =
                levels.fold((255.0, 0.0), |(a, b), level: f64| (level.min(a), level.max(b)));
            assert!(
                (least - low).abs() <= 3.0 && (most - high).abs() <= 3.0,
                "{node}: {least} to {most}"
            );
        }
    }
}

#[test]
fn images_that_are_not_rgb_are_refused() {
    for operator in ["Hsv", "HsvGains"] {
        let input = TestImage::noise(&mut TestRng::new(0), DType::U8, Layout::Hwc, [2, 2, 4]);
        let graph = graph(&format!(r#""x": Feed(), "y": {operator}(input: From("x"))"#), &["y"]);
        assert_says(&failure(&graph, fed(cpu(), &[("x", vec![input.tensor()])])), &["3 channels"]);
    }
}
