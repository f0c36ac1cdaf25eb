//! CUDA decodes a batch of many pixels in waves, which changes no byte.

use crate::support::*;
use image::{ImageFormat, Rgb, RgbImage};
use pasteup_ir::executor::Kernels;
use pasteup_runtime::run::{Backend, Handover};
use std::io::Cursor;

/// `whole` needs a statistic of the full-size image, `pasted` reads other waves' full-size images, and
/// `mixed` reads their results.
const NODES: &str = r#""files": FileReader(file_root: ".", random_shuffle: true),
    "photo": Decode(input: From("files")),
    "whole": AutoContrast(input: From("photo"), probability: 0.3),
    "small": Resize(input: From("whole"), size: [24, 32], interp_type: Nearest),
    "pasted": MultiPaste(input: From("photo"), in_ids: [Integer(0, 149)], output_size: [20, 20]),
    "mixed": CutMix(input: From("small"), partners: Reversed)"#;
const OUTPUTS: [&str; 3] = ["small", "pasted", "mixed"];

#[test]
fn a_batch_of_many_waves_and_searches_has_the_cpus_bytes() {
    if !backends().contains(&Backend::Cuda) {
        return;
    }
    let (folder, rng) = (Folder::new(), &mut TestRng::new(1));
    let mut encoded = |width, format| {
        let pixel = |x, _| Rgb([20 + rng.below(200) as u8, (x / 5) as u8, 99]);
        let mut bytes = Cursor::new(Vec::new());
        RgbImage::from_fn(width, 900, pixel).write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    };
    let files = [1100, 1000, 900, 40].map(|width| encoded(width, ImageFormat::Jpeg));
    (0..149).for_each(|n| folder.write(&format!("{n}.jpg"), &files[n % files.len()]));
    folder.write("for-the-cpu.png", encoded(300, ImageFormat::Png));

    let graph = folder.graph(NODES, &OUTPUTS).with_batch_size(150);
    let (expected, cuda) = (run(&graph, cpu()), on(Backend::Cuda));
    for options in
        [cuda.clone(), cuda.clone().kernels(Kernels::General), cuda.handover(Handover::Cuda)]
    {
        let got = run(&graph, options);
        for output in OUTPUTS {
            for (got, expected) in
                test_images(&got, output).iter().zip(test_images(&expected, output))
            {
                got.assert_is(&expected, output);
            }
        }
    }
}
