//! Warps, pixel programs, filters and statistics.

use super::*;
use crate::neighbours::convolve;
use pasteup_fixtures::every_step;
use pasteup_ir::primitive::compute::Place;
use pasteup_ir::primitive::{Convolve, Equalize, EqualizeRule, Median, Reduce, Statistic};
use pasteup_ir::primitive::{Tap, Warp, reflect};

fn naive_warp(warp: &Warp, input: &Image, info: TensorInfo) -> Image {
    let (from, dtype, mut image) = (input.info.extent(), info.dtype, Image::new(info));
    for [y, x, channel] in image.positions() {
        let [u, v, w] =
            warp.coefficients().map(|m| m[0] * (x as f32 + 0.5) + (m[1] * (y as f32 + 0.5) + m[2]));
        let [u, v] = if w > 0.0 { [u / w, v / w] } else { [-9.0; 2] };
        let tap = |u: f32, v: f32| {
            let (column, row) =
                ((u as usize).min(from.width - 1), (v as usize).min(from.height - 1));
            match &warp.fill {
                Some(fill) if [column as f32, row as f32] != [u, v] => number(fill[channel], dtype),
                _ => input.converted([row, column, channel], dtype),
            }
        };
        let value = if warp.filter == Filter::Nearest {
            tap(u.floor(), v.floor())
        } else {
            let (u, v) = (u - 0.5, v - 0.5);
            let at = |right: f32, down: f32| {
                let bytes = tap(u.floor() + right, v.floor() + down);
                with_element!(dtype, T => Element::to_f32(bytemuck::pod_read_unaligned::<T>(&bytes)))
            };
            let row = |down| at(0.0, down) + (at(1.0, down) - at(0.0, down)) * (u - u.floor());
            from_f32(row(0.0) + (row(1.0) - row(0.0)) * (v - v.floor()), dtype)
        };
        image.set([y, x, channel], value);
    }
    image
}

#[test]
fn warps_match_the_reference() {
    let rng = &mut TestRng::new(11);
    for _ in 0..600 {
        let (dtype, channels) = (rng.dtype(&[DType::U8]), 1 + rng.below(5));
        let (from, mut to) = (rng.extent(channels), rng.extent(channels));
        to.width += rng.pick(&[0, 0, 0, 130]);
        let input = rng.image(dtype, Layout::Hwc, from);
        let (bend, tilt) = (rng.pick(&[0.0, 0.13, 1.0]), rng.pick(&[0.0, 0.0, 0.031]));
        let mut near = |centre: f64, by: f64| centre + (rng.below(17) as f64 / 8.0 - 1.0) * by;
        let source_from_output = [
            [near(1.0, bend), near(0.0, bend), near(0.0, 8.0)],
            [near(0.0, bend), near(1.0, bend), near(0.0, 8.0)],
            [near(0.0, tilt), near(0.0, tilt), 1.0],
        ];
        let warp = Warp {
            input: 0,
            source_from_output,
            filter: rng.pick(&[Filter::Nearest, Filter::Linear]),
            fill: (rng.below(2) == 0).then(|| (0..channels).map(|c| 99.5 * c as f64).collect()),
        };
        let expected = naive_warp(&warp, &input, TensorInfo::image(dtype, Layout::Hwc, to));
        check(&Primitive::Warp(warp), &[input.source()], &expected);
    }
}

#[test]
fn a_matrix_that_leads_nowhere_gives_the_fill() {
    let extent = Extent { height: 9, width: 20, channels: 3 };
    let input = TestRng::new(1).image(DType::U8, Layout::Hwc, extent);
    let expected = Image { bytes: vec![7; input.bytes.len()], info: input.info.clone() };
    for value in [f64::NAN, f64::INFINITY, 1e300, -1e30] {
        for last in [[0.0, 0.0, 1.0], [0.0; 3], [0.0, 0.0, -1.0], [f64::NAN; 3]] {
            for filter in [Filter::Nearest, Filter::Linear] {
                let source_from_output = [[value, 0.0, 0.0], [0.0, 1.0, 0.0], last];
                let warp = Warp {
                    input: 0,
                    source_from_output,
                    filter,
                    fill: Some([7.0; 3].into_iter().collect()),
                };
                check(&Primitive::Warp(warp), &[input.source()], &expected);
            }
        }
    }
}

