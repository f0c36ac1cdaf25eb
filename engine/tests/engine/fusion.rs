//! Fusion changes no byte.

use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};
use pasteup_runtime::run::{Backend, explain};

/// Each keeps three channels. `OTHER` is any earlier wire, `MEAN` the mean of one, and `NOISE` has the
/// input's shape.
const STEPS: &[&str] = &[
    "Resize(size: [Integer(9, 70), Integer(9, 300)], interp_type: Choice([Nearest, Linear, Cubic])",
    "RandomResizedCrop(size: [150, 260]",
    "Rotate(angle: Uniform(-180, 180), keep_size: true, fill_value: 30",
    "RandomAffine(scale: 0.5, translate: 0.2, size: [190, 200]",
    "Perspective(distortion_scale: 0.4, interp_type: Nearest",
    "WarpAffine(matrix: [[1, 0.01, -3.3], [0.02, 0.9, -2]]",
    "Mosaic(size: [100, 110], fill_value: 114",
    "MultiPaste(in_ids: [0, 2, Integer(0, 2)], out_anchors: [[-3, 2], [Integer(0, 20), 5], [9, 30]], fill_value: [1, 2, 3]",
    "Flip(horizontal: Coin(0.5), vertical: Coin(0.5)",
    "Crop(crop: [30, 31], crop_pos_x: Uniform(0, 1), out_of_bounds_policy: TrimToShape",
    "Crop(crop: [12, 40], out_of_bounds_policy: Pad, fill_values: 9",
    "ColorTwist(brightness: Uniform(0.5, 2.5), hue: Uniform(-90, 90)",
    "ColorTwist(contrast: 1.7, max_value: 255, probability: 0.6",
    "Erase(anchor: [Uniform(0, 9), 3], shape: [7, 11], fill_value: [250, 0.5, 9]",
    "RandomErasing(value: 100, noise: 40",
    "GridMask(tile: Integer(3, 20), angle: Uniform(-1, 1)",
    "CoarseDropout(num_holes_range: [0, 3], fill: [1, 200, 30]",
    "BrightnessContrast(brightness: Uniform(0.5, 1.5), contrast: 1.2, max_value: 255",
    "ColorJitter(brightness: 0.4, contrast: 0.4, saturation: 0.4, hue: 0.2, max_value: 255",
    "Gamma(gamma: Uniform(0.5, 2), max_value: 255",
    "Grayscale(num_output_channels: 3, probability: 0.5",
    "ColorSpaceConversion(image_type: Bgr, output_type: YCbCr, max_value: 255",
    "SelectChannels(channels: [2, 0, 0]",
    "RandomChannelPermutation(probability: 0.9",
    "Invert(max_value: 255",
    "Posterize(bits: Integer(2, 6), max_value: 255",
    "Solarize(threshold: 100, max_value: 255",
    "AutoContrast(max_value: 255",
    "Equalize(max_value: 255",
    "Clahe(tiles_x: 2, tiles_y: 3, max_value: 255",
    "Sharpness(sharpness_factor: 2, max_value: 255",
    "GaussianNoise(stddev: 9",
    "ShotNoise(factor: 9",
    "SaltAndPepperNoise(salt_val: 255, pepper_val: 0",
    "RandAugment(max_value: 255",
    "Expression(formula: \"a * 0.7 + 9\", dtype: U8",
    "Expression(formula: \"where(a > b, a - b, c * 255)\", b: MEAN, c: NOISE",
    "Normalize(axis_names: \"HW\", scale: 60, shift: 128, dtype: U8",
    "GridMask(tile: 9, fill_value: MEAN",
    "Slice(rel_start: [0.1, -0.2], shape: [21, 17], out_of_bounds_policy: Pad",
    "ElasticTransform(alpha: 90",
    "GridDistortion(interp_type: Nearest",
    "Cast(dtype: F16",
    "Cast(dtype: I16",
    "Cast(dtype: I32",
    "Cast(dtype: U8",
    "CropMirrorNormalize(mirror: Coin(0.5), mean: 100, std: 0.7",
];

