//! The operators that change each pixel on its own, and ColorJitter.

use super::*;
use std::collections::HashSet;

#[test]
fn curves_follow_their_formulas_at_any_scale() {
    type Curve = fn(f64) -> f64;
    let scales = [
        (DType::U8, 255.0, "", 1.0),
        (DType::U16, 65535.0, "", 1.0),
        (DType::F32, 1.0, "", 1e-4),
        (DType::F32, 255.0, "max_value: 255", 0.01),
    ];
    for (dtype, white, stated, slack) in scales {
        let curves: [(String, Curve); 4] = [
            ("Invert(".into(), |level| 1.0 - level),
            ("Gamma(gamma: 0.6, gain: 1.2, ".into(), |level| (1.2 * level.powf(0.6)).min(1.0)),
            (format!("Solarize(threshold: {}, ", 0.41 * white), |level| {
                if level < 0.41 { level } else { 1.0 - level }
            }),
            ("ColorJitter(brightness: [1.5, 1.5], ".into(), |level| (1.5 * level).min(1.0)),
        ];
        for (node, curve) in curves {
            assert_gives(
                &format!("{node}{stated})"),
                &images(dtype, white, &[1, 3, 4]),
                slack,
                |input| curved(input, |level| curve(level / white) * white),
            );
        }
    }
}

#[test]
fn posterize_masks_the_low_bits() {
    for (bits, mask) in [(0, 0), (3, 0b1110_0000), (8, 255), (12, 255)] {
        assert_gives(&format!("Posterize(bits: {bits})"), &bytes(), 0.0, |input| {
            curved(input, |level| f64::from(level as u8 & mask))
        });
    }
    assert_gives("Posterize(bits: 2)", &images(DType::F32, 1.2, &[3]), 0.0, |input| {
        curved(input, |level| {
            [0.75, 0.5, 0.25].into_iter().find(|&step| step <= level).unwrap_or(0.0)
        })
    });
}

#[test]
fn brightness_contrast_takes_its_centre_and_its_range_from_white() {
    let cases = [
        (DType::U8, 128.0, DType::U8, 255.0),
        (DType::U8, 128.0, DType::F32, 255.0),
        (DType::F32, 0.5, DType::F32, 1.0),
    ];
    for (from, centre, to, range) in cases {
        let node = format!(
            "BrightnessContrast(brightness: 1.2, contrast: 0.7, brightness_shift: 0.05, dtype: {to})"
        );
        assert_gives(
            &node,
            &images(from, range, &[1, 4]),
            if to == DType::F32 { 1e-3 } else { 1.0 },
            |input| {
                TestImage::from_fn(to, input.layout, input.size, |y, x, c| {
                    0.05 * range + 1.2 * (centre + 0.7 * (input.at(y, x, c) - centre))
                })
            },
        );
    }
}

fn saturated(input: &TestImage, factor: f64) -> TestImage {
    recoloured(input, |y, x, c| {
        (luma(input, y, x) + factor * (input.at(y, x, c) - luma(input, y, x))).clamp(0.0, 1.0)
    })
}

fn contrasted(input: &TestImage, factor: f64) -> TestImage {
    let [height, width, _] = input.size;
    let grey =
        mean(&Vec::from_iter((0..height * width).map(|at| luma(input, at / width, at % width))));
    curved(input, |level| (grey + factor * (level - grey)).clamp(0.0, 1.0))
}

/// Through HSV as the textbooks have it.
fn turned(input: &TestImage, turn: f64) -> TestImage {
    if input.size[2] == 1 {
        return input.clone();
    }
    recoloured(input, |y, x, c| {
        let [r, g, b] = [0, 1, 2].map(|c| input.at(y, x, c));
        let (value, least) = (r.max(g).max(b), r.min(g).min(b));
        let chroma = (value - least).max(1e-12);
        let sector = match value {
            _ if value == r => (g - b) / chroma,
            _ if value == g => 2.0 + (b - r) / chroma,
            _ => 4.0 + (r - g) / chroma,
        };
        let k = ([5.0, 3.0, 1.0][c] + sector + 6.0 * turn).rem_euclid(6.0);
        value - chroma * k.min(4.0 - k).clamp(0.0, 1.0)
    })
}

