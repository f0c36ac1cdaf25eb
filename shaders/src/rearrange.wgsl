// Copies blocks of any rank, bit for bit. A unit is one element.

// For each piece: the unit that it ends before, its input's address, where it starts there and in the
// output, and where its axes start and end.
const PIECE = 6u;

var<private> pieces_at: u32;
// For each axis, innermost first: its length, and its strides in the input and the output.
var<private> axes_at: u32;

fn open_primitive() {
    pieces_at = next_list();
    axes_at = next_list();
}

fn move_element(unit: u32) {
    var low = 0u;
    for (var last = table[pieces_at - 1u] / PIECE - 1u; low < last;) {
        let middle = (low + last) / 2u;
        if table[pieces_at + PIECE * middle] <= unit { low = middle + 1u; } else { last = middle; }
    }
    let piece = pieces_at + PIECE * low;
    var left = unit - select(table[piece - PIECE], 0u, low == 0u);
    var places = table_pair(piece + 2u);
    for (var axis = axes_at + table[piece + 4u]; axis < axes_at + table[piece + 5u]; axis += 3u) {
        places += left % table[axis] * table_pair(axis + 1u);
        left /= table[axis];
    }
    store(output.address, places.y, load(OUT, table[piece + 1u], places.x));
}