fn random_graph(rng: &mut TestRng) -> (String, Vec<String>) {
    let (mut nodes, len) = (r#""0": Feed()"#.to_owned(), 2 + rng.below(5));
    for index in 1..=len {
        let (input, other) =
            (format!(r#"From("{}")"#, index - 1), format!(r#"From("{}")"#, rng.below(index)));
        let step = (rng.pick(STEPS).replace("OTHER", &other))
            .replace("MEAN", &format!(r#"From("mean {index}")"#))
            .replace("NOISE", &format!(r#"From("noise {index}")"#));
        let main = if step.starts_with("Expression") { "a" } else { "input" };
        nodes += &format!(
            r#", "mean {index}": Mean(input: {other}), "noise {index}": Uniform(shape_like: {input}),
            "{index}": {step}, {main}: {input})"#
        );
    }
    // A second output is a reason not to fuse, which must be heeded.
    let mut outputs = vec![len.to_string()];
    outputs.extend((rng.below(4) == 0).then(|| rng.below(len).to_string()));
    (nodes, outputs)
}

#[test]
fn fused_and_unfused_random_graphs_give_the_same_bytes() {
    for backend in backends() {
        let mut fused_graphs = 0;
        // On a GPU, each graph has kernels of its own to compile.
        let graphs = if backend == Backend::Cpu { 150 } else { 40 };
        for seed in 0..graphs {
            let rng = &mut TestRng::new(seed);
            let (nodes, outputs) = random_graph(rng);
            let size = |rng: &mut TestRng| [1 + rng.below(60), 1 + rng.below(90), 3];
            let sizes = [size(rng), size(rng), size(rng)];
            let images = sizes.map(|size| TestImage::noise(rng, DType::U8, Layout::Hwc, size));
            let (graph, options) =
                (graph(&nodes, &outputs), fed(on(backend), &[("0", tensors(&images))]));
            let [fused, unfused] =
                match [true, false].map(|fuse| try_run(&graph, options.clone().fuse(fuse))) {
                    // Some chains change colours after normalising.
                    [Err(error), Err(_)] if error.to_string().contains("is normalised") => continue,
                    outcomes => outcomes.map(Result::unwrap),
                };
            for output in &outputs {
                for (fused, unfused) in
                    test_images(&fused, output).iter().zip(test_images(&unfused, output))
                {
                    fused.assert_is(&unfused, &format!("{output} on {backend}: {nodes}"));
                }
            }
            if backend == Backend::Cuda {
                assert_general_kernels_give(&fused, &graph, options.clone(), &nodes);
            }
            fused_graphs +=
                u64::from(explain(&graph, &options).unwrap().0.contains("are one step"));
        }
        assert!(fused_graphs > graphs * 2 / 3, "{fused_graphs}");
    }
}

#[test]
fn explain_names_each_fused_run() {
    let nodes = r#""files": FileReader(file_root: "nowhere"), "photo": Decode(input: From("files")),
        "tile": Resize(input: From("photo"), size: 64), "mosaic": Mosaic(input: From("tile"), size: 64),
        "zoom": RandomAffine(input: From("mosaic"), scale: 0.5), "tint": Hsv(input: From("zoom"), hue: 9, probability: 0.5),
        "tensor": CropMirrorNormalize(input: From("tint"))"#;
    let (text, _) = explain(&graph(nodes, &["tensor"]), &cpu()).unwrap();
    assert_says(
        &text,
        &["fused:\n  \"mosaic\" → \"zoom\" → \"tint\" → \"tensor\" are one step\n\n"],
    );
}

#[test]
fn a_branch_that_is_not_taken_cannot_fail() {
    let nodes = r#""x": Uniform(shape: [Integer(3, 4), 5, 3]),
        "cut": Crop(input: From("x"), crop: [9, 9]), "tint": Hsv(input: From("cut")),
        "safe": Select(condition: false, if_true: From("tint"), if_false: From("x")),
        "unsafe": OneOf(inputs: [From("x"), From("tint")], weights: [0, 1])"#;
    let batches = run(&graph(nodes, &["x", "safe"]), cpu());
    test_images(&batches, "safe")[3].assert_is(&test_images(&batches, "x")[3], "the other branch");
    let message = failure(&graph(nodes, &["unsafe"]), cpu());
    assert!(message.starts_with("node \"cut\": a crop of 9×9"), "{message}");
}
