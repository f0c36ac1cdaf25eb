// Fills a canvas from its grid.

var<private> aimed: u32;

fn open_primitive() { open_canvas(); }

fn aim(y: u32, x: u32) { aimed = pixel_at(y, x); }

fn value_of(channel: u32) -> Bits { return channel_at(aimed, channel); }

// Copies a word in one go if all of it comes from one row of one source, as most do.
fn copy_word(unit: u32) -> bool {
    if IN != OUT || lanes_of(OUT) == 1u { return false; }
    let row_bytes = canvas.y * pixel_bytes;
    let y = 4u * unit / row_bytes;
    let within = 4u * unit - y * row_bytes;
    let x = within / pixel_bytes;
    let pixel = pixel_at(y, x);
    if pixel >= IS_FILL || within + 4u > (cell.corner.y + cell.size.y) * pixel_bytes { return false; }
    let at = pixel + within - x * pixel_bytes;
    let shift = at % 4u * 8u;
    put_word(output.address / 4u + unit, (inputs[at / 4u] >> shift) | ((inputs[(at + 3u) / 4u] << 1u) << (31u - shift)));
    return true;
}
