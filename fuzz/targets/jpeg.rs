//! A JPEG file. Its last bytes also choose the window and the colours.
#![no_main]

use pasteup_engine::io::{File, codec};
use pasteup_engine::primitive::{Color, Decode, Rect};
use pasteup_engine::tensor::DType;
use std::sync::Arc;

/// Larger pictures are legal, and only slow.
const MOST_PIXELS: usize = 1 << 20;
const COLORS: [Color; 5] = [Color::Rgb, Color::Gray, Color::Any, Color::Rgba, Color::Index];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [0xFF, 0xD8, .., top, left, rows, columns, choice, _, _] = *bytes else { return };
    let Ok(header) = codec::probe(bytes) else { return };
    let (color, upright) = (COLORS[usize::from(choice) % COLORS.len()], choice < 128);
    let size = header.extent(color, upright);
    if size.height * size.width > MOST_PIXELS {
        return;
    }
    let share = |side: usize, byte: u8| side * usize::from(byte) / 256;
    let (y, x) = (share(size.height, top), share(size.width, left));
    let (height, width) = (1 + share(size.height - y, rows), 1 + share(size.width - x, columns));
    let file = Arc::new(File { path: "a.jpg".into(), bytes: bytes.to_vec().into() });
    for window in [Rect::whole(size), Rect { y, x, height, width }] {
        let file = file.clone();
        let job =
            Decode { file, header, color, upright, window, prefers_engines: false, lookup: None };
        let mut pixels = vec![0; window.height * window.width * size.channels];
        if let Err(error) = codec::decode(&job, DType::U8, &mut pixels) {
            assert!(!error.to_string().contains("report this bug"), "{error}");
        }
    }
});
