//! Arguments that come of pixels, which split a batch into stages.

use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};
use pasteup_runtime::run::{Backend, explain};

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn each_stage_measures_what_the_one_before_made() {
    let nodes = r#""x": Feed(), "flip": Flip(input: From("x")), "colour": Max(input: From("flip"), axis_names: "HW"),
        "top": Erase(input: From("flip"), axis_names: "H", anchor: 0, shape: 2, fill_value: From("colour")),
        "level": Mean(input: From("top"), device: Cpu), "least": Min(input: From("top")),
        "width": Expression(formula: "1 + (a - b) // 16", a: From("level"), b: From("least"), dtype: I32),
        "y": Slice(input: From("top"), axes: 1, shape: From("width"))"#;
    let rng = &mut TestRng::new(6);
    let inputs = Vec::from_iter(
        (0..40).map(|n| TestImage::noise(rng, DType::U8, Layout::Hwc, [1 + n, 17, 1 + n % 4])),
    );
    for (backend, fuse) in
        backends().into_iter().flat_map(|backend| [(backend, true), (backend, false)])
    {
        let options = fed(on(backend), &[("x", tensors(&inputs))]).fuse(fuse);
        let batches = run(&graph(nodes, &["y", "level"]), options);
        let (got, levels) = (test_images(&batches, "y"), firsts(&batches, "level"));
        for (n, input) in inputs.iter().enumerate() {
            let most =
                |c| input.values[c..].iter().step_by(input.size[2]).copied().fold(0.0, f64::max);
            let top = TestImage::from_fn(DType::U8, Layout::Hwc, input.size, |y, x, c| {
                if y < 2 { most(c) } else { input.at(y, 16 - x, c) }
            });
            assert!((levels[n] - mean(&top.values)).abs() < 1e-3);
            let range = mean(&top.values) - top.values.iter().copied().fold(255.0, f64::min);
            let expected = top.window([0, 0], [input.size[0], 1 + (range / 16.0) as usize]);
            got[n].assert_is(&expected, &format!("sample {n} on {backend}"));
        }
    }
}

#[test]
fn partners_are_measured_too() {
    let folder = Folder::numbered(9);
    let graph = |fill: &str| {
        let nodes = format!(
            r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")),
            "level": Mean(input: From("photo")), "more": Expression(formula: "a + 100", a: From("level")),
            "whole": Erase(input: From("photo"), anchor: [0, 0], shape: [4, 6], fill_value: From("more")),
            "added": Expression(formula: "a + 100", a: From("photo"), dtype: U8),
            "y": Mosaic(input: From("{fill}"), size: [4, 6], partners: Dataset)"#
        );
        folder.graph(&nodes, &["y"]).with_batch_size(2)
    };
    let expected = test_images(&run(&graph("added"), cpu()), "y");
    for backend in backends() {
        let got = test_images(&run(&graph("whole"), on(backend)), "y");
        assert_eq!(got.len(), 9);
        got.iter()
            .zip(&expected)
            .for_each(|(got, expected)| got.assert_is(expected, &backend.to_string()));
    }
}

#[test]
fn a_bad_file_or_value_in_a_stage_is_named() {
    let folder = Folder::numbered(4);
    let nodes = r#""files": FileReader(file_root: "."), "photo": Decode(input: From("files")),
        "level": Mean(input: From("photo")), "y": Flip(input: From("photo"), probability: From("level"))"#;
    for backend in backends() {
        let message = failure(&folder.graph(nodes, &["y"]), on(backend));
        assert_says(&message, &["node \"y\": 02.png: argument `probability`: 2 is too large"]);
    }
    let whole = std::fs::read(folder.path().join("01.png")).unwrap();
    folder.write("01.png", &whole[..whole.len() - 25]);
    for backend in backends() {
        assert_says(
            &failure(&folder.graph(nodes, &["y"]), on(backend)),
            &["node \"photo\"", "01.png"],
        );
    }
}

#[test]
fn explain_tells_of_the_wait_and_fuses_nothing_across_it() {
    let nodes = r#""files": FileReader(file_root: "nowhere"), "photo": Decode(input: From("files")),
        "small": Resize(input: From("photo"), size: 64), "tint": Hsv(input: From("small"), hue: 9),
        "colour": Mean(input: From("tint"), axis_names: "HW"), "erased": RandomErasing(input: From("tint"), value: From("colour")),
        "tensor": CropMirrorNormalize(input: From("erased"))"#;
    let (text, _) = explain(&graph(nodes, &["tensor"]), &on(Backend::Cuda)).unwrap();
    assert_says(
        &text,
        &[
            "\"colour\" → CPU, where the planning of \"erased\" waits for it",
            "fused:\n  \"small\" → \"tint\" are one step\n  \"erased\" → \"tensor\" are one step\n\n",
        ],
    );
}
