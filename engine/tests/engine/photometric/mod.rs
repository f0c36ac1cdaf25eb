//! Colour, filters, noise and the policies that choose among them, against naive references.

mod color;
mod filter;
mod histogram;
mod noise;
mod policy;
mod ranges;
mod tiles;

use crate::support::*;
use pasteup_compiler::graph::Graph;
use pasteup_ir::tensor::{DType, Layout};

/// Levels from 0 to `white`, in both layouts and down to one pixel.
fn images(dtype: DType, white: f64, channels: &[usize]) -> Vec<TestImage> {
    let (rng, mut all) = (&mut TestRng::new(8), Vec::new());
    for &channels in channels {
        let flat = if channels == 1 { Layout::Hw } else { Layout::Hwc };
        let forms = [
            ([1, 1], flat),
            ([2, 7], Layout::Chw),
            ([9, 1], Layout::Hwc),
            ([24, 32], flat),
            ([21, 30], Layout::Chw),
        ];
        all.extend(forms.map(|([height, width], layout)| {
            TestImage::from_fn(dtype, layout, [height, width, channels], |_, _, _| {
                (20 + rng.below(110) + rng.below(110)) as f64 * white / 255.0
            })
        }));
    }
    all
}

fn bytes() -> Vec<TestImage> {
    images(DType::U8, 255.0, &[1, 3, 4])
}

fn around(node: &str) -> Graph {
    let node = node.replacen('(', r#"(input: From("x"), "#, 1);
    graph(&format!(r#""x": Feed(), "y": {node}"#), &["y"])
}

/// One node's results on each back end.
fn runs(node: &str, inputs: &[TestImage]) -> Vec<Vec<TestImage>> {
    let on_backend = |backend| run(&around(node), fed(on(backend), &[("x", tensors(inputs))]));
    backends().into_iter().map(|backend| test_images(&on_backend(backend), "y")).collect()
}

/// Each input beside its result, on each back end.
fn pairs<'a>(node: &str, inputs: &'a [TestImage]) -> Vec<(&'a TestImage, TestImage)> {
    runs(node, inputs).into_iter().flat_map(|results| inputs.iter().zip(results)).collect()
}

/// The largest difference between two images of one form. NaN counts as the largest of all.
#[track_caller]
fn gap(a: &TestImage, b: &TestImage) -> f64 {
    assert_eq!((a.dtype, a.layout, a.size), (b.dtype, b.layout, b.size));
    let gaps = a.values.iter().zip(&b.values).map(|(a, b)| (a - b).abs());
    gaps.max_by(f64::total_cmp).unwrap()
}

#[track_caller]
fn assert_gives(
    node: &str,
    inputs: &[TestImage],
    slack: f64,
    reference: impl Fn(&TestImage) -> TestImage,
) {
    for (input, got) in pairs(node, inputs) {
        let gap = gap(&got, &reference(input));
        assert!(gap <= slack, "{node} is {gap} off on {:?} {:?}", input.layout, input.size);
    }
}

/// An image of the same form.
fn like(input: &TestImage, value: impl FnMut(usize, usize, usize) -> f64) -> TestImage {
    TestImage::from_fn(input.dtype, input.layout, input.size, value)
}

/// The same, with the input's alpha.
fn recoloured(input: &TestImage, value: impl Fn(usize, usize, usize) -> f64) -> TestImage {
    like(input, |y, x, c| if c == 3 { input.at(y, x, c) } else { value(y, x, c) })
}

fn curved(input: &TestImage, curve: impl Fn(f64) -> f64) -> TestImage {
    recoloured(input, |y, x, c| curve(input.at(y, x, c)))
}

fn luma(input: &TestImage, y: usize, x: usize) -> f64 {
    let level = |c| input.at(y, x, c);
    if input.size[2] == 1 {
        level(0)
    } else {
        0.299 * level(0) + 0.587 * level(1) + 0.114 * level(2)
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Mirrors about the first and the last pixel.
fn mirrored(mut at: i64, len: usize) -> usize {
    let last = len as i64 - 1;
    while last > 0 && !(0..=last).contains(&at) {
        at = if at < 0 { -at } else { 2 * last - at };
    }
    at.clamp(0, last) as usize
}

#[test]
fn mistakes_are_refused_with_a_way_out() {
    let cases = [
        ("ColorJitter(brightness: [2, 1])", 3, "put the low end first"),
        ("ColorJitter(hue: [0, 0.1, 0.2])", 3, "one number or [low, high]"),
        ("ColorJitter(saturation: 0.5)", 5, "pick three with SelectChannels"),
        ("Grayscale(probability: 0.999)", 3, "give 3, or drop `probability`"),
        ("Grayscale(num_output_channels: 4)", 3, "no alpha"),
        ("ColorSpaceConversion(image_type: Rgb, output_type: Gray)", 1, "the image has 1"),
        ("SelectChannels(channels: [0, 3])", 3, "there is no channel 3"),
        ("RandomChannelPermutation()", 40, "past the limit of 32"),
        ("LookupTable(keys: [1, 2], values: [1])", 3, "2 keys and 1 values"),
        ("GaussianBlur()", 3, "a `sigma` or a `window_size`"),
        ("GaussianBlur(window_size: 4)", 3, "give an odd `window_size`"),
        ("GaussianBlur(sigma: 1000)", 3, "the most is 128"),
        ("MedianBlur(window_size: Choice([2]))", 3, "give an odd `window_size`"),
        ("Filter(filter: [1, 2])", 3, "rows of weights"),
        ("Filter(filter: [[1, 2]], anchor: [1, 0])", 3, "outside the 1×2 kernel"),
        ("Filter(filter: [[1, 2, 3]], mode: Valid)", 3, "use `mode: Same`"),
        ("JpegCompressionDistortion()", 5, "grey or RGB"),
        ("RandAugment(magnitude: 11, convention: Timm)", 3, "past the last, 10"),
        ("TrivialAugment(ops: [])", 3, "names no step"),
    ];
    for (node, channels, words) in cases {
        let input =
            TestImage::noise(&mut TestRng::new(0), DType::U8, Layout::Hwc, [2, 2, channels]);
        assert_says(&failure(&around(node), fed(cpu(), &[("x", vec![input.tensor()])])), &[words]);
    }
}
