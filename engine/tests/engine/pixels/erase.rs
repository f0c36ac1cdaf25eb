//! The operators that hide parts of an image.

use super::{ragged, results};
use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};

fn ones(dtype: DType, layout: Layout, size: [usize; 3], count: usize) -> Vec<TestImage> {
    vec![TestImage::from_fn(dtype, layout, size, |_, _, _| 1.0); count]
}

/// The corner and the size of what isn't 1 any more, which must be one rectangle.
fn hole(image: &TestImage) -> Option<([usize; 2], [usize; 2])> {
    let all = (0..image.size[0]).flat_map(|y| (0..image.size[1]).map(move |x| [y, x]));
    let hidden: Vec<_> = all.filter(|&[y, x]| image.at(y, x, 0) != 1.0).collect();
    let (first, last) = (*hidden.first()?, *hidden.last()?);
    let size = [0, 1].map(|axis| last[axis] + 1 - first[axis]);
    assert_eq!(hidden.len(), size[0] * size[1]);
    Some((first, size))
}

/// The answers are DALI's.
#[test]
fn erase_drops_the_fractions_of_its_edges() {
    for (arguments, columns) in [
        ("anchor: 2.4, shape: 3.4", Some((2, 3))),
        ("anchor: 2.6, shape: 3.6", Some((2, 4))),
        ("anchor: -1.5, shape: 4", Some((0, 2))),
        ("anchor: 8, shape: 3, centered_anchor: true", Some((6, 3))),
        ("anchor: 8.7, shape: 3.7, centered_anchor: true", Some((6, 4))),
        ("anchor: 0.33, shape: 0.28, normalized: true", Some((6, 6))),
        ("anchor: 0.33, shape: 0.28, normalized: true, centered_anchor: true", Some((3, 6))),
        ("anchor: 8, shape: -3", None),
    ] {
        let node = format!(r#"Erase(axis_names: "W", {arguments})"#);
        let got = hole(&results(&node, &ones(DType::U8, Layout::Hw, [2, 20, 1], 1))[0]);
        assert_eq!(got, columns.map(|(x, width)| ([0, x], [2, width])), "{node}");
    }
}

#[test]
fn random_erasing_keeps_to_its_area_and_ratio_and_reaches_every_edge() {
    let node = "RandomErasing(scale: [0.1, 0.2], ratio: [2, 3], value: [7, 8, 9])";
    let erased = results(node, &ones(DType::U8, Layout::Chw, [40, 30, 3], 200));
    let mut reached = [false; 4];
    for image in &erased {
        let ([y, x], [height, width]) = hole(image).unwrap();
        assert!((108..260).contains(&(height * width)), "{height}×{width}");
        assert!((1.8..3.4).contains(&(height as f64 / width as f64)), "{height}×{width}");
        assert_eq!([0, 1, 2].map(|channel| image.at(y, x, channel)), [7.0, 8.0, 9.0]);
        let touches = [y == 0, x == 0, y + height == 40, x + width == 30];
        reached = [0, 1, 2, 3].map(|edge| reached[edge] || touches[edge]);
    }
    assert_eq!(reached, [true; 4]);
    let whole = results("RandomErasing(scale: 1)", &ones(DType::U8, Layout::Hw, [9, 9, 1], 9));
    assert!(whole.iter().all(|image| hole(image).is_none()));
}

#[test]
fn random_erasing_fills_with_normal_noise() {
    let nodes = r#""x": Feed(), "y": RandomErasing(input: From("x"), scale: 0.25, ratio: 1, value: 5, noise: 2)"#;
    let inputs = tensors(&ones(DType::F32, Layout::Chw, [100, 100, 3], 2));
    for backend in backends() {
        let batches = run(&graph(nodes, &["y"]), fed(on(backend), &[("x", inputs.clone())]));
        let mut noise: Vec<f64> = samples(&batches, "y").iter().flat_map(values).collect();
        noise.retain(|&value| value != 1.0);
        assert_eq!(noise.len(), 2 * 50 * 50 * 3);
        let counter =
            |power| noise.iter().map(|v| ((v - 5.0) / 2.0).powi(power)).sum::<f64>() / 15e3;
        let moments = [counter(1), counter(2) - 1.0, counter(4) / 3.0 - 1.0];
        assert!(moments.iter().all(|gap| gap.abs() < 0.07), "{moments:?}");
        noise.sort_by(f64::total_cmp);
        noise.dedup();
        assert!(noise.len() > 14_900, "channels or samples share their noise");
    }
}

#[test]
fn grid_mask_hides_squares() {
    let node = "GridMask(tile: 5, ratio: 0.4, shift_x: 1, shift_y: -3, fill_value: 9)";
    for layout in [Layout::Hwc, Layout::Chw, Layout::Hw] {
        let inputs = ragged(DType::U8, layout);
        for (got, input) in results(node, &inputs).iter().zip(&inputs) {
            let expected = TestImage::from_fn(DType::U8, layout, input.size, |y, x, c| {
                if (x + 4) % 5 < 2 && (y + 3) % 5 < 2 { 9.0 } else { input.at(y, x, c) }
            });
            got.assert_is(&expected, node);
        }
    }
    let turned =
        results("GridMask(tile: 6, angle: 0.3)", &ones(DType::U8, Layout::Hw, [7, 14, 1], 1));
    let drawn: String = turned[0].values.iter().map(f64::to_string).collect();
    let dali = "00001110001111 10001111111111 10001111111111 11111111111111 11111111000111 11111111000111 11000111100011";
    assert_eq!(drawn, dali.replace(' ', ""));
}

#[test]
fn coarse_dropout_takes_shares_or_pixels_and_draws_its_count() {
    let inputs = ones(DType::U8, Layout::Hwc, [50, 60, 1], 60);
    let node = "CoarseDropout(num_holes_range: 1, hole_height_range: [0.2, 0.3], hole_width_range: [59, 99])";
    let sizes: Vec<_> = results(node, &inputs).iter().map(|got| hole(got).unwrap().1).collect();
    assert!(sizes.iter().all(|size| (10..15).contains(&size[0]) && size[1] >= 59), "{sizes:?}");
    assert!(sizes.iter().any(|size| size[1] == 59) && sizes.iter().any(|size| size[1] == 60));

    let node = "CoarseDropout(num_holes_range: [0, 3], hole_height_range: 1, hole_width_range: 1)";
    let hidden = |got: &TestImage| got.values.iter().filter(|&&value| value == 0.0).count();
    let counts = std::collections::BTreeSet::from_iter(results(node, &inputs).iter().map(hidden));
    assert_eq!(counts, [0, 1, 2, 3].into());
}
