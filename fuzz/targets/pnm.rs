//! A PBM, PGM or PPM file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [b'P', ..] = bytes {
        pasteup_fuzz::decode(bytes);
    }
});
