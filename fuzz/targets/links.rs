//! The fragment of a link. The bytes are also packed into one, as no mutation gets past its checksum.
#![no_main]

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use pasteup_compiler::link;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let holding = |bytes: &[u8]| format!("graph={}", URL_SAFE_NO_PAD.encode(bytes));
    let packed = compress_to_vec_zlib(bytes, 1);
    for fragment in [String::from_utf8_lossy(bytes).into_owned(), holding(bytes), holding(&packed)]
    {
        let Ok(Some(graph)) = link::graph_in(&fragment) else { continue };
        let Ok(again) = link::fragment_of(&graph) else { continue };
        assert_eq!(link::graph_in(&again).unwrap().unwrap().to_string(), graph.to_string());
    }
});
