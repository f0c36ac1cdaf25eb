//! Blurs, kernels and JPEG's damage.

use super::*;

/// Where a position outside an axis reads, if anywhere.
type Border = fn(i64, usize) -> Option<usize>;

const MIRROR: Border = |at, len| Some(mirrored(at, len));
const REPEAT: Border = |at, len| Some(at.clamp(0, len as i64 - 1) as usize);
const FILL: f64 = 77.0;

/// The values of a window of `size`, row by row, whose element `anchor` is at the position.
fn window(
    input: &TestImage,
    [y, x, c]: [usize; 3],
    size: [usize; 2],
    anchor: [usize; 2],
    border: Border,
) -> Vec<f64> {
    let value = |at: usize| {
        let row = border((y + at / size[1]) as i64 - anchor[0] as i64, input.size[0])?;
        let column = border((x + at % size[1]) as i64 - anchor[1] as i64, input.size[1])?;
        Some(input.at(row, column, c))
    };
    (0..size[0] * size[1]).map(|at| value(at).unwrap_or(FILL)).collect()
}

fn correlated(
    input: &TestImage,
    weights: &[f64],
    size: [usize; 2],
    anchor: [usize; 2],
    border: Border,
) -> TestImage {
    like(input, |y, x, c| {
        window(input, [y, x, c], size, anchor, border).iter().zip(weights).map(|(a, b)| a * b).sum()
    })
}

#[test]
fn gaussian_blur_derives_sigma_and_window_from_each_other() {
    let cases = [
        ("sigma: [1.1, 0.6]", [1.1, 0.6], [9, 5]),
        ("window_size: [3, 7]", [0.8, 1.4], [3, 7]),
        ("sigma: 4, window_size: 5", [4.0; 2], [5; 2]),
    ];
    for (arguments, sigma, size) in cases {
        let anchor = size.map(|side| side / 2);
        let bell = |axis: usize, at: usize| {
            (-0.5 * ((at as f64 - anchor[axis] as f64) / sigma[axis]).powi(2)).exp()
        };
        let bells = Vec::from_iter(
            (0..size[0] * size[1]).map(|at| bell(0, at / size[1]) * bell(1, at % size[1])),
        );
        let weights = Vec::from_iter(bells.iter().map(|weight| weight / bells.iter().sum::<f64>()));
        for (inputs, slack) in [(bytes(), 1.0), (images(DType::F32, 1.0, &[3]), 1e-5)] {
            assert_gives(&format!("GaussianBlur({arguments})"), &inputs, slack, |input| {
                correlated(input, &weights, size, anchor, MIRROR)
            });
        }
    }
}

#[test]
fn filter_correlates_with_every_border() {
    let borders: [(&str, Border); 5] = [
        ("Reflect101", MIRROR),
        ("Clamp", REPEAT),
        ("Wrap", |at, len| Some(at.rem_euclid(len as i64) as usize)),
        ("Reflect1001", |at, len| {
            (0..len).chain((0..len).rev()).nth(at.rem_euclid(2 * len as i64) as usize)
        }),
        ("Constant", |at, len| usize::try_from(at).ok().filter(|&at| at < len)),
    ];
    let (kernel, weights) = (
        "[[0.5, -1, 0.25, 0], [1, 0.125, -0.25, 0.5]]",
        [0.5, -1.0, 0.25, 0.0, 1.0, 0.125, -0.25, 0.5],
    );
    for (name, border) in borders {
        let node = format!(
            "Filter(filter: {kernel}, anchor: [0, -1], border: {name}, fill_value: {FILL})"
        );
        assert_gives(&node, &bytes(), 0.0, |input| {
            correlated(input, &weights, [2, 4], [0, 2], border)
        });
    }
    let mut large = bytes();
    large.retain(|input| input.size[1] > 1);
    assert_gives(
        &format!("Filter(filter: {kernel}, mode: Valid, dtype: F32)"),
        &large,
        0.0,
        |input| {
            let floats = TestImage { dtype: DType::F32, ..input.clone() };
            correlated(&floats, &weights, [2, 4], [0, 0], MIRROR)
                .window([0, 0], [input.size[0] - 1, input.size[1] - 3])
        },
    );
}

