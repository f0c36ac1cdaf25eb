//! Writes one value to a file.

use pasteup_codec::npy;
use pasteup_ir::error::{Error, Result};
use pasteup_ir::tensor::{DType, Extent, Layout, Tensor, TensorInfo};
use pasteup_overlay::bitmaps::{self, Bitmap};
use pasteup_runtime::preview::PreviewSample;
use std::path::Path;

/// Writes PNG or npy, by the file's extension. Returns a message for the user.
pub fn save(value: Option<(Tensor, PreviewSample)>, file: &Path) -> Result<String> {
    let Some((value, shown)) = value else {
        return Err(Error::invalid("this sample has no value here, so nothing was saved"));
    };
    let is_png = file.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("png"));
    let fits_png = value.dtype().fits_png() && value.info().extent().channels <= 4;
    let (mut bytes, mut remark) = (Vec::new(), "");
    if !is_png {
        npy::write(&value, &mut bytes)?;
    } else if fits_png || value.layout().is_empty() {
        bytes = pasteup_codec::encode_png(&value)?;
    } else {
        bytes = pasteup_codec::encode_png(&as_colours(shown)?)?;
        remark = ", as 8-bit colours; npy keeps the values";
    }
    #[cfg(target_arch = "wasm32")]
    crate::platform::download(file, &bytes);
    #[cfg(not(target_arch = "wasm32"))]
    crate::platform::write_file(file, &bytes).map_err(|cause| Error::failed(cause.to_string()))?;
    Ok(format!("Saved {}{remark}.", file.file_name().unwrap_or_default().display()))
}

/// Converts an image of any element type to 8-bit RGBA, as the designer displays it.
fn as_colours(shown: PreviewSample) -> Result<Tensor> {
    let side = shown.info.extent().height.max(shown.info.extent().width);
    let named_bitmaps =
        bitmaps::of_samples_within(&[PreviewSample { annotations: None, ..shown }], side.max(1))
            .named_bitmaps;
    let Some((_, Bitmap { size: [width, height], pixels })) =
        named_bitmaps.into_iter().flatten().next()
    else {
        return Err(Error::invalid("this value is no image; save it as npy"));
    };
    let info = TensorInfo::image(DType::U8, Layout::Hwc, Extent { height, width, channels: 4 });
    Ok(Tensor::from_vec(info, pixels.into_flattened()))
}
