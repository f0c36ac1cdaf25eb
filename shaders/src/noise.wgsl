// Philox 4×32, with the same results as on the host.

// The high word of a product.
fn mul_high(a: u32, b: u32) -> u32 {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u);
}

fn key_word(at: u32) -> u32 { return u32(param(at)) | (u32(param(at + 1u)) << 16u); }

fn noise(key_at: u32, y: f32, x: f32, block: u32) -> vec4f {
    var key = vec2u(key_word(key_at), key_word(key_at + 2u));
    var counter = vec4u(truncate_clamped(x), truncate_clamped(y), block, 0u);
    for (var n = 0u; n < 10u; n++) {
        counter = vec4u(
            mul_high(counter.z, 0xcd9e8d57u) ^ counter.y ^ key.x,
            counter.z * 0xcd9e8d57u,
            mul_high(counter.x, 0xd2511f53u) ^ counter.w ^ key.y,
            counter.x * 0xd2511f53u,
        );
        key += vec2u(0x9e3779b9u, 0xbb67ae85u);
    }
    return vec4f(counter >> vec4u(8u)) * (1.0 / 16777216.0);
}
