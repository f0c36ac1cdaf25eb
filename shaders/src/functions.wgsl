// Powers and circular functions, as series. WGSL's own may be right to only 11 bits, and are
// undefined for much that C defines, such as a negative number's square.

const PI = 3.14159265358979;
// Cody-Waite constants: the leading parts have few bits, so that their integer multiples are exact.
const LN_2 = vec2f(0.693359375, -2.12194440e-4);
const QUARTER_TURN = vec3f(1.5703125, 4.837512969970703e-4, 7.549789954891882e-8);

fn exponential(value: f32) -> f32 {
    let x = clamp(value, -110.0, 90.0);
    let doublings = round(x * 1.44269504);
    let r = subtract(x, doublings * LN_2.x) - doublings * LN_2.y;
    let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0 + r * (1.0 / 5040.0)));
    let series = add(1.0, rounded(r + r * r * (0.5 + r * (1.0 / 6.0 + r * tail))));
    let first = i32(doublings) / 2;
    let result = multiply(multiply(series, power_of_two(first)), power_of_two(i32(doublings) - first));
    return select(result, value, is_nan(value));
}

fn logarithm(value: f32) -> f32 {
    if exponent_of(value) == 0 { return hidden(INFINITY | SIGN); }
    if sign_bit(value) != 0u { return not_a_number(); }
    if exponent_of(value) == 255 { return value; }
    // Splits off a power of two, which leaves a factor between √½ and √2.
    let doublings = (bitcast<i32>(value) - 0x3f3504f3) >> 23u;
    let left = bitcast<f32>(bitcast<i32>(value) - (doublings << 23u));
    let s = subtract(left, 1.0) / (left + 1.0);
    let q = s * s;
    let series = 2.0 * s + s * q * (2.0 / 3.0 + q * (2.0 / 5.0 + q * (2.0 / 7.0 + q * (2.0 / 9.0))));
    return add(f32(doublings) * LN_2.x, add(f32(doublings) * LN_2.y, series));
}

fn power(base: f32, exponent: f32) -> f32 {
    let size = bitcast<f32>(magnitude(base));
    if magnitude(exponent) == 0u || bitcast<u32>(base) == 0x3f800000u { return 1.0; }
    if !are_ordered(base, exponent) { return not_a_number(); }
    let is_whole = floor(exponent) == exponent;
    if !is_whole && base < 0.0 && magnitude(base) != INFINITY { return not_a_number(); }
    var result = 1.0;
    if is_whole && abs(exponent) <= 15.0 {
        // Multiplying keeps the powers of small whole numbers exact.
        var factor = size;
        for (var bit = 1u; bit < 16u; bit *= 2u) {
            if (u32(abs(exponent)) & bit) != 0u { result = multiply(result, factor); }
            factor = multiply(factor, factor);
        }
        if exponent < 0.0 { result = divide(1.0, result); }
    } else if exponent == 0.5 {
        result = square_root(size);
    } else if size != 1.0 {
        result = exponential(multiply(exponent, logarithm(size)));
    }
    let is_odd = is_whole && floor(exponent * 0.5) != exponent * 0.5;
    return hidden(bitcast<u32>(result) | select(0u, sign_bit(base), is_odd));
}

// The sine of an angle plus some quarter turns.
fn sine(angle: f32, ahead: i32) -> f32 {
    if exponent_of(angle) == 255 { return not_a_number(); }
    let quarters = round(angle * (2.0 / PI));
    let near = subtract(subtract(angle, quarters * QUARTER_TURN.x), quarters * QUARTER_TURN.y);
    let r = clamp(near - quarters * QUARTER_TURN.z, -1.0, 1.0);
    let q = r * r;
    let odd = r + r * q * (-1.0 / 6.0 + q * (1.0 / 120.0 + q * (-1.0 / 5040.0 + q * (1.0 / 362880.0))));
    let even = 1.0 + q * (-0.5 + q * (1.0 / 24.0 + q * (-1.0 / 720.0 + q * (1.0 / 40320.0 - q * (1.0 / 3628800.0)))));
    let quadrant = u32(i32(quarters) + ahead);
    return hidden(bitcast<u32>(select(odd, even, (quadrant & 1u) != 0u)) ^ ((quadrant & 2u) << 30u));
}

fn angle_of(y: f32, x: f32) -> f32 {
    if !are_ordered(y, x) { return not_a_number(); }
    let small = min(magnitude(y), magnitude(x));
    let large = max(magnitude(y), magnitude(x));
    let slope = select(bitcast<f32>(small) / bitcast<f32>(large), f32(large != 0u), small == large);
    let is_steep = slope > 0.41421356;
    let t = select(slope, subtract(slope, 1.0) / (slope + 1.0), is_steep);
    let q = t * t;
    let tail = 1.0 / 9.0 + q * (-1.0 / 11.0 + q * (1.0 / 13.0 - q * (1.0 / 15.0)));
    var angle = add(select(0.0, PI / 4.0, is_steep), rounded(t + t * q * (-1.0 / 3.0 + q * (1.0 / 5.0 + q * (-1.0 / 7.0 + q * tail)))));
    if magnitude(y) > magnitude(x) { angle = subtract(PI / 2.0, angle); }
    if sign_bit(x) != 0u { angle = subtract(PI, angle); }
    return hidden(bitcast<u32>(angle) | sign_bit(y));
}
