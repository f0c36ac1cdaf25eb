//! Noise, by its statistics.

use super::*;

fn flat(dtype: DType, level: f64) -> TestImage {
    TestImage::from_fn(dtype, Layout::Hwc, [100, 110, 3], |_, _, _| level)
}

fn fraction(values: &[f64], counts: impl Fn(f64) -> bool) -> f64 {
    values.iter().filter(|&&value| counts(value)).count() as f64 / values.len() as f64
}

#[test]
fn gaussian_noise_is_normal_and_independent() {
    let level = flat(DType::F32, 10.0);
    for results in runs("GaussianNoise(mean: 3, stddev: 2)", &[level.clone(), level]) {
        let [first, second] = [0, 1]
            .map(|n| Vec::from_iter(results[n].values.iter().map(|value| (value - 13.0) / 2.0)));
        for (bound, expected) in
            [(-2.0, 0.0228), (-1.0, 0.1587), (0.0, 0.5), (0.5, 0.6915), (2.0, 0.9772)]
        {
            assert!((fraction(&first, |z| z < bound) - expected).abs() < 0.008, "{bound}");
        }
        for other in [&first[1..], &first[2..], &first[3..], &first[330..], &second] {
            assert!(
                mean(&Vec::from_iter(first.iter().zip(other).map(|(a, b)| a * b))).abs() < 0.02
            );
        }
    }
}

#[test]
fn shot_noise_counts_follow_poissons_law() {
    let inputs = [-3.0, 0.0, 0.6, 7.9, 8.1, 25.0, 200.0].map(|level| flat(DType::F32, level));
    for (input, got) in pairs("ShotNoise(factor: 2)", &inputs) {
        let expected = input.values[0].max(0.0) / 2.0;
        let (mut chance, mut total) = ((-expected).exp(), 0.0);
        for count in (0..(2.0 * expected) as u8 + 9).map(f64::from) {
            total += chance;
            chance *= expected / (count + 1.0);
            assert!(
                (fraction(&got.values, |value| value <= 2.0 * count) - total).abs() < 0.01,
                "{count} of {expected}"
            );
        }
        assert_eq!(fraction(&got.values, |value| value % 2.0 == 0.0), 1.0);
    }
    assert_gives("ShotNoise(factor: 0)", &bytes(), 0.0, TestImage::clone);
}

#[test]
fn salt_and_pepper_hit_their_shares_of_pixels_or_of_values() {
    for (dtype, salt, grey, per_channel) in
        [(DType::U8, 255.0, 9.0, false), (DType::F32, 1.0, 0.5, true)]
    {
        let node = format!(
            "SaltAndPepperNoise(prob: 0.2, salt_vs_pepper: 0.75, per_channel: {per_channel})"
        );
        for (_, got) in pairs(&node, &[flat(dtype, grey)]) {
            for (level, expected) in [(salt, 0.15), (0.0, 0.05), (grey, 0.8)] {
                assert!(
                    (fraction(&got.values, |value| value == level) - expected).abs() < 0.012,
                    "{node}"
                );
            }
            assert_eq!(got.values.chunks(3).any(|pixel| pixel != [pixel[0]; 3]), per_channel);
        }
    }
}

#[test]
fn what_has_steps_takes_the_same_ones_on_every_back_end() {
    let nodes = [
        "GaussianNoise(stddev: 30)",
        "ShotNoise()",
        "SaltAndPepperNoise()",
        "JpegCompressionDistortion(quality: Integer(1, 100))",
        "Clahe(clip_limit: 4, tiles_x: 2, tiles_y: 2)",
        "ColorJitter(brightness: 0.8, contrast: 0.8, saturation: 0.8, hue: 0.2)",
    ];
    let inputs = bytes();
    for node in nodes {
        let expected = test_images(
            &run(&around(node), fed(cpu().threads(1), &[("x", tensors(&inputs))])),
            "y",
        );
        for results in runs(node, &inputs) {
            assert!(
                results.iter().zip(&expected).all(|(got, expected)| gap(got, expected) <= 1.0),
                "{node}"
            );
        }
    }
}
