//! Crop, Flip, Cast and CropMirrorNormalize.

use super::ragged;
use crate::support::*;
use pasteup_ir::tensor::{DType, Layout, Tensor, TensorInfo};

const LAYOUTS: [Layout; 3] = [Layout::Hwc, Layout::Chw, Layout::Hw];

fn scalars(values: impl Iterator<Item = f64>) -> Vec<Tensor> {
    values.map(|value| numbers(&[], [value])).collect()
}

#[test]
fn flip_mirrors_each_sample_as_it_is_told() {
    let nodes = r#""x": Feed(), "h": Feed(), "v": Feed(),
        "y": Flip(input: From("x"), horizontal: From("h"), vertical: From("v"))"#;
    let forms = [
        (DType::U8, Layout::Hwc),
        (DType::U8, Layout::Chw),
        (DType::I32, Layout::Hwc),
        (DType::F16, Layout::Hw),
    ];
    // Types and layouts may differ within a batch, too.
    let inputs: Vec<_> =
        forms.into_iter().flat_map(|(dtype, layout)| ragged(dtype, layout)).collect();
    let flags = |bit: usize| scalars((0..inputs.len()).map(|n| f64::from(n & bit != 0)));
    let feeds = [("x", tensors(&inputs)), ("h", flags(1)), ("v", flags(2))];
    for backend in backends() {
        let batches = run(&graph(nodes, &["y"]), fed(on(backend), &feeds));
        for (n, got) in test_images(&batches, "y").iter().enumerate() {
            got.assert_is(
                &inputs[n].mirrored(n & 2 != 0, n & 1 != 0),
                &format!("{backend}, sample {n}"),
            );
        }
    }
}

