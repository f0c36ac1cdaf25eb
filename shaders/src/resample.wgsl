// One pass of a resample, with the host's weights: horizontal over the input, or vertical over that
// result.

@group(0) @binding(2) var<storage, read> between: array<u32>;

const FIXED_POINT_BITS = 22u;

var<private> input: Image;
var<private> corner: vec2u;
// For each output pixel, plus a sentinel: its first input, and where its weights start.
var<private> spans_at: u32;
var<private> weights_at: u32;
var<private> first_tap: u32;
var<private> weights: vec2u;

fn open_primitive() {
    input = next_image();
    corner = next_pair();
    spans_at = next_list();
    weights_at = next_list();
}

fn aim(y: u32, x: u32) {
    let span = spans_at + 2u * select(x, y, DOWN);
    let at = corner + select(vec2u(y, table[span]), vec2u(table[span], x), DOWN);
    first_tap = place_in(input, at.x, at.y, 0u);
    weights = weights_at + vec2u(table[span + 1u], table[span + 3u]);
}

fn tap(index: u32) -> Bits {
    if !DOWN { return load(IN, input.address, index); }
    let at = input.address + index * size_of(IN);
    return Bits((between[at / 4u] >> (at % 4u * 8u)) & mask_of(IN), 0u);
}

fn value_of(channel: u32) -> Bits {
    var index = first_tap + channel;
    var whole = 1 << (FIXED_POINT_BITS - 1u);
    var sum = hidden(0u);
    for (var at = weights.x; at < weights.y; at++) {
        if IN == U8 && MADE == U8 {
            whole += i32(tap(index).x) * i32(table[at]);
        } else {
            sum = add(sum, multiply(to_f32(IN, tap(index)), table_float(at)));
        }
        index += select(input.column_stride, input.row_stride, DOWN);
    }
    if IN == U8 && MADE == U8 { return Bits(u32(clamp(whole >> FIXED_POINT_BITS, 0, 255)), 0u); }
    return from_f32(MADE, sum);
}
