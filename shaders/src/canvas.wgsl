// The pixels of a paste's grid, or of a stored image, by their addresses.

// If this bit of an address is set, the other bits are a fill colour's index in the table.
const IS_FILL = 0x80000000u;

struct Cell {
    corner: vec2u,
    size: vec2u,
    // Where the canvas's first pixel would be in the cell's source, and the bytes to the next row and column.
    origin: u32,
    strides: vec2u,
}

var<private> canvas: vec2u;
var<private> pixel_bytes: u32;
var<private> bands_at: u32;
var<private> cells_at: u32;
// For each paste: its source's address, the bytes from there to its origin, and those of a row.
var<private> sources_at: u32;
var<private> canvas_fill_at: u32;
// The cell that was last looked up.
var<private> cell: Cell;

fn open_canvas() {
    canvas = next_pair();
    pixel_bytes = next();
    if !HAS_GRID {
        cell = Cell(vec2u(), canvas, next(), vec2u(canvas.y * pixel_bytes, pixel_bytes));
        return;
    }
    bands_at = next_list();
    cells_at = next_list();
    sources_at = next_list();
    canvas_fill_at = next_list();
}

// Bands and cells are pairs that start with their end. This finds the first that ends past a position.
fn find_span(list: u32, first: u32, end: u32, position: u32) -> u32 {
    var low = first;
    for (var last = end - 1u; low < last;) {
        let middle = (low + last) / 2u;
        if table[list + 2u * middle] <= position { low = middle + 1u; } else { last = middle; }
    }
    return low;
}

fn find_cell(y: u32, x: u32) {
    let band = find_span(bands_at, 0u, table[bands_at - 1u] / 2u, y);
    let above = select(table_pair(bands_at + 2u * band - 2u), vec2u(), band == 0u);
    let own = table_pair(bands_at + 2u * band);
    let found = find_span(cells_at, above.y, own.y, x);
    let corner = vec2u(above.x, select(table[cells_at + 2u * found - 2u], 0u, found == above.y));
    let size = vec2u(own.x, table[cells_at + 2u * found]) - corner;
    let owner = 3u * table[cells_at + 2u * found + 1u];
    cell = Cell(corner, size, IS_FILL | canvas_fill_at, vec2u());
    if owner < table[sources_at - 1u] {
        cell.origin = table[sources_at + owner] + table[sources_at + owner + 1u];
        cell.strides = vec2u(table[sources_at + owner + 2u], pixel_bytes);
    }
}

fn pixel_at(y: u32, x: u32) -> u32 {
    if HAS_GRID && any(vec2u(y, x) - cell.corner >= cell.size) { find_cell(y, x); }
    return cell.origin + y * cell.strides.x + x * cell.strides.y;
}

// Reads a pixel's channel as type `MADE`. A fill is stored in that type already.
fn channel_at(pixel: u32, channel: u32) -> Bits {
    if pixel >= IS_FILL { return table_pair(pixel - IS_FILL + 2u * channel); }
    return converted(IN, MADE, load(IN, pixel, channel));
}
