//! Turning a tensor of any type and layout into something to look at.

use super::color::Color;
use super::shape::Sheet;
use pasteup_engine::preview::{Pixels, PreviewSample};
use pasteup_engine::tensor::{DType, Element, Layout, TensorInfo};

/// Larger images are thinned out to this many pixels a side.
const MAX_SIDE: usize = 640;
const MAX_NUMBERS: usize = 24;

/// The usual `ignore_index`.
const IGNORED: f32 = 255.0;
/// A mask's side over the width of its regions' rims.
const RIMS_A_SIDE: usize = 200;

#[derive(Clone, PartialEq)]
pub struct Bitmap {
    /// Width and height.
    pub size: [usize; 2],
    /// RGBA, not premultiplied.
    pub pixels: Vec<[u8; 4]>,
}

pub struct Pictures {
    /// For each sample its picture and its semantic mask, as far as it has them.
    pub sheets: Vec<Vec<(Sheet, Bitmap)>>,
    /// Whether each channel's range was stretched to reach from black to white.
    pub is_stretched: bool,
}

/// Up to four channels of an image, as they are in the tensor.
struct Thumbnail {
    size: [usize; 2],
    channels: usize,
    values: Vec<f32>,
}

/// Whether a bitmap is so small that its pixels are shown as squares.
pub fn has_hard_pixels([width, height]: [usize; 2]) -> bool {
    width.max(height) <= 64
}

/// An image's height and width.
pub fn sides(info: &TensorInfo) -> [i64; 2] {
    [info.extent().height as i64, info.extent().width as i64]
}

fn read<T: Element>(bytes: &[u8], index: usize) -> f64 {
    let element = bytes.get(index * size_of::<T>()..(index + 1) * size_of::<T>());
    element.map_or(f64::NAN, |element| bytemuck::pod_read_unaligned::<T>(element).to_f64())
}

fn reader(dtype: DType) -> fn(&[u8], usize) -> f64 {
    match dtype {
        DType::U8 => |bytes, index| bytes.get(index).map_or(f64::NAN, |&byte| byte.into()),
        DType::U16 => read::<u16>,
        DType::I16 => read::<i16>,
        DType::I32 => read::<i32>,
        DType::I64 => read::<i64>,
        DType::F16 => read::<half::f16>,
        DType::F32 => read::<f32>,
        _ => |_, _| f64::NAN,
    }
}

/// The first of a sample's values, with a line for each row.
pub fn numbers(sample: &PreviewSample) -> String {
    let (count, read) = (sample.info.elements(), reader(sample.info.dtype));
    let show = |index: usize| match read(&sample.bytes, index) {
        whole if whole.fract() == 0.0 && whole.abs() < 1e15 => format!("{whole}"),
        plain if (1e-3..1e6).contains(&plain.abs()) => format!("{plain:.4}"),
        extreme => format!("{extreme:.3e}"),
    };
    let row = if let [_, .., last] = sample.info.shape[..] { last } else { count };
    let mut text = String::new();
    for index in 0..count.min(MAX_NUMBERS + 1) {
        text += match index {
            0 => "",
            _ if index.is_multiple_of(row) => "\n",
            _ => ", ",
        };
        text += &if index < MAX_NUMBERS { show(index) } else { "…".to_owned() };
    }
    if count == 0 { "empty".to_owned() } else { text }
}

fn thumbnail((info, bytes): (&TensorInfo, &[u8])) -> Option<Thumbnail> {
    if info.layout == Layout::Plain || info.elements() == 0 {
        return None;
    }
    let (extent, [row_stride, column_stride, channel_stride]) = (info.extent(), info.strides());
    let step = extent.height.max(extent.width).div_ceil(MAX_SIDE);
    let channels = match extent.channels {
        1 | 2 => 1,
        // A fourth channel of another type is as likely to be padding or data as alpha.
        4 if info.dtype == DType::U8 => 4,
        _ => 3,
    };
    let size = [extent.width.div_ceil(step), extent.height.div_ceil(step)];
    let (read, mut values) = (reader(info.dtype), Vec::with_capacity(size[0] * size[1] * channels));
    for y in 0..size[1] {
        for x in 0..size[0] {
            let pixel = (y * row_stride + x * column_stride) * step;
            for channel in 0..channels {
                values.push(read(bytes, pixel + channel * channel_stride) as f32);
            }
        }
    }
    Some(Thumbnail { size, channels, values })
}

/// Each channel's lowest and highest finite value. One range for the page keeps samples comparable.
fn ranges(thumbnails: &[Option<Thumbnail>]) -> [(f32, f32); 4] {
    let mut ranges = [(f32::INFINITY, f32::NEG_INFINITY); 4];
    for thumbnail in thumbnails.iter().flatten() {
        for pixel in thumbnail.values.chunks_exact(thumbnail.channels) {
            for (&value, (low, high)) in pixel.iter().zip(&mut ranges) {
                if value.is_finite() {
                    (*low, *high) = (low.min(value), high.max(value));
                }
            }
        }
    }
    ranges
}

