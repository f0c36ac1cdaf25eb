// A weighted sum or the median of the pixels around each one.

var<private> input: Image;
var<private> radius: vec2i;
// For each tap: how far down and right it reads, and its weight.
var<private> taps_at: u32;
var<private> aimed: vec2i;

fn open_primitive() {
    input = next_image();
    radius = vec2i(next_pair());
    taps_at = next_list();
}

fn aim(y: u32, x: u32) { aimed = vec2i(vec2u(y, x)); }

fn neighbour(at: vec2u, channel: u32) -> Bits { return load(IN, input.address, place_in(input, at.x, at.y, channel)); }

fn weighted_sum(channel: u32) -> Bits {
    var sum = hidden(0u);
    for (var tap = taps_at; tap < taps_at + table[taps_at - 1u]; tap += 3u) {
        let at = aimed + vec2i(table_pair(tap));
        let value = neighbour(vec2u(reflected(at.x, input.height), reflected(at.y, input.width)), channel);
        sum = add(sum, multiply(to_f32(IN, value), table_float(tap + 2u)));
    }
    return from_f32(MADE, sum);
}

// A key that sorts as an unsigned integer: 8 bits for U8, and otherwise the F32's 32.
fn key_of(value: Bits) -> u32 {
    if IN == U8 { return value.x; }
    let bits = bitcast<u32>(to_f32(IN, value));
    return bits ^ select(SIGN, ~0u, bits >= SIGN);
}

fn median(channel: u32) -> Bits {
    let last = vec2i(vec2u(input.height, input.width)) - 1;
    let middle = (2 * radius.x + 1) * (2 * radius.y + 1) / 2;
    var found = 0u;
    // Builds the median bit by bit: a bit stays set if at most half the window is below the result.
    for (var bit = select(SIGN, 128u, IN == U8); bit != 0u; bit >>= 1u) {
        var below = 0;
        for (var down = -radius.x; down <= radius.x; down++) {
            for (var right = -radius.y; right <= radius.y; right++) {
                let at = clamp(aimed + vec2i(down, right), vec2i(), last);
                below += i32(key_of(neighbour(vec2u(at), channel)) < (found | bit));
            }
        }
        if below <= middle { found |= bit; }
    }
    if IN == U8 { return Bits(found, 0u); }
    return from_f32(MADE, bitcast<f32>(found ^ select(~0u, SIGN, found >= SIGN)));
}

fn value_of(channel: u32) -> Bits {
    if MEDIAN { return median(channel); }
    return weighted_sum(channel);
}
