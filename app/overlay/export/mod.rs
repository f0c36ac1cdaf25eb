//! Exports a paste layout as PNG, SVG or JSON.

mod json;
mod png;
mod svg;

pub use json::{coverage_json, sample_json};
pub use png::png;
pub use svg::svg;

use super::bitmaps::Bitmap;
use pasteup_codec::encode_png;
use pasteup_ir::error::Result;
use pasteup_ir::tensor::{DType, Extent, Layout, Tensor, TensorInfo};

fn encode(Bitmap { size: [width, height], pixels }: Bitmap) -> Result<Vec<u8>> {
    let info = TensorInfo::image(DType::U8, Layout::Hwc, Extent { height, width, channels: 4 });
    encode_png(&Tensor::from_vec(info, pixels.into_flattened()))
}
