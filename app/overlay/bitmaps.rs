//! Converts a tensor of any element type and layout to an RGBA bitmap or to text, for display.

use super::color::Color;
use super::shape::BitmapId;
use pasteup_ir::primitive::Rect;
use pasteup_ir::tensor::{DType, TensorInfo};
use pasteup_runtime::preview::{ChannelRange, PreviewAnnotations, PreviewSample, Values};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Larger images are shrunk to this many pixels a side.
pub const MAX_SIDE: usize = 640;
const MAX_NUMBERS: usize = 24;
/// How many rows and columns are sampled to check that an image is still in its known value range.
const RANGE_PROBE_SIDE: usize = 32;

/// The ratio of a mask's longer side to the width of its regions' outlines.
const OUTLINE_WIDTHS_PER_SIDE: usize = 200;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Bitmap {
    /// Width and height.
    pub size: [usize; 2],
    /// RGBA, not premultiplied.
    #[serde(with = "as_bytes")]
    pub pixels: Vec<[u8; 4]>,
}

/// Serialises the pixels as one byte string, which is far faster than pixel by pixel.
mod as_bytes {
    pub fn serialize<S: serde::Serializer>(pixels: &[[u8; 4]], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(pixels.as_flattened())
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(from: D) -> Result<Vec<[u8; 4]>, D::Error> {
        serde_bytes::deserialize(from).map(|bytes: &[u8]| bytes.as_chunks().0.to_vec())
    }
}

#[derive(Serialize, Deserialize)]
pub struct SampleBitmaps {
    /// For each sample, the bitmaps of its image and of its semantic mask, where it has them.
    pub named_bitmaps: Vec<Vec<(BitmapId, Bitmap)>>,
    pub levels: Levels,
}

/// The display range: the values shown as black and white. A page shares one, so that its samples
/// are comparable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Levels {
    /// All channels range from 0 to this white level.
    Plain(f32),
    /// For each channel, the normalised values of black and white.
    Unnormalised(Vec<[f32; 2]>),
    /// For each channel, the minimum and maximum found.
    Stretched(Vec<[f32; 2]>),
}

/// Whether a bitmap is small enough to be magnified with nearest-neighbour filtering.
pub fn uses_nearest_filter([width, height]: [usize; 2]) -> bool {
    width.max(height) <= 64
}

/// An image's height and width.
pub fn sides(info: &TensorInfo) -> [i64; 2] {
    [info.extent().height as i64, info.extent().width as i64]
}

/// The integer factor by which an image must shrink to have at most `side` pixels a side.
pub fn downscale_factor(info: &TensorInfo, side: usize) -> usize {
    info.extent().height.max(info.extent().width).div_ceil(side).max(1)
}

/// How many channels are displayed: 1 as grey, 3 as RGB or 4 as RGBA.
pub fn colors(info: &TensorInfo) -> usize {
    match info.extent().channels {
        0..=2 => 1,
        // Only U8 has alpha. In other types a fourth channel is as likely to be padding or data.
        4 if info.dtype == DType::U8 => 4,
        _ => 3,
    }
}

pub fn number(value: f64) -> String {
    match value {
        whole if whole.fract() == 0.0 && whole.abs() < 1e15 => format!("{whole}"),
        plain if (1e-3..1e6).contains(&plain.abs()) => format!("{plain:.4}"),
        extreme => format!("{extreme:.3e}"),
    }
}

/// A sample's first few values as text, with a line for each row.
pub fn numbers(sample: &PreviewSample) -> String {
    let count = sample.info.elements();
    let row = if let [_, .., last] = sample.info.shape[..] { last } else { count };
    let mut text = String::new();
    for index in 0..count.min(MAX_NUMBERS + 1) {
        text += match index {
            0 => "",
            _ if index.is_multiple_of(row) => "\n",
            _ => ", ",
        };
        let is_shown = index < MAX_NUMBERS;
        text += &if is_shown { number(sample.values().element(index)) } else { "…".to_owned() };
    }
    if count == 0 { "empty".to_owned() } else { text }
}

