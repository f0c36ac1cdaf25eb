//! A layout as a file.

mod json;
mod png;
mod svg;

pub use json::{sample_facts, survey_facts};
pub use png::png;
pub use svg::svg;

use super::picture::Bitmap;
use crate::Result;
use pasteup_engine::io::codec::encode_png;
use pasteup_engine::tensor::{DType, Extent, Layout, Tensor, TensorInfo};

fn encode(Bitmap { size: [width, height], pixels }: Bitmap) -> Result<Vec<u8>> {
    let info = TensorInfo::image(DType::U8, Layout::Hwc, Extent { height, width, channels: 4 });
    encode_png(&Tensor::from_vec(info, pixels.into_flattened()))
}
