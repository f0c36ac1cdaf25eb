//! Scanning the files that a run reads in windows.

use pasteup_data::Storage;
use pasteup_data::files::read_file;
use pasteup_data::windows::with_window;
use pasteup_ir::error::Result;
use pasteup_ir::file::File;
use pasteup_ir::primitive::{Color, Decode};
use pasteup_ir::tensor::{DType, MAX_SAMPLE_BYTES, zeroed};
use std::sync::Arc;

/// A larger image is scanned in bands.
const MAX_WHOLE_SAMPLES: usize = 1 << 28;

/// Whether a file can be decoded only in windows.
pub fn is_too_large(file: &Arc<File>) -> bool {
    let is_vast =
        |header| Decode::whole(file.clone(), header, Color::Any, false).check_window(0).is_err();
    file.bytes.sparse().is_some() || pasteup_codec::probe(&file.bytes).is_ok_and(is_vast)
}

/// All of a sparse file, if that is within the limits.
pub async fn whole(storage: &dyn Storage, file: Arc<File>) -> Arc<File> {
    let is_small = async || {
        let samples = pasteup_codec::probe(&file.bytes).map_or(0, |header| {
            header
                .stored
                .height
                .saturating_mul(header.stored.width)
                .saturating_mul(header.stored.channels)
        });
        let len = storage.stamp(&file.path).await.map_or(0, |stamp| stamp.len);
        samples <= MAX_WHOLE_SAMPLES && len <= MAX_SAMPLE_BYTES as u64 / 4
    };
    if file.bytes.sparse().is_none() || !is_small().await {
        return file;
    }
    read_file(storage, file.path.clone()).await.map_or(file, Arc::new)
}

/// Decodes all of a job's window, in bands of rows.
pub async fn decode_in_bands(storage: &dyn Storage, job: &Decode, dtype: DType) -> Result<()> {
    let channels = job.header.extent(job.color, job.upright).channels;
    for band in pasteup_codec::windows::bands(job) {
        let byte_len =
            (band.window.height * band.window.width).saturating_mul(channels * dtype.size());
        band.check_window(byte_len)?;
        let (band, mut out) =
            (with_window(storage, &band).await?, zeroed::<u64>(byte_len.div_ceil(8))?);
        let out = &mut bytemuck::cast_slice_mut(&mut out)[..byte_len];
        match &band.lookup {
            Some(format) => pasteup_codec::mask::decode(format, &band, out)?,
            None => pasteup_codec::decode(&band, dtype, out)?,
        }
    }
    Ok(())
}
