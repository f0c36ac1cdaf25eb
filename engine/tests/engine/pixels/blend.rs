//! The pixels of MixUp and CopyPaste, in types and layouts other than a photograph's.

use super::results;
use crate::support::*;
use pasteup_ir::tensor::Layout;

#[test]
fn mix_up_weighs_every_type() {
    for dtype in DTYPES {
        // An odd size leaves the later samples unaligned.
        let rng = &mut TestRng::new(8);
        let inputs = [0; 3].map(|_| TestImage::noise(rng, dtype, Layout::Chw, [37, 41, 3]));
        for (n, got) in
            results("MixUp(weight: 0.3, partners: Reversed)", &inputs).iter().enumerate()
        {
            let expected = TestImage::from_fn(dtype, Layout::Chw, got.size, |y, x, c| {
                let [a, b] = [n, 2 - n].map(|n| inputs[n].at(y, x, c) as f32);
                (a * 0.3 + b * (1.0 - 0.3)).into()
            });
            got.assert_is(&expected, &dtype.to_string());
        }
    }
}

#[test]
fn copy_paste_picks_the_same_pixels_in_any_layout() {
    let nodes = r#""files": CocoReader(file_root: "builtin:scenes"), "photo": Decode(input: From("files"), device: Cpu),
        "hwc": Resize(input: From("photo"), size: [45, 61]),
        "chw": CropMirrorNormalize(input: From("hwc"), dtype: F32),
        "a": CopyPaste(input: From("hwc"), share: 1, partners: Reversed),
        "b": CopyPaste(input: From("chw"), share: 1, partners: Reversed)"#;
    let graph = graph(nodes, &["hwc", "a", "b"]).with_batch_size(2);
    let expected = test_images(&run(&graph, cpu().batches(1)), "a");
    for backend in backends() {
        let batches = run(&graph, on(backend).batches(1));
        let [before, a, b] = ["hwc", "a", "b"].map(|name| test_images(&batches, name));
        for n in 0..2 {
            a[n].assert_is(&expected[n], &backend.to_string());
            assert!(a[n].values == b[n].values && a[n].values != before[n].values);
            let is_picked =
                |at: usize| before.iter().any(|from| from.values[at] == a[n].values[at]);
            assert!((0..a[n].values.len()).all(is_picked));
        }
    }
}
