//! Warp, blend and recolor.

use super::*;
use crate::primitive::{Blend, ColorChange, HsvGains, Recolor, Warp};

fn from_f32(value: f32, dtype: DType) -> Value {
    with_element!(dtype, T => bytemuck::bytes_of(&<T as Element>::from_f32(value)).into())
}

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
    let dice = &mut Dice(11);
    for _ in 0..600 {
        let (dtype, channels) = (dice.dtype(&[DType::U8]), 1 + dice.below(5));
        let (from, to) = (dice.extent(channels), dice.extent(channels));
        let input = dice.image(dtype, Layout::Hwc, from);
        let (bend, tilt) = (dice.pick(&[0.0, 0.13, 1.0]), dice.pick(&[0.0, 0.0, 0.031]));
        let mut near = |centre: f64, by: f64| centre + (dice.below(17) as f64 / 8.0 - 1.0) * by;
        let source_from_output = [
            [near(1.0, bend), near(0.0, bend), near(0.0, 8.0)],
            [near(0.0, bend), near(1.0, bend), near(0.0, 8.0)],
            [near(0.0, tilt), near(0.0, tilt), 1.0],
        ];
        let warp = Warp {
            input: 0,
            source_from_output,
            filter: dice.pick(&[Filter::Nearest, Filter::Linear]),
            fill: (dice.below(2) == 0).then(|| (0..channels).map(|c| 99.5 * c as f64).collect()),
        };
        let expected = naive_warp(&warp, &input, TensorInfo::image(dtype, Layout::Hwc, to));
        check(&Work::Warp(warp), &[input.source()], &expected);
    }
}

#[test]
fn a_matrix_that_leads_nowhere_gives_the_fill() {
    let extent = Extent { height: 9, width: 20, channels: 3 };
    let input = Dice(1).image(DType::U8, Layout::Hwc, extent);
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
                check(&Work::Warp(warp), &[input.source()], &expected);
            }
        }
    }
}

#[test]
fn blends_match_the_reference() {
    let dice = &mut Dice(12);
    for _ in 0..200 {
        let (dtype, channels) = (dice.dtype(&[DType::U8]), 1 + dice.below(4));
        let (layout, extent) = (dice.pick(&[Layout::Hwc, Layout::Chw]), dice.extent(channels));
        let [a, b] = [0; 2].map(|_| dice.image(dtype, layout, extent));
        let mut mask = dice.image(DType::U8, Layout::Hw, Extent { channels: 1, ..extent });
        for run in mask.bytes.chunks_mut(1 + dice.below(50)).filter(|run| run[0] % 3 > 0) {
            run.fill(run[0] % 3 - 1);
        }
        let weight = dice.pick(&[0.5, 0.37, 0.0, 1.5]);
        let [mut mixed, mut picked] = [0; 2].map(|_| Image::new(a.info.clone()));
        for at in a.positions() {
            let sum = a.get::<f32>(at) * weight + b.get::<f32>(at) * (1.0 - weight);
            mixed.set(at, from_f32(sum, dtype));
            let source = if mask.get::<u8>([at[0], at[1], 0]) == 0 { &a } else { &b };
            picked.set(at, source.converted(at, dtype));
        }
        let sources = [a.source(), b.source(), mask.source()];
        for (count, expected) in [(2, &mixed), (3, &picked)] {
            let blend = Blend { inputs: (0..count).collect(), weight };
            check(&Work::Blend(blend), &sources[..count], expected);
        }
    }
}

#[test]
fn both_paths_recolor_alike() {
    let dice = &mut Dice(13);
    for _ in 0..60 {
        let extent = dice.extent(3);
        let input = dice.image(DType::U8, Layout::Hwc, extent);
        let mut factor = || dice.below(3000) as f32 / 1000.0 - 1.0;
        let matrix = [0; 3].map(|_| [0; 3].map(|_| factor()));
        let [hue, hue_shift, saturation, value] = [1.0, 99.0, 1.0, 1.0].map(|by| factor() * by);
        let gains = HsvGains { hue, hue_shift, saturation, value };
        for change in [ColorChange::Matrix(matrix), ColorChange::Gains(gains)] {
            let (work, sources) = (Work::Recolor(Recolor { input: 0, change }), [input.source()]);
            let mut portable = Image::new(input.info.clone());
            run_work(&work, &sources, &input.info, &mut portable.bytes, Reuse::Soon, None).unwrap();
            check(&work, &sources, &portable);
        }
    }
}