#[test]
fn median_blur_takes_the_middle_of_its_window() {
    let input = [TestImage::noise(&mut TestRng::new(3), DType::U8, Layout::Hwc, [19, 17, 1])];
    let squares = (1..=15).step_by(2).map(|side| ([side; 2], &input[..]));
    for (size, inputs) in
        squares.chain([([3, 5], &bytes()[..]), ([13, 3], &input), ([1, 9], &input)])
    {
        assert_gives(&format!("MedianBlur(window_size: {size:?})"), inputs, 0.0, |input| {
            like(input, |y, x, c| {
                let mut values = window(input, [y, x, c], size, size.map(|side| side / 2), REPEAT);
                values.sort_by(f64::total_cmp);
                values[values.len() / 2]
            })
        });
    }
}

#[test]
fn motion_blur_draws_a_centred_line() {
    for (angle, size) in [(0, [1, 5]), (90, [5, 1])] {
        assert_gives(
            &format!("MotionBlur(blur_limit: 5, angle_range: {angle})"),
            &bytes(),
            0.0,
            |input| correlated(input, &[0.2; 5], size, size.map(|side| side / 2), MIRROR),
        );
    }
    let dot = TestImage::from_fn(DType::F32, Layout::Hw, [21, 21, 1], |y, x, _| {
        f64::from((y, x) == (10, 10))
    });
    for (_, got) in pairs("MotionBlur(blur_limit: [8, 13], angle_range: [40, 50])", &vec![dot; 12])
    {
        assert!((got.values.iter().sum::<f64>() - 1.0).abs() < 1e-4);
        assert!(gap(&got, &got.mirrored(true, true)) < 1e-5);
        assert!(got.at(8, 12, 0) > 0.04 && got.at(8, 8, 0) == 0.0);
    }
}

#[test]
fn sharpness_moves_inner_pixels_away_from_their_surroundings() {
    let weights = [1.0, 1.0, 1.0, 1.0, 5.0, 1.0, 1.0, 1.0, 1.0].map(|weight| weight / 13.0);
    assert_gives("Sharpness(sharpness_factor: 2.5)", &bytes(), 0.0, |input| {
        let smooth = correlated(input, &weights, [3, 3], [1, 1], MIRROR);
        recoloured(input, |y, x, c| {
            let is_inner =
                (1..input.size[0] - 1).contains(&y) && (1..input.size[1] - 1).contains(&x);
            let base = if is_inner { &smooth } else { input };
            (2.5 * input.at(y, x, c) - 1.5 * base.at(y, x, c)).floor()
        })
    });
}

#[test]
fn jpeg_distortion_of_grey_is_a_real_round_trip() {
    // This encoder drops a coefficient's fraction before it divides, which is harmless only where
    // all steps are even, as at this quality.
    assert_gives(
        "JpegCompressionDistortion(quality: 25)",
        &images(DType::U8, 255.0, &[1]),
        1.0,
        |input| {
            let ([height, width, _], mut file) = (input.size, Vec::new());
            let levels = Vec::from_iter(input.values.iter().map(|&level| level as u8));
            image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, 25)
                .encode(&levels, width as u32, height as u32, image::ExtendedColorType::L8)
                .unwrap();
            let decoded = image::load_from_memory(&file).unwrap().into_luma8().into_raw();
            like(input, |y, x, _| decoded[y * width + x].into())
        },
    );
}

#[test]
fn jpeg_distortion_halves_colour_even_at_its_best() {
    assert_gives(
        "JpegCompressionDistortion(quality: 100)",
        &images(DType::U8, 255.0, &[3, 4]),
        4.0,
        |input| {
            let [height, width, channels] = input.size;
            let colour = TestImage::from_fn(DType::F32, input.layout, input.size, |y, x, c| {
                input.at(y, x, c) - luma(input, y, x)
            });
            let half = TestImage::from_fn(
                DType::F32,
                input.layout,
                [height.div_ceil(2), width.div_ceil(2), channels],
                |y, x, c| mean(&window(&colour, [2 * y, 2 * x, c], [2, 2], [0, 0], REPEAT)),
            );
            recoloured(input, |y, x, c| {
                let near = window(&half, [y / 2, x / 2, c], [2, 2], [1 - y % 2, 1 - x % 2], REPEAT);
                let fractions = |at: usize| if at % 2 == 1 { [0.75, 0.25] } else { [0.25, 0.75] };
                luma(input, y, x)
                    + (0..4)
                        .map(|at| near[at] * fractions(y)[at / 2] * fractions(x)[at % 2])
                        .sum::<f64>()
            })
        },
    );
}