#[test]
fn a_program_in_tiles_equals_one_pixel_by_pixel() {
    let rng = &mut TestRng::new(12);
    for _ in 0..60 {
        let from = Extent { height: 1 + rng.below(4), width: 1 + rng.below(700), channels: 3 };
        let (window, other) = (rng.rect(from.height, from.width), rng.extent(3));
        let [a, b, layout] = [0; 3].map(|_| rng.pick(&[Layout::Hwc, Layout::Chw]));
        let inputs = [rng.image(DType::U8, a, from), rng.image(DType::F32, b, other)];
        let (mut program, mirror) = (every_step(), [0; 2].map(|_| rng.below(2) == 0));
        let (anchor, size) = ([window.y as i64, window.x as i64], [window.height, window.width]);
        program.places[0] = Place::of_window(anchor, size, mirror);

        // A second program only changes the type, so that joining and every store are tried too.
        let (extent, dtype) = (
            Extent { height: size[0], width: size[1], ..from },
            rng.dtype(&[DType::U8, DType::F16]),
        );
        let tracer = pasteup_ir::primitive::compute::Tracer::default();
        let between = tracer.input(9, &TensorInfo::image(DType::F32, layout, extent)).unwrap();
        let mut joined = tracer.finish(&between.here(), dtype);
        joined.inline(0, &program);

        let mut expected = Image::new(TensorInfo::image(dtype, layout, extent));
        let sizes = [from, other].map(|size| [size.height, size.width]);
        for [y, x, channel] in expected.positions() {
            let pixel = program.evaluate([y, x], &sizes, |input, at| inputs[input].get(at));
            expected.set([y, x, channel], from_f32(pixel[channel], dtype));
        }
        check(&Primitive::PixelProgram(joined), &inputs.each_ref().map(Image::source), &expected);
    }
}

#[test]
fn sums_and_medians_match_the_reference() {
    let rng = &mut TestRng::new(13);
    for _ in 0..60 {
        let (dtype, channels) = (rng.dtype(&[DType::U8]), 1 + rng.below(4));
        let (mut extent, reach) = (rng.extent(channels), rng.pick(&[3, 3, 8]));
        let radius = [rng.below(reach), rng.below(reach)];
        if rng.below(4) == 0 {
            (extent.height, extent.width) = (1 + rng.below(11), 250 + rng.below(50));
        }
        let input = rng.image(dtype, Layout::Hwc, extent);
        let [down, across] = radius.map(|n| n as i32);
        let offsets = (-down..=down).flat_map(|y| (-across..=across).map(move |x| (y, x)));
        let taps: Vec<Tap> = offsets
            .map(|(down, right)| Tap { down, right, weight: rng.below(99) as f32 / 77.0 - 0.4 })
            .collect();
        let [mut sums, mut medians] = [0; 2].map(|_| Image::new(input.info.clone()));
        for [y, x, channel] in input.positions() {
            let read = |tap: &Tap, inside: &dyn Fn(i32, i32) -> i32| {
                let [y, x] = [(y, tap.down, extent.height), (x, tap.right, extent.width)]
                    .map(|(at, by, len)| inside(at as i32 + by, len as i32 - 1) as usize);
                input.get::<f32>([y, x, channel])
            };
            let bounce = |at: i32, last: i32| {
                (0..8).fold(at, |at, _| last - (last - at.abs()).abs()).clamp(0, last)
            };
            let sum = taps.iter().fold(0.0, |sum, tap| sum + read(tap, &bounce) * tap.weight);
            sums.set([y, x, channel], from_f32(sum, dtype));
            let mut window: Vec<f32> =
                taps.iter().map(|tap| read(tap, &|at, last| at.clamp(0, last))).collect();
            window.sort_by(f32::total_cmp);
            medians.set([y, x, channel], from_f32(window[window.len() / 2], dtype));
        }
        check(
            &Primitive::Convolve(Convolve { input: 0, taps: taps.into() }),
            &[input.source()],
            &sums,
        );
        check(&Primitive::Median(Median { input: 0, radius }), &[input.source()], &medians);
    }
}