#[test]
fn each_step_of_color_jitter_is_torchvisions() {
    type Step = fn(&TestImage, f64) -> TestImage;
    let steps: [(&str, Step, f64); 6] = [
        ("saturation", saturated, 0.2),
        ("saturation", saturated, 1.7),
        ("contrast", contrasted, 1.6),
        ("hue", turned, 0.5),
        ("hue", turned, 0.07),
        ("hue", turned, -0.43),
    ];
    for (name, step, amount) in steps {
        let node = format!("ColorJitter({name}: [{amount}, {amount}])");
        assert_gives(&node, &images(DType::F32, 1.0, &[1, 3, 4]), 2e-4, |input| {
            step(input, amount)
        });
        // torchvision drops the fraction of the grey, and then that of the result.
        assert_gives(&node, &bytes(), 2.0, |input| {
            let values = input.values.iter().map(|level| level / 255.0).collect();
            let changed = step(&TestImage { dtype: DType::F32, values, ..*input }, amount);
            like(input, |y, x, c| changed.at(y, x, c) * 255.0)
        });
    }
}

#[test]
fn color_jitter_rounds_as_torchvision_does() {
    let level = |y: usize, x: usize, c: usize| (((64 * y + x) >> (8 - 4 * c)) & 15) as f64 * 17.0;
    let colours = [TestImage::from_fn(DType::U8, Layout::Hwc, [64, 64, 3], level)];
    // What torchvision 0.28's `transforms.functional` gives: the values, each times its place from 1.
    for (name, amount, sum) in [
        ("brightness", 1.3, 13_004_643_840.0),
        ("contrast", 0.7, 10_418_174_208.0),
        ("saturation", 1.4, 10_765_509_811.0),
        ("hue", 0.1, 10_679_725_548.0),
        ("hue", -1.0 / 3.0, 10_838_568_960.0),
        ("hue", 0.5, 10_590_516_792.0),
    ] {
        for (_, got) in pairs(&format!("ColorJitter({name}: [{amount}, {amount}])"), &colours) {
            let weighted = (1..).zip(&got.values).map(|(place, value)| f64::from(place) * value);
            assert_eq!(weighted.sum::<f64>(), sum, "{name} {amount}");
        }
    }
}

#[test]
fn color_jitter_draws_its_order_and_its_amounts() {
    let input = images(DType::F32, 1.0, &[3]).swap_remove(1);
    let orders = [turned(&saturated(&input, 1.8), 0.2), saturated(&turned(&input, 0.2), 1.8)];
    let inputs = vec![input.clone(); 200];
    for results in runs("ColorJitter(saturation: [1.8, 1.8], hue: [0.2, 0.2])", &inputs) {
        let counts = orders
            .each_ref()
            .map(|order| results.iter().filter(|got| gap(got, order) < 1e-3).count());
        assert!(counts[0] + counts[1] == 200 && counts[0].abs_diff(100) < 25, "{counts:?}");
    }
    let dark = vec![like(&input, |_, _, _| 0.25); 200];
    for results in runs("ColorJitter(brightness: 1.5)", &dark) {
        let mut factors = Vec::from_iter(results.iter().map(|got| got.values[0] * 4.0));
        factors.sort_by(f64::total_cmp);
        assert!(factors[0] < 0.1 && factors[1] > 0.0 && (2.4..2.5).contains(&factors[199]));
    }
}

#[test]
fn grayscale_gives_the_channels_asked_for() {
    for (from, to) in [(&[1, 3, 4][..], 1), (&[1, 3, 4], 3), (&[4], 4)] {
        let node = format!("Grayscale(num_output_channels: {to})");
        assert_gives(&node, &images(DType::F32, 1.0, from), 1e-6, |input| {
            let layout =
                if input.layout == Layout::Hw && to > 1 { Layout::Hwc } else { input.layout };
            TestImage::from_fn(
                input.dtype,
                layout,
                [input.size[0], input.size[1], to],
                |y, x, c| {
                    if c == 3 { input.at(y, x, c) } else { luma(input, y, x) }
                },
            )
        });
    }
}

