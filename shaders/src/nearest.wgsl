// Nearest-neighbour resampling, with the rows and columns that the host has computed.

var<private> input: Image;
var<private> rows_at: u32;
var<private> columns_at: u32;
var<private> aimed: u32;

fn open_primitive() {
    input = next_image();
    rows_at = next_list();
    columns_at = next_list();
}

fn aim(y: u32, x: u32) { aimed = place_in(input, table[rows_at + y], table[columns_at + x], 0u); }

fn value_of(channel: u32) -> Bits { return converted(IN, MADE, load(IN, input.address, aimed + channel)); }
