//! The operators that make one image from another, against naive references.

mod blend;
mod color;
mod distort;
mod erase;
mod map;
mod pad;
mod reference;
mod resize;
mod warp;

use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};
use pasteup_runtime::run::Backend;

/// Ragged images with 1 to 5 channels, down to one pixel.
fn ragged(dtype: DType, layout: Layout) -> Vec<TestImage> {
    let rng = &mut TestRng::new(dtype as u64);
    let sizes = [[1, 1], [1, 37], [23, 1], [16, 16], [31, 45], [9, 180], [40, 33]];
    let image = |index: usize| {
        let [height, width] = sizes[index % sizes.len()];
        let channels = if layout == Layout::Hw { 1 } else { 1 + index % 5 };
        TestImage::noise(rng, dtype, layout, [height, width, channels])
    };
    (0..35).map(image).collect()
}

/// Runs one node, whose input is `x`, and checks that every back end gives the CPU's values.
#[track_caller]
fn results(node: &str, inputs: &[TestImage]) -> Vec<TestImage> {
    let graph = graph(
        &format!(r#""x": Feed(), "y": {}"#, node.replacen('(', r#"(input: From("x"), "#, 1)),
        &["y"],
    );
    let mut all = backends()
        .into_iter()
        .map(|backend| test_images(&run(&graph, fed(on(backend), &[("x", tensors(inputs))])), "y"));
    let expected = all.next().unwrap();
    for other in all {
        other.iter().zip(&expected).for_each(|(got, expected)| got.assert_is(expected, node));
    }
    expected
}

#[test]
fn nodes_may_alternate_between_devices_and_feed_both_outputs_and_nodes() {
    let inputs = ragged(DType::U8, Layout::Hwc);
    let nodes = r#""x": Feed(),
        "a": Flip(input: From("x"), device: Gpu),
        "b": Flip(input: From("a"), horizontal: false, vertical: true, device: Cpu),
        "c": Resize(input: From("b"), size: [20, 30], interp_type: Nearest, device: Gpu),
        "d": Crop(input: From("c"), crop: [10, 10], device: Cpu),
        "e": MultiPaste(inputs: [From("d"), From("c")], shapes: [[10, 10], [0, 0]], device: Gpu),
        "same": Flip(input: From("e"), horizontal: false, device: Cpu)"#;
    for backend in backends() {
        for fuse in [true, false] {
            let graph = graph(nodes, &["x", "a", "b", "c", "d", "e", "same"]);
            let batches =
                run(&graph, fed(on(backend), &[("x", tensors(&inputs))]).fuse(fuse).batches(6));
            let [x, a, b, c, d, e, same] =
                ["x", "a", "b", "c", "d", "e", "same"].map(|name| test_images(&batches, name));
            for (n, input) in inputs.iter().cycle().take(6 * inputs.len()).enumerate() {
                let case = format!("{backend}, sample {n}");
                x[n].assert_is(input, &case);
                a[n].assert_is(&input.mirrored(false, true), &case);
                b[n].assert_is(&input.mirrored(true, true), &case);
                reference::Resize::new("Nearest", [20, 30]).assert_gives(&b[n], &c[n], &case);
                for last in [&d[n], &e[n], &same[n]] {
                    last.assert_is(&c[n].window([5, 10], [10, 10]), &case);
                }
            }
            for (name, on_gpu) in [("a", true), ("b", false), ("e", true), ("same", false)] {
                let address = batches[0].output(name).unwrap()[0].cuda_address();
                assert_eq!(address.is_some(), on_gpu && backend == Backend::Cuda, "{name}");
            }
        }
    }
}

#[test]
fn probability_changes_the_same_samples_everywhere_and_passes_the_others() {
    let input = TestImage::noise(&mut TestRng::new(1), DType::U8, Layout::Hwc, [5, 7, 3]);
    let nodes = r#""x": Feed(),
        "some": Flip(input: From("x"), probability: 0.3),
        "after": Flip(input: From("some"), horizontal: false, vertical: true),
        "none": Flip(input: From("x"), probability: 0)"#;
    let mut choices = Vec::new();
    for backend in backends() {
        let options = fed(on(backend), &[("x", vec![input.tensor(); 400])]);
        let batches = run(&graph(nodes, &["some", "after", "none"]), options);
        let [some, after, none] = ["some", "after", "none"].map(|name| test_images(&batches, name));
        let flipped: Vec<bool> = some.iter().map(|image| image.values != input.values).collect();
        for (n, &flipped) in flipped.iter().enumerate() {
            some[n].assert_is(&input.mirrored(false, flipped), "some");
            after[n].assert_is(&input.mirrored(true, flipped), "after");
            none[n].assert_is(&input, "none");
        }
        assert!((90..150).contains(&flipped.iter().filter(|&&flipped| flipped).count()));
        choices.push(flipped);
    }
    assert_eq!(choices.first(), choices.last());
}

#[test]
fn every_back_end_is_within_one_level_of_the_cpu_on_scenes() {
    let nodes = r#""files": FileReader(file_root: "builtin:scenes", random_shuffle: true),
        "x": Decode(input: From("files"), device: Cpu),
        "small": Resize(input: From("x"), resize_shorter: Integer(20, 90), interp_type: Choice([Linear, Cubic, Lanczos3])),
        "large": Resize(input: From("x"), size: [500, 700], interp_type: Cubic),
        "crop": RandomResizedCrop(input: From("x"), size: [224, 224]),
        "tensor": CropMirrorNormalize(input: From("x"), crop: [99, 101], mirror: Coin(0.5), mean: [124, 116, 104], std: [58, 57, 56], dtype: F16)"#;
    let levels = [("small", 1.0), ("large", 1.0), ("crop", 1.0), ("tensor", 0.002)];
    let graph = graph(nodes, &levels.map(|(name, _)| name)).with_batch_size(4);
    let expected = run(&graph, on(Backend::Cpu).threads(1).batches(1));
    for backend in backends() {
        let batches = run(&graph, on(backend).batches(1));
        for (name, level) in levels {
            for (got, expected) in
                test_images(&batches, name).iter().zip(test_images(&expected, name))
            {
                let [low, high] = [-level, level].map(|by| TestImage {
                    values: expected.values.iter().map(|value| value + by).collect(),
                    ..expected
                });
                got.assert_between(&low, &high, &format!("{backend}, {name}"));
            }
        }
    }
}

#[test]
fn a_side_may_be_longer_than_a_gpu_grid() {
    let sizes = [[70_000, 1, 3], [1, 70_000, 3]];
    let inputs =
        sizes.map(|size| TestImage::noise(&mut TestRng::new(2), DType::U8, Layout::Hwc, size));
    let nodes = r#""x": Feed(), "info": SampleInfo(input: From("x")),
        "flip": Flip(input: From("x"), vertical: true),
        "paste": MultiPaste(input: From("flip")),
        "y": Resize(input: From("paste"), size: [From("info.height"), From("info.width")])"#;
    for backend in backends() {
        let batches = run(&graph(nodes, &["y"]), fed(on(backend), &[("x", tensors(&inputs))]));
        for (got, input) in test_images(&batches, "y").iter().zip(&inputs) {
            got.assert_is(&input.mirrored(true, true), &backend.to_string());
        }
    }
}
