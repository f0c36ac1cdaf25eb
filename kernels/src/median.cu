// The median of the pixels around each one. A block keeps a tile in shared memory, and a thread makes
// one column of it. Windows reach at most `MAX_RADIUS_Y` rows up and down. Small ones go through a
// generated `NETWORK` of minima and maxima with several `OUTPUTS`, and large ones are bisected.

// A word of the tile holds keys that sort as unsigned integers: one float's, or two bytes that are
// `BAND` rows apart, in 16 bits each.
constexpr bool IS_BYTE = sizeof(In) == 1;
constexpr u32 KEYS = IS_BYTE ? 2 : 1;

template <class T> INLINE u32 key_of(T value) {
    const u32 bits = __float_as_uint(to_f32(value));
    return bits ^ (bits >> 31 ? ~0u : 1u << 31);
}

INLINE u32 key_of(u8 value) { return value; }

INLINE Out value_of(u32 word, u32 key) {
    if (IS_BYTE) return Convert<Out>::from((i64)(word >> 16 * key & 255));
    return Convert<Out>::from(__uint_as_float(word ^ (word >> 31 ? 1u << 31 : ~0u)));
}

#ifdef NETWORK

#if __CUDA_ARCH__ / 100 == 8
// These cards compare pairs of halves, but not of integers. As halves, bytes are subnormal and keep their order.
INLINE u32 pair_min(u32 a, u32 b) { asm("min.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
INLINE u32 pair_max(u32 a, u32 b) { asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b)); return a; }
#else
INLINE u32 pair_min(u32 a, u32 b) { return __vminu2(a, b); }
INLINE u32 pair_max(u32 a, u32 b) { return __vmaxu2(a, b); }
#endif

INLINE u32 lower(u32 a, u32 b) { return IS_BYTE ? pair_min(a, b) : min(a, b); }
INLINE u32 higher(u32 a, u32 b) { return IS_BYTE ? pair_max(a, b) : max(a, b); }

// `corner` is the top left of the first output's window.
INLINE void select(const u32* corner, u32 channels, u32, u32, u32 (&medians)[OUTPUTS]) {
    const auto load = [&](u32 row, u32 column) { return (corner + column * channels)[row * THREADS]; };
    NETWORK
}

#else

#define OUTPUTS 1

// From the highest bit down, a bit is set if at most half the window is below it.
INLINE void select(const u32* corner, u32 channels, u32 rows, u32 columns, u32 (&medians)[OUTPUTS]) {
    // Bit 8 of `255 + a - b` says whether byte `b` is below byte `a`, so bytes are counted in 256s.
    constexpr u32 ONES = 0x10001;
    const u32 half = rows * columns / 2;
    u32 found = 0;
#pragma unroll 1
    for (u32 bit = IS_BYTE ? 1u << 7 : 1u << 31; bit != 0; bit >>= 1) {
        const u32 bound = IS_BYTE ? found + (255 + bit) * ONES : found | bit;
        u32 below = 0;
#pragma unroll 1
        for (u32 column = 0; column < columns; ++column) {
            const u32* keys = corner + column * channels;
            for (u32 row = 0; row < rows; ++row) below += IS_BYTE ? (bound - keys[row * THREADS]) & 256 * ONES : keys[row * THREADS] < bound;
        }
        found += bit * (IS_BYTE ? ((256 + half) * ONES - (below >> 8)) >> 8 & ONES : below <= half);
    }
    medians[0] = found;
}

#endif

extern "C" __global__ void __launch_bounds__(THREADS) run(const u8* __restrict__ table, Launch launch) {
    constexpr u32 LINES = BAND + 2 * MAX_RADIUS_Y;
    __shared__ u32 tile[LINES][THREADS];
    u32 block;
    const NeighboursJob job = find_job<NeighboursJob>(table, launch, block);
    const Image input = job.input;
    const u32 span = THREADS / input.channels - 2 * job.radius_x, across = (input.width + span - 1) / span;
    const u32 top = block / across * BAND * KEYS, pixel = threadIdx.x / input.channels, channel = threadIdx.x % input.channels;
    const u32 x = block % across * span + pixel;
    const auto inside = [](i32 at, u32 len) { return min((u32)max(at, 0), len - 1); };

    if (x < input.width + 2 * job.radius_x) {
        const u32 from = inside(x - job.radius_x, input.width) * input.column_stride + channel;
        u32 keys[LINES + BAND * (KEYS - 1)];
#pragma unroll
        for (u32 n = 0; n < LINES + BAND * (KEYS - 1); ++n) keys[n] = key_of(global<const In>(input.address)[from + inside(top + n - job.radius_y, input.height) * input.row_stride]);
#pragma unroll
        for (u32 n = 0; n < LINES; ++n) tile[n][threadIdx.x] = IS_BYTE ? keys[n] + (keys[n + BAND * (KEYS - 1)] << 16) : keys[n];
    }
    __syncthreads();
    if (pixel >= span || x >= input.width) return;

    const u32 to = x * input.column_stride + channel;
#pragma unroll 1
    for (u32 row = 0; row < BAND && top + row < input.height; row += OUTPUTS) {
        u32 medians[OUTPUTS];
        select(&tile[row][threadIdx.x], input.channels, 2 * job.radius_y + 1, 2 * job.radius_x + 1, medians);
#pragma unroll
        for (u32 n = 0; n < OUTPUTS * KEYS; ++n) {
            const u32 y = top + row + n % OUTPUTS + n / OUTPUTS * BAND;
            if (y < input.height) global<Out>(job.output)[to + y * input.row_stride] = value_of(medians[n % OUTPUTS], n / OUTPUTS);
        }
    }
}
