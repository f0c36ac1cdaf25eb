// Samples a canvas through a projective map, with the CPU's arithmetic.

// A position so far outside that no tap reaches the input.
const OUTSIDE = -2.0;

var<private> matrix: array<vec3f, 3>;
// The fill colour's list in the table. If it is empty, the edge is repeated.
var<private> fill_at: u32;
var<private> taps: vec4u;
var<private> shares: vec2f;

fn open_primitive() {
    open_canvas();
    for (var row = 0u; row < 3u; row++) { matrix[row] = bitcast<vec3f>(vec3u(next(), next(), next())); }
    fill_at = next_list();
}

fn along(row: vec3f, centre: vec2f) -> f32 {
    return add(multiply(row.x, centre.x), add(multiply(row.y, centre.y), row.z));
}

fn clamped_position(position: f32, side: u32) -> f32 {
    let at = subtract(position, select(0.0, 0.5, LINEAR));
    return select(OUTSIDE, min(at, f32(side)), is_less(OUTSIDE, at));
}

fn tap(at: vec2i) -> u32 {
    let inside = clamp(at, vec2i(), vec2i(canvas.yx) - 1);
    if table[fill_at - 1u] != 0u && any(inside != at) { return IS_FILL | fill_at; }
    return pixel_at(u32(inside.y), u32(inside.x));
}

fn aim(y: u32, x: u32) {
    let centre = vec2f(add(f32(x), 0.5), add(f32(y), 0.5));
    var point = vec2f(along(matrix[0], centre), along(matrix[1], centre));
    if PROJECTIVE {
        let w = along(matrix[2], centre);
        point = select(vec2f(OUTSIDE), vec2f(divide(point.x, w), divide(point.y, w)), is_less(0.0, w));
    }
    point = vec2f(clamped_position(point.x, canvas.y), clamped_position(point.y, canvas.x));
    let whole = floor(point);
    shares = vec2f(subtract(point.x, whole.x), subtract(point.y, whole.y));
    let at = vec2i(whole);
    taps.x = tap(at);
    if LINEAR { taps = vec4u(taps.x, tap(at + vec2i(1, 0)), tap(at + vec2i(0, 1)), tap(at + 1)); }
}

fn mixed(a: f32, b: f32, share: f32) -> f32 { return add(a, multiply(subtract(b, a), share)); }

fn mixed_across(pair: vec2u, channel: u32) -> f32 {
    return mixed(to_f32(IN, channel_at(pair.x, channel)), to_f32(IN, channel_at(pair.y, channel)), shares.x);
}

fn value_of(channel: u32) -> Bits {
    if !LINEAR { return channel_at(taps.x, channel); }
    return from_f32(MADE, mixed(mixed_across(taps.xy, channel), mixed_across(taps.zw, channel), shares.y));
}