/// A tint for each pixel's class, solid at the rims. Class 0, the usual background, is clear.
fn segmentation(classes: &Pixels) -> Option<Bitmap> {
    let Thumbnail { size, channels, values } = thumbnail((&classes.info, &classes.bytes))?;
    let classes: Vec<f32> = values.into_iter().step_by(channels).collect();
    let ([width, height], rim) = (size, size[0].max(size[1]).div_ceil(RIMS_A_SIDE));
    let tint = |(at, &class): (usize, &f32)| {
        let (y, x) = (at / width, at % width);
        let rows = [y.saturating_sub(rim), (y + rim).min(height - 1)].map(|y| y * width + x);
        let columns = [x.saturating_sub(rim), (x + rim).min(width - 1)].map(|x| y * width + x);
        let is_rim = rows.into_iter().chain(columns).any(|other| classes[other] != class);
        match class {
            0.0 => [0; 4],
            _ if class == IGNORED || class < 0.0 => Color::BLACK.alpha(110).0,
            _ => Color::of_class(class as u32).alpha(if is_rim { 255 } else { 100 }).0,
        }
    };
    Some(Bitmap { size, pixels: classes.iter().enumerate().map(tint).collect() })
}

pub fn of_samples(samples: &[PreviewSample]) -> Pictures {
    let arrays: Vec<_> = samples.iter().map(|sample| (&sample.info, &*sample.bytes)).collect();
    let (images, is_stretched) = of_arrays(&arrays);
    let sheets = |(sample, image): (&PreviewSample, Option<Bitmap>)| {
        let mask =
            sample.notes.as_ref().and_then(|notes| segmentation(notes.segmentation.as_ref()?));
        let sheets = [(Sheet::Output, image), (Sheet::Segmentation, mask)].into_iter();
        sheets.filter_map(|(sheet, bitmap)| Some((sheet, bitmap?))).collect()
    };
    Pictures { sheets: samples.iter().zip(images).map(sheets).collect(), is_stretched }
}

/// A bitmap for each array that is an image, and whether their levels were stretched.
pub fn of_arrays(arrays: &[(&TensorInfo, &[u8])]) -> (Vec<Option<Bitmap>>, bool) {
    let thumbnails: Vec<_> = arrays.iter().copied().map(thumbnail).collect();
    let is_bytes = arrays.iter().all(|(info, _)| info.dtype == DType::U8);
    let found = if is_bytes { [(0.0, 255.0); 4] } else { ranges(&thumbnails) };
    let within = |top: f32| found.iter().all(|&(low, high)| low >= 0.0 && high <= top);
    let (shown, is_stretched) = if within(1.0) {
        ([(0.0, 1.0); 4], false)
    } else if within(255.0) && !within(32.0) {
        ([(0.0, 255.0); 4], false)
    } else {
        (found, true)
    };
    let level = |pixel: &[f32], channel: usize| {
        let (low, high) = shown[channel];
        ((pixel[channel] - low) / (high - low) * 255.0 + 0.5) as u8
    };
    let color = |pixel: &[f32]| match pixel.len() {
        1 => [level(pixel, 0), level(pixel, 0), level(pixel, 0), 255],
        3 => [level(pixel, 0), level(pixel, 1), level(pixel, 2), 255],
        _ => [level(pixel, 0), level(pixel, 1), level(pixel, 2), level(pixel, 3)],
    };
    let image = |Thumbnail { size, channels, values }| Bitmap {
        size,
        pixels: values.chunks_exact(channels).map(color).collect(),
    };
    (thumbnails.into_iter().map(|thumbnail| thumbnail.map(image)).collect(), is_stretched)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample<T: Element>(layout: Layout, shape: &[usize], values: &[f32]) -> PreviewSample {
        let values: Vec<T> = values.iter().map(|&value| T::from_f32(value)).collect();
        let info = TensorInfo { dtype: T::DTYPE, layout, shape: shape.into() };
        let bytes = bytemuck::cast_slice(&values).to_vec();
        PreviewSample { number: 0, source: String::new(), info, bytes, notes: None, layout: None }
    }

    #[test]
    fn a_normalised_planar_tensor_looks_like_its_source() {
        let bytes = sample::<u8>(Layout::Hwc, &[1, 2, 3], &[255.0, 0.0, 255.0, 0.0, 255.0, 0.0]);
        let tensor =
            sample::<half::f16>(Layout::Chw, &[3, 1, 2], &[2.2, -2.1, -2.0, 2.4, 2.6, -1.8]);
        let (plain, stretched) = (of_samples(&[bytes]), of_samples(&[tensor]));
        assert!(plain.sheets == stretched.sheets && plain.sheets[0].len() == 1);
        assert!(stretched.is_stretched && !plain.is_stretched);
    }

    #[test]
    fn values_that_are_not_finite_leave_the_others_visible() {
        let odd = sample::<f32>(Layout::Hw, &[1, 4], &[f32::NAN, f32::INFINITY, 0.0, 1.0]);
        let (_, image) = &of_samples(&[odd]).sheets[0][0];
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
        assert!(of_samples(&[numbers_only]).sheets[0].is_empty());
    }
}
