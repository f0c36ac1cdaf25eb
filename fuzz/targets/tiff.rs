//! A TIFF file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [b'I', b'I', ..] | [b'M', b'M', ..] = bytes {
        pasteup_fuzz::decode(bytes);
    }
});
