//! What only the wgpu back end has: an adapter's limits, and a device that can be lost.

mod primitives;

use crate::support::*;
use pasteup_ir::tensor::{DType, Layout, Tensor};
use pasteup_runtime::preview::Previewer;
use pasteup_runtime::run::{Backend, Batch, Options, Pipeline};
use pasteup_wgpu::{Gpu, Limits};
use std::sync::Arc;

const NODES: &str = r#""x": Feed(),
    "small": Resize(input: From("x"), size: [Integer(30, 50), 45], interp_type: Cubic),
    "some": Flip(input: From("small"), probability: 0.5),
    "paste": MultiPaste(input: From("some"), in_ids: [Integer(0, 11), Integer(0, 11)], out_anchors: [[0, 0], [7, 9]]),
    "turn": Rotate(input: From("paste"), angle: Uniform(-30, 30), keep_size: true),
    "y": CropMirrorNormalize(input: From("turn"), std: 57, dtype: F16)"#;

fn own_device(limits: Limits) -> Option<Arc<Gpu>> {
    works("wgpu", pollster::block_on(Gpu::with_limits(limits)))
}

/// Twelve images of 10 kB, but for one of 60 kB.
fn feeding(options: Options) -> Options {
    let size = |n: usize| if n == 5 { [200, 100, 3] } else { [50 + n, 60, 3] };
    let image =
        |n| TestImage::noise(&mut TestRng::new(n as u64), DType::U8, Layout::Hwc, size(n)).tensor();
    fed(options, &[("x", (0..12).map(image).collect())])
}

#[track_caller]
fn assert_same(got: &[Batch], expected: &[Batch], output: &str) {
    assert_eq!(got.len(), expected.len());
    for (got, expected) in test_images(got, output).iter().zip(test_images(expected, output)) {
        got.assert_is(&expected, output);
    }
}

fn is_on_wgpu(tensor: &Tensor) -> bool {
    format!("{tensor:?}").contains("on wgpu")
}

#[test]
fn narrow_limits_split_the_work_and_change_nothing() {
    let graph = graph(NODES, &["small", "y"]);
    let expected = run(&graph, feeding(cpu()).batches(2));
    for limits in [
        Limits { buffer_bytes: 40_000, ..Limits::HIGHEST },
        Limits { buffer_bytes: 1000, ..Limits::HIGHEST },
        Limits { workgroups: 3, ..Limits::HIGHEST },
        Limits { thread_steps: 200, ..Limits::HIGHEST },
    ] {
        let Some(gpu) = own_device(limits) else { return };
        let batches = run(&graph, feeding(cpu()).wgpu(gpu).batches(2));
        assert_same(&batches, &expected, "small");
        assert_same(&batches, &expected, "y");
        let fits = limits.buffer_bytes > 1000;
        assert!(samples(&batches, "y").iter().all(|y| is_on_wgpu(y) == fits), "{limits:?}");
    }
}

#[test]
fn a_run_outlives_its_device_but_a_tensor_does_not() {
    let Some(gpu) = own_device(Limits::HIGHEST) else { return };
    let graph = graph(NODES, &["y"]);
    let expected = run(&graph, feeding(cpu()).batches(12));
    let pipeline = Pipeline::new(&graph, feeding(cpu()).wgpu(gpu.clone()).batches(12)).unwrap();
    for (n, batch) in pipeline.enumerate() {
        let batch = [batch.unwrap()];
        assert!(samples(&batch, "y").iter().all(is_on_wgpu));
        if n % 5 == 1 {
            gpu.destroy_device();
            let unread = samples(&batch, "y")[0].bytes().unwrap_err();
            assert_says(&unread.to_string(), &["the GPU was lost"]);
        } else {
            assert_same(&batch, &expected[n..=n], "y");
        }
    }
}

#[test]
fn a_preview_that_finds_its_device_lost_takes_a_new_one() {
    let Some(gpu) = own_device(Limits::HIGHEST) else { return };
    let graph = graph(r#""x": Uniform(shape: [5, 7, 3]), "y": Flip(input: From("x"))"#, &["y"]);
    let request = crate::preview::request(&graph, "y", 0, 0..3);
    let mut previewer = Previewer::default().on_backend_of(cpu().wgpu(gpu.clone()));
    let before = previewer.preview(&request).unwrap();
    gpu.destroy_device();
    let [during, after] = [0; 2].map(|_| previewer.preview(&request).unwrap());
    assert_eq!([before.ran_on, during.ran_on, after.ran_on], [Backend::Wgpu; 3]);
    assert!(before.samples == during.samples && before.samples == after.samples);
}

#[test]
fn one_read_fetches_the_whole_batch() {
    let Some(gpu) = own_device(Limits::HIGHEST) else { return };
    let graph = graph(NODES, &["small"]);
    let batches = run(&graph, feeding(cpu()).wgpu(gpu.clone()));
    samples(&batches, "small")[0].bytes().unwrap();
    gpu.destroy_device();
    assert_same(&batches, &run(&graph, feeding(cpu())), "small");
}

#[test]
fn a_resident_batch_can_be_fed_to_any_device() {
    let (Some(gpu), Some(other)) = (own_device(Limits::HIGHEST), own_device(Limits::HIGHEST))
    else {
        return;
    };
    let flip = graph(r#""x": Feed(), "y": Flip(input: From("x"))"#, &["x", "y"]);
    let first = run(&flip, feeding(cpu()).wgpu(gpu.clone()));
    for options in [cpu().wgpu(gpu), cpu().wgpu(other), cpu()] {
        let second = run(&flip, fed(options, &[("x", samples(&first, "y"))]));
        for (got, expected) in test_images(&second, "y").iter().zip(test_images(&first, "x")) {
            got.assert_is(&expected, "flipped twice");
        }
    }
}

#[test]
fn kernels_are_timed_where_the_adapter_can() {
    let Some(gpu) = own_device(Limits::HIGHEST) else { return };
    let batches = run(&graph(NODES, &["small"]), feeding(cpu()).wgpu(gpu.clone()).time_kernels());
    assert_eq!(batches[0].kernel_time().is_some_and(|time| !time.is_zero()), gpu.has_timestamps());
}
