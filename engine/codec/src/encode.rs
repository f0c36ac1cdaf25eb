//! Writing PNG and JPEG.

use pasteup_ir::error::{Error, Result, fail};
use pasteup_ir::tensor::{DType, Extent, Layout, Tensor};
use png::{BitDepth, ColorType};
use std::borrow::Cow;

/// Encodes a U8 or U16 image of 1 to 4 channels, in any layout.
pub fn encode_png(tensor: &Tensor) -> Result<Vec<u8>> {
    let info = tensor.info();
    let Extent { height, width, channels } = info.extent();
    if info.layout == Layout::Plain || info.elements() == 0 {
        fail!("PNG holds images, and {info} is not one; write npy instead");
    }
    let depth = match info.dtype {
        DType::U8 => BitDepth::Eight,
        DType::U16 => BitDepth::Sixteen,
        other @ (DType::I16 | DType::I32 | DType::I64 | DType::F16 | DType::F32 | DType::BF16) => {
            fail!(
                "PNG holds U8 or U16, not {other}; write npy instead, or add a Cast where the values are still levels"
            )
        }
    };
    let color = match channels {
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        3 => ColorType::Rgb,
        4 => ColorType::Rgba,
        _ => fail!("PNG holds 1 to 4 channels, not {channels}; write npy instead"),
    };
    let mut samples = tensor.bytes()?;
    if info.layout == Layout::Chw {
        samples = Cow::Owned(match depth {
            BitDepth::Eight => interleave::<1>(&samples, channels),
            _ => interleave::<2>(&samples, channels),
        });
    }
    if depth == BitDepth::Sixteen {
        for sample in samples.to_mut().as_chunks_mut().0 {
            *sample = u16::from_ne_bytes(*sample).to_be_bytes();
        }
    }

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&samples).and_then(|()| writer.finish()))
        .map_err(|error| {
            Error::failed(format!("cannot encode PNG ({error}); write npy instead"))
        })?;
    Ok(file)
}

fn interleave<const SIZE: usize>(planes: &[u8], channels: usize) -> Vec<u8> {
    let planes = planes.as_chunks::<SIZE>().0;
    let mut pixels = vec![[0; SIZE]; planes.len()];
    for (channel, plane) in planes.chunks_exact(planes.len() / channels).enumerate() {
        for (pixel, sample) in pixels.chunks_exact_mut(channels).zip(plane) {
            pixel[channel] = *sample;
        }
    }
    pixels.into_flattened()
}

/// Encodes HWC pixels as a baseline JPEG, at a `quality` from 1 to 100.
pub fn encode_jpeg(rgb: &[u8], height: usize, width: usize, quality: u8) -> Result<Vec<u8>> {
    let sides = 1..=usize::from(u16::MAX);
    if !sides.contains(&height) || !sides.contains(&width) {
        fail!("JPEG holds 1 to 65535 pixels a side, not {height}×{width}; write PNG instead");
    }
    if rgb.len() != (height * width).saturating_mul(3) {
        fail!("{} bytes are not an RGB image of {height}×{width}", rgb.len());
    }
    let mut file = Vec::new();
    image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, quality.clamp(1, 100))
        .encode(rgb, width as u32, height as u32, image::ExtendedColorType::Rgb8)
        .map_err(|error| {
            Error::failed(format!("cannot encode JPEG ({error}); write PNG instead"))
        })?;
    Ok(file)
}
