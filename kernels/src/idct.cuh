// The inverse transform of an 8×8 block, with the arithmetic of libjpeg's accurate integer one.

// The one-dimensional transform of Loeffler, Ligtenberg and Moschytz, with 13 fraction bits.
INLINE void transform(i32 (&v)[8], u32 shift) {
    const i32 turned = (v[2] + v[6]) * 4433, wide = turned + v[2] * 6270, narrow = turned - v[6] * 15137;
    const i32 half = 1 << (shift - 1), sum = (v[0] + v[4]) * 8192 + half, gap = (v[0] - v[4]) * 8192 + half;
    const i32 even[4] = {sum + wide, gap + narrow, gap - narrow, sum - wide};
    const i32 all = (v[1] + v[3] + v[5] + v[7]) * 9633;
    const i32 outer = (v[1] + v[7]) * -7373, inner = (v[3] + v[5]) * -20995;
    const i32 high = all - (v[3] + v[7]) * 16069, low = all - (v[1] + v[5]) * 3196;
    const i32 odd[4] = {v[1] * 12299 + outer + low, v[3] * 25172 + inner + high,
                        v[5] * 16819 + inner + low, v[7] * 2446 + outer + high};
#pragma unroll
    for (u32 n = 0; n < 4; ++n) v[n] = (even[n] + odd[n]) >> shift, v[7 - n] = (even[n] - odd[n]) >> shift;
}

// From coefficients, column by column, to rows of 8 samples that are `pitch` apart.
INLINE void store_samples(i32 (&columns)[8][8], uint2* to, u32 pitch) {
#pragma unroll
    for (u32 x = 0; x < 8; ++x) transform(columns[x], 11);
#pragma unroll
    for (u32 y = 0; y < 8; ++y) {
        i32 v[8];
#pragma unroll
        for (u32 x = 0; x < 8; ++x) v[x] = columns[x][y];
        transform(v, 18);
        u32 samples[2] = {0, 0};
#pragma unroll
        for (u32 x = 0; x < 8; ++x) samples[x / 4] += clamped_byte(v[x] + 128) << x % 4 * 8;
        to[y * pitch] = make_uint2(samples[0], samples[1]);
    }
}
