//! GPUs cut images into tiles and chunks. On ragged batches that span several, each back end gives the CPU's bytes.

use super::*;

/// Odd sizes leave the later samples unaligned.
fn ragged(dtype: DType, channels: &[usize]) -> Vec<TestImage> {
    let rng = &mut TestRng::new(21);
    let sizes = [[1, 1], [67, 9], [3, 261], [34, 67]];
    let forms = channels.iter().flat_map(|&channels| sizes.map(|[y, x]| [y, x, channels]));
    forms.map(|size| TestImage::noise(rng, dtype, Layout::Hwc, size)).collect()
}

#[track_caller]
fn assert_agree(node: &str, inputs: &[TestImage]) {
    let all = runs(node, inputs);
    for (got, wanted) in all[1..].iter().flat_map(|results| results.iter().zip(&all[0])) {
        assert!(gap(got, wanted) == 0.0, "{node} differs on {} {:?}", got.dtype, got.size);
    }
}

#[test]
fn sums_agree() {
    let (bytes, floats) = (ragged(DType::U8, &[1, 3, 6, 8]), ragged(DType::F16, &[5]));
    for node in [
        "GaussianBlur(window_size: [17, 3])",
        "GaussianBlur(window_size: [1, 33], dtype: F32)",
        "GaussianBlur(window_size: [71, 49])",
        "Filter(filter: [[0.5, -1, 0.25], [1, 0.125, -0.25]])",
        "Filter(filter: [[0.5], [0.25], [0.125], [0.125]], anchor: [3, 0])",
    ] {
        assert_agree(node, &bytes);
        assert_agree(node, &floats);
    }
}

#[test]
fn medians_agree() {
    let (bytes, floats) = (ragged(DType::U8, &[1, 3, 6]), ragged(DType::F32, &[3]));
    for size in ["1", "5", "[3, 7]", "[15, 1]", "[11, 9]"] {
        assert_agree(&format!("MedianBlur(window_size: {size})"), &bytes);
        assert_agree(&format!("MedianBlur(window_size: {size})"), &floats);
    }
}

#[test]
fn colours_and_histograms_agree() {
    let mut bytes = ragged(DType::U8, &[1, 2, 3, 4]);
    // The statistics load in batches only from larger images.
    bytes.push(TestImage::noise(&mut TestRng::new(22), DType::U8, Layout::Hwc, [41, 600, 3]));
    for node in [
        "ColorJitter(brightness: 0.4, contrast: 0.4, saturation: 0.4, hue: 0.2)",
        "Equalize()",
        "Clahe(tiles_x: 3, tiles_y: 2)",
        "JpegCompressionDistortion(quality: Integer(1, 100))",
    ] {
        assert_agree(node, &bytes);
    }
    // In noise, the least and the most are nearly always 0 and 255.
    let spot = |input: &TestImage| {
        let last = input.size[0] * input.size[1] - 1;
        like(input, |y, x, c| match y * input.size[1] + x {
            at if at == [0, last, last / 2, 0][c] => 9.0 + c as f64,
            at if at == [last, last / 3, 0, 17][c] => 240.0 - c as f64,
            _ => 60.0 + (input.at(y, x, c) / 2.0).floor(),
        })
    };
    assert_agree("AutoContrast()", &Vec::from_iter(bytes.iter().map(spot)));
}
