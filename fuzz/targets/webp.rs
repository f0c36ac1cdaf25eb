//! A lossy WebP file. The container is made anew, so that the frame may have any length.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(frame) = bytes.get(20..) {
        let [riff, chunk] = [12, 0].map(|headers| (headers + frame.len() as u32).to_le_bytes());
        pasteup_fuzz::decode(&[b"RIFF".as_slice(), &riff, b"WEBPVP8 ", &chunk, frame].concat());
    }
});
