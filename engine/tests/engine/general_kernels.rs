//! CUDA's general kernels give the bytes of the specialised ones, for every type and any bits.
//! `parity.rs` compares them for every operator, and `fusion.rs` for fused chains.

use crate::support::*;
use pasteup_ir::tensor::{DType, Element, Extent, Layout, Tensor, TensorInfo, with_element};
use pasteup_runtime::run::Backend;

/// Between them they reach every general kernel. `TO` is another type than the input's.
const NODES: &[&str] = &[
    "Cast(input: X, dtype: TO)",
    "Crop(input: X, crop: [30, 50], out_of_bounds_policy: Pad, fill_values: 9)",
    "CropMirrorNormalize(input: X, mirror: true, mean: 3, std: 7, dtype: F16)",
    "Resize(input: X, size: [40, 17], interp_type: Nearest)",
    "Resize(input: X, size: [9, 70], interp_type: Lanczos3, dtype: TO)",
    "Resize(input: X, size: [33, 34])",
    "MultiPaste(input: X, in_ids: [0, 1], out_anchors: [[-3, 2], [4, 5]], fill_value: 7, dtype: TO)",
    "Rotate(input: X, angle: 33, fill_value: 30)",
    "Rotate(input: X, angle: -70, interp_type: Nearest)",
    "GaussianBlur(input: X, sigma: 2)",
    "MedianBlur(input: X, window_size: 3)",
    "Mean(input: X, axes: [0, 1])",
    "Min(input: X, axes: [1])",
    "StdDev(input: X)",
    "Transpose(input: X, perm: [1, 0, 2])",
    "Erase(input: X, anchor: [2, 3], shape: [7, 11], fill_value: 5)",
    r#"Expression(formula: "where(a > 0, -(-(a / 1)), max(abs(a / 1), 0 / 0.0))", a: X)"#,
    r#"Expression(formula: "2.5 ** (a / 99) + sin(a / 1) * log(a / 1) - exp(a / 99)", a: X, dtype: TO)"#,
];

/// One in `odds` elements has random bits, which in a float may be any NaN.
fn image(rng: &mut TestRng, dtype: DType, size: Extent, odds: usize) -> Tensor {
    let info = TensorInfo::image(dtype, Layout::Hwc, size);
    with_element!(dtype, T => {
        let element = |_| -> T {
            let bits = [rng.bits(), rng.bits() | 0x7f80_7f80][rng.below(2)].to_le_bytes();
            let plain = <T as Element>::from_f64(rng.between(-900, 2500) as f64 / 10.0);
            if rng.below(odds) == 0 { bytemuck::pod_read_unaligned(&bits[..size_of::<T>()]) } else { plain }
        };
        let values = Vec::from_iter((0..info.elements()).map(element));
        Tensor::from_vec(info, values)
    })
}

#[test]
fn they_agree_on_every_type() {
    let has_cuda = backends().contains(&Backend::Cuda);
    let compare = |number: usize| {
        let [dtype, to] = [0, 3].map(|ahead| DType::ALL[(number + ahead) % DType::ALL.len()]);
        let (rng, channels) = (&mut TestRng::new(number as u64), [3, 1, 4, 5][number % 4]);
        let images = [([37, 41], 9), ([23, 70], usize::MAX)].map(|([height, width], odds)| {
            image(rng, dtype, Extent { height, width, channels }, odds)
        });
        let backend = if has_cuda { Backend::Cuda } else { Backend::Cpu };
        let (options, mut refusals) = (fed(on(backend), &[("x", images.into())]), Vec::new());
        for node in NODES {
            let node = node.replace(": X", r#": From("x")"#).replace("TO", &to.to_string());
            let graph = graph(&format!(r#""x": Feed(), "y": {node}"#), &["y"]);
            match try_run(&graph, options.clone()) {
                Ok(batches) if has_cuda => {
                    assert_general_kernels_give(
                        &batches,
                        &graph,
                        options.clone(),
                        &format!("{dtype} {node}"),
                    );
                }
                Ok(_) => {}
                Err(error) => refusals.push(error.to_string()),
            }
        }
        // The two formulas refuse integers that F32 would round.
        let expected = if matches!(dtype, DType::I32 | DType::I64) { 2 } else { 0 };
        assert_eq!(refusals.len(), expected, "{dtype}: {refusals:#?}");
    };
    std::thread::scope(|scope| {
        for number in 0..DType::ALL.len() {
            scope.spawn(move || compare(number));
        }
    });
}
