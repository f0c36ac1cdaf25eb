//! Resize and RandomResizedCrop.

use super::ragged;
use super::reference::Resize;
use crate::support::*;
use pasteup_ir::tensor::{DType, Layout, Tensor};
use pasteup_runtime::run::Backend;

const FILTERS: [&str; 4] = ["Nearest", "Linear", "Cubic", "Lanczos3"];

/// Filters for shrinking and enlarging, `antialias`, and `dtype`.
type Setting = ([&'static str; 2], bool, Option<DType>);

fn every_filter() -> Vec<Setting> {
    FILTERS
        .iter()
        .flat_map(|&filter| [true, false].map(|widen| ([filter; 2], widen, None)))
        .collect()
}

fn pairs<T: Copy>(pairs: &[[T; 2]], number: fn(T) -> f64) -> Vec<Tensor> {
    pairs.iter().map(|pair| numbers(&[2], pair.map(number))).collect()
}

fn random_sizes(count: usize) -> Vec<[usize; 2]> {
    let rng = &mut TestRng::new(3);
    (0..count)
        .map(|_| [rng.pick(&[1, 2, 7, 16, 33, 50]), rng.pick(&[1, 3, 8, 16, 45, 70])])
        .collect()
}

/// Resizes each input to its size, once for each setting.
fn equals_reference(inputs: &[TestImage], sizes: &[[usize; 2]], settings: &[Setting]) {
    let mut nodes = r#""x": Feed(), "size": Feed(),"#.to_owned();
    for (index, ([min, mag], antialias, dtype)) in settings.iter().enumerate() {
        let filters = if min == mag {
            format!("interp_type: {min}")
        } else {
            format!("min_filter: {min}, mag_filter: {mag}")
        };
        let dtype = dtype.map(|dtype| format!("dtype: {dtype}")).unwrap_or_default();
        nodes += &format!(
            r#""{index}": Resize(input: From("x"), size: From("size"), {filters}, antialias: {antialias}, {dtype}),"#
        );
    }
    let outputs: Vec<_> = (0..settings.len()).map(|index| index.to_string()).collect();
    let feeds = [("x", tensors(inputs)), ("size", pairs(sizes, |side| side as f64))];
    for backend in backends() {
        let batches = run(&graph(&nodes, &outputs), fed(on(backend), &feeds));
        for (output, setting @ &(filters, antialias, dtype)) in outputs.iter().zip(settings) {
            for (n, got) in test_images(&batches, output).iter().enumerate() {
                let resize = Resize { filters, antialias, size: sizes[n], roi: None, dtype };
                resize.assert_gives(&inputs[n], got, &format!("{backend}, {setting:?}"));
            }
        }
    }
}

#[test]
fn every_filter_shrinks_and_enlarges_bytes_and_floats() {
    for dtype in [DType::U8, DType::F32] {
        let inputs = ragged(dtype, Layout::Hwc);
        equals_reference(&inputs, &random_sizes(inputs.len()), &every_filter());
    }
}

#[test]
fn very_large_factors() {
    let cases = [
        ([3, 3000, 3], [3, 2]),
        ([3000, 3, 1], [2, 3]),
        ([400, 500, 3], [1, 1]),
        ([2, 2, 3], [3, 3000]),
        ([1, 1, 4], [1500, 2]),
        ([700, 2, 3], [2, 90]),
    ];
    for dtype in [DType::U8, DType::F32] {
        let inputs =
            cases.map(|(size, _)| TestImage::noise(&mut TestRng::new(4), dtype, Layout::Hwc, size));
        equals_reference(&inputs, &cases.map(|(_, size)| size), &every_filter());
    }
}

#[test]
fn shrinking_and_enlarging_may_have_filters_of_their_own() {
    let inputs = ragged(DType::U8, Layout::Hwc);
    let settings = [["Nearest", "Cubic"], ["Lanczos3", "Nearest"], ["Linear", "Lanczos3"]];
    equals_reference(
        &inputs,
        &random_sizes(inputs.len()),
        &settings.map(|filters| (filters, true, None)),
    );
}

#[test]
fn every_type_resizes_to_itself_and_to_others() {
    for dtype in DTYPES {
        let inputs: Vec<_> =
            ragged(dtype, Layout::Hwc).into_iter().filter(|input| input.size[2] == 3).collect();
        let other = if dtype == DType::F32 { DType::U8 } else { DType::F32 };
        let settings = [
            (["Cubic"; 2], true, None),
            (["Nearest"; 2], true, None),
            (["Linear"; 2], true, Some(other)),
        ];
        equals_reference(&inputs, &random_sizes(inputs.len()), &settings);
    }
}

#[test]
fn chw_and_hw_keep_their_layout() {
    for layout in [Layout::Chw, Layout::Hw] {
        let inputs = ragged(DType::U8, layout);
        equals_reference(&inputs, &random_sizes(inputs.len()), &[(["Linear"; 2], true, None)]);
    }
}

#[test]
fn nearest_keeps_integers_that_f32_cannot_hold() {
    let input = TestImage::noise(&mut TestRng::new(6), DType::I32, Layout::Hwc, [5, 7, 3]);
    let doubled = TestImage::from_fn(DType::I32, Layout::Hwc, [10, 14, 3], |y, x, c| {
        input.at(y / 2, x / 2, c)
    });
    let nodes =
        r#""x": Feed(), "y": Resize(input: From("x"), size: [10, 14], interp_type: Nearest)"#;
    for backend in backends() {
        let batches = run(&graph(nodes, &["y"]), fed(on(backend), &[("x", vec![input.tensor()])]));
        test_images(&batches, "y")[0].assert_is(&doubled, &backend.to_string());
    }
}

#[test]
fn a_region_is_shown_and_a_negative_size_or_a_backwards_region_mirrors() {
    let (inputs, rng) = (ragged(DType::U8, Layout::Hwc), &mut TestRng::new(7));
    let sizes = random_sizes(inputs.len());
    let (mut starts, mut ends, mut signed) = (Vec::new(), Vec::new(), Vec::new());
    for (input, size) in inputs.iter().zip(&sizes) {
        let [rows, columns] = [0, 1].map(|axis| {
            let quarters = input.size[axis] as i64 * 4;
            let beyond = rng.pick(&[0, 0, 50]);
            let start = rng.between(-beyond, quarters - 1);
            let span =
                [start, rng.between(start + 1, quarters + beyond)].map(|edge| edge as f64 / 4.0);
            rng.pick(&[span, [span[1], span[0]]])
        });
        starts.push([rows[0], columns[0]]);
        ends.push([rows[1], columns[1]]);
        signed.push(size.map(|side| side as f64 * rng.pick(&[1.0, -1.0])));
    }
    let region =
        r#"input: From("x"), size: From("size"), roi_start: From("start"), roi_end: From("end")"#;
    let nodes = FILTERS
        .map(|filter| format!("{filter:?}: Resize({region}, interp_type: {filter})"))
        .join(",");
    let nodes = format!(r#""x": Feed(), "size": Feed(), "start": Feed(), "end": Feed(), {nodes}"#);
    let [size, start, end] = [&signed, &starts, &ends].map(|all| pairs(all, |value| value));
    let feeds = [("x", tensors(&inputs)), ("size", size), ("start", start), ("end", end)];
    for backend in backends() {
        let batches = run(&graph(&nodes, &FILTERS), fed(on(backend), &feeds));
        for filter in FILTERS {
            for (n, got) in test_images(&batches, filter).iter().enumerate() {
                let resize =
                    Resize { roi: Some([starts[n], ends[n]]), ..Resize::new(filter, sizes[n]) };
                let got = got.mirrored(signed[n][0] < 0.0, signed[n][1] < 0.0);
                resize.assert_gives(&inputs[n], &got, &format!("{backend}, {filter}, sample {n}"));
            }
        }
    }
}

#[test]
fn random_resized_crop_sees_nothing_outside_its_window() {
    let inputs = ragged(DType::U8, Layout::Hwc);
    let crop = |backend, inputs: &[TestImage], arguments: &str| {
        let nodes =
            format!(r#""x": Feed(), "y": RandomResizedCrop(input: From("x"), {arguments})"#);
        test_images(&run(&graph(&nodes, &["y"]), fed(on(backend), &[("x", tensors(inputs))])), "y")
    };
    // The same node draws the same windows of images whose pixels are their own positions.
    let positions = |input: &TestImage| {
        let size = [input.size[0], input.size[1], 2];
        TestImage::from_fn(DType::U8, Layout::Hwc, size, |y, x, c| [y, x][c] as f64)
    };
    let positions: Vec<_> = inputs.iter().map(positions).collect();
    let windows = crop(Backend::Cpu, &positions, "size: [40, 180], interp_type: Nearest");
    for backend in backends() {
        for (n, got) in
            crop(backend, &inputs, "size: [17, 24], interp_type: Cubic").iter().enumerate()
        {
            let corner = [0, 1].map(|c| windows[n].at(0, 0, c) as usize);
            let size = [0, 1].map(|c| windows[n].at(39, 179, c) as usize + 1 - corner[c]);
            let window = inputs[n].window(corner, size);
            Resize::new("Cubic", [17, 24]).assert_gives(&window, got, &backend.to_string());
        }
    }
}
