//! WarpAffine, Rotate, RandomAffine and Perspective.

use super::{ragged, results};
use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};

/// Warping from its definition, in `f64`.
struct Warp<'a> {
    /// Where an output point `[x, y]` comes from; `None` beyond the horizon.
    source: &'a dyn Fn([f64; 2]) -> Option<[f64; 2]>,
    size: [usize; 2],
    linear: bool,
    fill: Option<f64>,
    /// How far the engine's positions may be from these.
    doubt: f64,
}

impl Warp<'_> {
    /// The value at a point, and the largest size of those that went into it.
    fn sample(&self, input: &TestImage, [x, y]: [f64; 2], c: usize) -> (f64, f64) {
        let tap = |x: f64, y: f64| match self.fill {
            Some(fill) => input.get(y as i64, x as i64, c).unwrap_or(convert(fill, input.dtype)),
            None => input.at(
                (y as usize).min(input.size[0] - 1),
                (x as usize).min(input.size[1] - 1),
                c,
            ),
        };
        if !self.linear {
            return (tap(x.floor(), y.floor()), 0.0);
        }
        let (x, y) = (x - 0.5, y - 0.5);
        [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].iter().fold(
            (0.0, 0.0),
            |(sum, most), [right, down]| {
                let (column, row) = (x.floor() + right, y.floor() + down);
                let value = tap(column, row);
                let weight = (1.0 - (x - column).abs()) * (1.0 - (y - row).abs());
                (sum + value * weight, value.abs().max(most))
            },
        )
    }

    #[track_caller]
    fn assert_gives(&self, input: &TestImage, output: &TestImage, case: &str) {
        let size = [self.size[0], self.size[1], input.size[2]];
        let [low, high] = [-1.0, 1.0].map(|side: f64| {
            TestImage::from_fn(output.dtype, input.layout, size, |y, x, c| {
                let [x, y] = (self.source)([x as f64 + 0.5, y as f64 + 0.5]).unwrap_or([-9.0; 2]);
                let ends =
                    [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].map(|[right, down]| {
                        let (value, most) =
                            self.sample(input, [x + right * self.doubt, y + down * self.doubt], c);
                        side * value + most * (1e-6 + 2.0 * self.doubt)
                    });
                side * ends.into_iter().fold(f64::NEG_INFINITY, f64::max)
            })
        });
        output.assert_between(&low, &high, case);
    }
}

fn through(matrix: &[f64]) -> impl Fn([f64; 2]) -> Option<[f64; 2]> {
    move |[x, y]| {
        let row =
            |n: usize| matrix.get(3 * n..3 * n + 3).map_or(1.0, |m| m[0] * x + m[1] * y + m[2]);
        (row(2) > 0.0).then(|| [row(0) / row(2), row(1) / row(2)])
    }
}

fn noise(size: [usize; 3]) -> TestImage {
    TestImage::noise(&mut TestRng::new(5), DType::U8, Layout::Hwc, size)
}

#[test]
fn warp_affine_samples_every_type_and_layout() {
    let mut inputs: Vec<_> =
        DTYPES.into_iter().flat_map(|dtype| ragged(dtype, Layout::Hwc).split_off(28)).collect();
    inputs.extend(
        [Layout::Hwc, Layout::Chw, Layout::Hw]
            .into_iter()
            .flat_map(|layout| ragged(DType::U8, layout)),
    );
    // F32 holds these positions exactly.
    let matrix = [0.875, 0.25, -3.5, -0.125, 1.25, -1.0];
    for (filter, fill) in
        [("Linear", Some(114.0)), ("Linear", None), ("Nearest", Some(7.0)), ("Nearest", None)]
    {
        let filled = fill.map(|fill| format!(", fill_value: {fill}")).unwrap_or_default();
        let node = format!(
            "WarpAffine(matrix: {matrix:?}, size: [35, 41], interp_type: {filter}{filled})"
        );
        let warp = Warp {
            source: &through(&matrix),
            size: [35, 41],
            linear: filter == "Linear",
            fill,
            doubt: 0.0,
        };
        for (input, got) in inputs.iter().zip(results(&node, &inputs)) {
            assert_eq!(got.dtype, input.dtype);
            warp.assert_gives(input, &got, &node);
        }
    }
}

