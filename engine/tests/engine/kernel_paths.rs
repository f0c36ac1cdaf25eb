//! CUDA gives the CPU's values exactly, on both sides of each condition that picks a faster path.

use crate::support::*;
use pasteup_ir::tensor::{DType, Layout};
use pasteup_runtime::run::Backend;

const NODES: &[&str] = &[
    "Cast(input: X, dtype: I16)",
    "Flip(input: X, horizontal: true, vertical: true)",
    "Crop(input: X, crop: [70, 301], out_of_bounds_policy: Pad, fill_values: 9)",
    "CropMirrorNormalize(input: X, crop: [60, 37], mirror: true, mean: 3, std: 7, dtype: F16)",
    r#"CropMirrorNormalize(input: X, crop: [60, 37], mean: 3, std: 7, output_layout: "HWC")"#,
    "Filter(input: X, filter: [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])",
    "MotionBlur(input: X, blur_limit: [21, 45])",
    "Transpose(input: X, perm: [1, 0, 2])",
    "Transpose(input: X, perm: [2, 0, 1])",
    "Cat(inputs: [X, X], axis: 1)",
    "Cat(inputs: [X, X], axis: 2)",
    "StdDev(input: X)",
    "StdDev(input: X, axes: [0, 1])",
];

#[test]
fn they_agree_with_the_cpu() {
    let has_cuda = backends().contains(&Backend::Cuda);
    for (dtype, channels) in [(DType::U8, 1), (DType::U8, 3), (DType::U8, 5), (DType::F32, 3)] {
        let rng = &mut TestRng::new(channels as u64);
        let images = [[61, 39], [64, 256], [67, 531], [203, 41]].map(|[height, width]| {
            TestImage::noise(rng, dtype, Layout::Hwc, [height, width, channels]).tensor()
        });
        for node in NODES {
            let wired = node.replace('X', r#"From("x")"#);
            let graph = graph(&format!(r#""x": Feed(), "y": {wired}"#), &["y"]);
            let on = |backend| {
                let batches = run(&graph, fed(on(backend), &[("x", images.to_vec())]));
                Vec::from_iter(samples(&batches, "y").iter().map(values))
            };
            let expected = on(Backend::Cpu);
            assert!(!has_cuda || on(Backend::Cuda) == expected, "{channels} of {dtype}: {node}");
        }
    }
}
