//! Files that hold several images. Decoding gives the first, as in Pillow, but a mask's others would be lost labels.

use crate::{gif, png, pnm, tiff, webp};
use pasteup_ir::error::{Result, fail};
use pasteup_ir::primitive::header::Format;
use pasteup_ir::sparse_file::FileView;

/// Refuses an animation, and a TIFF with further full-size pages.
pub fn refuse_several(format: Format, file: FileView<'_>) -> Result<()> {
    let bytes = file.from_offset(0);
    let has_several = format.catching_panics(|| {
        Ok(match format {
            Format::Gif => gif::is_animated(bytes),
            Format::Png => png::is_animated(bytes),
            Format::WebP => webp::is_animated(bytes),
            Format::Pnm => pnm::has_more_images(bytes),
            Format::Tiff => tiff::has_more_images(file),
            Format::Jpeg | Format::Bmp | Format::Npy => false,
        })
    })?;
    if has_several {
        fail!(
            "it has several frames or pages, and a mask would have only the first one's values; \
             merge them, or save each as a file of its own"
        );
    }
    Ok(())
}
