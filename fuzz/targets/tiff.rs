//! A TIFF file: whole, and read in parts as a large one is.
#![no_main]

use pasteup_codec::windows;
use pasteup_ir::file::{Bytes, File};
use pasteup_ir::primitive::{Color, Decode, Rect};
use pasteup_ir::sparse_file::{FileView, SparseFile};
use pasteup_ir::tensor::DType;
use pollster::block_on;
use std::sync::Arc;

/// Larger strips are legal, and only slow.
const MAX_SAMPLES: usize = 1 << 25;

/// A window has the same pixels whether the file is read whole or in parts.
fn decode_in_parts(bytes: &[u8]) -> Option<()> {
    let read = async |start, len: usize| {
        let rest = FileView::from(bytes).from_offset(start);
        Ok(rest[..len.min(rest.len())].to_vec())
    };
    let mut parts = SparseFile::default();
    block_on(windows::read_header(&mut parts, &read)).ok()?;
    let header = pasteup_codec::probe(FileView::Sparse(&parts)).ok()?;
    let size = header.extent(Color::Any, true);
    if !header.has_windows || (size.height * size.width).checked_mul(size.channels)? > MAX_SAMPLES {
        return None;
    }
    let [top, left] = *bytes.last_chunk()?;
    let (y, x) = (size.height * usize::from(top) / 256, size.width * usize::from(left) / 256);
    let window = Rect { y, x, height: 19.min(size.height - y), width: 21.min(size.width - x) };
    let job = |bytes| {
        let file = Arc::new(File { path: "image".into(), bytes });
        Decode { window, ..Decode::whole(file, header, Color::Any, true) }
    };
    let ranges = windows::ranges(&job(Bytes::Sparse(parts.clone()))).ok()?;
    block_on(parts.fetch(ranges, &read)).ok()?;
    let [whole, sparse] = [bytes.to_vec().into(), Bytes::Sparse(parts)].map(|bytes| {
        let mut pixels = vec![0; window.height * window.width * size.channels * 4];
        pasteup_codec::decode(&job(bytes), DType::F32, &mut pixels).ok().map(|()| pixels)
    });
    assert!(whole == sparse);
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [b'I', b'I', ..] | [b'M', b'M', ..] = bytes {
        pasteup_fuzz::decode(bytes);
        decode_in_parts(bytes);
    }
});
