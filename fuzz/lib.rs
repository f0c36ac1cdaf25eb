//! What the targets do with a graph or an image file. An error is a good answer; a panic is not.

use pasteup_compiler::check::check;
use pasteup_compiler::graph::Graph;
use pasteup_ir::file::File;
use pasteup_ir::primitive::{Color, Decode, Rect};
use pasteup_ir::tensor::DType;
use pasteup_runtime::run::{Backend, Options, Pipeline, explain};
use std::sync::Arc;

/// Saves, checks and plans it, which reads no data set.
pub fn examine(graph: &Graph) {
    let saved = graph.to_string();
    assert_eq!(saved.parse::<Graph>().unwrap().to_string(), saved);
    let checked = check(graph);
    checked.problems.iter().for_each(|problem| drop(graph.describe(problem)));
    if !checked.has_errors() {
        drop(explain(graph, &Options::new().backend(Backend::Cpu)));
    }
}

/// Makes its first batch.
pub fn run(graph: &Graph) {
    let options = Options::new().backend(Backend::Cpu).threads(1).batches(1);
    Pipeline::new(graph, options).into_iter().flatten().for_each(drop);
}

/// Decodes an image whole and in a window. Its last bytes also choose the window, colours and type.
///
/// libFuzzer's hook aborts at a panic, before the engine can turn it into the file's error.
pub fn decode(bytes: &[u8]) {
    /// Larger images are legal, and only slow.
    const MAX_SAMPLES: usize = 1 << 21;
    const COLORS: [Color; 5] = [Color::Rgb, Color::Gray, Color::Any, Color::Rgba, Color::Index];
    let [.., dtype, top, left, rows, columns, choice, _, _] = *bytes else { return };
    let Ok(header) = pasteup_codec::probe(bytes) else { return };
    let stored = header.extent(Color::Any, false);
    if stored.height.saturating_mul(stored.width).saturating_mul(stored.channels) > MAX_SAMPLES {
        return;
    }
    let (color, upright) = (COLORS[usize::from(choice) % COLORS.len()], choice < 128);
    let dtype = DType::ALL.get(usize::from(dtype % 16)).copied().unwrap_or(DType::U8);
    let size = header.extent(color, upright);
    let fraction = |side: usize, byte: u8| side * usize::from(byte) / 256;
    let (y, x) = (fraction(size.height, top), fraction(size.width, left));
    let (height, width) =
        (1 + fraction(size.height - y, rows), 1 + fraction(size.width - x, columns));
    let file = Arc::new(File { path: "image".into(), bytes: bytes.to_vec().into() });
    let pixel = size.channels * dtype.size();
    let [whole, part] = [Rect::whole(size), Rect { y, x, height, width }].map(|window| {
        let file = file.clone();
        let job = Decode {
            file,
            header,
            color,
            upright,
            window,
            prefers_hw_decoder: false,
            lookup: None,
        };
        let mut pixels = vec![0; window.height * window.width * pixel];
        let outcome = pasteup_codec::decode(&job, dtype, &mut pixels);
        if let Err(error) = &outcome {
            assert!(!error.to_string().contains("report this bug"), "{error}");
        }
        outcome.map(|()| pixels)
    });
    // Another decoder takes over a baseline JPEG, if the window reaches its damage, and of a large
    // TIFF only the window's values are checked.
    if let (Ok(whole), None, false) = (whole, header.baseline_jpeg(), header.has_windows) {
        let rows = whole.chunks(size.width * pixel).skip(y).take(height);
        assert!(rows.flat_map(|row| &row[x * pixel..][..width * pixel]).eq(&part.unwrap()));
    }
}
