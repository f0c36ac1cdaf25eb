//! Pad and Letterbox.

use super::{ragged, reference, results};
use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};

fn placed(input: &TestImage, [top, left]: [i64; 2], size: [usize; 3], fill: f64) -> TestImage {
    TestImage::from_fn(input.dtype, input.layout, size, |y, x, c| {
        input.get(y as i64 - top, x as i64 - left, c).unwrap_or(fill)
    })
}

#[test]
fn pad_grows_to_the_longest_or_to_a_shape_and_never_cuts() {
    type Size = fn([usize; 3]) -> [usize; 3];
    let cases: [(&str, Size); 4] = [
        ("", |_| [40, 180, 5]),
        (r#"axis_names: "HW", shape: [20, 40]"#, |[h, w, c]| [h.max(20), w.max(40), c]),
        (r#"axis_names: "WH", shape: [1, -1], align: [8, 32]"#, |[_, w, c]| {
            [64, w.next_multiple_of(8), c]
        }),
        (r#"axis_names: "C", shape: 4"#, |[h, w, c]| [h, w, c.max(4)]),
    ];
    for (dtype, layout) in [(DType::U8, Layout::Hwc), (DType::F32, Layout::Chw)] {
        let inputs = ragged(dtype, layout);
        for (arguments, size) in cases {
            let node = format!("Pad(fill_value: 7, {arguments})");
            for (input, got) in inputs.iter().zip(results(&node, &inputs)) {
                got.assert_is(&placed(input, [0, 0], size(input.size), 7.0), &node);
            }
        }
    }
}

#[test]
fn pad_evens_out_lists_of_numbers() {
    let rows = [0, 2, 1].map(|rows| numbers(&[rows, 2], (1..=2 * rows).map(|n| n as f64)));
    let nodes =
        r#""x": Feed(), "y": Pad(input: From("x"), axes: [0, -1], shape: [-1, 3], fill_value: -1)"#;
    for backend in backends() {
        let got =
            samples(&run(&graph(nodes, &["y"]), fed(on(backend), &[("x", rows.to_vec())])), "y");
        assert!(got.iter().all(|tensor| tensor.shape() == [2, 3]));
        let expected = [[-1; 6], [1, 2, -1, 3, 4, -1], [1, 2, -1, -1, -1, -1]];
        assert_eq!(
            got.iter().map(values).collect::<Vec<_>>(),
            expected.map(|row| row.map(f64::from))
        );
    }
}

#[test]
fn letterbox_fits_and_places_as_ultralytics_does() {
    // The input's size, the arguments, then the image's size and corner, and the canvas.
    for (from, arguments, fitted, corner, canvas) in [
        ([90, 128], "size: 64", [45, 64], [9, 0], [64, 64]),
        ([90, 128], "size: 64, center: false", [45, 64], [0, 0], [64, 64]),
        ([90, 128], "size: 64, stride: 16", [45, 64], [1, 0], [48, 64]),
        ([20, 9], "size: [40, 50]", [40, 18], [0, 16], [40, 50]),
        ([20, 9], "size: [40, 50], scale_up: false", [20, 9], [10, 20], [40, 50]),
        ([1, 300], "size: 30", [1, 30], [14, 0], [30, 30]),
        ([16, 16], "size: 32", [32, 32], [0, 0], [32, 32]),
    ] {
        for layout in [Layout::Hwc, Layout::Chw] {
            let inputs =
                [TestImage::noise(&mut TestRng::new(3), DType::U8, layout, [from[0], from[1], 3])];
            let got = &results(&format!("Letterbox({arguments})"), &inputs)[0];
            let inner = got.window(corner, fitted);
            let resize =
                reference::Resize { antialias: false, ..reference::Resize::new("Linear", fitted) };
            resize.assert_gives(&inputs[0], &inner, arguments);
            let size = [canvas[0], canvas[1], 3];
            got.assert_is(&placed(&inner, corner.map(|at| at as i64), size, 114.0), arguments);
        }
    }
}
