//! ElasticTransform and GridDistortion, on images whose values are their own positions.

use super::{ragged, results};
use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};

fn positions(count: usize, [height, width]: [usize; 2]) -> Vec<TestImage> {
    vec![
        TestImage::from_fn(DType::F32, Layout::Chw, [height, width, 2], |y, x, c| [y, x][c] as f64);
        count
    ]
}

#[test]
fn without_strength_nothing_moves() {
    for node in
        ["ElasticTransform(alpha: 0)", "GridDistortion(distort_limit: 0, interp_type: Nearest)"]
    {
        for layout in [Layout::Hwc, Layout::Chw, Layout::Hw] {
            let inputs = ragged(DType::U8, layout);
            results(node, &inputs)
                .iter()
                .zip(&inputs)
                .for_each(|(got, input)| got.assert_is(input, node));
        }
    }
}

#[test]
fn elastic_shifts_are_as_large_as_torchvisions_and_never_fold() {
    for (alpha, sigma) in [(50.0, 5.0), (250.0, 5.0)] {
        // The deviation of uniform noise of ±alpha / 2 under a Gaussian blur.
        let kernel =
            Vec::from_iter((-20..=20).map(|at| (-0.5 * (f64::from(at) / sigma).powi(2)).exp()));
        let squares = kernel.iter().map(|weight| weight * weight).sum::<f64>()
            / kernel.iter().sum::<f64>().powi(2);
        let (expected, mut shifts) = (alpha / 2.0 / 3f64.sqrt() * squares, Vec::new());
        for got in results(
            &format!("ElasticTransform(alpha: {alpha}, sigma: {sigma})"),
            &positions(12, [200, 240]),
        ) {
            for (y, x) in (12..187).flat_map(|y| (12..227).map(move |x| (y, x))) {
                shifts.extend([got.at(y, x, 0) - y as f64, got.at(y, x, 1) - x as f64]);
                let [down, across] = [(1, 0), (0, 1)]
                    .map(|(dy, dx)| [0, 1].map(|c| got.at(y + dy, x + dx, c) - got.at(y, x, c)));
                assert!(down[0] * across[1] > down[1] * across[0], "a fold at ({y}, {x})");
            }
        }
        let deviation =
            (shifts.iter().map(|shift| shift * shift).sum::<f64>() / shifts.len() as f64).sqrt();
        assert!((deviation / expected - 1.0).abs() < 0.08, "{deviation} for {expected}");
    }
}

#[test]
fn elastic_fills_what_comes_from_outside() {
    let inputs = [TestImage::from_fn(DType::U8, Layout::Hwc, [60, 60, 2], |_, _, _| 1.0)];
    let got =
        &results("ElasticTransform(alpha: 200, fill_value: [7, 8], interp_type: Nearest)", &inputs)
            [0];
    assert!(got.values.chunks(2).all(|pixel| pixel == [1.0, 1.0] || pixel == [7.0, 8.0]));
    assert!(got.values.contains(&7.0) && !got.window([9, 9], [42, 42]).values.contains(&7.0));
}

#[test]
fn grid_distortion_stretches_whole_rows_and_columns_evenly() {
    for got in results(
        "GridDistortion(num_steps: 4, distort_limit: [-0.2, 0.2])",
        &positions(5, [80, 120]),
    ) {
        for (axis, cell) in [(0, 20), (1, 30)] {
            let source =
                |at, across| if axis == 0 { got.at(at, across, 0) } else { got.at(across, at, 1) };
            let slopes = [0, 1, 2, 3].map(|n| {
                let [first, middle, last] = [2, 9, 16].map(|at| source(n * cell + at, 3));
                assert!(
                    (first + last - 2.0 * middle).abs() < 1e-3
                        && (middle - source(n * cell + 9, 70)).abs() < 1e-3
                );
                (last - first) / 14.0
            });
            assert!((slopes.iter().sum::<f64>() - 4.0).abs() < 1e-3, "{slopes:?}");
            let range =
                slopes.into_iter().fold(0.0, f64::max) / slopes.into_iter().fold(9.0, f64::min);
            assert!((1.01..1.501).contains(&range), "{slopes:?}");
        }
    }
}
