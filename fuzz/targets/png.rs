//! A PNG file, whose checksums are mended so that a change reaches the decoder.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [0x89, b'P', b'N', b'G', ..] = bytes {
        pasteup_fuzz::decode(&mended(bytes));
    }
});

fn mended(bytes: &[u8]) -> Vec<u8> {
    let mut file = bytes.to_vec();
    let mut rest = file.get_mut(8..).unwrap_or_default();
    while let Some(&mut [a, b, c, d]) = rest.split_off_mut(..4)
        && let Some(chunk) = rest.split_off_mut(..4 + u32::from_be_bytes([a, b, c, d]) as usize)
        && let Some(checksum) = rest.split_off_mut(..4)
    {
        checksum.copy_from_slice(&crc32fast::hash(chunk).to_be_bytes());
    }
    file
}