#[test]
fn statistics_match_the_reference_over_any_axes() {
    let rng = &mut TestRng::new(14);
    for _ in 0..100 {
        let (layout, axes) =
            (rng.pick(&[Layout::Hwc, Layout::Chw]), [0; 3].map(|_| rng.below(2) == 0));
        let extent = Extent { height: 1 + rng.below(9), width: 1 + rng.below(9), channels: 3 };
        let input = rng.image(DType::U8, layout, extent);
        let statistic =
            rng.pick(&[Statistic::Mean, Statistic::Min, Statistic::Max, Statistic::Deviation]);
        let [height, width, channels] = [0, 1, 2]
            .map(|axis| if axes[axis] { 1 } else { [extent.height, extent.width, 3][axis] });
        let mut expected =
            Image::new(TensorInfo::image(DType::F32, layout, Extent { height, width, channels }));
        for own in expected.positions() {
            let alike = input
                .positions()
                .filter(|at| (0..3).all(|axis| axes[axis] || at[axis] == own[axis]));
            let values: Vec<f64> = alike.map(|at| input.get::<f32>(at).into()).collect();
            let mean = |power| {
                values.iter().map(|value| value.powi(power)).sum::<f64>() / values.len() as f64
            };
            let value = match statistic {
                Statistic::Mean => mean(1),
                Statistic::Min => values.iter().copied().fold(255.0, f64::min),
                Statistic::Max => values.iter().copied().fold(0.0, f64::max),
                Statistic::Deviation => (mean(2) - mean(1).powi(2)).sqrt(),
            };
            expected.set(own, number(value, DType::F32));
        }
        check(
            &Primitive::Reduce(Reduce { input: 0, axes, statistic }),
            &[input.source()],
            &expected,
        );
    }
}

#[test]
fn two_convolutions_in_one_pass_equal_one_after_the_other() {
    let rng = &mut TestRng::new(15);
    for _ in 0..80 {
        let (from, to, channels) =
            (rng.dtype(&[DType::U8]), rng.dtype(&[DType::U8]), 1 + rng.below(4));
        let extent = rng.extent(channels);
        let input = rng.image(from, Layout::Hwc, extent);
        let [first, second] = [(); 2].map(|()| {
            let (count, reach) = (rng.below(9), [0; 2].map(|_| rng.pick(&[0, 2, 30])));
            let mut tap = |_| {
                let [down, right] =
                    reach.map(|reach| rng.below(2 * reach + 1) as i32 - reach as i32);
                Tap { down, right, weight: rng.below(99) as f32 / 177.0 - 0.1 }
            };
            Convolve { input: 0, taps: (0..count).map(&mut tap).collect() }
        });
        let run = |before, convolve, input: &Image, dtype, avx2| {
            let mut image = Image::new(TensorInfo::image(dtype, Layout::Hwc, extent));
            convolve::run(before, convolve, input.source(), &image.info, &mut image.bytes, avx2)
                .unwrap();
            image
        };
        let expected = run(None, &second, &run(None, &first, &input, DType::F32, None), to, None);
        for avx2 in Avx2::levels() {
            let together = run(Some(&first), &second, &input, to, avx2);
            assert!(together.bytes == expected.bytes, "{}: {first:?}, {second:?}", input.info);
        }
    }
}

#[test]
fn equalising_counts_every_pixel_of_a_mirrored_tile() {
    let rng = &mut TestRng::new(16);
    for _ in 0..100 {
        let (layout, channels) = (rng.pick(&[Layout::Hwc, Layout::Chw]), 1 + rng.below(4));
        let extent = rng.extent(channels);
        let input = rng.image(DType::U8, layout, extent);
        let (tiles, tile) = ([0; 2].map(|_| 1 + rng.below(3)), [0; 2].map(|_| 1 + rng.below(40)));
        let rule = rng.pick(&[EqualizeRule::Stretched, EqualizeRule::Limited(3)]);
        let size = Extent { height: tiles[0] * tiles[1], width: 256, channels };
        let mut expected = Image::new(TensorInfo::image(DType::U8, Layout::Hwc, size));
        for [row, _, channel] in expected.positions().filter(|at| at[1] == 0) {
            let mut counts = [0; 256];
            for pixel in 0..tile[0] * tile[1] {
                let y = reflect((row / tiles[1] * tile[0] + pixel / tile[1]) as i64, extent.height);
                let x = reflect((row % tiles[1] * tile[1] + pixel % tile[1]) as i64, extent.width);
                counts[usize::from(input.get::<u8>([y, x, channel]))] += 1;
            }
            for (level, entry) in rule.table(counts).into_iter().enumerate() {
                expected.set([row, level, channel], [entry][..].into());
            }
        }
        let work = Primitive::Equalize(Equalize { input: 0, tiles, tile, rule });
        check(&work, &[input.source()], &expected);
    }
}
