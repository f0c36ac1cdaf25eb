// Comparison, division and roots as IEEE 754 has them. WGSL allows a few ulps, and anything for NaN.

fn not_a_number() -> f32 { return hidden(0x7fc00000u); }

fn are_ordered(a: f32, b: f32) -> bool { return max(magnitude(a), magnitude(b)) <= INFINITY; }

fn is_less(a: f32, b: f32) -> bool { return are_ordered(a, b) & (a < b); }

fn is_at_most(a: f32, b: f32) -> bool { return are_ordered(a, b) & (a <= b); }

fn is_equal(a: f32, b: f32) -> bool { return are_ordered(a, b) & (a == b); }

fn exponent_of(value: f32) -> i32 { return i32(magnitude(value) >> 23u); }

fn is_normal_exponent(exponent: i32) -> bool { return u32(exponent - 1) < 254u; }

fn significand_of(value: f32) -> u32 { return (bitcast<u32>(value) & 0x7fffffu) | 0x800000u; }

// Correctly rounded division. The driver's quotient is close, so the remainder fits a word and
// gives the correction.
fn divide(a: f32, b: f32) -> f32 {
    let above = significand_of(a);
    let below = significand_of(b);
    let shift = 23u + u32(above < below);
    let exponent = exponent_of(a) - exponent_of(b) + 150 - i32(shift);
    let signs = sign_bit(a) ^ sign_bit(b);
    if !(is_normal_exponent(exponent_of(a)) & is_normal_exponent(exponent_of(b)) & is_normal_exponent(exponent)) {
        if magnitude(b) != 0u { return rounded(a / b); }
        return select(hidden(INFINITY | signs), not_a_number(), magnitude(a) == 0u || is_nan(a));
    }
    let inverse = 1.0 / f32(below);
    var quotient = u32(f32(above) * inverse * power_of_two(i32(shift)));
    quotient += u32(i32(round(f32(i32((above << shift) - quotient * below)) * inverse)));
    let twice_left = 2 * i32((above << shift) - quotient * below);
    quotient += u32(twice_left > i32(below)) - u32(twice_left < -i32(below));
    return hidden(signs | ((u32(exponent - 1) << 23u) + quotient));
}

// A correctly rounded square root: the driver's estimate, corrected by the integer remainder.
fn square_root(value: f32) -> f32 {
    if magnitude(value) == 0u { return value; }
    if sign_bit(value) != 0u { return not_a_number(); }
    let exponent = exponent_of(value);
    if !is_normal_exponent(exponent) { return select(rounded(sqrt(value)), value, exponent != 0); }
    let shift = 24u - u32(exponent & 1);
    let square = significand_of(value) << shift;
    var root = u32(sqrt(f32(significand_of(value)) * power_of_two(i32(shift))));
    root += u32(i32(round(f32(i32(square - root * root)) / f32(2u * root))));
    let left = i32(square - root * root);
    root += u32(left > i32(root)) - u32(left <= -i32(root));
    return hidden((u32((exponent + 125) / 2) << 23u) + root);
}