/// The lowest and highest finite value of each colour channel, sampled on at most `side` rows and
/// columns.
fn ranges(images: &[Values<'_>], side: usize) -> Vec<[f32; 2]> {
    const NONE: [f32; 2] = [f32::INFINITY, f32::NEG_INFINITY];
    let range = |channel: usize| {
        let with_it = images.par_iter().filter(|image| channel < colors(image.info));
        (with_it.filter_map(|image| image.range(channel, downscale_factor(image.info, side))))
            .reduce(|| NONE, |a, b| [a[0].min(b[0]), a[1].max(b[1])])
    };
    (0..images.iter().map(|image| colors(image.info)).max().unwrap_or(0)).map(range).collect()
}

impl Levels {
    /// Chooses the display range of `arrays`. `known` is their [`PreviewSample::levels`].
    fn of(arrays: &[Values<'_>], known: &[[f32; 2]], side: usize) -> Self {
        let images: Vec<_> = arrays.iter().copied().filter(|array| array.is_image()).collect();
        if images.iter().all(|image| image.info.dtype == DType::U8) {
            return Self::Plain(255.0);
        }
        // Allow some overshoot, as from noise, but notice when a later node has left the range
        // altogether.
        let is_near = |([low, high], [black, white]): (&[f32; 2], &[f32; 2])| {
            let reach = 2.0 * (white - black).abs();
            black != white && (low - black).abs().max((high - white).abs()) <= reach
        };
        if let Some(&[_, white]) = known.first() {
            let seen = ranges(&images, RANGE_PROBE_SIDE);
            let fits = seen.len() <= known.len() && seen.iter().zip(known).all(is_near);
            // Depth and 12-bit data use so little of their type that they would show as black.
            let is_dim = images.iter().all(|image| !image.info.dtype.is_float())
                && white > 255.0
                && seen.iter().all(|&[_, high]| high <= white / 16.0);
            match known.iter().all(|&ends| ends == [0.0, white]) {
                true if fits && !is_dim => return Self::Plain(white),
                false if fits => return Self::Unnormalised(known.to_vec()),
                _ => {}
            }
        }
        let found = ranges(&images, side);
        let within = |top: f32| found.iter().all(|&[low, high]| low >= 0.0 && high <= top);
        if within(1.0) {
            Self::Plain(1.0)
        } else if within(255.0) && !within(32.0) {
            Self::Plain(255.0)
        } else {
            Self::Stretched(found)
        }
    }

    /// Each displayed channel with its black and white values: channel `only`, or else the image's
    /// colour channels.
    pub fn shades(&self, image: Values<'_>, only: Option<usize>) -> Vec<ChannelRange> {
        let is_color = |channel: usize| channel < colors(image.info);
        let shade = |channel: usize| {
            let known = match self {
                Self::Plain(top) if is_color(channel) || image.info.dtype == DType::U8 => {
                    Some([0.0, *top])
                }
                Self::Plain(_) => None,
                Self::Unnormalised(ends) | Self::Stretched(ends) => ends.get(channel).copied(),
            };
            let own = || image.range(channel, downscale_factor(image.info, MAX_SIDE));
            (channel, known.or_else(own).unwrap_or([0.0, 1.0]))
        };
        only.map_or(0..colors(image.info), |channel| channel..channel + 1).map(shade).collect()
    }
}

impl Bitmap {
    /// Renders a window of an image, downscaled by `step`.
    pub fn of(image: Values<'_>, window: Rect, step: usize, shades: &[ChannelRange]) -> Self {
        let size = [window.width, window.height].map(|side| side.div_ceil(step));
        Self { size, pixels: image.paint(window, step, shades) }
    }
}

fn whole(array: Values<'_>, levels: &Levels, side: usize) -> Option<Bitmap> {
    let (window, step) = (Rect::whole(array.info.extent()), downscale_factor(array.info, side));
    array.is_image().then(|| Bitmap::of(array, window, step, &levels.shades(array, None)))
}

/// Renders a semantic mask as class tints with opaque outlines. Class 0, the usual background, is
/// transparent.
fn segmentation(annotations: &PreviewAnnotations, side: usize) -> Option<Bitmap> {
    let mask = annotations.segmentation.as_ref()?.values();
    let ignored = annotations.ignore_index.map(|index| index as f32);
    let (extent, step) =
        (mask.is_image().then(|| mask.info.extent())?, downscale_factor(mask.info, side));
    let size @ [width, height] = [extent.width, extent.height].map(|side| side.div_ceil(step));
    let (mut classes, rim) = (Vec::new(), width.max(height).div_ceil(OUTLINE_WIDTHS_PER_SIDE));
    mask.rows(0, step, &mut |row| classes.extend_from_slice(row));
    let tint = |(at, &class): (usize, &f32)| {
        let (y, x) = (at / width, at % width);
        let is_rim = || {
            let rows = [y.saturating_sub(rim), (y + rim).min(height - 1)].map(|y| y * width + x);
            let columns = [x.saturating_sub(rim), (x + rim).min(width - 1)].map(|x| y * width + x);
            rows.into_iter().chain(columns).any(|other| classes[other] != class)
        };
        match class {
            _ if Some(class) == ignored || class < 0.0 => Color::BLACK.alpha(110).0,
            0.0 => [0; 4],
            _ => Color::of_class(class as u32).alpha(if is_rim() { 255 } else { 100 }).0,
        }
    };
    Some(Bitmap { size, pixels: classes.iter().enumerate().map(tint).collect() })
}

pub fn of_samples(samples: &[PreviewSample]) -> SampleBitmaps {
    of_samples_within(samples, MAX_SIDE)
}

/// Renders the samples' images and masks, shrunk to at most `side` pixels a side.
pub fn of_samples_within(samples: &[PreviewSample], side: usize) -> SampleBitmaps {
    let arrays: Vec<_> = samples.iter().map(PreviewSample::values).collect();
    let levels = Levels::of(&arrays, samples.first().map_or(&[], |first| &first.levels), side);
    let named_bitmaps = |sample: &PreviewSample| {
        let mask =
            sample.annotations.as_ref().and_then(|annotations| segmentation(annotations, side));
        let named_bitmaps = [
            (BitmapId::Output, whole(sample.values(), &levels, side)),
            (BitmapId::Segmentation, mask),
        ];
        named_bitmaps.into_iter().filter_map(|(sheet, bitmap)| Some((sheet, bitmap?))).collect()
    };
    SampleBitmaps { named_bitmaps: samples.par_iter().map(named_bitmaps).collect(), levels }
}

/// A bitmap for each array that is an image. `known` is their [`PreviewSample::levels`].
pub fn of_arrays(arrays: &[(&TensorInfo, &[u8])], known: &[[f32; 2]]) -> Vec<Option<Bitmap>> {
    let arrays: Vec<_> = arrays.iter().map(|&(info, bytes)| Values { info, bytes }).collect();
    let levels = Levels::of(&arrays, known, MAX_SIDE);
    arrays.par_iter().map(|&array| whole(array, &levels, MAX_SIDE)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use pasteup_ir::tensor::{Element, Layout};

    fn sample<T: Element>(layout: Layout, shape: &[usize], values: &[f32]) -> PreviewSample {
        let values: Vec<T> = values.iter().map(|&value| T::from_f32(value)).collect();
        let info = TensorInfo { dtype: T::DTYPE, layout, shape: shape.into() };
        let bytes = bytemuck::cast_slice(&values).to_vec();
        PreviewSample::of(info, bytes)
    }

    #[test]
    fn a_normalised_planar_tensor_looks_like_its_source() {
        let bytes = sample::<u8>(Layout::Hwc, &[1, 2, 3], &[255.0, 0.0, 255.0, 0.0, 255.0, 0.0]);
        let tensor =
            sample::<half::f16>(Layout::Chw, &[3, 1, 2], &[2.2, -2.1, -2.0, 2.4, 2.6, -1.8]);
        let (plain, stretched) = (of_samples(&[bytes]), of_samples(&[tensor]));
        assert!(
            plain.named_bitmaps == stretched.named_bitmaps && plain.named_bitmaps[0].len() == 1
        );
        assert!(matches!(stretched.levels, Levels::Stretched(_)));
        assert_eq!(plain.levels, Levels::Plain(255.0));
    }

    #[test]
    fn only_the_readers_ignore_index_is_darkened() {
        let PreviewSample { info, bytes, .. } =
            sample::<u16>(Layout::Hw, &[1, 3], &[0.0, 255.0, 65535.0]);
        let mask = Some(pasteup_runtime::preview::Pixels { info, bytes });
        let annotations = PreviewAnnotations {
            segmentation: mask,
            ignore_index: Some(65535.0),
            ..Default::default()
        };
        let tints = segmentation(&annotations, MAX_SIDE).unwrap().pixels;
        assert_eq!(tints, [[0; 4], Color::of_class(255).alpha(255).0, Color::BLACK.alpha(110).0]);
    }

    #[test]
    fn a_dark_image_stays_dark_where_its_white_is_known() {
        let grey = |sample: PreviewSample, white| {
            let sample = PreviewSample { levels: vec![[0.0, white]], ..sample };
            of_samples(&[sample]).named_bitmaps[0][0].1.pixels[1][0]
        };
        assert_eq!(grey(sample::<f32>(Layout::Hw, &[1, 2], &[0.0, 1.0]), 255.0), 1);
        assert_eq!(grey(sample::<f32>(Layout::Hw, &[1, 2], &[0.0, 20.0]), 255.0), 20);
        assert_eq!(grey(sample::<u16>(Layout::Hw, &[1, 2], &[0.0, 25700.0]), 65535.0), 100);
    }

    #[test]
    fn values_that_are_not_finite_leave_the_others_visible() {
        let odd = sample::<f32>(Layout::Hw, &[1, 4], &[f32::NAN, f32::INFINITY, 0.0, 1.0]);
        let (_, image) = &of_samples(&[odd]).named_bitmaps[0][0];
        assert_eq!(image.pixels, [0, 255, 0, 255].map(|level| [level, level, level, 255]));
    }

    #[test]
    fn numbers_are_shown_as_text() {
        let numbers_only = sample::<f32>(Layout::Plain, &[3], &[7.0, 0.25, 1e-9]);
        assert_eq!(numbers(&numbers_only), "7, 0.2500, 1.000e-9");
        assert_eq!(
            numbers(&sample::<u8>(Layout::Plain, &[2, 2], &[1.0, 2.0, 3.0, 4.0])),
            "1, 2\n3, 4"
        );
        assert!(of_samples(&[numbers_only]).named_bitmaps[0].is_empty());
    }
}
