//! Every operator gives the CPU's values on every back end. A new one joins without being listed.

use crate::support::*;
use pasteup_compiler::ops::schemas;
use pasteup_compiler::schema::Category;
use pasteup_ir::tensor::{DType, Layout, Tensor};
use pasteup_runtime::run::{Backend, Options};

/// The sizes in each batch. Some operators need large images, and some need equal ones.
const BATCHES: &[&[[u32; 2]]] = &[
    &[[1, 1], [1, 37], [23, 1], [2, 3], [31, 45]],
    &[[193, 201], [227, 195], [199, 263]],
    &[[1, 1]; 3],
    &[[17, 29]; 4],
];

/// On a GPU most of the time goes into compiling kernels, which tests can do side by side.
const PARTS: usize = 6;

/// A level is 1 for whole numbers, and a 255th of the sample's range otherwise.
fn assert_within_one_level(got: &Tensor, expected: &Tensor, case: &str) {
    assert_eq!(got.info(), expected.info(), "{case}");
    let wanted = values(expected);
    let finite = || wanted.iter().copied().filter(|value| value.is_finite());
    let (low, high) = (finite().fold(0.0, f64::min), finite().fold(0.0, f64::max));
    let is_float = expected.dtype().is_float();
    let level = if is_float { (high - low) / 255.0 } else { 1.0 };
    for (at, (got, &wanted)) in values(got).into_iter().zip(&wanted).enumerate() {
        let agree =
            got == wanted || (got - wanted).abs() <= level || got.is_nan() && wanted.is_nan();
        assert!(agree, "{case}: element {at} of {expected:?} is {got}, not {wanted}");
    }
}

fn data(sizes: &[[u32; 2]]) -> Folder {
    let (folder, rng) = (Folder::labelled(sizes), &mut TestRng::new(4));
    for (n, &[height, width]) in sizes.iter().enumerate() {
        let size = [height as usize, width as usize, 3];
        folder.npy(
            &format!("{n}.npy"),
            &TestImage::noise(rng, DType::I16, Layout::Hwc, size).tensor(),
        );
    }
    folder
}

fn compare_part(part: usize) {
    let (backends, folders) = (backends(), Vec::from_iter(BATCHES.iter().map(|sizes| data(sizes))));
    for schema in
        schemas().filter(|schema| schema.category != Category::Code).skip(part).step_by(PARTS)
    {
        let mut refusals = Vec::new();
        let channels = ["Gray", "Rgb", "Rgba"];
        for (folder, sizes) in folders.iter().zip(BATCHES) {
            for channels in channels {
                let supplies = format!(
                    r#""files": CocoReader(file_root: ".", annotations_file: "instances.json"),
                    "image": Decode(input: From("files"), output_type: {channels})"#
                );
                let graph = folder.around(&supplies, schema).with_batch_size(sizes.len());
                let outcome = |backend, options: Options| match try_run(&graph, options.clone()) {
                    Ok(batches) => {
                        // Or a forgotten shader would have the CPU compared with itself.
                        let fallbacks: usize = batches.iter().map(|batch| batch.fallbacks()).sum();
                        assert_eq!(fallbacks, 0, "{}, {channels} {sizes:?}", schema.name);
                        if backend == Backend::Cuda {
                            let case = format!("{}, {channels} {sizes:?}", schema.name);
                            assert_general_kernels_give(&batches, &graph, options, &case);
                        }
                        Ok(samples(&batches, graph.outputs.keys().next().unwrap()))
                    }
                    Err(error) => Err(error.to_string()),
                };
                let expected = outcome(Backend::Cpu, cpu().fuse(false).threads(1));
                for &backend in &backends {
                    let case = format!("{} on {backend}, {channels} {sizes:?}", schema.name);
                    let got = outcome(backend, on(backend));
                    assert_eq!(
                        got.as_ref().map(Vec::len),
                        expected.as_ref().map(Vec::len),
                        "{case}"
                    );
                    for (got, expected) in got.iter().flatten().zip(expected.iter().flatten()) {
                        assert_within_one_level(got, expected, &case);
                    }
                }
                refusals.extend(expected.err());
            }
        }
        for message in &refusals {
            let is_a_bug = message.contains("a fault in") || message.contains("malformed");
            assert!(message.starts_with("node \"x\"") && !is_a_bug, "{}: {message}", schema.name);
        }
        assert!(refusals.len() < BATCHES.len() * channels.len(), "{}: {refusals:#?}", schema.name);
    }
}

macro_rules! parts {
    ($($name:ident $part:literal),*) => {
        const _: () = assert!([$($part),*].len() == PARTS);
        $(#[test]
        fn $name() {
            compare_part($part);
        })*
    };
}

mod every_back_end_agrees_with_the_cpu {
    use super::*;

    parts!(first 0, second 1, third 2, fourth 3, fifth 4, sixth 5);
}