#[test]
fn a_forward_matrix_is_inverted_and_another_type_keeps_the_fractions() {
    let inputs = [noise([20, 30, 3])];
    let node = "WarpAffine(matrix: [[2, 0, 4], [0, 2, -6]], inverse_map: false, dtype: F32)";
    let source = through(&[0.5, 0.0, -2.0, 0.0, 0.5, 3.0]);
    let got = &results(node, &inputs)[0];
    assert_eq!(got.dtype, DType::F32);
    Warp { source: &source, size: [20, 30], linear: true, fill: None, doubt: 0.0 }
        .assert_gives(&inputs[0], got, node);
}

#[test]
fn perspective_divides_and_fills_what_is_beyond_the_horizon() {
    let inputs = ragged(DType::U8, Layout::Hwc);
    let matrix = [1.0, 0.125, -2.0, -0.25, 1.0, 1.0, -0.03125, 0.0078125, 1.0];
    for (sign, filter) in [(1.0, "Linear"), (-3.0, "Linear"), (1.0, "Nearest")] {
        let written = matrix.map(|value| value * sign);
        let node = format!(
            "Perspective(matrix: {written:?}, size: [30, 50], fill_value: 9, interp_type: {filter})"
        );
        let warp = Warp {
            source: &through(&matrix),
            size: [30, 50],
            linear: filter == "Linear",
            fill: Some(9.0),
            doubt: 1e-4,
        };
        for (input, got) in inputs.iter().zip(results(&node, &inputs)) {
            warp.assert_gives(input, &got, &node);
        }
    }
}

#[test]
fn a_random_perspective_keeps_the_middle_and_fills_the_rim() {
    let white = TestImage::from_fn(DType::U8, Layout::Hw, [40, 60, 1], |_, _, _| 255.0);
    let all = results("Perspective(distortion_scale: 0.5, interp_type: Nearest)", &vec![white; 8]);
    for got in &all {
        assert!(got.window([10, 15], [20, 30]).values.iter().all(|&value| value == 255.0));
        assert!(got.values.contains(&0.0));
    }
    assert_ne!(all[0].values, all[1].values);
}

#[test]
fn quarter_turns_are_exact_and_counter_clockwise() {
    let inputs = ragged(DType::U8, Layout::Hwc);
    for (input, got) in inputs.iter().zip(results("Rotate(angle: 90)", &inputs)) {
        let [height, width, channels] = input.size;
        let turned = |y: usize, x, c| input.at(x, width - 1 - y, c);
        got.assert_is(
            &TestImage::from_fn(input.dtype, input.layout, [width, height, channels], turned),
            "90°",
        );
    }
    for (input, got) in inputs.iter().zip(results("Rotate(angle: -180, fill_value: 1)", &inputs)) {
        got.assert_is(&input.mirrored(true, true), "180°");
    }
}

#[test]
fn rotate_sizes_its_canvas_as_dali_does() {
    for (arguments, size) in [
        ("45", [11, 12]),
        ("135", [12, 11]),
        ("45, keep_size: true", [8, 7]),
        ("45, size: [2.6, 20]", [3, 20]),
    ] {
        let got = &results(&format!("Rotate(angle: {arguments})"), &[noise([8, 7, 3])])[0];
        assert_eq!(got.size[..2], size, "{arguments}");
    }
}

