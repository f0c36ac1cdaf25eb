//! A pipeline that DALI has serialised.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(imported) = pasteup_import::import(bytes.to_vec()) {
        pasteup_fuzz::examine(&imported.graph);
    }
});
