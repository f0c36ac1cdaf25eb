//! What the host tells the JPEG kernels: a file's tables, and the blocks that its window needs.

use pasteup_codec::baseline::Scan;
use pasteup_ir::primitive::Decode;
use pasteup_kernels::{JpegJob, JpegTables};

/// Detail is not spread evenly down an image, so a window's codes may end this much further into
/// the stream than its rows do into the image.
const UNEVENNESS: f64 = 0.15;

/// Symbols past the last of a table keep their old bytes, as no code leads to them.
pub fn write_tables(scan: &Scan<'_>, tables: &mut JpegTables) {
    for (to, component) in tables.steps.as_chunks_mut().0.iter_mut().zip(&scan.components) {
        *to = *component.steps;
    }
    for (to, codes) in tables.huffman.iter_mut().zip(scan.codes.as_flattened()) {
        (to.limits, to.bases) = (codes.limits, codes.bases);
        to.symbols.iter_mut().zip(codes.symbols).for_each(|(to, &symbol)| *to = symbol);
    }
}

/// The job that writes the decode's window to address 0. It has no other address yet.
pub fn job(scan: &Scan<'_>, decode: &Decode) -> JpegJob {
    let orientation = decode.header.orientation(decode.upright);
    let window = orientation.stored_window(decode.window, scan.size);
    let ([rows, columns], [down, across]) = (scan.mcus_of(window), scan.mcus());
    let (per_mcu, channels) =
        (scan.blocks_per_mcu(), decode.header.extent(decode.color, false).channels);
    let [dc_tables, ac_tables] = [0, 1].map(|class| {
        let table = |block| scan.components[scan.component_of(block)].tables[class] << block;
        (0..per_mcu).map(table).sum::<usize>() as u32
    });

    let mut steps = [decode.window.width * channels, channels].map(|step| step as i32);
    steps.rotate_left(orientation.transposes.into());
    let mut output = 0;
    let axes =
        [(orientation.reverses_rows, window.height), (orientation.reverses_columns, window.width)];
    for (step, (_, len)) in steps.iter_mut().zip(axes).filter(|(_, (is_reversed, _))| *is_reversed)
    {
        output += *step as u64 * (len as u64 - 1);
        *step = -*step;
    }
    let likely_share = (rows.end as f64 / down as f64 + UNEVENNESS).min(1.0);
    JpegJob {
        output,
        row_step: steps[0],
        column_step: steps[1],
        channels: channels as u32,
        len: scan.bytes.len() as u32,
        likely_bits: (8.0 * scan.bytes.len() as f64 * likely_share) as u32,
        needed: (rows.end * across * per_mcu) as u32,
        restarts: scan.restarts() as u32,
        interval: (scan.interval * per_mcu) as u32,
        dc_tables,
        ac_tables,
        // Threads that could not tell an MCU's blocks apart would never agree on them.
        period: if dc_tables | ac_tables == 0 { 1 } else { per_mcu as u32 },
        components: scan.size.channels as u32,
        luma_down: scan.luma[0] as u32,
        luma_across: scan.luma[1] as u32,
        mcus_across: across as u32,
        height: scan.size.height as u32,
        width: scan.size.width as u32,
        top: rows.start as u32,
        left: columns.start as u32,
        rows: rows.len() as u32,
        columns: columns.len() as u32,
        y: window.y as u32,
        x: window.x as u32,
        window_height: window.height as u32,
        window_width: window.width as u32,
        ..JpegJob::default()
    }
}
