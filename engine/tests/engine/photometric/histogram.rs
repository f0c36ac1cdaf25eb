//! The operators that look at all of an image's levels.

use super::*;

/// Maps each level, given all of its channel's in ascending order.
fn by_rank(input: &TestImage, map: impl Fn(&[f64], f64) -> f64) -> TestImage {
    let channels = input.size[2];
    let sorted = Vec::from_iter((0..channels).map(|c| {
        let mut levels = Vec::from_iter(input.values.iter().copied().skip(c).step_by(channels));
        levels.sort_by(f64::total_cmp);
        levels
    }));
    recoloured(input, |y, x, c| map(&sorted[c], input.at(y, x, c)))
}

fn below(sorted: &[f64], level: f64) -> f64 {
    sorted.partition_point(|&other| other < level) as f64
}

#[test]
fn auto_contrast_stretches_each_channel() {
    for (dtype, white, slack) in [(DType::U8, 255.0, 0.0), (DType::F32, 1.0, 1e-6)] {
        assert_gives("AutoContrast()", &images(dtype, white, &[1, 3, 4]), slack, |input| {
            by_rank(input, |all, level| {
                let stretched = (level - all[0]) * white / (all[all.len() - 1] - all[0]);
                match dtype {
                    _ if stretched.is_nan() => level,
                    DType::U8 => stretched.floor(),
                    _ => stretched,
                }
            })
        });
    }
}

#[test]
fn equalize_follows_either_convention() {
    let stretched = |all: &[f64], level: f64| {
        let darkest = below(all, all[0] + 0.001);
        let fraction = (below(all, level + 0.001) - darkest) / (all.len() as f64 - darkest);
        if fraction.is_nan() { level } else { fraction }
    };
    assert_gives("Equalize()", &images(DType::F32, 1.0, &[1, 3]), 0.51 / 255.0, |input| {
        by_rank(input, stretched)
    });
    assert_gives("Equalize(convention: Torchvision)", &bytes(), 0.0, |input| {
        by_rank(input, |all, level| {
            let step = (below(all, all[all.len() - 1]) / 255.0).floor();
            if step == 0.0 {
                level
            } else {
                ((below(all, level) + (step / 2.0).floor()) / step).floor()
            }
        })
    });
}

/// CLAHE with 2 tiles down, 4 across and no limit.
fn tiled(input: &TestImage) -> TestImage {
    let [height, width, _] = input.size;
    let padding = usize::from(height % 2 + width % 4 > 0);
    let (tall, wide) = (height / 2 + padding, width / 4 + padding);
    recoloured(input, |y, x, c| {
        let rank = |row: usize, column: usize| {
            let inside = (0..tall * wide).map(|at| {
                let (y, x) = (row * tall + at / wide, column * wide + at % wide);
                input.at(mirrored(y as i64, height), mirrored(x as i64, width), c)
            });
            inside.filter(|&level| level <= input.at(y, x, c)).count() as f64 * 255.0
                / (tall * wide) as f64
        };
        let weight = |at: usize, len: usize, tile: usize, last: f64| {
            (1.0 - ((at as f64 / len as f64 - 0.5).clamp(0.0, last) - tile as f64).abs()).max(0.0)
        };
        let tiles = (0..8).map(|tile| (tile / 4, tile % 4));
        tiles
            .map(|(row, column)| {
                weight(y, tall, row, 1.0) * weight(x, wide, column, 3.0) * rank(row, column)
            })
            .sum()
    })
}

#[test]
fn clahe_mixes_the_ranks_in_the_nearest_tiles() {
    assert_gives(
        "Clahe(tiles_y: 2, tiles_x: 4, clip_limit: 0, luma_only: false)",
        &bytes(),
        1.0,
        tiled,
    );
}

#[test]
fn clahe_raises_contrast_by_about_its_limit() {
    let faint =
        [TestImage::from_fn(DType::U8, Layout::Hw, [128, 128, 1], |_, x, _| (120 + x % 16) as f64)];
    for limit in [2.0, 5.0] {
        for (_, got) in
            pairs(&format!("Clahe(tiles_x: 1, tiles_y: 1, clip_limit: {limit})"), &faint)
        {
            let slope = (got.values[15] - got.values[0]) / 15.0;
            assert!((limit + 0.5..limit + 1.0).contains(&slope), "{slope}");
        }
    }
}

#[test]
fn clahe_changes_only_lightness() {
    // An evenly filled histogram leaves the lightness where it is, so the colours must come back.
    let colours = [
        [200.0, 90.0, 60.0, 9.0],
        [70.0, 140.0, 90.0, 0.0],
        [90.0, 100.0, 210.0, 255.0],
        [30.0; 4],
    ];
    let flat = colours
        .map(|colour| TestImage::from_fn(DType::U8, Layout::Chw, [64, 64, 4], |_, _, c| colour[c]));
    assert_gives("Clahe(tiles_x: 1, tiles_y: 1, clip_limit: 0.01)", &flat, 3.0, TestImage::clone);
    let greys =
        [TestImage::from_fn(DType::U8, Layout::Hwc, [1, 2, 3], |_, x, _| [100.0, 110.0][x])];
    // Half the lightness is sRGB's 119.
    assert_gives("Clahe(tiles_x: 1, tiles_y: 1, clip_limit: 0)", &greys, 1.0, |input| {
        like(input, |_, x, _| [119.0, 255.0][x])
    });
}
