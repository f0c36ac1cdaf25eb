//! RandAugment, TrivialAugment and AutoAugment, against the plain operators.

use super::*;

fn photo() -> TestImage {
    images(DType::U8, 255.0, &[3]).swap_remove(4)
}

/// For each back end, how many of `samples` come out as by each of the plain nodes, which must
/// account for all.
#[track_caller]
fn tally(node: &str, samples: usize, plain: &[&str]) -> Vec<Vec<usize>> {
    let expected = Vec::from_iter(
        plain.iter().map(|node| runs(node, &[photo()]).swap_remove(0).swap_remove(0)),
    );
    let count = |results: Vec<TestImage>| {
        let mut counts = vec![0; plain.len()];
        for got in results {
            let found = expected.iter().position(|expected| gap(&got, expected) <= 1.0);
            counts[found.unwrap_or_else(|| panic!("{node} gives none of {plain:?}"))] += 1;
        }
        counts
    };
    runs(node, &vec![photo(); samples]).into_iter().map(count).collect()
}

const UNCHANGED: &str = "ColorJitter()";

#[test]
fn each_step_has_the_strength_of_its_convention() {
    let cases: [(&str, &str, &[&str]); 18] = [
        (
            "Torchvision",
            "ShearX",
            &[
                "WarpAffine(matrix: [1, 0.09, 0, 0, 1, 0], fill_value: 0)",
                "WarpAffine(matrix: [1, -0.09, 0, 0, 1, 0], fill_value: 0)",
            ],
        ),
        (
            "Timm",
            "ShearY",
            &[
                "WarpAffine(matrix: [1, 0, 0, 0.27, 1, 0], fill_value: 0)",
                "WarpAffine(matrix: [1, 0, 0, -0.27, 1, 0], fill_value: 0)",
            ],
        ),
        (
            "Torchvision",
            "TranslateX",
            &[
                "WarpAffine(matrix: [1, 0, 4, 0, 1, 0], fill_value: 0)",
                "WarpAffine(matrix: [1, 0, -4, 0, 1, 0], fill_value: 0)",
            ],
        ),
        (
            "Timm",
            "TranslateY",
            &[
                "WarpAffine(matrix: [1, 0, 0, 0, 1, 8.505], fill_value: 0)",
                "WarpAffine(matrix: [1, 0, 0, 0, 1, -8.505], fill_value: 0)",
            ],
        ),
        (
            "Torchvision",
            "Rotate",
            &[
                "Rotate(angle: 9, keep_size: true, fill_value: 0)",
                "Rotate(angle: -9, keep_size: true, fill_value: 0)",
            ],
        ),
        (
            "Torchvision",
            "Brightness",
            &["ColorJitter(brightness: [1.27, 1.27])", "ColorJitter(brightness: [0.73, 0.73])"],
        ),
        ("Timm", "Color", &["ColorJitter(saturation: [1.72, 1.72])"]),
        (
            "TimmIncreasing",
            "Contrast",
            &["ColorJitter(contrast: [1.81, 1.81])", "ColorJitter(contrast: [0.19, 0.19])"],
        ),
        ("Timm", "Sharpness", &["Sharpness(sharpness_factor: 1.72)"]),
        ("Torchvision", "Posterize", &["Posterize(bits: 7)"]),
        ("Timm", "Posterize", &["Posterize(bits: 3)"]),
        ("TimmIncreasing", "Posterize", &["Posterize(bits: 1)"]),
        ("Torchvision", "Solarize", &["Solarize(threshold: 178.5)"]),
        ("Timm", "Solarize", &["Solarize(threshold: 230)"]),
        ("TimmIncreasing", "Solarize", &["Solarize(threshold: 26)"]),
        ("Torchvision", "AutoContrast", &["AutoContrast()"]),
        ("Torchvision", "Equalize", &["Equalize(convention: Torchvision)"]),
        ("Timm", "Invert", &["Invert()"]),
    ];
    for (convention, op, plain) in cases {
        let node = format!(
            "RandAugment(num_ops: 1, op_probability: 1, interp_type: Linear, convention: {convention}, ops: [{op}])"
        );
        assert!(tally(&node, 12, plain).concat().iter().all(|&count| count > 0), "{node}");
    }
    let node = "RandAugment(num_ops: 1, op_probability: 1, convention: Timm, ops: [SolarizeAdd])";
    assert_gives(node, &bytes(), 0.0, |input| {
        curved(input, |level| level + if level < 128.0 { 99.0 } else { 0.0 })
    });
}

#[test]
fn steps_and_magnitudes_are_drawn_with_their_chances() {
    let cases: [(&str, &[&str], &[f64]); 4] = [
        ("RandAugment(num_ops: 3, ops: [Invert])", &["Invert()"], &[1.0]),
        (
            "RandAugment(num_ops: 1, convention: Timm, ops: [Invert, AutoContrast])",
            &[UNCHANGED, "Invert()", "AutoContrast()"],
            &[0.5, 0.25, 0.25],
        ),
        (
            "RandAugment(num_ops: 1, op_probability: 1, convention: Timm, magnitude: 9.5, magnitude_std: 0.5, ops: [Posterize])",
            &["Posterize(bits: 4)", "Posterize(bits: 3)"],
            &[0.16, 0.84],
        ),
        (
            "TrivialAugment(num_magnitude_bins: 3, ops: [Posterize])",
            &[UNCHANGED, "Posterize(bits: 5)", "Posterize(bits: 2)"],
            &[0.333; 3],
        ),
    ];
    for (node, plain, chances) in cases {
        for counts in tally(node, 300, plain) {
            let is_near =
                |(&count, chance): (&usize, &f64)| (count as f64 / 300.0 - chance).abs() < 0.08;
            assert!(counts.iter().zip(chances).all(is_near), "{node}: {counts:?}");
        }
    }
}

#[test]
fn auto_augment_policies_invert_as_often_as_their_tables_say() {
    // A flat image stays dark under all else: it is below the thresholds, and too dark to brighten.
    let dark = vec![TestImage::from_fn(DType::U8, Layout::Hwc, [1, 1, 3], |_, _, _| 20.0); 1500];
    for (policy, chances) in [("ImageNet", 1.8), ("Cifar10", 0.2), ("Svhn", 7.6)] {
        for results in runs(&format!("AutoAugment(policy: {policy}, fill_value: 20)"), &dark) {
            let inverted =
                mean(&Vec::from_iter(results.iter().map(|got| f64::from(got.values[0] > 128.0))));
            let expected: f64 = chances / 25.0;
            assert!(
                (inverted - expected).abs() < 3.5 * (expected / 1500.0).sqrt(),
                "{policy}: {inverted}"
            );
        }
    }
}

#[test]
fn policies_keep_the_form_and_range_of_any_image() {
    for node in
        ["RandAugment(num_ops: 6, convention: TimmIncreasing)", "TrivialAugment()", "AutoAugment()"]
    {
        let inputs = images(DType::F32, 1.0, &[1, 3, 4]);
        let results = pairs(node, &inputs);
        assert!(
            results.iter().filter(|(input, got)| gap(input, got) > 0.01).count()
                > results.len() / 3,
            "{node}"
        );
        assert!(
            results
                .iter()
                .flat_map(|(_, got)| &got.values)
                .all(|value| (0.0..=1.0001).contains(value)),
            "{node}"
        );
    }
}