#[test]
fn random_affine_composes_as_each_convention_says() {
    let inputs = [noise([30, 40, 3])];
    let (sin, cos) = 20f64.to_radians().sin_cos();
    let [along_x, along_y] = [10f64, -5.0].map(|degrees| degrees.to_radians().tan());
    let ultralytics = |[x, y]: [f64; 2]| {
        let [x, y] = [x - along_x * y, y - along_y * x].map(|at| at / (1.0 - along_x * along_y));
        [cos * x - sin * y, sin * x + cos * y]
    };
    let torchvision = |[x, y]: [f64; 2]| {
        let [x, y] = [cos * x + sin * y, cos * y - sin * x];
        [x + along_x * (y + along_y * x), y + along_y * x]
    };
    for convention in ["Ultralytics", "Torchvision"] {
        let source = |[x, y]: [f64; 2]| {
            let centred = [(x - 12.0) / 1.5, (y - 25.0) / 1.5];
            let [x, y] = if convention == "Ultralytics" {
                ultralytics(centred)
            } else {
                torchvision(centred)
            };
            Some([x + 20.0, y + 15.0])
        };
        let node = format!(
            "RandomAffine(degrees: [20, 20], scale: [1.5, 1.5], shear: [10, 10, -5, -5], size: [50, 24], fill_value: 114, convention: {convention})"
        );
        let warp =
            Warp { source: &source, size: [50, 24], linear: true, fill: Some(114.0), doubt: 1e-4 };
        warp.assert_gives(&inputs[0], &results(&node, &inputs)[0], &node);
    }
    results("RandomAffine(degrees: 0)", &inputs)[0].assert_is(&inputs[0], "no change");
}

#[test]
fn random_affine_shifts_as_far_as_it_may_and_no_further() {
    let dot = TestImage::from_fn(DType::U8, Layout::Hw, [21, 41, 1], |y, x, _| {
        f64::from([y, x] == [10, 20])
    });
    let all =
        results("RandomAffine(translate: [0.1, 0.2], convention: Torchvision)", &vec![dot; 200]);
    let places: Vec<_> =
        all.iter().map(|got| got.values.iter().position(|&value| value == 1.0).unwrap()).collect();
    let ends = |of: fn(&usize) -> usize| [places.iter().map(of).min(), places.iter().map(of).max()];
    assert_eq!(ends(|at| at / 41), [Some(8), Some(12)]);
    assert_eq!(ends(|at| at % 41), [Some(12), Some(28)]);
}

#[test]
fn an_attached_image_is_warped_at_its_own_scale_with_its_own_filter_and_fill() {
    let (image, depth) = (
        noise([10, 12, 3]),
        TestImage::noise(&mut TestRng::new(6), DType::U16, Layout::Hw, [20, 24, 1]),
    );
    let nodes = r#""x": Feed(), "d": Feed(),
        "both": Attach(input: From("x"), other: From("d"), name: "depth", fill_value: 999),
        "y": WarpAffine(input: From("both"), matrix: [1, 0.25, -3, 0, 0.75, 2], size: [9, 15]),
        "t": Targets(input: From("y"))"#;
    let source = through(&[1.0, 0.25, -6.0, 0.0, 0.75, 4.0]);
    let warp =
        Warp { source: &source, size: [18, 30], linear: false, fill: Some(999.0), doubt: 0.0 };
    for backend in backends() {
        let feeds = [("x", vec![image.tensor()]), ("d", vec![depth.tensor()])];
        let batches = run(&graph(nodes, &["t.depth"]), fed(on(backend), &feeds));
        warp.assert_gives(&depth, &test_images(&batches, "t.depth")[0], &backend.to_string());
    }
}

#[test]
fn mistakes_say_what_to_give() {
    for (node, words) in [
        ("WarpAffine(matrix: [1, 0, 0, 1]", "2 rows of 3"),
        ("WarpAffine(matrix: [1, 2, 0, 2, 4, 0]", "has an inverse"),
        ("Perspective(size: 9", "distortion_scale"),
        ("Rotate(angle: 1, keep_size: true, size: 9", "can't go with"),
        ("RandomAffine(scale: 1.5", "at most 1"),
        ("RandomAffine(degrees: [9, 1]", "backwards"),
        ("Rotate(angle: 1, fill_value: [1, 2]", "2 values for 3 channels"),
    ] {
        let graph = graph(&format!(r#""x": Feed(), "y": {node}, input: From("x"))"#), &["y"]);
        let options = fed(cpu(), &[("x", vec![noise([4, 4, 3]).tensor()])]);
        assert_says(&failure(&graph, options), &["\"y\"", words]);
    }
}
