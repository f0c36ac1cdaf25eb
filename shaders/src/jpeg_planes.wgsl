// From pixels to the planes of samples that a decoder would get from their JPEG, in libjpeg's arithmetic.
// A unit is one 8×8 block.

// The first half of each frequency's cosine, scaled by 2^13 √2 and rounded as libjpeg's are.
const COSINES = array(
    vec4i(8192, 8192, 8192, 8192), vec4i(11363, 9633, 6437, 2260),
    vec4i(10703, 4433, -4433, -10703), vec4i(9633, -2259, -11362, -6436),
    vec4i(8192, -8192, -8192, 8192), vec4i(6437, -11362, 2261, 9633),
    vec4i(4433, -10704, 10704, -4433), vec4i(2260, -6436, 9633, -11363),
);

var<private> input: Image;
// The quantisation steps of luma, and then of chroma.
var<private> steps_at: u32;
var<private> square: array<i32, 64>;

fn open_primitive() {
    input = next_image();
    steps_at = next_list();
}

// The dot product of a pixel's RGB with `weights`. Past the edges, the last pixel repeats.
fn weighted(y: u32, x: u32, weights: vec3i) -> i32 {
    let at = place_in(input, min(y, input.height - 1u), min(x, input.width - 1u), 0u);
    let apart = u32(input.channels > 2u);
    let rgb = vec3u(load(U8, input.address, at).x, load(U8, input.address, at + apart).x, load(U8, input.address, at + 2u * apart).x);
    return dot(vec3i(rgb), weights);
}

// A sample of the Y, Cb or Cr plane, centred on 0.
fn sample_of(plane: u32, y: u32, x: u32) -> i32 {
    if plane == 0u { return ((weighted(y, x, vec3i(19595, 38470, 7471)) + 32768) >> 16u) - 128; }
    let weights = select(vec3i(32768, -27439, -5329), vec3i(-11059, -21709, 32768), plane == 1u);
    let upper = 2u * min(y, (input.height - 1u) / 2u);
    // Ties of the mean go down and up in alternate columns.
    var sum = 1 + i32(x % 2u);
    for (var n = 0u; n < 4u; n++) { sum += (weighted(upper + n / 2u, 2u * x + n % 2u, weights) + 32767) >> 16u; }
    return sum >> 2u;
}

// The 1-D DCT or its inverse along each line of the block, with the stride `apart`, dropping
// `shift` bits.
fn transform(apart: u32, is_inverse: bool, shift: u32) {
    var cosines = COSINES;
    for (var line = 0u; line < 8u; line++) {
        let first = line * (8u / apart);
        var values: array<i32, 8>;
        for (var n = 0u; n < 8u; n++) { values[n] = square[first + n * apart]; }
        let near = vec4i(values[0], values[1], values[2], values[3]);
        let far = vec4i(values[7], values[6], values[5], values[4]);
        let half = 1i << (shift - 1u);
        var even = vec4i(half);
        var odd = vec4i();
        for (var n = 0u; n < 8u; n += 2u) {
            even += cosines[n] * values[n];
            odd += cosines[n + 1u] * values[n + 1u];
            square[first + n * apart] = (dot(near + far, cosines[n]) + half) >> shift;
            square[first + (n + 1u) * apart] = (dot(near - far, cosines[n + 1u]) + half) >> shift;
        }
        for (var n = 0u; is_inverse && n < 4u; n++) {
            square[first + n * apart] = (even[n] + odd[n]) >> shift;
            square[first + (7u - n) * apart] = (even[n] - odd[n]) >> shift;
        }
    }
}

fn make_block(unit: u32) {
    let mcus = (input.height + 15u) / 16u * (output.width / 16u);
    let plane = max(unit / mcus, 3u) - 3u;
    let first = select((plane + 3u) * mcus, 0u, plane == 0u);
    let across = output.width / select(16u, 8u, plane == 0u);
    let row = (unit - first) / across;
    let column = (unit - first) % across;
    for (var n = 0u; n < 64u; n++) { square[n] = sample_of(plane, 8u * row + n / 8u, 8u * column + n % 8u); }
    transform(1u, false, 11u);
    transform(8u, false, 15u);
    // Quantises and dequantises. The DCT's output is scaled by 8.
    for (var n = 0u; n < 64u; n++) {
        let each = i32(table[steps_at + 64u * min(plane, 1u) + n]);
        square[n] = sign(square[n]) * ((abs(square[n]) + 4 * each) / (8 * each)) * each;
    }
    transform(8u, true, 11u);
    transform(1u, true, 18u);
    for (var n = 0u; n < 16u; n++) {
        let four = vec4i(square[4u * n], square[4u * n + 1u], square[4u * n + 2u], square[4u * n + 3u]);
        let word = dot(vec4u(clamp(four + 128, vec4i(), vec4i(255))), vec4u(1u, 1u << 8u, 1u << 16u, 1u << 24u));
        put_word(output.address / 4u + 16u * first + 2u * ((8u * row + n / 2u) * across + column) + n % 2u, word);
    }
}