#[test]
fn colour_spaces_have_the_standard_values() {
    let cases: [(&str, &str, &[f64], &[f64]); 8] = [
        ("Rgb", "YCbCr", &[255.0, 0.0, 0.0], &[81.0, 90.0, 240.0]),
        ("Rgb", "YCbCr", &[0.0, 255.0, 0.0, 7.0], &[145.0, 54.0, 34.0, 7.0]),
        ("Bgr", "YCbCr", &[255.0, 0.0, 0.0], &[41.0, 240.0, 110.0]),
        ("Gray", "YCbCr", &[255.0], &[235.0, 128.0, 128.0]),
        ("YCbCr", "Bgr", &[120.0, 83.0, 115.0], &[30.0, 149.0, 100.0]),
        ("YCbCr", "Gray", &[100.0, 150.0, 30.0], &[98.0]),
        ("Bgr", "Gray", &[0.0, 0.0, 255.0], &[76.0]),
        ("Rgb", "Bgr", &[1.0, 2.0, 3.0], &[3.0, 2.0, 1.0]),
    ];
    let pixel = |levels: &[f64]| {
        TestImage::from_fn(DType::U8, Layout::Hwc, [1, 1, levels.len()], |_, _, c| levels[c])
    };
    for (from, to, given, expected) in cases {
        let node = format!("ColorSpaceConversion(image_type: {from}, output_type: {to})");
        assert_gives(&node, &[pixel(given)], 0.0, |_| pixel(expected));
    }
}

#[test]
fn channels_are_picked_and_shuffled() {
    let inputs = images(DType::U8, 255.0, &[3, 4]);
    for node in ["SelectChannels(channels: [2, 0])", "SelectChannels(channels: [Integer(2, 2), 0])"]
    {
        assert_gives(node, &inputs, 0.0, |input| {
            let size = [input.size[0], input.size[1], 2];
            TestImage::from_fn(input.dtype, input.layout, size, |y, x, c| input.at(y, x, [2, 0][c]))
        });
    }
    let numbered = TestImage::from_fn(DType::U8, Layout::Hwc, [1, 1, 4], |_, _, c| c as f64);
    for results in runs("RandomChannelPermutation()", &vec![numbered; 80]) {
        let orders: HashSet<_> =
            results.iter().map(|got| [0, 1, 2, 3].map(|c| got.values[c] as u8)).collect();
        assert_eq!(orders.len(), 6);
        assert!(orders.iter().all(|order| order[3] == 3 && (0..3).all(|c| order.contains(&c))));
    }
}

#[test]
fn a_lookup_table_gives_its_default_to_all_other_values() {
    let row = |dtype, values: [f64; 7]| {
        TestImage::from_fn(dtype, Layout::Hw, [1, 7, 1], |_, x, _| values[x])
    };
    let input = [row(DType::I16, [-5.0, 0.0, 1.0, 3.0, 255.0, 511.0, 512.0])];
    let node = "LookupTable(keys: [0, 3, 511, 3], values: [0.5, 1, 2, 4], default_value: 9)";
    assert_gives(node, &input, 0.0, |_| row(DType::F32, [9.0, 0.5, 9.0, 4.0, 9.0, 2.0, 9.0]));
    assert_gives("LookupTable(values: [7, 8], dtype: U8)", &input, 0.0, |_| {
        row(DType::U8, [0.0, 7.0, 8.0, 0.0, 0.0, 0.0, 0.0])
    });
    let floats = fed(cpu(), &[("x", tensors(&images(DType::F32, 1.0, &[1])))]);
    assert_says(&failure(&around(node), floats), &["it needs integers, not F32"]);
}
