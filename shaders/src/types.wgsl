// Element types and the conversions between them, to the same rules as the CPU's.
//
// A type is always a constant, so the driver keeps one branch of each function.

const U8 = 0u;
const U16 = 1u;
const I16 = 2u;
const I32 = 3u;
const I64 = 4u;
const F16 = 5u;
const F32 = 6u;
const BF16 = 7u;

// An element as it is stored, low word first, with zeros above it.
alias Bits = vec2u;

const SIGN = 0x80000000u;
const INFINITY = 0x7f800000u;
const WORD = 4294967296.0;

fn size_of(dtype: u32) -> u32 { return (0x24284221u >> (4u * dtype)) & 15u; }

// How many elements share a word.
fn lanes_of(dtype: u32) -> u32 { return max(4u / size_of(dtype), 1u); }

fn mask_of(dtype: u32) -> u32 { return 0xffffffffu >> (32u - 32u / lanes_of(dtype)); }

// Makes a float that is opaque to the compiler, which then can't reject or constant-fold it.
fn hidden(bits: u32) -> f32 { return bitcast<f32>(bits ^ zero); }

// Keeps a driver from fusing or reordering the operation that gave the value with the next.
fn rounded(value: f32) -> f32 { return hidden(bitcast<u32>(value)); }

fn add(a: f32, b: f32) -> f32 { return rounded(a + b); }

fn subtract(a: f32, b: f32) -> f32 { return rounded(a - b); }

fn multiply(a: f32, b: f32) -> f32 { return rounded(a * b); }

fn magnitude(value: f32) -> u32 { return bitcast<u32>(value) & ~SIGN; }

fn sign_bit(value: f32) -> u32 { return bitcast<u32>(value) & SIGN; }

// Tests the bits, as a driver may assume that no float is NaN.
fn is_nan(value: f32) -> bool { return magnitude(value) > INFINITY; }

fn power_of_two(exponent: i32) -> f32 { return bitcast<f32>(u32(exponent + 127) << 23u); }

fn negated(value: Bits) -> Bits { return Bits(0u - value.x, ~value.y + u32(value.x == 0u)); }

// An integer as I64.
fn widened(dtype: u32, value: Bits) -> Bits {
    if dtype != I16 && dtype != I32 { return value; }
    let low = select(i32(value.x), i32(value.x << 16u) >> 16u, dtype == I16);
    return Bits(u32(low), u32(low >> 31u));
}

fn range_of(dtype: u32) -> vec2i {
    if dtype == I32 { return vec2i(-2147483647 - 1, 2147483647); }
    return select(vec2i(0, i32(mask_of(dtype))), vec2i(-32768, 32767), dtype == I16);
}

fn narrowed(dtype: u32, wide: Bits) -> Bits {
    if dtype == I64 { return wide; }
    let fits = i32(wide.y) == i32(wide.x) >> 31u;
    let value = i32(select(~SIGN + (wide.y >> 31u), wide.x, fits));
    return Bits(u32(clamp(value, range_of(dtype).x, range_of(dtype).y)) & mask_of(dtype), 0u);
}

fn float_of_long(value: Bits) -> f32 {
    let size = select(value, negated(value), value.y >= SIGN);
    var result = f32(size.x);
    if size.y != 0u {
        // The bits that are shifted out become a sticky bit, so that ties round correctly.
        let spare = countLeadingZeros(size.y);
        let top = (size.y << spare) | ((size.x >> 1u) >> (31u - spare)) | u32((size.x << spare) != 0u);
        result = f32(top) * power_of_two(32 - i32(spare));
    }
    return bitcast<f32>(bitcast<u32>(result) | (value.y & SIGN));
}

fn long_of_float(value: f32) -> Bits {
    let size = abs(value);
    let is_negative = sign_bit(value) != 0u;
    if magnitude(value) >= 0x5f000000u { return select(Bits(~0u, ~SIGN), Bits(0u, SIGN), is_negative); }
    let high = floor(size * (1.0 / WORD));
    let whole = Bits(u32(size - high * WORD), u32(high));
    return select(whole, negated(whole), is_negative);
}

// F16 is converted by hand, as WGSL's packing leaves rounding and subnormals to the driver.
fn float_of_half(bits: u32) -> f32 {
    let size = bits & 0x7fffu;
    var wide = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
    if size < 0x400u { wide = bitcast<u32>(f32(size) * power_of_two(-24)); }
    return bitcast<f32>(wide | ((bits & 0x8000u) << 16u));
}

fn half_of_float(value: f32) -> u32 {
    let size = min(magnitude(value), 0x477fe000u);
    var bits = (size - 0x38000000u + 0xfffu + ((size >> 13u) & 1u)) >> 13u;
    if size < 0x38800000u { bits = u32(round(bitcast<f32>(size) * power_of_two(24))); }
    if is_nan(value) { bits = 0x7e00u | ((magnitude(value) >> 13u) & 0x3ffu); }
    return bits | (sign_bit(value) >> 16u);
}

fn bfloat_of_float(value: f32) -> u32 {
    if is_nan(value) { return (bitcast<u32>(value) >> 16u) | 0x40u; }
    let size = min(magnitude(value), 0x7f7f0000u);
    return (sign_bit(value) | (size + 0x7fffu + ((size >> 16u) & 1u))) >> 16u;
}

fn to_f32(dtype: u32, value: Bits) -> f32 {
    if dtype == F32 { return bitcast<f32>(value.x); }
    if dtype == F16 { return float_of_half(value.x); }
    if dtype == BF16 { return bitcast<f32>(value.x << 16u); }
    if dtype == I64 { return float_of_long(value); }
    return f32(i32(widened(dtype, value).x));
}

fn from_f32(dtype: u32, value: f32) -> Bits {
    if dtype == F32 { return Bits(bitcast<u32>(value), 0u); }
    if dtype == F16 { return Bits(half_of_float(value), 0u); }
    if dtype == BF16 { return Bits(bfloat_of_float(value), 0u); }
    // Adding the float just under one half, then truncating, rounds ties away from zero.
    let nudged = select(add(value, bitcast<f32>(0x3effffffu | sign_bit(value))), 0.0, is_nan(value));
    if size_of(dtype) >= 4u { return narrowed(dtype, long_of_float(nudged)); }
    let range = vec2f(range_of(dtype));
    return Bits(u32(i32(clamp(nudged, range.x, range.y))) & mask_of(dtype), 0u);
}

// Converts between types. Integers stay exact, and a value of the same type keeps its bits.
fn converted(old: u32, dtype: u32, value: Bits) -> Bits {
    if old == dtype { return value; }
    if old <= I64 && dtype <= I64 { return narrowed(dtype, widened(old, value)); }
    return from_f32(dtype, to_f32(old, value));
}
