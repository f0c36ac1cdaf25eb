// Crops, mirrors, normalises and converts.

var<private> input: Image;
var<private> corner: vec2u;
var<private> direction: vec2u;
var<private> fill_at: u32;
// A mean, a scale and a shift for each channel.
var<private> normalize_at: u32;
var<private> aimed: vec2u;

fn open_primitive() {
    input = next_image();
    corner = next_pair();
    direction = next_pair();
    fill_at = next_list();
    normalize_at = next_list();
}

// Selects the input pixel. Left of or above the input, the position wraps to a large number.
fn aim(y: u32, x: u32) { aimed = corner + direction * vec2u(y, x); }

fn value_of(channel: u32) -> Bits {
    if aimed.x >= input.height || aimed.y >= input.width || channel >= input.channels {
        return table_pair(fill_at + 2u * channel);
    }
    let value = load(IN, input.address, place_in(input, aimed.x, aimed.y, channel));
    if !NORMALIZE { return converted(IN, MADE, value); }
    let at = normalize_at + 3u * channel;
    let scaled = multiply(subtract(to_f32(IN, value), table_float(at)), table_float(at + 1u));
    return from_f32(MADE, add(scaled, table_float(at + 2u)));
}
