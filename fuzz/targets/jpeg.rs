//! A JPEG file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [0xFF, 0xD8, ..] = bytes {
        pasteup_fuzz::decode(bytes);
    }
});
