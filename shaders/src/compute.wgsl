// Runs a generated program, alone or after another primitive. A unit is as many pixels as there are
// elements in a word, so that its channels fill whole words.

struct Operand {
    image: Image,
    first: vec2u,
    stride: vec2u,
}

var<private> operands: array<Operand, max(INPUTS, 1u)>;
var<private> params_at: u32;

fn open_program() {
    for (var n = 0u; n != INPUTS; n++) { operands[n] = Operand(next_image(), next_pair(), next_pair()); }
    params_at = next_list();
}

fn param(at: u32) -> f32 { return table_float(params_at + at); }

// Truncates to u32, saturating. NaN gives 0.
fn truncate_clamped(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return select(select(u32(value), ~0u, bits >= 0x4f800000u), 0u, bits > INFINITY);
}

fn index_of(position: f32, len: u32) -> u32 { return min(truncate_clamped(position), len - 1u); }

fn placed(input: u32, y: u32, x: u32) -> vec2u { return operands[input].first + operands[input].stride * vec2u(y, x); }

fn element(dtype: u32, input: u32, at: vec2u, channel: u32) -> f32 {
    let image = operands[input].image;
    return to_f32(dtype, load(dtype, image.address, place_in(image, at.x, at.y, channel)));
}

fn anywhere(input: u32, y: f32, x: f32) -> vec2u {
    return vec2u(index_of(y, operands[input].image.height), index_of(x, operands[input].image.width));
}

fn make_pixels(unit: u32) {
    let lanes = lanes_of(OUT);
    let width = 8u * size_of(OUT);
    let pixels = output.height * output.width;
    let packs = lanes > 1u && !SHARES_WORDS;
    var planes: array<u32, RESULTS>;
    var y = unit * lanes / output.width;
    var x = unit * lanes - y * output.width;
    for (var lane = 0u; lane < min(lanes, pixels - unit * lanes); lane++) {
        var results = evaluate(y, x);
        for (var c = 0u; c < RESULTS; c++) {
            let value = from_f32(OUT, results[c]);
            if packs { planes[c] |= value.x << (lane * width); } else { store(output.address, place_in(output, y, x, c), value); }
        }
        x += 1u;
        if x == output.width { x = 0u; y += 1u; }
    }
    if !packs { return; }
    for (var c = 0u; c < RESULTS; c++) {
        var at = c * (pixels / lanes) + unit;
        var word = planes[c];
        if output.channel_stride == 1u {
            at = unit * RESULTS + c;
            word = 0u;
            for (var lane = 0u; lane < lanes; lane++) {
                let n = c * lanes + lane;
                word |= ((planes[n % RESULTS] >> (n / RESULTS * width)) & mask_of(OUT)) << (lane * width);
            }
        }
        if at * lanes < pixels * RESULTS { put_word(output.address / 4u + at, word); }
    }
}