#[test]
fn cast_rounds_and_saturates_between_all_types() {
    let edges = [
        0.0,
        0.49999997,
        0.5,
        1.5,
        2.5,
        254.5,
        255.5,
        256.0,
        2049.0,
        2051.0,
        32767.5,
        32768.0,
        65504.0,
        65519.0,
        65520.0,
        65535.5,
        8388609.0,
        16777217.0,
        2147483520.0,
        2147483648.0,
        4e9,
        1e19,
        1e30,
        1e-7,
        f64::INFINITY,
        f64::NAN,
    ];
    let size = [3, edges.len(), 2];
    let edge = |_, x: usize, c: usize| edges[x] * [1.0, -1.0][c];
    let inputs = DTYPES.map(|dtype| TestImage::from_fn(dtype, Layout::Hwc, size, edge));
    let names = DTYPES.map(|dtype| dtype.to_string());
    let nodes = DTYPES
        .map(|dtype| format!(r#""{dtype}": Cast(input: From("x"), dtype: {dtype})"#))
        .join(",");
    let graph = graph(&format!(r#""x": Feed(), {nodes}"#), &names);
    // What the inputs hold once they are tensors, as infinity saturates on the way in.
    let stored = tensors(&inputs);
    for backend in backends() {
        let batches = run(&graph, fed(on(backend), &[("x", stored.clone())]));
        for (dtype, name) in DTYPES.into_iter().zip(&names) {
            for (got, input) in
                test_images(&batches, name).iter().zip(stored.iter().map(TestImage::of))
            {
                let expected =
                    TestImage::from_fn(dtype, Layout::Hwc, size, |y, x, c| input.at(y, x, c));
                got.assert_is(&expected, &format!("{backend}, from {}", input.dtype));
            }
        }
    }
}

#[test]
fn cast_saturates_infinity_and_flip_keeps_all_64_bits() {
    let info = |dtype| TensorInfo { dtype, layout: Layout::Hw, shape: [1, 2][..].into() };
    let feeds = [
        (
            "floats",
            vec![Tensor::from_vec(info(DType::F32), vec![f32::INFINITY, f32::NEG_INFINITY])],
        ),
        ("longs", vec![Tensor::from_vec(info(DType::I64), vec![i64::MAX - 1, i64::MIN + 1])]),
    ];
    let nodes = r#""floats": Feed(), "longs": Feed(), "flip": Flip(input: From("longs")),
        "short": Cast(input: From("floats"), dtype: I16), "half": Cast(input: From("floats"), dtype: F16)"#;
    for backend in backends() {
        let batches = run(&graph(nodes, &["flip", "short", "half"]), fed(on(backend), &feeds));
        assert_eq!(
            samples(&batches, "flip")[0].to_vec::<i64>().unwrap(),
            [i64::MIN + 1, i64::MAX - 1]
        );
        assert_eq!(values(&samples(&batches, "short")[0]), [32767.0, -32768.0]);
        assert_eq!(values(&samples(&batches, "half")[0]), [65504.0, -65504.0]);
    }
}

/// A window's size, and its position from 0 to 1, each as `[y, x]`.
type Window = ([usize; 2], [f64; 2]);

const WINDOW: &str =
    r#"input: From("x"), crop: From("size"), crop_pos_y: From("top"), crop_pos_x: From("left")"#;
const WINDOW_FEEDS: &str = r#""x": Feed(), "size": Feed(), "top": Feed(), "left": Feed()"#;

fn windows(inputs: &[TestImage]) -> (Vec<Window>, Vec<(&'static str, Vec<Tensor>)>) {
    let rng = &mut TestRng::new(8);
    let window = |input: &TestImage| {
        let size = [0, 1].map(|axis| 1 + rng.below(input.size[axis] + 5));
        (size, [0, 1].map(|_| rng.below(9) as f64 / 8.0))
    };
    let windows: Vec<Window> = inputs.iter().map(window).collect();
    let sizes =
        windows.iter().map(|(size, _)| numbers(&[2], size.map(|side| side as f64))).collect();
    let [top, left] =
        [0, 1].map(|axis| scalars(windows.iter().map(|(_, position)| position[axis])));
    (windows, vec![("x", tensors(inputs)), ("size", sizes), ("top", top), ("left", left)])
}

fn corner(input: &TestImage, (size, position): Window) -> [i64; 2] {
    [0, 1]
        .map(|axis| (position[axis] * (input.size[axis] as f64 - size[axis] as f64)).round() as i64)
}

#[test]
fn crop_pads_or_trims_a_window_that_is_too_large() {
    let inputs: Vec<_> = LAYOUTS.into_iter().flat_map(|layout| ragged(DType::U8, layout)).collect();
    let (windows, feeds) = windows(&inputs);
    let nodes = format!(
        r#"{WINDOW_FEEDS}, "pad": Crop({WINDOW}, out_of_bounds_policy: Pad, fill_values: 77),
        "trim": Crop({WINDOW}, out_of_bounds_policy: TrimToShape, dtype: F32), "strict": Crop({WINDOW})"#
    );
    for backend in backends() {
        let batches = run(&graph(&nodes, &["pad", "trim"]), fed(on(backend), &feeds));
        for (name, dtype) in [("pad", DType::U8), ("trim", DType::F32)] {
            for (n, got) in test_images(&batches, name).iter().enumerate() {
                let (input, (mut size, position)) = (&inputs[n], windows[n]);
                if name == "trim" {
                    size = [0, 1].map(|axis| size[axis].min(input.size[axis]));
                }
                let [top, left] = corner(input, (size, position));
                let value = |y, x, c| input.get(top + y as i64, left + x as i64, c).unwrap_or(77.0);
                let expected = TestImage::from_fn(
                    dtype,
                    input.layout,
                    [size[0], size[1], input.size[2]],
                    value,
                );
                got.assert_is(&expected, &format!("{backend}, {name}, sample {n}"));
            }
        }
        let message = failure(&graph(&nodes, &["strict"]), fed(on(backend), &feeds));
        assert_says(
            &message,
            &["node \"strict\"", "doesn't fit in the 1×1 image", "out_of_bounds_policy"],
        );
    }
}

#[test]
fn crop_mirror_normalize_follows_its_formula() {
    let forms = [
        (DType::U8, Layout::Hwc),
        (DType::U8, Layout::Chw),
        (DType::U8, Layout::Hw),
        (DType::I16, Layout::Hwc),
    ];
    let inputs: Vec<_> =
        forms.into_iter().flat_map(|(dtype, layout)| ragged(dtype, layout)).collect();
    let (windows, mut feeds) = windows(&inputs);
    let (means, stds) = ([123.5, 116.25, 103.0, -7.0, 0.0], [58.5, 57.0, 3.0, 255.0, 1.0]);
    let per_channel = |all: [f64; 5]| {
        inputs
            .iter()
            .map(|input| numbers(&input.size[2..], all[..input.size[2]].to_vec()))
            .collect()
    };
    let mirror = scalars((0..inputs.len()).map(|n| (n % 2) as f64));
    feeds.extend([("mean", per_channel(means)), ("std", per_channel(stds)), ("mirror", mirror)]);
    let cases = [
        (DType::F32, Layout::Chw, false),
        (DType::F16, Layout::Chw, false),
        (DType::F16, Layout::Hwc, true),
        (DType::U8, Layout::Hwc, false),
    ];
    let mut nodes = format!(r#"{WINDOW_FEEDS}, "mean": Feed(), "std": Feed(), "mirror": Feed(),"#);
    for (index, (dtype, layout, padded)) in cases.iter().enumerate() {
        nodes += &format!(
            r#""{index}": CropMirrorNormalize({WINDOW}, mean: From("mean"), std: From("std"), mirror: From("mirror"),
            scale: 20, shift: 64, out_of_bounds_policy: Pad, fill_values: 9, dtype: {dtype}, output_layout: {:?}, pad_output: {padded}),"#,
            layout.name()
        );
    }
    for backend in backends() {
        let batches = run(&graph(&nodes, &["0", "1", "2", "3"]), fed(on(backend), &feeds));
        for (index, (dtype, layout, padded)) in cases.into_iter().enumerate() {
            for (n, got) in test_images(&batches, &index.to_string()).iter().enumerate() {
                let (input, [height, width]) = (&inputs[n], windows[n].0);
                let [top, left] = corner(input, windows[n]);
                let channels =
                    if padded { input.size[2].next_power_of_two() } else { input.size[2] };
                let [low, high] = [-1.0, 1.0].map(|side| {
                    let value = |y, x, c| {
                        input.get(top + y as i64, left + x as i64, c).map_or(9.0, |value| {
                            let exact = 20.0 * (value - means[c]) / stds[c] + 64.0;
                            exact + side * 1e-6 * (exact.abs() + 64.0)
                        })
                    };
                    TestImage::from_fn(dtype, layout, [height, width, channels], value)
                        .mirrored(false, n % 2 == 1)
                });
                got.assert_between(&low, &high, &format!("{backend}, case {index}, sample {n}"));
            }
        }
    }
}

#[test]
fn crop_mirror_normalize_makes_planes_of_a_whole_image_by_default() {
    let sizes = [[224, 224, 3], [8, 16, 3], [7, 13, 3], [1, 1, 3]];
    let inputs =
        sizes.map(|size| TestImage::noise(&mut TestRng::new(1), DType::U8, Layout::Hwc, size));
    let nodes = r#""x": Feed(), "F32": CropMirrorNormalize(input: From("x"), mean: [1, 2, 3], std: 4),
        "F16": CropMirrorNormalize(input: From("x"), mean: [1, 2, 3], std: [4], dtype: F16, mirror: 1)"#;
    for backend in backends() {
        let batches =
            run(&graph(nodes, &["F32", "F16"]), fed(on(backend), &[("x", tensors(&inputs))]));
        for dtype in [DType::F32, DType::F16] {
            for (got, input) in test_images(&batches, &dtype.to_string()).iter().zip(&inputs) {
                let value = |y, x, c| (input.at(y, x, c) - 1.0 - c as f64) / 4.0;
                let expected = TestImage::from_fn(dtype, Layout::Chw, input.size, value);
                got.assert_is(&expected.mirrored(false, dtype == DType::F16), &backend.to_string());
            }
        }
    }
}
